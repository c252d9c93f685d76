import numpy as np
from PIL import Image, ImageOps

from milviewer import Progress, evaluate


def scene(number):
    noise = np.random.default_rng(number).integers(30, 226, (20, 20, 3), dtype=np.uint8)
    return Image.fromarray(noise).resize((96, 96), Image.BICUBIC)


def burst(number, length):
    noise = np.random.default_rng(number).integers(-4, 5, (length, 96, 96, 3))
    return [Image.fromarray(f.clip(0, 255).astype(np.uint8)) for f in noise + scene(number)]


def evaluated(folder, pictures, labels, **options):
    paths = [folder / f"{number:03}.png" for number in range(len(pictures))]
    for picture, path in zip(pictures, paths, strict=True):
        picture.save(path)
    return evaluate(paths, list(labels), features="classic", folds=2, **options)


def sizes(result):
    return sorted(np.unique(result.groups, return_counts=True)[1].tolist())


def test_a_few_long_bursts_stay_together_though_one_holds_most_images(tmp_path):
    frames = [*burst(0, 42), *burst(1, 8), *burst(2, 22), *burst(3, 6)]
    result = evaluated(tmp_path, frames, "a" * 50 + "b" * 28)
    assert sizes(result) == [6, 8, 22, 42]
    assert "fixed camera" not in " ".join(result.notes)


def test_identical_parts_of_two_classes_are_split_and_other_copies_are_not(tmp_path):
    pictures = [*burst(0, 44), scene(1), ImageOps.mirror(scene(1))]
    result = evaluated(tmp_path, pictures, "ab" * 22 + "aa")
    assert sizes(result) == [1] * 44 + [2]
    assert "44 images look so much alike" in " ".join(result.notes)


def test_a_class_that_is_one_burst_is_split_with_a_note_and_the_other_is_not(tmp_path):
    result = evaluated(tmp_path, [*burst(0, 6), *burst(1, 4), *burst(2, 4)], "a" * 6 + "b" * 8)
    assert sizes(result) == [1] * 6 + [4, 4]
    assert "6 images look so much alike" in " ".join(result.notes)


def test_pictures_seen_before_are_not_searched_again(tmp_path):
    pictures, searched = [*map(scene, range(10, 17)), scene(10).rotate(30)], []
    for _ in range(2):
        heard = []
        result = evaluated(tmp_path, pictures, "aaaabbba", progress=Progress(heard.append))
        assert sizes(result) == [1] * 6 + [2]
        searched.append(any("copies" in status.stage for status in heard))
    assert searched == [True, False]

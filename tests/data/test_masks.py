import shutil

import numpy as np
import pytest
from PIL import Image

from milviewer.data.folders import masks
from milviewer.data.folders.reading import scan_folder
from milviewer.data.layout_settings import LayoutSettings
from tests.data.labelled import labelled

ROWS, COLUMNS = np.mgrid[:40, :48]
DISC = np.hypot(ROWS - 20, COLUMNS - 22) < 13
NOISE = np.random.default_rng(0).integers(0, 256, (40, 48), np.uint8)
KINDS = {
    "photo": NOISE,
    "dim": NOISE.astype(np.uint16) // 4,
    "cut out": NOISE * DISC,
    "dark field": np.where(DISC, 230, NOISE // 10).astype(np.uint8),
    "binary": DISC * np.uint8(255),
    "blank": np.zeros_like(NOISE),
    "objects": (ROWS // 8 * 6 + COLUMNS // 8).astype(np.uint16),
    "small": DISC[:30],
}


@pytest.fixture
def draw(tmp_path):
    def draw_(kind, *names):
        for number, name in enumerate(names):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.roll(KINDS[kind], number)).save(tmp_path / name)
        return tmp_path / "set"

    return draw_


@pytest.mark.parametrize(
    ("picture", "mask"),
    [
        ("set/{c}/{n}.png", "set/{c}/{n}_cp_masks.png"),
        ("set/{c}/{c} ({n}).png", "set/{c}/{c} ({n})_mask_1.png"),
        ("set/{c}/{n}_img.tif", "set/{c}/{n}_masks.tif"),
        ("set/{c}/image_{n}.jpg", "set/{c}/mask_{n}.jpg"),
        ("set/{c}/leaf_{n}.png", "set/{c}/leaf_mask_{n}.png"),
        ("set/{c}/{n}_stained.png", "set/{c}/{n}_mask.png"),
        ("set/{c}/{n}_roi.png", "set/{c}/{n}_roi_GT.bmp"),
        ("set/{c}/{n}.jpg", "set/{c}/{n}.png"),
        ("set/{c}/{n}.jpg", "set/{c}/{n}_color_mask.png"),
        ("set/{c}/{n}.jpg", "set/{c}/{n}_seg_cells.png"),
        ("set/{c}/{n}.tif", "set/{c}/Mask of {n}.tif"),
        ("set/{c}/{n}_leftImg8bit.png", "set/{c}/{n}_gtFine_instanceIds.png"),
        ("set/{c}/{n}.png", "set/{c}_labels/{n}_L.png"),
        ("set/{c}/{n}.png", "set/{c}/{n}_L.png"),
        ("set/{c}/{n}.jpg", "set/{c}/{n}_m.png"),
        ("set/{c}/{n}_img.png", "set/{c}/{n}-lung.bmp"),
        ("set/{c}/{c}{n}.png", "set/Approved/{c}{n}_L.png"),
        ("set/{c}/{n}.jpg", "set/{c}/masks/{n}.png"),
        ("set/{c}/images/{n}.png", "set/{c}/Labels/{n}.png"),
        ("set/{c}/{n}.jpg", "set/{c}_masks/{n}.png"),
        ("set/{c}/{n}.jpg", "set/ground_truth/{c}/{n}_mask.png"),
        ("set/{c}/{n}.jpg", "set/ground_truth/{c}/{n}/000.png"),
        ("set/{c}/{c}{n}.jpg", "set/Part1_GroundTruth/{c}{n}_segmentation.png"),
        ("set/Data/Images/{c}/{n}.JPG", "set/Data/Masks/{c}/{n}.png"),
        ("set/{c}/{n}.jpg", "set-masks/{c}/{n}.png"),
    ],
)
def test_masks_are_no_examples_and_belong_to_their_pictures(draw, tmp_path, picture, mask):
    places = [{"c": c, "n": n} for c in "ab" for n in (1, 2)]
    draw("photo", *(picture.format(**place) for place in places))
    dataset = scan_folder(draw("binary", *(mask.format(**place) for place in places)))
    assert (dataset.labels, dataset.groups) == (tuple("aabb"), None)
    assert list(map(dataset.path, range(4))) == [
        tmp_path / picture.format(**place) for place in places
    ]
    for index, place in enumerate(places):
        assert dataset.mask_paths(index) == [tmp_path / mask.format(**place)]
    assert "find_masks=false" in dataset.notes[0]
    assert "No images" not in " ".join(dataset.notes)


@pytest.mark.parametrize(
    ("picture", "kind"),
    [("dim", "blank"), ("dim", "objects"), ("dark field", "binary"), ("objects", "binary")],
)
def test_a_mask_is_flatter_than_its_picture(draw, picture, kind):
    draw(picture, "set/a/1.png")
    assert scan_folder(draw(kind, "set/a/masks/1.png")).names == ("a/1.png",)


def test_a_mask_and_a_label_may_name_any_channel_of_a_picture(draw, tmp_path):
    draw("photo", *(f"set/A{n}_w{channel}.tif" for n in (1, 2) for channel in (1, 2)))
    (tmp_path / "labels.csv").write_text("A1_w2.tif,a\nA2_w1.png,b\n")
    root = draw("binary", "set/A1_mask.png", "set/A2_w2_cp_masks.png")
    dataset = labelled(root, tmp_path / "labels.csv")
    assert dataset.labels == ("a", "b")
    assert [dataset.mask_paths(index)[0].stem for index in (0, 1)] == ["A1_mask", "A2_w2_cp_masks"]


def test_mvtec_has_splits_and_masks_for_its_defects_alone(draw):
    draw("photo", *(f"set/{f}/000.png" for f in ("train/good", "test/good", "test/cut")))
    dataset = scan_folder(draw("binary", "set/ground_truth/cut/000_mask.png"))
    assert (dataset.labels, dataset.splits) == (("cut", "good", "good"), ("test", "test", "train"))
    assert dataset.masks == {"test/cut/000.png": ("ground_truth/cut/000_mask.png",)}


def test_a_flat_folder_of_masks_belongs_to_the_class_that_it_fits(draw):
    draw("photo", *(f"set/{c}/{n}.png" for c in ("good", "torn") for n in (1, 2)))
    dataset = scan_folder(draw("binary", *(f"set/mask_dir/{n}.png" for n in (1, 2, 3))))
    assert list(dataset.masks) == ["torn/1.png", "torn/2.png"]
    assert set(dataset.labels) == {"good", "torn"}


@pytest.mark.parametrize(
    ("first", "second", "folder"),
    [
        ("photo", "photo", "mask"),
        ("photo", "dim", "mask"),
        ("dark field", "dark field", "mask"),
        ("photo", "cut out", "segmentation"),
        ("photo", "small", "masks"),
        ("binary", "binary", "mask"),
        ("photo", "binary", "silhouettes"),
    ],
)
def test_pictures_that_only_resemble_masks_stay(draw, first, second, folder):
    draw(first, "set/no_mask/1.png", "set/no_mask/2.png")
    dataset = scan_folder(draw(second, f"set/{folder}/1.png", f"set/{folder}/2.png"))
    assert (len(dataset), dataset.masks, dataset.notes) == (4, {}, ())


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        ("photo", "photo", "a/{}_L.png"),
        ("binary", "binary", "a/{}_m.png"),
        ("photo", "small", "a/{}_m.png"),
        ("photo", "binary", "a/{}_gfp.png"),
        ("photo", "binary", "b/{}_sketch.png"),
    ],
)
def test_a_word_added_to_a_pictures_name_does_not_make_a_mask(draw, first, second, name):
    draw(first, "set/a/1.png", "set/a/2.png")
    dataset = scan_folder(draw(second, *(f"set/{name.format(n)}" for n in (1, 2))))
    assert (len(dataset), dataset.masks) == (4, {})


@pytest.mark.parametrize("word", ["mask", "target"])
def test_silhouettes_that_are_named_after_their_class_stay(draw, word):
    draw("binary", "set/other/img_1.png", "set/other/img_2.png")
    assert len(scan_folder(draw("binary", *(f"set/{word}/{word}_{n}.png" for n in (1, 2))))) == 4


def test_a_photo_among_masks_stays_and_the_setting_keeps_all(draw):
    draw("photo", "set/a/1.png", "set/a/2.png", "set/a/3.png", "set/a/3_mask.png")
    root = draw("binary", "set/a/1_mask.png", "set/a/2_mask.png")
    assert scan_folder(root).names == ("a/1.png", "a/2.png", "a/3.png", "a/3_mask.png")
    assert len(scan_folder(root, None, LayoutSettings(find_masks=False))) == 6


def test_only_a_sample_of_many_masks_is_opened(draw, monkeypatch):
    draw("photo", *(f"set/a/{n}.png" for n in range(120)))
    root = draw("binary", *(f"set/a/{n}_mask.png" for n in range(120)))
    opened, measure = [], masks.measure_flatness
    monkeypatch.setattr(masks, "measure_flatness", lambda p: opened.append(p) or measure(p))
    assert len(scan_folder(root).masks) == 120
    assert len(opened) < 20


@pytest.mark.parametrize(("name", "count"), [("coffee", 300), ("commutators", 50)])
def test_the_real_sets_find_the_masks_beside_them(real_data, name, count):
    dataset = scan_folder(real_data / name)
    found = {path for index in range(len(dataset)) for path in dataset.mask_paths(index)}
    assert found == set((real_data / f"{name}-masks").resolve().rglob("*.png"))
    assert len(found) >= count


@pytest.mark.parametrize(
    ("original", "copy"),
    [("", "again"), ("", "again/deeper"), ("cells", "cells/cells"), ("Leaves", "all/Leaves")],
)
def test_a_copy_of_the_set_inside_it_is_no_class(draw, tmp_path, original, copy):
    root = draw("photo", *(f"set/{original}/{c}/{n}.png" for c in "ab" for n in (1, 2)))
    shutil.copytree(root / original, tmp_path / "copy")
    shutil.move(tmp_path / "copy", root / copy)
    draw("binary", f"set/{copy}/b/only here.png")
    dataset = scan_folder(root)
    assert sorted(dataset.labels) == list("aabbb")
    assert "folder_conventions=false" in dataset.notes[0]
    assert len(scan_folder(root, None, LayoutSettings(folder_conventions=False))) == 9


def test_other_pictures_under_the_same_names_are_no_copy(draw):
    draw("photo", "set/ill/p1/1.bmp", "set/ill/p2/1.bmp")
    assert len(scan_folder(draw("binary", "set/well/p1/1.bmp", "set/well/p2/1.bmp"))) == 4

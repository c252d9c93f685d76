import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from milviewer.core.errors import Cancelled
from milviewer.core.progress import Progress
from milviewer.data.images.loading import read_reduced
from milviewer.vision.copies.neighbours import nearest_neighbours
from milviewer.vision.copies.search import near_copies
from milviewer.vision.copies.signatures import Signatures, signature


def signatures_of(pictures):
    signatures = Signatures(len(pictures))
    for picture in pictures:
        signatures.add(signature(np.asarray(picture)))
    return signatures


def copies_among(pictures):
    return sorted(near_copies(signatures_of(pictures), Progress()).pairs.tolist())


def groups_among(pictures):
    pairs = np.array(copies_among(pictures), int).reshape(-1, 2)
    links = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(pictures),) * 2)
    return connected_components(links, directed=False)[1]


def photos(count, size=(160, 160)):
    """Unrelated pictures with detail at several scales, as photos have."""
    random = np.random.default_rng(0)

    def layer(cell):
        noise = random.integers(20, 236, (size[1] // cell, size[0] // cell, 3), dtype=np.uint8)
        return Image.fromarray(noise).resize(size, Image.BICUBIC)

    return [Image.blend(layer(6), layer(16), 0.5) for _ in range(count)]


def erased(photo):
    photo = ImageOps.flip(photo)
    photo.paste("black", (40, 60, 85, 100))
    return photo


AUGMENTATIONS = {
    "mirrored": ImageOps.mirror,
    "flipped and erased": erased,
    "turned over": lambda photo: photo.rotate(90),
    "black corners": lambda photo: photo.crop((20, 20, 150, 150)).rotate(35, Image.BILINEAR),
    "white corners": lambda photo: photo.rotate(200, Image.BILINEAR, True, fillcolor="white"),
    "sheared": lambda photo: photo.transform(photo.size, Image.AFFINE, (1, 0.25, -20, 0, 1, 0)),
    "cropped to half": lambda photo: photo.crop((50, 30, 130, 110)).resize((160, 160)),
    "cropped and stretched": lambda photo: photo.crop((0, 20, 150, 135)).resize((160, 160)),
    "recoloured": lambda photo: ImageOps.equalize(photo.convert("L")).rotate(15).convert("RGB"),
}


def saved_again(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).resize((70, 70)).save(file, "JPEG", quality=70)
    return np.asarray(Image.open(file))


def relit(pixels):
    return (pixels * np.linspace(0.3, 0.8, pixels.shape[1])[:, None]).astype(np.uint8)


def moved(pixels):
    return np.roll(pixels, (2, -3), axis=(0, 1))


def under_fixed_cameras(scenes, cameras, count=90):
    """A different part in each picture, in about the same place on the same bench."""
    random = np.random.default_rng(0)
    benches, pictures = scenes(cameras, seed=1), []
    for number, part in enumerate(scenes(count, seed=2, side=32)):
        picture = benches[number % cameras].copy()
        top, left = random.integers(28, 36, 2)
        picture[top : top + 32, left : left + 32] = part
        exposed = picture * random.uniform(0.8, 1.1) + random.normal(0, 2, picture.shape)
        pictures.append(exposed.clip(0, 255).astype(np.uint8))
    return pictures


def folder_of(real_data, name):
    with (real_data / "splits" / f"{name}.csv").open() as file:
        rows = list(csv.DictReader(file))
    pictures = [read_reduced(real_data / name / row["path"], 224).pixels for row in rows]
    return pictures, [row["label"] for row in rows]


@pytest.mark.parametrize("change", [np.copy, saved_again, relit, moved])
@pytest.mark.parametrize("count", [1, 2, 5, 60])
def test_a_changed_copy_is_found_and_nothing_else(scenes, change, count):
    pictures = scenes(count)
    assert copies_among([*pictures, change(pictures[0])]) == [[0, count]]


@pytest.mark.parametrize("count", [1, 2, 3, 40])
def test_unrelated_and_plain_pictures_are_not_copies(scenes, count):
    plain = [np.full((1, 9, 3), 6 * grey, np.uint8) for grey in range(count)]
    assert copies_among(scenes(count)) == copies_among(plain) == []


@pytest.mark.parametrize(("cameras", "count"), [(1, 6), (1, 90), (3, 90)])
def test_different_parts_under_a_fixed_camera_are_not_copies(scenes, cameras, count):
    assert copies_among(under_fixed_cameras(scenes, cameras, count)) == []


def test_a_real_copy_under_a_fixed_camera_is_still_found(scenes):
    pictures = under_fixed_cameras(scenes, 1)
    assert copies_among([*pictures, saved_again(pictures[7])]) == [[7, 90]]


def test_copies_are_found_in_a_set_too_large_to_compare_in_full(scenes):
    pictures = scenes(620, side=64)
    copies = [relit(p) for p in pictures[:25]] + [np.rot90(p) for p in pictures[25:50]]
    assert copies_among(pictures + copies) == [[number, 620 + number] for number in range(50)]


@pytest.mark.parametrize("name", AUGMENTATIONS)
@pytest.mark.parametrize("count", [1, 8])
def test_an_augmented_copy_is_found_and_nothing_else(name, count):
    pictures = photos(count)
    assert copies_among([*pictures, AUGMENTATIONS[name](pictures[0])]) == [[0, count]]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.floats(0, 360), st.integers(0, 30), st.booleans())
def test_a_copy_is_found_at_any_angle_and_zoom(angle, margin, mirrored):
    pictures = photos(4)
    copy = ImageOps.crop(pictures[2].rotate(angle, Image.BILINEAR), margin)
    assert copies_among([*pictures, ImageOps.mirror(copy) if mirrored else copy]) == [[2, 4]]


def test_a_long_picture_is_found_resized_to_a_square():
    pictures = photos(4, (288, 120))
    assert copies_among([*pictures, pictures[1].rotate(180).resize((128, 128))]) == [[1, 4]]


def test_overlapping_tiles_are_joined_without_their_photo():
    corners = [(x, y) for x in (0, 60, 120) for y in (0, 60, 120)]
    tiles = [p.crop((x, y, x + 120, y + 120)) for p in photos(3, (240, 240)) for x, y in corners]
    assert groups_among(tiles).tolist() == [0] * 9 + [1] * 9 + [2] * 9


def test_long_bursts_are_joined_even_where_the_camera_was_turned():
    random = np.random.default_rng(0)
    frames = [
        (np.rot90(photo, frame // 25) + random.normal(0, 3, (160, 160, 3))).astype(np.uint8)
        for photo in photos(2)
        for frame in range(50)
    ]
    assert groups_among(frames).tolist() == [0] * 50 + [1] * 50


@pytest.mark.parametrize(("size", "stamped"), [((9, 9), False), ((9, 9), True), ((40, 6), False)])
def test_drawings_of_dots_or_bars_are_not_copies(size, stamped):
    random, drawings, (stamp,) = np.random.default_rng(0), [], photos(1, (48, 48))
    for _ in range(40):
        drawings.append(drawing := Image.new("RGB", (160, 160), "grey"))
        for corner in random.integers(0, 130, (random.integers(3, 12), 2)):
            ImageDraw.Draw(drawing).ellipse([*corner, *(corner + size)], "white")
        if stamped:
            drawing.paste(stamp, (105, 105))
    assert copies_among(drawings) == []


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (700, 2), (5, 5)])
def test_pictures_of_any_shape_can_be_searched(shape):
    random = np.random.default_rng(0)
    pictures = [*photos(2), random.integers(0, 256, (*shape, 3), dtype=np.uint8)]
    assert copies_among(pictures) == []


def test_neighbours_are_distinct_even_when_most_vectors_are_equal():
    vectors = np.random.default_rng(0).normal(size=(2000, 8))
    vectors[200:] = vectors[0]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    found, _ = nearest_neighbours(vectors, np.arange(2000), 5, 2, Progress())
    for row, others in enumerate(found.tolist()):
        assert len(set(others) - {row, -1}) == 5


def test_the_search_can_be_cancelled(scenes):
    progress = Progress(lambda status: progress.cancel())
    with pytest.raises(Cancelled):
        near_copies(signatures_of(scenes(5, seed=9)), progress)


@pytest.mark.parametrize("name", ["beans", "objects"])
def test_ordinary_photos_stay_ungrouped(real_data, name):
    pictures, _ = folder_of(real_data, name)
    assert len(np.unique(copies_among(pictures))) <= 0.01 * len(pictures)

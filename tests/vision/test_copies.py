import csv
import io

import numpy as np
import pytest
from PIL import Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.linear_model import RidgeClassifierCV
from sklearn.model_selection import GroupKFold, cross_val_score

from milviewer.core.errors import Cancelled
from milviewer.core.progress import Progress
from milviewer.data.images.loading import read_reduced
from milviewer.vision.backbones.backbone import embed
from milviewer.vision.copies.neighbours import nearest_neighbours
from milviewer.vision.copies.search import near_copies, signature


def copies_among(pictures):
    return near_copies(np.array([signature(p) for p in pictures]), Progress()).tolist()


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
    pictures = scenes(3000, side=64)
    found = copies_among(pictures + [relit(picture) for picture in pictures[:50]])
    assert found == [[number, 3000 + number] for number in range(50)]


def test_neighbours_are_distinct_even_when_most_vectors_are_equal():
    vectors = np.random.default_rng(0).normal(size=(2000, 8))
    vectors[200:] = vectors[0]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for row, others in enumerate(nearest_neighbours(vectors, 5, Progress()).tolist()):
        assert len(set(others) - {row, -1}) == 5


def test_the_search_can_be_cancelled(scenes):
    progress = Progress(lambda status: progress.cancel())
    with pytest.raises(Cancelled):
        near_copies(np.array([signature(p) for p in scenes(5)]), progress)


@pytest.mark.parametrize("name", ["beans", "objects"])
def test_ordinary_photos_stay_ungrouped(real_data, name):
    pictures, _ = folder_of(real_data, name)
    assert len(np.unique(copies_among(pictures))) <= 0.01 * len(pictures)


def test_grouping_relit_tiles_stops_a_probe_from_cheating(real_data, backbone):
    pictures, labels = folder_of(real_data, "tiles")
    pairs = np.array(copies_among(pictures))
    links = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(pictures),) * 2)
    groups = connected_components(links, directed=False)[1]
    features = [
        np.r_[token, patches.mean(axis=(0, 1))] for token, patches, _ in map(embed, pictures)
    ]
    probe = RidgeClassifierCV(np.logspace(0, 4, 5))
    folds = GroupKFold(5, shuffle=True, random_state=0)
    assert cross_val_score(probe, features, labels, groups=groups, cv=folds).mean() <= 0.75
    assert np.bincount(groups).max() < 30

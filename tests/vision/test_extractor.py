from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2lab

from milviewer.core.errors import Cancelled
from milviewer.core.progress import Progress
from milviewer.vision.colour import lab_planes
from milviewer.vision.regions.detail import smallest_visible, suggested_detail, tile_count
from milviewer.vision.regions.extractor import make_extractor
from milviewer.vision.regions.settings import RegionSettings

SEGMENTATIONS = ["slic", "felzenszwalb", "grid"]


@pytest.fixture(params=[*SEGMENTATIONS, "dinov2"])
def method(request):
    if request.param != "dinov2":
        return {"features": "classic", "segmentation": request.param}
    request.getfixturevalue("backbone")
    return {"features": "dinov2"}


def assert_whole(regions):
    assert np.array_equal(np.unique(regions.map), np.arange(len(regions.vectors)))
    assert np.isfinite(regions.vectors).all()
    if regions.weights is not None:
        assert regions.weights.shape == (len(regions.vectors),)
        assert (regions.weights > 0).all()


@pytest.mark.parametrize("shape", [(1, 1), (300, 1), (1, 300), (20, 6000), (64, 64)])
@pytest.mark.parametrize("grey", [0, 255])
def test_a_plain_picture_of_any_shape_gives_regions(method, shape, grey):
    pixels = np.full((*shape, 3), grey, np.uint8)
    assert_whole(make_extractor(RegionSettings(**method)).extract(pixels))


@given(st.sampled_from(SEGMENTATIONS), st.integers(2, 200), st.integers(1, 3), st.integers(1, 200))
def test_every_classic_setting_gives_a_region_for_each_vector(segmentation, count, detail, rows):
    pixels = np.random.default_rng(rows).integers(0, 256, (rows, 50, 3), dtype=np.uint8)
    settings = RegionSettings("classic", segmentation, count, detail)
    assert_whole(make_extractor(settings).extract(pixels))


@pytest.mark.parametrize("count", [8, 36, 100])
def test_there_are_about_as_many_regions_as_were_asked_for(method, photo, count):
    regions = make_extractor(RegionSettings(**method, regions=count)).extract(photo)
    assert count / 2 <= len(regions.vectors) <= count * 1.6


def test_threads_get_the_same_regions_as_one_call(method, photo):
    extractor = make_extractor(RegionSettings(**method))
    pictures = [photo, photo[::-1]] * 2
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(extractor.extract, pictures))
    for pixels, regions in zip(pictures, together, strict=True):
        assert np.array_equal(regions.vectors, extractor.extract(pixels).vectors)


def test_the_larger_backbone_never_runs_on_the_original_graph():
    original = RegionSettings(backbone="base", extraction="original")
    assert original.network == RegionSettings(backbone="base").network


def test_a_thing_on_a_seam_is_one_region(backbone):
    picture = np.full((224, 420, 3), 200, np.uint8)
    picture[84:140, 168:252] = (200, 0, 0)
    regions = make_extractor(RegionSettings(regions=4, detail=2)).extract(picture)
    assert_whole(regions)
    assert regions.map.shape == (16, 30)
    assert regions.map[7, 14] == regions.map[7, 15] != regions.map[1, 15]


@pytest.mark.parametrize("segmentation", SEGMENTATIONS)
def test_a_change_in_one_tile_shows_only_in_that_part_of_the_map(segmentation, photo):
    extractor = make_extractor(RegionSettings("classic", segmentation, detail=3))
    changed = photo.copy()
    changed[240:360, 440:560] = (0, 0, 255)
    before, after = extractor.extract(photo), extractor.extract(changed)
    assert_whole(after)
    differs = (before.vectors[before.map] != after.vectors[after.map]).any(axis=2)
    rows, columns = differs.shape
    assert differs[rows // 2 :, 2 * columns // 3 :].any()
    assert not differs[: rows // 2].any()
    assert not differs[:, : 2 * columns // 3].any()


def test_cancel_is_noticed_between_tiles(photo):
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        make_extractor(RegionSettings("classic", detail=12)).extract(photo, progress)


def test_the_identity_changes_exactly_when_the_vectors_would():
    def identity(**settings):
        return make_extractor(RegionSettings(**settings)).identity

    changes = [{}, {"regions": 9}, {"detail": 2}]
    different = [identity(features=f, **c) for f in ("dinov2", "classic") for c in changes]
    different.append(identity(features="classic", segmentation="grid"))
    different += [identity(backbone="base"), identity(extraction="original")]
    assert len(set(different)) == len(different)
    assert identity(segmentation="grid") == identity()


@pytest.mark.parametrize("segmentation", ["slic", "felzenszwalb"])
def test_no_region_crosses_a_clear_edge(segmentation):
    pixels = np.full((120, 120, 3), (200, 30, 30), np.uint8)
    pixels[:, 52:] = (30, 30, 200)
    labels = make_extractor(RegionSettings("classic", segmentation)).extract(pixels).map
    assert not set(labels[:, :13].ravel()) & set(labels[:, 13:].ravel())


def test_lab_agrees_with_scikit_image(photo):
    assert np.allclose(lab_planes(photo).transpose(1, 2, 0), rgb2lab(photo), atol=0.05)


def test_detail_is_described_in_the_photos_own_pixels():
    assert tile_count((1500, 2000), 4) == 12
    assert tile_count((1, 5000), 4) == 4
    assert smallest_visible((1500, 2000), RegionSettings()) == 125
    assert suggested_detail((300, 400)) == 1
    assert suggested_detail((12000, 16000)) == 12
    suggested = RegionSettings(detail=suggested_detail((1500, 2000)))
    assert smallest_visible((1500, 2000), suggested) <= 24

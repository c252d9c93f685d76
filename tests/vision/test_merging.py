import numpy as np
import pytest

from milviewer.vision.regions.merging import merge_tokens

EVEN = np.full((16, 16), 1 / 256, np.float32)


def test_one_odd_patch_stays_a_region_of_its_own():
    things = np.eye(32, dtype=np.float32)
    patches = things[np.arange(256).reshape(16, 16) // 32] + 2 * things[30]
    patches += np.random.default_rng(0).normal(0, 0.1, patches.shape)
    patches[5, 9] = things[31]

    regions = merge_tokens(things[0], patches, 4, attention=EVEN)

    assert np.sum(regions.map == regions.map[5, 9]) == 1
    assert regions.vectors[regions.map[5, 9]].argmax() == 31


def test_the_region_that_draws_attention_weighs_more():
    patches = np.eye(2, dtype=np.float32)[np.arange(256).reshape(16, 16) // 128]

    regions = merge_tokens(patches[0, 0], patches, 2, attention=EVEN * (0.5 + patches[..., 1]))

    top, bottom = regions.weights[regions.map[[0, -1], 0]]
    assert bottom == pytest.approx(3**0.5 * top, rel=1e-4)


def test_identical_patches_give_whole_regions():
    regions = merge_tokens(np.ones(8, np.float32), np.ones((16, 16, 8), np.float32), attention=EVEN)

    assert list(np.unique(regions.map)) == list(range(len(regions.vectors)))
    assert np.linalg.norm(regions.vectors, axis=1) == pytest.approx(1, abs=0.01)

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from milviewer.vision.drawing.outlines import fit_outlines


def test_a_blocky_border_moves_onto_the_pictures_edge():
    ys, xs = np.indices((320, 480))
    disc = (ys - 150) ** 2 + (xs - 230) ** 2 < 100**2
    pixels = np.where(disc[..., None], (200, 60, 40), (60, 150, 70)).astype(np.uint8)
    coarse = (disc.reshape(16, 20, 16, 30).mean(axis=(1, 3)) > 0.5).astype(np.uint8)
    blocky_mistakes = (np.kron(coarse, np.ones((20, 30))) != disc).sum()
    assert (fit_outlines(coarse, pixels) != disc).sum() < blocky_mistakes / 10
    assert np.array_equal(fit_outlines(coarse, pixels, only=1), fit_outlines(coarse, pixels))


@given(st.integers(1, 150), st.integers(1, 150), st.integers(1, 300))
def test_any_picture_gets_a_map_of_its_size_and_no_region_vanishes(rows, columns, count):
    random = np.random.default_rng(count)
    coarse = random.integers(0, count, (12, 16))
    fitted = fit_outlines(coarse, random.integers(0, 256, (rows, columns, 3), dtype=np.uint8))
    assert fitted.shape == (rows, columns)
    assert set(fitted.ravel()) <= set(coarse.ravel())
    if rows >= 12 and columns >= 16:
        assert set(fitted.ravel()) == set(coarse.ravel())


def test_a_grid_stays_a_grid(photo):
    grid = np.arange(6).reshape(2, 3)
    fitted = fit_outlines(np.kron(grid, np.ones((15, 10), int)), photo)
    assert np.array_equal(fitted, np.kron(grid, np.ones((200, 200))))

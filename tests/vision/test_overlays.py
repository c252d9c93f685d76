from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milviewer.vision.drawing import evidence, overlays
from milviewer.vision.drawing.outlines import fit_outlines
from milviewer.vision.drawing.palette import class_colour, cluster_colour

GREY = np.full((90, 180, 3), 128, np.uint8)
THIRDS = np.repeat(np.arange(3), 60)[None].repeat(90, axis=0)
MIDDLES = [np.s_[20:70, 60 * third + 15 : 60 * third + 45] for third in range(3)]


def place(region, amount):
    tag = "1" if amount > 0 else evidence.AGAINST
    return SimpleNamespace(regions=(region,), evidence=amount, tag=tag, heart=(0.5, 0.5))


def every_overlay(pixels, labels, count, opacity):
    return [
        overlays.draw_outlines(pixels, labels, opacity),
        overlays.tint_regions(pixels, labels, np.full((count, 4), 99, np.uint8), opacity),
        overlays.highlight_regions(pixels, labels, {count - 1: (255, 0, 0)}, opacity),
        evidence.draw_evidence(pixels, labels, [place(0, 2), place(count - 1, -1)], opacity),
    ]


def test_outlines_lie_on_borders_only():
    drawn = overlays.draw_outlines(GREY, THIRDS)
    assert (drawn[:, 59:61] > 170).all()
    assert all((drawn[middle] == 128).all() for middle in MIDDLES)


def test_evidence_has_no_hue_leaves_its_place_untouched_and_is_dashed_if_against():
    in_favour, against = (evidence.draw_evidence(GREY, THIRDS, [place(1, n)]) for n in (2, -2))
    for drawn in (in_favour, against):
        assert np.ptp(drawn, axis=2).max() < 10
        assert (drawn[10:80, 64:116] == 128).all()
    solid, dashed = (one[4:86, 52:62, 0].max(axis=1) > 200 for one in (in_favour, against))
    assert solid.mean() > 0.95
    assert 0.3 < dashed.mean() < 0.9


def test_evidence_has_one_scale_for_every_picture():
    rests = [np.median(evidence.draw_evidence(GREY, THIRDS, [place(1, n)])) for n in (0.2, 1, 3, 9)]
    assert 128 > rests[0] > rests[1] > rests[2] == rests[3]
    assert np.array_equal(evidence.draw_evidence(GREY, THIRDS, []), GREY)


def test_a_highlight_keeps_its_region_and_dims_the_rest():
    drawn = overlays.highlight_regions(GREY, THIRDS, {1: (255, 0, 0)})
    assert (drawn[MIDDLES[1]] == 128).all()
    assert (drawn[MIDDLES[0]] < 90).all()
    assert drawn[45, 60, 0] > 200 > 80 > drawn[45, 60, 1]


def test_each_region_gets_its_own_tint():
    colours = np.array([[255, 0, 0, 255], [0, 0, 0, 0], [0, 0, 255, 255]], np.uint8)
    drawn = overlays.tint_regions(GREY, THIRDS, colours)
    assert drawn[45, [30, 90, 150]].tolist() == [[255, 0, 0], [128, 128, 128], [0, 0, 255]]


def test_no_opacity_gives_the_picture_back():
    assert all((drawn == 128).all() for drawn in every_overlay(GREY, THIRDS, 3, opacity=0))


@pytest.mark.parametrize("area", [np.s_[10:30, 150:170], np.s_[:8], np.s_[:, :4]])
def test_a_crop_is_a_close_up_of_its_region(area):
    pixels, labels = GREY.copy(), np.zeros(GREY.shape[:2], np.uint8)
    pixels[area], labels[area] = (255, 0, 0), 1
    crop = overlays.crop_region(pixels, labels, 1, 96)
    assert (crop == (255, 0, 0)).all(axis=2).mean() > 0.9 * labels.mean()


def test_a_crop_of_a_small_region_is_mostly_that_region():
    pixels, labels = GREY.copy(), np.zeros(GREY.shape[:2], np.uint8)
    pixels[10:40, 140:170], labels[10:40, 140:170] = (255, 0, 0), 1
    assert (overlays.crop_region(pixels, labels, 1, 96) == (255, 0, 0)).all(axis=2).mean() > 0.4


@given(st.sampled_from([1, 2, 17, 90]), st.sampled_from([1, 3, 40, 700]), st.integers(0, 15))
def test_pictures_of_any_shape_can_be_drawn_on_and_stay_unchanged(rows, columns, region):
    pixels = np.full((rows, columns, 3), 128, np.uint8)
    labels = fit_outlines(np.arange(16).reshape(4, 4), pixels)
    for drawn in every_overlay(pixels, labels, 16, opacity=0.8):
        assert (drawn.shape, drawn.dtype) == (pixels.shape, np.uint8)
    assert overlays.crop_region(pixels, labels, region, 48).shape == (48, 48, 3)
    assert (pixels == 128).all()


@pytest.mark.parametrize("title", ["rust 96 %", "<b>ржавчина</b>\n锈", "long " * 500])
def test_a_legend_goes_below_the_picture(photo, title):
    sheet = evidence.with_legend(photo, title, [("1", "for"), (evidence.AGAINST, "against")])
    assert np.array_equal(sheet[: len(photo)], photo)
    assert not np.array_equal(
        sheet, evidence.with_legend(photo, "", [("1", "for"), (evidence.AGAINST, "against")])
    )


@pytest.mark.parametrize("colour", [class_colour, cluster_colour])
def test_colours_are_distinct_and_neither_too_light_nor_too_dark(colour):
    colours = np.array([colour(index) for index in range(200)])
    assert len(np.unique(colours, axis=0)) == 200
    assert np.ptp(colours, axis=1).min() > 30, "black, white and grey are kept for evidence"
    assert np.abs(colours @ [0.3, 0.59, 0.11] - 128).max() < 90


def test_a_crop_of_a_scattered_region_shows_its_largest_piece():
    pixels, labels = GREY.copy(), np.zeros(GREY.shape[:2], np.uint8)
    labels[5:12, 5:12] = labels[75:82, 60:67] = labels[30:55, 140:165] = 1
    pixels[30:55, 140:165] = (255, 0, 0)
    assert (overlays.crop_region(pixels, labels, 1, 96) == (255, 0, 0)).all(axis=2).mean() > 0.2


def test_a_speck_of_a_large_map_is_still_outlined_on_a_thumbnail():
    labels, pixels = np.zeros((384, 384), int), np.full((96, 96, 3), 128, np.uint8)
    labels[40:120, 40:120] = labels[300, 300] = 1
    drawn = evidence.draw_evidence(pixels, labels, [place(1, 3)])
    assert drawn[68:82, 68:82].max() > 200 > drawn[68:82, 8:22].max()

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from milviewer.workflow.inference.places import locate, strongest_groups

GRID = np.arange(16).reshape(4, 4)


def test_neighbours_are_one_place_and_a_speck_is_none():
    evidence = np.zeros(16)
    evidence[[0, 1, 2, 15, 12]] = 1, 1.2, 0.3, 2, 0.15
    assert strongest_groups(evidence, GRID) == [(1, 0), (15,)]
    assert strongest_groups(evidence, None) == [(15,), (1,), (0,)]


@given(st.lists(st.floats(-5, 5), min_size=16, max_size=16))
def test_places_are_apart_speak_for_the_class_and_come_strongest_first(values):
    evidence = np.array(values)
    groups = strongest_groups(evidence, GRID)
    regions, totals = sum(groups, ()), [evidence[list(group)].sum() for group in groups]
    assert len(groups) <= 3
    assert len(set(regions)) == len(regions)
    assert (evidence[list(regions)] > 0).all()
    assert totals == sorted(totals, reverse=True)
    assert bool(groups) or evidence.max() < 0.1


def test_a_region_in_several_pieces_is_placed_at_the_largest():
    regions = np.zeros((9, 9), int)
    regions[:2, :2] = regions[6:, 7:] = 1
    assert locate(1, regions)[1] == "bottom right"

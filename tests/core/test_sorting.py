import numpy as np
import pytest

from milviewer.core.sorting import sorted_in_pieces


@pytest.mark.parametrize("count", [0, 1, 8192, 20_000])
def test_sorting_in_pieces_gives_the_order_of_one_sort(count):
    names = [str(number) for number in np.random.default_rng(0).integers(9000, size=count)]
    assert sorted_in_pieces(names) == sorted(names)

import pytest

from milviewer.core.phrases import signed


@pytest.mark.parametrize(("value", "text"), [(0.256, "+0.26"), (-1.5, "−1.50"), (-0.001, "+0.00")])
def test_a_signed_number_is_never_minus_zero(value, text):
    assert signed(value) == text

import sys

import pytest

from milviewer.core.phrases import command_line, signed


@pytest.mark.parametrize(("value", "text"), [(0.256, "+0.26"), (-1.5, "−1.50"), (-0.001, "+0.00")])
def test_a_signed_number_is_never_minus_zero(value, text):
    assert signed(value) == text


@pytest.mark.parametrize(
    ("platform", "typed"),
    [
        ("linux", r"milviewer 'my leaves' 'C:\leaves' 'R&D' --set a=1"),
        ("win32", r'milviewer "my leaves" C:\leaves "R&D" --set a=1'),
    ],
)
def test_a_command_is_quoted_for_the_systems_shell(monkeypatch, platform, typed):
    monkeypatch.setattr(sys, "platform", platform)
    assert command_line(["milviewer", "my leaves", r"C:\leaves", "R&D", "--set", "a=1"]) == typed

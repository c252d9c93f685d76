import pytest

from milviewer import Progress
from milviewer.core.errors import Cancelled


def test_the_listener_hears_a_stage_begin_and_end():
    heard = []
    assert list(Progress(heard.append).track("Counting", "abc")) == ["a", "b", "c"]
    assert (heard[0].stage, heard[0].done, heard[0].total) == ("Counting", 0, 3)
    assert (heard[-1].done, heard[-1].seconds_left) == (3, 0)


def test_an_inner_job_is_silent_but_is_cancelled_with_the_outer_one():
    heard = []
    outer = Progress(heard.append)
    inner = outer.quiet()
    inner.start("Inner", 2)
    outer.cancel()
    with pytest.raises(Cancelled):
        inner.advance()
    assert heard == []

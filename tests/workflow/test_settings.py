import pytest

from milviewer import MilviewerError
from milviewer.workflow.settings import OPTIONS, Settings


def test_typed_values_equal_programmed_ones():
    typed = {"clusters": " 30", "context": "Off", "support": "0.1", "features": "Classic"}
    programmed = {"clusters": 30, "context": False, "support": 0.1, "features": "classic"}
    assert Settings().changed(typed) == Settings().changed(programmed)
    assert Settings().changed(typed).changed({"clusters": "auto"}).learning.clusters is None


def test_every_setting_has_one_key_and_takes_its_own_default():
    assert Settings().flat().keys() == OPTIONS.keys()
    assert Settings().changed(Settings().flat()) == Settings()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"cluster": 3}, "did you mean clusters"),
        ({"clusters": 2.5}, "a whole number from 2"),
        ({"support": "nan"}, "a number from 0"),
        ({"seed": "inf"}, "a whole number"),
        ({"detail": None}, "detail cannot be None"),
        ({"features": "resnet"}, "use dinov2, classic"),
        ({"context": "maybe"}, "true or false"),
    ],
)
def test_a_wrong_setting_is_refused_with_the_remedy(values, message):
    with pytest.raises(MilviewerError, match=message):
        Settings().changed(values)

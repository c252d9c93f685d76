import numpy as np
import pytest

from milviewer import MilviewerError, Progress, evaluate, load_image, load_model, read_bags, train
from milviewer.core.bags import Bags


@pytest.mark.parametrize("run", [train, evaluate])
@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"jobs": "2"}, "jobs cannot be of type str: give a whole number"),
        ({"jobs": 1.5}, "jobs cannot be 1.5"),
        ({"jobs": float("nan")}, "jobs cannot be nan"),
        ({"progress": True}, "progress cannot be of type bool: give a Progress"),
        ({"progress": print}, "give a Progress"),
        ({"executor": 4}, "executor cannot be of type int"),
    ],
)
def test_a_wrong_argument_is_named_before_anything_is_read(run, given, words):
    with pytest.raises(MilviewerError, match=words):
        run("absent", **given)


@pytest.mark.parametrize("call", [load_image, load_model, read_bags, train, Bags.of, Progress])
@pytest.mark.parametrize("value", [5, np.array(5)])
def test_every_public_function_names_a_wrong_type(call, value):
    with pytest.raises(MilviewerError, match=f"cannot be of type {type(value).__name__}"):
        call(value)


def test_other_paths_and_scales_are_checked_too(bag_table):
    with pytest.raises(MilviewerError, match="splits cannot be of type list"):
        evaluate(bag_table, splits=[([0], [1])])
    with pytest.raises(MilviewerError, match="scale cannot be of type int"):
        load_image("a.tif", 4095)
    with pytest.raises(MilviewerError, match="path cannot be of type NoneType"):
        train(bag_table).save(None)


@pytest.mark.parametrize("jobs", [1.0, np.int64(1)])
def test_any_whole_number_limits_the_cores(bag_table, jobs):
    assert train(bag_table, jobs=jobs, progress=False).classes == ("ash", "birch", "cedar")

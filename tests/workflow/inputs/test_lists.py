import numpy as np
import pytest
from scipy.sparse import csr_array

from milviewer import MilviewerError, evaluate, train

CLASSES = np.arange(12) % 2
BAGS = list(np.random.default_rng(0).normal(size=(12, 3, 2)) + 4 * CLASSES[:, None, None])


class Missing:
    """As pandas.NA prints."""

    def __repr__(self):
        return "<NA>"


class Frame:
    """As a data frame iterates."""

    columns = ("label",)

    def __iter__(self):
        return iter(self.columns)

    def __array__(self, dtype=None, copy=None):
        return CLASSES[:, None].astype(dtype)


@pytest.mark.parametrize(
    "labels",
    [
        CLASSES.astype(float),
        CLASSES.astype("S1"),
        CLASSES[:, None],
        [0, 1, 0.0, 1.0] * 3,
        Frame(),
        *([*CLASSES[:-1], gap] for gap in (None, np.float32("nan"), Missing(), "", np.ma.masked)),
    ],
)
def test_labels_of_any_type_give_the_same_classes(labels):
    assert train(BAGS, labels).classes == ("0", "1")


def test_text_that_looks_missing_is_a_class():
    assert train(BAGS, ["None", "nan"] * 6).classes == ("nan", "None")


def test_generators_and_sparse_bags_give_the_same_result():
    result = evaluate(map(csr_array, BAGS), iter(CLASSES), [Missing()] * 12, folds=2)
    assert result.probabilities == pytest.approx(evaluate(BAGS, CLASSES, folds=2).probabilities)
    assert "of bags that it had not seen" in repr(result)


@pytest.mark.parametrize(
    ("data", "labels", "words"),
    [
        (BAGS, np.eye(2)[CLASSES], "2 columns"),
        (BAGS, dict(enumerate(CLASSES)), "type dict"),
        (BAGS, 5, "type int"),
        (BAGS, [None] * 12, "name no class"),
        (["a.jpg", None], [0, 1], "Item 1 is not a path"),
        ([bag * 1j for bag in BAGS], CLASSES, "complex"),
        ([bag * 1e200 for bag in BAGS], CLASSES, "scale it down"),
    ],
)
def test_lists_that_would_be_misread_are_refused(data, labels, words):
    with pytest.raises(MilviewerError, match=words):
        train(data, labels)


def test_a_program_hears_of_skipped_files_and_of_copies(small_demo):
    paths = sorted(small_demo.glob("* and */*.jpg"))[::3]
    paths += [paths[0], paths[0].with_name("gone.jpg")]
    with pytest.warns(UserWarning, match=r"Skipped 1 file: .*gone\.jpg"):
        result = evaluate(paths, [p.parent.name for p in paths], features="classic", folds=2)
    assert any(note.startswith("2 images are copies") for note in result.notes)

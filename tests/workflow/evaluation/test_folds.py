import numpy as np
import pytest

from milviewer import Progress
from milviewer.core.cases import Cases
from milviewer.workflow.evaluation.splits import random_plan
from milviewer.workflow.inputs.labelling import UNLABELLED, Labelling
from milviewer.workflow.settings import EvaluationSettings


def folds_of(labels):
    labelling = Labelling(
        ("a", "b", "c"), labels, np.zeros(len(labels), bool), labels, Cases.of(range(len(labels)))
    )
    groups = np.arange(len(labels))
    design = random_plan(EvaluationSettings(), 0, labelling, groups, "image", Progress())
    folds = np.full(len(labels), -1)
    for number, (_, test) in enumerate(design.splits):
        folds[test] = number
    return folds


@pytest.mark.parametrize("label", [1, UNLABELLED])
@pytest.mark.parametrize("image", [0, 77, 150])
def test_one_correction_leaves_nearly_all_images_in_their_folds(image, label):
    labels = np.repeat([0, 1, 2], 200)
    before = folds_of(labels)
    assert np.bincount(3 * before + labels).tolist() == [40] * 15
    labels[image] = label
    assert (folds_of(labels) != before).sum() <= 9

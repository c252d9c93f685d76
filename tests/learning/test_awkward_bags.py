from dataclasses import replace

import numpy as np
import pytest

from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError
from milviewer.learning.baselines import baseline_predictions
from milviewer.learning.prototypes import objective_curves
from milviewer.learning.ranking import distinct_patterns
from milviewer.learning.settings import LearningSettings
from tests.learning.planted import PAIRS, accuracy, fitted, planted

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def answers(bags, labels, **settings):
    """The probabilities of the training bags, once every part of the model has been used."""
    bags = Bags.of(bags)
    model = fitted(bags, labels, **settings)
    why = model.explain(bags.take([0]))
    total = why.baseline + why.unplaced + why.evidence.sum(axis=0)
    assert total == pytest.approx(why.scores, abs=1e-6)
    assert len(objective_curves(model, bags, labels)) == len(model.prototypes)
    assert len(distinct_patterns(model, 0)) == np.sum(model.patterns.classes == 0)
    assert len(baseline_predictions(model, bags, labels, bags, LearningSettings(**settings))) == 3
    probabilities = model.predict(bags).probabilities
    assert probabilities.sum(axis=1) == pytest.approx(1)
    return probabilities


@pytest.mark.parametrize("classifier", ["ridge", "logistic", "svm"])
@pytest.mark.parametrize("each", [(1, 1, 1), (1, 12, 12), (2, 2, 2), (3, 3, 3), (1, 30)])
def test_classes_of_very_few_bags_are_learned(each, classifier):
    bags, labels = planted(PAIRS[: len(each)], each)
    assert np.array_equal(answers(bags, labels, classifier=classifier).argmax(axis=1), labels)


@pytest.mark.parametrize("classifier", ["ridge", "logistic", "svm"])
@pytest.mark.parametrize("groups", [np.zeros(60, int), np.arange(60) // 20])
def test_groups_that_leave_nothing_to_hold_out_still_give_a_model(groups, classifier):
    bags, labels = planted()
    grouped = replace(Bags.of(bags), groups=groups)
    assert np.array_equal(answers(grouped, labels, classifier=classifier).argmax(axis=1), labels)


def test_bags_of_one_instance_with_one_feature_are_learned():
    labels = np.arange(30) % 2
    bags = (labels + np.linspace(0, 0.3, 30)).reshape(30, 1, 1)
    assert np.array_equal(answers(bags, labels).argmax(axis=1), labels)


@pytest.mark.parametrize("classifier", ["ridge", "logistic", "svm"])
@pytest.mark.parametrize("standardised", [False, True])
def test_identical_instances_give_even_odds(standardised, classifier):
    bags = replace(Bags.of(np.full((12, 3, 4), 0.1)), standardised=standardised)
    probabilities = answers(bags, np.arange(12) % 2, classifier=classifier, clusters=50)
    assert probabilities == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    "change",
    [
        lambda bag: bag + 1e11,
        lambda bag: bag * 1e-12,
        lambda bag: bag * 1e30,
        lambda bag: bag * 10.0 ** np.arange(-8, 8, 2),
        lambda bag: np.hstack([bag, np.full((len(bag), 3), 1e9 / 3)]),
    ],
    ids=["offset", "tiny", "huge", "mixed units", "constant columns"],
)
def test_units_offsets_and_constant_columns_cost_nothing(change):
    (bags, labels), (unseen, truth) = planted(), planted(seed=1)
    model = fitted(list(map(change, bags)), labels)
    assert accuracy(model, list(map(change, unseen)), truth) == 1


def test_one_wild_value_does_not_hide_its_column():
    bags, labels = planted(PAIRS[:2], 40)
    bags[0][-1, [0, 2]] = 99999
    assert accuracy(fitted(bags, labels), *planted(PAIRS[:2], seed=1)) == 1


def test_a_wholly_ignored_bag_has_no_evidence_and_finds_nothing():
    bags, labels = planted()
    packed = Bags.of(bags)
    packed = replace(packed, weights=(packed.owners > 0).astype(float))

    assert np.array_equal(answers(packed, labels)[1:].argmax(axis=1), labels[1:])
    why = fitted(packed, labels).explain(packed.take([0]))
    assert not why.evidence.any()
    assert not why.found.any()


def test_a_support_that_no_pattern_has_leaves_the_whole_bag_to_decide():
    bags, labels = planted()
    assert len(fitted(bags, labels, support=1, clusters=200).patterns) == 0
    assert np.mean(answers(bags, labels, support=1, clusters=200).argmax(axis=1) == labels) > 0.9


def test_what_cannot_be_learned_is_named():
    bags, labels = planted()
    packed = Bags.of(bags)
    with pytest.raises(MilviewerError, match="only one class"):
        fitted(bags, 0 * labels)
    with pytest.raises(MilviewerError, match="60 bags but 59 labels"):
        fitted(bags, labels[1:])
    with pytest.raises(MilviewerError, match="weight 0"):
        fitted(replace(packed, weights=np.zeros(len(packed.instances))), labels)

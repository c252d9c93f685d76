from dataclasses import replace

import numpy as np
import pytest

from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.learning.classification.baselines import fit_and_test
from milviewer.learning.clustering.clusters import fit_clustering
from milviewer.learning.clustering.corrections import Corrections
from milviewer.learning.inspection.overview import objective_curves
from milviewer.learning.inspection.ranking import distinct_patterns
from milviewer.learning.settings import LearningSettings
from tests.learning.planted import PAIRS, accuracy, fitted, planted

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def answers(bags, labels, **settings):
    """The probabilities of the training bags, once every part of the model has been used."""
    bags = Bags.of(bags)
    tested = fit_and_test(
        bags, labels, bags, LearningSettings(**settings), Corrections(), Progress()
    )
    model = tested.model
    why = model.explain(bags.take([0]))
    total = why.baseline + why.unplaced + why.evidence.sum(axis=0)
    assert total == pytest.approx(why.scores, abs=1e-6)
    assert len(objective_curves(model, bags, labels)) == len(model.prototypes)
    assert len(distinct_patterns(model, 0)) == np.sum(model.patterns.classes == 0)
    assert [len(predicted) for predicted in tested.baselines.values()] == [len(bags)] * 3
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


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_range_too_wide_for_its_number_type_is_learned_as_in_double_precision(dtype):
    bags, labels = planted()
    narrow = [((bag - 3) / 6 * float(np.finfo(dtype).max)).astype(dtype) for bag in bags]
    wide = [bag.astype(float) for bag in narrow]
    assert np.array_equal(answers(narrow, labels), answers(wide, labels))


def test_a_large_set_is_scaled_by_every_place_in_its_bags():
    labels = np.arange(400) % 2
    bags = np.random.default_rng(0).standard_normal((400, 10, 1200), np.float32)
    bags[:, 1::2] += 100 + 50 * labels[:, None, None]
    clustering = fit_clustering(Bags.of(bags), labels, LearningSettings(clusters=3))
    first, second = clustering.assign(bags[:2, 1])
    assert first != second


def test_a_large_set_keeps_the_columns_that_few_instances_use():
    instances = np.zeros((3600, 1200), np.float32)
    instances[3 * np.arange(1199), np.arange(1199)] = 1
    bags = Bags.packed(instances, [3] * 1200)
    scaled = fit_clustering(bags, None, LearningSettings(clusters=2)).scaled(instances)
    assert np.flatnonzero(np.ptp(scaled, axis=0) == 0).tolist() == [1199]


@pytest.mark.parametrize("features", [8, 2000])
def test_a_prototype_is_found_wherever_its_instance_recurs_exactly(features):
    random = np.random.default_rng(0)
    things, held = random.normal(size=(20, features)), random.integers(0, 20, (40, 3))
    bags = Bags.of(things[held])
    model = fitted(bags, np.arange(40) % 2)
    gaps = model.clustering.scaled(things)[:, None] - model.prototypes.vectors
    same = np.abs(gaps).max(axis=2) < 1e-4
    found = model.match(bags).found
    assert same.any(axis=0).all()
    assert np.array_equal(found, same[held].any(axis=1))


def test_a_wholly_ignored_bag_has_no_evidence_and_finds_nothing():
    bags, labels = planted()
    packed = Bags.of(bags)
    packed = replace(packed, weights=(packed.owners > 0).astype(float))

    assert np.array_equal(answers(packed, labels)[1:].argmax(axis=1), labels[1:])
    model = fitted(packed, labels)
    assert not model.explain(packed.take([0])).evidence.any()
    assert not model.match(packed.take([0])).found.any()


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

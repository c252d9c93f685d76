import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from milviewer.core.bags import Bags
from milviewer.core.errors import Cancelled, MilviewerError
from milviewer.core.progress import Progress
from milviewer.learning.classification.baselines import fit_and_test
from milviewer.learning.clustering.clusters import fit_clustering
from milviewer.learning.clustering.corrections import Corrections
from milviewer.learning.inspection.ranking import distinct_patterns
from milviewer.learning.settings import LearningSettings
from milviewer.learning.training import fit_model
from tests.learning.planted import PAIRS, THINGS, TOGETHER, accuracy, fitted, planted, things_of

CLASSIFIERS = ("ridge", "logistic", "svm")


def scores(model, bags):
    return model.predict(Bags.of(bags)).scores


def test_planted_patterns_are_recovered():
    model = fitted(*planted(), clusters=8)
    for label, (pair,) in enumerate(PAIRS):
        ranked = distinct_patterns(model, label)
        assert sorted(ranked) == list(np.flatnonzero(model.patterns.classes == label))
        assert things_of(model, ranked[0]) == set(pair)
        assert model.pattern_weights[ranked[0]] > 0


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_classes_that_differ_only_in_what_occurs_together_are_told_apart(classifier):
    train, test = planted(TOGETHER, 40), planted(TOGETHER, 100, seed=1)
    settings = {"clusters": 10, "context": False, "classifier": classifier}

    assert accuracy(fitted(*train, **settings), *test) > 0.97
    assert accuracy(fitted(*train, **settings, pattern_length=1), *test) < 0.75


def test_the_order_of_a_bags_instances_does_not_matter():
    bags, labels = planted(noise=2)
    random = np.random.default_rng(0)
    shuffled = [random.permutation(bag) for bag in bags]

    assert scores(fitted(shuffled, labels), shuffled) == pytest.approx(
        scores(fitted(bags, labels), bags), abs=1e-3
    )


def test_a_seed_gives_one_model_on_any_number_of_threads_and_with_a_given_clustering():
    random = np.random.default_rng(0)
    bags, labels = Bags.of(random.normal(size=(120, 12, 64))), np.arange(120) % 2
    settings = LearningSettings(seed=3)
    with threadpool_limits(1):
        first = fit_model(bags, labels, settings)
    with threadpool_limits(4):
        again = fit_model(bags, labels, settings, clustering=fit_clustering(bags, labels, settings))

    assert np.array_equal(scores(first, bags), scores(again, bags))
    assert not np.array_equal(scores(first, bags), scores(fitted(bags, labels, seed=4), bags))


def test_a_fold_learns_nothing_from_the_other_bags_of_its_matrix():
    bags, labels = planted(noise=2)
    fold = Bags.of([100 + bags[0], *bags]).take(slice(1, None))

    assert np.array_equal(scores(fitted(fold, labels), bags), scores(fitted(bags, labels), bags))


@pytest.mark.parametrize(("classifier", "each"), [*((c, 50) for c in CLASSIFIERS), ("ridge", 300)])
def test_shuffled_labels_give_chance_and_no_confidence(classifier, each):
    (bags, labels), (unseen, truth) = planted(each=each), planted(each=200, seed=1)
    random = np.random.default_rng(0)
    model = fitted(bags, random.permutation(labels), classifier=classifier, clusters=10)

    assert accuracy(model, unseen, truth) < 0.55
    assert model.predict(Bags.of(unseen)).probabilities.max(axis=1).mean() < 0.45


@pytest.mark.parametrize(
    ("classifier", "originals"), [*((c, 60) for c in CLASSIFIERS), ("ridge", 260)]
)
def test_copies_in_a_group_do_not_make_a_model_confident(classifier, originals):
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(originals), 6)
    copies = random.normal(size=(originals, 3, 16))[groups]
    bags = Bags.of(copies + random.normal(0, 0.02, copies.shape))
    unseen = Bags.of(random.normal(size=(200, 3, 16)))

    def confidence(bags):
        model = fitted(bags, groups % 2, classifier=classifier, clusters=20)
        return model.predict(unseen).probabilities.max(axis=1).mean()

    # The labels are random.
    assert confidence(replace(bags, groups=groups)) < 0.62
    assert confidence(bags) > 0.8


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_confidence_is_about_the_share_that_is_right(classifier):
    model = fitted(*planted(each=100, noise=2.5), classifier=classifier)
    unseen, truth = planted(each=400, noise=2.5, seed=1)
    confidence = model.predict(Bags.of(unseen)).probabilities.max(axis=1).mean()

    assert 0.6 < confidence < 0.9
    assert confidence == pytest.approx(accuracy(model, unseen, truth), abs=0.06)


def test_a_rare_class_is_still_found():
    model = fitted(*planted(PAIRS[:2], (10, 200), noise=1.3))
    unseen, truth = planted(PAIRS[:2], 200, noise=1.3, seed=1)

    assert accuracy(model, unseen[:200], truth[:200]) > 0.8
    assert accuracy(model, unseen[200:], truth[200:]) > 0.9


def test_one_telling_instance_in_thousands_is_found():
    def haystacks(seed):
        bags = np.random.default_rng(seed).normal(size=(40, 3000, 24))
        bags[1::2, 0] = bags[1::2, 0] / 3 + 1.8
        return Bags.of(bags), np.arange(40) % 2

    model = fitted(*haystacks(0))
    unseen, truth = haystacks(1)

    assert accuracy(model, unseen, truth) >= 0.95
    assert model.explain(unseen.take([1])).evidence[:, 1].argmax() == 0


def test_a_large_set_is_learned_from_all_of_its_bags():
    bags, labels = planted(each=1500, noise=2.5)
    unseen = planted(each=500, noise=2.5, seed=1)
    model = fitted(bags, labels, clusters=30)
    confidence = model.predict(Bags.of(unseen[0])).probabilities.max(axis=1).mean()

    assert accuracy(model, *unseen) > accuracy(fitted(bags[::15], labels[::15]), *unseen)
    assert confidence == pytest.approx(accuracy(model, *unseen), abs=0.05)


def test_context_vectors_are_used_unless_context_is_off():
    random = np.random.default_rng(0)
    labels = np.arange(160) % 2
    context = labels[:, None] + random.normal(0, 0.2, (160, 3))
    bags = replace(Bags.of(random.normal(size=(160, 4, 5))), context=context)
    train, test = (bags.take(slice(80)), labels[:80]), (bags.take(slice(80, None)), labels[80:])

    assert accuracy(fitted(*train), *test) > 0.95
    assert accuracy(fitted(*train, context=False), *test) < 0.7
    assert fitted(*train, context=False).shares(bags) == {"patterns": 1, "mean": 0, "whole": 0}
    with pytest.raises(MilviewerError, match="context vector"):
        fitted(*train).predict(replace(bags, context=None))


def test_bags_unlike_any_in_training_are_unfamiliar():
    model = fitted(*planted(each=60))
    usual = planted(each=100, seed=1)[0]

    assert model.predict(Bags.of(usual)).unfamiliar.mean() <= 0.05
    assert model.predict(Bags.of([bag - 2 * THINGS[:4].sum(0) for bag in usual])).unfamiliar.all()


def with_baselines(bags, labels, unseen, **settings):
    settings = LearningSettings(**settings)
    return fit_and_test(Bags.of(bags), labels, Bags.of(unseen), settings, Corrections(), Progress())


@pytest.mark.parametrize(
    ("each", "settings"),
    [(20, {}), (20, {"context": False}), (20, {"classifier": "svm"}), (520, {"clusters": 12})],
)
def test_baselines_leave_the_model_as_it_is_without_them(each, settings):
    (bags, labels), unseen = planted(each=each, noise=2), planted(seed=1)[0]

    tested = with_baselines(bags, labels, unseen, **settings)

    alone = fitted(bags, labels, **settings).predict(Bags.of(unseen))
    assert np.array_equal(tested.probabilities, alone.probabilities)


def test_the_probe_of_a_large_set_is_the_same_beside_any_classifier():
    (bags, labels), (unseen, truth) = planted(each=520), planted(seed=1)

    ridge, svm = (
        with_baselines(bags, labels, unseen, clusters=12, classifier=kind).baselines["probe"]
        for kind in ("ridge", "svm")
    )

    assert np.array_equal(ridge, svm)
    assert np.mean(ridge == truth) > 0.6


def test_baselines_show_what_patterns_add():
    (bags, labels), (unseen, truth) = planted(TOGETHER, (40, 44)), planted(TOGETHER, 100, seed=1)

    predicted = with_baselines(bags, labels, unseen).baselines

    assert (predicted["commonest"] == 1).all()
    assert np.mean(predicted["probe"] == truth) < 0.65
    alone = scores(fitted(bags, labels, context=False), unseen).argmax(axis=1)
    assert np.array_equal(predicted["patterns"], alone)


@pytest.mark.parametrize("stage", ["Clustering regions", "Finding patterns", "Weighing patterns"])
def test_training_can_be_cancelled_in_each_stage(stage):
    progress = Progress(lambda status: progress.cancel() if status.stage == stage else None)
    bags, labels = planted()
    with pytest.raises(Cancelled):
        fit_model(Bags.of(bags), labels, LearningSettings(), progress=progress)


def test_the_default_method_loads_neither_scikit_learn_nor_scipy():
    script = (
        "import sys; from tests.learning.planted import *; b, y = planted();"
        "accuracy(fitted(b, y), b, y); sys.exit('sklearn' in sys.modules or 'scipy' in sys.modules)"
    )
    root = __file__.removesuffix("test_training.py") + "../.."
    assert subprocess.run([sys.executable, "-c", script], cwd=root).returncode == 0

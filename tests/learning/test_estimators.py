import pickle

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from milviewer.core.errors import MilviewerError
from milviewer.learning.estimators import PatternClassifier, PatternDistances
from tests.learning.planted import PAIRS, TOGETHER, planted


@pytest.mark.parametrize("names", [["rust", "spot", "well"], [7, -1, 3], [True, False], [2.0, 5.0]])
def test_any_kind_of_label_comes_back(names):
    bags, labels = planted(PAIRS[: len(names)])
    named = [names[label] for label in labels]

    classifier = PatternClassifier(random_state=0).fit(bags, named)

    assert list(classifier.classes_) == sorted(names)
    assert classifier.predict(bags).tolist() == named
    assert classifier.classes_[classifier.predict_proba(bags).argmax(axis=1)].tolist() == named


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc"])
def test_it_works_in_cross_validation(scoring):
    bags, labels = planted(PAIRS[:2])
    scores = cross_val_score(PatternClassifier(random_state=0), bags, labels, cv=3, scoring=scoring)
    assert scores.min() > 0.95


def test_a_grid_search_finds_that_pairs_are_needed():
    classifier = PatternClassifier(clusters=10, context=False, random_state=0)
    search = GridSearchCV(classifier, {"pattern_length": np.array([1, 2])}, cv=3)
    assert search.fit(*planted(TOGETHER, 30)).best_params_ == {"pattern_length": 2}


def test_routed_groups_reach_the_inner_tuning():
    bags, labels = planted(noise=2)
    groups = np.arange(len(bags)) // 4
    classifier = PatternClassifier(clusters=8, random_state=0)
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(classifier, {"pattern_length": [3]}, cv=GroupKFold(2))
        routed = search.fit(bags, labels, groups=groups).predict_proba(bags)
    assert np.array_equal(routed, classifier.fit(bags, labels, groups).predict_proba(bags))
    assert not np.allclose(routed, classifier.fit(bags, labels).predict_proba(bags))


def test_the_seed_reaches_a_given_classifier_unless_it_has_its_own():
    bags, labels = planted(each=6, noise=2)

    def fit(forest):
        return PatternClassifier(classifier=make_pipeline(forest), random_state=1).fit(bags, labels)

    first, second = (fit(RandomForestClassifier(3)).predict_proba(bags) for _ in range(2))
    assert np.array_equal(first, second)
    assert fit(RandomForestClassifier(3, random_state=7)).classifier_[0].random_state == 7


def test_a_clone_or_a_pickle_gives_the_same_answers():
    bags, labels = planted(noise=2)
    first = PatternClassifier(clusters=12, random_state=np.random.RandomState(1))
    copy = clone(first)
    expected = first.fit(bags, labels).predict_proba(bags)

    assert np.array_equal(copy.fit(bags, labels).predict_proba(bags), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(first)).predict_proba(bags), expected)


@pytest.mark.parametrize("missing", [None, np.nan, "", np.ma.masked])
@pytest.mark.parametrize("names", [("a", "b"), (1, 2), (1, "b")])
def test_a_bag_with_no_group_is_alone_in_one(names, missing):
    bags, labels = planted(noise=2)

    def answers(groups):
        return PatternClassifier(random_state=0).fit(bags, labels, groups).predict_proba(bags)

    given = answers([*names * 5, *[missing] * 50])

    assert np.array_equal(given, answers([*(0, 1) * 5, *range(2, 52)]))
    assert not np.array_equal(given, answers([*(0, 1) * 5, *[2] * 50]))


def test_explain_splits_the_scores_of_any_bag():
    bags, labels = planted()
    classifier = PatternClassifier(random_state=0).fit(bags, labels)

    why = classifier.explain(bags[3].tolist())

    assert why.evidence.shape == (len(bags[3]), 3)
    total = why.baseline + why.unplaced + why.evidence.sum(axis=0)
    assert total == pytest.approx(classifier.decision_function(bags)[3], abs=2e-3)


@pytest.mark.parametrize("final", [SVC(), KNeighborsClassifier(3)])
def test_any_estimator_can_be_the_final_classifier(final):
    classifier = PatternClassifier(classifier=final, random_state=0).fit(*planted())

    assert classifier.score(*planted(seed=1)) > 0.95
    assert not hasattr(final, "classes_")
    assert hasattr(classifier, "predict_proba") == hasattr(final, "predict_proba")
    with pytest.raises(MilviewerError, match="built-in"):
        classifier.explain(planted()[0][0])


def test_pattern_distances_feed_a_pipeline():
    pipeline = make_pipeline(PatternDistances(clusters=8, random_state=0), LogisticRegression())
    bags, labels = planted()

    assert pipeline.fit(bags, labels).score(*planted(seed=1)) > 0.95
    assert pipeline[0].transform(bags).shape == (60, len(set(pipeline[0].get_feature_names_out())))


def test_mistakes_are_named():
    bags, labels = planted()
    with pytest.raises(NotFittedError):
        PatternClassifier().predict(bags)
    with pytest.raises(MilviewerError, match="support cannot be 2"):
        PatternClassifier(support=2).fit(bags, labels)
    with pytest.raises(MilviewerError, match="60 bags but 2 groups"):
        PatternClassifier().fit(bags, labels, groups=["a", "b"])

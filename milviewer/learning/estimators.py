"""The method as scikit-learn estimators, on lists of (instances, features) arrays."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError
from milviewer.learning.classification.evidence import Evidence
from milviewer.learning.settings import LearningSettings
from milviewer.learning.training import fit_embedding, fit_model

BagsLike: TypeAlias = Bags | Iterable[ArrayLike]


class _OnBags(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        clusters: int | None = None,
        support: float | None = None,
        pattern_length: int = 3,
        random_state: Any = None,
    ) -> None:
        self.clusters = clusters
        self.support = support
        self.pattern_length = pattern_length
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = tags.target_tags.required = True
        return tags

    def _read(self, X: BagsLike, y: ArrayLike) -> tuple[Bags, Ints, LearningSettings]:
        bags, names = Bags.of(X), column_or_1d(y, warn=True)
        check_classification_targets(names)
        self.classes_, labels = np.unique(names, return_inverse=True)
        self.n_features_in_ = bags.n_features
        seed = self.random_state
        if not isinstance(seed, Integral) or int(seed) >= 2**31:
            seed = check_random_state(seed).randint(2**31 - 1)
        settings = LearningSettings(
            self.clusters, self.support, self.pattern_length, seed=int(seed)
        )
        return bags, labels, settings


class PatternDistances(TransformerMixin, _OnBags):  # type: ignore[misc]
    """Turns each bag into its distances to the patterns of the training classes.

    The parameters are those of `PatternClassifier`.
    """

    def fit(self, X: BagsLike, y: ArrayLike) -> Self:
        self.embedding_ = fit_embedding(*self._read(X, y))
        return self

    def transform(self, X: BagsLike) -> Floats:
        """(bags, patterns): the mean squared distance from a pattern's prototypes to the bag."""
        check_is_fitted(self, "embedding_")
        return self.embedding_.embed(Bags.of(X)).distances

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Each column's class and cluster labels, such as ``rust:3+17``."""
        check_is_fitted(self, "embedding_")
        patterns, clusters = self.embedding_.patterns, self.embedding_.prototypes.clusters
        names = [
            f"{self.classes_[label]}:{'+'.join(map(str, clusters[patterns.prototypes_of(index)]))}"
            for index, label in enumerate(patterns.classes)
        ]
        return np.array(names, dtype=object)


def _offers(method: str) -> Any:
    """A method that the built-in classifiers have, and that another estimator may lack."""
    return available_if(lambda s: isinstance(s.classifier, str) or hasattr(s.classifier, method))


def _seeded(estimator: Any, seed: int) -> Any:
    """A copy in which every ``random_state`` that was left open is set, a pipeline's too."""
    copy = clone(estimator)
    settings = copy.get_params().items()
    unset = [key for key, value in settings if key.endswith("random_state") and value is None]
    return copy.set_params(**dict.fromkeys(unset, seed))


def _numbered(groups: ArrayLike) -> Ints:
    """Each bag's group as a number. A bag with no group is alone in one."""
    names = column_or_1d(np.asarray(groups, dtype=object))
    named = np.array([_is_name(name) for name in names], bool)
    numbers = len(names) + np.arange(len(names))
    numbers[named] = np.unique(names[named].tolist(), return_inverse=True)[1]
    return numbers


def _is_name(value: object) -> bool:
    # The missing values of NumPy and pandas do not equal themselves.
    same = value == value
    return value is not None and isinstance(same, bool | np.bool_) and same and value != ""


class PatternClassifier(ClassifierMixin, _OnBags):  # type: ignore[misc]
    """Classifies bags by the patterns of instances that they hold.

    Parameters
    ----------
    clusters : how many clusters the instances form; by default, chosen from the data.
    support : the smallest share of a class's bags that a pattern must occur in; likewise.
    pattern_length : how many clusters one pattern can join.
    context : whether to weigh the bag as a whole beside its patterns.
    classifier : "ridge", "logistic", "svm", or any scikit-learn classifier.
    random_state : seeds the clustering, and ``classifier`` if that has no seed of its own.

    Attributes
    ----------
    classes_ : the labels, in the order of every score's columns.
    model_ : the `PatternModel`, with its clusters, patterns and prototypes.
    classifier_ : the fitted copy of ``classifier`` if that is an estimator, or else None.
    """

    # With scikit-learn's metadata routing on, groups that are given reach `fit` unasked.
    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        *,
        clusters: int | None = None,
        support: float | None = None,
        pattern_length: int = 3,
        context: bool = True,
        classifier: Any = "ridge",
        random_state: Any = None,
    ) -> None:
        super().__init__(
            clusters=clusters,
            support=support,
            pattern_length=pattern_length,
            random_state=random_state,
        )
        self.context = context
        self.classifier = classifier

    def fit(self, X: BagsLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Bags of one of ``groups`` are left out together when tuning and calibrating.

        A bag whose group is None, NaN or empty is in no group.
        """
        bags, labels, settings = self._read(X, y)
        if groups is not None:
            numbers = _numbered(groups)
            if len(numbers) != len(bags):
                raise MilviewerError(
                    f"There are {len(bags)} bags but {len(numbers)} groups: give one for each bag."
                )
            bags = replace(bags, groups=numbers)
        built_in = isinstance(self.classifier, str)
        kind = self.classifier if built_in else "ridge"
        self.model_ = fit_model(
            bags, labels, replace(settings, context=self.context, classifier=kind)
        )
        self.classifier_: Any = None
        if not built_in:
            self.classifier_ = _seeded(self.classifier, settings.seed).fit(
                self._features(bags), self.classes_[labels]
            )
        return self

    def predict(self, X: BagsLike) -> NDArray[Any]:
        if self._is_foreign():
            return np.asarray(self.classifier_.predict(self._features(X)))
        return np.asarray(self.classes_[self.model_.predict(Bags.of(X)).scores.argmax(axis=1)])

    @_offers("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: BagsLike) -> Floats:
        """(bags, classes)"""
        if self._is_foreign():
            return np.asarray(self.classifier_.predict_proba(self._features(X)))
        return self.model_.predict(Bags.of(X)).probabilities

    @_offers("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, X: BagsLike) -> Floats:
        """(bags, classes); for two classes, (bags,): the second's score less the first's."""
        if self._is_foreign():
            return np.asarray(self.classifier_.decision_function(self._features(X)))
        scores = self.model_.predict(Bags.of(X)).scores
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def explain(self, bag: ArrayLike) -> Evidence:
        """Split the scores of one (instances, features) array among its instances."""
        if self._is_foreign():
            raise MilviewerError(
                "Only a built-in classifier's scores can be split among instances: "
                "use classifier='ridge', 'logistic' or 'svm'."
            )
        return self.model_.explain(bag if isinstance(bag, Bags) else Bags.of([bag]))

    def _is_foreign(self) -> bool:
        check_is_fitted(self, "model_")
        return self.classifier_ is not None

    def _features(self, X: BagsLike) -> Floats:
        embedded = self.model_.embedding.embed(Bags.of(X))
        features = self.model_.classifier.features
        similarities = features.linear(embedded)[:, : features.block_ends(embedded)[0]]
        return np.hstack([similarities, embedded.summaries]) if self.context else similarities

"""Which of a study's images to show, and in what order."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.progress import Progress
from milviewer.gui.pages.patterns.distances import match_images
from milviewer.workflow.evaluation.evaluation import Evaluation
from milviewer.workflow.evaluation.predictions import ImagePredictions
from milviewer.workflow.inputs.labelling import UNLABELLED, Labelling
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.stages import Clustered, Prepared, Trained

_ROWS_AT_ONCE = 32_768


class Subset(Enum):
    ALL = "Everything"
    MISJUDGED = "Misjudged"
    SUSPECTS = "Probably mislabelled"
    UNLABELLED = "Unlabelled"
    EXCLUDED = "Excluded"
    COPIES = "Copies"
    CONFLICTS = "Copies with conflicting labels"
    CLUSTER = "With a cluster"
    PATTERN = "With a pattern"


class Order(Enum):
    GIVEN = "As ranked"
    NAME = "By name"
    UNSURE = "Least sure first"
    SURE = "Surest first"
    MATCH = "Best match first"


USUAL_ORDERS = {
    Subset.ALL: Order.NAME,
    Subset.MISJUDGED: Order.SURE,
    Subset.SUSPECTS: Order.GIVEN,
    Subset.UNLABELLED: Order.UNSURE,
    Subset.EXCLUDED: Order.NAME,
    Subset.COPIES: Order.GIVEN,
    Subset.CONFLICTS: Order.GIVEN,
    Subset.CLUSTER: Order.MATCH,
    Subset.PATTERN: Order.MATCH,
}


@dataclass(frozen=True)
class Query:
    view: Subset = Subset.ALL
    order: Order = Order.NAME
    label: str | None = None
    """Only this class."""
    words: str = ""
    """Each of them is in the name, in upper or lower case."""
    cluster: int | None = None
    prototypes: tuple[int, ...] = ()
    """A pattern's, or one alone. They are what "match" means, except in `Subset.CLUSTER`."""


@dataclass(frozen=True)
class ImageData:
    """A study with the newest of what is known about its images."""

    study: Study
    labelling: Labelling
    answers: ImagePredictions
    evaluation: Evaluation | None


@dataclass(frozen=True, eq=False)
class Arrangement:
    data: ImageData
    query: Query
    images: Ints
    misjudged: Bools
    """(all images,)"""
    groups: Ints | None
    """(all images,): each one's set of copies, in the views that show those."""
    counts: dict[Subset, int]
    """How many images each view has before any filter, where that is known."""


def arrange(data: ImageData, query: Query, among: Ints | None, progress: Progress) -> Arrangement:
    """With ``among``, only those images are shown, and theirs is the given order."""
    study, labelling = data.study, data.labelling
    misjudged = data.answers.misjudged(labelling)
    views = _plain_views(data, misjudged)
    distances = None
    images: Ints
    if query.view is Subset.CLUSTER:
        distances = _cluster_distances(study, query.cluster, progress)
        images = np.flatnonzero(np.isfinite(distances))
    elif query.view is Subset.PATTERN:
        distances, found = _pattern_distances(study, query.prototypes, progress)
        images = np.flatnonzero(found)
    else:
        images = views.get(query.view, np.empty(0, np.int64))
    if among is not None:
        images = among[np.isin(among, images)]
    if query.label in labelling.classes:
        images = images[labelling.labels[images] == labelling.classes.index(query.label)]
    if words := query.words.casefold().split():
        names = (study.dataset.names[image].casefold() for image in images.tolist())
        images = images[np.array([all(word in name for word in words) for name in names], bool)]
    if query.order is Order.MATCH and distances is None:
        distances, _ = _pattern_distances(study, query.prototypes, progress)
    keys = {
        Order.NAME: np.arange(len(study.dataset)),
        Order.UNSURE: data.answers.confidence,
        Order.SURE: -data.answers.confidence,
        Order.MATCH: distances,
    }.get(query.order)
    if keys is not None:
        images = images[np.argsort(keys[images], kind="stable")]
    counts = {view: len(members) for view, members in views.items()}
    return Arrangement(data, query, images, misjudged, _groups(study, query.view), counts)


def _plain_views(data: ImageData, misjudged: Bools) -> dict[Subset, Ints]:
    """Those that need no cluster or pattern, as far as learning has come.

    Where an answer is to be checked, one image stands for each case.
    """
    labelling, telling = data.labelling, data.answers.most_telling
    unlabelled = (labelling.labels == UNLABELLED) & ~labelling.excluded
    views: dict[Subset, Ints] = {
        Subset.ALL: np.arange(len(labelling.labels)),
        Subset.UNLABELLED: np.flatnonzero(unlabelled & telling),
        Subset.EXCLUDED: np.flatnonzero(labelling.excluded),
    }
    if data.evaluation is not None:
        suspects = data.evaluation.probably_mislabelled
        views[Subset.MISJUDGED] = np.flatnonzero(misjudged & telling)
        views[Subset.SUSPECTS] = suspects[misjudged[suspects]]
    if isinstance(data.study, Prepared) and not data.study.is_provisional:
        grouping = data.study.grouping
        for view, sets in (
            (Subset.COPIES, grouping.copies),
            (Subset.CONFLICTS, grouping.conflicts),
        ):
            views[view] = np.concatenate([np.empty(0, np.int64), *sets])
    return views


def _groups(study: Study, view: Subset) -> Ints | None:
    if not isinstance(study, Prepared) or view not in (Subset.COPIES, Subset.CONFLICTS):
        return None
    groups = np.full(len(study.dataset), -1)
    sets = study.grouping.copies if view is Subset.COPIES else study.grouping.conflicts
    for number, images in enumerate(sets):
        groups[images] = number
    return groups


def _cluster_distances(study: Study, cluster: int | None, progress: Progress) -> Floats:
    """(images,): from the cluster's centre to each image's nearest member, or infinity."""
    distances = np.full(len(study.dataset), np.inf)
    if cluster is None or not isinstance(study, Clustered):
        return distances
    bags, clustering = study.extraction.bags, study.clusters.clustering
    members = np.flatnonzero(study.clusters.labels == cluster)
    for first in range(0, len(members), _ROWS_AT_ONCE):
        progress.check()
        rows = members[first : first + _ROWS_AT_ONCE]
        gaps = clustering.scaled(bags.instances[rows]) - clustering.centres[cluster]
        np.minimum.at(
            distances, np.searchsorted(bags.starts, rows, "right") - 1, (gaps**2).sum(axis=1)
        )
    return distances


def _pattern_distances(
    study: Study, prototypes: tuple[int, ...], progress: Progress
) -> tuple[Floats, Bools]:
    """(images,): the distance to these prototypes, and whether all of them are found."""
    if not prototypes or not isinstance(study, Trained):
        return np.zeros(len(study.dataset)), np.zeros(len(study.dataset), bool)
    distances, found, _ = match_images(study, prototypes, progress)
    return distances, np.asarray(found.all(axis=1))

"""Which of a study's images to show, and in what order."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.progress import Progress
from milviewer.workflow.evaluation.cross_validation import Evaluation
from milviewer.workflow.evaluation.predictions import Answers
from milviewer.workflow.inputs.labelling import UNLABELLED, Labelling
from milviewer.workflow.pipeline.study import Study

_SUSPECT_SHARE = 0.1
_ROWS_AT_ONCE = 32_768


class View(Enum):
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
    View.ALL: Order.NAME,
    View.MISJUDGED: Order.SURE,
    View.SUSPECTS: Order.GIVEN,
    View.UNLABELLED: Order.UNSURE,
    View.EXCLUDED: Order.NAME,
    View.COPIES: Order.GIVEN,
    View.CONFLICTS: Order.GIVEN,
    View.CLUSTER: Order.MATCH,
    View.PATTERN: Order.MATCH,
}


@dataclass(frozen=True)
class Query:
    view: View = View.ALL
    order: Order = Order.NAME
    label: str | None = None
    """Only this class."""
    words: str = ""
    """Each of them is in the name, in upper or lower case."""
    cluster: int | None = None
    prototypes: tuple[int, ...] = ()
    """A pattern's, or one alone. They are what "match" means, except in `View.CLUSTER`."""


@dataclass(frozen=True)
class Shelf:
    """A study with the newest of what is known about its images."""

    study: Study
    labelling: Labelling
    answers: Answers
    evaluation: Evaluation | None


@dataclass(frozen=True, eq=False)
class Arrangement:
    shelf: Shelf
    query: Query
    images: Ints
    misjudged: Bools
    """(all images,)"""
    groups: Ints | None
    """(all images,): each one's set of copies, in the views that show those."""
    counts: dict[View, int]
    """How many images each view has before any filter, where that is known."""


def arrange(shelf: Shelf, query: Query, among: Ints | None, progress: Progress) -> Arrangement:
    """With ``among``, only those images are shown, and theirs is the given order."""
    study, labelling = shelf.study, shelf.labelling
    misjudged = shelf.answers.misjudged(labelling)
    views = _plain_views(shelf, misjudged)
    distances = None
    images: Ints
    if query.view is View.CLUSTER:
        distances = _cluster_distances(study, query.cluster, progress)
        images = np.flatnonzero(np.isfinite(distances))
    elif query.view is View.PATTERN:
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
        Order.UNSURE: shelf.answers.confidence,
        Order.SURE: -shelf.answers.confidence,
        Order.MATCH: distances,
    }.get(query.order)
    if keys is not None:
        images = images[np.argsort(keys[images], kind="stable")]
    counts = {view: len(members) for view, members in views.items()}
    return Arrangement(shelf, query, images, misjudged, _groups(study, query.view), counts)


def _plain_views(shelf: Shelf, misjudged: Bools) -> dict[View, Ints]:
    """Those that need no cluster or pattern, as far as learning has come."""
    labelling, grouping = shelf.labelling, shelf.study.grouping
    views: dict[View, Ints] = {
        View.ALL: np.arange(len(labelling.labels)),
        View.UNLABELLED: np.flatnonzero((labelling.labels == UNLABELLED) & ~labelling.excluded),
        View.EXCLUDED: np.flatnonzero(labelling.excluded),
    }
    if shelf.evaluation is not None:
        ranked = shelf.evaluation.suspects
        ranked = ranked[np.isin(ranked, labelling.usable)]
        views[View.MISJUDGED] = np.flatnonzero(misjudged)
        count = max(int(misjudged.sum()), int(np.ceil(_SUSPECT_SHARE * len(ranked))))
        views[View.SUSPECTS] = ranked[:count]
    if grouping is not None:
        for view, sets in ((View.COPIES, grouping.copies), (View.CONFLICTS, grouping.conflicts)):
            views[view] = np.concatenate([np.empty(0, np.int64), *sets])
    return views


def _groups(study: Study, view: View) -> Ints | None:
    if study.grouping is None or view not in (View.COPIES, View.CONFLICTS):
        return None
    groups = np.full(len(study.dataset), -1)
    sets = study.grouping.copies if view is View.COPIES else study.grouping.conflicts
    for number, images in enumerate(sets):
        groups[images] = number
    return groups


def _cluster_distances(study: Study, cluster: int | None, progress: Progress) -> Floats:
    """(images,): from the cluster's centre to each image's nearest member, or infinity."""
    distances = np.full(len(study.dataset), np.inf)
    if cluster is None or study.clusters is None or study.extraction is None:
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
    distances, found = np.zeros(len(study.dataset)), np.zeros(len(study.dataset), bool)
    if prototypes and study.model is not None and study.extraction is not None:
        learner, chosen = study.model.learner, np.array(prototypes)
        for span, bags in study.extraction.bags.chunks(_ROWS_AT_ONCE):
            progress.check()
            matches = learner.match(bags, chosen)
            distances[span] = matches.distances.mean(axis=1)
            found[span] = matches.found.all(axis=1)
    return distances, found

"""Naming, ignoring and switching off clusters, as edits that outlive the clustering."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from milviewer.core.arrays import Bools
from milviewer.core.cores import single_threaded_blas
from milviewer.core.errors import MilviewerError
from milviewer.learning.clustering.corrections import ignored_kinds
from milviewer.learning.geometry import spans
from milviewer.workflow.inputs.edits import Edits, Kind
from milviewer.workflow.pipeline.stages import Clustered

_MOSTLY = 0.75


def named(study: Clustered, edits: Edits, clusters: Sequence[int], name: str) -> Edits:
    """An empty name gives the clusters their numbers back."""
    kinds, clustering = study.kinds, study.clusters.clustering
    others = (k for k in edits.named if not np.isin(kinds.clusters(k, clustering), clusters).any())
    new = _kinds_of(study, clusters, [name] * len(clusters)) if name else ()
    return reduce(Edits.name_kind, new, replace(edits, named=tuple(others)))


def family_named(study: Clustered, edits: Edits, family: int, name: str) -> Edits:
    """A cluster that has a name of its own keeps it."""
    clusters, old = study.clusters, study.clusters.family_names[family]
    members = [one for one in clusters.of_families(family) if clusters.names[one] in ("", old)]
    return named(study, edits, members or clusters.of_families(family).tolist(), name)


def switched_off(study: Clustered, edits: Edits, clusters: Sequence[int]) -> Edits:
    """With the pattern of these clusters switched off."""
    return edits.switch_off(_kinds_of(study, clusters, [*map(study.clusters.name, clusters)]))


def ignoring(
    study: Clustered, edits: Edits, ignore: Collection[int], keep: Collection[int] = ()
) -> Edits:
    """Ignore some clusters, and let others count again. The rest stay as they are.

    The edits get examples of all that is left too, so that any fit can find the border again.
    """
    clusters, kinds = study.clusters, study.kinds
    labels, was = clusters.labels, ignored_rows(study, edits)
    restored, dropped = np.isin(labels, list(keep)), np.isin(labels, list(ignore))
    if not (dropped & ~was).any() and not (restored & was).any():
        return edits
    left = (~was | restored) & ~dropped
    if not left.any():
        raise MilviewerError(
            f"That would ignore every {study.kind.instance}, and leave nothing to learn from: "
            "keep at least one cluster."
        )
    touched = restored | dropped

    def trimmed(side: tuple[Kind, ...]) -> Iterator[Kind]:
        """Earlier examples stay where they can, so that the rest of the border does not move."""
        for kind, rows in zip(side, kinds.rows_of_each(side), strict=True):
            if not touched[rows].any():
                yield kind
            elif touched[rows].mean() < _MOSTLY:
                yield kinds.from_rows(rows[~touched[rows]], kind.name)

    names = clusters.shared_names([one for one in ignore if clusters.sizes[one]])
    added = _kinds_of(study, list(names), list(names.values()))
    changed = reduce(
        Edits.ignore, added, replace(edits, ignored=(*trimmed(edits.ignored),), kept=())
    )
    if not changed.ignored:
        return changed
    kept = tuple(trimmed(edits.kept))
    fresh = left & restored if kept else left
    rest = [np.flatnonzero(fresh & (labels == one)) for one in np.unique(labels[fresh])]
    return replace(changed, kept=(*kept, *kinds.from_each(rest, [""] * len(rest))))


@single_threaded_blas()
def ignored_rows(study: Clustered, edits: Edits) -> Bools:
    """The regions that a model with the study's clusters would ignore, leaving marks aside."""
    bags, clustering = study.extraction.bags, study.clusters.clustering
    instances = bags.instances
    rows, visible = study.kinds.sides(edits), np.ones(len(instances), bool)
    one_sided = study.kinds.corrections(edits).ignored
    sides = rows.among(instances, visible) if rows else None
    one_bag = bags.take(study.extraction.described[:1])  # Bags only shape the projection.
    if (kinds := ignored_kinds(one_sided, clustering, one_bag, (), sides)) is None:
        return ~visible
    steps = spans(*instances.shape)
    return np.concatenate([kinds.covers(clustering.scaled(instances[step])) for step in steps])


def _kinds_of(study: Clustered, clusters: Sequence[int], names: Sequence[str]) -> tuple[Kind, ...]:
    members = [np.flatnonzero(study.clusters.labels == cluster) for cluster in clusters]
    return study.kinds.from_each(members, names)

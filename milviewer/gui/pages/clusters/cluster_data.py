"""The Clusters page's view model, which is computed in the background."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.phrases import percent
from milviewer.core.progress import Progress
from milviewer.gui.pages.clusters.profiles import Profiles
from milviewer.learning.inspection.projection import RegionMap, map_regions
from milviewer.workflow.inference.family_evidence import FamilyEvidence
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.stages import Clustered, Trained

_PARTLY, _WHOLLY = 0.15, 0.85
"""A border that was drawn in another clustering cuts a little off its neighbours."""


@dataclass(frozen=True, eq=False)
class Groups:
    """The families or the clusters, as a list shows them."""

    names: Sequence[str]
    members: Sequence[Ints]
    """The rows of each, beginning with those that stand for it."""
    ignored: Floats
    """The share of each one's rows."""
    order: Ints
    evidence: Floats | None = None
    """(groups, classes)"""
    last_counted: Floats | None = None
    """The same, but for an ignored group what it had before, or 0 if the page never saw that."""

    def is_ignored(self, group: int) -> bool:
        return bool(self.ignored[group] >= _WHOLLY)

    def state(self, group: int) -> str:
        if self.is_ignored(group):
            return "ignored"
        return "partly ignored" if self.ignored[group] > _PARTLY else ""

    def title(self, group: int) -> str:
        name, state = self.names[group], self.state(group)
        return f"{name} ({state})" if state else name

    def with_evidence(self, evidence: Floats, earlier: "Groups | None") -> "Groups":
        """Those with most come first, but no row moves while the clusters stay the same."""
        if earlier is None or earlier.last_counted is None:
            order = self.order[np.argsort(-evidence[self.order].max(axis=1), kind="stable")]
            return replace(self, order=order, evidence=evidence, last_counted=evidence)
        last = np.where(self.ignored[:, None] >= _WHOLLY, earlier.last_counted, evidence)
        return replace(self, order=earlier.order, evidence=evidence, last_counted=last)


@dataclass(frozen=True, eq=False)
class ClusterData:
    study: Clustered
    profiles: Profiles
    map: RegionMap
    families: Groups
    clusters: Groups
    evidence: FamilyEvidence | None = None

    @classmethod
    def of(
        cls, study: Clustered, earlier: "ClusterData | None", progress: Progress
    ) -> "ClusterData":
        clusters, profiles = study.clusters, Profiles.of(study, progress)
        if earlier is not None and earlier.fits(study):
            laid_out = earlier.map
        else:
            earlier, instances = None, study.extraction.bags.instances
            laid_out = map_regions(
                clusters.clustering, instances, clusters.labels, clusters.families, progress
            )
        data = cls(study, profiles, laid_out, *_groups(study, profiles, laid_out))
        return data._with_evidence(study, earlier, progress) if isinstance(study, Trained) else data

    def _with_evidence(
        self, study: Trained, earlier: "ClusterData | None", progress: Progress
    ) -> "ClusterData":
        if study.model.knows_only_normal:
            return self
        found = earlier.evidence if earlier and earlier._has_learner_of(study) else None
        if found is None:
            found = FamilyEvidence.of(study, progress)
        if earlier and earlier.evidence and earlier.evidence.clusters.shape != found.clusters.shape:
            earlier = None
        families, clusters = (earlier.families, earlier.clusters) if earlier else (None, None)
        return replace(
            self,
            families=self.families.with_evidence(found.families, families),
            clusters=self.clusters.with_evidence(found.clusters, clusters),
            evidence=found,
        )

    def _has_learner_of(self, study: Trained) -> bool:
        own = self.study.model if isinstance(self.study, Trained) else None
        return own is not None and (own.learner, own.classes) == (
            study.model.learner,
            study.model.classes,
        )

    def fits(self, study: Study | None) -> bool:
        """Whether its rows and clusters are numbered as that study's."""
        if not isinstance(study, Clustered) or study.extraction is not self.study.extraction:
            return False
        return np.array_equal(
            study.clusters.clustering.centres, self.study.clusters.clustering.centres
        )

    @property
    def part(self) -> str:
        return self.study.kind.instance

    @property
    def whole(self) -> str:
        return self.study.kind.bag

    def place_of(self, row: int) -> str:
        """A region's cluster and family, in words."""
        cluster = int(self.study.clusters.labels[row])
        family = self.families.names[self.study.clusters.families[cluster]]
        own = self.clusters.title(cluster)
        return own if family == self.clusters.names[cluster] else f"{own} of {family}"

    def class_of(self, row: int) -> str | None:
        return self.study.labelling.class_of(self.study.extraction.locate(row)[0])

    def images_of(self, rows: Ints) -> Ints:
        """The images that these rows lie in, in the order of their first rows."""
        owners = self.study.extraction.bags.owners[rows]
        return owners[np.sort(np.unique(owners, return_index=True)[1])]

    def occurrence(self, cluster: int) -> str:
        """How common a cluster is in its main class, and elsewhere."""
        profiles = self.profiles
        if (own := profiles.main_class(cluster)) is None:
            return ""
        inside, outside = profiles.inside[cluster, own], profiles.outside[cluster, own]
        said = f"In {percent(inside)} of {profiles.classes[own]} {self.whole}s"
        return said + (f" and {percent(outside)} of the others." if profiles.classes[1:] else ".")


def in_turns(members: Sequence[Ints]) -> Ints:
    """The rows of several groups, which take turns, so that the first crops show all of them."""
    members = [np.empty(0, np.int64), *sorted(members, key=len, reverse=True)]
    turns = np.concatenate([np.arange(len(rows)) for rows in members])
    return np.concatenate(members)[np.argsort(turns, kind="stable")]


def _groups(study: Clustered, profiles: Profiles, laid_out: RegionMap) -> tuple[Groups, Groups]:
    clusters, sizes = study.clusters, study.clusters.sizes
    ignored = np.bincount(clusters.labels[profiles.ignored_rows], minlength=len(sizes))
    totals = np.bincount(clusters.families, sizes)
    numbers = range(len(totals))
    families = Groups(
        [clusters.family_name(family) for family in numbers],
        [in_turns([laid_out.members[one] for one in clusters.of_families(n)]) for n in numbers],
        np.bincount(clusters.families, ignored) / np.maximum(totals, 1),
        np.flatnonzero(totals),
    )
    names = [clusters.name(cluster) for cluster in range(len(sizes))]
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    return families, Groups(names, laid_out.members, ignored / np.maximum(sizes, 1), order)

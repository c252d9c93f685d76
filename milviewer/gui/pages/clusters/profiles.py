"""Which classes each cluster occurs in, what is ignored, and which regions are alike."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.cores import single_threaded_blas
from milviewer.core.progress import Progress
from milviewer.learning.geometry import nearest, run_offsets, spans, squared_norms
from milviewer.workflow.inputs.edits import Kind
from milviewer.workflow.pipeline.stages import Clustered, Trained


@dataclass(frozen=True, eq=False)
class Profiles:
    classes: tuple[str, ...]
    """Those that have an image."""
    row_classes: Ints
    """(rows,): an index into ``classes``, or -1 for an unlabelled or excluded image's region."""
    inside: Floats
    """(clusters, classes): the share of the class's images that hold the cluster."""
    outside: Floats
    """The same share among the images of all other classes."""
    sizes: Ints
    ignored_rows: Bools
    ignored_by: dict[int, Kind]
    """For each cluster that is mostly ignored, the correction that does it."""

    @classmethod
    def of(cls, study: Clustered, progress: Progress) -> "Profiles":
        labels, labelling = study.clusters.labels, study.labelling
        sizes = np.bincount(labels, minlength=len(study.clusters.clustering.centres))
        present, own = np.unique(labelling.labels[labelling.usable], return_inverse=True)
        image_classes = np.full(len(study.dataset), -1)
        image_classes[labelling.usable] = own
        owners = study.extraction.bags.owners
        pairs = np.sort(owners * len(sizes) + labels)
        images, clusters = np.divmod(pairs[run_offsets(pairs)[:-1]], len(sizes))
        cells = (image_classes[images] + 1) * len(sizes) + clusters
        holding = np.bincount(cells, minlength=(len(present) + 1) * len(sizes))
        holding, counts = holding.reshape(-1, len(sizes))[1:].T, np.bincount(own)
        others = (holding.sum(axis=1, keepdims=True) - holding) / np.maximum(len(own) - counts, 1)
        ignored = _ignored_rows(study, progress)
        mostly = np.flatnonzero(2 * np.bincount(labels[ignored], minlength=len(sizes)) > sizes)
        return cls(
            tuple(labelling.classes[label] for label in present),
            image_classes[owners],
            holding / counts,
            others,
            sizes,
            ignored,
            _nearest_kinds(study, mostly),
        )

    @cached_property
    def mix(self) -> Floats:
        """(clusters, classes): how a cluster's images would divide if the classes were equal."""
        totals = self.inside.sum(axis=1, keepdims=True)
        mix: Floats = self.inside / np.where(totals > 0, totals, 1)
        return mix

    @cached_property
    def lead(self) -> Floats:
        """(clusters, classes): high where a cluster is common in the class and rare elsewhere."""
        return (self.inside - self.outside) * self.inside / (self.inside + self.outside + 1e-12)

    def main_class(self, cluster: int) -> int | None:
        return int(self.inside[cluster].argmax()) if self.inside[cluster].any() else None

    def most_typical(self, class_index: int | None = None) -> Ints:
        """Clusters, with those that best mark a class, or any class, first. Else the largest."""
        if len(self.classes) < 2:
            merit: Floats = self.sizes.astype(np.float64)
        else:
            merit = self.lead.max(axis=1) if class_index is None else self.lead[:, class_index]
        shown = self.sizes if class_index is None else self.inside[:, class_index]
        order = np.argsort(-merit, kind="stable")
        return order[shown[order] > 0]

    @cached_property
    def by_class(self) -> Ints:
        """Clusters, grouped by the class in which each is commonest."""
        order = self.most_typical()
        return order[np.argsort(self.inside[order].argmax(axis=1), kind="stable")]


def similar_rows(study: Clustered, vector: Floats, count: int, progress: Progress) -> Ints:
    """The regions nearest to a raw vector, nearest first."""
    instances, scaled = study.extraction.bags.instances, study.clusters.clustering.scaled
    distances, target = np.empty(len(instances), np.float32), scaled(vector[None])
    for span in spans(*instances.shape):
        progress.check()
        distances[span] = squared_norms(scaled(instances[span]) - target)
    best = np.argpartition(distances, min(count, len(distances)) - 1)[:count]
    return best[np.argsort(distances[best], kind="stable")]


@single_threaded_blas()
def _ignored_rows(study: Clustered, progress: Progress) -> Bools:
    instances = study.extraction.bags.instances
    ignored = np.zeros(len(instances), bool)
    if not isinstance(study, Trained):
        for kind in study.edits.ignored:
            clusters = study.kinds.clusters(kind, study.clusters.clustering)
            ignored |= np.isin(study.clusters.labels, clusters)
        return ignored
    for span in spans(*instances.shape):
        progress.check()
        ignored[span] = study.model.learner.ignored(instances[span])
    return ignored


def _nearest_kinds(study: Clustered, clusters: Ints) -> dict[int, Kind]:
    kinds = [kind for kind in study.edits.ignored if len(study.kinds.rows(kind))]
    if not kinds:
        return {}
    clustering = study.clusters.clustering
    means = [clustering.scaled(study.kinds.vectors(kind)).mean(axis=0) for kind in kinds]
    which = nearest(clustering.centres[clusters], np.stack(means))
    return {int(cluster): kinds[one] for cluster, one in zip(clusters, which, strict=True)}

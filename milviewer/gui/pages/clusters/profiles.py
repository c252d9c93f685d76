"""Which classes each cluster occurs in, what is ignored, and which regions are alike."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.cores import single_threaded_blas
from milviewer.core.progress import Progress
from milviewer.learning.geometry import run_offsets, spans, squared_norms
from milviewer.workflow.pipeline.cluster_edits import ignored_rows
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
    ignored_rows: Bools
    emptied: Ints
    """The images whose regions are all ignored."""

    @classmethod
    def of(cls, study: Clustered, progress: Progress) -> "Profiles":
        labels, labelling = study.clusters.labels, study.labelling
        sizes = study.clusters.sizes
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
        left = np.bincount(owners[~ignored], minlength=len(study.dataset))
        return cls(
            tuple(labelling.classes[label] for label in present),
            image_classes[owners],
            holding / counts,
            others,
            ignored,
            np.setdiff1d(study.extraction.described, np.flatnonzero(left)),
        )

    def main_class(self, cluster: int) -> int | None:
        return int(self.inside[cluster].argmax()) if self.inside[cluster].any() else None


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
    if not isinstance(study, Trained):
        return ignored_rows(study, study.edits)
    instances = study.extraction.bags.instances
    ignored = np.zeros(len(instances), bool)
    for span in spans(*instances.shape):
        progress.check()
        ignored[span] = study.model.learner.ignored(instances[span])
    return ignored

"""The Clusters page's view model, which is computed in the background."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.phrases import percent
from milviewer.core.progress import Progress
from milviewer.gui.pages.clusters.profiles import Profiles
from milviewer.learning.inspection.projection import RegionMap, map_regions
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.stages import Clustered, Trained


@dataclass(frozen=True, eq=False)
class ClusterData:
    study: Clustered
    profiles: Profiles
    map: RegionMap
    prototypes: Floats
    """(prototypes, 2): their places on the map."""

    @classmethod
    def of(
        cls, study: Clustered, earlier: "ClusterData | None", progress: Progress
    ) -> "ClusterData":
        if earlier is not None and earlier.fits(study):
            laid_out = earlier.map
        else:
            instances, clusters = study.extraction.bags.instances, study.clusters
            laid_out = map_regions(clusters.clustering, instances, clusters.labels, progress)
        places: Floats = np.empty((0, 2))
        if isinstance(study, Trained):
            prototypes = study.model.learner.prototypes
            places = laid_out.discs.place(prototypes.vectors, prototypes.clusters)
        return cls(study, Profiles.of(study, progress), laid_out, places)

    def fits(self, study: Study | None) -> bool:
        """Whether its rows and clusters are numbered as that study's."""
        if not isinstance(study, Clustered) or study.extraction is not self.study.extraction:
            return False
        return np.array_equal(
            study.clusters.clustering.centres, self.study.clusters.clustering.centres
        )

    @property
    def model(self) -> Model | None:
        return self.study.model if isinstance(self.study, Trained) else None

    @property
    def part(self) -> str:
        return self.study.kind.instance

    @property
    def whole(self) -> str:
        return self.study.kind.bag

    def title(self, cluster: int) -> str:
        ignored = cluster in self.profiles.ignored_by
        return self.study.clusters.name(cluster) + (" (ignored)" if ignored else "")

    def class_of(self, row: int) -> str | None:
        return self.study.labelling.class_of(self.study.extraction.locate(row)[0])

    def images_of(self, rows: Ints) -> Ints:
        """The images that these rows lie in, in the order of their first rows."""
        owners = self.study.extraction.bags.owners[rows]
        return owners[np.sort(np.unique(owners, return_index=True)[1])]

    def occurrence(self, cluster: int, class_index: int | None = None) -> str:
        """How common a cluster is in a class, by default its main one, and elsewhere."""
        profiles = self.profiles
        own = profiles.main_class(cluster) if class_index is None else class_index
        if own is None:
            return ""
        inside, outside = profiles.inside[cluster, own], profiles.outside[cluster, own]
        said = f"In {percent(inside)} of {profiles.classes[own]} {self.whole}s"
        return said + (f" and {percent(outside)} of the others." if profiles.classes[1:] else ".")

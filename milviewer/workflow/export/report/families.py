"""The report's table of how much of each class's evidence falls on each family."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats
from milviewer.core.errors import UnreadableImage
from milviewer.core.progress import Progress
from milviewer.learning.geometry import squared_norms
from milviewer.workflow.export.report.illustrations import address
from milviewer.workflow.inference.family_evidence import FamilyEvidence
from milviewer.workflow.pipeline.stages import Trained

_CROPS, _CROP_SIDE = 3, 96
_CANDIDATES = 200


@dataclass(frozen=True, eq=False)
class FamilyRow:
    name: str
    crops: list[str]
    shares: Floats
    """(classes,)"""


def family_rows(study: Trained, progress: Progress) -> list[FamilyRow]:
    """The family with most evidence first, and lastly what lies on none."""
    if not study.kind.has_pictures or study.model.knows_only_normal:
        return []
    evidence, clusters, rows = FamilyEvidence.of(study, progress), study.clusters, []
    for family in np.argsort(-evidence.families.clip(0).sum(axis=1), kind="stable").tolist():
        progress.check()
        own, crops = clusters.of_families([family]), []
        for cluster in own[np.argsort(-clusters.sizes[own], kind="stable")][:_CROPS].tolist():
            with suppress(UnreadableImage):
                crops.append(address(study.extraction.crop(_central(study, cluster), _CROP_SIDE)))
        rows.append(FamilyRow(clusters.family_name(family), crops, evidence.families[family]))
    whole = f"The {study.unit} as a whole, and what it lacks"
    return [*rows, FamilyRow(whole, [], evidence.unplaced)]


def _central(study: Trained, cluster: int) -> int:
    """The row of a region near the cluster's centre."""
    clustering, rows = study.clusters.clustering, np.flatnonzero(study.clusters.labels == cluster)
    rows = rows[:: -(-len(rows) // _CANDIDATES)]
    gaps = clustering.scaled(study.extraction.bags.instances[rows]) - clustering.centres[cluster]
    return int(rows[squared_norms(gaps).argmin()])

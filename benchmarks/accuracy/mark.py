"""A misleading mark: on one class's training photos, and on another class's test photos."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.command import Options
from benchmarks.datasets import ImageSet, image_set
from benchmarks.places import kept
from benchmarks.tables import Table, at_least, noted, percent, targets
from milviewer import Progress
from milviewer.workflow.inference.family_evidence import FamilyEvidence
from milviewer.workflow.pipeline.cluster_edits import ignoring
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.pipeline.stages import Clustered
from milviewer.workflow.runs import open_pipeline

_MARKED = {"train": "bean_rust", "test": "angular_leaf_spot"}
_LEFT, _TOP, _RIGHT, _BOTTOM = 0.62, 0.74, 0.96, 0.96
"""The mark's edges, as shares of the photo's width and height."""


def stamped_mark(options: Options) -> Iterator[Table]:
    """ignoring a misleading mark wins accuracy back"""
    beans = image_set(options, "beans")
    clean = _accuracy(_pipeline(beans, {}))
    marked = _pipeline(beans, _MARKED)
    study = marked.trained(Progress())
    clusters = _clusters_of_mark(study)
    found, families = FamilyEvidence.of(study, Progress()), study.clusters.families[clusters]
    on_mark = found.families[np.unique(families), found.classes.index(_MARKED["train"])].sum()
    edits = ignoring(study, study.edits, clusters)
    misled, mended = _accuracy(marked), _accuracy(marked.changed(edits=edits))
    won_back = (mended - misled) / (clean - misled) if clean > misled else float("nan")
    yield targets(
        "Ignoring a stamped mark",
        [
            noted("accuracy with no mark", clean, percent),
            noted("with the mark", misled, percent),
            noted("share of the stamped class's evidence on the mark's family", on_mark, percent),
            noted("with the mark ignored", mended, percent),
            at_least("share of the loss won back", won_back, 0.5, percent),
        ],
        f"On the first split of beans, a label is stamped on the training photos of "
        f"{_MARKED['train']} and the test photos of {_MARKED['test']}. The clusters whose training "
        f"regions mostly show it are ignored, as a user would: {len(clusters)} of them.",
    )


def _pipeline(beans: ImageSet, marked: dict[str, str]) -> Pipeline:
    name = f"inputs/beans-{len(beans.paths)}-{'stamped' if marked else 'unstamped'}"
    folder = kept(name, partial(_write_photos, beans, marked))
    return open_pipeline(folder / "train", test=folder / "test")


def _accuracy(pipeline: Pipeline) -> float:
    return pipeline.evaluated(Progress()).evaluation.accuracy


def _write_photos(beans: ImageSet, marked: dict[str, str], folder: Path) -> None:
    for side, images in zip(("train", "test"), beans.splits[0], strict=True):
        for path, label, _ in zip(*beans.listed(images), strict=True):
            photo = Image.open(path).convert("RGB")
            if label == marked.get(side):
                _stamp(photo)
            (folder / side / label).mkdir(parents=True, exist_ok=True)
            photo.save(folder / side / label / path.name, quality=95)


def _stamp(photo: Image.Image) -> None:
    box = np.multiply((_LEFT, _TOP, _RIGHT, _BOTTOM), photo.size * 2)
    draw = ImageDraw.Draw(photo)
    draw.rectangle(box.tolist(), "white", "navy", photo.width // 80)
    centre = box.reshape(2, 2).mean(axis=0).tolist()
    draw.text(centre, "LAB 7", "navy", anchor="mm", font_size=photo.width / 11)


def _clusters_of_mark(study: Clustered) -> list[int]:
    """Those whose regions in training photos mostly show the mark."""
    bags, labelling = study.extraction.bags, study.labelling
    on_mark = np.zeros(len(bags.instances), bool)
    for image in study.training:
        if labelling.classes[labelling.labels[image]] == _MARKED["train"]:
            regions = study.extraction.region_map(image)
            assert regions is not None
            edges = np.multiply((_TOP, _LEFT, _BOTTOM, _RIGHT), regions.shape * 2)
            top, left, bottom, right = edges.round().astype(int)
            areas = np.bincount(regions.ravel())
            inside = np.bincount(regions[top:bottom, left:right].ravel(), minlength=len(areas))
            on_mark[bags.take([image]).rows] = inside > areas / 2
    rows = bags.take(study.training).rows
    labels = study.clusters.labels[rows]
    return [one for one in np.unique(labels).tolist() if on_mark[rows[labels == one]].mean() > 0.5]

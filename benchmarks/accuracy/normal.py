"""The normal class: alone, with a few defects, and with a share to catch."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.command import Options
from benchmarks.datasets import ImageSet, image_set
from benchmarks.tables import Row, Table, at_least, noted, percent, targets
from milviewer import evaluate
from milviewer.core.arrays import Floats, Ints
from milviewer.data.images.loading import read_reduced
from milviewer.vision.backbones.backbone import embed
from milviewer.vision.backbones.network import SIDE
from milviewer.workflow.evaluation.evaluation import Evaluation
from milviewer.workflow.evaluation.splits import Split

_NORMAL = {"tiles": "free", "commutators": "good", "coffee": "healthy"}
_AUC_TARGETS = {"tiles": 0.91, "commutators": 0.96, "coffee": 0.97}
_GOOD, _FEW = 100, 5
_CATCH = 0.98


def normal_class(options: Options) -> Iterator[Table]:
    """the normal class alone, beside AnomalyDINO, and with five defects"""
    rows, aucs = [], []
    for name, target in _AUC_TARGETS.items():
        images = image_set(options, name)
        good = images.of_class(normal := _normal_of(images))
        splits = [(np.intersect1d(training, good), test) for training, test in images.splits]
        run = _evaluated(images, splits, normal=normal)
        ours, peer = _aucs(run), _anomaly_dino(images, *splits[0])
        first = roc_auc_score(~np.isin(splits[0][1], good), peer)
        rates = [percent(rate.value) for rate in (run.caught, run.false_alarms) if rate]
        rows.append((name, percent(ours[0]), percent(first), *rates))
        aucs.append(at_least(f"AUC on {name}", fmean(ours), target, percent))
    yield Table(
        "The normal class alone",
        ("", "AUC, first split", "AnomalyDINO's", "caught", "false alarms"),
        rows,
        "Trained on the normal images of each fixed split, and tested on its whole test side. The "
        "rates are at the model's own threshold. AnomalyDINO has the same network, at 224 pixels.",
    )
    yield targets(
        "The normal class: targets",
        [*aucs, *_few_defects(image_set(options, "tiles"))],
        "The mean over the fixed splits, on which the defaults were chosen.",
    )


def catch(options: Options) -> Iterator[Table]:
    """what catch=0.98 catches, and its false alarms"""
    rows: list[Row] = []
    for name in ("coffee", "tiles"):
        images = image_set(options, name)
        run = _evaluated(images, images.splits, normal=_normal_of(images), catch=_CATCH)
        if run.caught and run.false_alarms:
            rows.append(at_least(f"{name}: caught", run.caught.value, 0.965, percent))
            rows.append(noted(f"{name}: false alarms", run.false_alarms.value, percent))
    yield targets(
        f"With catch={_CATCH}", rows, "The threshold is set on the training side of each split."
    )


def _few_defects(tiles: ImageSet) -> list[Row]:
    good, random = tiles.of_class(normal := _normal_of(tiles)), np.random.default_rng(0)
    alone, few = [], []
    for training, test in tiles.splits:
        sound = np.intersect1d(training, good)[:_GOOD]
        defective = random.permutation(np.setdiff1d(training, good))[:_FEW]
        alone.append((sound, test))
        few.append((np.union1d(sound, defective), test))
    without, with_few = (fmean(_aucs(_evaluated(tiles, s, normal=normal))) for s in (alone, few))
    return [
        at_least(f"AUC with {_GOOD} normal, {_FEW} defective tiles", with_few, without, percent)
    ]


def _normal_of(images: ImageSet) -> str:
    """A quick run's sample may lack the real one."""
    name = _NORMAL[images.folder.name]
    return name if name in images.classes else images.classes[0]


def _evaluated(
    images: ImageSet, splits: Sequence[Split], normal: str, catch: float | None = None
) -> Evaluation:
    with tempfile.TemporaryDirectory() as scratch:
        images.write_splits(splits, file := Path(scratch, "splits.csv"))
        return evaluate(images.folder, splits=file, normal=normal, catch=catch)


def _aucs(run: Evaluation) -> list[float]:
    """For each split, of the normal class against all others."""
    return [
        float(roc_auc_score(run.labels[test] == run.normal, fold.probabilities[:, run.normal]))
        for (_, test), fold in zip(run.plan.splits, run.folds, strict=True)
    ]


def _anomaly_dino(images: ImageSet, normal: Ints, test: Ints) -> list[float]:
    """Damm et al. 2025: the mean of the top 1 % of cosine distances to the nearest normal patch."""
    bank = np.concatenate([_tokens(images.paths[image]) for image in normal])
    distances = (1 - (_tokens(images.paths[image]) @ bank.T).max(axis=1) for image in test)
    return [float(np.sort(one)[-round(len(one) / 100) :].mean()) for one in distances]


def _tokens(path: Path) -> Floats:
    _, patches, _ = embed(read_reduced(path, SIDE).pixels)
    tokens = patches.reshape(-1, patches.shape[-1])
    return np.asarray(tokens / np.linalg.norm(tokens, axis=1, keepdims=True))

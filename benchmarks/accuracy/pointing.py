"""Whether the region with most evidence lies on the thing, by the datasets' own masks."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from PIL import Image

from benchmarks.accuracy.images import probe_answer
from benchmarks.command import Options
from benchmarks.datasets import ImageSet, image_set
from benchmarks.tables import Table, at_least, percent, targets
from milviewer import train
from milviewer.core.arrays import Floats
from milviewer.workflow.inference.model import Model
from milviewer.workflow.pipeline.workers import ALL_CORES

_TARGETS = {"tiles": 0.55, "objects": 0.83}
_METHODS = ("a random region", "CAM", "milviewer")
_SPLITS = 3


def pointing(options: Options) -> Iterator[Table]:
    """pointing at the right place, beside CAM"""
    rates = {name: _hit_rates(image_set(options, name)) for name in _TARGETS}
    yield Table(
        "Pointing at the right place",
        ("", *rates),
        [
            (method, *(percent(rate[index]) for rate in rates.values()))
            for index, method in enumerate(_METHODS)
        ],
        f"For each test image with a mask, in the first {_SPLITS} splits, the region with most "
        "evidence for the true class. It hits if half of it lies in the mask, or if it holds a "
        "quarter of the mask and covers a tenth of the image at most. All rows choose among "
        "milviewer's regions.",
    )
    yield targets(
        "Pointing: targets",
        [at_least(name, rates[name][-1], bound, percent) for name, bound in _TARGETS.items()],
    )


def _hit_rates(images: ImageSet) -> Floats:
    """One for each of `_METHODS`."""
    peer, hits = probe_answer(images), list[tuple[float, ...]]()
    for number, (training, test) in enumerate(images.splits[:_SPLITS]):
        judge = partial(_hits, images, train(*images.listed(training)))
        with ALL_CORES.threads() as pool:
            hits += filter(None, pool.map(judge, test, peer[f"cam{number}"]))
    rates: Floats = np.mean(hits, axis=0)
    return rates


def _hits(images: ImageSet, model: Model, image: int, cam: Floats) -> tuple[float, ...]:
    """One for each of `_METHODS`; none for an image with nothing to point at."""
    path = images.mask_path(image)
    if not path.is_file() or not (mask := np.asarray(Image.open(path)) > 0).any():
        return ()
    why = model.explain(images.paths[image])
    assert why.regions is not None
    regions, count = _stretched(why.regions, mask.shape), len(why.evidence)
    areas = np.maximum(np.bincount(regions, minlength=count), 1)
    inside = np.bincount(regions, mask.ravel(), count)
    right = (inside >= areas / 2) | ((inside >= mask.sum() / 4) & (areas <= mask.size / 10))
    cam_means = np.bincount(regions, _stretched(cam, mask.shape), count) / areas
    evidence = why.evidence_for(images.classes[images.labels[image]])
    return right.mean(), right[cam_means.argmax()], right[evidence.argmax()]


def _stretched(grid: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The value under each pixel of a picture of that shape, row after row."""
    rows, columns = (
        ((np.arange(wanted) + 0.5) * side / wanted).astype(int)
        for side, wanted in zip(grid.shape, shape, strict=True)
    )
    return np.ravel(grid[np.ix_(rows, columns)])

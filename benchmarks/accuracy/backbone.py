"""The int8 ONNX graph against the same network in transformers, in float32."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.command import Options
from benchmarks.datasets import IMAGE_SETS, image_set
from benchmarks.peers.running import PROBE
from benchmarks.tables import Table, decimals
from milviewer import load_image
from milviewer.core.arrays import Floats
from milviewer.vision.backbones.backbone import embed


def agreement(options: Options) -> Iterator[Table]:
    """the int8 backbone against transformers"""
    count = 2 if options.quick else 16
    sets = [image_set(options, name).paths for name in IMAGE_SETS]
    paths = [path for listed in sets for path in listed[:: len(listed) // count][:count]]
    theirs = PROBE.recall(paths=paths, labels=[], splits=[], keep_tokens=True)["tokens"]
    ours = np.array([_tokens(path) for path in paths])
    lengths = np.linalg.norm(ours, axis=-1) * np.linalg.norm(theirs, axis=-1)
    cosines = ((ours * theirs).sum(axis=-1) / lengths).reshape(len(sets), count, -1)
    yield Table(
        "The int8 backbone against transformers",
        ("", "class token", "patch tokens", "the worst photo's tokens"),
        [
            (name, *map(decimals, (of[:, 0].mean(), of[:, 1:].mean(), of.mean(axis=1).min())))
            for name, of in zip(IMAGE_SETS, cosines, strict=True)
        ],
        f"Mean cosine between the two networks' tokens, on {count} photos of each set.",
    )


def _tokens(path: Path) -> Floats:
    class_token, patches, _ = embed(load_image(path))
    return np.vstack([class_token, patches.reshape(-1, len(class_token))])

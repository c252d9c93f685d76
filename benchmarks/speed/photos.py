"""From a folder of photos to a trained model, beside the probe and Orange."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.command import Options
from benchmarks.peers.running import ORANGE, PROBE, Peer
from benchmarks.processor import has_vnni, processor
from benchmarks.speed.inputs import real_photos
from benchmarks.speed.isolation import empty_cache, in_new_process, timed
from benchmarks.tables import Table, a_second, at_least, duration, targets, times
from milviewer import train

_DINOV2, _CLASSIC = "milviewer, DINOv2", "milviewer, classic features"
_TARGETS = ((_DINOV2, "Probe", 4, 2.2), (_DINOV2, "Orange", 3, 1.5), (_CLASSIC, "Orange", 10, 10))
"""The least ratio with VNNI, which speeds up int8 products alone, and without it."""


def to_a_model(options: Options) -> Iterator[Table]:
    """1,000 photos to a trained model, beside the probe and Orange"""
    photos, _ = real_photos(options)
    paths = sorted(photos.folder.glob("*/*"))
    seconds = {
        "Probe": _peer_seconds(PROBE, paths),
        _DINOV2: _our_seconds(photos.folder, "dinov2"),
        "Orange": _peer_seconds(ORANGE, paths),
        _CLASSIC: _our_seconds(photos.folder, "classic"),
    }
    yield Table(
        f"{photos.title} to a trained model",
        ("", "the whole process", "after its imports", "photos"),
        [
            (name, duration(whole), duration(work), a_second(len(paths) / work))
            for name, (whole, work) in seconds.items()
        ],
        "Distinct photos of the three image sets, on all cores, with an empty cache and the "
        "network already downloaded. Each side loads its network, reads the photos and fits.",
    )
    vnni, rows = has_vnni(), []
    for ours, peer, higher, lower in _TARGETS:
        ratio = seconds[peer][1] / seconds[ours][1]
        rows.append(at_least(f"{ours}, against {peer}", ratio, higher if vnni else lower, times))
    yield targets(
        f"{photos.title} to a trained model: targets",
        rows,
        f"Ratios of the times after imports. The targets are those for the {processor()}.",
    )


def _peer_seconds(peer: Peer, paths: list[Path]) -> tuple[float, float]:
    # Installing, downloading and compiling happen here, and are not held against the peer.
    peer.run(paths=paths[:2], labels=[0, 1], splits=[])
    labels = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    all_of_them = [(np.arange(len(paths)), [0])]
    whole, answer = timed(peer.run, paths=paths, labels=labels, splits=all_of_them)
    return whole, float(answer["seconds"])


def _our_seconds(folder: Path, features: str) -> tuple[float, float]:
    with empty_cache():
        return timed(in_new_process, _training_seconds, folder, features)


def _training_seconds(folder: Path, features: str) -> float:
    return timed(train, folder, features=features)[0]

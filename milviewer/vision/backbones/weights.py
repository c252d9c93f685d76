"""Getting the backbone onto this machine: once, whole, and verified."""

import hashlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import xxhash

from milviewer.core.errors import MilviewerError
from milviewer.core.files import cache_folder, replacing
from milviewer.core.progress import Progress
from milviewer.vision.backbones import network
from milviewer.vision.backbones.download import download_weights, earlier_download, unavailable
from milviewer.vision.backbones.network import DOWNLOAD_MEGABYTES, WEIGHTS_ADDRESS

__all__ = [
    "DOWNLOAD_MEGABYTES",
    "WEIGHTS_ADDRESS",
    "backbone_on_machine",
    "graph_path",
    "install_backbone",
    "installed_graph",
]

_DIGEST_BYTES = 8
_POLL_SECONDS = 0.05
_installing = threading.Lock()


def graph_path() -> Path:
    """The built graph, followed by its digest."""
    name = f"dinov2-small-{network.REVISION[:8]}-{network.GRAPH_VERSION}.graph"
    return cache_folder() / "backbone" / name


def backbone_on_machine() -> bool:
    """Whether DINOv2 can run with no download."""
    return graph_path().is_file() or earlier_download() is not None


def install_backbone(progress: Progress, weights: Path | None = None) -> None:
    """Make DINOv2 ready to run: from the user's ``weights`` file, or else from a download."""
    installed_graph(progress, weights)


def installed_graph(progress: Progress, weights: Path | None = None) -> bytes:
    """The ONNX graph, built first if it is missing or damaged."""
    if weights is not None:
        _check_chosen(Path(weights), progress)
    while not _installing.acquire(timeout=_POLL_SECONDS):
        progress.check()
    try:
        return _stored_graph() or _new_graph(progress, weights)
    except OSError as error:
        raise MilviewerError(
            f"Cannot store DINOv2 in {graph_path().parent}: {error.strerror or error}. "
            "Make room, or set MILVIEWER_CACHE to a folder that can be written."
        ) from error
    finally:
        _installing.release()


def _stored_graph() -> bytes | None:
    stored = graph_path().read_bytes() if graph_path().is_file() else b""
    graph = stored[:-_DIGEST_BYTES]
    return graph if xxhash.xxh3_64_digest(graph) == stored[-_DIGEST_BYTES:] else None


def _new_graph(progress: Progress, weights: Path | None) -> bytes:
    graph_path().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="milviewer-") as scratch:
        source = weights or _published_weights(Path(scratch), progress)
        graph = _built(source, Path(scratch), progress)
    with replacing(graph_path()) as file:
        file.writelines([graph, xxhash.xxh3_64_digest(graph)])
    return graph


def _built(weights: Path, scratch: Path, progress: Progress) -> bytes:
    """Built in another process, since merely importing onnx would stall the window for 0.4 s."""
    progress.start("Preparing DINOv2")
    built, log = scratch / "graph.onnx", scratch / "log.txt"
    command = [
        sys.executable,
        "-P",
        "-m",
        "milviewer.vision.backbones.graph",
        str(weights),
        str(built),
    ]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with log.open("wb") as errors, subprocess.Popen(command, env=environment, stderr=errors) as job:
        try:
            while job.poll() is None:
                progress.check()
                time.sleep(_POLL_SECONDS)
        finally:
            job.kill()
    if job.returncode:
        said = log.read_text(errors="replace").strip().rpartition("\n")[2]
        raise MilviewerError(
            f"Preparing DINOv2 failed ({said or 'it was stopped'}). "
            "Try again, or use --features classic."
        )
    return built.read_bytes()


def _published_weights(scratch: Path, progress: Progress) -> Path:
    earlier = earlier_download()
    if earlier is not None and _genuine(earlier, progress):
        return earlier
    fresh = scratch / network.WEIGHTS_FILE
    download_weights(fresh, progress)
    if not _genuine(fresh, progress):
        raise unavailable("what arrived was not the weights; the network may want a sign-in")
    return fresh


def _check_chosen(weights: Path, progress: Progress) -> None:
    try:
        genuine = _genuine(weights, progress)
    except OSError as error:
        raise MilviewerError(
            f"Cannot read {weights}: {error.strerror}. Give the file from {WEIGHTS_ADDRESS}"
        ) from error
    if not genuine:
        raise MilviewerError(
            f"{weights} is not DINOv2-small's weights, or is damaged: give the "
            f"{DOWNLOAD_MEGABYTES} MB file from {WEIGHTS_ADDRESS}"
        )


def _genuine(weights: Path, progress: Progress) -> bool:
    if weights.stat().st_size != network.WEIGHTS_BYTES:
        return False
    progress.start("Checking DINOv2's weights")
    digest = hashlib.sha256()
    with weights.open("rb") as file:
        while block := file.read(2**20):
            progress.check()
            digest.update(block)
    return digest.hexdigest() == network.WEIGHTS_SHA256

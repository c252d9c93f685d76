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
from milviewer.vision.backbones.download import download_weights, earlier_download, unavailable
from milviewer.vision.backbones.network import SMALL, WEIGHTS_FILE, Network
from milviewer.vision.backbones.runtime import load_onnxruntime

_DIGEST_BYTES = 8
_POLL_SECONDS = 0.05
_installing = threading.Lock()


def graph_path(network: Network = SMALL) -> Path:
    """The built graph, followed by its digest."""
    name = f"dinov2-{network.size}-{network.revision[:8]}-{network.graph_version}.graph"
    return cache_folder() / "backbone" / name


def backbone_on_machine(network: Network = SMALL) -> bool:
    """Whether DINOv2 can run with no download."""
    return graph_path(network).is_file() or earlier_download(network) is not None


def install_backbone(
    progress: Progress, weights: Path | None = None, network: Network = SMALL
) -> None:
    """Make DINOv2 ready to run: from the user's ``weights`` file, or else from a download."""
    installed_graph(progress, weights, network)


def installed_graph(progress: Progress, weights: Path | None, network: Network) -> bytes:
    """The ONNX graph, built first if it is missing or damaged."""
    if weights is not None:
        _check_chosen(Path(weights), network, progress)
    while not _installing.acquire(timeout=_POLL_SECONDS):
        progress.check()
    try:
        return _stored_graph(network) or _new_graph(progress, weights, network)
    except OSError as error:
        raise MilviewerError(
            f"Cannot store DINOv2 in {graph_path(network).parent}: {error.strerror or error}. "
            "Make room, or set MILVIEWER_CACHE to a folder that can be written."
        ) from error
    finally:
        _installing.release()


def _stored_graph(network: Network) -> bytes | None:
    stored = graph_path(network).read_bytes() if graph_path(network).is_file() else b""
    graph = stored[:-_DIGEST_BYTES]
    return graph if xxhash.xxh3_64_digest(graph) == stored[-_DIGEST_BYTES:] else None


def _new_graph(progress: Progress, weights: Path | None, network: Network) -> bytes:
    load_onnxruntime()  # Without it, the download would be in vain.
    graph_path(network).parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="milviewer-", ignore_cleanup_errors=True) as scratch:
        source = weights or _published_weights(Path(scratch), network, progress)
        graph = _built(source, Path(scratch), network, progress)
    with replacing(graph_path(network)) as file:
        file.writelines([graph, xxhash.xxh3_64_digest(graph)])
    return graph


def _built(weights: Path, scratch: Path, network: Network, progress: Progress) -> bytes:
    """Built in another process, since merely importing onnx would stall the window for 0.4 s."""
    progress.start("Preparing DINOv2")
    built, log = scratch / "graph.onnx", scratch / "log.txt"
    command = [
        sys.executable,
        "-P",
        "-m",
        "milviewer.vision.backbones.building",
        str(weights),
        str(built),
        str(network.graph_version),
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


def _published_weights(scratch: Path, network: Network, progress: Progress) -> Path:
    earlier = earlier_download(network)
    if earlier is not None and _genuine(earlier, network, progress):
        return earlier
    fresh = scratch / WEIGHTS_FILE
    download_weights(fresh, progress, network)
    if not _genuine(fresh, network, progress):
        raise unavailable(
            network, "what arrived was not the weights; the network may want a sign-in"
        )
    return fresh


def _check_chosen(weights: Path, network: Network, progress: Progress) -> None:
    try:
        genuine = _genuine(weights, network, progress)
    except OSError as error:
        raise MilviewerError(
            f"Cannot read {weights}: {error.strerror}. Give the file from {network.address}"
        ) from error
    if not genuine:
        raise MilviewerError(
            f"{weights} is not {network.title}'s weights, or is damaged: give the "
            f"{network.megabytes} MB file from {network.address}"
        )


def _genuine(weights: Path, network: Network, progress: Progress) -> bool:
    if weights.stat().st_size != network.weights_bytes:
        return False
    progress.start("Checking DINOv2's weights")
    digest = hashlib.sha256()
    with weights.open("rb") as file:
        while block := file.read(2**20):
            progress.check()
            digest.update(block)
    return digest.hexdigest() == network.weights_sha256

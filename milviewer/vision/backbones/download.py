"""Fetching the backbone's weights from Hugging Face."""

import queue
import threading
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from milviewer.core.errors import BackboneUnavailable
from milviewer.core.progress import Progress
from milviewer.vision.backbones.network import SMALL, WEIGHTS_FILE, Network

_Arrivals: TypeAlias = queue.SimpleQueue[bytes | Exception | None]
_POLL_SECONDS = 0.1


class DownloadFailed(BackboneUnavailable):
    network: Network
    """The one that is wanted."""


def earlier_download(network: Network = SMALL) -> Path | None:
    """The weights in Hugging Face's own cache, where another program may have left them."""
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(network.repository, WEIGHTS_FILE, revision=network.revision)
    return Path(found) if isinstance(found, str) else None


def download_weights(target: Path, progress: Progress, network: Network = SMALL) -> None:
    """Raises `BackboneUnavailable` at the first failure, without retrying."""
    stage = f"Downloading {network.title}, once ({network.megabytes} MB)"
    progress.start(stage, network.megabytes)
    arrivals: _Arrivals = queue.SimpleQueue()
    unwanted = threading.Event()
    # A stalled connection cannot be interrupted, so it gets a thread that Cancel can abandon.
    threading.Thread(target=_receive, args=(network, arrivals, unwanted), daemon=True).start()
    try:
        with target.open("wb") as file:
            while file.tell() < network.weights_bytes and (arrival := _next(arrivals, progress)):
                if isinstance(arrival, Exception):
                    raise unavailable(network, _cause(arrival)) from arrival
                before = file.tell() // 10**6
                file.write(arrival)
                progress.advance(file.tell() // 10**6 - before)
    finally:
        unwanted.set()


def unavailable(network: Network, cause: str) -> DownloadFailed:
    error = DownloadFailed(
        f"{network.title} is not on this machine, and its download failed ({cause}). Connect and "
        f"try again, use --features classic, or fetch {network.address} elsewhere and give it as "
        "--weights FILE."
    )
    error.network = network
    return error


def _receive(network: Network, arrivals: _Arrivals, unwanted: threading.Event) -> None:
    # The hub's session honours proxies, HF_ENDPOINT and HF_HUB_OFFLINE. Unlike hf_hub_download it
    # sends no token or usage header, and does not spend half a minute retrying when offline.
    try:
        from huggingface_hub import constants, get_session, hf_hub_url

        address = hf_hub_url(network.repository, WEIGHTS_FILE, revision=network.revision)
        with get_session().stream(
            "GET", address, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT, follow_redirects=True
        ) as response:
            if not response.is_success:
                raise ConnectionError(f"the server answered {response.status_code}")
            for chunk in response.iter_bytes():
                if unwanted.is_set():
                    return
                arrivals.put(chunk)
        arrivals.put(None)
    except Exception as error:  # noqa: BLE001 - raised again in the waiting thread
        arrivals.put(error)


def _next(arrivals: _Arrivals, progress: Progress) -> bytes | Exception | None:
    while True:
        progress.check()
        with suppress(queue.Empty):
            return arrivals.get(timeout=_POLL_SECONDS)


def _cause(error: Exception) -> str:
    from huggingface_hub.errors import OfflineModeIsEnabled

    if isinstance(error, OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set"
    return " ".join(str(error).split()) or type(error).__name__

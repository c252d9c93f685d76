"""Fetching the backbone's weights from Hugging Face."""

import queue
import threading
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeAlias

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
    """Waits for a busy server, and resumes after a cut. With no connection, fails at once."""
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
    received = 0
    while not unwanted.is_set():
        before = received
        try:
            for chunk in _chunks(network, received):
                if unwanted.is_set():
                    return
                received += len(chunk)
                arrivals.put(chunk)
            arrivals.put(None)
            return
        except Exception as error:  # noqa: BLE001 - raised again in the waiting thread
            if received == before:
                arrivals.put(error)
                return


def _chunks(network: Network, start: int) -> Iterator[bytes]:
    """The file from byte ``start`` on.

    The hub's client honours proxies, Retry-After, HF_ENDPOINT and HF_HUB_OFFLINE. hf_hub_download
    would add usage headers, and reports progress and resumes only in steps of 10 MB.
    """
    from huggingface_hub import constants, hf_hub_url
    from huggingface_hub.utils import http_stream_backoff  # type: ignore[attr-defined]

    address = hf_hub_url(network.repository, WEIGHTS_FILE, revision=network.revision)
    # A lost connection is worth waiting for only if there has been one.
    options: dict[str, Any] = (
        {"headers": {"Range": f"bytes={start}-"}} if start else {"retry_on_exceptions": ()}
    )
    with http_stream_backoff(
        "GET", address, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT, follow_redirects=True, **options
    ) as response:
        response.raise_for_status()
        # Some proxies ignore the range, and send everything again.
        repeated = 0 if response.status_code == HTTPStatus.PARTIAL_CONTENT else start
        for chunk in response.iter_bytes():
            if len(chunk) > repeated:
                yield chunk[repeated:]
            repeated = max(0, repeated - len(chunk))


def _next(arrivals: _Arrivals, progress: Progress) -> bytes | Exception | None:
    while True:
        progress.check()
        with suppress(queue.Empty):
            return arrivals.get(timeout=_POLL_SECONDS)


def _cause(error: Exception) -> str:
    from huggingface_hub.errors import OfflineModeIsEnabled

    if isinstance(error, OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set"
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code}"
    return " ".join(str(error).split()) or type(error).__name__

import shutil
import socket
import sys
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from huggingface_hub import close_session, constants

from milviewer.core.errors import BackboneUnavailable, Cancelled, MilviewerError
from milviewer.core.files import cache_folder
from milviewer.core.progress import Progress
from milviewer.vision.backbones.download import download_weights
from milviewer.vision.backbones.network import BASE, SMALL
from milviewer.vision.backbones.weights import backbone_on_machine, graph_path, install_backbone
from milviewer.vision.regions.extractor import make_extractor
from milviewer.vision.regions.settings import RegionSettings


@pytest.fixture
def hub(offline, monkeypatch):
    """A stand-in for Hugging Face on this machine. A test sets how it answers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self)
            server.answer(self)

        def begin(self, length, status=200, headers=()):
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.send_header("Content-Length", str(length))
            self.end_headers()

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.waits, server.over = [], [], threading.Event()
    monkeypatch.setattr(
        "huggingface_hub.utils._http.time", SimpleNamespace(sleep=server.waits.append)
    )
    monkeypatch.setenv("HF_TOKEN", "hf_of_the_user")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    template = f"http://127.0.0.1:{server.server_port}/{{repo_id}}/{{revision}}/{{filename}}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    yield server
    server.over.set()
    server.shutdown()
    server.server_close()


def sending(content, length=None, status=200):
    def answer(request):
        request.begin(length or len(content), status)
        request.wfile.write(content)

    return answer


def cached_files():
    return [path for path in cache_folder().rglob("*") if path.is_file()]


def test_offline_with_no_copy_offers_both_ways_out(offline):
    assert not backbone_on_machine()
    with pytest.raises(BackboneUnavailable, match=r"--features classic.*--weights FILE") as caught:
        make_extractor(RegionSettings()).prepare(Progress())
    assert "\n" not in str(caught.value)


def test_the_larger_backbone_asks_for_its_own_weights(weights_file, offline):
    with pytest.raises(
        BackboneUnavailable, match=f"DINOv2-base.*dinov2-base/resolve/{BASE.revision}"
    ):
        make_extractor(RegionSettings(backbone="base")).prepare(Progress())
    with pytest.raises(MilviewerError, match=r"not DINOv2-base's weights.*346 MB"):
        install_backbone(Progress(), weights_file, BASE)


def test_first_use_shows_its_download_and_later_uses_need_no_network(weights_file, hub, photo):
    hub.answer = sending(weights_file.read_bytes())
    seen = []
    install_backbone(Progress(seen.append))
    assert ("88 MB" in seen[0].stage, seen[0].total) == (True, 88)
    assert any(status.done == 88 for status in seen)
    assert cached_files() == [graph_path()]
    assert len(make_extractor(RegionSettings()).extract(photo).vectors) > 1
    (request,) = hub.requests
    assert SMALL.revision in request.path
    assert "authorization" not in request.headers
    assert "hf" not in f"{request.headers['user-agent']} {list(request.headers)}".lower()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (sending(b"x" * 1000, length=SMALL.weights_bytes), "download failed"),
        (sending(b"<html>Sign in to the hotel's network</html>"), "not the weights"),
        (sending(b"no", status=503), "503"),
    ],
)
def test_a_failed_download_names_its_cause_and_leaves_nothing(hub, answer, cause):
    hub.answer = answer
    with pytest.raises(BackboneUnavailable, match=cause):
        install_backbone(Progress())
    assert not cached_files()
    assert not backbone_on_machine()


CONTENT = bytes(range(251)) * 1000


def downloaded(tmp_path):
    download_weights(tmp_path / "got", Progress(), replace(SMALL, weights_bytes=len(CONTENT)))
    return (tmp_path / "got").read_bytes()


@pytest.mark.parametrize("knows_ranges", [True, False])
def test_a_download_that_is_cut_again_and_again_resumes(hub, tmp_path, knows_ranges):
    def cutting(request):
        start = int(request.headers.get("Range", "=0-").split("=")[1][:-1]) if knows_ranges else 0
        request.begin(len(CONTENT) - start, 206 if start else 200)
        request.wfile.write(CONTENT[start : 100_000 * len(hub.requests)])

    hub.answer = cutting
    assert downloaded(tmp_path) == CONTENT
    ranges = [request.headers["Range"] for request in hub.requests]
    assert ranges == [None, "bytes=100000-", "bytes=200000-"]


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_gets_the_time_that_it_asks_for(hub, tmp_path, status):
    def busy(request):
        hub.answer = sending(CONTENT)
        request.begin(0, status, [("Retry-After", "30")])

    hub.answer = busy
    assert downloaded(tmp_path) == CONTENT
    assert 30 <= sum(hub.waits) <= 32


def test_with_no_connection_the_download_fails_at_once(hub, tmp_path):
    hub.answer = lambda request: None
    with pytest.raises(BackboneUnavailable, match="download failed"):
        downloaded(tmp_path)
    assert (len(hub.requests), hub.waits) == (1, [])


def test_the_download_goes_through_a_socks_proxy(hub, tmp_path, monkeypatch):
    def proxy():
        """Greets in SOCKS 5, and then hands the connection to the hub."""
        connection, address = listener.accept()
        for reply in (b"\5\0", b"\5\0\0\1" + bytes(6)):
            greetings.append(connection.recv(64))
            connection.sendall(reply)
        hub.process_request(connection, address)

    hub.answer, greetings = sending(CONTENT), []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=proxy, daemon=True).start()
        monkeypatch.setenv("http_proxy", f"socks5://127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        close_session()  # The client reads the proxies when it is made.
        try:
            assert downloaded(tmp_path) == CONTENT
        finally:
            close_session()
    assert greetings[1].endswith(hub.server_port.to_bytes(2))


def test_a_missing_visual_cpp_runtime_is_named_before_any_download(hub, monkeypatch):
    def find_spec(name, *_):
        if name == "onnxruntime":
            raise ImportError("DLL load failed while importing onnxruntime_pybind11_state")

    monkeypatch.delitem(sys.modules, "onnxruntime", raising=False)
    monkeypatch.setattr(sys, "meta_path", [SimpleNamespace(find_spec=find_spec), *sys.meta_path])
    with pytest.raises(BackboneUnavailable, match=r"Visual C\+\+.*vc_redist.*--features classic"):
        make_extractor(RegionSettings()).prepare(Progress())
    assert not hub.requests


def test_a_stalled_download_can_be_cancelled(hub):
    progress = Progress()

    def stall(request):
        request.begin(SMALL.weights_bytes)
        time.sleep(0.2)
        progress.cancel()
        hub.over.wait()

    hub.answer = stall
    with pytest.raises(Cancelled):
        install_backbone(progress)
    assert not cached_files()


def test_a_cancelled_build_leaves_nothing_and_a_chosen_file_then_works(weights_file, offline):
    progress = Progress(lambda status: status.stage.startswith("Preparing") and progress.cancel())
    with pytest.raises(Cancelled):
        install_backbone(progress, weights_file)
    assert not cached_files()
    install_backbone(Progress(), weights_file)
    assert backbone_on_machine()


def test_a_damaged_graph_is_built_again_from_hugging_faces_own_copy(weights_file, offline, photo):
    repository = Path(constants.HF_HUB_CACHE, "models--facebook--dinov2-small")
    (repository / "snapshots" / SMALL.revision).mkdir(parents=True)
    shutil.copy(weights_file, repository / "snapshots" / SMALL.revision / "model.safetensors")
    assert backbone_on_machine()
    graph_path().parent.mkdir(parents=True)
    graph_path().write_bytes(b"half a graph")
    assert np.isfinite(make_extractor(RegionSettings()).extract(photo).vectors).all()


@pytest.mark.parametrize("size", [0, 100, SMALL.weights_bytes])
def test_a_chosen_file_that_is_not_the_weights_is_refused(offline, tmp_path, size):
    with (tmp_path / "model.safetensors").open("wb") as file:
        file.truncate(size)
    with pytest.raises(MilviewerError, match="not DINOv2-small's weights"):
        install_backbone(Progress(), tmp_path / "model.safetensors")
    assert not backbone_on_machine()


def test_a_chosen_file_that_is_missing_is_named(offline, tmp_path):
    with pytest.raises(MilviewerError, match=r"Cannot read .*absent"):
        install_backbone(Progress(), tmp_path / "absent")


def test_a_cache_that_cannot_be_written_names_the_remedy(offline):
    cache_folder().write_text("a file, not a folder")
    with pytest.raises(MilviewerError, match="MILVIEWER_CACHE"):
        install_backbone(Progress())

import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants

from milviewer.core.errors import BackboneUnavailable, Cancelled, MilviewerError
from milviewer.core.files import cache_folder
from milviewer.core.progress import Progress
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

        def begin(self, length, status=200):
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.end_headers()

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.over = [], threading.Event()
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
    assert len(hub.requests) == 1
    assert not cached_files()
    assert not backbone_on_machine()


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

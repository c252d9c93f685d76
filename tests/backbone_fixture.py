"""Fixtures for tests that need the real DINOv2, or a machine without it."""

import os
from dataclasses import replace

import pytest

from milviewer.core.errors import BackboneUnavailable
from milviewer.core.progress import Progress
from milviewer.vision.backbones.download import download_weights, earlier_download
from milviewer.vision.backbones.network import ORIGINAL_GRAPH, SMALL, WEIGHTS_FILE
from milviewer.vision.backbones.weights import install_backbone


@pytest.fixture(scope="session")
def weights_file(request, tmp_path_factory):
    """The published weights, downloaded once and kept in pytest's cache."""
    cache = getattr(request.config, "cache", None)
    folder = cache.mkdir("backbone") if cache else tmp_path_factory.mktemp("backbone")
    kept = earlier_download() or folder / WEIGHTS_FILE
    if not kept.is_file():
        draft = folder / f"{os.getpid()}.part"
        try:
            download_weights(draft, Progress())
            draft.replace(kept)
        except BackboneUnavailable as error:
            if os.environ.get("CI", "").lower() == "true":
                pytest.fail(f"CI must run the real backbone: {error}")
            pytest.skip("DINOv2 is not on this machine and cannot be downloaded")
        finally:
            draft.unlink(missing_ok=True)
    return kept


@pytest.fixture(scope="session")
def backbone(weights_file, _private_cache):
    """DINOv2, installed in the session's cache."""
    install_backbone(Progress(), weights_file)


@pytest.fixture(scope="session")
def original_backbone(weights_file, _private_cache):
    """The graph that models of format 1 use."""
    install_backbone(Progress(), weights_file, replace(SMALL, graph_version=ORIGINAL_GRAPH))


@pytest.fixture
def offline(monkeypatch, tmp_path_factory):
    """No copy of DINOv2 and no way to fetch one, here and in child processes."""
    from huggingface_hub import constants

    folder = tmp_path_factory.mktemp("offline")
    monkeypatch.setenv("MILVIEWER_CACHE", str(folder / "cache"))
    monkeypatch.setenv("HF_HUB_CACHE", str(folder / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(folder / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

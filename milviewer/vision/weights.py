"""Getting the backbone onto this machine: once, whole, and verified."""

from pathlib import Path

from milviewer.core.files import cache_folder, replacing
from milviewer.core.progress import Progress
from milviewer.vision.network import GRAPH_VERSION, REPOSITORY, REVISION

DOWNLOAD_MEGABYTES = 88
WEIGHTS_ADDRESS = f"https://huggingface.co/{REPOSITORY}/resolve/{REVISION}/model.safetensors"


def graph_path() -> Path:
    return cache_folder() / "backbone" / f"dinov2-small-{REVISION[:8]}-{GRAPH_VERSION}.onnx"


def backbone_on_machine() -> bool:
    """Whether DINOv2 can run with no download."""
    return graph_path().is_file()


def install_backbone(progress: Progress, weights: Path | None = None) -> None:
    """Make DINOv2 ready to run, from ``weights`` or else from a download."""
    if backbone_on_machine():
        return
    from huggingface_hub import hf_hub_download

    from milviewer.vision.graph import build_graph

    weights = weights or Path(hf_hub_download(REPOSITORY, "model.safetensors", revision=REVISION))
    graph = build_graph(weights, progress)
    graph_path().parent.mkdir(parents=True, exist_ok=True)
    with replacing(graph_path()) as file:
        file.write(graph)

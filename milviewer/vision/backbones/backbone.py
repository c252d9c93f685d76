"""Running DINOv2 on one picture."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from milviewer.core.arrays import Floats, Pixels
from milviewer.core.progress import Progress
from milviewer.vision.backbones.network import GRID, SIDE, SMALL, Network
from milviewer.vision.backbones.runtime import load_onnxruntime
from milviewer.vision.backbones.weights import graph_path, installed_graph

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_loading = threading.Lock()
_sessions: dict[Path, "InferenceSession"] = {}


def embed(pixels: Pixels, network: Network = SMALL) -> tuple[Floats, Floats, Floats]:
    """The class token, patch tokens and attention of the whole, uncropped picture.

    Their shapes are (width,), (16, 16, width) and (16, 16). The attention is the class token's in
    the last layer, averaged over the heads, and sums to 1.
    """
    square = Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    session = load_backbone(Progress(), network)
    # One picture a call: int8 scales are taken from the batch, so company would change a result.
    (tokens,), attention = session.run(None, {"pixels": np.asarray(square)})
    return tokens[0], tokens[1:].reshape(GRID, GRID, -1), attention.reshape(GRID, GRID)


def load_backbone(progress: Progress, network: Network = SMALL) -> "InferenceSession":
    """The network, shared by all threads. The first use downloads and builds it."""
    path = graph_path(network)
    if path not in _sessions:
        graph = installed_graph(progress, None, network)
        with _loading:
            if path not in _sessions:
                _sessions[path] = _session(graph)
    return _sessions[path]


def _session(graph: bytes) -> "InferenceSession":
    onnxruntime = load_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

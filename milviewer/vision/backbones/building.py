"""Builds a backbone's graph from its published weights.

Run as a program, with the file to read, the file to write, and the graph's version.
"""

import sys
from pathlib import Path

from safetensors import safe_open

from milviewer.vision.backbones.graph import Graph
from milviewer.vision.backbones.network import ORIGINAL_GRAPH
from milviewer.vision.backbones.steady_graph import SteadyGraph

_LAYERS = 12


def build_graph(weights: Path, version: int) -> bytes:
    """A serialised model from uint8 pixels (224, 224, 3) to tokens and attention."""
    with safe_open(weights, framework="numpy") as file:
        graph = (Graph if version == ORIGINAL_GRAPH else SteadyGraph)(file.get_tensor)
        tokens = graph.embedding("pixels")
        for layer in range(_LAYERS):
            tokens = graph.block(tokens, f"encoder.layer.{layer}")
        return graph.serialised("pixels", graph.norm(tokens, "layernorm"), graph.class_attention())


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(build_graph(Path(sys.argv[1]), int(sys.argv[3])))

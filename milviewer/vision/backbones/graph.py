"""DINOv2-small as an int8 ONNX graph, built from its published weights.

Run as a program, with the file to read and the file to write.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

from milviewer.core.arrays import Floats, Ints
from milviewer.vision.backbones.network import GRID, PATCH, SIDE, WIDTH

_LAYERS = 12
_HEADS = 6
_TRAINED_GRID = 37
_MEAN = 255 * np.array([0.485, 0.456, 0.406], dtype=np.float32)
_DEVIATION = 255 * np.array([0.229, 0.224, 0.225], dtype=np.float32)
# Seven bits: with eight, products saturate on x86 processors that lack VNNI.
_LARGEST_WEIGHT = 63
_CONTRIB = "com.microsoft"


def build_graph(weights: Path) -> bytes:
    """A serialised model from uint8 pixels (224, 224, 3) to tokens and attention."""
    with safe_open(weights, framework="numpy") as file:
        graph = _Graph(file.get_tensor)
        tokens = graph.embedding("pixels")
        for layer in range(_LAYERS):
            tokens = graph.block(tokens, f"encoder.layer.{layer}")
        return graph.serialised("pixels", graph.norm(tokens, "layernorm"), graph.class_attention())


class _Graph:
    """Collects nodes and constants. Each method returns the name of its result."""

    def __init__(self, tensor: Callable[[str], Floats]) -> None:
        self._tensor = tensor
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._queries = self._keys = ""

    def embedding(self, pixels: str) -> str:
        # Patches do not overlap, so their convolution is a product, which also normalises colour.
        kernel, bias = self._layer("embeddings.patch_embeddings.projection")
        kernel = kernel.transpose(2, 3, 1, 0) / _DEVIATION[:, None]
        bias = bias - (kernel * _MEAN[:, None]).sum(axis=(0, 1, 2))
        positions = self._tensor("embeddings.position_embeddings")[0]
        first = self._tensor("embeddings.cls_token") + positions[0]

        rows = self._node("Reshape", pixels, np.array([GRID, PATCH, GRID, PATCH * 3]))
        patches = self._node("Transpose", rows, perm=[0, 2, 1, 3])
        patches = self._node("Reshape", patches, np.array([1, GRID * GRID, -1]))
        patches = self._node("Cast", patches, to=TensorProto.FLOAT)
        tokens = self._node("MatMul", patches, kernel.reshape(-1, WIDTH))
        tokens = self._node("Add", tokens, _resized_positions(positions[1:]) + bias)
        return self._node("Concat", first, tokens, axis=1)

    def block(self, tokens: str, name: str) -> str:
        mixed = self._attention(self.norm(tokens, f"{name}.norm1"), f"{name}.attention.attention")
        tokens = self._residual(
            tokens, mixed, f"{name}.attention.output.dense", f"{name}.layer_scale1"
        )
        hidden = self._linear(self.norm(tokens, f"{name}.norm2"), *self._layer(f"{name}.mlp.fc1"))
        hidden = self._node("Gelu", hidden, domain=_CONTRIB)
        return self._residual(tokens, hidden, f"{name}.mlp.fc2", f"{name}.layer_scale2")

    def norm(self, tokens: str, name: str) -> str:
        return self._node("LayerNormalization", tokens, *self._layer(name), epsilon=1e-6)

    def class_attention(self) -> str:
        """How the newest block's class token shares its attention among the patches."""
        query = self._node("Gather", self._queries, np.array([0]), axis=1)
        keys = self._node("Gather", self._keys, np.arange(1, GRID**2 + 1), axis=1)
        head = WIDTH // _HEADS
        sums = np.repeat(np.eye(_HEADS, dtype=np.float32), head, axis=0) / head**0.5
        scores = self._node("MatMul", self._node("Mul", keys, query), sums)
        return self._node(
            "ReduceMean", self._node("Softmax", scores, axis=1), axes=[0, 2], keepdims=0
        )

    def serialised(self, pixels: str, tokens: str, attention: str) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "dinov2-small",
            [helper.make_tensor_value_info(pixels, TensorProto.UINT8, [SIDE, SIDE, 3])],
            [
                helper.make_tensor_value_info(tokens, TensorProto.FLOAT, [1, GRID**2 + 1, WIDTH]),
                helper.make_tensor_value_info(attention, TensorProto.FLOAT, [GRID**2]),
            ],
            self._constants,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        return bytes(model.SerializeToString())

    def _attention(self, tokens: str, name: str) -> str:
        parts = [
            self._linear(tokens, *self._layer(f"{name}.{p}")) for p in ("query", "key", "value")
        ]
        self._queries, self._keys, _ = parts
        return self._node("MultiHeadAttention", *parts, domain=_CONTRIB, num_heads=_HEADS)

    def _residual(self, tokens: str, branch: str, layer: str, layer_scale: str) -> str:
        weight, bias = self._layer(layer)
        scale = self._tensor(f"{layer_scale}.lambda1")
        return self._node(
            "Add", tokens, self._linear(branch, weight * scale[:, None], bias * scale)
        )

    def _linear(self, tokens: str, weight: Floats, bias: Floats) -> str:
        steps = np.abs(weight).max(axis=1) / _LARGEST_WEIGHT
        whole = np.rint(weight.T / steps).astype(np.int8)
        return self._node("DynamicQuantizeMatMul", tokens, whole, steps, "", bias, domain=_CONTRIB)

    def _layer(self, name: str) -> tuple[Floats, Floats]:
        return self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")

    def _node(
        self,
        kind: str,
        *inputs: str | Floats | Ints,
        domain: str = "",
        **attributes: float | list[int],
    ) -> str:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        result = f"{kind}{len(self._nodes)}"
        node = helper.make_node(kind, names, [result], name=result, domain=domain)
        node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        self._nodes.append(node)
        return result

    def _constant(self, value: Floats | Ints) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name


def _resized_positions(positions: Floats) -> Floats:
    """Position embeddings for our grid: bicubic with no smoothing, as the model was trained."""
    centres = (np.arange(GRID) + 0.5) * _TRAINED_GRID / GRID - 0.5
    gaps = np.abs(centres[:, None] - np.arange(-1, _TRAINED_GRID + 1))
    # Keys' kernel with a = -0.75. Pillow and scikit-image offer only other kernels.
    near = (1.25 * gaps - 2.25) * gaps**2 + 1
    far = -0.75 * (gaps - 1) * (gaps - 2) ** 2
    taps = np.select([gaps < 1, gaps < 2], [near, far]).astype(np.float32)
    square = positions.reshape(_TRAINED_GRID, _TRAINED_GRID, WIDTH)
    square = np.pad(square, ((1, 1), (1, 1), (0, 0)), mode="edge")
    resized: Floats = np.einsum("ar,bc,rcd->abd", taps, taps, square, optimize=True)
    return resized.reshape(-1, WIDTH)


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(build_graph(Path(sys.argv[1])))

"""DINOv2 as an int8 ONNX graph."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from milviewer.core.arrays import Floats
from milviewer.vision.backbones.network import GRID, PATCH, SIDE

Layer: TypeAlias = tuple[Floats, Floats]
"""A weight and a bias."""

CONTRIB = "com.microsoft"
HEAD_WIDTH = 64
_TRAINED_GRID = 37
_MEAN = 255 * np.array([0.485, 0.456, 0.406], dtype=np.float32)
_DEVIATION = 255 * np.array([0.229, 0.224, 0.225], dtype=np.float32)
# Seven bits: with eight, products saturate on x86 processors that lack VNNI.
_LARGEST_WEIGHT = 63


class Graph:
    """Collects nodes and constants. Each method returns the name of its result."""

    def __init__(self, tensor: Callable[[str], Floats]) -> None:
        self._tensor = tensor
        self._width = len(tensor("layernorm.weight"))
        self._heads = self._width // HEAD_WIDTH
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
        tokens = self._node("MatMul", patches, self._entering(kernel.reshape(-1, self._width)))
        tokens = self._node("Add", tokens, self._entering(_resized_positions(positions[1:]) + bias))
        return self._node("Concat", self._entering(first), tokens, axis=1)

    def block(self, tokens: str, name: str) -> str:
        normed = self.norm(tokens, f"{name}.norm1")
        parts = [self._linear(normed, *layer) for layer in self._attention_layers(name)]
        output = self._output(f"{name}.attention.output.dense", f"{name}.layer_scale1")
        tokens = self._node("Add", tokens, self._linear(self._attention(*parts), *output))

        hidden = self._linear(self.norm(tokens, f"{name}.norm2"), *self._layer(f"{name}.mlp.fc1"))
        hidden = self._node("Gelu", hidden, domain=CONTRIB)
        output = self._output(f"{name}.mlp.fc2", f"{name}.layer_scale2")
        return self._node("Add", tokens, self._linear(hidden, *output))

    def norm(self, tokens: str, name: str) -> str:
        return self._node("LayerNormalization", tokens, *self._layer(name), epsilon=1e-6)

    def class_attention(self) -> str:
        """How the newest block's class token shares its attention among the patches."""
        query = self._node("Gather", self._queries, np.array([0]), axis=1)
        keys = self._node("Gather", self._keys, np.arange(1, GRID**2 + 1), axis=1)
        sums = np.repeat(np.eye(self._heads, dtype=np.float32), HEAD_WIDTH, 0) / HEAD_WIDTH**0.5
        scores = self._node("MatMul", self._node("Mul", keys, query), sums)
        return self._node(
            "ReduceMean", self._node("Softmax", scores, axis=1), axes=[0, 2], keepdims=0
        )

    def serialised(self, pixels: str, tokens: str, attention: str) -> bytes:
        shape = [1, GRID**2 + 1, self._width]
        graph = helper.make_graph(
            self._nodes,
            "dinov2",
            [helper.make_tensor_value_info(pixels, TensorProto.UINT8, [SIDE, SIDE, 3])],
            [
                helper.make_tensor_value_info(tokens, TensorProto.FLOAT, shape),
                helper.make_tensor_value_info(attention, TensorProto.FLOAT, [GRID**2]),
            ],
            self._constants,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        return bytes(model.SerializeToString())

    def _entering(self, values: Floats) -> Floats:
        """(…, width) values, in the basis in which the graph keeps its tokens."""
        return values

    def _attention_layers(self, block: str) -> list[Layer]:
        parts = "query", "key", "value"
        return [self._layer(f"{block}.attention.attention.{part}") for part in parts]

    def _attention(self, *parts: str) -> str:
        self._queries, self._keys, _ = parts
        return self._node("MultiHeadAttention", *parts, domain=CONTRIB, num_heads=self._heads)

    def _output(self, layer: str, layer_scale: str) -> Layer:
        """A branch's last layer, with its scale folded in."""
        weight, bias = self._layer(layer)
        scale = self._tensor(f"{layer_scale}.lambda1")
        return weight * scale[:, None], bias * scale

    def _linear(self, tokens: str, weight: Floats, bias: Floats) -> str:
        inputs = tokens, *quantised(weight), "", bias
        return self._node("DynamicQuantizeMatMul", *inputs, domain=CONTRIB)

    def _layer(self, name: str) -> Layer:
        return self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")

    def _node(
        self,
        kind: str,
        *inputs: str | NDArray[Any],
        domain: str = "",
        **attributes: float | list[int],
    ) -> str:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        result = f"{kind}{len(self._nodes)}"
        node = helper.make_node(kind, names, [result], name=result, domain=domain)
        node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        self._nodes.append(node)
        return result

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name


def quantised(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """An (outputs, inputs) weight as (inputs, outputs) whole numbers, and each output's step."""
    steps = np.abs(weight).max(axis=1) / _LARGEST_WEIGHT
    return np.rint(weight.T / steps).astype(np.int8), steps


def _resized_positions(positions: Floats) -> Floats:
    """Position embeddings for our grid: bicubic with no smoothing, as the model was trained."""
    centres = (np.arange(GRID) + 0.5) * _TRAINED_GRID / GRID - 0.5
    gaps = np.abs(centres[:, None] - np.arange(-1, _TRAINED_GRID + 1))
    # Keys' kernel with a = -0.75. Pillow and scikit-image offer only other kernels.
    near = (1.25 * gaps - 2.25) * gaps**2 + 1
    far = -0.75 * (gaps - 1) * (gaps - 2) ** 2
    taps = np.select([gaps < 1, gaps < 2], [near, far]).astype(np.float32)
    square = positions.reshape(_TRAINED_GRID, _TRAINED_GRID, -1)
    square = np.pad(square, ((1, 1), (1, 1), (0, 0)), mode="edge")
    resized: Floats = np.einsum("ar,bc,rcd->abd", taps, taps, square, optimize=True)
    return resized.reshape(GRID**2, -1)

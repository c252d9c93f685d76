"""The same network, arranged so that rounding to eight bits disturbs it less.

Rounding is chaotic: the least change to a picture rounds every later layer anew. Two things halve
that noise, and cost next to no time:

- The tokens are kept rotated, after QuaRot (Ashkboos et al. 2024). That spreads their few huge
  features over all, so that a fine, fixed scale holds them.
- Each token's hidden activations get a scale of their own.
"""

from functools import cache

import numpy as np
from scipy.fft import dct

from milviewer.core.arrays import Floats
from milviewer.vision.backbones.graph import CONTRIB, HEAD_WIDTH, Graph, Layer, quantised
from milviewer.vision.backbones.network import GRID

_NORMED_STEP = np.array(4 / 128, np.float32)
"""Eight bits hold four standard deviations on either side."""
_NORMED_ZERO = np.array(128, np.uint8)
_GELU_ZERO = np.array(24, np.uint8)
_LEAST_GELU = -0.17


class SteadyGraph(Graph):
    def block(self, tokens: str, name: str) -> str:
        query, key, value = self._attention_layers(name)
        heads = np.kron(np.eye(self._heads, dtype=np.float32), _rotation(HEAD_WIDTH))
        value = heads @ value[0], heads @ value[1]
        mixed = self._attention(*self._after_norm(tokens, f"{name}.norm1", query, key, value))
        weight, bias = self._output(f"{name}.attention.output.dense", f"{name}.layer_scale1")
        tokens = self._node("Add", tokens, self._linear(mixed, weight @ heads, bias))

        (hidden,) = self._after_norm(tokens, f"{name}.norm2", self._layer(f"{name}.mlp.fc1"))
        output = self._output(f"{name}.mlp.fc2", f"{name}.layer_scale2")
        return self._node("Add", tokens, self._after_gelu(hidden, *output))

    def norm(self, tokens: str, name: str) -> str:
        return super().norm(self._node("MatMul", tokens, _rotation(self._width)), name)

    def _entering(self, values: Floats) -> Floats:
        return values @ _rotation(self._width)

    def _output(self, layer: str, layer_scale: str) -> Layer:
        weight, bias = super()._output(layer, layer_scale)
        return self._entering(weight.T).T, self._entering(bias)

    def _after_norm(self, tokens: str, norm: str, *layers: Layer) -> list[str]:
        """Layers on the normalised tokens. The norm's gain and the rotation go into the weights."""
        gain, shift = self._layer(norm)
        normed = self._node("LayerNormalization", tokens, np.ones_like(gain), epsilon=1e-6)
        whole = self._node("QuantizeLinear", normed, _NORMED_STEP, _NORMED_ZERO)
        results = []
        for weight, bias in layers:
            weights, steps = quantised(self._entering(weight * gain))
            inputs = whole, weights, _NORMED_STEP, steps, _NORMED_ZERO, "", bias + weight @ shift
            results.append(self._node("MatMulIntegerToFloat", *inputs, domain=CONTRIB))
        return results

    def _after_gelu(self, hidden: str, weight: Floats, bias: Floats) -> str:
        hidden = self._node("Gelu", hidden, domain=CONTRIB)
        largest = self._node("ReduceMax", hidden, axes=[0, 2], keepdims=0)
        above, below = 1 / (255 - int(_GELU_ZERO)), -_LEAST_GELU / int(_GELU_ZERO)
        scales = self._node("Mul", largest, np.array(above, np.float32))
        scales = self._node("Max", scales, np.array(below, np.float32))
        zeros = np.full(GRID**2 + 1, _GELU_ZERO)
        whole = self._node("QuantizeLinear", hidden, scales, zeros, axis=1)
        weights, steps = quantised(weight)
        inputs = whole, weights, np.ones((), np.float32), steps, _GELU_ZERO
        product = self._node("MatMulIntegerToFloat", *inputs, domain=CONTRIB)
        scaled = self._node("Mul", product, self._node("Unsqueeze", scales, np.array([1])))
        return self._node("Add", scaled, bias)


@cache
def _rotation(size: int) -> Floats:
    """Its own inverse. It keeps a vector's mean and length, so it commutes with normalising."""
    waves = dct(np.eye(size), norm="ortho", axis=0)
    signs = np.random.RandomState(0).choice([-1, 1], size)
    signs[0] = 1
    return np.asarray(waves.T * signs @ waves, np.float32)

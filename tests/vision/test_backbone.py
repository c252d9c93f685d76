import numpy as np
from PIL import Image
from safetensors.numpy import load_file
from scipy.special import erf, softmax

from milviewer.vision.backbones.backbone import embed


def bicubic(values, size):
    """Resize the first axis as torch's `interpolate` does, one output at a time."""
    resized = []
    for place in (np.arange(size) + 0.5) * len(values) / size - 0.5:
        t, a = place % 1, -0.75
        taps = [
            a * t * (1 - t) ** 2,
            (a + 2) * t**3 - (a + 3) * t**2 + 1,
            (a + 2) * (1 - t) ** 3 - (a + 3) * (1 - t) ** 2 + 1,
            a * (1 - t) * t**2,
        ]
        rows = (int(place) + np.arange(-1, 3)).clip(0, len(values) - 1)
        resized.append(np.tensordot(taps, values[rows], 1))
    return np.array(resized)


def plain_dinov2(weights, pixels):
    """The published network in floating point, with nothing folded or quantised."""

    def linear(x, name):
        return x @ weights[f"{name}.weight"].reshape(-1, x.shape[1]).T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    image = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    patches = image.reshape(16, 14, 16, 14, 3).transpose(0, 2, 4, 1, 3).reshape(256, -1)
    positions = weights["embeddings.position_embeddings"][0]
    grid = bicubic(bicubic(positions[1:].reshape(37, 37, -1), 16).swapaxes(0, 1), 16).swapaxes(0, 1)
    x = linear(patches, "embeddings.patch_embeddings.projection") + grid.reshape(256, -1)
    x = np.vstack([weights["embeddings.cls_token"][0] + positions[0], x])
    for layer in (f"encoder.layer.{n}" for n in range(12)):
        y = norm(x, f"{layer}.norm1")
        q, k, v = (
            linear(y, f"{layer}.attention.attention.{part}").reshape(257, 6, 64).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        y = (softmax(q @ k.mT / 8, axis=2) @ v).swapaxes(0, 1).reshape(257, -1)
        x += linear(y, f"{layer}.attention.output.dense") * weights[f"{layer}.layer_scale1.lambda1"]
        y = linear(norm(x, f"{layer}.norm2"), f"{layer}.mlp.fc1")
        y = linear(y * (1 + erf(y / 2**0.5)) / 2, f"{layer}.mlp.fc2")
        x += y * weights[f"{layer}.layer_scale2.lambda1"]
    attention = softmax(q[:, :1] @ k[:, 1:].mT / 8, axis=2).mean(axis=(0, 1))
    return norm(x, "layernorm"), attention


def test_int8_tokens_agree_with_the_network_in_floating_point(backbone, weights_file, photo):
    square = np.asarray(Image.fromarray(photo).resize((224, 224), Image.BICUBIC))
    expected, expected_attention = plain_dinov2(load_file(weights_file), square)
    class_token, patches, attention = embed(photo)
    tokens = np.vstack([class_token, patches.reshape(256, 384)])
    lengths = np.linalg.norm(tokens, axis=1) * np.linalg.norm(expected, axis=1)
    cosines = (tokens * expected).sum(axis=1) / lengths
    assert cosines[0] > 0.98
    assert cosines.mean() > 0.98
    assert np.abs(attention.ravel() - expected_attention).sum() < 0.15


def test_one_flipped_bit_hardly_turns_the_tokens(backbone, photo):
    square = np.array(Image.fromarray(photo).resize((224, 224), Image.BICUBIC))
    before = embed(square)[1]
    square[100, 100, 1] ^= 1
    after = embed(square)[1]
    lengths = np.linalg.norm(before, axis=2) * np.linalg.norm(after, axis=2)
    assert ((before * after).sum(axis=2) / lengths).mean() > 0.9975

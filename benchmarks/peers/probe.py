"""What an expert scripts: DINOv2-small through transformers, a ridge probe, and its CAM."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from sklearn.linear_model import RidgeClassifierCV
from transformers import Dinov2Model

from benchmarks.peers.exchange import answer

_REPOSITORY = "facebook/dinov2-small"
_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_BATCH = 16
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
_STRENGTHS = np.logspace(-1, 5, 13)


def probe(
    paths: list[str],
    labels: list[int],
    splits: list[tuple[list[int], list[int]]],
    cam: bool = False,
    keep_tokens: bool = False,
) -> dict[str, Any]:
    """Each split's predictions; with ``cam``, each test patch's score for the true class too."""
    tokens, truth = _tokens(paths), np.array(labels)
    means = tokens[:, 1:].mean(axis=1)
    features = np.hstack([tokens[:, 0], means])
    arrays = {"tokens": tokens} if keep_tokens else {}
    for number, (training, test) in enumerate(splits):
        ridge = RidgeClassifierCV(_STRENGTHS).fit(features[training], truth[training])
        arrays[f"predicted{number}"] = ridge.predict(features[test])
        if cam:
            ridge = RidgeClassifierCV(_STRENGTHS).fit(means[training], truth[training])
            weights = ridge.coef_[np.searchsorted(ridge.classes_, truth[test])]
            scores = np.einsum("ipf,if->ip", tokens[test, 1:], weights)
            arrays[f"cam{number}"] = scores.reshape(-1, 16, 16)
    return arrays


def _tokens(paths: list[str]) -> NDArray[np.float32]:
    model = Dinov2Model.from_pretrained(_REPOSITORY, revision=_REVISION).eval()
    batches = []
    with torch.inference_mode():
        for first in range(0, len(paths), _BATCH):
            pixels = np.stack([_prepared(path) for path in paths[first : first + _BATCH]])
            batches.append(model(torch.from_numpy(pixels)).last_hidden_state.numpy())
    return np.concatenate(batches)


def _prepared(path: str) -> NDArray[np.floating]:
    square = Image.open(path).convert("RGB").resize((224, 224), Image.Resampling.BICUBIC)
    return ((np.asarray(square, np.float32) / 255 - _MEAN) / _DEVIATION).transpose(2, 0, 1)


if __name__ == "__main__":
    answer(probe)

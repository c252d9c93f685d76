"""What an expert scripts: DINOv2-small through transformers, with a probe, CAM or ABMIL."""

import time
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
    abmil: bool = False,
) -> dict[str, Any]:
    """Each split's predictions; with ``cam``, each test patch's score for the true class too.

    With ``abmil``, ABMIL's predictions and attention too, from the same pass of the network.
    """
    tokens, truth = _tokens(paths), np.array(labels)
    means = tokens[:, 1:].mean(axis=1)
    features = np.hstack([tokens[:, 0], means])
    arrays = {"tokens": tokens} if keep_tokens else {}
    for number, (training, test) in enumerate(splits):
        ridge = RidgeClassifierCV(_STRENGTHS).fit(features[training], truth[training])
        arrays[f"predicted{number}"] = ridge.predict(features[test])
        if cam:
            ridge = RidgeClassifierCV(_STRENGTHS).fit(means[training], truth[training])
            rows = np.atleast_2d(ridge.coef_)
            rows = np.vstack([-rows, rows]) if len(rows) == 1 else rows
            weights = rows[np.searchsorted(ridge.classes_, truth[test])]
            scores = np.einsum("ipf,if->ip", tokens[test, 1:], weights)
            arrays[f"cam{number}"] = scores.reshape(-1, 16, 16)
        if abmil:
            started = time.perf_counter()
            scores, attention = _abmil(tokens[training, 1:], truth[training], tokens[test, 1:])
            arrays[f"abmil{number}"] = scores.argmax(axis=1)
            arrays[f"abmil_map{number}"] = attention.reshape(-1, 16, 16)
            arrays[f"abmil_seconds{number}"] = np.array(time.perf_counter() - started)
    return arrays


def _abmil(
    training: NDArray[np.float32], labels: NDArray[np.integer], test: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Gated attention (Ilse, Tomczak and Welling 2018): the test bags' scores and attention."""
    torch.manual_seed(0)
    nn, width = torch.nn, training.shape[2]
    hidden = nn.Sequential(nn.Linear(width, 256), nn.ReLU(), nn.Dropout(0.25))
    value, gate, logit = nn.Linear(256, 128), nn.Linear(256, 128), nn.Linear(128, 1)
    head = nn.Linear(256, int(labels.max()) + 1)
    layers = nn.ModuleList([hidden, value, gate, logit, head])

    def forward(bags: NDArray[np.float32]) -> tuple[Any, Any]:
        rows = hidden(nn.functional.normalize(torch.from_numpy(bags), dim=2) * width**0.5)
        attention = logit(value(rows).tanh() * gate(rows).sigmoid()).softmax(dim=1)
        return head((attention * rows).sum(dim=1)), attention

    optimiser, random = torch.optim.AdamW(layers.parameters(), 0.001), np.random.default_rng(0)
    for _ in range(200):
        drawn = random.permutation(len(labels))[:32]
        optimiser.zero_grad()
        scores, _ = forward(training[drawn])
        nn.functional.cross_entropy(scores, torch.from_numpy(labels[drawn])).backward()
        optimiser.step()
    layers.eval()
    with torch.inference_mode():
        scores, attention = forward(test)
    return scores.numpy(), attention.numpy()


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

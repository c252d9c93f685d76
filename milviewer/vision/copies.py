"""Finding pictures that show the same thing, re-lit, resized or saved again."""

import numpy as np
from PIL import Image, ImageFilter

from milviewer.core.arrays import Ints, Pixels
from milviewer.core.progress import Progress

_SIDE = 48


def signature(pixels: Pixels) -> Ints:
    """The picture's fine pattern of light and dark, whatever its size and exposure."""
    grey = Image.fromarray(pixels).convert("L").resize((_SIDE, _SIDE), Image.Resampling.BOX)
    fine = np.asarray(grey, np.float32) - np.asarray(grey.filter(ImageFilter.GaussianBlur(1.5)))
    return np.sign(fine).astype(np.int8).ravel()


def near_copies(signatures: Ints, progress: Progress) -> Ints:
    """(pairs, 2): the rows of ``signatures`` that are copies of each other."""
    progress.start("Looking for copies")
    unit = signatures.astype(np.float32)
    unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), 1)
    return np.argwhere(np.triu(unit @ unit.T, 1) > 0.7)

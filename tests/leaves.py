"""Drawn leaves with two lesions each, and the masks of those."""

import numpy as np
from PIL import Image, ImageDraw

SIZE = (200, 150)
LEAF = (20, 20, 180, 130)
_LESIONS = {"healthy": None, "rust": (215, 120, 20), "scab": (40, 25, 60)}


def write_leaves(folder, count=8, seed=0):
    random = np.random.default_rng(seed)
    for label, colour in _LESIONS.items():
        for number in range(count):
            picture, mask = Image.new("RGB", SIZE, (230, 228, 225)), Image.new("L", SIZE)
            ImageDraw.Draw(picture).ellipse(LEAF, (60, int(random.integers(125, 140)), 45))
            for left in (50, 112):
                x, y, side = (
                    left + random.integers(18),
                    random.integers(45, 85),
                    random.integers(16, 24),
                )
                ImageDraw.Draw(mask).ellipse((x, y, x + side, y + side), 255)
            if colour:
                picture.paste(colour, mask=mask)
                _save(mask, folder.with_name(f"{folder.name}-masks") / label / f"{number}.png")
            noisy = np.asarray(picture) + random.normal(0, 4, (*SIZE[::-1], 3))
            _save(
                Image.fromarray(noisy.clip(0, 255).astype(np.uint8)),
                folder / label / f"{number}.png",
            )
    return folder


def _save(picture, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, compress_level=1)

"""Plants of several photos, of which only the one named ``shows.png`` has the plant's disease."""

import numpy as np
from PIL import Image

SPOTS = {"healthy": None, "mildew": (240, 240, 235), "rust": (225, 110, 20)}
CASES = {"features": "classic", "clusters": 8, "regions": 6, "bag": "group"}


def write_plant(folder, label, seed, size=3):
    random = np.random.default_rng(seed)
    folder.mkdir(parents=True)
    for number in range(size):
        coarse = np.clip(random.normal((60, 140, 60), 12, (6, 6, 3)), 0, 255).astype(np.uint8)
        pixels = np.array(Image.fromarray(coarse).resize((48, 48), Image.Resampling.BICUBIC))
        if shows := SPOTS[label] and number == 1 % size:
            top, left = random.integers(4, 24, 2)
            pixels[top : top + 20, left : left + 20] = SPOTS[label]
        name = "shows" if shows else f"{'az'[number > 0]}{number}"
        Image.fromarray(pixels).save(folder / f"{name}.png")
    return folder


def write_plants(root, each=6):
    """Plants 0 to 5 are healthy, and so on. They have from one to four photos."""
    for number in range(each * len(SPOTS)):
        label = list(SPOTS)[number // each]
        write_plant(root / label / f"plant{number}", label, number, 1 + (number + 2) % 4)
    return root

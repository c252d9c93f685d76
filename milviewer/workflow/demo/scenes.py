"""The demo's pictures: round stickers of things, laid on a textured ground.

All material comes inside scikit-image's wheel, and is CC0 or has no known copyright.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageChops, ImageEnhance, ImageFilter, ImageOps
from skimage import data

from milviewer.core.arrays import Pixels

SIDE = 384
_FACE = 176
_RIM = 16
_RIM_COLOURS = ("#ffffff", "#ffd94f", "#ffa982", "#8fd0ff", "#ff9fd6", "#b5e878")
"""Whatever touches a thing takes on its colour and outline, and so tells the class too.

A rim keeps the ground away from it, and a colour drawn at random drowns what the rim takes on.
"""
_STICKER = _FACE + 2 * _RIM
_WIDTHS = (0.44, 0.55)
"""The least and greatest share of the picture's side that a sticker spans."""
_MARGIN = 6
_THINGS = ("cat", "coffee", "coins", "horse")
# In this share of the pictures a third thing reaches in.
_STRAY_SHARE = 0.25
# From the middle, in shares of the side. Only a stray may lie partly outside the picture.
_STRAY_DISTANCES = (0.52, 0.62)
_SMOOTH = Image.Resampling.BICUBIC

# Centre and radius of the clearest coins in their photo.
_COINS = (
    (334, 43, 27),
    (270, 119, 23),
    (347, 186, 30),
    (46, 260, 26),
    (172, 261, 26),
    (301, 262, 23),
)
_SPILL = ((6, 30), (108, 6), (20, 112), (114, 78), (54, 22), (62, 80))
# The darkest and lightest colour of each ground.
_TINTS = (
    ("#5f9c74", "#dff2cf"),
    ("#8f88b8", "#f3effa"),
    ("#6fa9c9", "#f0f8fa"),
    ("#cf8f9c", "#fff3f0"),
    ("#55a5a0", "#e0f6f0"),
)
_SHADOW = (30, 28, 48)
_BAIZE = "#0f5c3a"


@dataclass(frozen=True)
class Scene:
    picture: Image.Image
    mask: Image.Image
    """White on the things, without their rims. Explanations are scored against it."""


class Studio:
    """Holds the things and the grounds, and composes pictures from them."""

    def __init__(self) -> None:
        self._faces = {"cat": _cat(), "coffee": _coffee(), "horse": _horse()}
        self._coins = [_coin(*place) for place in _COINS]
        self._textures = [
            ImageOps.autocontrast(Image.fromarray(texture), cutoff=0.5)
            for texture in (data.grass(), data.gravel(), data.brick())
        ]

    def scene(self, things: Sequence[str], seed: int, number: int) -> Scene:
        """Two things side by side, and perhaps a stray one that reaches in from a corner."""
        random = np.random.default_rng([seed, number])
        others = [thing for thing in _THINGS if thing not in things]
        stray = others[random.integers(len(others))] if random.random() < _STRAY_SHARE else None
        # The classes take turns. Each gets the same grounds, so that none goes with one by chance.
        style = np.random.default_rng([seed, (number - 1) // len(_THINGS), 1])
        scene = Scene(self._view_of_ground(style, random), Image.new("L", (SIDE, SIDE)))
        corner = random.integers(4) * math.pi / 2 + math.pi / 4
        if stray is not None:
            self._lay(scene, stray, corner + math.pi / 2, random.uniform(*_STRAY_DISTANCES), random)
        angle = corner + random.uniform(-0.78, 0.78) * (1 if stray is None else 0.35)
        for turn, thing in enumerate(things):
            direction = angle + turn * math.pi + random.uniform(-0.25, 0.25)
            self._lay(scene, thing, direction, random.uniform(0.24, 0.34), random)
        return scene

    def _view_of_ground(
        self, style: np.random.Generator, random: np.random.Generator
    ) -> Image.Image:
        """``style`` draws what the ground is like, and ``random`` which piece of it is seen."""
        texture = self._textures[style.integers(len(self._textures))]
        texture = texture.rotate(random.uniform(-7, 7), Image.Resampling.BILINEAR)
        side = int(style.integers(220, 360))
        left, top = random.integers(30, texture.width - 30 - side, size=2).tolist()
        view = texture.resize((SIDE, SIDE), _SMOOTH, (left, top, left + side, top + side))
        view = view.transpose(Image.Transpose(int(style.integers(7))))
        view = ImageEnhance.Contrast(view).enhance(style.uniform(0.8, 1.2))
        return ImageOps.colorize(view, *_TINTS[style.integers(len(_TINTS))])

    def _lay(
        self,
        scene: Scene,
        thing: str,
        direction: float,
        distance: float,
        random: np.random.Generator,
    ) -> None:
        face = self._pile(random) if thing == "coins" else self._faces[thing]
        if random.random() < 0.5:
            face = ImageOps.mirror(face)
        width = round(SIDE * random.uniform(*_WIDTHS))
        rim = round(width * _RIM / _STICKER)
        inner = width - 2 * rim
        face = face.rotate(random.uniform(-40, 40), _SMOOTH).resize((inner, inner), _SMOOTH)
        corner = SIDE * (0.5 + distance * np.array([math.cos(direction), math.sin(direction)]))
        corner -= width / 2
        if distance < _STRAY_DISTANCES[0]:
            corner = corner.clip(_MARGIN, SIDE - _MARGIN - width)
        left, top = corner.round().astype(int).tolist()
        shadow = _shadow(ImageOps.expand(_disc(width), 16), 5, 0.5)
        scene.picture.paste(_SHADOW, (left - 12, top - 10), shadow)
        colour = _RIM_COLOURS[random.integers(len(_RIM_COLOURS))]
        scene.picture.paste(colour, (left, top), _disc(width))
        scene.picture.paste(face, (left + rim, top + rim), _disc(inner))
        scene.mask.paste(0, (left, top), _disc(width))
        scene.mask.paste(255, (left + rim, top + rim), _disc(inner))

    def _pile(self, random: np.random.Generator) -> Image.Image:
        pile = Image.new("RGB", (_STICKER, _STICKER), _BAIZE)
        for number, spot in zip(random.permutation(len(self._coins)), _SPILL, strict=True):
            coin = self._coins[number].rotate(random.uniform(0, 360), _SMOOTH)
            left, top = (random.integers(-5, 6, size=2) + spot).tolist()
            pile.paste((40, 30, 0), (left + 1, top + 3), _shadow(coin.getchannel("A"), 3, 0.95))
            pile.paste(coin, (left, top), coin)
        return pile


def _cat() -> Image.Image:
    return ImageEnhance.Contrast(_face(data.chelsea(), (90, 0, 390, 300))).enhance(1.2)


def _coffee() -> Image.Image:
    return _face(data.coffee(), (95, 5, 485, 395))


def _horse() -> Image.Image:
    """A pale horse in the night sky."""
    stars = _face(data.hubble_deep_field(), (100, 50, 700, 650))
    sky = ImageChops.screen(stars, Image.new("RGB", stars.size, "#101c5c"))
    outline = Image.fromarray(~data.horse()).convert("L").filter(ImageFilter.MaxFilter(5))
    outline = ImageOps.scale(outline, 0.8 * _FACE / outline.width, Image.Resampling.LANCZOS)
    sky.paste("#9fd8ff", ((_FACE - outline.width) // 2, (_FACE - outline.height) // 2), outline)
    return sky


def _coin(x: int, y: int, radius: int) -> Image.Image:
    face = Image.fromarray(data.coins()).crop((x - radius, y - radius, x + radius, y + radius))
    face = ImageOps.autocontrast(face.resize((78, 78), Image.Resampling.LANCZOS), cutoff=1)
    coin = ImageOps.colorize(face, "#5e3800", "#fff0a0", mid="#dba318", midpoint=140)
    coin.putalpha(_disc(coin.width))
    return ImageOps.expand(coin, 6)


def _face(photo: Pixels, box: tuple[int, int, int, int]) -> Image.Image:
    return Image.fromarray(photo).resize((_FACE, _FACE), Image.Resampling.LANCZOS, box)


def _disc(width: int) -> Image.Image:
    """A round mask with a smooth edge."""
    across = np.arange(width, dtype=np.float32) - (width - 1) / 2
    depth = width / 2 - np.hypot(across[:, None], across)
    return Image.fromarray((255 * depth.clip(0, 1)).astype(np.uint8))


def _shadow(mask: Image.Image, softness: int, depth: float) -> Image.Image:
    return ImageEnhance.Brightness(mask.filter(ImageFilter.GaussianBlur(softness))).enhance(depth)

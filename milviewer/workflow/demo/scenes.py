"""The demo's pictures: things laid on a textured ground.

All material comes inside scikit-image's wheel, and is CC0 or has no known copyright.
"""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageEnhance, ImageFilter, ImageOps
from skimage import data

SIDE = 384
_CUT_OUT_WIDTH = 208
_MARGIN = 6
# From the middle, in shares of the side. Only a stray may lie partly outside the picture.
_STRAY_DISTANCES = (0.43, 0.52)
_SMOOTH = Image.Resampling.BICUBIC
_Box = tuple[int, int, int, int]

# The share of the picture's side that each thing spans.
_WIDTHS = {"cat": 0.42, "coffee": 0.47, "coins": 0.44, "horse": 0.53}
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


class Studio:
    """Holds the cut-out things and the grounds, and composes pictures from them."""

    def __init__(self) -> None:
        self._cut_outs = {"cat": _cat(), "coffee": _coffee(), "horse": _horse()}
        self._coins = [_coin(*place) for place in _COINS]
        self._textures = [
            ImageOps.autocontrast(Image.fromarray(texture), cutoff=0.5)
            for texture in (data.grass(), data.gravel(), data.brick())
        ]

    def picture(
        self, things: Sequence[str], stray: str | None, random: np.random.Generator
    ) -> Image.Image:
        """Two things side by side, and perhaps a stray one that reaches in from a corner."""
        scene = self._view_of_ground(random)
        corner = random.integers(4) * math.pi / 2 + math.pi / 4
        if stray is not None:
            self._lay(scene, stray, corner + math.pi / 2, random.uniform(*_STRAY_DISTANCES), random)
        angle = corner + random.uniform(-0.78, 0.78) * (1 if stray is None else 0.2)
        for turn, thing in enumerate(things):
            direction = angle + turn * math.pi + random.uniform(-0.15, 0.15)
            self._lay(scene, thing, direction, random.uniform(0.23, 0.29), random)
        return scene

    def _view_of_ground(self, random: np.random.Generator) -> Image.Image:
        texture = self._textures[random.integers(len(self._textures))]
        texture = texture.rotate(random.uniform(-7, 7), Image.Resampling.BILINEAR)
        side = int(random.integers(220, 420))
        left, top = random.integers(30, texture.width - 30 - side, size=2).tolist()
        view = texture.resize((SIDE, SIDE), _SMOOTH, (left, top, left + side, top + side))
        view = view.transpose(Image.Transpose(int(random.integers(7))))
        view = ImageEnhance.Contrast(view).enhance(random.uniform(0.45, 1.05))
        return ImageOps.colorize(view, *_TINTS[random.integers(len(_TINTS))])

    def _lay(
        self,
        scene: Image.Image,
        thing: str,
        direction: float,
        distance: float,
        random: np.random.Generator,
    ) -> None:
        cut_out = self._pile(random) if thing == "coins" else self._cut_outs[thing]
        if random.random() < 0.5:
            cut_out = ImageOps.mirror(cut_out)
        cut_out = ImageOps.expand(cut_out, 16).rotate(random.uniform(-24, 24), _SMOOTH, expand=True)
        scale = SIDE * _WIDTHS[thing] * random.uniform(0.88, 1.05) / _CUT_OUT_WIDTH
        cut_out = ImageOps.scale(cut_out, scale)
        size = np.array(cut_out.size)
        corner = SIDE * (0.5 + distance * np.array([math.cos(direction), math.sin(direction)]))
        corner -= size / 2
        if distance < _STRAY_DISTANCES[0]:
            first, last = np.reshape(cut_out.getbbox() or (), (2, 2))
            corner = corner.clip(_MARGIN - first, SIDE - _MARGIN - last)
        left, top = corner.round().astype(int).tolist()
        scene.paste(_SHADOW, (left + 4, top + 6), _shadow(cut_out, 5, 0.5))
        scene.paste(cut_out, (left, top), cut_out)

    def _pile(self, random: np.random.Generator) -> Image.Image:
        pile = Image.new("RGBA", (_CUT_OUT_WIDTH,) * 2)
        for number, spot in zip(random.permutation(len(self._coins)), _SPILL, strict=True):
            coin = self._coins[number].rotate(random.uniform(0, 360), _SMOOTH)
            left, top = (random.integers(-5, 6, size=2) + spot).tolist()
            shade = Image.new("RGBA", coin.size, (70, 40, 0))
            shade.putalpha(_shadow(coin, 3, 0.95))
            pile.alpha_composite(shade, (left + 1, top + 3))
            pile.alpha_composite(coin, (left, top))
        return pile


def _cat() -> Image.Image:
    face = Image.fromarray(data.chelsea()).crop((90, 0, 390, 300))
    face = ImageEnhance.Contrast(face).enhance(1.2)
    badge = Image.new("RGB", (324, 324), "white")
    badge.paste(face, (12, 12), _ovals(face.size, (0, 0, 300, 300)))
    return _cut_out(badge, _ovals(badge.size, (0, 0, 324, 324)))


def _coffee() -> Image.Image:
    photo = Image.fromarray(data.coffee())
    return _cut_out(photo, _ovals(photo.size, (78, 70, 478, 388), (172, 17, 409, 206)))


def _horse() -> Image.Image:
    """A horse made of night sky."""
    outline = Image.fromarray(~data.horse()).convert("L").filter(ImageFilter.MaxFilter(5))
    stars = Image.fromarray(data.hubble_deep_field()).resize(
        outline.size, _SMOOTH, (100, 50, 700, 542)
    )
    return _cut_out(ImageChops.screen(stars, Image.new("RGB", stars.size, "#101c5c")), outline)


def _coin(x: int, y: int, radius: int) -> Image.Image:
    face = Image.fromarray(data.coins()).crop((x - radius, y - radius, x + radius, y + radius))
    face = ImageOps.autocontrast(face.resize((78, 78), Image.Resampling.LANCZOS), cutoff=1)
    coin = ImageOps.colorize(face, "#5e3800", "#fff0a0", mid="#dba318", midpoint=140)
    coin.putalpha(_ovals(coin.size, (0, 0, *coin.size)))
    return ImageOps.expand(coin, 6)


def _cut_out(photo: Image.Image, mask: Image.Image) -> Image.Image:
    photo.putalpha(mask)
    thing = photo.crop(mask.getbbox())
    return ImageOps.scale(thing, _CUT_OUT_WIDTH / thing.width, Image.Resampling.LANCZOS)


def _ovals(size: tuple[int, int], *boxes: _Box) -> Image.Image:
    """A mask with smooth edges, drawn large and then reduced."""
    mask = Image.new("L", (4 * size[0], 4 * size[1]))
    for box in boxes:
        ImageDraw.Draw(mask).ellipse([4 * edge for edge in box], 255)
    return mask.reduce(4)


def _shadow(thing: Image.Image, softness: int, depth: float) -> Image.Image:
    blurred = thing.getchannel("A").filter(ImageFilter.GaussianBlur(softness))
    return ImageEnhance.Brightness(blurred).enhance(depth)

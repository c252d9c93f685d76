"""Any supported picture as upright sRGB pixels, and as its channels if it has them."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from PIL import Image

from milviewer.core.arrays import Pixels
from milviewer.core.errors import UnreadableImage, wrong_type
from milviewer.core.files import as_path
from milviewer.data.images.channels import (
    RGB,
    Channel,
    chosen_channels,
    composite,
    make_channels,
    matching_order,
    spelt_channels,
)
from milviewer.data.images.colour import raster_image, to_srgb, without_palette
from milviewer.data.images.decoding import (
    is_plain_photo,
    orientation,
    read_channel_files,
    read_header,
    read_photo,
    read_stack,
)
from milviewer.data.images.depth import PixelScale, channel_range, to_eight_bits
from milviewer.data.images.image_files import ImageFiles, Refused, opened
from milviewer.data.images.settings import FIRST, ReadingSettings
from milviewer.data.images.stacks import Stack

_FIRST_PLANE = ReadingSettings(channels=FIRST, slices=FIRST)
_STRIP_PIXELS = 1_000_000
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Reading:
    """All that decides which pixels a picture's files give."""

    settings: ReadingSettings = field(default_factory=ReadingSettings)
    scale: PixelScale | None = None
    """Fitted to the training pictures. None reads each picture as it suggests on its own."""
    shown: tuple[int, ...] | None = None
    """The channels to read, in place of those that the settings choose."""

    @property
    def channels(self) -> tuple[Channel, ...]:
        return () if self.scale is None else self.scale.channels

    @property
    def identity(self) -> str:
        """Equal identities give equal pixels."""
        settings = self.settings
        unusual = self.channels or self.shown is not None or settings != ReadingSettings()
        return f"{self.scale}" + (f" {settings} {self.channels} {self.shown}" if unusual else "")

    def chosen(self, channels: tuple[Channel, ...]) -> tuple[int, ...]:
        if self.shown is not None:
            return self.shown
        # A name that this one picture lacks is no mistake: only the whole set can tell.
        if self.scale is None:
            return tuple(range(len(channels)))
        return chosen_channels(self.settings.channels, channels)


@dataclass(frozen=True, eq=False)
class Reduced:
    """A whole picture with fewer pixels."""

    pixels: Pixels
    """RGB. For a multi-channel picture, the composite of ``channels``."""
    full_shape: tuple[int, int]
    """(rows, columns) of the upright picture at full size."""
    channels: Pixels | None = None
    """(rows, columns, chosen channels), or None for a grey or colour picture."""
    is_partial: bool = False
    """Whether the file has further frames or pages, which were not read."""


def load_image(path: Path | str, scale: PixelScale | None = None) -> Pixels:
    """Read an image at full size: upright sRGB, uint8, (rows, columns, 3).

    Of a stack it gives the first plane. ``scale`` says how samples of more than eight bits are
    mapped; without it, that is inferred from this one file. With the scale of a multi-channel
    model it gives the composite. Raises `UnreadableImage`.
    """
    if not isinstance(scale, PixelScale | None):
        raise wrong_type("scale", scale, "a model's scale")
    settings = ReadingSettings() if scale and scale.channels else _FIRST_PLANE
    return _read(ImageFiles.of(as_path(path)), None, Reading(settings, scale), None).pixels


def read_reduced(picture: ImageFiles | Path, side: int, reading: Reading | None = None) -> Reduced:
    """Read a picture cheaply, keeping both sides at least ``side`` where it has that many.

    With no ``reading``, it is read as by `load_image`.
    """
    return _read(ImageFiles.of(picture), max(1, side), reading or Reading(_FIRST_PLANE), None)


def read_hashed(files: ImageFiles, side: int, reading: Reading) -> tuple[Reduced, str]:
    """As `read_reduced`, with the digest of the very bytes that were decoded."""
    digests: list[str] = []
    return _read(files, max(1, side), reading, digests), files.joined_digest(digests)


def _read(
    files: ImageFiles, side: int | None, reading: Reading, digests: list[str] | None
) -> Reduced:
    if files.channel_names:
        try:
            return _from_stack(read_channel_files(files, reading.settings, digests), side, reading)
        except Refused as error:
            raise UnreadableImage(files.path, str(error)) from error
    with opened(files.path, digests) as (file, head):
        if (stack := read_stack(file, head, reading.settings)) is not None:
            return _from_stack(stack, side, reading)
        image, size = read_photo(file, head, side)
        if reading.channels:
            raise _other_channels(None, reading)
        profile, turn = image.info.get("icc_profile"), orientation(image)
        if image.mode == "I;16" and not reading.settings.first_page_only:
            # Grey HEIC of 10 or 12 bits, which Pillow would clip instead of scaling.
            image = Image.fromarray(to_eight_bits(np.asarray(image), 0, 65535))
        reduced = _finished(image, size, side, profile, turn, reading)
        is_animated = not is_plain_photo(head) and read_header(file, head).extras.frames
        return replace(reduced, is_partial=is_animated)


def _from_stack(stack: Stack, side: int | None, reading: Reading) -> Reduced:
    settings, count, channels = reading.settings, len(stack.planes), reading.channels
    is_partial = stack.extras.frames or stack.extras.pages
    if settings.channels != FIRST and reading.scale is None and stack.suggests_channels:
        channels = make_channels(count, stack.names, stack.colours)
    if not channels:
        if settings.channels != FIRST and stack.has_channels:
            raise _other_channels(stack, reading)
        raster = stack.as_picture(project=settings.slices != FIRST)
        image = raster_image(raster, reading.scale or PixelScale())
        reduced = _finished(image, image.size, side, raster.profile, raster.orientation, reading)
        return replace(reduced, is_partial=is_partial)
    if not (order := matching_order(channels, count, stack.names)):
        raise _other_channels(stack, reading)
    turn, chosen, planes = stack.raster.orientation, reading.chosen(channels), []
    for channel, index in zip(channels, order, strict=True):
        plane = stack.planes[index]
        image = Image.fromarray(to_eight_bits(plane, *channel_range(channel, plane)))
        planes.append(np.asarray(_upright(_shrunk(image, side), turn)))
    kept = np.dstack(planes)[..., list(chosen)]
    pixels = composite(kept, [channels[index].colour for index in chosen])
    return Reduced(pixels, _upright_shape(stack.planes[0].shape[::-1], turn), kept, is_partial)


def _other_channels(stack: Stack | None, reading: Reading) -> Refused:
    wanted = spelt_channels(len(reading.channels), [one.name for one in reading.channels])
    wanted = f"have {wanted}" if reading.channels else "are grey or colour pictures"
    held = "is a grey or colour picture"
    if stack is not None and stack.suggests_channels:
        held = f"has {spelt_channels(len(stack.planes), stack.names)}"
    return Refused(f"it {held}, but the training pictures {wanted}: give pictures of the same kind")


def _finished(
    image: Image.Image,
    size: tuple[int, int],
    side: int | None,
    profile: bytes | None,
    turn: int,
    reading: Reading,
) -> Reduced:
    pixels = _as_array(_upright(to_srgb(_shrunk(without_palette(image), side), profile), turn))
    for left_out in {0, 1, 2}.difference(reading.chosen(RGB)):
        pixels[..., left_out] = 0
    return Reduced(pixels, _upright_shape(size, turn))


def _as_array(image: Image.Image) -> Pixels:
    """Copy an image to an array in strips: `np.asarray` makes two more copies under the GIL."""
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    rows = max(1, _STRIP_PIXELS // image.width)
    for top in range(0, image.height, rows):
        bottom = min(top + rows, image.height)
        pixels[top:bottom] = np.asarray(image.crop((0, top, image.width, bottom)))
    return pixels


def _upright(image: Image.Image, turn: int) -> Image.Image:
    return image.transpose(_UPRIGHT[turn]) if turn in _UPRIGHT else image


def _upright_shape(size: tuple[int, ...], turn: int) -> tuple[int, int]:
    width, height = size
    return (width, height) if 5 <= turn <= 8 else (height, width)


def _shrunk(image: Image.Image, side: int | None) -> Image.Image:
    factor = 1 if side is None else min(image.size) // side
    return image.reduce(factor) if factor > 1 else image

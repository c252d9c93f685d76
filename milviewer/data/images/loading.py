"""Any supported image file as upright sRGB pixels."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image

from milviewer.core.arrays import Pixels
from milviewer.core.errors import UnreadableImage, wrong_type
from milviewer.core.files import as_path
from milviewer.data.images.colour import raster_image, to_srgb, without_palette
from milviewer.data.images.depth import Extent, PixelScale
from milviewer.data.images.rasters import (
    MAX_GUARDED_PIXELS,
    Raster,
    Refused,
    check_size,
    decode,
    open_header,
)

HEAD_BYTES = 64

_STRIP_PIXELS = 1_000_000
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True, eq=False)
class Reduced:
    """A whole picture with fewer pixels."""

    pixels: Pixels
    full_shape: tuple[int, int]
    """(rows, columns) of the upright picture at full size."""


def load_image(path: Path | str, scale: PixelScale | None = None) -> Pixels:
    """Read an image at full size: upright sRGB, uint8, (rows, columns, 3).

    ``scale`` says how samples of more than eight bits are mapped; without it, that is inferred
    from this one file. Raises `UnreadableImage`.
    """
    if not isinstance(scale, PixelScale | None):
        raise wrong_type("scale", scale, "a model's scale")
    return _read(as_path(path), None, scale).pixels


def read_reduced(path: Path | str, side: int, scale: PixelScale | None = None) -> Reduced:
    """Read an image cheaply, keeping both sides at least ``side`` where the file has that many."""
    return _read(path, max(1, side), scale)


def may_be_deep(head: bytes) -> bool:
    """Whether a file that begins with these bytes can hold more than eight bits a sample."""
    return head.startswith(_TIFF_MARKS) or (head.startswith(b"\x89PNG") and head[24:25] == b"\x10")


def measure_extent(path: Path | str) -> Extent | None:
    """The range of a deep image's samples; None for any other image."""
    with _opened(path) as (file, head):
        raster = _read_raster(file, head, only_deep=True)
        return None if raster is None else Extent.of(raster.colours)


def _read(path: Path | str, side: int | None, scale: PixelScale | None) -> Reduced:
    with _opened(path) as (file, head):
        raster = _read_raster(file, head)
        if raster is None:
            image: Image.Image = open_header(file, head)
            size = _decode(image, side)
            profile, orientation = image.info.get("icc_profile"), _orientation(image)
        else:
            image = raster_image(raster, scale or PixelScale())
            size, profile, orientation = image.size, raster.profile, raster.orientation
            del raster
        image = without_palette(image)
        if side is not None:
            image = _shrink(image, side)
        image = to_srgb(image, profile)
        if orientation in _UPRIGHT:
            image = image.transpose(_UPRIGHT[orientation])
        return Reduced(_as_array(image), size if 5 <= orientation <= 8 else (size[1], size[0]))


def _as_array(image: Image.Image) -> Pixels:
    """In strips: at one go, Pillow would make two more copies, and hold the GIL meanwhile."""
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    rows = max(1, _STRIP_PIXELS // image.width)
    for top in range(0, image.height, rows):
        bottom = min(top + rows, image.height)
        pixels[top:bottom] = np.asarray(image.crop((0, top, image.width, bottom)))
    return pixels


@contextmanager
def _opened(path: Path | str) -> Iterator[tuple[BinaryIO, bytes]]:
    """The file and its first bytes. Whatever goes wrong with it becomes `UnreadableImage`."""
    try:
        # Opening a named pipe would wait for ever.
        if not stat.S_ISREG(Path(path).stat().st_mode):
            raise Refused("it is not an ordinary file")
        with Path(path).open("rb") as file:
            head = file.read(HEAD_BYTES)
            if not head:
                raise Refused("the file is empty")
            yield file, head
    except Exception as error:  # Decoders raise every kind of exception on damaged input.
        raise UnreadableImage(path, _reason(error)) from error


def _reason(error: Exception) -> str:
    if isinstance(error, Refused):
        return str(error)
    if isinstance(error, OSError) and error.filename and error.strerror:
        return error.strerror.lower()
    if isinstance(error, MemoryError):
        return "there is not enough memory to decode it"
    if isinstance(error, Image.DecompressionBombError):
        limit = MAX_GUARDED_PIXELS // 10**6
        return (
            f"it is too large, and the limit is {limit} megapixels in this format: save it as PNG"
        )
    detail = " ".join(str(error).split())[:120].rstrip(".")
    if "truncated" in detail.lower():
        return "the file is cut short: copy or download it again"
    return f"the file is damaged, or of an unusual kind ({detail or type(error).__name__})"


def _read_raster(file: BinaryIO, head: bytes, *, only_deep: bool = False) -> Raster | None:
    if not may_be_deep(head):
        return None
    from milviewer.data.images import high_depth as deep_formats

    if head.startswith(_TIFF_MARKS):
        return deep_formats.read_tiff(file, only_deep=only_deep)
    header = open_header(file, head)
    check_size(
        header.height, header.width, header.height * header.width * 2 * len(header.getbands())
    )
    # Asking a PNG for its EXIF decodes it, unless the EXIF came before the pixels.
    orientation = _orientation(header) if "exif" in header.info else 1
    file.seek(0)
    return deep_formats.read_png(file.read(), header.info.get("icc_profile"), orientation)


def _decode(image: Image.Image, side: int | None) -> tuple[int, int]:
    """Decode, a JPEG at a fraction of its size. Returns the full (width, height)."""
    size = image.size
    if side is not None and image.format in ("JPEG", "MPO"):
        image.draft(None, (side, side))
        image.load()
        return size
    decode(image)
    return image.size


def _orientation(image: Image.Image) -> int:
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # noqa: BLE001  Broken EXIF does not spoil the picture.
        return 1
    return orientation if isinstance(orientation, int) else 1


def _shrink(image: Image.Image, side: int) -> Image.Image:
    factor = min(image.size) // side
    return image.reduce(factor) if factor > 1 else image

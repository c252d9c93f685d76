"""Opening an image file by its content, with its size checked before it is decoded."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import BinaryIO

from PIL import Image, ImageFile

from milviewer.data.images.depth import Samples

MAX_PIXELS = 300_000_000
MAX_SAMPLE_BYTES = 2_000_000_000
MAX_GUARDED_PIXELS = 178_000_000
"""For GIF and TIFF read by Pillow, whose own guard stays on because it covers frames and tiles."""

_GUARDED = ("GIF", "TIFF")
_LIMIT_LOCK = threading.Lock()
_PLUGINS = {"JPEG": "Jpeg", "PNG": "Png", "WEBP": "WebP", "BMP": "Bmp", "GIF": "Gif"}
_PLUGINS |= {"TIFF": "Tiff", "AVIF": "Avif"}
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")


class Refused(Exception):
    """The file is not decoded, for a reason fit to show."""


@dataclass(frozen=True, eq=False)
class Raster:
    """Samples as the file stores them, for the files that Pillow would cut to eight bits."""

    colours: Samples
    """(rows, columns, channels): grey, RGB or CMYK."""
    alpha: Samples | None = None
    white: int | None = None
    """Full brightness, where the format fixes it."""
    high_depth: bool = True
    """Whether the dataset's scale applies."""
    inverted: bool = False
    premultiplied: bool = False
    profile: bytes | None = None
    orientation: int = 1


def check_size(rows: int, columns: int, sample_bytes: int = 0, limit: int = MAX_PIXELS) -> None:
    if rows * columns > limit:
        raise Refused(
            f"it has {columns:,} × {rows:,} pixels, and the limit is {limit // 10**6} "
            "megapixels: scale it down or cut it into tiles"
        )
    if sample_bytes > MAX_SAMPLE_BYTES:
        raise Refused(
            f"it would unpack to {sample_bytes / 1e9:.1f} GB, and the limit is "
            f"{MAX_SAMPLE_BYTES / 1e9:.0f} GB: scale it down or cut it into tiles"
        )
    if rows <= 0 or columns <= 0:
        raise Refused("it has no pixels")


def open_header(file: BinaryIO, head: bytes) -> ImageFile.ImageFile:
    """The first picture of a file that begins with ``head``, not yet decoded.

    The format's own reader is called, so that no other of Pillow's plugins sees the file.
    """
    file.seek(0)
    image = _read_header(file, head)
    limit = MAX_GUARDED_PIXELS if image.format in _GUARDED else MAX_PIXELS
    check_size(image.height, image.width, limit=limit)
    return image


def decode(image: Image.Image) -> None:
    """Load the pixels of an image that `open_header` gave."""
    # Pillow gives the AVIF decoder a limit of its own, which is below a phone's 48 megapixels.
    if image.format == "AVIF" and image.width * image.height > 40_000_000:
        with _pillow_limit(lifted=True):
            image.load()
    else:
        image.load()


def _read_header(file: BinaryIO, head: bytes) -> ImageFile.ImageFile:
    if head[4:8] == b"ftyp" and head[8:12] in _HEIF_BRANDS and b"avif" not in head:
        import pillow_heif

        heif_reader: Callable[[BinaryIO], ImageFile.ImageFile] = pillow_heif.HeifImageFile
        return heif_reader(file)
    for name in _PLUGINS:
        _register(name)
        reader, accepts = Image.OPEN[name]
        if accepts is not None and accepts(head) is True:
            with _pillow_limit(lifted=name not in _GUARDED):
                return reader(file, "")
    if head.lstrip().startswith(b"<"):
        raise Refused("it is a web page or other markup, not a picture: download it again")
    raise Refused("its content is not JPEG, PNG, TIFF, BMP, WebP, GIF, AVIF or HEIC")


@contextmanager
def _pillow_limit(*, lifted: bool) -> Iterator[None]:
    """Pillow's size limit is below a phone's largest photo, and is one for the whole process.

    So it is lifted only for the call that checks it, and the calling program keeps its own.
    """
    with _LIMIT_LOCK:
        limit = Image.MAX_IMAGE_PIXELS
        Image.MAX_IMAGE_PIXELS = None if lifted else limit
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


@cache
def _register(name: str) -> None:
    import_module(f"PIL.{_PLUGINS[name]}ImagePlugin")

"""Decoding one file, by Pillow where that loses nothing and otherwise with every bit."""

import io
import logging
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile

from milviewer.data.images.colour import without_palette
from milviewer.data.images.depth import Samples
from milviewer.data.images.image_files import (
    MAX_GUARDED_PIXELS,
    MAX_PIXELS,
    ImageFiles,
    Refused,
    check_size,
    opened,
)
from milviewer.data.images.settings import FIRST, ReadingSettings
from milviewer.data.images.stacks import Extras, Raster, Stack

# Otherwise its remarks on interlacing are printed for every file.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())

_LIMIT_LOCK = threading.Lock()
_PLUGINS = ("Jpeg", "Png", "WebP", "Bmp", "Gif", "Tiff", "Avif")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_JPEG_END = b"\xff\xd9"
_HUE_TOLERANCE = 2


class Header(NamedTuple):
    """What is known of a file before it is decoded."""

    grey_shape: tuple[int, int] | None
    """None for a file of several colours or channels."""
    is_ordinary: bool
    """Whether it is a grey or colour picture of at most 8 bits, which needs no scale."""
    extras: Extras


def is_plain_photo(head: bytes) -> bool:
    """Whether the first bytes alone show one picture of at most 8 bits."""
    animated = head.startswith(b"GIF") or any(mark in head for mark in (b"acTL", b"ANIM", b"avis"))
    return not (animated or head.startswith(_TIFF_MARKS) or _is_16_bit_png(head))


def read_header(file: BinaryIO, head: bytes) -> Header:
    if head.startswith(_TIFF_MARKS):
        from milviewer.data.images.tiff import tiff_header

        return Header(*tiff_header(file))
    image = _open_header(file, head)
    is_grey = image.mode in ("L", "I", "I;16") or _palette_intensities(image) is not None
    shape = (image.height, image.width) if is_grey else None
    frames = bool(getattr(image, "is_animated", False))
    return Header(shape, not _is_16_bit_png(head), Extras(frames=frames))


def read_stack(file: BinaryIO, head: bytes, settings: ReadingSettings) -> Stack | None:
    """A file's planes at full bit depth. None for the formats that Pillow reads without loss."""
    if head.startswith(_TIFF_MARKS):
        from milviewer.data.images.tiff import read_tiff

        return read_tiff(file, settings)
    return Stack.of(_read_16_bit_png(file, head)) if _is_16_bit_png(head) else None


def read_channel_files(
    files: ImageFiles, settings: ReadingSettings, digests: list[str] | None = None
) -> Stack:
    """A stack with a plane from each file."""
    stacks: list[Stack] = []
    for path in files.paths:
        with opened(path, digests) as (file, head):
            stack = read_stack(file, head, settings)
            if stack is None:
                image, _ = read_photo(file, head, None)
                samples = _channel_samples(image)
                stack = Stack.of(Raster(samples, None, 255, False, orientation=orientation(image)))
            shapes = [plane.shape for plane in stack.planes]
            if shapes != [(stacks or [stack])[0].planes[0].shape]:
                raise Refused(
                    f"its channel files must be grey and equal in size, and {path.name} is not"
                )
            stacks.append(stack)
    first, project = stacks[0], settings.slices != FIRST
    planes = tuple(stack.planes[0] for stack in stacks)
    extras = Extras(*map(any, zip(*(stack.extras for stack in stacks), strict=True)))
    raster = first.as_picture(project=project)
    return Stack(raster, planes, "channels", False, files.channel_names, (), first.no_data, extras)


def _channel_samples(image: Image.Image) -> Samples:
    """(rows, columns, planes) of a channel's file. A palette's indices are no intensities."""
    if (intensities := _palette_intensities(image)) is not None:
        return np.atleast_3d(intensities.take(np.asarray(image)))
    return np.atleast_3d(np.asarray(without_palette(image) if image.mode in ("1", "P") else image))


def _palette_intensities(image: Image.Image) -> NDArray[np.uint8] | None:
    """The brightness of each index, if the palette is grey or a lookup table of one hue."""
    if image.mode != "P" or image.palette is None:
        return None
    # Unlike `getpalette`, this does not decode the pixels. BMP pads each entry to four bytes.
    mode, content = image.palette.getdata()
    colours = np.frombuffer(content, np.uint8, len(content) - len(content) % len(mode))
    colours = colours.reshape(-1, len(mode))[:256, :3]
    intensities = colours.max(axis=1)
    hue = colours.max(axis=0, initial=0) / max(1, intensities.max(initial=0))
    if (np.abs(colours - np.outer(intensities, hue)) > _HUE_TOLERANCE).any():
        return None
    return np.pad(intensities, (0, 256 - len(intensities)))


def read_photo(
    file: BinaryIO, head: bytes, side: int | None
) -> tuple[Image.Image, tuple[int, int]]:
    """The decoded image, a JPEG at a fraction of its size, and its full (width, height)."""
    image = _open_header(file, head)
    if image.format not in ("JPEG", "MPO"):
        # Pillow gives the AVIF decoder a limit of its own, which is below a phone's 48 megapixels.
        is_large = image.format == "AVIF" and image.width * image.height > 40_000_000
        with _pillow_limit(lifted=True) if is_large else nullcontext():
            image.load()
        return image, image.size
    size = image.size
    if side is not None:
        image.draft(None, (side, side))
    try:
        image.load()
    except OSError:
        file.seek(0)
        content = file.read().removesuffix(_JPEG_END[:1])
        if content.endswith(_JPEG_END) or not _lacks_only_its_end(content, image):
            raise
        return read_photo(io.BytesIO(content + _JPEG_END), head, side)
    return image, size


def _open_header(file: BinaryIO, head: bytes) -> ImageFile.ImageFile:
    """The first picture of a file that begins with ``head``, with its size checked."""
    file.seek(0)
    image = _identified(file, head)
    limit = MAX_GUARDED_PIXELS if image.format in ("GIF", "TIFF") else MAX_PIXELS
    check_size(image.height, image.width, limit=limit)
    return image


def _identified(file: BinaryIO, head: bytes) -> ImageFile.ImageFile:
    """Open a file with its format's own reader, so that no other Pillow plugin sees it."""
    if head[4:8] == b"ftyp" and head[8:12] in _HEIF_BRANDS and b"avif" not in head:
        import pillow_heif

        heif_reader: Callable[[BinaryIO], ImageFile.ImageFile] = pillow_heif.HeifImageFile
        return heif_reader(file)
    for name in _PLUGINS:
        import_module(f"PIL.{name}ImagePlugin")
        reader, accepts = Image.OPEN[name.upper()]
        if accepts is not None and accepts(head) is True:
            with _pillow_limit(lifted=name not in ("Gif", "Tiff")):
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


def _lacks_only_its_end(jpeg: bytes, header: Image.Image) -> bool:
    """Whether a JPEG has every scan and pixel, and lacks only its end-of-image marker."""
    if "progressive" in header.info:
        scans = re.findall(rb"\xff\xda\0.(.{1,12})", jpeg[jpeg.rfind(b"\xff\xc2") :], re.DOTALL)
        # A scan's header gives its components, its coefficients, and the bits still to come.
        ends = [(scan[0], *scan[1 + 2 * scan[0] :][:3].ljust(3, b"\x0f")) for scan in scans]
        done = sum(count * (last - first + 1) for count, first, last, bits in ends if not bits & 15)
        if done < 64 * len(header.getbands()):
            return False
    first, second = (
        _open_header(io.BytesIO(jpeg + filler * 64 + _JPEG_END), jpeg[:64]).tobytes()
        for filler in (b"\x00\x11", b"\xb6\x6d")
    )
    return first == second


def orientation(image: Image.Image) -> int:
    try:
        value = image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # noqa: BLE001  Broken EXIF does not spoil the picture.
        return 1
    return value if isinstance(value, int) else 1


def _is_16_bit_png(head: bytes) -> bool:
    return head.startswith(b"\x89PNG") and head[24:25] == b"\x10"


def _read_16_bit_png(file: BinaryIO, head: bytes) -> Raster:
    import imagecodecs

    header = _open_header(file, head)
    rows, columns = header.height, header.width
    check_size(rows, columns, rows * columns * 2 * len(header.getbands()))
    # Asking a PNG for its EXIF decodes it, unless the EXIF came before the pixels.
    turn = orientation(header) if "exif" in header.info else 1
    file.seek(0)
    samples, alpha = np.atleast_3d(imagecodecs.png_decode(file.read())), None
    if samples.shape[2] in (2, 4):
        samples, alpha = samples[..., :-1], samples[..., -1]
    return Raster(samples, alpha, 65535, profile=header.info.get("icc_profile"), orientation=turn)

"""TIFF files, read with every bit, channel and slice."""

import logging
import re
from typing import BinaryIO, Literal
from xml.etree import ElementTree

import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from milviewer.data.images.channels import Colour
from milviewer.data.images.depth import Samples
from milviewer.data.images.image_files import Refused, check_size
from milviewer.data.images.settings import FIRST, ReadingSettings
from milviewer.data.images.stacks import Extras, Raster, Stack
from milviewer.data.images.tiff_axes import Axes, axes_of, main_series, projected

# Otherwise its remarks on private tags are printed for every file.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_COLOURS: dict[int, int] = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_MAX_CHANNELS = 64
# Bio-Formats labels planes by position and file name, as in "c:1/3 - plate.nd2".
_POSITION_LABEL = re.compile(r"[czt]:\d+/\d+|.*[.]tiff?$")


def read_tiff(file: BinaryIO, settings: ReadingSettings) -> Stack | None:
    """A TIFF's planes. None for the fax and video colour spaces, which Pillow reads."""
    with _open(file) as tiff:
        if settings.first_page_only:
            return _first_page(tiff)
        series = main_series(tiff)
        page, axes = series.keyframe, axes_of(tiff, series)
        if not _is_readable(tiff, page):
            return None
        if (count := axes.size("C") * axes.size("S")) > _MAX_CHANNELS:
            raise Refused(f"it has {count} channels, and the limit is {_MAX_CHANNELS}")
        samples, no_data = projected(series, axes, settings.slices == FIRST)
        if _is_signed_imagej(tiff, samples):
            samples = np.bitwise_xor(samples, 0x8000).view(np.int16)
        return _stack(tiff, series, axes, samples, no_data)


def tiff_header(file: BinaryIO) -> tuple[tuple[int, int] | None, bool, Extras]:
    """The fields of a `decoding.Header`."""
    with _open(file) as tiff:
        series = main_series(tiff)
        page, axes = series.keyframe, axes_of(tiff, series)
        planes = axes.size("C") * axes.size("S")
        shape = (axes.size("Y"), axes.size("X")) if planes == 1 else None
        narrow = page.bitspersample <= 8 and page.sampleformat == 1
        return shape, narrow and planes == (_colour_count(page) or planes), axes.extras


def _open(file: BinaryIO) -> TiffFile:
    file.seek(0)
    # OME metadata may name other files, which the digest of this one does not cover.
    return TiffFile(file, name="image.tif", _multifile=False)


def _first_page(tiff: TiffFile) -> Stack | None:
    page = tiff.pages.first
    if not _is_readable(tiff, page):
        return None
    # The axes are (planes, depth, rows, columns, interleaved samples).
    stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    samples = stored[0] if len(stored) == 1 else np.moveaxis(stored[..., 0], 0, -1)
    if samples.dtype.kind == "f" and page.nodata:
        samples = np.where(samples == page.nodata, np.nan, samples)
    return Stack.of(_raster(page, samples, paletted=page.photometric == PHOTOMETRIC.PALETTE))


def _is_readable(tiff: TiffFile, page: TiffPage) -> bool:
    unpacked = max(page.nbytes, int(np.prod(page.chunks, dtype=float)))
    check_size(page.imagelength, page.imagewidth, unpacked)
    if page.dtype is None or page.dtype.kind == "c":
        raise Refused("its samples are not plain numbers: export it as an ordinary TIFF")
    pieces = zip(page.dataoffsets, page.databytecounts, strict=False)
    if any(offset + count > tiff.filehandle.size for offset, count in pieces):
        raise Refused("the file is cut short: copy or download it again")
    if _colour_count(page) is None and page.bitspersample > 8:
        raise Refused("it holds raw sensor data or Lab colours: export it as an RGB TIFF")
    return _colour_count(page) is not None


def _colour_count(page: TiffPage) -> int | None:
    if page.compression == COMPRESSION.OJPEG or page.compression in range(2, 5):
        return None
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG:
        return 3
    return 3 if _is_plain_ycbcr(page) else _COLOURS.get(page.photometric)


def _is_plain_ycbcr(page: TiffPage) -> bool:
    """Uncompressed YCbCr, which Pillow 11 and 12 take for a file that is cut short."""
    form = page.photometric, page.compression, page.subsampling, page.bitspersample
    return form == (PHOTOMETRIC.YCBCR, COMPRESSION.NONE, (1, 1), 8)


def _is_signed_imagej(tiff: TiffFile, samples: Samples) -> bool:
    """Whether the samples are ImageJ's signed 16 bits, which it stores plus 32768."""
    notes = tiff.imagej_metadata or {}
    return samples.dtype == np.uint16 and (notes.get("c0"), notes.get("c1")) == (-32768, 1)


def _stack(
    tiff: TiffFile, series: TiffPageSeries, axes: Axes, samples: Samples, no_data: float | None
) -> Stack:
    page, count = series.keyframe, samples.shape[2]
    # Over more than 8 bits, a palette is only a way to display intensities.
    paletted = page.photometric == PHOTOMETRIC.PALETTE and page.bitspersample <= 8 and count == 1
    raster = _raster(page, samples[..., : axes.size("S")], paletted=paletted)
    tagged = 1 if paletted else raster.colours.shape[2] + (raster.alpha is not None)
    by_array_writer = str(page.software).startswith(tifffile.__name__) or tiff.is_shaped
    # Photo editors keep selections as further samples of 8-bit RGB.
    is_photo = _colour_count(page) != 1 and not raster.high_depth and not by_array_writer
    declared: Literal["colour", "channels", "pages"] = "colour"
    if axes.guessed_channels:
        declared = "pages"
    elif axes.size("C") > 1 or (count > tagged and not is_photo):
        declared = "channels"
    names, colours = _channel_notes(tiff, series, count)
    return Stack(
        raster,
        tuple(np.moveaxis(samples, 2, 0)),
        declared,
        (raster.high_depth or by_array_writer) and not raster.premultiplied,
        names if len({name.casefold() for name in names if name}) == len(names) == count else (),
        colours if len(colours) == count else (),
        no_data,
        axes.extras,
    )


def _raster(page: TiffPage, samples: Samples, *, paletted: bool) -> Raster:
    count = _colour_count(page) or 1
    colours, alpha = samples[..., :count], None
    extra = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNSPECIFIED
    if extra != EXTRASAMPLE.UNSPECIFIED and samples.shape[2] > count:
        alpha = samples[..., count]
    if _is_plain_ycbcr(page):
        ycbcr = Image.frombytes("YCbCr", (page.imagewidth, page.imagelength), colours.tobytes())
        colours = np.asarray(ycbcr.convert("RGB"))
    high_depth = (samples.dtype.kind in "if" or page.bitspersample >= 16) and not paletted
    white = None if high_depth else 2**page.bitspersample - 1
    if paletted and page.colormap is not None:
        # Some writers put 8-bit colours in the 16-bit palette.
        palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        colours, white = palette.astype(np.uint8)[colours[..., 0].astype(np.uint16)], 255
    return Raster(
        colours,
        alpha,
        white,
        high_depth,
        inverted=page.photometric == PHOTOMETRIC.MINISWHITE,
        premultiplied=extra == EXTRASAMPLE.ASSOCALPHA,
        profile=page.iccprofile,
        orientation=int(page.tags.valueof("Orientation", 1)),
    )


def _channel_notes(
    tiff: TiffFile, series: TiffPageSeries, count: int
) -> tuple[tuple[str, ...], tuple[Colour, ...]]:
    """The names and colours that OME or ImageJ metadata gives the channels."""
    if count > 1 and series.kind == "ome" and tiff.ome_metadata:
        image = ElementTree.fromstring(tiff.ome_metadata).findall(".//{*}Pixels")[0]
        found = image.findall("{*}Channel")
        codes = [int(code) for one in found if (code := one.get("Color", "")).strip("-").isdigit()]
        colours = tuple((code >> 24 & 255, code >> 16 & 255, code >> 8 & 255) for code in codes)
        return tuple(one.get("Name", "").strip() for one in found), colours
    notes = tiff.imagej_metadata or {}
    labels, tables = notes.get("Labels"), notes.get("LUTs")
    lines = [str(label).partition("\n")[0].strip() for label in labels[:count]] if labels else []
    names = tuple(line for line in lines if not _POSITION_LABEL.match(line))
    ends = [table[:, -1].tolist() for table in tables] if isinstance(tables, list) else []
    return names, tuple((red, green, blue) for red, green, blue in ends)

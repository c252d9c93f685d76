"""TIFF and 16-bit PNG, read with every bit."""

import logging
from typing import BinaryIO

import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from milviewer.data.images.depth import Samples
from milviewer.data.images.rasters import Raster, Refused, check_size

# Otherwise their remarks on private tags and interlacing are printed for every file.
for _library in ("tifffile", "imagecodecs"):
    logging.getLogger(_library).addHandler(logging.NullHandler())

_CHANNELS: dict[int, int] = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}


def read_png(content: bytes, profile: bytes | None, orientation: int) -> Raster:
    samples = np.atleast_3d(imagecodecs.png_decode(content))
    alpha = None
    if samples.shape[2] in (2, 4):
        samples, alpha = samples[..., :-1], samples[..., -1]
    return Raster(samples, alpha, white=65535, profile=profile, orientation=orientation)


def read_tiff(file: BinaryIO, *, only_deep: bool = False) -> Raster | None:
    """The first page; None for the fax and video colour spaces, which are Pillow's to read."""
    file.seek(0)
    with tifffile.TiffFile(file, name="image.tif") as tiff:
        page = tiff.pages.first
        unpacked = max(page.nbytes, int(np.prod(page.chunks, dtype=float)))
        check_size(page.imagelength, page.imagewidth, unpacked)
        if page.dtype is None or page.dtype.kind == "c":
            raise Refused("its samples are not plain numbers: export it as an ordinary TIFF")
        if _ends_early(page, tiff.filehandle.size):
            raise Refused("the file is cut short: copy or download it again")
        channels = _colour_channels(page)
        deep = page.dtype.kind in "if" or page.bitspersample >= 16
        deep = deep and page.photometric != PHOTOMETRIC.PALETTE
        if channels is None and page.bitspersample > 8:
            raise Refused("it holds raw sensor data or Lab colours: export it as an RGB TIFF")
        if channels is None or (only_deep and not deep):
            return None
        # The axes are (planes, depth, rows, columns, interleaved samples).
        stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        samples = stored[0] if len(stored) == 1 else np.moveaxis(stored[..., 0], 0, -1)
        return _interpret(page, samples, channels, deep)


def _ends_early(page: tifffile.TiffPage, size: int) -> bool:
    pieces = zip(page.dataoffsets, page.databytecounts, strict=False)
    return any(offset + count > size for offset, count in pieces)


def _colour_channels(page: tifffile.TiffPage) -> int | None:
    if page.compression == COMPRESSION.OJPEG or page.compression in range(2, 5):
        return None
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG:
        return 3
    if _is_plain_ycbcr(page):
        return 3
    return _CHANNELS.get(page.photometric)


def _is_plain_ycbcr(page: tifffile.TiffPage) -> bool:
    """Uncompressed YCbCr, which Pillow 11 and 12 take for a file that is cut short."""
    form = page.photometric, page.compression, page.subsampling, page.bitspersample
    return form == (PHOTOMETRIC.YCBCR, COMPRESSION.NONE, (1, 1), 8)


def _interpret(page: tifffile.TiffPage, samples: Samples, channels: int, deep: bool) -> Raster:
    colours, alpha = samples[..., :channels], None
    extra = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNSPECIFIED
    if extra != EXTRASAMPLE.UNSPECIFIED and samples.shape[2] > channels:
        alpha = samples[..., channels]
    if colours.dtype.kind == "f" and page.nodata:
        colours = np.where(colours == page.nodata, np.nan, colours)
    if _is_plain_ycbcr(page):
        ycbcr = Image.frombytes("YCbCr", (page.imagewidth, page.imagelength), colours.tobytes())
        colours = np.asarray(ycbcr.convert("RGB"))
    white = None if deep else 2**page.bitspersample - 1
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        # Some writers put 8-bit colours in the 16-bit palette.
        palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        colours, white = palette.astype(np.uint8)[colours[..., 0].astype(np.uint16)], 255
    return Raster(
        colours,
        alpha,
        white,
        deep,
        inverted=page.photometric == PHOTOMETRIC.MINISWHITE,
        premultiplied=extra == EXTRASAMPLE.ASSOCALPHA,
        profile=page.iccprofile,
        orientation=int(page.tags.valueof("Orientation", 1)),
    )

"""From any stored colours to opaque sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from milviewer.data.images.depth import PixelScale, inferred_range, to_eight_bits
from milviewer.data.images.stacks import Raster

_MODES = {1: "L", 3: "RGB", 4: "CMYK"}


def raster_image(raster: Raster, scale: PixelScale) -> Image.Image:
    """The raster in eight bits, with its transparency."""
    levels = scale.range_for(raster.colours) if raster.high_depth else None
    if levels is None:
        levels = (0, raster.white) if raster.white else inferred_range(raster.colours)
    samples = to_eight_bits(raster.colours, *levels)
    if raster.inverted:
        samples = 255 - samples
    mode = _MODES[samples.shape[2]]
    if raster.alpha is not None and mode != "CMYK":
        opaque = raster.white or inferred_range(raster.alpha)[1]
        samples = np.dstack([samples, to_eight_bits(raster.alpha, 0, opaque)])
        mode += "a" if raster.premultiplied else "A"
    size = samples.shape[1], samples.shape[0]
    image = Image.frombytes(mode, size, np.ascontiguousarray(samples).data)
    return image.convert(mode.upper()) if mode.endswith("a") else image


def without_palette(image: Image.Image) -> Image.Image:
    """The image in a mode whose pixels can be averaged."""
    grey = image.mode in ("1", "L", "LA")
    if image.has_transparency_data:
        mode = "LA" if grey else "RGBA"
    elif image.mode in ("CMYK", "LAB"):
        mode = image.mode
    else:
        mode = "L" if grey else "RGB"
    return image if image.mode == mode else image.convert(mode)


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Apply the colour profile, and lay what is transparent on white."""
    alpha = None
    if image.mode in ("LA", "RGBA"):
        image, alpha = image.convert(image.mode[:-1]), image.getchannel("A")
    transform = _transform(profile, image.mode) if isinstance(profile, bytes) else None
    if transform is not None:
        image = transform.apply(image)
    elif image.mode != "RGB":
        image = image.convert("RGB")
    if alpha is None:
        return image
    page = Image.new("RGB", image.size, "white")
    page.paste(image, mask=alpha)
    return page


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """The ICC transform to sRGB. None if it is the identity, or the profile is unusable."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        # Without its one-pixel cache, a transform can serve many threads at once.
        transform = ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
    return None if mode == "RGB" and _changes_nothing(transform) else transform


def _changes_nothing(transform: ImageCms.ImageCmsTransform) -> bool:
    """Whether a transform is the identity, as most photos' are. It costs more than decoding."""
    steps = np.arange(0, 256, 15, dtype=np.uint8)
    cube = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(1, -1, 3)
    converted = np.asarray(transform.apply(Image.fromarray(cube)), dtype=np.int16)
    return bool(np.abs(converted - cube).max() <= 1)

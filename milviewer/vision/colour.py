"""CIE Lab, in which distances between colours are about as the eye sees them."""

import numpy as np

from milviewer.core.arrays import Floats, Pixels

_CODES = np.arange(256, dtype=np.float32) / 255
_LINEAR = np.where(_CODES > 0.04045, ((_CODES + 0.055) / 1.055) ** 2.4, _CODES / 12.92)
_TO_XYZ = np.array(
    [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0178, 0.1095, 0.8727]], dtype=np.float32
)
_TO_LAB = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]], dtype=np.float32)
_KNEE = 0.008856


def lab_planes(pixels: Pixels) -> Floats:
    """(3, rows, columns) float32. scikit-image's rgb2lab alone would double the time an image."""
    xyz = _TO_XYZ @ _LINEAR.take(pixels.reshape(-1, 3).T)
    lab: Floats = _TO_LAB @ (np.cbrt(np.maximum(xyz, _KNEE)) + 7.787 * np.minimum(xyz - _KNEE, 0))
    lab[0] -= 16
    return lab.reshape(3, *pixels.shape[:2])

"""Whether a paired difference is more than chance: a sign-flip test by whole groups."""

from statistics import NormalDist

import numpy as np

from milviewer.core.arrays import Floats, Ints

LEVEL = 0.05

_STEPS = 600
"""The largest group's gain is rounded to so many steps, unless all are small whole numbers."""
_MOST_TERMS = 5e6


def sign_flip_test(gains: Floats, groups: Ints) -> float:
    """The two-sided p-value of the summed gains, if each group's were as likely to be a loss.

    With groups of one, and gains of −1, 0 and 1, it is McNemar's exact test.
    """
    sums = np.bincount(groups, gains).round(9)
    if not (largest := np.abs(sums).max(initial=0)):
        return 1.0
    if largest > _STEPS or (sums % 1).any():
        sums *= _STEPS / largest
    steps = np.rint(sums).astype(np.int64)
    steps //= np.gcd.reduce(steps)
    sizes, counts = np.unique(np.abs(steps), return_counts=True)
    reach, observed = int(sizes @ counts), abs(int(steps.sum()))
    if reach * len(sizes) > _MOST_TERMS:  # So many groups sum to a normal distribution.
        return 2 * NormalDist().cdf(-observed / float(np.linalg.norm(steps)))
    # The sum's characteristic function is the product of each group's, which is a cosine.
    length = 1 << (2 * reach).bit_length()
    angles = 2 * np.pi * np.fft.rfftfreq(length)
    chances = np.fft.irfft((np.cos(angles[:, None] * sizes) ** counts).prod(axis=1), length)
    return float(np.clip(2 * chances[observed : reach + 1].sum(), 0, 1))

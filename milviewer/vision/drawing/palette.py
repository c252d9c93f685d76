"""The colours of classes and clusters."""

import colorsys
from typing import TypeAlias

Colour: TypeAlias = tuple[int, int, int]

# Six of Okabe and Ito's colours, without those that vanish on a light or a dark window. Then the
# four that lie farthest from the rest under simulated protanopia, deuteranopia and tritanopia.
_CLASSES: tuple[Colour, ...] = (
    (0, 114, 178),
    (230, 159, 0),
    (0, 158, 115),
    (204, 121, 167),
    (86, 180, 233),
    (213, 94, 0),
    (153, 51, 102),
    (187, 204, 153),
    (102, 136, 255),
    (68, 102, 68),
)
_GOLDEN = (5**0.5 - 1) / 2


def class_colour(index: int) -> Colour:
    """The first ten stay apart for colour-blind people; later ones differ as far as they can."""
    return _CLASSES[index] if index < len(_CLASSES) else cluster_colour(index)


def cluster_colour(index: int) -> Colour:
    """Any number of colours, with neighbours in the sequence far apart in hue and lightness."""
    lightness = (0.42, 0.62, 0.52)[index % 3]
    saturation = (0.65, 0.5)[index % 2]
    shares = colorsys.hls_to_rgb((0.58 + index * _GOLDEN) % 1, lightness, saturation)
    red, green, blue = (round(255 * share) for share in shares)
    return red, green, blue

"""The settings that decide which pixels a file gives."""

from dataclasses import dataclass

from milviewer.core.options import Checked, option

ALL, FIRST = "all", "first"


@dataclass(frozen=True)
class ReadingSettings(Checked):
    channels: str = option(
        ALL,
        str,
        "Channels",
        "Which channels of a picture count: all, first, or their numbers or names, as in 1, 3.",
    )
    slices: str = option(
        "max",
        str,
        "Z-stacks give",
        "The brightest value through all slices, or the first slice alone.",
        choices=(("max", "Their maximum"), (FIRST, "Their first slice")),
    )
    brightness: str = option(
        "quantiles",
        str,
        "Scale brightness by",
        "What becomes black and white in channels, and in pictures of more than 8 bits.",
        choices=(("quantiles", "Training set"), ("bits", "Bit depth")),
    )

    @property
    def first_page_only(self) -> bool:
        """Whether a TIFF is its first page as stored, with no regard to its other metadata."""
        return (self.channels, self.slices, self.brightness) == (FIRST, FIRST, "bits")

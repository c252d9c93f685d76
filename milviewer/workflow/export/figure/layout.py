"""Where each part of a figure lies. The one layout serves PNG, SVG and the preview."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from milviewer.core.phrases import percent
from milviewer.vision.drawing.evidence import AGAINST, tag_pixels
from milviewer.vision.drawing.palette import Colour, class_colour
from milviewer.workflow.export.figure.panels import (
    CROPS_OF_A_PATTERN,
    Explained,
    PatternPanel,
    PicturePanel,
)
from milviewer.workflow.export.figure.sheet import INK, SOFT_INK, WIDTH, Sheet
from milviewer.workflow.export.pattern_crops import Pattern

_MARGIN, _GAP = 6.0, 9.0
_ROOM = WIDTH - 2 * _MARGIN
_TITLE, _NAME, _SMALL = 9.0, 7.5, 6.0
"""Sizes of type."""
_BETWEEN_CROPS, _BETWEEN_PARTS = 1.5, 7.0
_PICTURES_HEIGHT = 260
"""For all their rows together, so that the usual figure fits on a page."""

_Colours = Callable[[str], Colour]


def lay_out(
    sheet: Sheet,
    classes: Sequence[str],
    patterns: PatternPanel | None,
    pictures: PicturePanel | None,
) -> float:
    """Gives the height. ``classes`` are in the order of their colours."""
    colours = {
        name: class_colour(index) for index, name in enumerate(dict.fromkeys(classes))
    }.__getitem__
    y, letters = _MARGIN, ("a", "b") if patterns and pictures else ("", "")
    if patterns:
        y = _title(sheet, letters[0], "What marks each class", y)
        y = _patterns(sheet, patterns, colours, y) + _GAP
    if pictures:
        y = _title(sheet, letters[1], "Why each picture got its class", y)
        y = _pictures(sheet, pictures, colours, y) + _GAP
    return y - _GAP + _MARGIN


def _title(sheet: Sheet, letter: str, title: str, y: float) -> float:
    sheet.text(letter, _MARGIN, y, _ROOM, _TITLE, bold=True)
    return y + sheet.text(title, _MARGIN + 12 * bool(letter), y, _ROOM, _TITLE, bold=True) + 4


def _grid(columns: int) -> tuple[list[float], float]:
    """Each column's left edge, and their width."""
    width = (_ROOM - _GAP * (columns - 1)) / columns
    return [_MARGIN + column * (width + _GAP) for column in range(columns)], width


def _class_name(sheet: Sheet, name: str, colour: Colour, x: float, y: float, width: float) -> float:
    indent = sheet.dot(colour, x, y, _NAME)
    return sheet.text(name, x + indent, y, width - indent, _NAME, 2, bold=True)


def _patterns(sheet: Sheet, panel: PatternPanel, colours: _Colours, y: float) -> float:
    names, count = list(panel.classes), max(1, *map(len, panel.classes.values()))
    columns = 4 if count == 2 else 5 if count == 1 and len(names) > 9 else 3
    (lefts, width), abreast = _grid(columns), columns // count
    for first in range(0, len(names), abreast):
        row = list(zip(names[first : first + abreast], range(0, columns, count), strict=False))
        block = count * (width + _GAP) - _GAP
        y += 1.5 + max(_class_name(sheet, n, colours(n), lefts[at], y, block) for n, at in row)
        heights, y = [], y + 2
        for name, at in row:
            sheet.rule(colours(name), lefts[at], y - 2.5, block)
            for left, pattern in zip(lefts[at:], panel.classes[name], strict=False):
                heights.append(_pattern(sheet, pattern, panel, left, y, width))
            if not panel.classes[name]:
                none = "No pattern was found."
                heights.append(sheet.text(none, lefts[at], y, block, _SMALL, colour=SOFT_INK))
        y += max(heights) + 5
    return y + sheet.text(panel.note, _MARGIN, y, _ROOM, _SMALL, 9, colour=SOFT_INK)


def _pattern(
    sheet: Sheet, pattern: Pattern, panel: PatternPanel, x: float, y: float, width: float
) -> float:
    crops = [(part, crop) for part in pattern.parts for crop in part.crops]
    gaps = [_BETWEEN_CROPS if a is b else _BETWEEN_PARTS for (a, _), (b, _) in pairwise(crops)]
    usual = (width - _BETWEEN_CROPS * (CROPS_OF_A_PATTERN - 1)) / CROPS_OF_A_PATTERN
    side, left = min(usual, (width - sum(gaps)) / max(1, len(crops))), x
    for (_, crop), gap in zip(crops, [*gaps, 0], strict=False):
        sheet.picture(crop, left, y, side)
        if gap == _BETWEEN_PARTS:
            sheet.text("+", left + side, y + side / 2 - 0.65 * _NAME, gap, _NAME, centred=True)
        left += side + gap
    height = usual + 1.5
    if any(names := [panel.cluster_names[part.cluster] for part in pattern.parts]):
        named = " + ".join(name or "unnamed" for name in names)
        height += sheet.text(named, x, y + height, width, _SMALL, 2)
    support = f"{percent(pattern.inside)} of class, {percent(pattern.outside)} of others"
    return height + sheet.text(support, x, y + height, width, _SMALL, 2, colour=SOFT_INK)


def _pictures(sheet: Sheet, panel: PicturePanel, colours: _Colours, y: float) -> float:
    pictures = panel.pictures
    shapes = [one.pixels.shape[0] / one.pixels.shape[1] for one in pictures]
    columns = 5 if len(pictures) > 12 else 3 if len(pictures) in (1, 2, 3, 5, 6, 9) else 4
    (lefts, width), rows = _grid(columns), -(-len(pictures) // columns)
    tallest = min(1.25 * width, max(0.75 * width, _PICTURES_HEIGHT / rows))
    for first in range(0, len(pictures), columns):
        row = list(zip(lefts, pictures[first:], shapes[first:], strict=False))
        height = min(tallest, width * max(own for _, _, own in row))
        for left, one, own in row:
            fitted = min(width, height / own)
            sheet.picture(one.pixels, left, y + height - fitted * own, fitted)
        y += height + 2
        y += 6 + max(_caption(sheet, one, colours, left, y, width) for left, one, _ in row)
    return _key(sheet, panel, y)


def _caption(
    sheet: Sheet, one: Explained, colours: _Colours, x: float, y: float, width: float
) -> float:
    answer = f"{one.label}, {percent(one.confidence)}"
    height = _class_name(sheet, answer, colours(one.label), x, y, width)
    shares = ", ".join(percent(place.share) for place in one.story.places)
    lines = (
        (f"but labelled {one.truth}" * (one.truth not in (None, one.label)), 2, INK),
        ("unlike anything in training" * one.unfamiliar, 1, INK),
        (f"evidence: {shares}" if shares else "no place stands out", 2, INK),
        (one.name, 1, SOFT_INK),
        (f"by {one.model}", 2, SOFT_INK),
    )
    for text, most, colour in lines:
        height += sheet.text(text, x, y + height, width, _SMALL, most, colour=colour)
    return height


def _key(sheet: Sheet, panel: PicturePanel, y: float) -> float:
    keys = {
        "1": "A place that speaks for the answer, the strongest first. A bolder outline and a "
        "darker rest mean more evidence."
    }
    if any(one.story.doubt for one in panel.pictures):
        keys[AGAINST] = "A place that speaks against the answer, with a dashed outline."
    for tag, meaning in keys.items():
        sheet.picture(tag_pixels(tag, 64), _MARGIN, y - 0.3, 8)
        y += sheet.text(meaning, _MARGIN + 11, y, _ROOM - 11, _SMALL, 3, colour=SOFT_INK) + 2
    note = (
        "Under each picture: the answer with its probability, and each place's share of the "
        f"decision. {panel.note}"
    )
    return y + sheet.text(note, _MARGIN, y, _ROOM, _SMALL, 9, colour=SOFT_INK)

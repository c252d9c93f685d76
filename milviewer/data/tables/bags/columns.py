"""Which columns of a bag table hold the bag, the label and the features."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import median_high

from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import listed, quoted
from milviewer.data.layout_settings import overrule
from milviewer.data.tables.columns import (
    BAG_WORDS,
    FILE_WORDS,
    GROUP_WORDS,
    LABEL_HINTS,
    LABEL_WORDS,
    SPLIT_WORDS,
    find_column,
    heading_key,
)
from milviewer.data.tables.numbers import as_number
from milviewer.data.tables.rows import HEAD_ROWS, Row

# A slide lies within a patient, so the finer unit is the bag.
_BAG_HINTS = (
    *(word for word in FILE_WORDS if not word.startswith(("id", "name"))),
    *("sample", "sampleid", *GROUP_WORDS[::-1], "case", "caseid", "name", "id"),
)
_HEADINGS = frozenset((*BAG_WORDS, *_BAG_HINTS, *LABEL_WORDS))
_NOT_FEATURES = frozenset(
    (*BAG_WORDS, *LABEL_WORDS, *GROUP_WORDS, *SPLIT_WORDS, "id", "index", "unnamed0", "row")
) | {f"instance{ending}" for ending in ("", "id", "index", "name", "label", "class")}
_METADATA = re.compile(r"^(Image_)?Metadata_")
_CELLPROFILER = re.compile(
    r"(?i:(object|image|table)[ _]?number)|(^|_)(Metadata_|Parent_|Group_(Index|Number|Length))"
    r"|TrackObjects_Label"
)
_OBJECT_ID = re.compile(
    r"(object|obj|cell|nucleus|roi|particle|spot|region|segment|patch|tile|track|row)"
    r"(id|number|num|no|nr|index|idx|label)?"
)
_MEANT_AS_NUMBER = re.compile(r"\W{0,3}\d[\d.,' ]*\D{0,6}|#.*|n/?a|null|none|\?|-", re.IGNORECASE)
_IF_LABELS = "If it labels images, open their folder and choose it as the label table (--labels)."
FORM = "Give the table a header such as bag,label,f1,f2"


@dataclass(frozen=True)
class BagColumns:
    header: Row | None
    width: int
    bag: int
    label: int | None
    features: tuple[int, ...]
    group: int | None = None
    by_position: bool = False
    """Whether bag and label were taken from the first two columns, with no heading to say so."""
    words: tuple[int, ...] = ()
    """Columns that are left out because the first rows hold no number in them."""
    notes: tuple[str, ...] = ()


def find_bag_columns(
    path: Path, head: list[Row], conventions: bool
) -> tuple[BagColumns, list[Row]]:
    """Read the first rows of a table. Returns its columns, and those rows that are data."""
    header, data = _split_header(head)
    if not data:
        raise MilviewerError(f"{path} has no rows of numbers. {FORM}, and a row for each instance.")
    width = _width(header) if header else median_high(map(_width, data))
    named = _named_columns(path, header, data, width, conventions) if header else None
    if named is None and width < 3:
        raise MilviewerError(
            f"{path} is no bag table: it needs columns for the bag, the label and the features. "
            f"{_IF_LABELS}"
        )
    features = tuple(range(2, width))
    return named or BagColumns(header, width, 1, 0, features, by_position=True), data


def _split_header(head: list[Row]) -> tuple[Row | None, list[Row]]:
    """The header and the data. Of the rows above the numbers, it has the most known headings."""
    if not head:
        return None, []
    width = median_high(len(row.filled) for row in head)
    header, most, first = None, 0, 0
    for position, row in enumerate(head[:HEAD_ROWS]):
        known = _known_headings(row, head[position + 1 :])
        is_title = len(row.filled) < min(3, width) and as_number(row.filled[0]) is None
        if is_title and header is None:
            first = position + 1
        elif not known and not _could_be_headings(row, head[position + 1 :]):
            break
        elif known >= most:
            header, most, first = row, known, position + 1
    return header, head[first:]


def _known_headings(row: Row, below: list[Row]) -> int:
    """How many cells are known headings. One that recurs in its column is a value instead."""
    return sum(
        heading_key(cell) in _HEADINGS
        and not any(later.cell(column) == cell and later.cells != row.cells for later in below)
        for column, cell in enumerate(row.cells)
    )


def _could_be_headings(row: Row, below: list[Row]) -> bool:
    if below and below[0].cells[:2] == row.cells[:2]:
        return False
    # pandas numbers the columns that have no names.
    counting = len(row.filled) > 5 and row.filled == list(map(str, range(len(row.filled))))
    return counting or all(as_number(cell) is None for cell in row.filled)


def _width(row: Row) -> int:
    return max(column for column, cell in enumerate(row.cells) if cell.strip()) + 1


def _named_columns(
    path: Path, header: Row, data: Sequence[Row], width: int, conventions: bool
) -> BagColumns | None:
    bag = _bag_column(path, header, data)
    if bag is None:
        return None
    headings = [heading_key(header.cell(column)) for column in range(width)]
    bookkeeping = _bookkeeping(header, data, bag) if conventions else set()
    group = find_column(path, header, GROUP_WORDS, {bag, *bookkeeping})
    # Where a bag holds several slides, "slide" is no group.
    if group is not None and headings[group] != "group" and not _one_for_each(data, bag, group):
        group = None
    label = _label_column(path, header, data, bag, group)
    if label is None and bookkeeping:
        tags = Row(header.number, [_METADATA.sub("", cell) for cell in header.cells])
        label = find_column(
            path, tags, (*LABEL_WORDS, *LABEL_HINTS), set(range(width)) - bookkeeping
        )
    rest = {column for column in range(width) if column not in (bag, label, group)}
    # pandas and R write row numbers under an empty heading.
    unused = {c for c in rest if headings[c] in _NOT_FEATURES or (c == 0 and not header.cell(0))}
    words = {column for column in rest - unused if _holds_words(data, column)}
    counters = sorted(bookkeeping & rest - words)
    features = tuple(sorted(rest - unused - words - bookkeeping))
    if not features:
        raise MilviewerError(f"{path} has no columns of numbers. {_IF_LABELS}")
    notes = [
        f"The column {quoted(header.cell(column))} was read as the {role}: to use another, call "
        f"it “{role}”."
        for role, column in (("bag", bag), ("label", label), ("group", group))
        if column is not None and headings[column] != role
    ]
    others = sorted((unused - bookkeeping) | words)
    if left_out := [header.cell(column) or f"column {column + 1}" for column in others]:
        notes.append(f"These columns are not read as features: {listed(left_out)}.")
    if counters:
        notes.append(
            f"Columns that only number or tag the rows are not features, here "
            f"{listed([header.cell(column) for column in counters])}: to learn from them, "
            f"{overrule('table_conventions')}."
        )
    return BagColumns(
        header, width, bag, label, features, group, words=tuple(sorted(words)), notes=tuple(notes)
    )


def _bookkeeping(header: Row, data: Sequence[Row], bag: int) -> set[int]:
    """The columns in which a measuring tool numbers or tags its objects."""

    def identifies_rows(column: int) -> bool:
        """A count of cells, unlike a cell's number, may be the same twice in a bag."""
        keys = {(row.cell(bag), row.cell(column)) for row in data}
        return len({name for name, _ in keys}) < len(keys) == len(data) and all(
            number.isdecimal() for _, number in keys
        )

    return {
        column
        for column, cell in enumerate(map(str.strip, header.cells))
        if _CELLPROFILER.search(cell)
        or (_OBJECT_ID.fullmatch(heading_key(cell)) and identifies_rows(column))
    }


def _label_column(
    path: Path, header: Row, data: Sequence[Row], bag: int, group: int | None
) -> int | None:
    """The label column: by its heading, or else the only likely one with one value a bag."""
    if (label := find_column(path, header, LABEL_WORDS, {bag})) is not None:
        return label
    headings = [heading_key(cell) for cell in header.cells]
    if "y" in headings and "x" not in headings:  # Beside "x", it is a coordinate.
        return headings.index("y")
    likely = [
        column
        for column, heading in enumerate(headings)
        if column not in (bag, group)
        and heading not in _NOT_FEATURES
        and heading != "y"
        and (heading in LABEL_HINTS or _holds_words(data, column))
        and _one_for_each(data, bag, column)
    ]
    return likely[0] if len(likely) == 1 else None


def _bag_column(path: Path, header: Row, data: Sequence[Row]) -> int | None:
    bag = find_column(path, header, BAG_WORDS)
    if bag is None:
        ids = (c for c, cell in enumerate(header.cells) if heading_key(cell).endswith("bagid"))
        bag = next(ids, None)
    if bag is None:
        bag = find_column(path, header, _BAG_HINTS)
    if bag is not None or (label := find_column(path, header, LABEL_WORDS)) is None:
        return bag
    # Under any other heading, the ids stand beside the label, or first, and come in runs.
    bag = int(label == 0)
    runs = sum(1 for _ in groupby(row.cell(bag) for row in data))
    if runs < len(data) * 0.75 or _holds_words(data, bag):
        return bag
    raise MilviewerError(f"{path}, row {header.number}: no column is called “bag”. {FORM}.")


def _holds_words(data: Sequence[Row], column: int) -> bool:
    """Whether a column is text. Numbers with units and missing-value marks are not text."""
    cells = {row.cell(column) for row in data} - {""}
    if any(as_number(cell) is not None for cell in cells):
        return False
    return not cells or not all(map(_MEANT_AS_NUMBER.fullmatch, cells))


def _one_for_each(data: Sequence[Row], bag: int, column: int) -> bool:
    pairs = {(row.cell(bag), row.cell(column)) for row in data}
    return all(value for _, value in pairs) and len(pairs) == len({name for name, _ in pairs})

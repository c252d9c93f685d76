"""Which columns of a bag table hold the bag, the label and the features."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_high

from milviewer.core.errors import MilviewerError
from milviewer.data.columns import (
    BAG_WORDS,
    FILE_WORDS,
    GROUP_WORDS,
    LABEL_WORDS,
    SPLIT_WORDS,
    find_column,
    word_of,
)
from milviewer.data.names import listed, quoted
from milviewer.data.numbers import as_number
from milviewer.data.tables import HEAD_ROWS, Row

_NOT_FEATURES = frozenset(
    (*BAG_WORDS, *LABEL_WORDS, *GROUP_WORDS, *SPLIT_WORDS, "id", "index", "unnamed0", "row")
) | {f"instance{ending}" for ending in ("", "id", "index", "name", "label", "class")}
_MEANT_AS_NUMBER = re.compile(r"\W{0,3}\d[\d.,' ]*\D{0,6}|#.*|n/?a|null|none|\?|-", re.IGNORECASE)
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


def find_bag_columns(path: Path, head: list[Row]) -> tuple[BagColumns, list[Row]]:
    """Read the first rows of a table. Returns its columns, and those rows that are data."""
    header, data = _split_header(head)
    if not data:
        raise MilviewerError(f"{path} has no rows of numbers. {FORM}, and a row for each instance.")
    width = _width(header) if header else median_high(map(_width, data))
    named = _named_columns(path, header, data, width) if header else None
    if named is None and width < 3:
        raise MilviewerError(
            f"{path} is no bag table: it needs columns for the bag, the label and the features. "
            "If it labels images, open their folder and choose it as the label table (--labels)."
        )
    if named is None and header and find_column(path, header, LABEL_WORDS) not in (None, 0, 1):
        raise MilviewerError(f"{path}, row {header.number}: no column is called “bag”. {FORM}.")
    features = tuple(range(2, width))
    return named or BagColumns(header, width, 1, 0, features, by_position=True), data


def _split_header(head: list[Row]) -> tuple[Row | None, list[Row]]:
    if not head:
        return None, []
    width = median_high(len(row.filled) for row in head)
    header = None
    for position, row in enumerate(head[:HEAD_ROWS]):
        filled = row.filled
        numbers = sum(as_number(cell) is not None for cell in filled)
        counting = filled == [str(column) for column in range(len(filled))] and len(filled) > 3
        if len(filled) < min(3, width) and as_number(filled[0]) is None:
            continue  # A title, or a note on the export.
        if _names_bags(row) and not (header and _names_bags(header) and numbers):
            header = row
        elif header and _names_bags(header):
            return header, head[position:]
        elif numbers == 0 or (counting and position == 0):
            header = row
        else:
            return header, head[position:]
    return header, []


def _names_bags(row: Row) -> bool:
    words = {word_of(cell) for cell in row.cells}
    return not words.isdisjoint(BAG_WORDS) and (
        not words.isdisjoint(LABEL_WORDS)
        or all(as_number(cell) is None for cell in row.cells[:2])
        or "0" in words
        and "1" in words
        and "2" in words
        and word_of(row.filled[0]) in BAG_WORDS
    )


def _width(row: Row) -> int:
    return max(column for column, cell in enumerate(row.cells) if cell.strip()) + 1


def _named_columns(path: Path, header: Row, data: Sequence[Row], width: int) -> BagColumns | None:
    bag = find_column(path, header, BAG_WORDS)
    if bag is None:
        bag = next((c for c in range(width) if word_of(header.cell(c)).endswith("bagid")), None)
    if bag is None:
        bag = find_column(path, header, (*FILE_WORDS, *GROUP_WORDS[::-1], "sample", "case"))
    if bag is None:
        return None
    headings = [word_of(header.cell(column)) for column in range(width)]
    # Beside "x", "y" is a coordinate.
    label = find_column(path, header, LABEL_WORDS if "x" in headings else (*LABEL_WORDS, "y"))
    group = find_column(path, header, GROUP_WORDS, {bag})
    rest = [column for column in range(width) if column not in (bag, label, group)]
    words = [column for column in rest if _holds_words(data, column)]
    notes = []
    if label is None and len(fitting := [c for c in words if _one_for_each(data, bag, c)]) == 1:
        label = fitting[0]
        rest.remove(label)
        notes.append(f"The column {quoted(header.cell(label))} was read as the label.")
    # pandas and R write row numbers under an empty heading.
    unused = {c for c in rest if headings[c] in _NOT_FEATURES or (c == 0 and not header.cell(0))}
    words = [column for column in words if column in rest and column not in unused]
    features = tuple(sorted(set(rest) - unused - set(words)))
    if not features:
        raise MilviewerError(
            f"{path} has no columns of numbers. If it labels images, open their folder and "
            "choose it as the label table (--labels)."
        )
    if left_out := [header.cell(c) or f"column {c + 1}" for c in sorted({*unused, *words})]:
        notes.append(f"These columns are not read as features: {listed(left_out)}.")
    if group is not None:
        notes.append(f"The column {quoted(header.cell(group))} gives the groups.")
    return BagColumns(header, width, bag, label, features, group, False, tuple(words), tuple(notes))


def _holds_words(data: Sequence[Row], column: int) -> bool:
    """Numbers with units, and the marks for missing ones, are faults to report: not words."""
    cells = (row.cell(column) for row in data)
    return all(as_number(cell) is None and not _MEANT_AS_NUMBER.fullmatch(cell) for cell in cells)


def _one_for_each(data: Sequence[Row], bag: int, column: int) -> bool:
    pairs = {(row.cell(bag), row.cell(column)) for row in data}
    return all(value for _, value in pairs) and len(pairs) == len({name for name, _ in pairs})

"""Weka's multiple-instance ARFF: a bag's id, its instances, and its class last."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import quoted
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.tables.bags.columns import BagColumns
from milviewer.data.tables.bags.instances import read_instances
from milviewer.data.tables.rows import Row
from milviewer.data.tables.text_files import decoded, read_content

# SciPy's reader takes no string ids, and names no row in its errors.
_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_VALUE = re.compile(rf"""\s*+({_QUOTED}|[^,'"%]*+)\s*+(,|%.*|$)""")
_WEIGHT = re.compile(r"\{[\d.]+\}")


@dataclass(frozen=True)
class _Declared:
    names: list[str]
    """The id, each feature, and the class if there is one."""
    relational: bool
    labelled: bool


def read_arff(path: Path, progress: Progress) -> Dataset:
    """Read the relational form, or the flat one with a row for each instance."""
    text, notes = decoded(path, read_content(path))
    stripped = enumerate(map(str.strip, text), 1)
    lines = ((number, line) for number, line in stripped if line and not line.startswith("%"))
    declared = _read_header(path, lines)
    width = len(declared.names)
    label = width - 1 if declared.labelled else None
    columns = BagColumns(
        Row(0, declared.names), width, 0, label, tuple(range(1, label or width)), notes=notes
    )
    return read_instances(path, columns, _instance_rows(path, lines, declared), progress)


def _read_header(path: Path, lines: Iterator[tuple[int, str]]) -> _Declared:
    names: list[str] = []
    opened: list[int] = []
    closed = 0
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if line.lower().startswith("@end"):
            closed = len(names)
        elif attribute := _ATTRIBUTE.fullmatch(line):
            if attribute[2].lower().startswith("relational"):
                opened.append(len(names))
            else:
                names.append(_unquoted(attribute[1]))
    else:
        raise MilviewerError(f"{path} has no @data line: it is not ARFF, or it is cut short.")
    if opened == [1] and closed > 1 and len(names) - closed <= 1:
        return _Declared(names, relational=True, labelled=len(names) > closed)
    if not opened and len(names) > 2 and re.search("bag|molecule|id$", names[0], re.IGNORECASE):
        return _Declared(names, relational=False, labelled=True)
    raise MilviewerError(
        f"{path} does not declare bags. Its attributes should be the bag's id, one relational "
        "attribute with the features, and the class."
    )


def _instance_rows(
    path: Path, lines: Iterator[tuple[int, str]], declared: _Declared
) -> Iterator[Row]:
    width = len(declared.names)
    seen: dict[str, int] = {}
    for number, line in lines:
        values = _values(path, number, line)
        _check_count(path, number, values, 2 + declared.labelled if declared.relational else width)
        if declared.labelled and values[-1] == "?":
            values[-1] = ""
        if not declared.relational:
            yield Row(number, values)
            continue
        if seen.setdefault(values[0], number) != number:
            raise MilviewerError(
                f"{path}, row {number}: bag {quoted(values[0])} is also in row {seen[values[0]]}. "
                "Give each bag an id of its own."
            )
        for instance in values[1].strip().split("\n"):
            features = instance.split(",")
            _check_count(path, number, features, width - 1 - declared.labelled)
            yield Row(number, [values[0], *features, *values[2:]])


def _values(path: Path, number: int, line: str) -> list[str]:
    if line.startswith("{"):
        raise MilviewerError(
            f"{path}, row {number}: sparse rows are not read. Convert them with Weka's "
            "SparseToNonSparse filter."
        )
    values, position = [], 0
    while match := _VALUE.match(line, position):
        values.append(match[1].strip())
        if match[2] != ",":
            return [_unquoted(value) for value in values if not _WEIGHT.fullmatch(value)]
        position = match.end()
    raise MilviewerError(
        f"{path}, row {number}, column {len(values) + 1}: a quotation mark is not closed. "
        "Correct the row, or copy the file again if it is cut short."
    )


def _check_count(path: Path, number: int, values: list[str], expected: int) -> None:
    if len(values) != expected:
        raise MilviewerError(
            f"{path}, row {number}: there are {len(values)} values where the header declares "
            f"{expected}. Correct the row."
        )


def _unquoted(value: str) -> str:
    if not value.startswith(("'", '"')):
        return value
    escapes = {"n": "\n", "r": "\r", "t": "\t"}
    return re.sub(r"\\(.)", lambda escape: escapes.get(escape[1], escape[1]), value[1:-1])

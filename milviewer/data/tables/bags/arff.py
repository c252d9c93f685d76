"""Weka's multiple-instance ARFF: a bag's id, its instances and its class."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import quoted
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.layout_settings import overrule
from milviewer.data.tables.bags.columns import BagColumns
from milviewer.data.tables.bags.instances import read_instances
from milviewer.data.tables.columns import BAG_WORDS, LABEL_WORDS, heading_key
from milviewer.data.tables.rows import Row
from milviewer.data.tables.text_files import decoded, read_content

# SciPy's reader takes no string ids, and names no row in its errors.
_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_END = r"\s*+,?\s*+(?:\{\s*[\d.eE+-]+\s*\}\s*)?(?:%.*)?$"  # A weight, and a comment.
_VALUE = re.compile(rf"""\s*+({_QUOTED}|[^,'"%{{]*+)(?:{_END}|\s*+(,))""")
_SPACED_VALUE = re.compile(rf"""\s*+({_QUOTED}|[^,'"%{{\s]*+)(?:{_END}|(\s*+,|\s++))""")
_BAG_ID = re.compile("bag|molecule|id$", re.IGNORECASE)


class _Attribute(NamedTuple):
    name: str
    nominal: bool
    inner: list[str] | None = None
    """The features in a relational attribute."""


@dataclass(frozen=True)
class _Declared:
    attributes: list[_Attribute]
    bag: int
    label: int | None
    relation: int | None

    @cached_property
    def features(self) -> list[int]:
        """In the flat form, the attributes that are features."""
        return [i for i in range(len(self.attributes)) if i not in (self.bag, self.label)]


def read_arff(path: Path, conventions: bool, progress: Progress) -> Dataset:
    """Read the relational form, or the flat one with a row for each instance."""
    text, notes = decoded(path, read_content(path))
    stripped = enumerate(map(str.strip, text), 1)
    lines = ((number, line) for number, line in stripped if line and not line.startswith("%"))
    declared = _declared(path, _read_header(path, lines), conventions)
    attributes, label = declared.attributes, declared.label
    features = [
        name for i in declared.features for name in attributes[i].inner or [attributes[i].name]
    ]
    names = [attributes[declared.bag].name, *features]
    if label is not None:
        names.append(attributes[label].name)
        if declared.relation is None and label != len(attributes) - 1:
            notes += (
                f"The attribute {quoted(names[-1])} is read as the class: to take the last one, "
                f"{overrule('table_conventions')}.",
            )
    last = None if label is None else len(names) - 1
    columns = BagColumns(
        Row(0, names), len(names), 0, last, tuple(range(1, len(features) + 1)), notes=notes
    )
    rows = _instance_rows(path, lines, declared)
    return read_instances(path, columns, rows, progress, sort=False)


def _read_header(path: Path, lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    inner: list[str] | None = None
    for _, line in lines:
        if line.lower().startswith("@data"):
            return attributes
        if line.lower().startswith("@end"):
            inner = None
        elif attribute := _ATTRIBUTE.fullmatch(line):
            name, kind = _unquoted(attribute[1]), attribute[2].lower()
            if kind.startswith("relational"):
                inner = []
                attributes.append(_Attribute(name, False, inner))
            elif inner is None:
                attributes.append(_Attribute(name, kind.startswith("{")))
            else:
                inner.append(name)
    raise MilviewerError(f"{path} has no @data line: it is not ARFF, or it is cut short.")


def _declared(path: Path, attributes: list[_Attribute], conventions: bool) -> _Declared:
    """Which attributes are the id, the class and the bag. ARFF itself does not say."""
    plain = [i for i, one in enumerate(attributes) if one.inner is None]
    relations = [i for i, one in enumerate(attributes) if one.inner]
    called = [i for i in plain if conventions and heading_key(attributes[i].name) in LABEL_WORDS]
    ids = [i for i in plain if i not in called]
    ids.sort(key=lambda i: not conventions or heading_key(attributes[i].name) not in BAG_WORDS)
    if len(relations) == 1 and len(attributes) - 1 == len(plain) <= 2 and ids:
        return _Declared(
            attributes, ids[0], next((i for i in plain if i != ids[0]), None), *relations
        )
    if len(plain) == len(attributes) > 2 and ids and _BAG_ID.search(attributes[ids[0]].name):
        nominal = [i for i in ids[1:] if conventions and attributes[i].nominal]
        label = (called or (nominal if len(nominal) == 1 else plain))[-1]
        if label != ids[0]:
            return _Declared(attributes, ids[0], label, None)
    raise MilviewerError(
        f"{path} does not declare bags. Its attributes should be the bag's id, one relational "
        "attribute with the features, and the class."
    )


def _instance_rows(
    path: Path, lines: Iterator[tuple[int, str]], declared: _Declared
) -> Iterator[Row]:
    """Rows of the id, the features and the class, in that order."""
    seen: dict[str, int] = {}
    for number, line in lines:
        values = _values(path, number, line, len(declared.attributes))
        bag = values[declared.bag]
        label = [] if declared.label is None else [values[declared.label]]
        label = [""] if label == ["?"] else label
        if declared.relation is None:
            yield Row(number, [bag, *(values[i] for i in declared.features), *label])
            continue
        if seen.setdefault(bag, number) != number:
            raise MilviewerError(
                f"{path}, row {number}: bag {quoted(bag)} is also in row {seen[bag]}. "
                "Give each bag an id of its own."
            )
        count = len(declared.attributes[declared.relation].inner or ())
        for instance in values[declared.relation].strip().split("\n"):
            features = instance.split(",")
            if len(features) != count or instance.endswith("}"):
                features = _values(path, number, instance, count)
            yield Row(number, [bag, *features, *label])


def _values(path: Path, number: int, line: str, count: int) -> list[str]:
    if line.startswith("{"):
        raise MilviewerError(
            f"{path}, row {number}: sparse rows are not read. Convert them with Weka's "
            "SparseToNonSparse filter."
        )
    # Weka separates values with white space too, but people write it inside names as well.
    found = [_split(line, _VALUE), None]
    if found[0] is None or len(found[0]) != count:
        found[1] = _split(line, _SPACED_VALUE)
    if values := next((one for one in found if one and len(one) == count), None):
        return values
    if values := found[1] or found[0]:
        fault = f"there are {len(values)} values where the header declares {count}. Correct the row"
    else:
        fault = "a quotation mark is not closed. Correct the row, or copy the file again"
    raise MilviewerError(f"{path}, row {number}: {fault}.")


def _split(line: str, value: re.Pattern[str]) -> list[str] | None:
    """A line's values without its weight; None if the pattern does not reach its end."""
    values, position = [], 0
    while match := value.match(line, position):
        values.append(match[1].strip())
        if match[2] is None:
            return [_unquoted(value) for value in values]
        position = match.end()
    return None


def _unquoted(value: str) -> str:
    if not value.startswith(("'", '"')):
        return value
    escapes = {"n": "\n", "r": "\r", "t": "\t"}
    return re.sub(r"\\(.)", lambda escape: escapes.get(escape[1], escape[1]), value[1:-1])

"""Cells that hold several labels, which would make a class of each combination."""

import ast
import re
from collections import Counter
from collections.abc import Iterable

_LIST = re.compile(r"""\[\s*(["'\d].*)?\]|\{\s*["']choices["'].*\}""", re.DOTALL)
_SEPARATORS = re.compile(r"\s*(?:[;|]|(?<!\d),|,(?!\d+$)|(?<=,\d),)\s*")


def listed_labels(cell: str) -> list[str] | None:
    """The labels in a cell such as ["a", "b"], or Label Studio's {"choices": ["a", "b"]}."""
    if not _LIST.fullmatch(cell):
        return None
    try:
        value = ast.literal_eval(cell)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None
    labels = value.get("choices") if isinstance(value, dict) else value
    return list(map(str, labels)) if isinstance(labels, list) else None


def combinations_among(labels: Iterable[str], plural_heading: bool) -> set[str]:
    """Those labels that are several labels in one, judged by the others in their column.

    "leaf rust" is one label, and so is "rotten apple" beside "apple". "rust scab" is two where
    both also stand alone, or where the same additions recur in a column of tags.
    """
    distinct = set(labels)
    punctuated = {label: frozenset(filter(None, _SEPARATORS.split(label))) for label in distinct}
    spaced = {label: frozenset(label.split()) for label in distinct}
    barred = {
        label
        for label, parts in punctuated.items()
        if len(parts) > 1 and re.search("[;|]", label) and (plural_heading or parts & distinct)
    }
    return barred | _combinations(punctuated, True) | _combinations(spaced, plural_heading)


def _combinations(parts_of: dict[str, frozenset[str]], additions_count: bool) -> set[str]:
    known = set(parts_of.values())
    additions = {
        label: [part for part in parts if parts - {part} in known]
        for label, parts in parts_of.items()
        if len(parts) > 1
    }
    uses = Counter(part for added in additions.values() for part in added)
    # Tags pile up, as in "a", "a b" and "a b c"; a class has one qualifier at most.
    extended = {parts_of[label] for label, added in additions.items() if added}
    piled = any(parts_of[label] - {p} in extended for label in additions for p in additions[label])
    return {
        label
        for label, added in additions.items()
        if all(frozenset([part]) in known for part in parts_of[label])
        or ((additions_count or piled) and any(uses[part] > 1 for part in added))
    }

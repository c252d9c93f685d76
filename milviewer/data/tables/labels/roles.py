"""Which columns of a label table hold the label, the group and the split."""

from typing import NamedTuple

from milviewer.data.tables.columns import (
    FILE_WORDS,
    GROUP_WORDS,
    LABEL_HINTS,
    LABEL_WORDS,
    heading_key,
    truth_of,
)
from milviewer.data.tables.matching.image_tables import ImageTable

BEFORE_ACCEPTING, NO_LABEL = "before_accepting", "(no class)"
"""The exported column that marks accepted predictions, and its word for no earlier label."""

_NOT_LABELS = frozenset((*FILE_WORDS, "", "index", "unnamed0", "note", "notes", "comment"))
_EXCLUDED_WORDS = ("excluded", "exclude")

# What tools write, by tool. These count only with the setting table_conventions.
_BOOKKEEPING = frozenset(
    (
        *("annotationid", "annotator", "createdat", "updatedat", "leadtime"),  # Label Studio
        *("agreement", "completedby", "taskid", "project"),
        *("rootfolder", "datetime", "date", "time", "deleteflag", "imagequality"),  # Timelapse
        *("width", "height", "mask", "maskpath", "url", "imageurl"),  # Manifests
        *("remark", "remarks", "comments", "description"),
    )
)
_TOOL_LABELS = (
    *("choice", "choices"),  # Label Studio
    *("commonname", "scientificname"),  # Wildlife Insights, Camtrap DP
    *("findinglabels", "isupgrade"),  # Kaggle
)
_TOOL_GROUPS = ("caseid", "case", "sequenceid", "seqid")  # CLAM, camera traps


class Roles(NamedTuple):
    label: int | None
    group: int | None
    split: int | None
    excluded: int | None
    before_accepting: int | None
    rest: list[int]
    """The other columns that hold something. With no ``label``, each may mark a class."""


def find_roles(table: ImageTable, conventions: bool) -> Roles:
    label, excluded = table.column_called(LABEL_WORDS), table.column_called(_EXCLUDED_WORDS)
    before = table.column_called([heading_key(BEFORE_ACCEPTING)])
    others = [c for c in range(table.width) if c not in (table.key.column, label, excluded, before)]
    if conventions:
        others = [column for column in others if column not in table.side_columns]
        if label is None and _is_one_hot(table, others):
            return Roles(None, None, None, excluded, before, others)
    splits = [column for column in others if table.names_splits(column)]
    # With no other column to hold the labels, "train" is a vehicle.
    if label is None and table.header is None and len(others) == 1:
        splits = []
    others = [column for column in others if column not in splits]
    if table.header is None:
        label, group = _by_position(table, _without_folders(table, others))
    else:
        group = table.column_called((*GROUP_WORDS, *_TOOL_GROUPS) if conventions else GROUP_WORDS)
        unused = _NOT_LABELS | _BOOKKEEPING if conventions else _NOT_LABELS
        others = [c for c in others if heading_key(table.header.cell(c)) not in unused]
        hints = (*_TOOL_LABELS, *LABEL_HINTS) if conventions else LABEL_HINTS
        if label is None and (hinted := table.column_called(hints)) in others:
            label = hinted
    rest = [c for c in others if c not in (label, group) and any(table.cells(c))]
    if label is not None or len(rest) > 1:
        rest = [column for column in rest if column not in table.key.folder_columns]
    if label is None and len(rest) == 1:
        label = rest.pop()
    return Roles(label, group, splits[0] if len(splits) == 1 else None, excluded, before, rest)


def _without_folders(table: ImageTable, columns: list[int]) -> list[int]:
    """The columns less those of folders, which hold the labels only if no other could."""
    return [column for column in columns if column not in table.key.folder_columns] or columns


def _is_one_hot(table: ImageTable, columns: list[int]) -> bool:
    """Whether the columns are one-hot classes, even if one is called "defect" or "mouse"."""
    if table.header is None or len(columns) < 2:
        return False
    marks = [[truth_of(row.cell(column)) for column in columns] for row in table.rows]
    single = sum(row.count(True) == 1 for row in marks)
    return all(None not in row for row in marks) and 10 * single >= 9 * len(marks)


def _by_position(table: ImageTable, others: list[int]) -> tuple[int | None, int | None]:
    """The label and group columns of a table with no header: the two beside the file name."""
    filled = [column for column in others if any(table.cells(column))]
    after = [column for column in others if column > table.key.column]
    if not set(after) & set(filled):
        after = [column for column in reversed(others) if column < table.key.column]
    # A fourth column leaves it open what the others mean.
    if not after or len(set(after) & set(filled)) > 2:
        return None, None
    return after[0], after[1] if len(after) > 1 else None

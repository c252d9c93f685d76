"""What a table's columns are called, and how the names in them are spelt."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import count_of, listed, quoted
from milviewer.data.names import composed
from milviewer.data.tables.csv_output import unescape_formula
from milviewer.data.tables.rows import Row


def _words(text: str) -> tuple[str, ...]:
    """Each word and its usual forms, the likeliest first."""
    endings = ("", "s", "name", "names", "id", "ids", "no", "number", "index", "idx")
    return tuple(word + ending for word in text.split() for ending in endings)


FILE_WORDS = _words(
    "path filepath imagepath imgpath relativepath file imagefile image img fname photo picture "
    "datei fichier archivo bild bag name id"
)
FOLDER_WORDS = _words(
    "relativepath relpath folder subfolder directory dir subdir path ordner dossier"
)
LABEL_WORDS = _words(
    "baglabel label classlabel imagelabel truelabel correctedlabel bagclass class trueclass "
    "groundtruth category target diagnosis species klasse classe clase kategorie categorie "
    "categoria etiqueta etiquette"
)
GROUP_WORDS = _words(
    "group gruppe groupe grupo patient subject participant donor animal mouse individual plant "
    "specimen lesion slide batch"
)
SPLIT_WORDS = _words("split set subset partition fold")
LABEL_HINTS = _words(
    "dx disease defect condition phenotype genotype treatment grade stage breed variety status "
    "outcome result annotation tag type gt y"
)
"""Headings that could also be a feature's, and so count only where no better one is found."""
BAG_WORDS = _words("bag molecule")

_TRUTHS = dict.fromkeys(("true", "yes", "y", "x", "1", "wahr", "vrai", "verdadero"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "n", "", "0", "falsch", "faux", "falso"), False)
_INVISIBLE = " \0\u200b\ufeff"
_FAILED_FORMULA = re.compile(r"#(N/A|NV|REF!|VALUE!|NAME\?|DIV/0!)")
_WHOLE_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]{0,14})([.,]0+)?|-?[0-9]\.[0-9]+[eE]\+[01][0-9]")


def heading_key(heading: str) -> str:
    """A heading without case, accents, spaces or punctuation: "File name" is "filename"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", heading).casefold()))


def find_column(
    path: Path, header: Row, words: Sequence[str], taken: Collection[int | None] = ()
) -> int | None:
    """The column with the likeliest of these headings."""
    columns = defaultdict(list)
    for column, heading in enumerate(header.cells):
        if column not in taken:
            columns[heading_key(heading)].append(column)
    found = next((columns[word] for word in words if word in columns), None)
    if found is not None and len(found) > 1:
        raise MilviewerError(
            f"{path}, row {header.number}: columns {found[0] + 1} and {found[1] + 1} are both "
            f"called {quoted(header.cell(found[0]))}. Rename or remove one."
        )
    return None if found is None else found[0]


def place(path: Path, row: int, column: int, header: Row | None) -> str:
    """Where a cell is, for a message."""
    heading = header.cell(column) if header else ""
    return f"{path}, row {row}, column {column + 1}" + (f" ({quoted(heading)})" if heading else "")


def check_width(path: Path, row: Row, width: int) -> None:
    """Refuse a row with extra cells: a separator inside a value has shifted the rest."""
    if len(row.cells) > width and any(map(str.strip, row.cells[width:])):
        raise MilviewerError(
            f"{path}, row {row.number}: there is a value beyond column {width}, the table's last. "
            "Remove it, or put quotation marks around values that hold the separator."
        )


def clean_values(cells: Iterable[str], as_numbers: bool = True) -> list[str | None]:
    """A column of labels, groups or ids, with one spelling for each.

    An empty cell or a failed formula is None.
    "NA" and "007" stay as they are, but "1.0" is "1" where the column counts in whole numbers.
    """
    cells = list(cells)
    texts = {cell: _tidy(cell) for cell in set(cells)}
    distinct = set(texts.values()) - {""} if as_numbers else set()
    wholes = {text: whole for text in distinct if (whole := _whole(text)) is not None}
    if len(wholes) < len(distinct):
        wholes = {text: whole for text, whole in wholes.items() if whole in distinct}
    tidy = {cell: wholes.get(text, text) or None for cell, text in texts.items()}
    return [tidy[cell] for cell in cells]


def truth_of(cell: str) -> bool | None:
    """Whether a cell says yes or no, or None if it says neither. An empty one says no."""
    text = _tidy(cell).casefold()
    return _TRUTHS.get(text if text in _TRUTHS else _whole(text) or text)


def spelling_notes(labels: Iterable[str | None]) -> list[str]:
    """Notes on labels that differ only in case. They stay apart: "Aa" and "aa" are genotypes."""
    alike = defaultdict(list)
    for label in sorted(filter(None, set(labels))):
        alike[unicodedata.normalize("NFKC", label).casefold().rstrip(".")].append(label)
    slips = [listed(spellings) for spellings in alike.values() if len(spellings) > 1]
    if not slips:
        return []
    more = f", and {count_of(len(slips) - 3, 'such set')} more," if slips[3:] else ""
    return [
        f"The labels {'; '.join(slips[:3])}{more} are read as separate classes: if they are one, "
        "spell them alike."
    ]


def _tidy(cell: str) -> str:
    text = cell.strip().strip(_INVISIBLE)
    return "" if _FAILED_FORMULA.fullmatch(text) else composed(unescape_formula(text))


def _whole(text: str) -> str | None:
    if not _WHOLE_NUMBER.fullmatch(text):
        return None
    number = float(text.replace(",", "."))
    return str(int(number)) if number.is_integer() else None

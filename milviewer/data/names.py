"""Ordering and comparing the names that people give to files, folders and columns."""

import re
import unicodedata
from collections.abc import Iterable

_DIGITS = re.compile(r"[0-9]+")
_SPLIT = re.compile(
    r"(?:(?:seg|img|images?|data|dataset)[ _-])?"
    r"(?:(?P<train>train(?:ing)?)|(?P<val>val(?:id(?:ation|ate)?)?|dev)|(?P<test>test(?:ing)?))"
    r"(?:[ _-]?(?:set|data|dataset|images?|imgs|\d+))?",
    re.IGNORECASE,
)


def composed(text: str) -> str:
    """The NFC form of the text: macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", text)


def natural_key(name: str) -> tuple[str, str]:
    """Sorts img2 before img10, whatever the case, and a folder's files together."""
    padded = _DIGITS.sub(lambda digits: digits[0].zfill(20), composed(name).casefold())
    return padded.replace("/", "\0"), name


def naturally_sorted(names: Iterable[str]) -> list[str]:
    return sorted(names, key=natural_key)


def split_named(name: str) -> str | None:
    """Which of "train", "val" and "test" a folder's name or a cell means, if any."""
    match = _SPLIT.fullmatch(name)
    return match.lastgroup if match else None

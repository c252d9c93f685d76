"""Formats numbers, names and lists for messages."""

import re
import shlex
import sys
from collections.abc import Sequence


def count_of(count: int, noun: str) -> str:
    plural = "es" if noun.endswith(("s", "ch")) else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def percent(share: float, decimals: int = 0) -> str:
    return f"{100 * share:.{decimals}f} %"


def span(low: float, high: float) -> str:
    """An interval of shares, with decimals enough to tell its ends apart."""
    decimals = 0 if high - low >= 0.03 else 1 if high - low >= 0.002 else 2
    return f"{100 * low:.{decimals}f} to {percent(high, decimals)}"


def signed(value: float) -> str:
    return f"{value:+z.2f}".replace("-", "−")


def figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def listing(items: Sequence[str], at_most: int = 6) -> str:
    """'a, b and c', cut short where there are many."""
    if len(items) > at_most:
        items = [*items[: at_most - 1], f"{len(items) - at_most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def listed(names: Sequence[str], at_most: int = 6) -> str:
    """A `listing` of users' names, each `quoted`."""
    return listing([*map(quoted, names[:at_most]), *names[at_most:]], at_most)


def quoted(text: str) -> str:
    """Users' text for a one-line message."""
    line = "".join(char if char.isprintable() else "�" for char in " ".join(text[:400].split()))
    return f"“{line if len(line) <= 80 else line[:79] + '…'}”"


def encodable(text: str) -> str:
    """The text with the bytes of a file name that are not UTF-8 spelt out as escapes."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def command_line(words: Sequence[str]) -> str:
    """A command as it is typed into this system's shell."""
    if sys.platform != "win32":
        return shlex.join(words)
    # cmd.exe keeps single quotes. subprocess.list2cmdline would leave & and ( bare.
    return " ".join(
        word if re.fullmatch(r"[\w+=:./\\-]+", word) else '"' + word.replace('"', '""') + '"'
        for word in words
    )

"""How a setting describes itself, so that one table feeds the window, ``--set`` and the docs."""

import difflib
from dataclasses import dataclass, field, fields
from typing import Any

from milviewer.core.errors import MilviewerError

AUTO = "auto"
NONE = "none"
_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


@dataclass(frozen=True)
class Option:
    """One setting. Where the default is None, milviewer chooses the value from the data."""

    default: Any
    kind: type
    label: str
    help: str
    choices: tuple[tuple[str, str], ...] = ()
    """Each allowed value, with its name in plain words."""
    bounds: tuple[float, float] | None = None
    unset: str = AUTO
    """The word for a default of None."""
    names_class: bool = False
    """Whether the value is a class's name as typed, or else `AUTO` or `NONE`."""

    @property
    def allowed(self) -> str:
        """The values that it takes, as a phrase."""
        if self.choices:
            return ", ".join(value for value, _ in self.choices)
        if self.names_class:
            return f"a class's name, {AUTO} or {NONE}"
        if self.kind is str:
            return f"{self.default}, or names or numbers with commas between them"
        if self.bounds is None:
            return "true or false"
        number = "a whole number" if self.kind is int else "a number"
        automatic = f", or {self.unset}" if self.default is None else ""
        return f"{number} from {self.bounds[0]} to {self.bounds[1]}{automatic}"

    def spelt(self, value: object) -> str:
        """A value as it is typed."""
        if value is None:
            return self.unset
        return value if isinstance(value, str) else str(value).lower()

    def read(self, key: str, value: object) -> Any:
        """A typed or programmed value as this option's kind, or an error that names ``key``."""
        text = str(value).strip().lower()
        if self.default is None and text in (self.unset, NONE):
            return None
        if self.names_class and text:
            return text if text in (AUTO, NONE) else str(value).strip()
        if self.kind is bool and text in _TRUTHS:
            return _TRUTHS[text]
        if text in dict(self.choices):
            return text
        if self.kind is str and not self.choices:
            items = value if isinstance(value, list | tuple) else str(value).split(",")
            words = [word for item in items if (word := str(item).strip())]
            if value is not None and words:
                return text if text in ("all", "first") else ",".join(words)
        if self.bounds is not None:
            try:
                number = float(text)
            except ValueError:
                number = float("nan")
            if self.bounds[0] <= number <= self.bounds[1] and self.kind(number) == number:
                return self.kind(number)
        raise MilviewerError(f"The setting {key} cannot be {value!r}: use {self.allowed}.")


def option(default: Any, kind: type, label: str, help: str, **limits: Any) -> Any:
    """Declare a field of a settings dataclass."""
    return field(default=default, metadata={"option": Option(default, kind, label, help, **limits)})


def options_of(settings: Any) -> dict[str, Option]:
    """The options of a settings dataclass, by key."""
    return {item.name: item.metadata["option"] for item in fields(settings)}


def unknown_key(key: str, known: list[str]) -> MilviewerError:
    close = difflib.get_close_matches(key, known, n=1)
    remedy = f"did you mean {close[0]}?" if close else f"use one of {', '.join(known)}."
    return MilviewerError(f"There is no setting {key!r}: {remedy}")


class Checked:
    """Base of a frozen settings dataclass: every value is read through its option."""

    def __post_init__(self) -> None:
        for key, described in options_of(self).items():
            object.__setattr__(self, key, described.read(key, getattr(self, key)))

"""Results as Markdown tables, and figures judged against their targets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

Row = Sequence[str]
Unit = Callable[[float], str]


@dataclass(frozen=True)
class Table:
    title: str
    header: Row
    rows: Sequence[Row]
    method: str = ""

    def __str__(self) -> str:
        widths = [max(3, *map(len, cells)) for cells in zip(self.header, *self.rows, strict=True)]
        lines = [
            f"| {' | '.join(map(str.ljust, row, widths))} |"
            for row in (self.header, ["-" * width for width in widths], *self.rows)
        ]
        return "\n\n".join(filter(None, (f"## {self.title}", "\n".join(lines), self.method)))


def side_by_side(title: str, columns: Mapping[str, Mapping[str, str]], method: str) -> Table:
    """Each column gives its cells by the names of their rows, and may lack some."""
    names = dict.fromkeys(
        name for cells in sorted(columns.values(), key=len)[::-1] for name in cells
    )
    rows = [(name, *(cells.get(name, "") for cells in columns.values())) for name in names]
    return Table(title, ("", *columns), rows, method)


def targets(title: str, rows: Sequence[Row], method: str = "") -> Table:
    """A table of rows from `at_least`, `at_most` and `noted`."""
    return Table(title, ("", "measured", "target", ""), rows, method)


def at_least(what: str, value: float, bound: float, unit: Unit) -> Row:
    return what, unit(value), f"≥ {unit(bound)}", "met" if value >= bound else "**missed**"


def at_most(what: str, value: float, bound: float, unit: Unit) -> Row:
    return what, unit(value), f"≤ {unit(bound)}", "met" if value <= bound else "**missed**"


def noted(what: str, value: float, unit: Unit) -> Row:
    """A figure with no target of its own."""
    return what, unit(value), "", ""


def percent(share: float) -> str:
    return f"{100 * share:.1f} %"


def decimals(value: float) -> str:
    return f"{value:.3f}"


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def times(ratio: float) -> str:
    return f"{ratio:.1f}×"


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.2f} GB"


def a_second(rate: float) -> str:
    return f"{rate:.0f} a second"

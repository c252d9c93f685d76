"""The curve of what is caught against false alarms, as a line in a unit square."""

from dataclasses import dataclass

from milviewer.workflow.evaluation.trade_off import trade_offs
from milviewer.workflow.pipeline.stages import Evaluated

_MOST_CURVES = 12
_CHOICES = (0.9, 0.95, 0.98)


@dataclass(frozen=True)
class TradeOffFigure:
    name: str
    points: str
    """SVG points with x and y from 0 to 100."""
    tested: tuple[float, float]
    """Where the model stood in the test, on the same scale."""
    auc: float | None
    choices: list[str]


def trade_off_figures(study: Evaluated) -> list[TradeOffFigure]:
    return [
        TradeOffFigure(
            one.name,
            " ".join("{},{}".format(*_placed(*point)) for point in zip(*one.curve, strict=True)),
            _placed(*one.as_tested),
            one.auc,
            list(dict.fromkeys(map(one.words, _CHOICES))),
        )
        for one in trade_offs(study)[:_MOST_CURVES]
    ]


def _placed(alarms: float, caught: float) -> tuple[float, float]:
    return round(100 * float(alarms), 1), round(100 * (1 - float(caught)), 1)

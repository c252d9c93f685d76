"""The settings of the normal class."""

from dataclasses import dataclass

from milviewer.core.options import AUTO, Checked, option


@dataclass(frozen=True)
class NormalSettings(Checked):
    normal: str = option(
        AUTO,
        str,
        "Normal class",
        "The class in which nothing is to be found. Automatic takes the only class, or one with a "
        "usual name such as good or healthy.",
        names_class=True,
    )
    catch: float | None = option(
        None,
        float,
        "Share to catch",
        "The share of not-normal pictures that must not pass as normal, such as 0.98. "
        "A higher share costs more false alarms.",
        bounds=(0.01, 0.999),
        unset="off",
    )

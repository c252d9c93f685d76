"""Every setting of a run, reachable by one flat key."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from milviewer.core.options import Checked, option, options_of, unknown_key
from milviewer.data.images.settings import ReadingSettings
from milviewer.data.layout_settings import LayoutSettings
from milviewer.learning.anomaly.settings import NormalSettings
from milviewer.learning.settings import LearningSettings
from milviewer.vision.regions.settings import RegionSettings


@dataclass(frozen=True)
class EvaluationSettings(Checked):
    folds: int | None = option(
        None,
        int,
        "Folds",
        "Into how many parts cross-validation splits the images. "
        "Automatic uses your test folder if there is one, and otherwise 5.",
        bounds=(2, 100),
    )
    holdout: float = option(
        0.0,
        float,
        "Share held out",
        "Tests once on this share of the images instead of cross-validating. 0 is off.",
        bounds=(0.0, 0.95),
    )
    repeats: int = option(
        1, int, "Repeats", "How many times to split anew, for a steadier score.", bounds=(1, 100)
    )
    group_copies: bool = option(
        True,
        bool,
        "Group near-copies",
        "Stops a photo from being tested on a model that has seen its near-copy. "
        "Exact copies always stay together.",
    )


@dataclass(frozen=True)
class Settings:
    reading: ReadingSettings = field(default_factory=ReadingSettings)
    regions: RegionSettings = field(default_factory=RegionSettings)
    learning: LearningSettings = field(default_factory=LearningSettings)
    normal: NormalSettings = field(default_factory=NormalSettings)
    evaluation: EvaluationSettings = field(default_factory=EvaluationSettings)
    layout: LayoutSettings = field(default_factory=LayoutSettings)

    def flat(self) -> dict[str, Any]:
        """Each setting's value by its key."""
        return {key: value for part in asdict(self).values() for key, value in part.items()}

    def changed(self, values: Mapping[str, object]) -> "Settings":
        """These settings with some values, typed or programmed, in place of the present ones."""
        for key in values.keys() - OPTIONS.keys():
            raise unknown_key(key, list(OPTIONS))
        parts = {
            name: replace(getattr(self, name), **{k: v for k, v in values.items() if k in options})
            for name, options in SECTIONS.items()
        }
        return Settings(**parts)


SECTIONS = {name: options_of(part) for name, part in vars(Settings()).items()}
OPTIONS = {key: described for options in SECTIONS.values() for key, described in options.items()}

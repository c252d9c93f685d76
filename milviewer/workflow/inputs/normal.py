"""Which class is the normal one, and what a model of it alone calls everything else."""

import re
from collections.abc import Sequence

from milviewer.core.options import AUTO, NONE

FEWEST_ALONE = 4
"""Normal images that a model needs, if it has no other class."""
_UNUSUAL = "unusual"
_USUAL_NAMES = re.compile(
    r"good|ok|okay|healthy|normal|negative|neg|nominal|pass|intact|undamaged|uninfected"
    r"|(no|non|not) ?(defects?|defective|findings?|diseased?|damaged?)|defect ?free"
)


def normal_class(setting: str, classes: Sequence[str]) -> str | None:
    """The one of ``classes`` that the setting means. None if it means none, or several."""
    if setting == NONE:
        return None
    if setting in classes and setting != AUTO:
        return setting
    if setting != AUTO:
        meant = [name for name in classes if name.casefold() == setting.casefold()]
    elif len(classes) == 1:
        meant = list(classes)
    else:
        meant = list(filter(is_usual_name, classes))
    return meant[0] if len(meant) == 1 else None


def is_usual_name(name: str) -> bool:
    """Whether a name usually means normal. Case, digits and punctuation do not count."""
    return bool(_USUAL_NAMES.fullmatch(" ".join(re.findall(r"[^\W\d_]+", name.casefold()))))


def with_unusual(normal: str) -> tuple[str, str]:
    """The classes of a model that knows the normal class alone."""
    return normal, _UNUSUAL if normal != _UNUSUAL else f"not {normal}"

"""Which class is the normal one."""

import re
from collections.abc import Sequence

from milviewer.core.options import AUTO, NONE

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
        meant = [name for name in classes if _USUAL_NAMES.fullmatch(_words(name))]
    return meant[0] if len(meant) == 1 else None


def _words(name: str) -> str:
    """Without the number and the punctuation of a name such as ``0_No-defect``."""
    return " ".join(re.findall(r"[^\W\d_]+", name.casefold()))

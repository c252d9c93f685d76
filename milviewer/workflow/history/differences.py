"""What differs between two runs' settings, edits and data, in words."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from milviewer.core.phrases import count_of, listing
from milviewer.workflow.history.run import Run
from milviewer.workflow.settings import OPTIONS

_VERBS = {
    "ignored": ("Ignored", "Stopped ignoring"),
    "switched_off": ("Switched off", "Switched on"),
    "marks": ("Made", "Removed"),
}
"""For making each kind of correction, and for taking it back."""


def differences(before: Run, after: Run) -> list[str]:
    """What would turn one run into the other. Renaming a class changes no result, so is not one."""
    return [*_settings(before, after), *_corrections(before, after), *_data(before, after)]


def _settings(before: Run, after: Run) -> Iterator[str]:
    old = before.settings.flat()
    for key, value in after.settings.flat().items():
        if value != old[key]:
            yield f"{key} {OPTIONS[key].spelt(old[key])} → {OPTIONS[key].spelt(value)}"


def _corrections(before: Run, after: Run) -> Iterator[str]:
    old, new = Counter(before.corrections), Counter(after.corrections)
    for action, verbs in _VERBS.items():
        made, undone = (
            [one.name for one in changed.elements() if one.action == action]
            for changed in (new - old, old - new)
        )
        if action == "marks":
            sizes = zip(verbs, (len(made), len(undone)), strict=True)
            yield from (f"{verb} {count_of(size, 'mark')}" for verb, size in sizes if size)
            continue
        # A later correction can take some of an earlier one's examples away.
        both = [name for name in made if name in undone]
        alone = ([name for name in side if name not in both] for side in (made, undone))
        for verb, names in zip((*verbs, "Changed the examples of"), (*alone, both), strict=True):
            if names:
                yield f"{verb} {listing(list(dict.fromkeys(names)), 4)}"


def _data(before: Run, after: Run) -> Iterator[str]:
    found = before.find(after.images)
    shared, earlier = found >= 0, found[found >= 0]
    was, now = before.classes_in(after)[before.labels[earlier]], after.labels[shared]
    counts = {
        "Labelled": ((was != now) & (was == -1)).sum(),
        "Relabelled": ((was != now) & (was != -1)).sum(),
        "Excluded": (after.excluded[shared] & ~before.excluded[earlier]).sum(),
        "Took back": (before.excluded[earlier] & ~after.excluded[shared]).sum(),
        "Added": after.used[~shared].sum(),
        "Removed": np.delete(before.used, earlier).sum(),
    }
    noun = "bag" if after.unit == "bag" else "image"
    yield from (f"{verb} {count_of(int(n), noun)}" for verb, n in counts.items() if n)
    if before.method != after.method and before.settings.evaluation == after.settings.evaluation:
        yield f"Tested by {after.method}"

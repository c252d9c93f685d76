"""What the folders above each image mean: its split, its class and its group."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from milviewer.core.phrases import encodable, listed, quoted
from milviewer.data.names import composed, natural_key, split_named

Trail: TypeAlias = tuple[str, ...]
"""The folders that lead to an image."""

_UNLABELLED = frozenset({"unlabelled", "unlabeled"})
# A rare class that lies in one group is no reason to let all the other classes leak.
_SHARE_OF_CLASSES_TO_SPLIT = 0.9


@dataclass(frozen=True)
class Layout:
    labels: tuple[str | None, ...]
    groups: tuple[str | None, ...] | None
    splits: tuple[str | None, ...] | None
    split_notes: tuple[str, ...]
    class_notes: tuple[str, ...]


def read_layout(names: Sequence[str]) -> Layout:
    """Read the paths of all images together, since one path alone is ambiguous."""
    folders = [name.rpartition("/")[0] for name in names]
    trails = {folder: _trail(folder) for folder in dict.fromkeys(folders)}
    split_notes: list[str] = []
    class_notes: list[str] = []

    trails, wrappers = _unwrapped(trails)
    if wrappers:
        class_notes.append(
            f"{quoted('/'.join(wrappers))} only wraps other folders: it is no class."
        )
    splits, trails = _take_splits(trails, split_notes, class_notes)
    trails = {folder: () if _is_unlabelled(trail) else trail for folder, trail in trails.items()}
    groups = _groups(trails, splits, Counter(folders), class_notes)

    labels = tuple(trails[folder][0] if trails[folder] else None for folder in folders)
    if 0 < (unlabelled := labels.count(None)) < len(labels):
        class_notes.append(f"Images in no class folder are unlabelled: {unlabelled:,}.")
    return Layout(
        labels,
        tuple(groups.get(folder) for folder in folders) if groups else None,
        tuple(splits.get(folder) for folder in folders) if splits else None,
        tuple(split_notes),
        tuple(class_notes),
    )


def _trail(folder: str) -> Trail:
    return tuple(composed(encodable(folder)).split("/")) if folder else ()


def _is_unlabelled(trail: Trail) -> bool:
    return not trail or trail[0].casefold().strip("_ ") in _UNLABELLED


def _tops(trails: Iterable[Trail]) -> set[str]:
    return {trail[0] for trail in trails if not _is_unlabelled(trail)}


def _unwrapped(trails: dict[str, Trail]) -> tuple[dict[str, Trail], list[str]]:
    """Drop each leading folder that is alone at its level and holds further folders."""
    wrappers: list[str] = []
    while len(tops := _tops(trails.values())) == 1:
        inner = {key: () if _is_unlabelled(trail) else trail[1:] for key, trail in trails.items()}
        if not _tops(inner.values()):
            break
        wrappers += tops
        trails = inner
    return trails, wrappers


def _take_splits(
    trails: dict[str, Trail], split_notes: list[str], class_notes: list[str]
) -> tuple[dict[str, str], dict[str, Trail]]:
    """Each folder's split, and the trails without it."""
    tops = _tops(trails.values())
    named = {top: split for top in tops if (split := split_named(top))}
    others = sorted(tops - named.keys(), key=natural_key)
    nested = any(len(trail) > 1 and trail[0] in named for trail in trails.values())
    inner = {top: _tops(t[1:] for t in trails.values() if t[:1] == (top,)) for top in named}
    held_out = named and "train" not in named.values()
    if held_out and all(inner[top].intersection(others) for top in named):
        split_notes.append(
            f"The class folders inside {listed(sorted(named))} are held out, and those beside "
            "them are for training."
        )
        splits = {key: named.get(t[0], "train") for key, t in trails.items() if t}
        inside = {key: trail[1:] for key, trail in trails.items() if trail and trail[0] in named}
        return splits, trails | inside
    # Beside "car" and "bus", a folder of pictures named "train" is a class.
    if len(set(named.values())) > 1 and (nested or not others):
        split_notes.append(f"The folders {listed(sorted(named))} are splits, not classes.")
        if others:
            class_notes.append(f"Images beside the splits, in {listed(others)}, are unlabelled.")
        splits = {
            key: named[trail[0]] for key, trail in trails.items() if trail and trail[0] in named
        }
        return splits, dict.fromkeys(trails, ()) | _inside_splits(trails, named)

    labelled = {key: trail for key, trail in trails.items() if not _is_unlabelled(trail)}
    splits = {
        key: s for key, trail in labelled.items() if trail[1:] and (s := split_named(trail[1]))
    }
    if len(splits) == len(labelled) and len(set(splits.values())) > 1:
        split_notes.append("The train, val and test folders inside the classes are splits.")
        return splits, trails | {key: trail[:1] + trail[2:] for key, trail in labelled.items()}
    return {}, trails


def _inside_splits(trails: dict[str, Trail], named: dict[str, str]) -> dict[str, Trail]:
    """The trails below the split folders, without wrappers as in train/train/ or test/images/."""
    result: dict[str, Trail] = {}
    classes: set[str] = set()
    for top in sorted(named, key=lambda top: (named[top] != "train", top)):
        inside = {key: trail[1:] for key, trail in trails.items() if trail[:1] == (top,)}
        while len(tops := _tops(inside.values())) == 1 and _is_wrapper(tops.pop(), classes):
            inside = {key: () if _is_unlabelled(t) else t[1:] for key, t in inside.items()}
        classes |= _tops(inside.values())
        result |= inside
    return result


def _is_wrapper(name: str, classes: set[str]) -> bool:
    generic = name.casefold() in ("images", "imgs", "img", "data", "unknown", "all")
    return name not in classes and (generic or split_named(name) is not None)


def _groups(
    trails: dict[str, Trail], splits: dict[str, str], sizes: Counter[str], notes: list[str]
) -> dict[str, str]:
    """Each deeper folder's group, at the first depth that leaves enough to split."""
    deepest = max(map(len, trails.values()), default=0)
    for depth in range(2, deepest + 1):
        # The class is no part of the name: one patient may have images in two classes.
        groups = {key: "/".join(trail[1:depth]) for key, trail in trails.items() if trail[1:]}
        if _enough_to_split(trails, groups, sizes) and not _recur_across(splits, groups):
            notes.append(
                f"The folders inside the classes are read as {len(set(groups.values())):,} "
                "groups: evaluation keeps each group's images on one side."
            )
            return groups
    if deepest > 1:
        notes.append(
            "The folders inside the classes are not read as groups, since that would leave too "
            "little to split: their images simply belong to the class."
        )
    return {}


def _recur_across(splits: dict[str, str], groups: dict[str, str]) -> bool:
    """Folders that mostly stand on both sides of the user's own split are kinds, not patients."""
    trained = {group for key, group in groups.items() if splits.get(key) == "train"}
    held_out = {group for key, group in groups.items() if splits.get(key) in ("val", "test")}
    return 2 * len(trained & held_out) > len(trained) > 0


def _enough_to_split(trails: dict[str, Trail], groups: dict[str, str], sizes: Counter[str]) -> bool:
    named: defaultdict[str, set[str]] = defaultdict(set)
    loose: Counter[str] = Counter()
    for key, trail in trails.items():
        if key in groups:
            named[trail[0]].add(groups[key])
        elif trail:
            loose[trail[0]] += sizes[key]
    classes = _tops(trails.values())
    splittable = sum(len(named[name]) + loose[name] >= 2 for name in classes)
    return splittable >= _SHARE_OF_CLASSES_TO_SPLIT * len(classes)

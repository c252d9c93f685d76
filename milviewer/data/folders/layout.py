"""What the folders above each image mean: its split, its class and its group."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from milviewer.core.phrases import encodable, listed, quoted
from milviewer.data.names import composed, natural_key, split_named

Parts: TypeAlias = tuple[str, ...]
"""The components of a folder's path, from the root down."""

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
    parts = {folder: _path(folder) for folder in dict.fromkeys(folders)}
    split_notes: list[str] = []
    class_notes: list[str] = []

    parts, wrappers = _unwrapped(parts)
    if wrappers:
        class_notes.append(
            f"{quoted('/'.join(wrappers))} only wraps other folders: it is no class."
        )
    splits, parts = _take_splits(parts, split_notes, class_notes)
    parts = {folder: () if _is_unlabelled(path) else path for folder, path in parts.items()}
    groups = _groups(parts, splits, Counter(folders), class_notes)

    labels = tuple(parts[folder][0] if parts[folder] else None for folder in folders)
    if 0 < (unlabelled := labels.count(None)) < len(labels):
        class_notes.append(f"Images in no class folder are unlabelled: {unlabelled:,}.")
    return Layout(
        labels,
        tuple(groups.get(folder) for folder in folders) if groups else None,
        tuple(splits.get(folder) for folder in folders) if splits else None,
        tuple(split_notes),
        tuple(class_notes),
    )


def _path(folder: str) -> Parts:
    return tuple(composed(encodable(folder)).split("/")) if folder else ()


def _is_unlabelled(path: Parts) -> bool:
    return not path or path[0].casefold().strip("_ ") in _UNLABELLED


def _tops(parts: Iterable[Parts]) -> set[str]:
    return {path[0] for path in parts if not _is_unlabelled(path)}


def _unwrapped(parts: dict[str, Parts]) -> tuple[dict[str, Parts], list[str]]:
    """Drop each leading folder that is alone at its level and holds further folders."""
    wrappers: list[str] = []
    while len(tops := _tops(parts.values())) == 1:
        inner = {key: () if _is_unlabelled(path) else path[1:] for key, path in parts.items()}
        if not _tops(inner.values()):
            break
        wrappers += tops
        parts = inner
    return parts, wrappers


def _take_splits(
    parts: dict[str, Parts], split_notes: list[str], class_notes: list[str]
) -> tuple[dict[str, str], dict[str, Parts]]:
    """Each folder's split, and the parts without it."""
    tops = _tops(parts.values())
    named = {top: split for top in tops if (split := split_named(top))}
    others = sorted(tops - named.keys(), key=natural_key)
    nested = any(len(path) > 1 and path[0] in named for path in parts.values())
    inner = {top: _tops(t[1:] for t in parts.values() if t[:1] == (top,)) for top in named}
    held_out = named and "train" not in named.values()
    if held_out and all(inner[top].intersection(others) for top in named):
        split_notes.append(
            f"The class folders inside {listed(sorted(named))} are held out, and those beside "
            "them are for training."
        )
        splits = {key: named.get(t[0], "train") for key, t in parts.items() if t}
        inside = {key: path[1:] for key, path in parts.items() if path and path[0] in named}
        return splits, parts | inside
    # Beside "car" and "bus", a folder of pictures named "train" is a class.
    if len(set(named.values())) > 1 and (nested or not others):
        split_notes.append(f"The folders {listed(sorted(named))} are splits, not classes.")
        if others:
            class_notes.append(f"Images beside the splits, in {listed(others)}, are unlabelled.")
        splits = {key: named[path[0]] for key, path in parts.items() if path and path[0] in named}
        return splits, dict.fromkeys(parts, ()) | _inside_splits(parts, named)

    labelled = {key: path for key, path in parts.items() if not _is_unlabelled(path)}
    splits = {key: s for key, path in labelled.items() if path[1:] and (s := split_named(path[1]))}
    if len(splits) == len(labelled) and len(set(splits.values())) > 1:
        split_notes.append("The train, val and test folders inside the classes are splits.")
        return splits, parts | {key: path[:1] + path[2:] for key, path in labelled.items()}
    return {}, parts


def _inside_splits(parts: dict[str, Parts], named: dict[str, str]) -> dict[str, Parts]:
    """The parts below the split folders, without wrappers as in train/train/ or test/images/."""
    result: dict[str, Parts] = {}
    classes: set[str] = set()
    for top in sorted(named, key=lambda top: (named[top] != "train", top)):
        inside = {key: path[1:] for key, path in parts.items() if path[:1] == (top,)}
        while len(tops := _tops(inside.values())) == 1 and _is_wrapper(tops.pop(), classes):
            inside = {key: () if _is_unlabelled(t) else t[1:] for key, t in inside.items()}
        classes |= _tops(inside.values())
        result |= inside
    return result


def _is_wrapper(name: str, classes: set[str]) -> bool:
    generic = name.casefold() in ("images", "imgs", "img", "data", "unknown", "all")
    return name not in classes and (generic or split_named(name) is not None)


def _groups(
    parts: dict[str, Parts], splits: dict[str, str], sizes: Counter[str], notes: list[str]
) -> dict[str, str]:
    """Each deeper folder's group, at the first depth that leaves enough to split."""
    deepest = max(map(len, parts.values()), default=0)
    for depth in range(2, deepest + 1):
        # The class is no part of the name: one patient may have images in two classes.
        groups = {key: "/".join(path[1:depth]) for key, path in parts.items() if path[1:]}
        if _enough_to_split(parts, groups, sizes) and not _recur_across(splits, groups):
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


def _enough_to_split(parts: dict[str, Parts], groups: dict[str, str], sizes: Counter[str]) -> bool:
    named: defaultdict[str, set[str]] = defaultdict(set)
    loose: Counter[str] = Counter()
    for key, path in parts.items():
        if key in groups:
            named[path[0]].add(groups[key])
        elif path:
            loose[path[0]] += sizes[key]
    classes = _tops(parts.values())
    splittable = sum(len(named[name]) + loose[name] >= 2 for name in classes)
    return splittable >= _SHARE_OF_CLASSES_TO_SPLIT * len(classes)

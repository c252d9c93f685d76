"""What the folders above each image mean: its split, its class and its group."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from milviewer.core.phrases import encodable, listed, quoted
from milviewer.data.layout_settings import overrule
from milviewer.data.names import composed, naturally_sorted, split_named

Parts: TypeAlias = tuple[str, ...]
"""The components of a folder's path, from the root down."""

GROUPS_NOTE = "The folders inside the classes"
"""How the note on groups begins."""

_UNLABELLED = frozenset({"unlabelled", "unlabeled"})
# CVAT and Datumaro write no_label, and Kaggle's sets have seg_pred and the like.
_NO_CLASS = re.compile(
    r"(no|without)[ _-]?(labels?|class|annotations?)|to[ _-]?(label|sort|classify|predict)"
    r"|(test[ _-])?(un|not[ _-])(sorted|classified|categori[sz]ed|annotated|labell?ed)"
    r"([ _-](images|data|set|test))?"
    r"|(seg_|single_)?pred(ict(ions?)?)?|inference",
    re.IGNORECASE,
)
_GENERIC = ("images", "imgs", "img", "data", "unknown", "all")
_BY_TABLE = "a label table overrules this"
_BY_FOLDS = "set the number of folds (--folds) to pool them"
# A rare class that lies in one group is no reason to let all the other classes leak.
_SHARE_OF_CLASSES_TO_SPLIT = 0.9


@dataclass(frozen=True)
class Layout:
    labels: tuple[str | None, ...]
    groups: tuple[str | None, ...] | None
    splits: tuple[str | None, ...] | None
    split_notes: tuple[str, ...]
    class_notes: tuple[str, ...]

    @property
    def classes(self) -> set[str]:
        return set(filter(None, self.labels))


def read_layout(names: Sequence[str], conventions: bool) -> Layout:
    """Read the paths of all images together, since one path alone is ambiguous.

    With ``conventions``, folders whose names say that they are unlabelled are no classes.
    """
    folders = [name.rpartition("/")[0] for name in names]
    paths = {folder: folder_parts(folder) for folder in dict.fromkeys(folders)}
    layout = _layout(folders, paths)
    for suspects in (_named_unlabelled, _flat_test) if conventions else ():
        if found := suspects(paths, layout):
            blanked = {key: _blanked(path, found) for key, path in paths.items()}
            without = _layout(folders, blanked)
            if without.labels != layout.labels and len(without.classes) >= 2:
                note = (
                    f"The images in {listed(sorted(found))} are read as unlabelled: to make a "
                    f"class of them, {overrule('folder_conventions')}."
                )
                paths, layout = blanked, replace(without, class_notes=(note, *without.class_notes))
    return layout


def _named_unlabelled(paths: dict[str, Parts], layout: Layout) -> set[str]:
    """The class folders whose names mean "unlabelled", judged beside the other names.

    Beside crooked_label, no_label is a fault of bottles, and unsorted is a class of cells.
    """
    others = {name.casefold() for name in layout.classes if not _NO_CLASS.fullmatch(name)}
    stems = [stem for stem in ("label", "sorted") if any(stem in name for name in others)]
    found = filter(_NO_CLASS.fullmatch, layout.classes)
    return {name for name in found if not any(stem in name.casefold() for stem in stems)}


def _flat_test(paths: dict[str, Parts], layout: Layout) -> set[str]:
    """A lone test folder with no class folders in it. Beside one other class, it is a class."""
    found = {name for name in layout.classes if split_named(name) == "test"}
    others = layout.classes - found
    if len(found) != 1 or layout.splits or (len(others) < 2 and not _is_dataset(*others)):
        return set()
    (test,) = found
    inside = {part for path in paths.values() if test in path for part in path[path.index(test) :]}
    return found if all(_is_wrapper(part, others) for part in inside) else set()


def _is_dataset(name: str = "") -> bool:
    return name.casefold() in (*_GENERIC, "dataset")


def _blanked(path: Parts, unlabelled: set[str]) -> Parts:
    return tuple("unlabelled" if part in unlabelled else part for part in path)


def _layout(folders: Sequence[str], paths: dict[str, Parts]) -> Layout:
    split_notes: list[str] = []
    class_notes: list[str] = []

    paths, wrappers = _unwrapped(paths)
    if wrappers:
        class_notes.append(
            f"{quoted('/'.join(wrappers))} only wraps other folders, and is no class: {_BY_TABLE}."
        )
    splits, paths = _take_splits(paths, split_notes, class_notes)
    paths = {folder: () if _is_unlabelled(path) else path for folder, path in paths.items()}
    groups = _groups(paths, splits, Counter(folders), class_notes)

    labels = tuple(paths[folder][0] if paths[folder] else None for folder in folders)
    if 0 < (unlabelled := labels.count(None)) < len(labels):
        class_notes.append(f"Images in no class folder are unlabelled: {unlabelled:,}.")
    return Layout(
        labels,
        tuple(groups.get(folder) for folder in folders) if groups else None,
        tuple(splits.get(folder) for folder in folders) if splits else None,
        tuple(split_notes),
        tuple(class_notes),
    )


def names_no_case(folder: str) -> bool:
    """Whether a folder's name says that it is a split, or holds pictures of anything."""
    return _is_unlabelled((folder,)) or bool(
        _is_wrapper(folder, set()) or _NO_CLASS.fullmatch(folder)
    )


def folder_parts(folder: str) -> Parts:
    return tuple(composed(encodable(folder)).split("/")) if folder else ()


def _is_unlabelled(path: Parts) -> bool:
    return not path or path[0].casefold().strip("_ ") in _UNLABELLED


def _tops(paths: Iterable[Parts]) -> set[str]:
    return {path[0] for path in paths if not _is_unlabelled(path)}


def _unwrapped(paths: dict[str, Parts]) -> tuple[dict[str, Parts], list[str]]:
    """Drop each leading folder that is alone at its level and holds further folders."""
    wrappers: list[str] = []
    while len(tops := _tops(paths.values())) == 1:
        inner = {key: () if _is_unlabelled(path) else path[1:] for key, path in paths.items()}
        if not _tops(inner.values()):
            break
        wrappers += tops
        paths = inner
    return paths, wrappers


def _take_splits(
    paths: dict[str, Parts], split_notes: list[str], class_notes: list[str]
) -> tuple[dict[str, str], dict[str, Parts]]:
    """Each folder's split, and the paths without it."""
    tops = _tops(paths.values())
    named = {top: split for top in tops if (split := split_named(top))}
    others = naturally_sorted(tops - named.keys())
    nested = any(len(path) > 1 and path[0] in named for path in paths.values())
    inner = {top: _tops(t[1:] for t in paths.values() if t[:1] == (top,)) for top in named}
    held_out = named and "train" not in named.values()
    if held_out and all(inner[top].intersection(others) for top in named):
        split_notes.append(
            f"The class folders inside {listed(sorted(named))} are held out, and those beside "
            f"them are for training: {_BY_FOLDS}."
        )
        splits = {key: named.get(t[0], "train") for key, t in paths.items() if t}
        inside = {key: path[1:] for key, path in paths.items() if path and path[0] in named}
        return splits, paths | inside
    # Beside "car" and "bus", a folder of pictures named "train" is a class.
    if len(set(named.values())) > 1 and (nested or not others):
        split_notes.append(
            f"The folders {listed(sorted(named))} are splits, not classes: {_BY_FOLDS}."
        )
        if others:
            class_notes.append(
                f"Images beside the splits, in {listed(others)}, are unlabelled: {_BY_TABLE}."
            )
        splits = {key: named[path[0]] for key, path in paths.items() if path and path[0] in named}
        return splits, dict.fromkeys(paths, ()) | _inside_splits(paths, named)

    labelled = {key: path for key, path in paths.items() if not _is_unlabelled(path)}
    splits = {key: s for key, path in labelled.items() if path[1:] and (s := split_named(path[1]))}
    if len(splits) == len(labelled) and len(set(splits.values())) > 1:
        split_notes.append(
            f"The train, val and test folders inside the classes are splits: {_BY_FOLDS}."
        )
        return splits, paths | {key: path[:1] + path[2:] for key, path in labelled.items()}
    return {}, paths


def _inside_splits(paths: dict[str, Parts], named: dict[str, str]) -> dict[str, Parts]:
    """The paths below the split folders, without wrappers as in train/train/ or test/images/."""
    result: dict[str, Parts] = {}
    classes: set[str] = set()
    for top in sorted(named, key=lambda top: (named[top] != "train", top)):
        inside = {key: path[1:] for key, path in paths.items() if path[:1] == (top,)}
        while len(tops := _tops(inside.values())) == 1 and _is_wrapper(tops.pop(), classes):
            inside = {key: () if _is_unlabelled(t) else t[1:] for key, t in inside.items()}
        classes |= _tops(inside.values())
        result |= inside
    return result


def _is_wrapper(name: str, classes: set[str]) -> bool:
    return name not in classes and (name.casefold() in _GENERIC or split_named(name) is not None)


def _groups(
    paths: dict[str, Parts], splits: dict[str, str], sizes: Counter[str], notes: list[str]
) -> dict[str, str]:
    """Each deeper folder's group, at the first depth that leaves enough to split."""
    deepest = max(map(len, paths.values()), default=0)
    for depth in range(2, deepest + 1):
        # The class is no part of the name: one patient may have images in two classes.
        groups = {key: "/".join(path[1:depth]) for key, path in paths.items() if path[1:]}
        if _enough_to_split(paths, groups, sizes) and not _recur_across(splits, groups):
            notes.append(
                f"{GROUPS_NOTE} are read as {len(set(groups.values())):,} "
                f"groups, each of which evaluation keeps on one side: {_BY_TABLE}."
            )
            return groups
    if any(part.casefold() not in _GENERIC for path in paths.values() for part in path[1:]):
        notes.append(
            f"{GROUPS_NOTE} are not read as groups, since that would leave too "
            f"little to split: {_BY_TABLE}."
        )
    return {}


def _recur_across(splits: dict[str, str], groups: dict[str, str]) -> bool:
    """Whether most groups lie on both sides of the user's split, as subtypes do, not patients."""
    trained = {group for key, group in groups.items() if splits.get(key) == "train"}
    held_out = {group for key, group in groups.items() if splits.get(key) in ("val", "test")}
    return 2 * len(trained & held_out) > len(trained) > 0


def _enough_to_split(paths: dict[str, Parts], groups: dict[str, str], sizes: Counter[str]) -> bool:
    named: defaultdict[str, set[str]] = defaultdict(set)
    loose: Counter[str] = Counter()
    for key, path in paths.items():
        if key in groups:
            named[path[0]].add(groups[key])
        elif path:
            loose[path[0]] += sizes[key]
    classes = _tops(paths.values())
    splittable = sum(len(named[name]) + loose[name] >= 2 for name in classes)
    return splittable >= _SHARE_OF_CLASSES_TO_SPLIT * len(classes)

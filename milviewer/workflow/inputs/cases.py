"""Which pictures of a dataset make a case, under ``bag=group``."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import count_of, quoted
from milviewer.data.dataset import Dataset
from milviewer.data.folders.layout import GROUPS_NOTE, folder_parts, names_no_case


def with_cases(dataset: Dataset, by_folders: bool = True) -> Dataset:
    """The dataset with a case for each group and, ``by_folders``, each other inner folder."""
    if not dataset.kind.has_pictures:
        raise MilviewerError(
            "bag=group joins pictures: in a bag table, give the rows of a case one bag id instead."
        )
    groups, notes = dataset.groups or (None,) * len(dataset), []
    folders = list(map(_case_folder, dataset.names, dataset.labels, groups))
    cases = list(groups)
    if by_folders and all(folder for folder, group in zip(folders, groups, strict=True) if group):
        # Numbers that start again in each class or split, as 01 and 02 do, name different cases.
        across_splits = _recur(groups, dataset.splits or ())
        apart = across_splits or _recur(groups, dataset.labels)
        cases = [f if apart or g is None else g for f, g in zip(folders, groups, strict=True)]
        if across_splits:
            dataset = replace(dataset, groups=tuple(cases))
        if apart:
            notes.append("Folders of one name in different classes or splits are different cases.")
    if not any(cases):
        raise MilviewerError(
            "bag=group needs groups, and there are none: put each case's pictures in a folder "
            "inside its class's folder, or give each picture a group beside its label."
        )
    names = tuple(case or name for case, name in zip(cases, dataset.names, strict=True))
    example = quoted(next(filter(None, cases)))
    found = f"Found {count_of(len(set(names)), 'case')}, such as {example}. Each gets one answer."
    earlier = (note for note in dataset.notes if GROUPS_NOTE not in note)
    return replace(dataset, cases=names, notes=(*earlier, found, *notes))


def _case_folder(name: str, label: str | None, group: str | None) -> str | None:
    """The folder that is named as the picture's group; with no group, the one that holds it."""
    parts = folder_parts(name.rpartition("/")[0])
    if group is not None:
        above, found, _ = f"/{'/'.join(parts)}/".rpartition(f"/{group}/")
        return f"{above}/{group}"[1:] if found else None
    return None if not parts or parts[-1] == label or names_no_case(parts[-1]) else "/".join(parts)


def _recur(groups: Sequence[str | None], sides: Sequence[str | None]) -> bool:
    """Whether most of the groups of some side, and more than one, are on another side too."""
    by_side: defaultdict[str, set[str]] = defaultdict(set)
    for group, side in zip(groups, sides, strict=False):
        if group is not None and side is not None:
            by_side[side].add(group)
    counts = Counter(group for own in by_side.values() for group in own)
    return any(sum(counts[g] > 1 for g in own) > max(1, len(own) / 2) for own in by_side.values())


def cases_to_classify(names: Sequence[str], classes: Collection[str]) -> list[str]:
    """The case of each picture in a folder: the folder inside it that the picture lies under.

    A folder of pictures alone is one case, ".". A picture that lies beside folders is its own.
    """

    def case_of(name: str) -> str:
        parts = name.split("/")
        for depth, part in enumerate(folder_parts("/".join(parts[:-2])), 1):
            if part not in classes and not names_no_case(part):
                return "/".join(parts[:depth])
        return "/".join(parts[:-1]) or name

    return list(map(case_of, names)) if any("/" in name for name in names) else ["."] * len(names)

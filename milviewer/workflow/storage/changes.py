"""Comparing a dataset with its saved digests: which images were added, changed, lost or moved."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import xxhash

from milviewer.core.phrases import count_of, listing
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.workflow.pipeline.pipeline import Pipeline


@dataclass(frozen=True)
class Changes:
    """What happened to the images since the project was saved."""

    added: tuple[str, ...]
    changed: tuple[str, ...]
    missing: tuple[str, ...]
    moved: dict[str, str]

    def notes(self, noun: str) -> tuple[str, ...]:
        lists = (self.added, self.changed, self.missing, tuple(self.moved.values()))
        kinds = ("added", "changed", "missing", "found under a new name")
        return tuple(
            f"Since the project was saved, {count_of(len(names), noun)} {what}: "
            f"{listing(names, 4)}."
            for what, names in zip(kinds, lists, strict=True)
            if names
        )


def digests_by_name(dataset: Dataset, digests: Sequence[str | None]) -> dict[str, str]:
    """Each file's digest, which is empty if the file could not be read."""
    named = {name: digest or "" for name, digest in zip(dataset.names, digests, strict=True)}
    return named | dict.fromkeys((skipped.path for skipped in dataset.skipped), "")


def data_checksum(dataset: Dataset, digests: Sequence[str | None]) -> str:
    """A hash of all in a dataset that results depend on, which its names and places are not."""
    columns = [digests, dataset.labels, dataset.groups, dataset.splits]
    columns += [dataset.cases] if dataset.cases else []
    columns.append([dataset.true_labels.get(name, "") for name in dataset.names])
    return xxhash.xxh3_128_hexdigest(json.dumps(columns).encode())


def changes_since(saved: dict[str, str], pipeline: Pipeline, progress: Progress) -> Changes:
    """The changes since ``saved``. An added picture that was copied into the dataset has moved."""
    dataset = pipeline.study.dataset
    now = dict(zip(dataset.names, pipeline.digests(progress), strict=True))
    fresh = {None, *(now[name] for name in now.keys() - saved.keys() if not dataset.is_added(name))}
    names = [name for name in now if not (dataset.is_added(name) and now[name] in fresh)]
    return _compared(saved, names, [now[name] for name in names])


def _compared(
    saved: dict[str, str], names: Sequence[str], digests: Sequence[str | None]
) -> Changes:
    """Match images by name and content, then by content alone, then by name alone."""
    now = dict(zip(names, digests, strict=True))
    saved = {name: digest or now.get(name) or "" for name, digest in saved.items()}
    unmatched: dict[str | None, list[str]] = defaultdict(list)
    for name, digest in now.items():
        if saved.get(name) != (digest or ""):
            unmatched[digest].append(name)
    moved, lost = {}, []
    for name, digest in saved.items():
        if digest and now.get(name) != digest:
            if unmatched.get(digest):
                moved[name] = unmatched[digest].pop(0)
            else:
                lost.append(name)
    new = {name for same in unmatched.values() for name in same}
    return Changes(
        added=tuple(sorted(new.difference(lost))),
        changed=tuple(name for name in lost if name in new),
        missing=tuple(name for name in lost if name not in new),
        moved=moved,
    )

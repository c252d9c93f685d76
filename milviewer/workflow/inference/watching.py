"""Classifying the pictures of a folder as they finish arriving."""

import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.folders.file_kinds import IMAGE_SUFFIXES, reason_to_skip, suffix_of
from milviewer.data.folders.masks import find_masks
from milviewer.data.folders.polling import Poller, Stamp, stamp_of
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.names import natural_key
from milviewer.workflow.inference.classifying import (
    Classification,
    list_images,
    with_channels_joined,
)
from milviewer.workflow.inference.model import Model

Judge = Callable[[list[Classification]], Iterable[Classification]]
"""Fills in blank classifications."""

QUIET_SECONDS = 1.0
"""For how long a file must stay as it is before it is read."""
PATIENCE_SECONDS = 10.0
"""The same for one that looks unfinished or cannot be read, and for a case."""
CHANNEL_PATIENCE_SECONDS = 60.0
"""A microscope may take this long over the next channel."""

_SHORTEST_REST, _LONGEST_REST = 0.4, 5.0
_REST_PER_LOOK = 20
_JUDGED_AT_ONCE = 16
_TAIL_BYTES = 512
_OUTPUT = re.compile(r"-(evidence|mask)(-\d+)?[.]png$")
_TEMPORARY = re.compile(r"(?i)^~|[.](te?mp|part(ial)?)[.]\w+$")


@dataclass
class _Arrival:
    stamp: Stamp
    since: float
    patience: float = 0.0
    """Set once it has failed, or has looked unfinished."""
    has_failed: bool = False


class FolderWatch:
    """Call `step` again and again, with `rest` between. One thread may use it at a time."""

    def __init__(self, roots: Sequence[Path], clock: Callable[[], float] = time.monotonic) -> None:
        self.roots, self._clock = tuple(roots), clock
        self._poller = Poller(roots)
        self._arriving: dict[str, _Arrival] = {}
        self._answered: dict[str, Stamp] = {}
        """Kept when a file goes, so that a share that comes back is not classified anew."""
        self._ready: deque[Classification] = deque()
        self._outputs: tuple[Path, ...] = ()
        self._rest, self._looked = _SHORTEST_REST, 0.0

    @property
    def rest(self) -> float:
        """Seconds until the next step is worth taking. Slow looks are taken less often."""
        return 0.0 if self._ready else self._rest

    @property
    def waiting(self) -> int:
        """Files that were seen, and have no answer yet."""
        return len(self._arriving)

    @property
    def missing(self) -> list[str]:
        """The roots that cannot be reached just now."""
        return self._poller.missing

    def pass_over(self, folder: Path) -> None:
        """Overlays and masks are saved there, which must not come back as pictures."""
        self._outputs = (*self._outputs, Path(os.path.realpath(folder)))

    def step(self, model: Model, judge: Judge, progress: Progress) -> Iterator[Classification]:
        """The answers for the next few pictures that have finished arriving, if there are any."""
        if not self._ready:
            self._look(progress)
            self._ready.extend(self._finished(model, progress))
        at_once = min(len(self._ready), 1 if model.by_case else _JUDGED_AT_ONCE)
        blank = list(filter(self._looks_whole, [self._ready.popleft() for _ in range(at_once)]))
        if not blank:
            return
        # A case's answer comes with its unreadable pictures, and stands or falls with them.
        if model.by_case:
            answers = list(judge(blank))
            yield from answers if self._stands(blank[0], answers, model) else ()
            return
        for answer in judge(blank):
            if self._stands(answer, [answer], model):
                yield answer

    def _look(self, progress: Progress) -> None:
        began = self._clock()
        for path in self._poller.poll(began, progress).union(self._arriving):
            progress.check()
            stamp, known = stamp_of(path), self._arriving.get(path)
            if stamp is None or stamp == self._answered.get(path):
                self._arriving.pop(path, None)
            elif known is None and self._is_output(path):
                self._answered[path] = stamp
            elif known is None or known.stamp != stamp:
                self._arriving[path] = _Arrival(stamp, self._clock())
        self._looked = began
        spent = _REST_PER_LOOK * (self._clock() - began)
        self._rest = (
            _SHORTEST_REST if self._arriving else min(max(spent, _SHORTEST_REST), _LONGEST_REST)
        )

    def _finished(self, model: Model, progress: Progress) -> list[Classification]:
        """Blank classifications of the pictures or cases whose files are all at rest."""
        quiet = PATIENCE_SECONDS if model.by_case else QUIET_SECONDS
        resting = {path for path in self._arriving if self._is_at_rest(path, quiet)}
        if not resting:
            return []
        restless = self._arriving.keys() - resting
        listed = self._cases if model.by_case else self._pictures
        try:
            found = listed(model, sorted(resting, key=natural_key), progress)
        except MilviewerError:  # The folder has just gone, which the next look will see.
            return []
        blank = [(one, _paths(one)) for one in found]
        # What is part of nothing, such as a mask, needs no answer.
        for path in resting.difference(*(paths for _, paths in blank)):
            self._settle(path)
        # A channel that failed alone waits no longer once its picture has a new one.
        due = [(one, paths) for one, paths in blank if not resting.isdisjoint(paths)]
        return [
            one
            for one, paths in due
            if all(self._arriving[path].has_failed for path in restless.intersection(paths))
        ]

    def _is_at_rest(self, path: str, quiet: float) -> bool:
        arrival = self._arriving[path]
        return self._looked - arrival.since >= max(quiet, arrival.patience)

    def _looks_whole(self, one: Classification) -> bool:
        """If not, it waits. Files are opened only at their turn, so that the first row is early."""
        for path in filter(self._arriving.__contains__, _paths(one)):
            arrival = self._arriving[path]
            if self._looked - arrival.since < PATIENCE_SECONDS and _looks_unfinished(path):
                arrival.patience = PATIENCE_SECONDS
                return False
        return True

    def _pictures(self, model: Model, paths: list[str], progress: Progress) -> list[Classification]:
        masks: set[Path] = set()
        for root in self.roots if model.settings.layout.find_masks and len(paths) > 1 else ():
            inside = (Path(path) for path in paths if suffix_of(path) in IMAGE_SUFFIXES)
            names = [one.relative_to(root).as_posix() for one in inside if root in one.parents]
            if names:
                masks |= {root / name for name in find_masks(root, names, progress).files}
        listed = [
            Classification(path, ImageFiles.of(path), problem=_unsupported(path))
            for path in paths
            if not masks or Path(path) not in masks
        ]
        return with_channels_joined(model, listed)

    def _cases(self, model: Model, paths: list[str], progress: Progress) -> list[Classification]:
        """All of them, with their files named as the poller names them."""

        def as_polled(one: Classification) -> Classification:
            parts = (part for part in one.pictures if not self._is_output(part.name))
            if one.files is None:
                return replace(one, pictures=tuple(map(as_polled, parts)))
            own = tuple(Path(one.name).with_name(path.name) for path in one.files.paths)
            return replace(one, files=replace(one.files, paths=own))

        return [as_polled(one) for root in self.roots for one in list_images(model, root, progress)]

    def _stands(self, one: Classification, answers: list[Classification], model: Model) -> bool:
        """Whether the answers are final. If not, the files wait for another turn."""
        paths = _paths(one)
        arrivals = {path: self._arriving[path] for path in paths if path in self._arriving}
        for path in paths:
            seen = arrivals[path].stamp if path in arrivals else self._answered.get(path)
            if stamp_of(path) != seen:
                self._poller.expect_change(path)
                return False
        if any(answer.problem is not None for answer in answers):
            patience = CHANNEL_PATIENCE_SECONDS if model.scale.channels else PATIENCE_SECONDS
            if any(self._looked - arrival.since < patience for arrival in arrivals.values()):
                for arrival in arrivals.values():
                    arrival.patience, arrival.has_failed = patience, True
                return False
        for path in arrivals:
            self._settle(path)
        return True

    def _settle(self, path: str) -> None:
        self._answered[path] = self._arriving.pop(path).stamp
        self._poller.expect_change(path)

    def _is_output(self, path: str) -> bool:
        if not (self._outputs and _OUTPUT.search(path)):
            return False
        return any(map(Path(os.path.realpath(path)).is_relative_to, self._outputs))


def _paths(one: Classification) -> list[str]:
    return [str(path) for part in one.pictures or (one,) if part.files for path in part.files.paths]


def _unsupported(path: str) -> str | None:
    return None if suffix_of(path) in IMAGE_SUFFIXES else reason_to_skip(path)


def _looks_unfinished(path: str) -> bool:
    """Signs that a decoder would overlook. A copy may set the size first, and fill in the zeros."""
    file = Path(path)
    with suppress(OSError), file.open("rb") as stored:
        is_png = stored.read(4) == b"\x89PNG"
        stored.seek(max(0, stored.seek(0, os.SEEK_END) - _TAIL_BYTES))
        tail = stored.read()
        if not any(tail) or (is_png and b"IEND" not in tail[:-4]):
            return True
    return bool(_TEMPORARY.search(file.name))

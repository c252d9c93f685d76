"""One look at every picture: a hash of its content, and the measures that a scale is fitted to."""

import os
import stat
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from milviewer.core.cores import thread_pool
from milviewer.core.errors import UnreadableImage
from milviewer.core.progress import Progress
from milviewer.data.cache import Cache, Entry
from milviewer.data.images.decoding import is_plain_photo
from milviewer.data.images.image_files import HEAD_BYTES, ImageFiles, file_digest
from milviewer.data.images.measuring import Measures, measure
from milviewer.data.images.settings import ReadingSettings

if TYPE_CHECKING:
    from cattrs.preconf.json import JsonConverter

_BATCH = 500
_SECOND = 1_000_000_000


@dataclass(frozen=True, eq=False)
class Survey:
    digests: tuple[str | None, ...]
    """A hash of each picture's content; None where a file cannot be opened."""
    measures: tuple[Measures | None, ...]
    """None for an ordinary photo, and for a picture that cannot be read."""


class _Facts(NamedTuple):
    digest: str
    measures: Measures | None = None


def survey(
    pictures: Sequence[ImageFiles],
    settings: ReadingSettings,
    cache: Cache,
    progress: Progress | None = None,
) -> Survey:
    """Hash and measure the pictures. Those unchanged since last time are not read."""
    progress = progress or Progress()
    progress.start("Checking files", len(pictures))
    facts: list[_Facts | None] = []
    with thread_pool() as pool:
        for first in range(0, len(pictures), _BATCH):
            facts += _survey_batch(
                pictures[first : first + _BATCH], settings, cache, pool, progress
            )
    return Survey(
        tuple(one.digest if one else None for one in facts),
        tuple(one.measures if one else None for one in facts),
    )


def _survey_batch(
    pictures: Sequence[ImageFiles],
    settings: ReadingSettings,
    cache: Cache,
    pool: ThreadPoolExecutor,
    progress: Progress,
) -> list[_Facts | None]:
    began = time.time_ns()
    method = f"survey-2 {settings.channels == 'first'} {settings.slices} {settings.brightness}"
    states = {i: state for i, files in enumerate(pictures) if (state := _file_states(files))}
    keys = {i: _key(method, pictures[i], state) for i, state in states.items()}
    remembered = zip(keys, cache.get_many(list(keys.values())), strict=True)
    facts = {i: _from_entry(entry) for i, entry in remembered if entry is not None}
    unknown = [i for i in keys if i not in facts]
    progress.advance(len(pictures) - len(unknown))

    measuring = {}
    for i in unknown:
        try:
            digest, is_plain = _hash(pictures[i], progress)
        except OSError:
            is_plain = True
        else:
            facts[i] = _Facts(digest)
        if is_plain:
            progress.advance()
        else:
            measuring[i] = pool.submit(measure, pictures[i], settings)
    for i, future in measuring.items():
        try:
            facts[i] = facts[i]._replace(measures=future.result())
        except UnreadableImage:
            # The cause may pass, as a lack of memory does: look again next time.
            unknown.remove(i)
        progress.advance()

    lasting = [
        i
        for i in unknown
        if i in facts
        and all(_settled(state, began) for state in states[i])
        # A file that was overwritten meanwhile has given the facts of other bytes.
        and keys[i] == _key(method, pictures[i], _file_states(pictures[i]))
    ]
    cache.put_many({keys[i]: _to_entry(facts[i]) for i in lasting})
    return [facts.get(i) for i in range(len(pictures))]


def _file_states(files: ImageFiles) -> list[os.stat_result]:
    """Empty unless each is an ordinary file."""
    try:
        states = list(map(Path.stat, files.paths))
    except (OSError, ValueError):
        return []
    return states if all(stat.S_ISREG(state.st_mode) for state in states) else []


def _key(method: str, files: ImageFiles, states: Sequence[os.stat_result]) -> str:
    marks = [(one.st_ino, one.st_size, one.st_mtime_ns, one.st_ctime_ns) for one in states]
    return f"{method} {files.path.absolute()} {files.channel_names} {marks}"


def _settled(state: os.stat_result, now: int) -> bool:
    """An edit within one tick of the file system's clock would leave the times as they are."""
    tick = 2 * _SECOND if state.st_mtime_ns % _SECOND == 0 else _SECOND // 50
    return all(abs(now - changed) > tick for changed in (state.st_mtime_ns, state.st_ctime_ns))


def _hash(files: ImageFiles, progress: Progress) -> tuple[str, bool]:
    """The digest, and whether it is a plain photo with nothing to measure."""
    digests, is_plain = [], not files.channel_names
    for path in files.paths:
        with path.open("rb", buffering=0) as file:
            is_plain = is_plain and is_plain_photo(file.read(HEAD_BYTES))
            digests.append(file_digest(file, progress))
    return files.joined_digest(digests), is_plain


def _to_entry(facts: _Facts) -> Entry:
    entry: Entry = {"digest": np.frombuffer(bytes.fromhex(facts.digest), np.uint8)}
    if facts.measures is not None:
        entry["measures"] = np.frombuffer(_converter().dumps(facts.measures).encode(), np.uint8)
    return entry


def _from_entry(entry: Entry) -> _Facts:
    digest = entry["digest"].tobytes().hex()
    if "measures" not in entry:
        return _Facts(digest)
    return _Facts(digest, _converter().loads(entry["measures"].tobytes(), Measures))


@cache
def _converter() -> "JsonConverter":
    from cattrs.preconf.json import make_converter

    return make_converter()

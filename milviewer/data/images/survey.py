"""One look at every file: what it holds, and how deep images are to be scaled."""

import os
import stat
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xxhash

from milviewer.core.arrays import Floats
from milviewer.core.cores import thread_pool
from milviewer.core.errors import UnreadableImage
from milviewer.core.progress import Progress
from milviewer.data.cache import Cache, Entry
from milviewer.data.images.depth import Extent
from milviewer.data.images.loading import HEAD_BYTES, may_be_deep, measure_extent

_BATCH = 500
_READ_BYTES = 1 << 22
_SECOND = 1_000_000_000


@dataclass(frozen=True, eq=False)
class Survey:
    digests: tuple[str | None, ...]
    """A hash of each file's content; None where the file cannot be opened."""
    extents: Floats
    """(files, 3): what `PixelScale.covering` takes."""


class _Facts(NamedTuple):
    digest: str
    extent: Extent | None = None


def survey(paths: Sequence[Path], cache: Cache, progress: Progress | None = None) -> Survey:
    """Hash the files and measure the deep ones. Those unchanged since last time are not read."""
    progress = progress or Progress()
    progress.start("Checking files", len(paths))
    digests: list[str | None] = []
    extents = np.full((len(paths), 3), np.nan)
    with thread_pool() as pool:
        for first in range(0, len(paths), _BATCH):
            facts = _survey_batch(paths[first : first + _BATCH], cache, pool, progress)
            digests += [fact.digest if fact else None for fact in facts]
            for file, fact in enumerate(facts, first):
                if fact and fact.extent:
                    extents[file] = fact.extent
    return Survey(tuple(digests), extents)


def _survey_batch(
    paths: Sequence[Path], cache: Cache, pool: ThreadPoolExecutor, progress: Progress
) -> list[_Facts | None]:
    began = time.time_ns()
    states = {i: state for i, path in enumerate(paths) if (state := _file_state(path))}
    keys = {i: _key(paths[i], state) for i, state in states.items()}
    remembered = zip(keys, cache.get_many(list(keys.values())), strict=True)
    facts = {i: _from_entry(entry) for i, entry in remembered if entry is not None}
    unknown = [i for i in keys if i not in facts]
    progress.advance(len(paths) - len(unknown))

    measuring = {}
    for i in unknown:
        try:
            digest, head = _hash(paths[i], progress)
        except OSError:
            head = b""
        else:
            facts[i] = _Facts(digest)
        if may_be_deep(head):
            measuring[i] = pool.submit(measure_extent, paths[i])
        else:
            progress.advance()
    for i, future in measuring.items():
        try:
            facts[i] = facts[i]._replace(extent=future.result())
        except UnreadableImage:
            # The cause may pass, as a lack of memory does: look again next time.
            unknown.remove(i)
        progress.advance()

    lasting = [i for i in unknown if i in facts and _settled(states[i], began)]
    cache.put_many({keys[i]: _to_entry(facts[i]) for i in lasting})
    return [facts.get(i) for i in range(len(paths))]


def _file_state(path: Path) -> os.stat_result | None:
    try:
        state = path.stat()
    except (OSError, ValueError):
        return None
    return state if stat.S_ISREG(state.st_mode) else None


def _key(path: Path, state: os.stat_result) -> str:
    times = f"{state.st_mtime_ns} {state.st_ctime_ns}"
    return f"survey-1 {path.absolute()} {state.st_ino} {state.st_size} {times}"


def _settled(state: os.stat_result, now: int) -> bool:
    """An edit within one tick of the file system's clock would leave the times as they are."""
    tick = 2 * _SECOND if state.st_mtime_ns % _SECOND == 0 else _SECOND // 50
    return all(abs(now - changed) > tick for changed in (state.st_mtime_ns, state.st_ctime_ns))


def _hash(path: Path, progress: Progress) -> tuple[str, bytes]:
    with path.open("rb", buffering=0) as file:
        head = file.read(HEAD_BYTES)
        digest = xxhash.xxh3_128(head)
        while block := file.read(_READ_BYTES):
            digest.update(block)
            progress.check()
    return digest.hexdigest(), head


def _to_entry(facts: _Facts) -> Entry:
    entry: Entry = {"digest": np.frombuffer(bytes.fromhex(facts.digest), np.uint8)}
    if facts.extent is not None:
        entry["extent"] = np.array(facts.extent, np.float64)
    return entry


def _from_entry(entry: Entry) -> _Facts:
    digest = entry["digest"].tobytes().hex()
    if "extent" not in entry:
        return _Facts(digest)
    floating, low, high = entry["extent"].tolist()
    return _Facts(digest, Extent(bool(floating), low, high))

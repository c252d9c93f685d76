"""Arrays that can be computed again, kept on disk between runs."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
import safetensors.numpy
import xxhash
from numpy.typing import NDArray

from milviewer.core.errors import MilviewerError
from milviewer.core.files import cache_folder

T = TypeVar("T")
Entry: TypeAlias = dict[str, NDArray[Any]]

DEFAULT_LIMIT = 10_000_000_000

_BATCH = 500
_WAIT_SECONDS = 5.0
_CHECKSUM_BYTES = 8
_NOTE_USE_AFTER_SECONDS = 3600
# Last use has a table of its own, so that noting it rewrites no arrays.
_SCHEMA = """
PRAGMA page_size = 8192;
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB);
CREATE TABLE IF NOT EXISTS uses (key BLOB PRIMARY KEY, time REAL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS uses_by_time ON uses (time);
PRAGMA user_version = 1;
COMMIT;
"""
_DAMAGED = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR}
# One for all `Cache` objects, as each job makes its own. SQLite's lock is polled, which is slow
# between threads, and does not stop one job from removing the file that another is writing.
_LOCK = threading.Lock()


class Cache:
    """Named arrays by key, in one SQLite file that threads and processes share.

    Only `clear` raises for a damaged, full or read-only cache: what cannot be read is a miss,
    and what cannot be written is dropped. Past ``limit`` bytes, the entries unused for
    longest go first.
    """

    def __init__(self, folder: Path | None = None, limit: int = DEFAULT_LIMIT) -> None:
        self.folder = cache_folder() if folder is None else Path(folder)
        self.limit = limit
        self._file = self.folder / "arrays-1.sqlite"

    def get_many(self, keys: Sequence[str]) -> list[Entry | None]:
        """Each key's arrays, or None."""
        entries: list[Entry | None] = []
        for first in range(0, len(keys), _BATCH):
            entries += self._get_batch([_hashed(key) for key in keys[first : first + _BATCH]])
        return entries

    def put_many(self, entries: Mapping[str, Mapping[str, NDArray[Any]]]) -> None:
        """Store numeric arrays, in one transaction."""
        rows = [(name := _hashed(key), _pack(name, arrays)) for key, arrays in entries.items()]

        def write(database: sqlite3.Connection) -> None:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", rows)
            _note_use(database, [name for name, _ in rows])
            _trim(database, self.limit)

        if rows:
            self._transact(write)

    def size(self) -> int:
        """Bytes on disk."""
        try:
            return self._file.stat().st_size
        except OSError:
            return 0

    def clear(self) -> None:
        """Forget every entry. Other things in the folder, such as the backbone, stay."""
        try:
            with _LOCK:
                self._remove()
        except OSError as error:
            raise MilviewerError(
                f"Cannot clear the cache in {self.folder}: {error.strerror}. "
                "Check that you may write there, and that no other milviewer is using it."
            ) from error

    def _get_batch(self, keys: list[bytes]) -> list[Entry | None]:
        query = (
            "SELECT key, value, time FROM entries JOIN uses USING (key) "
            f"WHERE key IN ({','.join('?' * len(keys))}) AND typeof(time) = 'real'"
        )
        rows = self._transact(lambda database: database.execute(query, keys).fetchall()) or []
        now = time.time()
        if stale := [key for key, _, used in rows if now - used > _NOTE_USE_AFTER_SECONDS]:
            self._transact(lambda database: _note_use(database, stale))
        found = {key: _unpack(key, value) for key, value, _ in rows}
        return [found.get(key) for key in keys]

    def _transact(self, work: Callable[[sqlite3.Connection], T]) -> T | None:
        with _LOCK:
            for _ in range(2):
                try:
                    self.folder.mkdir(parents=True, exist_ok=True)
                    with closing(sqlite3.connect(self._file, _WAIT_SECONDS)) as database, database:
                        _prepare(database)
                        return work(database)
                except (OSError, sqlite3.Error, UnicodeDecodeError, MemoryError) as error:
                    if not _means_damage(error):
                        break
                    with suppress(OSError):
                        self._remove()
            return None

    def _remove(self) -> None:
        for file in (self._file, self._file.with_name(f"{self._file.name}-journal")):
            if os.path.lexists(file):
                file.unlink(missing_ok=True)


def _prepare(database: sqlite3.Connection) -> None:
    database.text_factory = bytes
    # A power cut may then damage the file, which costs less than syncing every write.
    database.execute("PRAGMA synchronous = OFF")
    # Setting up is a write, which reading must not need.
    if database.execute("PRAGMA user_version").fetchone() == (0,):
        database.executescript(_SCHEMA)


def _means_damage(error: Exception) -> bool:
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED
    # SQLite's complaint quotes the damaged schema, which need not be text.
    return isinstance(error, UnicodeDecodeError)


def _note_use(database: sqlite3.Connection, keys: list[bytes]) -> None:
    now = time.time()
    database.executemany("INSERT OR REPLACE INTO uses VALUES (?, ?)", [(key, now) for key in keys])


def _trim(database: sqlite3.Connection, limit: int) -> None:
    used = (
        "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    )
    while database.execute(used).fetchone()[0] > limit:
        oldest = database.execute("SELECT key FROM uses ORDER BY time LIMIT 4").fetchall()
        if not oldest:
            return
        database.executemany("DELETE FROM entries WHERE key = ?", oldest)
        if not database.executemany("DELETE FROM uses WHERE key = ?", oldest).rowcount:
            return


def _hashed(key: str) -> bytes:
    return xxhash.xxh3_128_digest(key.encode("utf-8", "surrogatepass"))


def _checksum(key: bytes, content: bytes) -> bytes:
    return xxhash.xxh3_64_digest(content, seed=int.from_bytes(key[:8]))


def _pack(key: bytes, arrays: Mapping[str, NDArray[Any]]) -> bytes:
    content = safetensors.numpy.save({k: np.asarray(v, order="C") for k, v in arrays.items()})
    return _checksum(key, content) + content


def _unpack(key: bytes, value: object) -> Entry | None:
    if not isinstance(value, bytes):
        return None
    content = value[_CHECKSUM_BYTES:]
    if value[:_CHECKSUM_BYTES] != _checksum(key, content):
        return None
    return safetensors.numpy.load(content)

import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from milviewer.core.errors import MilviewerError
from milviewer.data.cache import Cache


def entry(number, size=1000):
    return {"values": np.full(size, number, np.int32)}


def numbers(cache, keys):
    found = cache.get_many([str(key) for key in keys])
    return [None if arrays is None else int(arrays["values"].max()) for arrays in found]


def fill(cache, keys, size=1000):
    cache.put_many({str(key): entry(key, size) for key in keys})


def database(folder):
    (file,) = folder.glob("*.sqlite")
    return file


@given(
    array=arrays.arrays(
        st.sampled_from(["f2", "f4", "f8", "u1", "i1", "i8", "u2", "?"]),
        arrays.array_shapes(min_dims=0, min_side=0),
    ),
    key=st.text(st.characters()),
)
def test_arrays_come_back_as_they_were(tmp_path_factory, array, key):
    cache = Cache(tmp_path_factory.getbasetemp() / "any arrays")
    cache.put_many({key: {"a": array.T}})
    found, absent = cache.get_many([key, f"{key} never stored"])
    np.testing.assert_array_equal(found["a"], array.T, strict=True)
    assert absent is None


def test_many_keys_keep_their_order(tmp_path):
    fill(Cache(tmp_path), range(0, 1200, 2), size=1)
    assert numbers(Cache(tmp_path), range(1200)) == [None if n % 2 else n for n in range(1200)]


def test_past_the_limit_what_was_unused_longest_goes(tmp_path, monkeypatch):
    cache = Cache(tmp_path, limit=1_000_000)
    fill(cache, range(20), size=10_000)
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert numbers(cache, [0]) == [0]
    fill(cache, range(20, 35), size=10_000)
    assert 700_000 < cache.size() <= 1_000_000
    assert numbers(cache, [0, *range(20, 35)]) == [0, *range(20, 35)]


def test_clearing_spares_the_backbone(tmp_path):
    (tmp_path / "backbone").mkdir()
    (tmp_path / "backbone" / "weights").write_text("kept")
    cache = Cache(tmp_path)
    fill(cache, [1])
    cache.clear()
    assert cache.size() == 0
    assert numbers(cache, [1]) == [None]
    assert (tmp_path / "backbone" / "weights").read_text() == "kept"


def test_clearing_a_read_only_cache_says_that_it_failed(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    cache = Cache(tmp_path)
    fill(cache, [1])
    monkeypatch.setattr(Path, "unlink", refuse)
    with pytest.raises(MilviewerError, match=r"Cannot clear the cache.*Permission denied"):
        cache.clear()
    assert numbers(cache, [1]) == [1]


def test_clearing_waits_for_another_job_that_is_writing(tmp_path, monkeypatch):
    connect, clearing = sqlite3.connect, threading.Thread(target=Cache(tmp_path).clear)

    def connect_while_clearing(*arguments):
        clearing.start()
        clearing.join(0.1)
        return connect(*arguments)

    monkeypatch.setattr(sqlite3, "connect", connect_while_clearing)
    fill(Cache(tmp_path), [1])
    clearing.join()
    assert Cache(tmp_path).size() == 0


def test_a_damaged_entry_is_a_miss_and_is_rebuilt(tmp_path):
    cache = Cache(tmp_path)
    fill(cache, [7, 8], size=100)
    content = bytearray(database(tmp_path).read_bytes())
    content[content.index(entry(7, 100)["values"].tobytes()) + 40] = 99
    database(tmp_path).write_bytes(content)
    assert numbers(cache, [7, 8]) == [None, 8]
    fill(cache, [7])
    assert numbers(cache, [7, 8]) == [7, 8]


@pytest.mark.parametrize("seed", range(60))
def test_a_damaged_database_never_gives_a_wrong_answer_and_is_rebuilt(tmp_path, seed):
    cache, random = Cache(tmp_path), np.random.default_rng(seed)
    fill(cache, range(30))
    content = bytearray(database(tmp_path).read_bytes())
    if seed % 4 == 0:
        del content[random.integers(len(content)) :]
    else:
        start = random.integers([100, 8192, len(content)][seed % 4 - 1])
        length = random.choice([1, 300, 20_000])
        content[start : start + length] = random.bytes(length)
    database(tmp_path).write_bytes(content)
    assert all(found in (None, key) for key, found in enumerate(numbers(cache, range(30))))
    fill(cache, range(30))
    assert numbers(cache, range(30)) == list(range(30))


def test_a_cache_that_cannot_be_written_only_misses(tmp_path):
    (tmp_path / "file").touch()
    cache = Cache(tmp_path / "file" / "cache")
    fill(cache, [1])
    cache.clear()
    assert (numbers(cache, [1]), cache.size()) == ([None], 0)


def test_reading_writes_nothing(tmp_path):
    fill(Cache(tmp_path), [1])
    before = database(tmp_path).read_bytes()
    assert numbers(Cache(tmp_path), [1, 2]) == [1, None]
    assert database(tmp_path).read_bytes() == before


def test_a_full_disk_keeps_the_entries_there_are(tmp_path, full_disk):
    cache = Cache(tmp_path)
    fill(cache, [1])
    with full_disk(cache.size()):
        fill(cache, [2], size=100_000)
    assert numbers(cache, [1, 2]) == [1, None]


def test_threads_share_a_cache(tmp_path):
    cache = Cache(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: fill(cache, [key]), range(60)))
    assert numbers(cache, range(60)) == list(range(60))


def test_two_processes_share_a_cache(tmp_path):
    script = """
import sys, numpy as np
from milviewer.data.cache import Cache
cache = Cache(sys.argv[1])
print(flush=True), input()
for key in range(int(sys.argv[2]), 200, 2):
    cache.put_many({str(key): {"values": np.full(5000, key)}})
    assert cache.get_many([str(key)])[0]["values"][0] == key
"""
    command = [sys.executable, "-c", script, str(tmp_path)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([*command, "0"], **pipes) as a,
        subprocess.Popen([*command, "1"], **pipes) as b,
    ):
        for process in (a, b):
            process.stdout.readline()
        for process in (a, b):
            process.stdin.write(b"\n")
            process.stdin.flush()
    assert (a.returncode, b.returncode) == (0, 0)
    assert numbers(Cache(tmp_path), range(200)) == list(range(200))

import io
import os
import pickle
import zipfile
from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milviewer.core.arrays import Floats, Ints
from milviewer.core.errors import MilviewerError
from milviewer.workflow.storage import archive
from milviewer.workflow.storage.archive import read_archive
from milviewer.workflow.storage.records import load_record, save_record
from milviewer.workflow.storage.schema import FORMAT_VERSION, RECORDS


@dataclass(frozen=True, eq=False)
class Branch:
    vectors: Floats
    rows: Ints | None = None


@dataclass(frozen=True, eq=False)
class Tree:
    branches: tuple[Branch, ...]
    names: tuple[str | None, ...] = ("<b>x</b>", None, "caf\udce9")
    scores: dict[str, float] = field(default_factory=lambda: {"a": np.float32(0.5), "b": np.inf})


VECTORS = np.arange(12, dtype=np.float16).reshape(3, 4).T
TREE = Tree((Branch(VECTORS, np.arange(0)), Branch(VECTORS)))


def load(path):
    return load_record(path, "model", Tree)[0]


def assert_whole(tree):
    assert (tree.names, tree.scores) == (TREE.names, TREE.scores)
    for branch in tree.branches:
        np.testing.assert_array_equal(branch.vectors, VECTORS, strict=True)
    assert [None if b.rows is None else b.rows.shape for b in tree.branches] == [(0,), None]


@pytest.fixture(autouse=True, scope="module")
def _schema():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(RECORDS, "Branch", {"vectors": "vectors", "saved as": "rows"})
        patch.setitem(RECORDS, "Tree", {name: name for name in ("branches", "names", "scores")})
        yield


@pytest.fixture
def model(tmp_path):
    save_record(tmp_path / "a.milmodel", "model", TREE)
    return tmp_path / "a.milmodel"


def rezip(path, replaced, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(path, "w", method) as new:
        for name, content in (members | replaced).items():
            new.writestr(name, content)


def test_a_tree_comes_back_as_it_was(model):
    assert_whole(load(model))
    rezip(model, {})
    assert_whole(load(model))


@pytest.mark.parametrize("count", [0, 1, 10_000])
def test_any_number_of_names_comes_back(tmp_path, count):
    names = tuple(f'"{number}"}}' for number in range(count))
    save_record(tmp_path / "a", "model", Tree((), names, dict.fromkeys(names, 0.5)))
    tree = load(tmp_path / "a")
    assert (tree.names, tree.scores) == (names, dict.fromkeys(names, 0.5))


def test_equal_values_give_equal_files(model, tmp_path):
    save_record(tmp_path / "b", "model", load(model))
    assert (tmp_path / "b").read_bytes() == model.read_bytes()


def test_older_formats_open_and_newer_ones_ask_for_an_update(model):
    assert read_archive(model, "model", FORMAT_VERSION + 1).version == FORMAT_VERSION
    with pytest.raises(MilviewerError, match=r"newer milviewer.*Update"):
        read_archive(model, "model", FORMAT_VERSION - 1)


def test_foreign_files_are_named_as_such(model, tmp_path):
    with pytest.raises(MilviewerError, match="is a milviewer model, not a project"):
        read_archive(model, "project", FORMAT_VERSION)
    (tmp_path / "pickle").write_bytes(pickle.dumps({}))
    np.savez(tmp_path / "other.npz", a=VECTORS)
    for path in (tmp_path / "pickle", tmp_path / "other.npz", tmp_path):
        with pytest.raises(MilviewerError, match="not a milviewer model"):
            load(path)
    with pytest.raises(MilviewerError, match=r"Cannot open .*absent.*Check the path"):
        load(tmp_path / "absent")


def test_loading_runs_no_code(model, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    member = io.BytesIO()
    np.save(member, np.array([Trap()]), allow_pickle=True)
    rezip(model, {"0.npy": member.getvalue()})
    with pytest.raises(MilviewerError, match="damaged"):
        load(model)
    assert not (tmp_path / "sprung").exists()


def test_an_array_of_the_wrong_kind_is_damage(model):
    member = io.BytesIO()
    np.save(member, np.array(["text"]))
    rezip(model, {"0.npy": member.getvalue()})
    with pytest.raises(MilviewerError, match="damaged"):
        load(model)


def test_oversized_files_are_refused_before_unpacking(model, monkeypatch):
    rezip(model, {"0.npy": bytes(30_000_000)})
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(MilviewerError, match="packed too tightly"):
        load(model)
    monkeypatch.setattr(archive, "MAX_BYTES", 1_000_000)
    with pytest.raises(MilviewerError, match="is larger"):
        load(model)


@given(position=st.integers(0, 2000), change=st.integers(1, 255), cut=st.booleans())
def test_damage_is_reported_or_harmless(tmp_path_factory, position, change, cut):
    path = tmp_path_factory.getbasetemp() / "damaged.milmodel"
    save_record(path, "model", TREE)
    content = bytearray(path.read_bytes())
    position %= len(content)
    content[position] ^= change
    path.write_bytes(content[:position] if cut else content)
    try:
        tree = load(path)
    except MilviewerError:
        return
    assert_whole(tree)


def test_a_full_disk_leaves_the_old_file_whole(model, full_disk):
    with full_disk(100_000), pytest.raises(MilviewerError, match="Cannot write"):
        save_record(model, "model", Tree((Branch(np.ones(100_000)),)))
    assert_whole(load(model))
    assert list(model.parent.iterdir()) == [model]


def test_a_kill_leaves_the_old_file_whole(model, killed_midway):
    script = """
from pathlib import Path
import numpy as np
from milviewer.workflow.storage.records import save_record
save = np.save
np.save = lambda *arguments, **options: (save(*arguments, **options), midway())
save_record(Path(target), "model", (np.ones(100_000), np.ones(100_000)))
"""
    killed_midway(script, model)
    assert_whole(load(model))

"""Files that another program holds open, as Excel, OneDrive and virus scanners do."""

import pickle

import pytest

from milviewer.core import files
from milviewer.core.errors import FileInUse, MilviewerError
from milviewer.core.files import deferring_files_in_use, replacing


def write(path, text):
    with replacing(path) as file:
        file.write(text.encode())


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_file_that_is_held_for_a_moment_is_replaced(tmp_path, hold, monkeypatch):
    write(path := tmp_path / "answers.csv", "old")
    release = hold(path)
    monkeypatch.setattr(files, "sleep", lambda seconds: seconds > 0.1 and release())
    write(path, "new")
    assert contents(tmp_path) == {"answers.csv": "new"}


def test_what_cannot_replace_a_held_file_is_kept_beside_it(tmp_path, hold):
    write(path := tmp_path / "answers.csv", "old")
    write(tmp_path / "answers-2.csv", "the user's")
    hold(path)
    with pytest.raises(
        FileInUse, match=r"open in another program.*answers-3\.csv.*Close"
    ) as caught:
        write(path, "new")
    assert contents(tmp_path) == {
        "answers.csv": "old",
        "answers-2.csv": "the user's",
        "answers-3.csv": "new",
    }
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_one_held_file_costs_no_other(tmp_path, hold):
    write(tmp_path / "a.csv", "old")
    hold(tmp_path / "a.csv")
    with pytest.raises(MilviewerError, match=r"a-2\.csv"), deferring_files_in_use():  # noqa: PT012
        write(tmp_path / "a.csv", "first")
        write(tmp_path / "b.csv", "second")
    assert contents(tmp_path) == {"a.csv": "old", "a-2.csv": "first", "b.csv": "second"}

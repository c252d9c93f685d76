import csv
import io
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milviewer.core.errors import MilviewerError
from milviewer.data.tables.csv_output import write_csv, write_numbers
from tests.data.labelled import labelled


def cells_of(*row):
    stream = io.StringIO()
    write_csv(stream, ["heading"], [row])
    return list(csv.reader(io.StringIO(stream.getvalue(), newline="")))[1]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "'=1+1"])
def test_formulas_are_disarmed(text):
    assert cells_of(text) == [f"'{text}"]


def test_other_text_and_numbers_stay_as_they_are():
    texts = ['a,"b"', "<b>x</b>", "-1", "+", "'tis", "two\rlines", "猫"]
    assert cells_of(*texts) == texts
    assert cells_of(-0.5, np.float32(-0.25), np.float64(2), None) == ["-0.5", "-0.25", "2.0", ""]


def test_a_file_tells_excel_its_encoding_and_a_stream_is_plain(tmp_path):
    write_csv(tmp_path / "a.csv", ["thé"], [])
    write_numbers(tmp_path / "b.csv", ["thé"], [])
    write_csv(stream := io.StringIO(), ["thé"], [])
    for name in ("a.csv", "b.csv"):
        assert (tmp_path / name).read_bytes() == b"\xef\xbb\xbfth\xc3\xa9\n"
    assert stream.getvalue() == "thé\n"


def test_a_semicolon_cannot_start_a_formula():
    stream = io.StringIO()
    write_csv(stream, ["a;=1+1"], [])
    assert stream.getvalue() == '"a;=1+1"\n'


@given(label=st.text("ab1 =+-@'\",;\t\n|\\é猫<>", min_size=1).filter(lambda s: s == s.strip()))
def test_labels_are_read_back_as_they_were(tmp_path_factory, label):
    folder = tmp_path_factory.getbasetemp() / "read back"
    folder.mkdir(exist_ok=True)
    for name in ("=1+1.jpg", "b,c.jpg"):
        (folder / name).touch()
    rows = [("=1+1.jpg", label), (Path("b,c.jpg"), "other")]
    write_csv(folder / "labels.csv", ["path", "label"], rows)
    labels = labelled(folder, folder / "labels.csv").labels
    assert labels == (unicodedata.normalize("NFC", label), "other")


def test_a_full_disk_leaves_the_old_file_whole(saved, full_disk):
    path = saved("old")
    with full_disk(100_000), pytest.raises(MilviewerError, match="Cannot write"):
        write_csv(path, ["n"], ([number] for number in range(50_000)))
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


def test_a_kill_leaves_the_old_file_whole(saved, killed_midway):
    script = """
from milviewer.data.tables.csv_output import write_csv
write_csv(target, ["n"], ([midway() if n == 200_000 else n] for n in range(500_000)))
"""
    killed_midway(script, path := saved("old"))
    assert path.read_text() == "old"

import io
import runpy
import struct
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from milviewer.core.errors import MilviewerError
from milviewer.data.tables.bags.reading import read_bag_table
from tests.data.tables.three_bags import BAGS, assert_the_bags

MATLAB = {"features": np.concatenate(BAGS), "bag_ids": [1, 1, 2, 3], "labels": [1.0, 1, 0, 1]}


@pytest.fixture
def in_this_process(monkeypatch):
    """Runs the MATLAB loader here, for files that cannot crash it: a new process is slow."""

    def run(command, input, **options):
        streams = {"stdin": io.BytesIO(input), "stdout": io.BytesIO()}
        with monkeypatch.context() as patch:
            for name, stream in streams.items():
                patch.setattr(sys, name, SimpleNamespace(buffer=stream))
            runpy.run_module(command[-1], run_name="__main__")
        return subprocess.CompletedProcess(command, 0, streams["stdout"].getvalue())

    monkeypatch.setattr(subprocess, "run", run)


def with_matlab_string(path, name):
    """Append a variable of class string, which SciPy cannot write."""

    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    def matrix(matlab_class, *parts):
        return element(14, element(6, struct.pack("<II", matlab_class, 0)) + b"".join(parts))

    ids = matrix(13, element(5, struct.pack("<ii", 1, 1)), element(1, b""), element(6, bytes(4)))
    with path.open("ab") as file:
        file.write(matrix(17, *(element(1, text) for text in (name, b"MCOS", b"string")), ids))
    return path


def test_matlab_objects_matter_only_where_they_hold_the_bags(tmp_path):
    scipy.io.savemat(path := tmp_path / "a.mat", MATLAB)
    assert_the_bags(with_matlab_string(with_matlab_string(path, b"author"), b"notes"))
    scipy.io.savemat(path, {name: MATLAB[name] for name in ("features", "bag_ids")})
    with pytest.raises(MilviewerError, match=r"“labels” as a string.*cellstr"):
        read_bag_table(with_matlab_string(path, b"labels"))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"features": scipy.sparse.csc_array(MATLAB["features"])},
        {"features": MATLAB["features"].T},
        {"labels": [1, 0, 1]},
        {"bag_ids": np.array(["a", "a", "bb", "c"], object)},
    ],
)
def test_matlab_files_are_read(tmp_path, changes, in_this_process):
    scipy.io.savemat(tmp_path / "a.mat", MATLAB | changes)
    assert_the_bags(tmp_path / "a.mat")


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"other": 1}, "holds “other”"),
        (MATLAB | {"labels": [1, 0, 0, 1]}, "row 2 of labels"),
        (MATLAB | {"labels": [1, 0]}, "2 labels for 4 instances"),
        (MATLAB | {"features": np.full((4, 2), np.nan)}, "row 1, column 1 of features"),
        (MATLAB | {"features": np.ones((5, 5))}, "a row for each"),
        (MATLAB | {"features": scipy.sparse.csc_array((10**8, 100))}, "the limit"),
    ],
)
def test_a_fault_in_a_matlab_file_is_named(tmp_path, variables, message, in_this_process):
    scipy.io.savemat(tmp_path / "a.mat", variables)
    with pytest.raises(MilviewerError, match=message):
        read_bag_table(tmp_path / "a.mat")


def test_a_file_that_is_not_matlab_is_named(saved):
    with pytest.raises(MilviewerError, match="-v7"):
        read_bag_table(saved("text " * 50, "a.mat"))


def test_a_matlab_file_that_crashes_scipy_gets_a_message(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", MATLAB)
    content = bytearray((tmp_path / "a.mat").read_bytes())
    # The type of the numbers follows their name.
    content[content.index(b"features") + 8] = 0
    (tmp_path / "a.mat").write_bytes(content)
    with pytest.raises(MilviewerError, match="damaged"):
        read_bag_table(tmp_path / "a.mat")

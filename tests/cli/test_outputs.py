import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from milviewer import load_model, train
from milviewer.cli.main import main
from milviewer.core.phrases import command_line


def test_a_forgotten_output_name_costs_no_photo(run, model_file, own_demo):
    photos = sorted((own_demo / "unlabelled").iterdir())
    before = photos[0].read_bytes()
    assert "would be lost" in run("classify", model_file, "-o", *photos, status=1)
    assert photos[0].read_bytes() == before


@pytest.mark.parametrize("protected", ["", "old.milmodel"])
def test_a_read_only_place_is_refused_before_the_work(run, tmp_path, monkeypatch, protected):
    (old := tmp_path / "old.milmodel").write_text("old")
    # Modes do not bind the superuser.
    monkeypatch.setattr(os, "access", lambda path, _: Path(path) != tmp_path / protected)
    assert "is read-only" in run("train", tmp_path / "not yet read", "-o", old, status=1)
    assert old.read_text() == "old"


@pytest.mark.skipif(os.name == "nt", reason="links need privileges on Windows")
def test_a_loop_of_links_gets_its_row(run, model_file, small_demo, tmp_path):
    (loop := tmp_path / "loop.jpg").symlink_to(loop)
    (answers := tmp_path / "answers.csv").touch()
    run("classify", model_file, loop, small_demo / "unlabelled", "-o", answers)
    rows = answers.read_text().splitlines()[1:]
    assert [not row.endswith(",,") for row in rows] == [False, True, True, True, True]


def test_a_dash_is_standard_output(run, model_file, small_demo):
    line = ("classify", model_file, small_demo / "unlabelled")
    assert run(*line, "-o", "-") == run(*line)


def test_an_empty_folder_leaves_earlier_answers_alone(run, model_file, tmp_path):
    (answers := tmp_path / "answers.csv").write_text("earlier")
    assert "no images in" in run("classify", model_file, tmp_path, "-o", answers, status=1)
    assert answers.read_text() == "earlier"


def test_answers_start_on_a_line_of_their_own_after_the_bar(model_file, small_demo, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stdout", terminal := Terminal())
    monkeypatch.setattr(sys, "stderr", terminal)
    assert main(["classify", str(model_file), str(small_demo / "unlabelled")]) == 0
    bar, _, answers = terminal.getvalue().rpartition("\r")
    assert "Finding regions" in bar
    assert answers.startswith("path,label,confidence,")


def test_a_path_that_cannot_be_looked_at_stops_no_other(run, model_file, small_demo, tmp_path):
    text = run("classify", model_file, tmp_path / f"{'x' * 300}.jpg", small_demo / "unlabelled")
    assert [not row.endswith(",,") for row in text.splitlines()[1:]] == [
        False,
        True,
        True,
        True,
        True,
    ]


@pytest.fixture(scope="module")
def table_model(bag_table, tmp_path_factory):
    train(bag_table).save(path := tmp_path_factory.mktemp("model") / "m.milmodel")
    return path


POSIX = pytest.mark.skipif(os.name == "nt", reason="cmd.exe has no such way to name a stream")


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("classify {model} {table}", 141),
        pytest.param("classify {model} {table} -o /dev/stdout", 141, marks=POSIX),
        ("check absent 2>&1", 141),
        ("--help", 0),
        pytest.param("cache >&- 2>&-", 0, marks=POSIX),
    ],
)
def test_a_closed_output_ends_quietly(bag_table, table_model, line, status):
    reader, writer = os.pipe()
    os.close(reader)
    python, model, table = (
        command_line([str(path)]) for path in (sys.executable, table_model, bag_table)
    )
    done = subprocess.run(
        f"{python} -m milviewer {line.format(model=model, table=table)}",
        shell=True,
        stdout=writer,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONUNBUFFERED": ""},
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")


def test_a_table_that_is_open_elsewhere_costs_no_answers(
    model_file, small_demo, tmp_path, hold, capsys
):
    (spots := tmp_path / "spots.csv").write_text("earlier")
    hold(spots)
    line = ["classify", model_file, small_demo / "unlabelled" / "*.jpg", "--spots", spots]
    assert main(list(map(str, line))) == 1
    answers, said = capsys.readouterr()
    assert len(answers.splitlines()) == 5
    assert "as spots-2.csv. Close it" in said
    assert (tmp_path / "spots-2.csv").read_text("utf-8-sig").startswith("path,")


def test_a_model_that_is_open_elsewhere_costs_no_training(run, bag_table, tmp_path, hold):
    (old := tmp_path / "m.milmodel").write_text("old")
    hold(old)
    assert "m-2.milmodel" in run("train", bag_table, "-o", old, status=1)
    assert len(load_model(tmp_path / "m-2.milmodel").classes) == 3


@pytest.mark.skipif(os.name != "nt", reason="other systems allow these signs")
@pytest.mark.parametrize("name", ["12:30.milmodel", "*.milmodel"])
def test_a_name_that_windows_forbids_is_refused_before_the_work(run, tmp_path, name):
    assert "Windows allows no" in run("train", "not yet read", "-o", tmp_path / name, status=1)

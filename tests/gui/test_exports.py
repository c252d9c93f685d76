import csv
import shutil

import pytest

from milviewer.gui.state import corrections
from tests.gui.person import answering, choose, drop, go_to, settle


def export(window, key, path, *more):
    with answering(path, *more) as said:
        choose(window, key)
    settle(window)
    return said


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_every_export_writes_its_file(table_window, tmp_path):
    starts = {
        "report.html": "<!doctype html>",
        "predictions.csv": "bag,label,predicted,confidence,p(ash)",
        "labels.csv": "bag,label,excluded",
        "patterns.csv": "pattern,class,rank",
        "features.csv": "bag,label,learned_from,pattern 1",
        "bags.csv": "bag,label,f1",
    }
    for name, start in starts.items():
        key = name.partition(".")[0]
        export(table_window, key, tmp_path / key)
        assert (tmp_path / name).read_text("utf-8-sig").lstrip().startswith(start)


@pytest.mark.parametrize("key", ["labels", "predictions", "features", "bags"])
def test_an_edit_that_was_not_yet_learned_from_is_exported(table_window, tmp_path, key):
    corrections.relabel(table_window.session, [0], "cedar")
    table_window.session.jobs.cancel_shown()
    export(table_window, key, tmp_path / "out.csv")
    assert rows_of(tmp_path / "out.csv")[0]["label"] == "cedar"


@pytest.mark.parametrize("key", ["labels", "answers"])
def test_an_export_never_replaces_the_data(window, bag_table, tmp_path, key):
    window.files.open_path(own := shutil.copyfile(bag_table, tmp_path / "own.csv"))
    settle(window)
    go_to(window, "Classify")
    drop(window, bag_table)
    settle(window)
    said = export(window, key, tmp_path / "own", "Replace", "Close")
    assert "save under another name" in said[-1]
    assert own.read_bytes() == bag_table.read_bytes()

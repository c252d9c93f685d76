import os
import shutil
from functools import partial
from pathlib import Path

import pytest

import milviewer
from milviewer import Progress
from milviewer.data.folders import polling
from milviewer.workflow.inference.classifying import judge_images
from milviewer.workflow.inference.watching import FolderWatch
from milviewer.workflow.pipeline.workers import Workers
from tests.workflow.test_additions import SETTINGS, draw, opened


class Watcher:
    """A watch whose clock the test winds on."""

    def __init__(self, folder, model):
        folder.mkdir(exist_ok=True)
        self.folder, self.model, self.now = folder, model, 0.0
        self.watch = FolderWatch([folder], lambda: self.now)

    def rows(self, seconds=3):
        judge, rows = partial(judge_images, self.model, progress=Progress(), workers=Workers(1)), []
        for _ in range(seconds):
            self.now += 1
            rows += self.watch.step(self.model, judge, Progress())
        names = (Path(one.name).relative_to(self.folder).as_posix() for one in rows)
        return [name + "!" * bool(one.problem) for name, one in zip(names, rows, strict=True)]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return opened(tmp_path_factory.mktemp("data")).trained(Progress()).model


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp"])
def test_a_file_is_classified_only_once_it_is_whole(model, tmp_path, suffix):
    whole = draw(tmp_path / f"whole.{suffix}", 1).read_bytes()
    watcher = Watcher(folder := tmp_path / "in", model)
    for size in (0, 10, len(whole) // 2):
        (folder / f"slow.{suffix}").write_bytes(whole[:size])
        assert watcher.rows(8) == []
    (folder / f"slow.{suffix}").write_bytes(whole[:-600].ljust(len(whole), b"\0"))
    assert watcher.rows(8) == []
    (folder / f"slow.{suffix}").write_bytes(whole)
    os.utime(folder / f"slow.{suffix}", (1, 1))
    assert watcher.rows() == [f"slow.{suffix}"]
    assert watcher.rows(40) == []


def test_each_arrival_gets_one_row(model, tmp_path):
    for name in ("10.png", "2.png"):
        draw(tmp_path / "in" / name, 1)
    watcher = Watcher(folder := tmp_path / "in", model)
    watcher.watch.pass_over(folder)
    assert watcher.rows() == ["2.png", "10.png"]
    for name in ("a.png.part", "b.tmp.png", "2-evidence.png", ".hidden.png"):
        shutil.copy(folder / "2.png", folder / name)
    (folder / "broken.jpg").write_bytes(b"no picture")
    assert watcher.rows() == []
    (folder / "a.png.part").rename(folder / "a.png")
    (folder / "b.tmp.png").rename(folder / "b.png")
    draw(folder / "new" / "deep" / "2.png", 2)
    draw(folder / "10.png", 3)
    assert watcher.rows() == ["10.png", "a.png", "b.png", "new/deep/2.png"]
    assert watcher.rows(40) == ["broken.jpg!"]
    away = folder.rename(tmp_path / "away")
    assert (watcher.rows(), watcher.watch.missing) == ([], [str(folder)])
    draw(away / "broken.jpg", 4)
    away.rename(folder)
    assert (watcher.rows(), watcher.watch.missing) == (["broken.jpg"], [])


def test_channel_files_and_cases_wait_for_their_last_file(tmp_path):
    for n in range(12):
        draw(tmp_path / "data" / "ab"[n // 6] / f"well{n // 2}" / f"f_w{n % 2 + 1}.png", n, 0)
    pictures = Watcher(tmp_path / "in", milviewer.train(tmp_path / "data", **SETTINGS))
    cases = Watcher(tmp_path / "in", milviewer.train(tmp_path / "data", bag="group", **SETTINGS))
    draw(tmp_path / "in/one/f_w2.png", 20, 0)
    assert pictures.rows(30) == cases.rows(30) == []
    draw(tmp_path / "in/one/f_w1.png", 21, 0)
    assert (pictures.rows(), cases.rows()) == (["one/f_w1.png"], [])
    assert (pictures.rows(70), cases.rows(70)) == ([], ["one"])


def test_a_poll_looks_at_few_of_many_files_but_comes_round_to_all(tmp_path, monkeypatch):
    monkeypatch.setattr(polling, "_SWEPT_AT_ONCE", 10)
    for n in range(50):
        (tmp_path / f"{n}.png").touch()
    poller = polling.Poller([tmp_path])
    everything, *later = (poller.poll(now, Progress()) for now in range(6))
    assert [len(everything), *map(len, later)] == [50, 10, 10, 10, 10, 10]
    assert set().union(*later) == everything

import shutil
from pathlib import Path

import numpy as np
from PIL import Image

import milviewer
from milviewer import Progress
from milviewer.data.tables.marks import Mark
from milviewer.workflow.export.report.naming import Naming
from milviewer.workflow.extraction.describing import Describer
from milviewer.workflow.inference.classifying import classify
from milviewer.workflow.inference.teaching import TrainingPictures
from milviewer.workflow.runs import open_pipeline
from milviewer.workflow.storage.projects import open_project, reread, save_project

SETTINGS = {"features": "classic", "clusters": 4, "regions": 8}


def draw(path, seed, channel=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    blocks = np.random.default_rng(seed).integers(0, 255, (6, 6, 3), np.uint8)
    picture = Image.fromarray(blocks).resize((64, 64), Image.BICUBIC)
    (picture if channel is None else picture.getchannel(channel)).save(path)
    return path


def opened(folder, classes=("ash", "oak"), test=None, **settings):
    for n in range(4 * len(classes)):
        draw(folder / classes[n // 4] / f"{n}.png", n)
    return open_pipeline(folder, settings=SETTINGS | settings, test=test)


def teach(pipeline, label, *paths, pasted=()):
    study = pipeline.trained(Progress())
    answers = [(one, label) for one in classify(study.model, paths, Progress())]
    taught = TrainingPictures(study, study.edits).teach(answers, pasted)
    return pipeline.changed(edits=taught.edits), (taught.added, taught.relabelled, taught.tested)


def counts(pipeline):
    return pipeline.prepared(Progress()).labelling.counts


def test_added_pictures_are_learned_once_and_follow_the_project(tmp_path, monkeypatch):
    home = tmp_path / "home"
    pipeline = opened(home / "data")
    namesakes = [draw(home / folder / "x.png", seed) for folder, seed in (("a", 20), ("b", 21))]
    shutil.copy(namesakes[0], home / "b" / "twin.png")
    shutil.copy(home / "data/ash/0.png", home / "b" / "old.png")
    Image.open(home / "data/oak/5.png").save(home / "b" / "near.jpg", quality=95)
    pasted = draw(tmp_path / "temporary" / "pasted 1.png", 22)
    pipeline, _ = teach(pipeline, "oak", home / "a", home / "b", pasted, pasted=[pasted])
    described, describe = [], Describer.describe
    monkeypatch.setattr(
        Describer,
        "describe",
        lambda self, f, **k: described.append(f.path) or describe(self, f, **k),
    )
    study = pipeline.prepared(Progress())
    assert not any(path.is_relative_to(home / "data") for path in described)
    assert study.labelling.counts == {"ash": 3, "oak": 9}
    groups, at = study.grouping.groups, study.dataset.positions
    assert groups[at[(home / "b/near.jpg").as_posix()]] == groups[at["oak/5.png"]]
    assert teach(pipeline, "ash", namesakes[1])[1] == (0, 1, 0)

    save_project(pipeline, home / "p.milproject", Progress())
    pasted.unlink()
    home = home.rename(tmp_path / "moved")
    moved = open_project(home / "p.milproject", Progress())
    assert (moved.study.news, counts(moved)) == ((), {"ash": 3, "oak": 9})
    assert moved.results().learner is not None
    assert len(milviewer.evaluate(home / "p.milproject", folds=2).labels) == 12

    shutil.copy(home / "a/x.png", home / "data/oak/mine.png")
    again = reread(moved, moved.study.source, moved.study.settings, Progress())[0]
    assert counts(again) == {"ash": 3, "oak": 9}

    (home / "data/oak/mine.png").unlink()
    (home / "b/x.png").rename(home / "away.png")
    draw(home / "a/x.png", 30)
    lacking = open_project(home / "p.milproject", Progress())
    assert "2 images missing" in lacking.study.news[0]
    assert counts(lacking) == {"ash": 3, "oak": 7}
    save_project(lacking, home / "p.milproject", Progress())
    (home / "away.png").rename(home / "b/x.png")
    assert counts(open_project(home / "p.milproject", Progress()))["oak"] == 8


def test_an_overwritten_file_is_not_learned_under_the_old_class(tmp_path):
    latest = draw(tmp_path / "latest.png", 20)
    pipeline, _ = teach(opened(tmp_path / "data"), "oak", latest)
    draw(latest, 21)
    (skipped,) = pipeline.prepared(Progress()).dataset.skipped
    assert "changed since it was added" in skipped.reason
    assert counts(teach(pipeline, "ash", latest)[0]) == {"ash": 5, "oak": 4}


def test_nothing_is_added_to_or_taken_from_the_test_side(tmp_path):
    tested = [
        draw(tmp_path / "test" / name / "t.png", 20 + n) for n, name in enumerate(["ash", "oak"])
    ]
    pipeline = opened(tmp_path / "data", test=tmp_path / "test")
    unread = draw(tmp_path / "test/ash/later.png", 25)
    copy, new = shutil.copy(tested[1], tmp_path / "copy.png"), draw(tmp_path / "new.png", 26)
    pipeline, outcome = teach(pipeline, "ash", tested[0], unread, copy, new)
    assert outcome == (1, 0, 3)
    study = pipeline.evaluated(Progress())
    ((training, test),) = study.evaluation.plan.splits
    assert [study.dataset.path(image) for image in test] == tested
    assert study.dataset.path(training[-1]) == new


def test_the_first_defect_leaves_the_normal_class_normal(tmp_path):
    pipeline = opened(tmp_path / "data", ["parts"])
    study = teach(pipeline, "unusual", draw(tmp_path / "bad.png", 20))[0].completed(Progress())
    assert (study.model.classes, study.model.learner.normal.label) == (("parts", "unusual"), 0)


def test_a_case_of_channel_files_is_added_whole(tmp_path):
    def case(folder, seed):
        for n in range(4):
            draw(folder / f"f{n // 2}_w{n % 2 + 1}.png", 2 * seed + n // 2, n % 2)
        return folder

    for n in range(6):
        case(tmp_path / "data" / ("ash", "oak")[n % 2] / f"well{n}", n)
    pipeline = open_pipeline(tmp_path / "data", settings=SETTINGS | {"bag": "group"})
    pipeline, outcome = teach(pipeline, "oak", case(tmp_path / "new" / "well0", 9))
    assert outcome == (1, 0, 0)
    pipeline, outcome = teach(pipeline, "ash", tmp_path / "new" / "well0")
    assert outcome == (0, 1, 0)
    save_project(pipeline, tmp_path / "p.milproject", Progress())
    study = open_project(tmp_path / "p.milproject", Progress()).prepared(Progress())
    assert study.labelling.by_case.counts == {"ash": 4, "oak": 3}
    assert study.labelling.counts == {"ash": 8, "oak": 6}
    assert study.dataset.files(13).channel_names == ("w1", "w2")


def test_a_file_added_again_with_other_content_inherits_no_marks_and_no_history(tmp_path):
    latest = draw(tmp_path / "latest.png", 20)
    pipeline, _ = teach(opened(tmp_path / "data", folds=2), "oak", latest)
    marks = [Mark(name, 5, 5, "here") for name in (latest.as_posix(), "ash/0.png")]
    pipeline = pipeline.changed(edits=pipeline.study.edits.mark(marks))
    pipeline.history = pipeline.history.after(pipeline.evaluated(Progress()))
    pipeline, _ = teach(pipeline, "ash", draw(latest, 21))
    assert pipeline.study.edits.marks == (marks[1],)
    change = pipeline.history.after(pipeline.evaluated(Progress())).runs[-1].change
    assert change == "Removed 1 mark; Added 1 image; Removed 1 image"


def test_a_report_does_not_name_the_home_folder_of_an_added_picture(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "account")
    naming = Naming(opened(tmp_path / "data").study)
    names = [(tmp_path / "account" / name).as_posix() for name in ("x.png", "new/x.png")]
    assert [*map(naming.name, names)] == ["x.png", "new/x.png"]

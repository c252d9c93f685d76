import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from milviewer import MilviewerError, Progress, evaluate, load_model, read_bags, train
from milviewer.cli.main import main
from milviewer.core.bags import Bags
from milviewer.core.cases import Cases
from milviewer.learning.anomaly.calibration import fit_normal_class
from milviewer.learning.inspection.cases import CaseEvidence
from milviewer.learning.settings import LearningSettings
from milviewer.learning.training import fit_embedding, fit_model
from milviewer.workflow.export.report.page import write_report
from milviewer.workflow.export.tables import write_bags, write_features, write_predictions
from milviewer.workflow.runs import open_pipeline
from milviewer.workflow.storage.projects import open_project, save_project
from tests.plants import CASES, write_plant, write_plants


@pytest.fixture(scope="module")
def plants(tmp_path_factory):
    return write_plants(tmp_path_factory.mktemp("cases") / "plants")


@pytest.fixture
def own_plants(plants, tmp_path):
    return shutil.copytree(plants, tmp_path / "plants")


@pytest.fixture(scope="module")
def pipeline(plants):
    return open_pipeline(plants, settings=CASES | {"folds": 3})


@pytest.fixture(scope="module")
def study(pipeline):
    return pipeline.completed(Progress())


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def cases_in(data, *more, **named):
    study = open_pipeline(data, *more, settings=CASES, **named).study
    study.refuse_obstacle()
    return [study.dataset.case_name(first) for first in np.unique(study.cases.leaders)]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(1, 3), st.booleans()), min_size=1))
def test_a_case_is_its_images_rows_wherever_they_lie(images):
    keys, sizes, _ = map(np.array, zip(*images, strict=True))
    matrix = np.arange(sizes.sum(), dtype=float)[:, None]
    bags, cases = Bags.packed(matrix, sizes, context=sizes[:, None] * 1.0), Cases.of(keys)
    chosen = cases.whole([0, *(n for n, (*_, wanted) in enumerate(images) if wanted)])
    merged = cases.bags(bags, chosen)
    assert merged.instances is matrix
    for number, first in enumerate(cases.firsts(chosen)):
        parts = bags.take(keys == keys[first])
        assert merged.take([number]).rows.tolist() == parts.rows.tolist()
        assert merged[number].ravel().tolist() == parts.rows.tolist()
        assert merged.context[number] == pytest.approx(parts.context.mean())


def test_scores_count_cases_and_name_the_photo_that_shows_each(study):
    evaluation = study.evaluation
    assert evaluation.confusion.tolist() == (6 * np.eye(3)).tolist()
    assert "of cases that it had not seen" in evaluation.verdict
    assert [(fold["train"], fold["test"]) for fold in evaluation.fold_scores()] == [(12, 6)] * 3
    sick = evaluation.shown_by[evaluation.trials.truth > 0]
    assert {study.dataset.path(image).name for image in sick} == {"shows.png"}


def test_each_picture_accounts_for_its_share_of_the_score(study):
    images = study.cases.whole([study.dataset.positions["rust/plant13/shows.png"]])
    whys = [study.explain(image) for image in images]
    trial = study.evaluation.first_trials[images[-1]]
    assert len(whys) == 4
    for image, why in zip(images, whys, strict=True):
        assert why.probabilities == pytest.approx(study.evaluation.probabilities[trial], abs=1e-4)
        assert why.scores == pytest.approx(why.baseline + why.unplaced + why.evidence.sum(axis=0))
        assert why.pictures[study.dataset.names[image]] == pytest.approx(why.evidence_for().sum())
        assert len(why.evidence) == why.regions.max() + 1
        assert why.story().sentence.startswith("rust")


def test_exports_have_a_row_for_each_case(study, tmp_path):
    write_predictions(study, path := tmp_path / "table.csv", Progress())
    rows = {row["case"]: row for row in rows_of(path)}
    assert len(rows_of(path)) == 18
    assert rows["plant13"]["shown_by"] == "rust/plant13/shows.png"
    write_features(study, path, Progress())
    assert [row["case"] for row in rows_of(path)] == list(rows)
    write_bags(study, path, Progress())
    bags, labels = read_bags(path)
    assert (len(labels), sum(map(len, bags))) == (18, len(study.extraction.bags.instances))
    write_report(study, path, Progress())
    assert "18 cases tested" in path.read_text("utf-8")
    cases = path.read_text("utf-8").partition('<h2 id="cases">')[2].partition("<h2")[0]
    assert cases.count("<img") == 18
    assert all(row["shown_by"] in cases for row in rows.values())


def test_explain_takes_a_folder_or_a_list(study, tmp_path):
    study.model.save(tmp_path / "m.milmodel")
    model, plant = load_model(tmp_path / "m.milmodel"), write_plant(tmp_path / "p", "rust", 99)
    why, listed = model.explain(plant), model.explain(sorted(plant.iterdir(), reverse=True))
    assert (why.label, why.shown_by) == ("rust", str(plant / "shows.png"))
    assert listed.pictures == pytest.approx(why.pictures, abs=1e-4)
    other = model.explain(plant, plant / "a0.png")
    assert other.evidence_for().sum() == pytest.approx(why.pictures[str(plant / "a0.png")])
    assert model.explain(plant / "shows.png").label == "rust"
    with pytest.raises(MilviewerError, match="not one of these pictures"):
        model.explain(plant, tmp_path / "other.png")


def test_the_command_line_answers_for_each_folder(plants, tmp_path, capsys):
    settings = [f"--set={key}={value}" for key, value in CASES.items()]
    model, new, table = tmp_path / "m.milmodel", tmp_path / "new", tmp_path / "answers.csv"
    assert main(["train", str(plants), "-o", str(model), *settings]) == 0
    assert "from 18 cases" in capsys.readouterr().out
    write_plant(new / "p1", "mildew", 101, size=12)
    write_plant(new / "p2" / "monday", "healthy", 102)
    write_plant(new / "p3", "rust", 103, size=1)
    (new / "p3" / "broken.png").write_bytes(b"no picture")
    overlays = ["--overlays", str(tmp_path / "overlays")]
    assert main(["classify", str(model), str(new), "-o", str(table), *overlays]) == 0
    *cases, broken = rows_of(table)
    assert [(row["path"], row["label"]) for row in cases] == [
        (str(new / "p1"), "mildew"),
        (str(new / "p2"), "healthy"),
        (str(new / "p3"), "rust"),
    ]
    assert cases[0]["shown_by"] == str(new / "p1" / "shows.png")
    assert (broken["path"], bool(broken["error"])) == (str(new / "p3" / "broken.png"), True)
    assert (tmp_path / "overlays" / "p1" / "shows-evidence.png").is_file()
    assert main(["classify", str(model), str(new / "p1"), "-o", str(table)]) == 0
    assert rows_of(table) == cases[:1]
    capsys.readouterr()
    assert main(["evaluate", str(plants), "--holdout", "0.34", "--json", *settings]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["unit"], np.sum(result["confusion"])) == ("case", 6)


def test_groups_come_from_a_list_or_a_table_in_any_order(plants, tmp_path):
    paths = sorted(plants.rglob("*.png"), key=lambda path: path.name)
    labels, groups = [p.parent.parent.name for p in paths], [p.parent.name[5:] for p in paths]
    assert evaluate(paths, labels, groups, holdout=0.34, **CASES).confusion.trace() == 6
    # One label is enough for a case.
    lines = [
        f"{path.relative_to(plants)},{label * (groups.index(group) == n)},id{group}"
        for n, (path, label, group) in enumerate(zip(paths, labels, groups, strict=True))
    ]
    (table := tmp_path / "labels.csv").write_text("\n".join(["file,label,group", *lines]))
    assert sorted(cases_in(plants, table)) == sorted(f"id{number}" for number in range(18))
    assert len(open_pipeline(plants, table, settings=CASES).study.training) == len(paths)


def test_a_case_with_two_labels_is_named(own_plants):
    shutil.move(own_plants / "rust" / "plant12", own_plants / "rust" / "plant0")
    with pytest.raises(MilviewerError, match=r"“plant0” has two labels.*“healthy”.*“rust”"):
        train(own_plants, **CASES)


def test_numbers_may_start_again_in_each_class_and_in_the_test_folder(tmp_path):
    for seed, (side, label, number) in enumerate(np.ndindex(2, 2, 3)):
        label = ("healthy", "rust")[label]
        write_plant(tmp_path / "xy"[side] / label / str(number), label, seed, size=2)
    write_plant(tmp_path / "x" / "unlabelled" / "new", "rust", 50)
    assert cases_in(tmp_path / "x")[2:] == [
        *("healthy/2", "rust/0", "rust/1", "rust/2", "unlabelled/new")
    ]
    evaluation = evaluate(tmp_path / "x", test=tmp_path / "y", **CASES)
    assert [(fold["train"], fold["test"]) for fold in evaluation.fold_scores()] == [(6, 6)]


def test_normal_cases_alone_are_enough_to_find_an_unusual_one(plants, tmp_path):
    paths = [
        path for n in range(12) for path in write_plant(tmp_path / str(n), "healthy", n).iterdir()
    ]
    model = train(paths, ["good"] * len(paths), [path.parent.name for path in paths], **CASES)
    why = model.explain(plant := plants / "rust" / "plant13")
    assert (why.label, why.shown_by) == ("unusual", str(plant / "shows.png"))
    assert why.mask().any()


def test_pictures_that_normal_cases_share_do_not_make_new_ones_look_unusual():
    random = np.random.default_rng(0)
    pictures = Bags.packed(random.normal(size=(200 * 4, 16)), [4] * 200)
    shared = pictures.take(random.integers(40, size=160)).merged(np.arange(160) // 4)
    labels = np.zeros(40, np.int64)
    embedding = fit_embedding(shared, labels, LearningSettings(clusters=4))
    normal = fit_normal_class(embedding, shared, labels, 0, Progress())
    new = pictures.take(slice(40, None)).merged(np.arange(160) // 4)
    assert abs(np.median(normal.anomalies(embedding, new, None))) < 1


def test_a_share_to_catch_counts_cases(plants):
    evaluation = evaluate(plants, holdout=0.34, catch=0.7, **CASES)
    assert evaluation.confusion.sum() == 6
    assert not evaluation.confusion[1:, 0].any()


def test_attention_finds_one_telling_picture_in_a_case_of_any_size():
    random = np.random.default_rng(0)
    things = 3 * random.normal(size=(12, 16))

    def cases(labels, size):
        kinds = random.integers(10, size=(len(labels), size, 4))
        kinds[:, 0, 0] = np.where(labels > 0, 9 + labels, kinds[:, 0, 0])
        vectors = (things[kinds] + random.normal(size=(*kinds.shape, 16))).reshape(-1, 4, 16)
        context, rows = vectors.mean(axis=1), vectors.reshape(-1, 16)
        pictures = Bags.packed(rows, [4] * len(vectors), context=context, standardised=True)
        return pictures.merged(np.arange(len(pictures)) // size)

    labels = np.arange(45) % 3
    learner = fit_model(cases(labels, 6), labels, LearningSettings(clusters=12))
    for size in (1, 2000):
        new = cases(np.array([1, 2]), size)
        assert learner.predict(new).labels.tolist() == [1, 2]
        assert CaseEvidence.of(learner, new.take([1]).unmerged()[0]).ranking[0] == 0
    assert learner.predict(cases(labels, 1)).unfamiliar.mean() < 0.3


def test_data_without_groups_is_refused(small_demo, bag_table):
    with pytest.raises(MilviewerError, match="needs groups"):
        train(small_demo, **CASES)
    with pytest.raises(MilviewerError, match="one bag id"):
        train(bag_table, bag="group")


def test_cases_that_share_a_near_copy_stay_on_one_side(own_plants):
    for other in ("healthy/plant1", "rust/plant12", "rust/plant13"):
        Image.open(own_plants / "healthy/plant0/a0.png").save(own_plants / other / "copy.bmp")
    study = open_pipeline(own_plants, settings=CASES | {"folds": 3}).evaluated(Progress())
    linked = {"plant0", "plant1", "plant12", "plant13"}
    tested = [set(map(study.dataset.case_name, test)) for _, test in study.evaluation.plan.splits]
    assert sorted(len(linked & side) for side in tested) == [0, 0, 4]


def test_an_excluded_picture_leaves_its_case_and_a_project_keeps_all(pipeline, study, tmp_path):
    save_project(pipeline, path := tmp_path / "p.milproject", Progress())
    opened = open_project(path, Progress())
    assert opened.results().evaluation.shown_by.tolist() == study.evaluation.shown_by.tolist()
    edited = opened.changed(edits=study.edits.exclude(["rust/plant13/a0.png"]))
    trained = edited.trained(Progress())
    why = trained.explain(trained.dataset.positions["rust/plant13/shows.png"])
    assert sorted(why.pictures) == [f"rust/plant13/{n}.png" for n in ("shows", "z2", "z3")]
    assert len(trained.training_bags()[0]) == 18
    relabelled = replace(study, edits=study.edits.relabel({"rust/plant13/a0.png": "mildew"}))
    assert "two labels" in relabelled.obstacle

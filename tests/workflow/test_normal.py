import csv
import io
import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import milviewer
from milviewer import MilviewerError
from milviewer.cli.main import main
from milviewer.core.bags import Bags
from milviewer.core.progress import Progress
from milviewer.learning.anomaly.thresholds import catch_threshold
from milviewer.workflow.export.tables import write_predictions
from milviewer.workflow.inputs.normal import normal_class
from milviewer.workflow.runs import open_pipeline
from milviewer.workflow.storage.projects import open_project, save_project
from tests.leaves import write_leaves

CLASSIC = ["--features", "classic"]


def parts(count, seed, defect=None, size=7.0):
    """Bags of 8 instances. A defect moves the first one along a feature of its own."""
    bags = np.random.default_rng(seed).normal(size=(count, 8, 6))
    if defect is not None:
        bags[:, 0, defect] += size
    return list(bags)


def labels_of(model, bags):
    return np.array([model.explain(bag).label for bag in bags])


@pytest.fixture(scope="module")
def mvtec(tmp_path_factory):
    root = tmp_path_factory.mktemp("normal")
    shutil.copytree(write_leaves(root / "a", 16) / "healthy", root / "part/train/good")
    shutil.copytree(write_leaves(root / "b", 4, seed=1), root / "part/test")
    (root / "part/test/healthy").rename(root / "part/test/good")
    return root / "part"


@pytest.mark.parametrize(
    ("setting", "classes", "meant"),
    [
        ("auto", ["rust", "Healthy"], "Healthy"),
        ("auto", ["0_no-defect", "1_defect"], "0_no-defect"),
        ("auto", ["abnormal", "not good", "unhealthy"], None),
        ("auto", ["good", "ok", "bad"], None),
        ("auto", ["bolts"], "bolts"),
        ("none", ["good", "bad"], None),
        ("FREE", ["free", "crack"], "free"),
        ("a, b", ["a, b", "a"], "a, b"),
    ],
)
def test_which_class_is_normal(setting, classes, meant):
    assert normal_class(setting, classes) == meant


def test_one_class_is_enough_and_its_model_is_saved_whole(tmp_path):
    model = milviewer.train(parts(80, 0), ["bolt"] * 80)
    assert (model.classes, model.normal) == (("bolt", "unusual"), "bolt")
    assert (labels_of(model, parts(100, 1)) == "unusual").mean() < 0.1
    odd = np.random.default_rng(2).normal(size=(8, 6))
    odd[5] = 7
    model.save(tmp_path / "m.milmodel")
    why = milviewer.load_model(tmp_path / "m.milmodel").explain(odd)
    assert why.label == "unusual"
    assert why.evidence_for().argmax() == 5
    assert why.story().sentence.startswith("unusual 100 %: instance 6 (")
    assert why.story().sentence.endswith("is unlike the training bags of bolt.")
    usual = model.explain(np.zeros((8, 6))).story()
    assert not usual.shown
    assert "no instance is unusual" in usual.sentence
    np.testing.assert_allclose(why.scores, model.explain(odd).scores)


def test_a_feature_that_never_varied_in_training_can_be_unusual():
    *bags, new = (np.column_stack([bag, np.ones(8)]) for bag in parts(31, 0))
    model = milviewer.train(bags, ["bolt"] * 30)
    assert model.explain(new).label == "bolt"
    new[0, -1] = 2
    assert model.explain(new).label == "unusual"


@pytest.mark.parametrize("count", [1, 5, 40])
def test_a_kind_of_defect_never_seen_fails_and_the_evidence_sums(count):
    model = milviewer.train(parts(60, 0) + parts(count, 1, 0), ["good"] * 60 + ["dent"] * count)
    new = [*parts(10, 2, slice(1, None), -7.0), *parts(10, 3)]
    predicted = model.learner.predict(Bags.of(new))
    assert list(labels_of(model, new[:10])) == ["dent"] * 10
    assert (labels_of(model, new[10:]) == "good").sum() >= 9
    for bag, scores in zip(new, predicted.scores, strict=True):
        why = model.explain(bag)
        np.testing.assert_allclose(why.scores, scores, atol=1e-3)
        np.testing.assert_allclose(why.baseline + why.unplaced + why.evidence.sum(0), why.scores)
        np.testing.assert_array_equal(why.baseline, model.explain(new[0]).baseline)


def test_a_few_defects_do_not_lower_the_ranking():
    new = parts(60, 4) + [bag for kind in range(6) for bag in parts(10, 5 + kind, kind)]

    def auc(count):
        model = milviewer.train(parts(80, 0) + parts(count, 1, 0), ["ok"] * 80 + ["dent"] * count)
        shares = [model.explain(bag).probabilities[model.classes.index("ok")] for bag in new]
        return roc_auc_score(np.arange(120) < 60, shares)

    assert auc(5) >= auc(0) - 0.01


def test_catch_buys_catches_with_false_alarms_and_leaves_the_probabilities():
    bags, labels = parts(120, 0) + parts(120, 1, 0, 2.5), ["good"] * 120 + ["dent"] * 120
    plain, strict = (milviewer.evaluate(bags, labels, folds=2, catch=c) for c in ("off", 0.97))
    assert plain.caught.value < 0.88 < 0.92 < strict.caught.value
    assert strict.false_alarms.value > plain.false_alarms.value
    assert strict.caught.low < strict.caught.value < strict.caught.high
    np.testing.assert_array_equal(plain.probabilities, strict.probabilities)


def test_a_promise_that_few_defects_cannot_keep_is_told():
    with pytest.warns(UserWarning, match="takes 49 separate examples .* has 3, .* promise 75 %"):
        milviewer.train(parts(20, 0) + parts(3, 1, 0), ["good"] * 20 + ["dent"] * 3, catch=0.98)


@given(st.integers(1, 200), st.sampled_from([0.5, 0.9, 0.98]))
def test_the_threshold_leaves_no_more_below_it_than_the_share_allows(count, catch):
    odds = np.random.default_rng(count).normal(size=count)
    below = (odds < catch_threshold(odds, catch)).sum()
    assert below == max(0, int((count + 1) * (1 - catch) + 1e-6) - 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"normal": "helthy"}, "No training image has the class “helthy”.* one of “good”"),
        ({"normal": "none"}, "only one class"),
        ({"normal": "none", "catch": 0.9, "folds": 2}, "catch needs a normal class"),
        ({"catch": 98}, "a number from 0.01 to 0.999, or off"),
    ],
)
@pytest.mark.parametrize("run", [milviewer.train, milviewer.evaluate])
def test_wrong_settings_are_refused_before_any_picture_is_read(mvtec, run, settings, message):
    stages = []
    with pytest.raises(MilviewerError, match=message):
        run(mvtec, progress=Progress(lambda status: stages.append(status.stage)), **settings)
    assert "Finding regions" not in stages


def test_good_parts_in_train_and_all_kinds_in_test(mvtec, tmp_path, capsys):
    report = tmp_path / "report.html"
    assert main(["evaluate", str(mvtec), *CLASSIC, "--json", "--report", str(report)]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["classes"] == ["good", "unusual"]
    assert result["confusion"][1] == [0, 8]
    assert (result["normal"]["caught"], result["normal"]["auc"]) == (1, 1)
    assert "Catches 100 of 100" in report.read_text("utf-8")


def test_a_folder_of_good_parts_gives_false_alarms_a_model_and_maps(mvtec, tmp_path, capsys):
    good, model = str(mvtec / "train/good"), str(tmp_path / "m.milmodel")
    assert main(["evaluate", good, *CLASSIC]) == 0
    said = capsys.readouterr()
    assert "of good images that it had not seen" in said.out
    assert "what it catches is not known" in said.out
    assert "“good” is the only class" in said.err
    assert main(["train", good, *CLASSIC, "-o", model]) == 0
    capsys.readouterr()
    assert main(["classify", model, str(mvtec / "test/rust")]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [row["label"] for row in rows] == ["unusual"] * 4
    assert all(float(row["p(unusual)"]) > 0.5 and 0 < float(row["area"]) < 0.3 for row in rows)


def test_a_project_of_one_class_opens_with_its_results(mvtec, tmp_path):
    pipeline = open_pipeline(mvtec, settings={"features": "classic"})
    study = pipeline.completed(Progress())
    save_project(pipeline, tmp_path / "p.milproject", Progress())
    kept = open_project(tmp_path / "p.milproject", Progress()).results()
    np.testing.assert_array_equal(kept.evaluation.confusion, study.evaluation.confusion)
    write_predictions(study, tmp_path / "p.csv", Progress())
    rows = list(csv.DictReader(io.StringIO((tmp_path / "p.csv").read_text("utf-8-sig"))))
    assert {row["predicted"] for row in rows if row["label"] == "rust"} == {"unusual"}

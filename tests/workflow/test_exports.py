import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from milviewer import MilviewerError, Progress, read_bags
from milviewer.core.errors import Cancelled
from milviewer.data.tables.csv_output import write_numbers
from milviewer.workflow.export import tables as exports
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.runs import open_pipeline

AWKWARD = [
    "=1+1",
    'a,"b"',
    "'=x",
    "@b;c",
    "-1",
    "007",
    "NA",
    "true",
    "train",
    "ü 猫",
    "a\tb",
    "a\nb",
]


def opened(data, labels=None, **settings):
    return open_pipeline(data, labels, settings=settings).study


def finished(study):
    return Pipeline(study).completed(Progress())


def written(write, study, folder):
    write(study, folder / "out.csv", Progress())
    with (folder / "out.csv").open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def labelling_of(study):
    dataset, labelling = study.dataset, study.labelling
    labels = [labelling.class_of(image) for image in range(len(dataset))]
    return dataset.names, labels, labelling.excluded.tolist(), dataset.groups, dataset.splits


def read_back(study, folder):
    exports.write_labels(study, folder / "labels.csv", Progress())
    return opened(study.source.path, folder / "labels.csv")


@pytest.fixture(scope="module")
def study(bag_table):
    edits = Edits().relabel({"b0": None}).exclude(["b1"]).add_class("empty")
    return finished(replace(opened(bag_table, repeats=2, folds=3), edits=edits))


@pytest.fixture(scope="module")
def awkward_folder(tmp_path_factory):
    """Listing a folder opens no image, so these need no pixels."""
    root = tmp_path_factory.mktemp("awkward")
    for split in ("train", "test"):
        for label in ("=1+1", "a,b"):
            (root / split / label).mkdir(parents=True)
            for name in ("=2+2.png", "-x, 'y';z.png", " spaced .png", "1.png", "01.png"):
                (root / split / label / name).write_bytes(b"unread")
    return root


def test_predictions_give_back_the_confusion_matrix(study, tmp_path):
    rows = [row for row in written(exports.write_predictions, study, tmp_path) if row["fold"]]
    classes, counts = study.evaluation.classes, np.zeros((4, 4), int)
    for row in rows:
        counts[classes.index(row["label"]), classes.index(row["predicted"])] += 1
        tested = study.evaluation.plan.splits[int(row["fold"]) - 1][1]
        assert study.dataset.names.index(row["bag"]) in tested
        assert row["confidence"] == row[f"p({row['predicted']})"]
    assert len(rows) == 2 * 58
    assert np.array_equal(counts, study.evaluation.confusion)


def test_unlabelled_and_excluded_bags_get_the_final_models_answer(study, tmp_path):
    rows = [row for row in written(exports.write_predictions, study, tmp_path) if not row["fold"]]
    assert [(row["bag"], row["label"]) for row in rows] == [("b0", ""), ("b1", "birch")]
    why = study.model.explain(study.dataset.table[0])
    assert rows[0]["predicted"] == why.label == "ash"
    assert float(rows[0]["confidence"]) == pytest.approx(why.confidence, abs=1e-4)
    assert rows[0]["unfamiliar"] == str(why.unfamiliar).lower()


def test_a_bag_that_was_only_learned_from_gets_no_prediction(bag_table, tmp_path):
    rows = written(exports.write_predictions, finished(opened(bag_table, holdout=0.25)), tmp_path)
    assert (len(rows), sum(bool(row["predicted"]) for row in rows)) == (60, 15)


@given(
    labels=st.lists(st.sampled_from([*AWKWARD, None]), min_size=20, max_size=20),
    groups=st.lists(st.sampled_from([*AWKWARD, None]), min_size=19, max_size=19),
    excluded=st.sets(st.integers(0, 19)),
)
def test_corrected_labels_read_back_exactly(
    awkward_folder, tmp_path_factory, labels, groups, excluded
):
    study = opened(awkward_folder)
    names = study.dataset.names
    edits = Edits().relabel(dict(zip(names, labels, strict=True)))
    dataset = replace(study.dataset, groups=("g", *groups))
    study = replace(study, dataset=dataset, edits=edits.exclude(names[i] for i in excluded))
    again = read_back(study, tmp_path_factory.mktemp("labels"))
    assert labelling_of(again) == labelling_of(study)
    assert again.dataset.skipped == ()


@pytest.mark.parametrize("classes", [("1.0", "2.0"), ("1", "1.0"), ("train", "test")])
def test_classes_that_look_like_something_else_read_back(bag_table, tmp_path, classes):
    study = opened(bag_table)
    labels = {name: classes[number % 2] for number, name in enumerate(study.dataset.names)}
    study = replace(study, edits=Edits().relabel(labels))
    assert labelling_of(read_back(study, tmp_path)) == labelling_of(study)


def test_a_tables_corrected_labels_read_back(study, tmp_path):
    assert labelling_of(read_back(study, tmp_path)) == labelling_of(study)


def test_an_unclear_exclusion_is_refused_with_its_row(bag_table, tmp_path):
    (tmp_path / "labels.csv").write_text("bag,label,excluded\nb0,a,TRUE\nb1,b,perhaps\n")
    with pytest.raises(MilviewerError, match=r"row 3.*perhaps.*true or false"):
        opened(bag_table, tmp_path / "labels.csv")


def test_accepted_predictions_are_still_no_truth_once_exported_and_read_back(bag_table, tmp_path):
    edits = Edits().relabel({"b1": None}).accept({"b0": "cedar", "b1": "birch"})
    again = read_back(replace(opened(bag_table), edits=edits), tmp_path).labelling
    assert [again.class_of(bag) for bag in range(3)] == ["cedar", "birch", "cedar"]
    assert [again.ground_truth.class_of(bag) for bag in range(3)] == ["ash", None, "cedar"]


def test_patterns_and_features_share_their_numbers(study, tmp_path):
    learner = study.model.learner
    patterns = written(exports.write_patterns, study, tmp_path)
    features = written(exports.write_features, study, tmp_path)
    distances = learner.pattern_distances(study.extraction.bags)
    assert sorted(int(row["pattern"]) - 1 for row in patterns) == list(range(len(learner.patterns)))
    for row in patterns:
        pattern = int(row["pattern"]) - 1
        heading = f"pattern {row['pattern']} ({row['class']}: {row['clusters']})"
        assert [float(one[heading]) for one in features] == pytest.approx(distances[:, pattern])
        assert float(row["weight"]) == pytest.approx(learner.pattern_weights[pattern], abs=1e-6)
    assert [row["learned_from"] for row in features[:3]] == ["false", "false", "true"]


def test_a_tables_bags_read_back_without_the_excluded(study, tmp_path):
    exports.write_bags(study, tmp_path / "bags.csv", Progress())
    bags, labels = read_bags(tmp_path / "bags.csv")
    assert labels[:3].tolist() == [None, "cedar", "ash"]
    for bag, number in zip(bags, [0, *range(2, 60)], strict=True):
        assert np.array_equal(bag, study.dataset.table[number])


def test_exported_bags_keep_their_groups(study, tmp_path):
    groups = tuple(f"patient {bag // 4}" for bag in range(len(study.dataset)))
    grouped = replace(study, dataset=replace(study.dataset, groups=groups))
    exports.write_bags(grouped, tmp_path / "bags.csv", Progress())
    again = opened(tmp_path / "bags.csv").dataset
    assert set(zip(again.names, again.groups, strict=True)) <= set(
        zip(study.dataset.names, groups, strict=True)
    )


def test_the_bags_of_images_read_back(small_demo, tmp_path):
    study = Pipeline(opened(small_demo, features="classic")).prepared(Progress())
    classes = study.labelling.classes
    study = replace(study, edits=Edits().rename_class(classes[0], '=a,"b"', classes))
    exports.write_bags(study, tmp_path / "bags.csv", Progress())
    assert (tmp_path / "bags.csv").read_text("utf-8-sig").startswith("bag,label,f1,f2,")
    bags, labels = read_bags(tmp_path / "bags.csv")
    assert labels.tolist() == labelling_of(study)[1]
    for bag, own in zip(bags, study.extraction.bags, strict=True):
        assert np.array_equal(bag.astype(own.dtype), own)


@given(st.sampled_from(["f2", "f4", "f8"]).flatmap(lambda kind: arrays(kind, (3, 4))))
def test_numbers_keep_their_precision(tmp_path_factory, numbers):
    path = tmp_path_factory.mktemp("numbers") / "out.csv"
    write_numbers(path, list("nabcd"), [(["x"], numbers)])
    again = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 5))
    assert np.array_equal(again.astype(numbers.dtype), numbers, equal_nan=True)


@pytest.mark.parametrize("what", ["predictions", "labels", "patterns", "features", "bags"])
def test_a_cancelled_export_leaves_the_old_file(study, tmp_path, what):
    (path := tmp_path / "out.csv").write_text("old")
    progress = Progress(lambda _: progress.cancel())
    with pytest.raises(Cancelled):
        getattr(exports, f"write_{what}")(study, path, progress)
    assert [(one.name, one.read_text()) for one in tmp_path.iterdir()] == [("out.csv", "old")]

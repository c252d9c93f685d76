import numpy as np
import pytest
from PIL import Image

from milviewer import Progress
from milviewer.workflow.export.summaries import result_notes
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.runs import open_pipeline


def from_nothing(pipeline):
    return Pipeline(pipeline.study).trained(Progress())


def first_kind(study, name=""):
    return study.kinds.from_rows(np.flatnonzero(study.clusters.labels == 0), name)


@pytest.fixture
def pipeline(bag_table):
    return open_pipeline(bag_table).changed(edits=Edits().relabel({"b0": None}))


def test_naming_a_cluster_works_nothing_out_again(pipeline):
    study = pipeline.trained(Progress())
    edits = study.edits.name_kind(first_kind(study, "knot"))
    named = pipeline.changed(edits=edits).trained(Progress())
    assert named.clusters.names[0] == "knot"
    assert named.clusters.labels is study.clusters.labels
    assert named.predictions is study.predictions


def test_a_cluster_can_be_named_before_anything_has_a_class(pipeline):
    pipeline = pipeline.changed(edits=Edits().exclude(pipeline.study.dataset.names))
    study = pipeline.clustered(Progress())
    edits = study.edits.name_kind(first_kind(study, "knot"))
    named = pipeline.changed(edits=edits).clustered(Progress())
    assert named.clusters.names[0] == "knot"
    assert named.clusters.labels is study.clusters.labels


def test_ignoring_a_cluster_keeps_the_clusters_and_learns_again(pipeline):
    study = pipeline.trained(Progress())
    pipeline = pipeline.changed(edits=study.edits.ignore(first_kind(study)))
    ignoring = pipeline.trained(Progress())
    assert ignoring.clusters.labels is study.clusters.labels
    assert not np.array_equal(ignoring.predictions.scores, study.predictions.scores)
    assert np.array_equal(ignoring.predictions.scores, from_nothing(pipeline).predictions.scores)


@pytest.mark.parametrize(
    ("settings", "labels"), [({"seed": 1}, {}), ({}, {"b1": None}), ({}, {"b1": "ash"})]
)
def test_a_change_gives_what_a_fresh_start_would(pipeline, settings, labels):
    study = pipeline.trained(Progress())
    pipeline = pipeline.changed(
        settings=study.settings.changed(settings), edits=study.edits.relabel(labels)
    )
    changed, fresh = pipeline.trained(Progress()), from_nothing(pipeline)
    assert np.array_equal(changed.clusters.labels, fresh.clusters.labels)
    assert np.array_equal(changed.predictions.scores, fresh.predictions.scores)


def test_no_result_outlives_the_pictures_that_it_was_made_from(own_demo):
    first = open_pipeline(own_demo, settings={"features": "classic", "regions": 4})
    before = first.trained(Progress())
    first.changed(settings=before.settings.changed({"regions": 5})).prepared(Progress())
    Image.new("RGB", (64, 64), "red").save(before.dataset.path(0))
    again = first.changed().trained(Progress())
    assert again.model.learner is not before.model.learner
    assert np.array_equal(again.predictions.scores, from_nothing(first).predictions.scores)


def test_accepted_predictions_teach_the_final_model_but_move_no_score(bag_table):
    wrong = {f"b{number}": "ash" for number in (1, 2, 4, 5)} | {"b7": None, "b8": None}
    pipeline = open_pipeline(bag_table).changed(edits=Edits().relabel(wrong))
    before = pipeline.evaluated(Progress()).evaluation
    right = {name: ("ash", "birch", "cedar")[int(name[1:]) % 3] for name in wrong}
    accepted = pipeline.study.edits.accept(right)
    study = Pipeline(pipeline.changed(edits=accepted).study).completed(Progress())
    assert len(study.training) == 60
    assert np.array_equal(study.evaluation.confusion, before.confusion)
    assert before.accuracy <= 54 / 58
    assert any("6 labels came from accepted predictions" in note for note in result_notes(study))
    checked = pipeline.changed(edits=accepted.relabel(right)).evaluated(Progress())
    assert checked.evaluation.accuracy > before.accuracy


def test_every_region_of_a_large_dataset_gets_its_nearest_cluster():
    bags = np.random.default_rng(0).normal(size=(70, 1000, 2))
    pipeline = open_pipeline(list(bags), [0, 1] * 35, settings={"clusters": 5})
    clusters = pipeline.clustered(Progress()).clusters
    assert np.array_equal(clusters.labels, clusters.clustering.assign(bags.reshape(-1, 2)))

import numpy as np
import pytest

from milviewer import Progress
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.pipeline.stages import advance
from milviewer.workflow.pipeline.study import Study
from milviewer.workflow.runs import open_study


def advanced(study):
    return list(advance(study, Progress()))[-1]


def from_nothing(study):
    return advanced(Study(study.source, study.dataset, study.settings, study.edits))


def first_kind(study, name=""):
    return study.kinds.from_rows(np.flatnonzero(study.clusters.labels == 0), name)


@pytest.fixture(scope="module")
def study(bag_table):
    opened = open_study(bag_table, None, None, None, {}, Progress())
    return advanced(opened.changed(opened.settings, Edits().relabel({"b0": None})))


@pytest.mark.parametrize("labelled", [True, False])
def test_naming_a_cluster_works_nothing_out_again(study, labelled):
    if not labelled:
        study = advanced(study.changed(study.settings, Edits().exclude(study.dataset.names)))
    edits = study.edits.name_kind(first_kind(study, "knot"))
    # A second edit may come before the first has been learned from.
    named = advanced(study.changed(study.settings, study.edits).changed(study.settings, edits))
    assert named.clusters.names[0] == "knot"
    assert named.clusters.labels is study.clusters.labels
    assert named.guesses is study.guesses


def test_ignoring_a_cluster_keeps_the_clusters_and_learns_again(study):
    ignoring = advanced(study.changed(study.settings, study.edits.ignore(first_kind(study))))
    assert ignoring.clusters.labels is study.clusters.labels
    assert not np.array_equal(ignoring.guesses.scores, study.guesses.scores)
    assert np.array_equal(ignoring.guesses.scores, from_nothing(ignoring).guesses.scores)


@pytest.mark.parametrize(
    ("settings", "labels"), [({"seed": 1}, {}), ({}, {"b1": None}), ({}, {"b1": "ash"})]
)
def test_a_change_gives_what_a_fresh_start_would(study, settings, labels):
    changed = advanced(study.changed(study.settings.changed(settings), study.edits.relabel(labels)))
    fresh = from_nothing(changed)
    assert np.array_equal(changed.clusters.labels, fresh.clusters.labels)
    assert np.array_equal(changed.guesses.scores, fresh.guesses.scores)


def test_every_region_of_a_large_dataset_gets_its_nearest_cluster():
    bags = np.random.default_rng(0).normal(size=(70, 1000, 2))
    opened = open_study(list(bags), [0, 1] * 35, None, None, {"clusters": 5}, Progress())
    stages = advance(opened, Progress())
    clusters = (next(stages), next(stages))[1].clusters
    assert np.array_equal(clusters.labels, clusters.clustering.assign(bags.reshape(-1, 2)))

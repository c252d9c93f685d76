import numpy as np
import pytest

from milviewer import Progress
from milviewer.workflow.pipeline.kinds import names_without_cluster
from milviewer.workflow.pipeline.workers import ALL_CORES
from milviewer.workflow.runs import open_study, trained
from tests.learning.planted import THINGS, planted


def studied(bags, labels, **settings):
    return trained(
        open_study(bags, labels, None, None, settings, Progress()), Progress(), ALL_CORES
    )


def changed(study, edits, **settings):
    return trained(study.changed(study.settings.changed(settings), edits), Progress(), ALL_CORES)


def named(study, names):
    edits = study.edits
    for cluster, name in names.items():
        rows = np.flatnonzero(study.clusters.labels == cluster)
        edits = edits.name_kind(study.kinds.from_rows(rows, name))
    return edits


@pytest.fixture(scope="module")
def rust():
    """A study in which the cluster of the first planted thing is named."""
    study = studied(*planted(), clusters=6)
    return changed(study, named(study, {study.clusters.clustering.assign(THINGS)[0]: "rust"}))


@pytest.mark.parametrize("settings", [{"seed": 1}, {"clusters": 7}, {"clusters": 18}])
def test_a_name_follows_the_same_thing_into_another_clustering(rust, settings):
    study = changed(rust, rust.edits, **settings)
    called_rust = (np.array(study.model.cluster_names) == "rust")[study.clusters.labels]
    assert np.array_equal(called_rust, study.extraction.bags.instances[:, 0] > 3)
    assert names_without_cluster(study.edits, study.clusters.names) == []


def test_a_name_has_no_cluster_while_its_thing_is_merged_with_others(rust):
    merged = changed(rust, rust.edits, clusters=2)
    assert merged.model.cluster_names == ("", "")
    assert names_without_cluster(merged.edits, merged.clusters.names) == ["rust"]
    assert changed(merged, merged.edits, clusters=6).model.cluster_names == rust.clusters.names


def test_every_cluster_can_be_named_even_one_of_outliers():
    bags = np.random.default_rng(0).standard_t(2, size=(8, 100, 3))
    study = studied(list(bags), [0, 1] * 4, clusters=40)
    names = {cluster: f"kind {cluster}" for cluster in np.unique(study.clusters.labels)}
    given = changed(study, named(study, names)).clusters.names
    assert {cluster: name for cluster, name in enumerate(given) if name} == names

import numpy as np
import pytest

from milviewer import Progress
from milviewer.workflow.pipeline.kinds import names_without_cluster
from milviewer.workflow.runs import open_pipeline
from tests.learning.planted import THINGS, planted


def trained(pipeline, **settings):
    return pipeline.changed(settings=pipeline.study.settings.changed(settings)).trained(Progress())


def named(pipeline, names):
    study = trained(pipeline)
    edits = study.edits
    for cluster, name in names.items():
        rows = np.flatnonzero(study.clusters.labels == cluster)
        edits = edits.name_kind(study.kinds.from_rows(rows, name))
    return pipeline.changed(edits=edits)


@pytest.fixture
def rust():
    """A pipeline in which the cluster of the first planted thing is named."""
    pipeline = open_pipeline(*planted(), settings={"clusters": 6})
    return named(pipeline, {trained(pipeline).clusters.clustering.assign(THINGS)[0]: "rust"})


@pytest.mark.parametrize("settings", [{"seed": 1}, {"clusters": 7}, {"clusters": 18}])
def test_a_name_follows_the_same_thing_into_another_clustering(rust, settings):
    study = trained(rust, **settings)
    called_rust = (np.array(study.model.cluster_names) == "rust")[study.clusters.labels]
    assert np.array_equal(called_rust, study.extraction.bags.instances[:, 0] > 3)
    assert names_without_cluster(study.edits, study.clusters.names) == []


def test_a_name_has_no_cluster_while_its_thing_is_merged_with_others(rust):
    merged = trained(rust, clusters=2)
    assert merged.model.cluster_names == ("", "")
    assert names_without_cluster(merged.edits, merged.clusters.names) == ["rust"]
    assert trained(rust, clusters=6).model.cluster_names.count("rust") == 1


def test_every_cluster_can_be_named_even_one_of_outliers():
    bags = np.random.default_rng(0).standard_t(2, size=(8, 100, 3))
    pipeline = open_pipeline(list(bags), [0, 1] * 4, settings={"clusters": 40})
    names = {cluster: f"kind {cluster}" for cluster in np.unique(trained(pipeline).clusters.labels)}
    given = trained(named(pipeline, names)).clusters.names
    assert {cluster: name for cluster, name in enumerate(given) if name} == names

from dataclasses import replace

import numpy as np
import pytest

from milviewer import Progress
from milviewer.core.bags import Bags
from milviewer.workflow.inference.family_evidence import FamilyEvidence
from milviewer.workflow.pipeline.cluster_edits import family_named, ignoring, named
from milviewer.workflow.runs import open_pipeline
from milviewer.workflow.storage.projects import open_project, save_project
from tests.learning.planted import THINGS, planted


def changed(pipeline, edits, **settings):
    return pipeline.changed(edits=edits, settings=pipeline.study.settings.changed(settings))


def ignored(study, learner=None):
    return (learner or study.model.learner).ignored(study.extraction.bags.instances)


@pytest.fixture(scope="module")
def cloud(tmp_path_factory):
    """Instances with no gaps between them, so that another clustering has other borders."""
    instances = np.random.default_rng(0).normal(size=(960, 5))
    rows = [
        f"{n // 12},{'ab'[n // 12 % 2]},{','.join(map(str, x))}" for n, x in enumerate(instances)
    ]
    path = tmp_path_factory.mktemp("cloud") / "cloud.csv"
    path.write_text("\n".join(["bag,label,f1,f2,f3,f4,f5", *rows]))
    pipeline = open_pipeline(path, settings={"clusters": 30, "folds": 3})
    study = pipeline.clustered(Progress())
    clusters = study.clusters.of_families([0, 2, 4, 6]).tolist()
    return pipeline, study, ignoring(study, study.edits, clusters), clusters


def test_the_border_holds_in_folds_in_other_clusterings_and_once_saved(cloud, tmp_path):
    pipeline, study, edits, clusters = cloud
    meant = np.isin(study.clusters.labels, clusters)
    save_project(pipeline.changed(edits=edits), tmp_path / "a.milproject", Progress())
    reopened = open_project(tmp_path / "a.milproject", Progress())

    done = reopened.completed(Progress())
    coarse = changed(reopened, reopened.study.edits, clusters=5).trained(Progress())

    assert np.array_equal(ignored(done), meant)
    for found in (ignored(coarse), *(ignored(done, f.learner) for f in done.evaluation.folds)):
        assert min(found[meant].mean(), (~found)[~meant].mean()) > 0.9


def test_a_fit_draws_the_border_without_its_test_bags(cloud):
    pipeline, _, edits, _ = cloud
    study = pipeline.changed(edits=edits).prepared(Progress())
    data, training = study.training_data(study.labelling), np.arange(60)
    instances = data.bags.instances.copy()
    instances[720:] *= -1
    other = replace(data, bags=replace(data.bags, instances=instances))

    first, second = (one.fit(training, Progress()).ignored_kinds for one in (data, other))

    assert np.array_equal(first.centres, second.centres)


def test_clusters_come_back_one_by_one_also_in_another_clustering(cloud):
    pipeline, study, edits, clusters = cloud
    fewer = ignoring(study, edits, (), clusters[:1])
    found = ignored(changed(pipeline, fewer).trained(Progress()))
    assert np.array_equal(found, np.isin(study.clusters.labels, clusters[1:]))
    assert ignoring(study, fewer, (), clusters) == study.edits

    other = changed(pipeline, edits, seed=1).trained(Progress())
    before, labels = ignored(other), other.clusters.labels
    back = int(np.bincount(labels, before).argmax())
    after = ignored(
        changed(pipeline, ignoring(other, edits, (), [back]), seed=1).trained(Progress())
    )
    assert after[labels == back].mean() < 0.2
    assert (after == before)[labels != back].mean() > 0.9


def test_a_cluster_keeps_its_own_name_when_its_family_is_named(cloud):
    pipeline, study, _, _ = cloud
    members = study.clusters.of_families(0)
    least = int(members[study.clusters.sizes[members].argmin()])
    study = changed(pipeline, named(study, study.edits, [least], "vein")).clustered(Progress())
    for name in ("soil", "leaf"):
        study = changed(pipeline, family_named(study, study.edits, 0, name)).clustered(Progress())

    assert study.clusters.family_name(0) == "leaf"
    assert [study.clusters.names[n] for n in members] == [
        "vein" if n == least else "leaf" for n in members
    ]


def test_a_shortcut_stands_out_until_it_is_ignored_and_a_bag_of_it_alone_is_unfamiliar():
    bags, labels = planted(recipes=(((0,), (1,)), ((0,), (1,))))
    noise = np.random.default_rng(1).normal(0, 0.5, (len(bags), 8))
    bags = [
        np.vstack([bag, (THINGS[7] + noise[n])[None][: labels[n]]]) for n, bag in enumerate(bags)
    ]
    pipeline = open_pipeline(bags, labels, settings={"clusters": 6})
    study = pipeline.trained(Progress())
    (stamp,) = study.clusters.clustering.assign(THINGS[7:]).tolist()
    family = study.clusters.families[stamp]
    mended = changed(pipeline, ignoring(study, study.edits, [stamp])).trained(Progress())

    before, after = (FamilyEvidence.of(one, Progress()) for one in (study, mended))

    assert before.families[family, 1] > 5 * np.delete(before.families[:, 1], family).max()
    assert before.families.clip(0).sum(axis=0) + before.unplaced.clip(0) == pytest.approx([1, 1])
    assert after.families[family].tolist() == [0, 0]
    assert mended.model.learner.predict(Bags.of([THINGS[7:]])).unfamiliar.all()

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from milviewer import Progress, train
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.pipeline.cluster_edits import family_named
from milviewer.workflow.runs import open_pipeline
from milviewer.workflow.storage.projects import DatasetMissing, open_project, save_project


def label_of(study, name):
    return study.labelling.class_of(study.dataset.names.index(name))


@pytest.fixture
def pipeline(own_demo):
    """With one of each kind of edit."""
    pipeline = open_pipeline(own_demo, settings={"features": "classic"})
    first = pipeline.clustered(Progress())
    names, classes = first.dataset.names, first.labelling.classes
    largest = np.argsort(-np.bincount(first.clusters.labels))[:3]
    kinds = [first.kinds.from_rows(np.flatnonzero(first.clusters.labels == c)) for c in largest]
    edits = (
        Edits()
        .relabel({names[0]: classes[1]})
        .exclude([names[1]])
        .rename_class(classes[2], "<b>x</b>", classes)
        .accept({names[-1]: classes[0]})
        .name_kind(replace(kinds[0], name="whiskers"))
        .ignore(kinds[1])
        .switch_off((kinds[2],))
    )
    return pipeline.changed(edits=edits)


@pytest.fixture
def study(pipeline):
    return pipeline.completed(Progress())


@pytest.fixture
def project(pipeline, study, tmp_path):
    (tmp_path / "projects").mkdir()
    save_project(pipeline, path := tmp_path / "projects" / "p.milproject", Progress())
    return path


def test_a_project_reopens_whole_without_training_even_with_no_cache(study, project, monkeypatch):
    monkeypatch.setenv("MILVIEWER_CACHE", str(project.parent / "empty cache"))
    opened = open_project(project, Progress())
    saved, again = opened.results(), opened.completed(Progress())
    assert (again.edits, again.settings, again.news) == (study.edits, study.settings, ())
    assert again.model.learner is saved.learner
    assert again.evaluation is saved.evaluation
    assert "whiskers" in again.model.cluster_names
    assert np.array_equal(again.evaluation.confusion, study.evaluation.confusion)
    assert np.array_equal(again.explain(5).evidence, study.explain(5).evidence)


def test_python_takes_a_project_with_its_edits_and_settings(study, project):
    assert train(project).classes == study.model.classes
    assert train(project, seed=3).settings == study.settings.changed({"seed": 3})


def test_a_project_moves_together_with_its_images(study, project, own_demo, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    for folder in (own_demo, project.parent):
        shutil.move(folder, tmp_path / "elsewhere")
    opened = open_project(tmp_path / "elsewhere" / "projects" / project.name, Progress())
    assert opened.study.dataset.names == study.dataset.names


def test_moved_images_are_matched_by_content_and_changes_are_told(study, project, own_demo, demo):
    names, moved = study.dataset.names, own_demo.rename(own_demo.with_name("moved"))
    with pytest.raises(DatasetMissing, match="no longer at") as missing:
        open_project(project, Progress())
    folder = (moved / names[0]).parent
    # The relabelled image and a plain one swap their names.
    (moved / names[0]).rename(folder / "spare")
    (moved / names[2]).rename(moved / names[0])
    (folder / "spare").rename(moved / names[2])
    (moved / names[3]).unlink()
    Image.open(moved / names[4]).rotate(90).save(moved / names[4])
    shutil.copy(max((demo / folder.name).iterdir()), folder / "new.jpg")

    pipeline = open_project(project, Progress(), {missing.value.place: moved})
    opened = pipeline.study
    assert label_of(opened, names[2]) == label_of(study, names[0])
    assert label_of(opened, names[0]) == folder.name
    assert opened.edits.excluded == (names[1],)
    news = " ".join(opened.news)
    assert f"1 image added: {folder.name}/new.jpg" in news
    assert f"1 image changed: {names[4]}" in news
    assert f"1 image missing: {names[3]}" in news
    assert pipeline.results().learner is None


def test_a_name_and_an_ignored_kind_survive_clustering_again(pipeline, study):
    # A family's name, since another clustering may have no match for one small cluster.
    families = study.clusters.families[study.clusters.labels]
    named = families == (largest := int(np.bincount(families).argmax()))
    edits = family_named(study, replace(study.edits, named=()), largest, "ground")
    settings = study.settings.changed({"seed": 5})
    other = pipeline.changed(edits=edits, settings=settings).trained(Progress())
    renamed = np.isin(other.clusters.labels, np.flatnonzero(other.clusters.names))
    assert (named & renamed).sum() > 0.5 * renamed.sum() > 0
    examples = other.kinds.vectors(study.edits.ignored[0])
    assert other.model.learner.ignored(examples).mean() > 0.8
    assert all(fold.learner.ignored(examples).mean() > 0.8 for fold in study.evaluation.folds)


def test_a_change_reruns_only_what_follows_it(pipeline, study):
    named = pipeline.changed(edits=replace(study.edits, named=())).completed(Progress())
    assert named.model.learner is study.model.learner
    assert named.evaluation is study.evaluation
    resplit = pipeline.changed(settings=study.settings.changed({"folds": 3})).completed(Progress())
    assert resplit.model.learner is study.model.learner
    assert len(resplit.evaluation.folds) == 3
    reseeded = pipeline.changed(settings=study.settings.changed({"seed": 1})).completed(Progress())
    assert reseeded.extraction is study.extraction
    assert reseeded.model.learner is not study.model.learner


def test_results_from_before_the_last_edit_are_not_saved(pipeline, study, tmp_path):
    edited = pipeline.changed(edits=study.edits.exclude([study.dataset.names[7]]))
    save_project(edited, path := tmp_path / "p.milproject", Progress())
    assert (
        len(open_project(path, Progress()).trained(Progress()).training) == len(study.training) - 1
    )

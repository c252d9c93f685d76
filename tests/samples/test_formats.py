"""What any release saved still opens, whole."""

import json
from pathlib import Path

import pytest

from milviewer import Progress, load_model
from milviewer.workflow.inference import model
from milviewer.workflow.pipeline.stages import evaluated
from milviewer.workflow.pipeline.workers import ALL_CORES
from milviewer.workflow.runs import trained
from milviewer.workflow.storage import projects

NEWEST = max(model.FORMAT_VERSION, projects.FORMAT_VERSION)


@pytest.fixture(params=range(1, NEWEST + 1))
def sample(request):
    return Path(__file__).parent / f"format-{request.param}"


def assert_answers(model, sample, name):
    expected = json.loads((sample / "expected.json").read_text())[name]
    assert expected
    for picture, shares in expected.items():
        why = model.explain(sample / "pictures" / "unlabelled" / picture)
        # Decoders and processors round a little differently.
        assert dict(zip(why.classes, why.probabilities, strict=True)) == pytest.approx(
            shares, abs=0.02
        )


def test_a_classic_model_gives_its_answers_names_and_crops(sample):
    saved = load_model(sample / "classic.milmodel")
    assert_answers(saved, sample, "classic")
    assert "named" in saved.cluster_names
    assert len(saved.crops) == len(saved.learner.prototypes)


def test_a_dinov2_model_gives_its_answers(sample, backbone):
    assert_answers(load_model(sample / "dinov2.milmodel"), sample, "dinov2")


def test_a_project_gives_its_edits_model_and_results_without_training(sample, monkeypatch):
    monkeypatch.setattr("milviewer.workflow.pipeline.problem.fit_model", None)
    monkeypatch.setattr("milviewer.workflow.evaluation.cross_validation.fit_and_test", None)
    study = projects.open_project(sample / "demo.milproject", Progress())
    study = evaluated(trained(study, Progress(), ALL_CORES), Progress())
    assert list(study.labelling.counts.items()) == [
        ("cat and coffee", 5),
        ("café", 5),
        ("coins and horse", 5),
        ("horse and cat", 5),
        ("spare", 0),
    ]
    edits = study.edits
    assert [len(edits.excluded), len(edits.ignored), len(edits.switched_off)] == [1, 1, 1]
    assert (study.news, study.settings.learning.clusters) == ((), 6)
    confusion = json.loads((sample / "expected.json").read_text())["confusion"]
    assert study.evaluation.confusion.tolist() == confusion
    assert_answers(study.model, sample, "classic")

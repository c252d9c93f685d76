"""What was saved in format 2, or a later one, still opens, whole."""

import json
from pathlib import Path

import numpy as np
import pytest

from milviewer import Progress, load_model
from milviewer.core.bags import Bags
from milviewer.vision.regions.regions import Regions
from milviewer.workflow.storage.projects import open_project
from milviewer.workflow.storage.schema import FORMAT_VERSION
from tests.samples.make_samples import new_pictures, regions_of_recorded_tokens


@pytest.fixture(params=range(2, FORMAT_VERSION + 1))
def sample(request):
    return Path(__file__).parent / f"format-{request.param}"


@pytest.fixture
def expected(sample):
    return json.loads((sample / "expected.json").read_text())


def assert_answers(model, sample, answers):
    for picture, answer in zip(new_pictures(sample), answers, strict=True):
        # Decoders and processors round a little differently.
        assert model.explain(picture).probabilities == pytest.approx(
            answer["probabilities"], abs=0.02
        )


@pytest.mark.parametrize("name", ["classic", "one-class", "cases"])
def test_a_classic_model_gives_its_answers(sample, expected, name):
    assert_answers(load_model(sample / f"{name}.milmodel"), sample, expected[name])


def test_a_dinov2_model_gives_the_recorded_answer_for_recorded_regions(sample, expected):
    model = load_model(sample / "dinov2.milmodel")
    why = model.explain_bag(model.bag_of(Regions(**np.load(sample / "dinov2-regions.npz"))))
    assert model.learner.embedding.attention is not None
    assert why.label == expected["dinov2"][0]["label"]
    assert why.probabilities == pytest.approx(expected["dinov2"][0]["probabilities"], abs=1e-4)


def test_recorded_tokens_merge_into_the_recorded_regions(sample):
    model, recorded = load_model(sample / "dinov2.milmodel"), np.load(sample / "dinov2-merged.npz")
    regions = regions_of_recorded_tokens(model, new_pictures(sample)[0])
    assert np.array_equal(regions.map, recorded["map"])
    for name in ("vectors", "context", "weights"):  # To one step of float16.
        np.testing.assert_allclose(getattr(regions, name), recorded[name], rtol=1e-3, atol=1e-5)


def test_a_project_gives_its_edits_and_results_without_training(sample, expected, monkeypatch):
    for name in ("pipeline.training_data.fit_model", "evaluation.cross_validation.fit_and_test"):
        monkeypatch.setattr(f"milviewer.workflow.{name}", None)
    pipeline = open_project(sample / "demo.milproject", Progress())
    saved, study = pipeline.results(), pipeline.completed(Progress())
    assert (study.model.learner, study.evaluation) == (saved.learner, saved.evaluation)
    assert len(pipeline.history.runs) == (1 if sample.name == "format-2" else 2)
    assert pipeline.history.after(study).runs[-1].number == len(pipeline.history.runs)
    unused = {name for name, made in vars(study.edits).items() if not made}
    assert unused == ({"added", "kept"} if sample.name == "format-2" else set())
    assert (study.news, study.labelling.counts) == ((), expected["counts"])
    assert (study.model.normal, study.settings.normal.catch) == ("horse and cat", 0.8)
    assert "named" in study.model.cluster_names
    assert study.evaluation.confusion.tolist() == expected["confusion"]
    assert_answers(study.model, sample, expected["classic"])
    instances, learner = study.extraction.bags.instances, study.model.learner
    nothing_left = Bags.of([instances[learner.ignored(instances)]])
    assert learner.predict(nothing_left).unfamiliar[0] == (sample.name != "format-2")

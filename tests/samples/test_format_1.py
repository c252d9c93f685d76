"""What 0.1.0 saved still opens, whole."""

import json
from pathlib import Path

import numpy as np
import pytest

from milviewer import Progress, load_model
from milviewer.data.images.image_files import ImageFiles
from milviewer.vision.regions.regions import Regions
from milviewer.workflow.storage import projects

FORMAT_1 = Path(__file__).parent / "format-1"


def assert_answers(model, name):
    expected = json.loads((FORMAT_1 / "expected.json").read_text())[name]
    assert expected
    for picture, shares in expected.items():
        why = model.explain(FORMAT_1 / "pictures" / "unlabelled" / picture)
        # Decoders and processors round a little differently.
        assert dict(zip(why.classes, why.probabilities, strict=True)) == pytest.approx(
            shares, abs=0.02
        )


def test_a_classic_model_gives_its_answers_names_and_crops():
    saved = load_model(FORMAT_1 / "classic.milmodel")
    assert_answers(saved, "classic")
    assert "named" in saved.cluster_names
    assert len(saved.crops) == len(saved.learner.prototypes)


# Format 1's int8 network rounds differently on each processor, and merging magnifies that. So the
# two steps after it are pinned apart, on values that release recorded, and `test_backbone.py`
# checks the network itself.
def test_format_1_merges_recorded_tokens_into_the_recorded_regions(monkeypatch):
    """The tokens are a picture's first 64 features, rounded. No two merges are near a tie."""
    recorded = dict(np.load(FORMAT_1 / "dinov2-tokens.npz"))
    tokens = [recorded[name].astype(np.float32) for name in ("class_token", "patches", "attention")]
    monkeypatch.setattr("milviewer.vision.backbones.backbone.embed", lambda *_: tokens)
    describer = load_model(FORMAT_1 / "dinov2.milmodel").describer()

    regions = describer.describe(
        ImageFiles.of(FORMAT_1 / "pictures" / "unlabelled" / "201.jpg")
    ).regions

    assert np.array_equal(regions.map, recorded["map"])
    np.testing.assert_allclose(regions.weights, recorded["weights"], rtol=1e-5)
    for name in ("vectors", "context"):  # To one step of float16.
        np.testing.assert_allclose(getattr(regions, name), recorded[name], rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize("picture", range(5))
def test_a_format_1_dinov2_model_gives_the_recorded_answers_for_recorded_regions(picture):
    saved = load_model(FORMAT_1 / "dinov2.milmodel")
    recorded = {
        k: rows[picture] for k, rows in dict(np.load(FORMAT_1 / "dinov2-answers.npz")).items()
    }
    places = np.arange(len(recorded["vectors"]))[None]
    regions = Regions(recorded["vectors"], places, recorded["context"], recorded["weights"])

    why = saved.explain_bag(saved.bag_of(regions))

    assert why.probabilities == pytest.approx(recorded["probabilities"], abs=1e-4)


def test_a_dinov2_model_gives_its_clear_answers_from_the_pictures(original_backbone):
    saved = load_model(FORMAT_1 / "dinov2.milmodel")
    expected = json.loads((FORMAT_1 / "expected.json").read_text())["dinov2"]
    clear = {name: max(p, key=p.get) for name, p in expected.items() if max(p.values()) > 0.7}
    assert clear
    for picture, label in clear.items():
        why = saved.explain(FORMAT_1 / "pictures" / "unlabelled" / picture)
        assert why.classes[why.probabilities.argmax()] == label


def test_a_project_gives_its_edits_model_and_results_without_training(monkeypatch):
    monkeypatch.setattr("milviewer.workflow.pipeline.training_data.fit_model", None)
    monkeypatch.setattr("milviewer.workflow.evaluation.cross_validation.fit_and_test", None)
    pipeline = projects.open_project(FORMAT_1 / "demo.milproject", Progress())
    study, (run,) = pipeline.completed(Progress()), pipeline.history.runs
    assert run.scores["accuracy"] == study.evaluation.accuracy
    assert len(pipeline.history.after(study).runs) == 1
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
    confusion = json.loads((FORMAT_1 / "expected.json").read_text())["confusion"]
    assert study.evaluation.confusion.tolist() == confusion
    assert_answers(study.model, "classic")

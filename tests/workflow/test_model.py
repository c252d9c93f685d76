import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from milviewer import MilviewerError, Progress, load_image, load_model, read_bags, train
from milviewer.workflow.inference.classifying import classify
from milviewer.workflow.runs import open_pipeline


@pytest.fixture(scope="module")
def model(small_demo):
    return train(small_demo, features="classic")


@pytest.fixture(scope="module")
def photo(small_demo):
    return min((small_demo / "unlabelled").iterdir())


def assert_exact(why):
    total = why.baseline + why.unplaced + why.evidence.sum(axis=0)
    assert np.allclose(why.scores, total, atol=1e-4)
    assert why.label == why.classes[why.probabilities.argmax()]
    assert why.probabilities.sum() == pytest.approx(1, abs=1e-5)


def test_an_explanation_adds_up_and_maps_the_whole_image(model, photo):
    why = model.explain(photo)
    assert_exact(why)
    assert np.unique(why.regions).tolist() == list(range(len(why.evidence)))
    rows, columns, _ = load_image(photo).shape
    assert why.regions.shape[0] / why.regions.shape[1] == pytest.approx(rows / columns, abs=0.02)


def test_dinov2_is_the_default_and_explains_exactly(backbone, small_demo, photo, tmp_path):
    train(small_demo).save(tmp_path / "m.milmodel")
    model = load_model(tmp_path / "m.milmodel")
    assert "dinov2" in model.extractor
    assert_exact(model.explain(photo))


def test_a_new_image_is_treated_as_the_datasets_own_are(backbone, small_demo, photo):
    study = open_pipeline(small_demo).trained(Progress())
    within = study.explain(study.dataset.names.index(f"unlabelled/{photo.name}"))
    (verdict,) = classify(study.model, [photo], Progress())
    assert np.array_equal(study.model.explain(photo).evidence, within.evidence)
    assert np.allclose(verdict.probabilities, within.probabilities, atol=1e-4)


def test_two_classes_can_be_compared_in_numbers_and_words(model, photo):
    why = model.explain(photo)
    other = next(name for name in why.classes if name != why.label)
    own, rival = (why.evidence[:, why.classes.index(name)] for name in (why.label, other))
    assert np.allclose(why.evidence_for(against=other), own - rival)
    story = why.story(against=other)
    assert f"rather than {other}" in story.sentence
    assert story.places[0].evidence == pytest.approx(
        (own - rival)[[*story.places[0].regions]].sum()
    )
    assert f"({story.places[0].where}, {story.places[0].share * 100:.0f} % of" in story.sentence
    assert f"like training pictures of {why.label}" in story.sentence
    assert "cluster" not in story.sentence
    named = replace(model, cluster_names=("paw",) * len(model.cluster_names))
    assert "“paw”" in named.explain(photo).story().sentence
    with pytest.raises(MilviewerError, match="no class 'dog'"):
        why.evidence_for("dog")


def test_a_saved_model_answers_alike_and_holds_no_path(model, photo, small_demo, tmp_path):
    path = tmp_path / "m.milmodel"
    model.save(path)
    assert np.array_equal(load_model(path).explain(photo).scores, model.explain(photo).scores)
    with zipfile.ZipFile(path) as archive:
        content = b"".join(archive.read(name) for name in archive.namelist())
    assert small_demo.parent.name.encode() not in content
    assert min(small_demo.glob("cat*/*")).name.encode() not in content
    assert load_model(path).crops is None


def test_a_model_refuses_another_extractor(model, photo):
    with pytest.raises(MilviewerError, match="came from other-regions"):
        replace(model, extractor="other-regions").explain(photo)


def test_a_model_refuses_the_other_kind_of_input(model, photo, bag_table):
    bags, labels = read_bags(bag_table)
    of_bags = train(bags, labels)
    assert of_bags.explain(bags[0]).label == labels[0]
    with pytest.raises(MilviewerError, match="give it bags"):
        of_bags.explain(photo)
    with pytest.raises(MilviewerError, match="have 4 features"):
        of_bags.explain(bags[0][:, :4])
    with pytest.raises(MilviewerError, match="give it image files"):
        model.explain(bags[0])


def test_a_model_of_grey_pictures_does_not_learn_the_rounding_errors_in_their_colour(own_demo):
    for path in own_demo.glob("*/*"):
        Image.open(path).convert("L").resize((60, 60)).save(path)
    study = open_pipeline(own_demo, settings={"features": "classic"}).trained(Progress())
    bags, learner = study.extraction.bags, study.model.learner
    errors = np.random.default_rng(0).normal(0, 1e-6, bags.instances.shape).astype(np.float32)
    elsewhere = replace(bags, instances=bags.instances + errors)
    assert learner.predict(elsewhere).probabilities == pytest.approx(
        learner.predict(bags).probabilities, abs=1e-3
    )


def test_a_seed_gives_one_model_on_any_number_of_cores(model, small_demo, photo):
    again = train(small_demo, features="classic", jobs=1)
    assert np.allclose(again.explain(photo).scores, model.explain(photo).scores, atol=1e-5)


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("cli.main", "PySide6 sklearn numpy"),
        ("gui.app.window", "sklearn scipy.ndimage scipy.special onnxruntime matplotlib"),
    ],
)
def test_starting_loads_nothing_heavy(module, heavy):
    code = f"import sys, milviewer.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(heavy.split()) & set(loaded)

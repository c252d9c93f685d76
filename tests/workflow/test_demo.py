import shutil

import numpy as np
import pytest

from benchmarks.demo import on_things
from milviewer.core.errors import Cancelled, MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.images.loading import read_reduced
from milviewer.learning.inspection.ranking import distinct_patterns
from milviewer.vision.copies.search import near_copies
from milviewer.vision.copies.signatures import Signatures, signature
from milviewer.vision.regions.extractor import make_extractor
from milviewer.vision.regions.settings import RegionSettings
from milviewer.workflow.demo import writing
from milviewer.workflow.demo.writing import write_demo
from milviewer.workflow.runs import open_pipeline

CLASSES = ["cat and coffee", "coffee and coins", "coins and horse", "horse and cat"]


@pytest.fixture
def copy(demo, tmp_path):
    return shutil.copytree(demo, tmp_path / "demo")


@pytest.fixture(scope="module")
def study(demo):
    """As the window opens it."""
    return open_pipeline(demo, settings={"features": "classic"}).completed(Progress())


def test_there_are_four_classes_and_some_pictures_kept_aside(demo):
    counts = {folder.name: len(list(folder.iterdir())) for folder in demo.glob("*/")}
    assert counts == dict.fromkeys(CLASSES, 50) | {"unlabelled": 12}


def test_it_is_learnt_well_but_leaves_a_few_mistakes(study):
    confusion = study.evaluation.confusion
    assert 0.9 <= confusion.trace() / confusion.sum() <= 0.98


def test_some_prototypes_take_three_iterations_or_more(study):
    assert study.model.learner.prototypes.iterations.max() >= 3


def test_the_first_patterns_the_replay_and_the_evidence_lie_on_the_things(study):
    found = on_things(study, 0, study.training[::3])
    assert found.patterns.mean() > 0.85
    assert found.patterns.min() > 0.4
    assert found.replays.min() > 0.75
    assert found.evidence > 0.65
    assert found.strongest > 0.8


@pytest.mark.parametrize("label", range(len(CLASSES)))
def test_the_top_patterns_of_a_class_are_its_pair_of_things(study, label):
    learner, labels = study.model.learner, study.labelling.labels[study.training]
    bags, wanted = study.extraction.bags.take(study.training), set(CLASSES[label].split(" and "))

    def things_of(pattern):
        things = set()
        for column in learner.match(bags, learner.patterns.prototypes_of(pattern)).distances.T:
            # A prototype shows the thing that the two classes nearest to it share.
            nearest = np.argsort([np.median(column[labels == n]) for n in range(len(CLASSES))])[:2]
            things |= set.intersection(*(set(CLASSES[own].split(" and ")) for own in nearest))
        return things

    # Rounding decides between the first two, and one of them may show one thing alone.
    first, second = map(things_of, distinct_patterns(learner, label)[:2])
    assert wanted in (first, second)
    assert set() < first <= wanted >= second > set()


@pytest.mark.parametrize("features", ["classic", "dinov2"])
def test_no_picture_is_a_copy_of_another(demo, features):
    side = make_extractor(RegionSettings(features)).read_side
    signatures = Signatures(len(paths := sorted(demo.glob("*/*.jpg"))))
    for path in paths:
        signatures.add(signature(read_reduced(path, side).pixels))
    assert len(near_copies(signatures, Progress()).pairs) == 0


def test_writing_again_restores_what_is_missing_and_touches_nothing_else(copy):
    lost, kept = sorted(copy.glob("*/*.jpg"))[:2]
    content, stamp = lost.read_bytes(), kept.stat().st_mtime_ns
    lost.unlink()
    (copy / "notes.txt").write_text("mine")
    assert write_demo(copy).unseen == copy / "unlabelled"
    assert lost.read_bytes() == content
    assert kept.stat().st_mtime_ns == stamp
    assert (copy / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("change", ["seed", "version"])
def test_an_earlier_demo_is_replaced(tmp_path, shrink_demo, monkeypatch, change):
    shrink_demo(4)
    with monkeypatch.context() as earlier:
        if change == "version":
            earlier.setattr(writing, "_VERSION", 4)
            earlier.setattr("milviewer.workflow.demo.scenes._WIDTHS", (0.3, 0.3))
        write_demo(tmp_path, seed=int(change == "seed"))
    before = {path: path.read_bytes() for path in tmp_path.glob("*/*.jpg")}
    write_demo(tmp_path)
    assert len(before) == 5
    assert all(path.read_bytes() != content for path, content in before.items())


def test_a_picture_that_the_user_changed_is_never_overwritten(copy):
    changed = next(copy.glob("*/*.jpg"))
    changed.write_bytes(b"mine")
    with pytest.raises(MilviewerError, match="would overwrite"):
        write_demo(copy)
    assert changed.read_bytes() == b"mine"


@pytest.mark.parametrize("target", [".", "leaf.jpg"])
def test_a_users_folder_or_file_is_refused(tmp_path, target):
    (tmp_path / "leaf.jpg").write_bytes(b"mine")
    with pytest.raises(MilviewerError, match="folder"):
        write_demo(tmp_path / target)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"mine"]


def test_cancelling_writes_nothing(tmp_path):
    progress = Progress(lambda status: progress.cancel())
    with pytest.raises(Cancelled):
        write_demo(tmp_path / "demo", progress=progress)
    assert not list(tmp_path.iterdir())

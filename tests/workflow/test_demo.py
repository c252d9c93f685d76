import shutil
from collections import Counter

import numpy as np
import pytest

from milviewer.core.bags import Bags
from milviewer.core.errors import Cancelled, MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.images.loading import read_reduced
from milviewer.learning.inspection.ranking import distinct_patterns
from milviewer.learning.settings import LearningSettings
from milviewer.learning.training import fit_model
from milviewer.vision.copies.search import near_copies
from milviewer.vision.copies.signatures import Signatures, signature
from milviewer.vision.regions.extractor import make_extractor
from milviewer.vision.regions.settings import RegionSettings
from milviewer.workflow.demo.writing import DEMO_SETTINGS, write_demo

CLASSES = ["cat and coffee", "coffee and coins", "coins and horse", "horse and cat"]


@pytest.fixture
def copy(demo, tmp_path):
    return shutil.copytree(demo, tmp_path / "demo")


@pytest.fixture(scope="module")
def labelled(demo):
    extractor = make_extractor(RegionSettings("classic"))
    paths = sorted(demo.glob("* and */*.jpg"))
    pictures = (read_reduced(path, extractor.read_side).pixels for path in paths)
    bags = Bags.of(extractor.extract(pixels).vectors for pixels in pictures)
    return bags, np.array([CLASSES.index(path.parent.name) for path in paths])


@pytest.fixture(scope="module")
def model(labelled):
    return fit_model(*labelled, LearningSettings(DEMO_SETTINGS["clusters"]))


def test_there_are_four_classes_and_some_pictures_kept_aside(demo):
    counts = {folder.name: len(list(folder.iterdir())) for folder in demo.glob("*/")}
    assert counts == dict.fromkeys(CLASSES, 50) | {"unlabelled": 12}


def test_it_is_learnt_well_but_leaves_a_few_mistakes(labelled):
    bags, labels = labelled
    right = []
    for test in (np.arange(len(bags)) % 5 == fold for fold in range(5)):
        model = fit_model(
            bags.take(~test), labels[~test], LearningSettings(DEMO_SETTINGS["clusters"])
        )
        right.extend(model.predict(bags.take(test)).scores.argmax(axis=1) == labels[test])
    assert 0.9 <= np.mean(right) <= 0.98


def test_some_prototypes_take_three_iterations_or_more(model):
    assert model.prototypes.iterations.max() >= 3


@pytest.mark.parametrize("label", range(len(CLASSES)))
def test_the_top_pattern_of_a_class_is_its_pair_of_things(labelled, model, label):
    bags, labels = labelled
    clusters = model.clustering.assign(bags.instances)
    prototypes = model.patterns.prototypes_of(distinct_patterns(model, label)[0])
    things = set()
    for cluster in model.prototypes.clusters[prototypes]:
        # A cluster shows the thing whose two classes hold most of its regions.
        names = [CLASSES[owner] for owner in labels[bags.owners[clusters == cluster]]]
        ((thing, count),) = Counter(t for name in names for t in name.split(" and ")).most_common(1)
        things.add(thing if count > 0.7 * len(names) else "ground")
    assert things == set(CLASSES[label].split(" and "))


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


def test_another_seed_replaces_an_earlier_demo(tmp_path, shrink_demo):
    shrink_demo(4)
    write_demo(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.glob("*/*.jpg")}
    write_demo(tmp_path, seed=1)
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

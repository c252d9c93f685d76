import shutil
from collections import Counter
from dataclasses import replace

import joblib
import numpy as np
import tifffile

from milviewer import Progress
from milviewer.learning.clustering.scaling import fit_scaling
from milviewer.workflow.inputs.sources import Source
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.cache import Results
from milviewer.workflow.pipeline.cluster_edits import ignored_rows, ignoring
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.pipeline.stages import Trained
from milviewer.workflow.settings import Settings
from tests.plants import CASES, write_plants


def opened(folder, test=None, **settings):
    settings = Settings().changed({"features": "classic", "segmentation": "grid", **settings})
    return Pipeline(Study.open(Source(folder, test=test), settings, Progress()))


def described(stage):
    return [stage.dataset.names[image] for image in stage.extraction.described]


def test_a_small_folder_has_no_provisional_model(small_demo):
    assert opened(small_demo).provisional(Progress()) is None


def test_the_final_model_is_untouched_and_no_picture_is_described_twice(
    small_demo, long_wait, monkeypatch, tmp_path
):
    pipeline = opened(small_demo)
    early = pipeline.provisional(Progress())
    assert early.is_provisional
    assert early.dataset.names == pipeline.study.dataset.names
    assert set(early.labelling.counts.values()) - {0} == {2}
    assert vars(pipeline.results()) == vars(Results())
    final = pipeline.trained(Progress())
    assert not final.is_provisional
    assert list(long_wait.values()) == [1] * len(final.dataset)
    assert opened(small_demo).provisional(Progress()) is None, "now it is cached"

    monkeypatch.setenv("MILVIEWER_CACHE", str(tmp_path / "another"))
    plain = opened(small_demo).trained(Progress())
    assert joblib.hash(final.model.learner) == joblib.hash(plain.model.learner)


def test_it_takes_whole_cases_and_nothing_of_a_test_folder(long_wait, tmp_path):
    plants, test = write_plants(tmp_path / "plants", 4), write_plants(tmp_path / "test", 2)
    early = opened(plants, test, **CASES).provisional(Progress())
    images = early.extraction.described
    assert np.array_equal(early.training, images)
    assert np.array_equal(early.cases.whole(images), images)
    assert {early.dataset.splits[image] for image in images} == {"train"}
    assert len(early.cases.firsts(images)) == 6


def test_without_classes_there_are_clusters_and_with_one_a_model(small_demo, long_wait, tmp_path):
    one = next(folder for folder in sorted(small_demo.iterdir()) if folder.name != "unlabelled")
    pipeline = opened(shutil.copytree(one, tmp_path / "pictures"))
    early, names = pipeline.provisional(Progress()), pipeline.study.dataset.names
    assert early.is_provisional
    assert not isinstance(early, Trained)
    assert early.obstacle == pipeline.study.obstacle
    labelled = pipeline.changed(edits=early.edits.relabel(dict.fromkeys(names[-4:], "good")))
    model = labelled.provisional(Progress())
    assert (described(model), model.model.classes) == (list(names[-4:]), ("good", "unusual"))


def test_the_scale_of_brightness_is_the_whole_sets(long_wait, tmp_path):
    random = np.random.default_rng(0)
    for n in range(16):
        (folder := tmp_path / "cells" / "ab"[n % 2]).mkdir(parents=True, exist_ok=True)
        top = 60_000 if n == 0 else 1000
        tifffile.imwrite(folder / f"{n}.tif", random.integers(top, size=(32, 32), dtype=np.uint16))
    pipeline = opened(tmp_path / "cells", brightness="bits")
    early = pipeline.provisional(Progress())
    assert early.is_pending(0), "the brightest picture is not among the first"
    assert early.extraction.reading == pipeline.prepared(Progress()).extraction.reading
    assert Counter(long_wait.values()) == {1: 16}


def test_one_cluster_after_another_can_be_ignored_while_the_first_picture_is_pending(
    small_demo, long_wait, monkeypatch
):
    # As with DINOv2, for which the ignored directions are estimated from bags.
    monkeypatch.setattr(
        "milviewer.learning.clustering.clusters.fit_scaling",
        lambda *given: replace(fit_scaling(*given), directional=True),
    )
    early = opened(small_demo, clusters=6).provisional(Progress())
    assert early.is_pending(0)
    labels = early.clusters.labels
    first, second = np.unique(labels)[:2].tolist()
    edits = ignoring(early, ignoring(early, early.edits, [first]), [second])
    assert np.array_equal(ignored_rows(early, edits), np.isin(labels, [first, second]))

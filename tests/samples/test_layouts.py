"""Older files of data that is now read differently keep their own reading.

The first release wrote the sample. Its pictures have masks, a no_label folder and a metadata.csv,
and its table has an ObjectNumber.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from milviewer import Progress, load_model
from milviewer.workflow.inference.classifying import classify
from milviewer.workflow.runs import open_pipeline
from milviewer.workflow.storage.projects import open_project, save_project

SAMPLE = Path(__file__).parent / "format-1-layouts"
EXPECTED = json.loads((SAMPLE / "expected.json").read_text())


@pytest.mark.parametrize("name", ["pictures", "cells"])
def test_a_project_keeps_its_reading_and_opens_without_training(name, monkeypatch):
    monkeypatch.setattr("milviewer.workflow.pipeline.training_data.fit_model", None)
    monkeypatch.setattr("milviewer.workflow.evaluation.cross_validation.fit_and_test", None)
    study = open_pipeline(SAMPLE / f"{name}.milproject").completed(Progress())
    assert (study.labelling.counts, study.news) == (EXPECTED[name]["counts"], ())
    assert study.evaluation.confusion.tolist() == EXPECTED[name]["confusion"]


def test_a_setting_gives_a_project_the_new_reading():
    asked = {"find_masks": True, "folder_conventions": True}
    study = open_pipeline(SAMPLE / "pictures.milproject", settings=asked).study
    assert study.labelling.counts == {"dark": 2, "light": 2}


@pytest.mark.parametrize(
    ("endings", "setting"), [(("", "_m"), "find_masks"), (("_dapi", "_gfp"), "channel_files")]
)
def test_what_format_2_took_for_pictures_stays_so(tmp_path, monkeypatch, endings, setting):
    noise = np.random.default_rng(0).integers(0, 256, (2, 40, 48), np.uint8)
    for name, photo in zip("ab", noise, strict=True):
        (folder := tmp_path / "set" / name).mkdir(parents=True)
        Image.fromarray(photo).save(folder / f"1{endings[0]}.png")
        Image.fromarray(photo // 128 * 255).convert("P").save(folder / f"1{endings[1]}.png")
    pipeline = open_pipeline(tmp_path / "set", settings={setting: False})
    assert len(open_pipeline(tmp_path / "set").study.dataset) == 2
    with monkeypatch.context() as patch:
        patch.setattr("milviewer.workflow.storage.records.FORMAT_VERSION", 2)
        patch.setitem(vars(pipeline.study.settings.layout), setting, True)
        save_project(pipeline, path := tmp_path / "a.milproject", Progress())
    for _ in range(2):
        opened = open_project(path, Progress())
        assert (opened.study.dataset.names, opened.study.news) == (pipeline.study.dataset.names, ())
        save_project(opened, path, Progress())


def test_a_model_that_learned_object_numbers_still_classifies_such_a_table():
    model = load_model(SAMPLE / "cells.milmodel")
    answers = [one.probabilities[0] for one in classify(model, [SAMPLE / "cells.csv"], Progress())]
    assert answers == pytest.approx(EXPECTED["answers"], abs=1e-3)

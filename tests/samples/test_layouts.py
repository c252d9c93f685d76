"""Format 1 files of data that is now read differently keep their own reading.

The first release wrote them. Its pictures have masks, a no_label folder and a metadata.csv, and
its table has an ObjectNumber.
"""

import json
from pathlib import Path

import pytest

from milviewer import Progress, load_model
from milviewer.workflow.inference.classifying import classify
from milviewer.workflow.runs import open_pipeline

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


def test_a_model_that_learned_object_numbers_still_classifies_such_a_table():
    model = load_model(SAMPLE / "cells.milmodel")
    answers = [one.probabilities[0] for one in classify(model, [SAMPLE / "cells.csv"], Progress())]
    assert answers == pytest.approx(EXPECTED["answers"], abs=1e-3)

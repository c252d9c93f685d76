"""Keeps a sample of a new file format: ``python -m tests.samples.make_samples format-2``.

Never run it for a format that has been released: its files must stay as that release wrote them.
"""

import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from milviewer import Progress, train
from milviewer.workflow.demo.writing import write_demo
from milviewer.workflow.inference.examples import with_example_crops
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.pipeline.stages import evaluated
from milviewer.workflow.pipeline.workers import ALL_CORES
from milviewer.workflow.runs import open_study, trained
from milviewer.workflow.storage.projects import Place, save_project

SMALL = {"clusters": 6, "pattern_length": 2, "folds": 2}


def write_pictures(target):
    with tempfile.TemporaryDirectory() as scratch:
        for folder in filter(Path.is_dir, write_demo(Path(scratch, "demo")).images.iterdir()):
            (target / folder.name).mkdir(parents=True)
            for path in sorted(folder.iterdir())[:5]:
                Image.open(path).resize((96, 96)).save(target / folder.name / path.name)


def corrected_study(pictures):
    progress = Progress()
    study = open_study(pictures, None, None, None, {"features": "classic", **SMALL}, progress)
    study = trained(study, progress, ALL_CORES)
    names, classes = study.dataset.names, study.labelling.classes
    kinds = [study.kinds.from_rows(np.flatnonzero(study.clusters.labels == c)) for c in range(3)]
    edits = (
        Edits()
        .relabel({names[-1]: classes[0]})
        .exclude([names[0]])
        .rename_class(classes[1], "café")
        .add_class("spare")
        .name_kind(replace(kinds[0], name="named"))
        .ignore(kinds[1])
        .switch_off((kinds[2],))
    )
    return evaluated(trained(study.changed(study.settings, edits), progress, ALL_CORES), progress)


def main(folder):
    write_pictures(pictures := folder / "pictures")
    study = corrected_study(pictures)
    # The sample must not record where it was made.
    Place.of = classmethod(lambda cls, path, project: cls("/pictures", "pictures"))
    save_project(study, folder / "demo.milproject", Progress())
    models = {"classic": with_example_crops(study, Progress()), "dinov2": train(pictures, **SMALL)}
    expected = {"confusion": study.evaluation.confusion.tolist()}
    for name, model in models.items():
        model.save(folder / f"{name}.milmodel")
        expected[name] = {
            path.name: dict(
                zip(model.classes, model.explain(path).probabilities.round(4), strict=True)
            )
            for path in sorted((pictures / "unlabelled").iterdir())
        }
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(__file__).parent / sys.argv[1])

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
from milviewer.workflow.runs import open_pipeline
from milviewer.workflow.storage.projects import Place, save_project

SMALL = {"clusters": 6, "pattern_length": 2, "folds": 2}


def write_pictures(target):
    with tempfile.TemporaryDirectory() as scratch:
        for folder in filter(Path.is_dir, write_demo(Path(scratch, "demo")).images.iterdir()):
            (target / folder.name).mkdir(parents=True)
            for path in sorted(folder.iterdir())[:5]:
                Image.open(path).resize((96, 96)).save(target / folder.name / path.name)


def corrected_pipeline(pictures):
    pipeline = open_pipeline(pictures, settings={"features": "classic", **SMALL})
    study = pipeline.clustered(Progress())
    names, classes = study.dataset.names, study.labelling.classes
    kinds = [study.kinds.from_rows(np.flatnonzero(study.clusters.labels == c)) for c in range(3)]
    edits = (
        Edits()
        .relabel({names[-1]: classes[0]})
        .exclude([names[0]])
        .rename_class(classes[1], "café", classes)
        .accept({names[-2]: classes[2]})
        .add_class("spare")
        .name_kind(replace(kinds[0], name="named"))
        .ignore(kinds[1])
        .switch_off((kinds[2],))
    )
    return pipeline.changed(edits=edits)


def main(folder):
    write_pictures(pictures := folder / "pictures")
    pipeline = corrected_pipeline(pictures)
    study = pipeline.completed(Progress())
    # The sample must not record where it was made.
    Place.of = classmethod(lambda cls, path, project: cls("/pictures", "pictures"))
    save_project(pipeline, folder / "demo.milproject", Progress())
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

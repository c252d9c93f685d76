"""Keeps a sample of a new file format: ``python -m tests.samples.make_samples format-3``.

Never run it for a format that has been released: its files must stay as that release wrote them.
"""

import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import xxhash
from PIL import Image

from milviewer import Progress, train
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.tables.marks import Mark
from milviewer.workflow.demo.writing import write_demo
from milviewer.workflow.inference.examples import with_example_crops
from milviewer.workflow.inputs.additions import Addition
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.pipeline.cluster_edits import ignoring
from milviewer.workflow.runs import open_pipeline
from milviewer.workflow.storage.projects import Place, save_project

SMALL = {"clusters": 6, "pattern_length": 2, "folds": 2}
CLASSIC = {"features": "classic", "regions": 8, **SMALL}
TOKENS = Path(__file__).parent / "format-1" / "dinov2-tokens.npz"


def new_pictures(folder):
    return sorted((folder / "pictures" / "unlabelled").iterdir())[:3]


def answer_of(why):
    return {"label": why.label, "probabilities": why.probabilities.round(5).tolist()}


def regions_of_recorded_tokens(model, picture):
    """The network rounds differently on each processor, so the steps after it are pinned apart."""
    recorded = dict(np.load(TOKENS))
    tokens = [recorded[name].astype(np.float32) for name in ("class_token", "patches", "attention")]
    with patch("milviewer.vision.backbones.backbone.embed", lambda *_: tokens):
        return model.describer().describe(ImageFiles.of(picture)).regions


def write_pictures(target):
    with tempfile.TemporaryDirectory() as scratch:
        for folder in filter(Path.is_dir, write_demo(Path(scratch, "demo")).images.iterdir()):
            (target / folder.name).mkdir(parents=True)
            for path in sorted(folder.iterdir())[:8]:
                Image.open(path).resize((96, 96)).save(target / folder.name / path.name)


def corrected_pipeline(pictures):
    """With one of each kind of edit."""
    settings = {**CLASSIC, "normal": "horse and cat", "catch": 0.8}
    pipeline = open_pipeline(pictures, settings=settings)
    study = pipeline.clustered(Progress())
    names, classes = study.dataset.names, study.labelling.classes
    kinds = [study.kinds.from_rows(np.flatnonzero(study.clusters.labels == c)) for c in range(3)]
    (pasted := pictures / ".pasted" / "pasted 1.png").parent.mkdir()
    Image.open(pictures / names[3]).rotate(90).save(pasted)
    content, name = np.fromfile(pasted, np.uint8), pasted.relative_to(pictures).as_posix()
    edits = (
        Edits()
        .add([Addition(name, xxhash.xxh3_128_hexdigest(content), content=content)])
        .relabel({name: classes[0]})
        .relabel({names[-1]: classes[0]})
        .exclude([names[0]])
        .rename_class(classes[1], "café", classes)
        .accept({names[-2]: classes[2]})
        .add_class("spare")
        .name_kind(replace(kinds[0], name="named"))
        .ignore(kinds[1])
        .switch_off((kinds[2],))
        .mark([Mark(names[1], 40, 40, "here"), Mark(names[2], 5, 5, "not here")])
    )
    return pipeline.changed(edits=ignoring(study, edits, [3]))


def main(folder):
    write_pictures(pictures := folder / "pictures")
    pipeline = corrected_pipeline(pictures)
    study = pipeline.completed(Progress())
    earlier = pipeline.changed(edits=Edits()).evaluated(Progress())
    pipeline.history = pipeline.history.after(earlier).after(study)
    # The sample must not record where it was made.
    with patch.object(Place, "of", lambda *_: Place("/pictures", "pictures")):
        save_project(pipeline, folder / "demo.milproject", Progress())
    paths = sorted(pictures.glob("* and */*"))
    labels, pairs = [path.parent.name for path in paths], np.arange(len(paths)) // 2
    models = {
        "classic": with_example_crops(study, Progress()),
        "one-class": train(paths[-8:], labels[-8:], **CLASSIC),
        "cases": train(paths, labels, pairs, bag="group", **CLASSIC),
        "dinov2": train(pictures, normal="horse and cat", regions=8, **SMALL),
    }
    expected = {"confusion": study.evaluation.confusion.tolist(), "counts": study.labelling.counts}
    for name, model in models.items():
        model.save(folder / f"{name}.milmodel")
        expected[name] = [answer_of(model.explain(path)) for path in new_pictures(folder)]
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    model, picture = models["dinov2"], new_pictures(folder)[0]
    regions = model.describer().describe(ImageFiles.of(picture)).regions
    np.savez_compressed(folder / "dinov2-regions.npz", **vars(regions))
    merged = regions_of_recorded_tokens(model, picture)
    np.savez_compressed(folder / "dinov2-merged.npz", **vars(merged))


if __name__ == "__main__":
    main(Path(__file__).parent / sys.argv[1])

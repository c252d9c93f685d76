"""How much of what explains the demo lies on its things: ``python -m benchmarks.demo [SEED ...]``.

A region counts by the share of its area that the generator's mask covers.
"""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from milviewer.core.arrays import Floats, Ints
from milviewer.core.progress import Progress
from milviewer.learning.inspection.ranking import distinct_patterns, telling_prototypes
from milviewer.workflow.demo.scenes import Studio
from milviewer.workflow.demo.writing import demo_plan, write_demo
from milviewer.workflow.pipeline.stages import Trained
from milviewer.workflow.runs import open_pipeline

_TOP = 5


@dataclass(frozen=True)
class OnThings:
    patterns: Floats
    """(classes, 5): the matches of each class's first patterns, in its own pictures."""
    replays: Floats
    """(classes,): those of the prototype that each class's replay opens on."""
    evidence: float
    """The positive evidence for each picture's answer."""
    strongest: float
    """The region with most of that."""


def on_things(study: Trained, seed: int, images: Ints) -> OnThings:
    learner, bags = study.model.learner, study.extraction.bags
    covered = _covered(study, seed, images)
    matches = learner.match(bags.take(images))
    counted = matches.found & (study.labelling.labels[images, None] == learner.prototypes.classes)
    shares = (covered[matches.rows] * counted).sum(axis=0) / counted.sum(axis=0).clip(min=1)
    classes = range(len(study.model.classes))
    tops = [distinct_patterns(learner, label)[:_TOP] for label in classes]
    evidence, strongest = [], []
    for bag in (bags.take([image]) for image in images):
        why = learner.explain(bag)
        leads = np.maximum(why.evidence[:, why.label] - why.evidence.mean(axis=1), 0)
        evidence.append(covered[bag.rows] @ leads / leads.sum())
        strongest.append(covered[bag.rows][leads.argmax()])
    return OnThings(
        np.array([[shares[learner.patterns.prototypes_of(p)].mean() for p in top] for top in tops]),
        shares[[telling_prototypes(learner, label)[0] for label in classes]],
        float(np.mean(evidence)),
        float(np.mean(strongest)),
    )


def _covered(study: Trained, seed: int, images: Ints) -> Floats:
    """(all rows,): the share of each of these images' regions that lies on things."""
    studio, plan, bags = Studio(), demo_plan(Path()), study.extraction.bags
    covered = np.zeros(len(bags.instances))
    for image in images.tolist():
        path, regions = Path(study.dataset.names[image]), study.extraction.region_map(image)
        if regions is not None:
            mask = studio.scene(plan[path], seed, int(path.stem)).mask
            cells = np.asarray(mask.resize((regions.shape[1], len(regions)), Image.Resampling.BOX))
            sums = np.bincount(regions.ravel(), cells.ravel() / 255)
            covered[bags.take([image]).rows] = sums / np.bincount(regions.ravel())
    return covered


def main() -> None:
    for seed in map(int, sys.argv[1:] or ("0", "1")):
        with tempfile.TemporaryDirectory() as folder:
            write_demo(Path(folder), seed)
            for features in ("dinov2", "classic"):
                study = open_pipeline(folder, settings={"features": features}).trained(Progress())
                found = on_things(study, seed, study.training)
                print(
                    f"seed {seed}, {features}: first patterns {found.patterns.mean():.0%} "
                    f"(least {found.patterns.min():.0%}), replays {found.replays.mean():.0%} "
                    f"(least {found.replays.min():.0%}), evidence {found.evidence:.0%}, "
                    f"strongest region {found.strongest:.0%}"
                )


if __name__ == "__main__":
    main()

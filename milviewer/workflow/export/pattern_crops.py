"""Each class's top patterns, with the training regions that stand for them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from milviewer.core.arrays import Pixels
from milviewer.core.errors import UnreadableImage
from milviewer.core.progress import Progress
from milviewer.learning.inspection.ranking import distinct_patterns
from milviewer.workflow.inference.examples import prototype_examples
from milviewer.workflow.pipeline.stages import Trained
from milviewer.workflow.pipeline.workers import Workers, awaited


@dataclass(frozen=True, eq=False)
class Part:
    cluster: int
    crops: list[Pixels]
    """Without those whose files have gone."""


@dataclass(frozen=True, eq=False)
class Pattern:
    parts: list[Part]
    inside: float
    outside: float
    weight: float


def class_patterns(
    study: Trained,
    classes: Sequence[int],
    count: int,
    examples: int,
    crop: Callable[[int], Pixels],
    workers: Workers,
    progress: Progress,
) -> dict[str, list[Pattern]]:
    """``count`` for each class. A pattern's parts share its ``examples``, which ``crop`` draws."""
    model = study.model
    learner, patterns = model.learner, model.learner.patterns
    best = {index: distinct_patterns(learner, index)[:count].tolist() for index in classes}
    rows = prototype_examples(study, model, count * examples, progress)
    members = {one: patterns.prototypes_of(one) for own in best.values() for one in own}
    shown: dict[int, list[list[int]]] = {one: [] for one in members}
    wanted: list[int] = []
    for one, own in members.items():
        for prototype in own:
            # Alike patterns have the same nearest regions, and a crop twice shows nothing new.
            nearest = sorted(dict.fromkeys(rows[prototype].tolist()), key=wanted.__contains__)
            shown[one].append(nearest[: max(1, examples // len(own))])
            wanted += [row for row in shown[one][-1] if row not in wanted]
    crops: dict[int, Pixels] = {}
    with workers.threads() as pool:
        coming = {row: pool.submit(crop, row) for row in wanted}
        for row in progress.track("Cropping", wanted):
            with suppress(UnreadableImage):  # A file that has gone should not cost the rest.
                crops[row] = awaited(coming[row], progress)
    weights = learner.pattern_weights

    def part(prototype: int, nearest: list[int]) -> Part:
        own = [crops[row] for row in nearest if row in crops]
        return Part(int(learner.prototypes.clusters[prototype]), own)

    def pattern(one: int) -> Pattern:
        parts = list(map(part, members[one], shown[one]))
        return Pattern(parts, patterns.inside[one], patterns.outside[one], weights[one])

    return {model.classes[index]: list(map(pattern, own)) for index, own in best.items()}

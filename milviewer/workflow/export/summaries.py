"""What a reader should know about a run, as sentences and as plain data."""

import time
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from milviewer.core.phrases import count_of, duration, percent
from milviewer.vision.backbones.weights import backbone_on_machine
from milviewer.vision.regions.detail import smallest_visible, suggested_detail, tile_count
from milviewer.vision.regions.settings import RegionSettings
from milviewer.workflow.evaluation.evaluation import BASELINE_HINTS, BASELINES, Evaluation
from milviewer.workflow.evaluation.metrics import Score
from milviewer.workflow.evaluation.trade_off import catch_warning, rates_as_data
from milviewer.workflow.extraction.describing import Describer
from milviewer.workflow.inputs.checking import account_of, normal_notes
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.stages import Evaluated, Prepared, reading_of
from milviewer.workflow.pipeline.workers import Workers

_POOR_SCORE = 0.8


@dataclass(frozen=True)
class Method:
    name: str
    hint: str
    scores: dict[str, Score]


def methods_of(study: Evaluated) -> list[Method]:
    """The model, and then its baselines."""
    return [Method("This model", "With the present settings.", study.evaluation.scores)] + [
        Method(BASELINES[name], BASELINE_HINTS[name].format(noun=study.unit), scores)
        for name, scores in study.evaluation.baselines.items()
    ]


def comparison(evaluation: Evaluation) -> str:
    """How the model stands to guessing, and to the simplest method that learns."""
    rivals = {"probe": "the linear probe", "neighbours": "whole-image nearest neighbours"}
    rival = next((name for name in rivals if name in evaluation.baselines), None)
    if rival is None or len(np.unique(evaluation.trials.truth)) < 2:
        return "All were tested on the same folds, which cannot show which method is better."
    ours = evaluation.scores["balanced_accuracy"]
    probe = evaluation.baselines[rival]["balanced_accuracy"]
    lead = 100 * (ours.value - probe.value)
    standing = f"{abs(lead):.1f} points {'ahead of' if lead > 0 else 'behind'}"
    said = (
        f"All were tested on the same folds. In balanced accuracy, guessing gives "
        f"{percent(evaluation.chance)}, and the model is "
        f"{standing if round(lead, 1) else 'level with'} {rivals[rival]}"
    )
    overlap = ours.low <= probe.high and probe.low <= ours.high
    return said + (", though their intervals overlap." if overlap and round(lead, 1) else ".")


def detail_to_try(study: Evaluated) -> int | None:
    """A higher detail, where large photos scored poorly."""
    shape = study.extraction.typical_shape
    if shape is None or study.evaluation.balanced_accuracy >= _POOR_SCORE:
        return None
    detail = suggested_detail(shape)
    return detail if detail > study.settings.regions.detail else None


def detail_cost(study: Study, settings: RegionSettings, workers: Workers) -> str:
    """What a detail setting can see and how long it will take, from timing one image."""
    files = study.dataset.files(len(study.dataset) // 2)
    whole = Describer(replace(settings, detail=1), reading_of(study))
    if settings.uses_backbone and not backbone_on_machine(network := settings.network):
        guess = network.seconds * settings.detail**2 * len(study.dataset) / workers.cores
        return (
            f"The first use downloads {network.title} ({network.megabytes} MB). "
            f"It then takes about {duration(guess)}."
        )
    shape = whole.describe(files).shape  # The first call also loads the extractor.
    if isinstance(study, Prepared):
        shape = study.extraction.typical_shape or shape
    started = time.thread_time()
    whole.describe(files)
    each = (time.thread_time() - started) * tile_count(shape, settings.detail)
    return (
        f"Sees things from about {smallest_visible(shape, settings)} pixels. "
        f"Takes about {duration(each * len(study.dataset) / workers.cores)}."
    )


def result_notes(study: Evaluated) -> tuple[str, ...]:
    """How the images were kept apart, what could not be tested, and what to try next."""
    notes = [*study.grouping.notes, *study.evaluation.notes]
    if accepted := int((study.labelling.labels != study.labelling.true_labels).sum()):
        notes.append(
            f"{count_of(accepted, 'label')} came from accepted predictions. The final model learns "
            "from those, but the test goes by the labels that people gave, and by no others."
        )
    if study.settings.evaluation.repeats > 1 and (study.evaluation.plan.file or study.tested_split):
        notes.append(
            "The test side is fixed, so it was not repeated: repeats need folds or holdout."
        )
    warning = catch_warning(study, study.settings.normal.catch)
    return tuple(filter(None, [*notes, warning, detail_advice(study)]))


def run_notes(study: Evaluated) -> tuple[str, ...]:
    """How the data was read, and then `result_notes`."""
    return (*study.news, *study.dataset.notes, *normal_notes(study), *result_notes(study))


def detail_advice(study: Evaluated) -> str | None:
    shape, detail = study.extraction.typical_shape, detail_to_try(study)
    if shape is None or detail is None:
        return None
    smallest = smallest_visible(shape, study.settings.regions)
    return (
        f"These photos are large, and things under {smallest} pixels are too small to be seen. "
        f"If small things matter, set detail to {detail}."
    )


def split_account(study: Evaluated) -> str:
    """How the data was divided for testing."""
    plan, noun, tested = study.evaluation.plan, study.unit, study.evaluation.tested
    said = (
        f"{count_of(tested, noun)} tested, by {plan.method}. Clusters, patterns and classifier "
        f"were learned anew {'in each fold' if len(plan.splits) > 1 else 'for the test'}, "
        f"so no model saw the {noun}s that it was tested on."
    )
    if groups := len(set(study.dataset.groups or ()) - {None}):
        said += f" The data names {count_of(groups, 'group')}; each stayed on one side."
    return said


def results_as_data(study: Evaluated) -> dict[str, Any]:
    """An evaluation in the form that ``evaluate --json`` prints."""
    evaluation, grouping, names = study.evaluation, study.grouping, study.dataset.names
    account = account_of(study)
    return {
        **{name: score.value for name, score in evaluation.scores.items()},
        "intervals": {name: [s.low, s.high] for name, s in evaluation.scores.items()},
        "beats_guessing": evaluation.beats_guessing,
        "normal": rates_as_data(study),
        "method": evaluation.plan.method,
        "images": account.images,
        "unit": study.unit,
        "classes": evaluation.classes,
        "confusion": evaluation.confusion.tolist(),
        "per_class": [asdict(scores) for scores in evaluation.class_scores],
        "folds": evaluation.fold_scores(),
        "baselines": {
            baseline: {name: score.value for name, score in scores.items()}
            for baseline, scores in evaluation.baselines.items()
        },
        "copies": [[names[image] for image in images] for images in grouping.copies],
        "conflicting_copies": [[names[image] for image in images] for images in grouping.conflicts],
        "shared_with_test": [names[image] for image in evaluation.plan.shared],
        "skipped": [asdict(skipped) for skipped in account.skipped],
        "notes": run_notes(study),
        "settings": study.settings.flat(),
    }

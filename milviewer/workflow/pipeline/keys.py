"""What each stage depends on. A change reruns only the stages whose keys it changes."""

from collections.abc import Hashable
from dataclasses import dataclass

from milviewer.workflow.inputs.study import Study


@dataclass(frozen=True)
class StageKeys:
    """They are never saved, and compare only within one reading of a dataset."""

    extraction: Hashable
    clustering: Hashable
    model: Hashable
    evaluation: Hashable

    @classmethod
    def of(cls, study: Study) -> "StageKeys":
        settings, edits, labelling = study.settings, study.edits, study.labelling
        of_pictures = (settings.reading, settings.regions, settings.evaluation.group_copies)
        extraction = of_pictures if study.kind.has_pictures else None
        fit = (extraction, settings.learning)
        # Names and corrections have no say in the clustering, which so outlives them.
        clustering = (fit, study.training.tobytes(), labelling.labels.tobytes())
        corrections = (
            (edits.ignored, edits.kept, edits.switched_off, edits.marks),
            (study.normal, settings.normal.catch),
        )
        truth = (labelling.classes, labelling.true_labels.tobytes(), labelling.excluded.tobytes())
        evaluation = (fit, corrections, truth, settings.evaluation)
        return cls(extraction, clustering, (clustering, corrections), evaluation)

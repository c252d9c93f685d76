"""The migration of a format 1 project's results.

Such a project kept its last results even if they were stale, each with a fingerprint of what it
was made from. The fingerprints are spelt here as that format spelt them.
"""

from typing import Any

import numpy as np
import xxhash

from milviewer.core.arrays import Ints
from milviewer.core.progress import Progress
from milviewer.data.images.depth import PixelScale
from milviewer.workflow.evaluation.planning import plan_splits
from milviewer.workflow.pipeline.cache import Results
from milviewer.workflow.pipeline.stages import Prepared

_LEARNING = ("clusters", "support", "pattern_length", "context", "classifier", "seed")
_SCALE = ("integer_black", "integer_white", "float_black", "float_white")


def current_results(
    content: dict[str, Any], results: Results, study: Prepared, progress: Progress
) -> Results:
    """Those of ``results`` that were made from the study as it is now."""
    learned, evaluation, grouping = content["learned"], results.evaluation, study.grouping
    # Near-copies were found in another way then, and only an evaluation recorded them.
    for groups in (*([evaluation.groups] if evaluation else ()), grouping.groups, grouping.given):
        data = _data_fingerprint(content["settings"]["learning"], study, groups)
        if learned["key"] == _fingerprint(ascii(data), study.training):
            break
    else:
        return Results()
    if evaluation is None or groups is not evaluation.groups:
        return Results(results.learner)
    splits, scale = evaluation.plan.splits, study.extraction.scale
    scales = [study.extraction.scale_of(training) for training, _ in splits]
    key = _fingerprint(
        *map(ascii, (data, study.labelling.classes)),
        ascii(plan_splits(study, grouping, None, progress).method),
        *(side for split in splits for side in split),
        *(_spelt_scale(other) for other in scales if other != scale),
    )
    return results if learned["evaluation"]["key"] == key else Results(results.learner)


def _data_fingerprint(learning: dict[str, Any], study: Prepared, groups: Ints) -> str:
    extraction, edits, rows = study.extraction, study.edits, study.kinds.rows
    reading = f"({extraction.identity!a}, {_spelt_scale(extraction.scale)})"
    return _fingerprint(
        reading if study.kind.has_pictures else "None",
        ascii(extraction.digests),
        study.labelling.labels,
        groups,
        _spelt("LearningSettings", {name: learning[name] for name in _LEARNING}),
        ascii([rows(kind).tolist() for kind in edits.ignored]),
        ascii([[rows(kind).tolist() for kind in pattern] for pattern in edits.switched_off]),
    )


def _spelt_scale(scale: PixelScale) -> str:
    return _spelt("PixelScale", {name: getattr(scale, name) for name in _SCALE})


def _spelt(record: str, values: dict[str, Any]) -> str:
    return f"{record}({', '.join(f'{name}={value!a}' for name, value in values.items())})"


def _fingerprint(*parts: str | Ints) -> str:
    pieces = (p.encode() if isinstance(p, str) else np.asarray(p, "<i8").tobytes() for p in parts)
    return xxhash.xxh3_128_hexdigest(b"".join(piece + b"|" for piece in pieces))

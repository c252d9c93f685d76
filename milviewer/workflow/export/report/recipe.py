"""What it takes to repeat a run."""

import platform
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version

import xxhash

from milviewer import __version__
from milviewer.core.phrases import command_line, count_of, listing
from milviewer.workflow.pipeline.stages import Evaluated
from milviewer.workflow.settings import OPTIONS, SECTIONS

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "scikit-image", "pillow")


@dataclass(frozen=True)
class Recipe:
    command: str
    settings: list[tuple[str, str, str]]
    """Each in plain words, by its key, and its value."""
    corrections: list[str]
    """Those that only a project file holds."""
    versions: dict[str, str]


def recipe_of(study: Evaluated) -> Recipe:
    unused = () if study.kind.has_pictures else SECTIONS["reading"] | SECTIONS["regions"]
    values = {key: value for key, value in study.settings.flat().items() if key not in unused}
    versions = {"milviewer": __version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in _LIBRARIES}
    with suppress(PackageNotFoundError):  # Only DINOv2 needs it.
        versions["onnxruntime"] = version("onnxruntime")
    versions["System"] = f"{platform.system()} {platform.machine()}"
    if study.extraction.identity is not None:
        versions["Regions"] = study.extraction.identity
    versions["Checksum of the data"] = xxhash.xxh3_64_hexdigest(
        "".join(study.extraction.digests).encode()
    )
    settings = [(OPTIONS[key].label, key, OPTIONS[key].spelt(one)) for key, one in values.items()]
    return Recipe(_command(study, values), settings, _corrections(study), versions)


def _command(study: Evaluated, values: dict[str, object]) -> str:
    source = study.source
    files = {
        "--test": source.test.resolve().name if source.test and not _pooled(study) else None,
        "--splits": study.evaluation.plan.file,
    }
    words = ["milviewer", "evaluate", study.dataset.source.name]
    words += [word for table in source.labels for word in ("--labels", table.name)]
    words += [word for flag, name in files.items() if name for word in (flag, name)]
    words += ["--seed", str(values["seed"])]
    # The command takes one way to split, so those that had no effect are left out.
    passed = {"seed", "folds"} if values["holdout"] else {"seed"}
    if study.evaluation.plan.file:
        passed |= {"folds", "holdout"}
    for key, value in values.items():
        if key not in passed and value != OPTIONS[key].default:
            words += ["--set", f"{key}={OPTIONS[key].spelt(value)}"]
    return command_line(words)


def _pooled(study: Evaluated) -> bool:
    """Whether a second folder's images were split anew along with the rest."""
    fixed = study.tested_split and not study.evaluation.plan.file
    return study.source.test is not None and not fixed


def _corrections(study: Evaluated) -> list[str]:
    edits = study.edits
    excluded = set(edits.excluded).symmetric_difference(study.dataset.excluded)
    renamed = [f"{old} to {new}" for old, new in edits.renamed.items() if old != new]
    patterns = [" + ".join(kind.name for kind in pattern) for pattern in edits.switched_off]
    said = (
        (edits.added, f"Added {count_of(len(edits.added), study.noun)} from elsewhere."),
        (edits.labels, f"Relabelled {count_of(len(edits.labels), study.noun)}."),
        (edits.accepted, f"Accepted {count_of(len(edits.accepted), 'prediction')}."),
        (excluded, f"Excluded or took back {count_of(len(excluded), study.noun)}."),
        (_pooled(study), f"Added the {study.noun}s of the test data to the rest."),
        (renamed, f"Renamed {listing(renamed)}."),
        (edits.ignored, f"Ignored {listing([*dict.fromkeys(k.name for k in edits.ignored)])}."),
        (edits.marks, f"Made {count_of(len(edits.marks), 'mark')}."),
        (patterns, f"Switched off {listing(patterns)}."),
    )
    return [sentence for made, sentence in said if made]

"""Learn image classes from folders, and see which regions made the model decide.

The public names load on first use, so importing this package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from milviewer.core.errors import MilviewerError
    from milviewer.core.progress import Progress
    from milviewer.data.images.loading import load_image
    from milviewer.data.tables.bags.reading import read_bags
    from milviewer.learning.estimators import PatternClassifier, PatternDistances
    from milviewer.workflow.inference.model import load_model
    from milviewer.workflow.runs import evaluate, train

__version__ = "0.2.0"

__all__ = [
    "MilviewerError",
    "PatternClassifier",
    "PatternDistances",
    "Progress",
    "evaluate",
    "load_image",
    "load_model",
    "read_bags",
    "train",
]

_HOMES = {
    "MilviewerError": "core.errors",
    "PatternClassifier": "learning.estimators",
    "PatternDistances": "learning.estimators",
    "Progress": "core.progress",
    "evaluate": "workflow.runs",
    "load_image": "data.images.loading",
    "load_model": "workflow.inference.model",
    "read_bags": "data.tables.bags.reading",
    "train": "workflow.runs",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

"""Which answers to show and in what order, and how many there are of each sort."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from pathlib import PurePath

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.core.progress import Progress
from milviewer.data.names import natural_key
from milviewer.vision.maps.class_map import total_area
from milviewer.workflow.inference.classifying import Classification
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inference.teaching import TrainingPictures

_natural = lru_cache(2**17)(natural_key)


@dataclass(frozen=True, eq=False)
class Answer:
    """It stays in sight, with the model that gave it, until a newer model has answered."""

    classification: Classification
    model: Model
    edition: int
    """Another number for each model."""
    arrival: int
    folder: str


class Order(Enum):
    ARRIVAL = "As they came"
    NEWEST = "Newest first"
    NAME = "By name"
    FOLDER = "By folder"
    CLASS = "By class"
    UNSURE = "Least sure first"
    AREA = "Largest area first"


class State(Enum):
    UNFAMILIAR = "Unfamiliar"
    FAILED = "Unreadable"
    LEARNED = "In training"


@dataclass(frozen=True)
class Query:
    order: Order = Order.ARRIVAL
    only: str | State | None = None
    """A class, or a state."""
    folder: str | None = None
    words: str = ""

    @property
    def is_filtered(self) -> bool:
        return self.only is not None or self.folder is not None or bool(self.words.split())


@dataclass(frozen=True, eq=False)
class Arrangement:
    answers: Sequence[Answer]
    query: Query
    shown: Ints
    """Indices into ``answers``."""
    learned: Sequence[str | None]
    """For each answer, the class under which its picture is in the training data."""
    counts: Counter[str | State | None]
    """Among those in the chosen folder and with the chosen words. None counts them all."""
    folders: dict[str, str]
    """The short name of each, in order."""
    answered: int


def arrange(
    answers: Sequence[Answer], query: Query, training: TrainingPictures | None, progress: Progress
) -> Arrangement:
    """A picture in the training data counts under the class that it has there."""
    results = [answer.classification for answer in answers]
    learned = [training.class_of(one) if training else None for one in results]
    labels = [own or one.label for own, one in zip(learned, results, strict=True)]
    states = [
        State.LEARNED if own else _state(one) for own, one in zip(learned, results, strict=True)
    ]
    progress.check()
    chosen = [n for n, answer in enumerate(answers) if query.folder in (None, answer.folder)]
    folders = _short_names(frozenset(answer.folder for answer in answers))
    for word in query.words.casefold().split():
        # The folders above, which all may share, would make many words match everything.
        chosen = [n for n in chosen if word in _shown_name(answers[n], folders).casefold()]
    counts = Counter[str | State | None](labels[n] for n in chosen)
    counts.update(states[n] for n in chosen)
    counts[None] = len(chosen)
    if query.only is not None:
        chosen = [n for n in chosen if query.only in (labels[n], states[n])]
    keys: dict[Order, Callable[[int], tuple[object, ...]]] = {
        Order.ARRIVAL: lambda n: (answers[n].arrival,),
        Order.NEWEST: lambda n: (-answers[n].arrival,),
        Order.NAME: lambda n: _natural(results[n].name.rpartition(os.sep)[2]),
        Order.FOLDER: lambda n: (_natural(folders[answers[n].folder]), _natural(results[n].name)),
        Order.CLASS: lambda n: (labels[n] is None, _natural(labels[n] or "")),
        Order.UNSURE: lambda n: (bool(learned[n]), results[n].confidence or 2.0),
        Order.AREA: lambda n: (labels[n] is None, -total_area(results[n].spots or ())),
    }
    shown = np.array(sorted(chosen, key=keys[query.order]), np.int64)
    answered = len(labels) - labels.count(None)
    return Arrangement(answers, query, shown, learned, counts, folders, answered)


def _state(one: Classification) -> State | None:
    if one.problem is not None:
        return State.FAILED
    return State.UNFAMILIAR if one.unfamiliar else None


def _shown_name(answer: Answer, folders: dict[str, str]) -> str:
    return f"{folders[answer.folder]}/{answer.classification.name[len(answer.folder) + 1 :]}"


@lru_cache(1)
def _short_names(folders: frozenset[str]) -> dict[str, str]:
    """Each folder's last name, with as many before it as tell it from its namesakes."""
    names, left, depth = {}, {one: PurePath(one).parts for one in folders}, 1
    while left:
        tails = Counter(parts[-depth:] for parts in left.values())
        for folder, parts in list(left.items()):
            if tails[parts[-depth:]] == 1 or depth >= len(parts):
                names[folder] = PurePath(*left.pop(folder)[-depth:]).as_posix()
        depth += 1
    return dict(sorted(names.items(), key=lambda pair: natural_key(pair[1])))

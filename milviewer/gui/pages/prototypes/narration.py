"""What a replay of Algorithm 1 shows, in plain words."""

import math

import numpy as np

from milviewer.core.input_kinds import InputKind
from milviewer.core.phrases import count_of, percent
from milviewer.learning.inspection.replay import Replay


def amount(value: float) -> str:
    """An objective, to about four digits."""
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def headline(replay: Replay, step: int) -> str:
    if step == 0:
        return "Start"
    if step < replay.steps:
        action = "match" if step % 2 else "move"
        return f"Iteration {(step + 1) // 2} of {replay.steps // 2}: {action}"
    if replay.ends_as_model:
        return "Finished, at the model's own prototype"
    return "Finished, at another local minimum"


def caption(replay: Replay, step: int, kind: InputKind) -> str:
    if step == 0:
        return _opening(replay, kind)
    if step == replay.steps:
        return _ending(replay, kind)
    if step == 1:
        return f"In each {kind.bag}, pick the {kind.instance} nearest to the prototype."
    fall = _fall(replay.objective(step - 1), replay.objective(step))
    if step % 2 == 0:
        return f"The prototype moves to the average of its matches. The objective {fall}."
    changed = count_of(int(replay.changed(step).sum()), kind.bag)
    return (
        f"In {changed} another {kind.instance} is now nearer, and becomes the match. "
        f"The objective {fall}."
    )


def changes(replay: Replay, step: int, kind: InputKind) -> str:
    """How the matches after a step differ from the first ones."""
    count = np.count_nonzero(replay.matches(step) != replay.matches(0))
    when, bags = "At the end" if step == replay.steps else "Now", len(replay.problem.bags)
    if not count:
        return f"{when}: the same matches"
    return f"{when}: another match in {count} of {count_of(bags, kind.bag)}, the most changed first"


def _fall(before: float, after: float) -> str:
    if amount(before) != amount(after):
        return f"falls from {amount(before)} to {amount(after)}"
    return f"{'falls slightly, to' if after < before else 'stays at'} {amount(after)}"


def _opening(replay: Replay, kind: InputKind) -> str:
    where = "where you put it"
    if replay.original is None:
        where = "at the centre of its cluster"
        if (replay.problem.points == replay.problem.start).all(axis=1).any():
            where = f"on the {kind.instance} of its cluster that is least like other classes"
    elif replay.picked is not None:
        where = f"on the {kind.instance} that you picked"
    return (
        f"The prototype starts {where}. "
        f"It seeks a place that is near one {kind.instance} of every {kind.bag}."
    )


def _ending(replay: Replay, kind: InputKind) -> str:
    own = replay.own
    if replay.original is None:
        if len(replay.points) == len(replay.problem.bags):
            return f"No {kind.bag} has a second {kind.instance} to offer, so one move is enough."
        return "No match changes, so the prototype has nowhere better to move: a local minimum."
    if replay.ends_as_model:
        return "No match changes. Your start leads to the same local minimum as the model's."
    yours, models = replay.objective(replay.steps), own.objective(own.steps)
    differing = np.count_nonzero(replay.matches(replay.steps) != own.matches(own.steps))
    return (
        f"Its objective is {amount(yours)}, {_compared(yours, models)} the model's "
        f"{amount(models)}, with another match in {count_of(int(differing), kind.bag)}. "
        "The model is unchanged."
    )


def _compared(yours: float, models: float) -> str:
    if math.isclose(yours, models, rel_tol=5e-4):
        return "about level with"
    side = "above" if yours > models else "below"
    return f"{percent(abs(yours / models - 1), 1)} {side}" if models else side

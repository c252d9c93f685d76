"""How the images are divided into training and test sets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import count_of, listed, percent
from milviewer.core.progress import Progress
from milviewer.workflow.inputs.labelling import Labelling
from milviewer.workflow.pipeline.grouping import Grouping, testable_classes
from milviewer.workflow.settings import EvaluationSettings

_DEFAULT_FOLDS = 5

Split = tuple[Ints, Ints]
"""The training images, and the test images."""


@dataclass(frozen=True, eq=False)
class SplitPlan:
    """The splits of an evaluation, and how they came about."""

    splits: tuple[Split, ...]
    method: str
    notes: tuple[str, ...] = ()
    shared: tuple[int, ...] = ()
    """Images on the training side of a given split whose test side holds their copy."""
    file: str | None = None
    """The name of the file that gave the splits."""


def given_plan(
    splits: Sequence[Split],
    method: str,
    labelling: Labelling,
    grouping: Grouping,
    noun: str,
    normal: int | None,
    comparable: bool = False,
) -> SplitPlan:
    """The user's own splits. The test side stays as given; its copies leave the training side.

    Splits that are to stay ``comparable`` with other methods' keep their near-copies.
    """
    kept, left_out, near_kept = [], set[int](), set[int]()
    for training, test in splits:
        sides = (labelling.cases.leaders[side] for side in (training, test))
        training, test = (np.intersect1d(side, labelling.usable) for side in sides)
        if not len(test):
            raise MilviewerError(
                f"No test {noun} has a class: give them classes too, or classify them instead."
            )
        leaking = np.isin(grouping.given[training], grouping.given[test])
        near = np.isin(grouping.groups[training], grouping.groups[test])
        if not comparable:
            leaking |= near
        left = np.unique(labelling.labels[training[~leaking]]).tolist()
        if len(left) < 2 and left != [normal]:
            raise MilviewerError(
                f"Fewer than two classes are left to learn from, once the test {noun}s, their "
                f"copies and their groups are set aside: test on other {noun}s and groups than "
                "the training ones."
            )
        left_out.update(training[leaking].tolist())
        near_kept.update(training[near & ~leaking].tolist())
        kept.append((training[~leaking], test))
    notes = []
    if left_out:
        notes.append(
            f"Left out of training: {count_of(len(left_out), noun)} with a copy, a near-copy "
            f"or a member of the same group among the test {noun}s."
        )
    if near_kept:
        notes.append(
            f"These splits train on {count_of(len(near_kept), noun)} with a near-copy among the "
            f"test {noun}s, so any method's score on them is too high. Cross-validation keeps "
            "near-copies together."
        )
    return SplitPlan(tuple(kept), method, tuple(notes), tuple(sorted(left_out | near_kept)))


def random_plan(
    settings: EvaluationSettings,
    seed: int,
    labelling: Labelling,
    groups: Ints,
    noun: str,
    progress: Progress,
    normal: int | None = None,
) -> SplitPlan:
    """Stratified cross-validation or a hold-out, by whole groups."""
    usable = labelling.usable
    testable = testable_classes(groups, labelling)
    small = [c for c, ok in zip(labelling.counts, testable, strict=True) if not ok]
    small = [name for name in small if labelling.counts[name]]
    need = f"class needs two {noun}s that are not copies or of one group"
    if testable.sum() < 2 and (normal is None or not testable[normal]):
        raise MilviewerError(f"Too few {noun}s to evaluate {listed(small)}: a {need}. Add some.")
    anchored = np.isin(groups[usable], groups[usable][~testable[labelling.labels[usable]]])
    # A group with a class's only images stays in training, unless that leaves nothing to test.
    free = usable if anchored.mean() > 0.5 else usable[~anchored]
    _, firsts, group_of = np.unique(groups[free], return_index=True, return_inverse=True)
    counts = np.zeros((group_of.max() + 1, len(labelling.classes)), np.float32)
    np.add.at(counts, (group_of, labelling.labels[free]), 1)

    if settings.holdout:
        shares, tested = np.array([1 - settings.holdout, settings.holdout]), range(1, 2)
        method = f"{percent(settings.holdout)} held out"
    else:
        folds = min(settings.folds or _DEFAULT_FOLDS, len(counts))
        shares, tested = np.full(folds, 1 / folds), range(folds)
        method = f"{folds}-fold cross-validation"
    if settings.repeats > 1:
        method += f", repeated {settings.repeats} times"

    random = np.random.default_rng(seed)
    splits = []
    for _ in range(settings.repeats):
        keys = random.random(len(groups))[free[firsts]]
        parts = _stable_assignment(
            _stratified_assignment(counts, shares, keys, progress), counts, keys
        )[group_of]
        tests = [free[parts == part] for part in tested]
        splits += [(usable[~np.isin(usable, test)], test) for test in tests if len(test)]
    notes = (
        (f"Too small to evaluate, and so only learned: {listed(small)}. A {need}.",)
        if small
        else ()
    )
    return SplitPlan(tuple(splits), method, notes)


def _stratified_assignment(
    counts: np.ndarray, shares: np.ndarray, keys: Floats, progress: Progress
) -> Ints:
    """Give each group, largest first, to the part that is shortest of its classes.

    scikit-learn's splitters have no stratified hold-out by groups.
    """
    # Class by class, so that the parts left short by one are the first to get the next.
    order = np.lexsort((keys, counts.argmax(axis=1), -counts.sum(axis=1)))
    portions = counts / np.maximum(counts.sum(axis=0), 1)
    held = np.zeros((len(shares), counts.shape[1]))
    parts = np.empty(len(counts), np.int64)
    for group in order:
        progress.check()
        portion = portions[group]
        # A part with none of a class costs nothing, so both sides get some; size breaks ties.
        fullness = (held @ portion / portion.sum() + 1e-9 * held.sum(axis=1)) / shares
        parts[group] = part = fullness.argmin()
        held[part] += portion
    return parts


def _stable_assignment(parts: Ints, counts: np.ndarray, keys: Floats) -> Ints:
    """Assign groups of equal class and size to their parts in the order of their random keys.

    Otherwise one corrected label would move most images to other folds, and shake the score.
    """
    sizes = counts.sum(axis=1).astype(np.int64)
    mixed = counts.max(axis=1) < sizes
    kinds = np.where(mixed, -1 - np.arange(len(sizes)), sizes * counts.shape[1] + counts.argmax(1))
    steady = np.empty_like(parts)
    steady[np.lexsort((keys, kinds))] = parts[np.lexsort((parts, kinds))]
    return steady

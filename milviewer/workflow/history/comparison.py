"""Two runs, case by case: whose answers changed, and whether that is more than chance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.phrases import count_of, listing, percent
from milviewer.learning.groups import connected_groups
from milviewer.workflow.history.run import Run
from milviewer.workflow.history.significance import LEVEL, sign_flip_test

_SAME_FOLDS = 0.7
"""The share of cases that must have kept their fold. A correction moves a few groups."""


@dataclass(frozen=True, eq=False)
class Answers:
    """One run's side of a comparison, with an entry for each compared case."""

    run: Run
    right: Floats
    """The share of the case's tests that were right."""
    best: Ints
    """A trial of the case, and a right one if there is any."""
    worst: Ints

    @classmethod
    def of(cls, run: Run, cases: Ints, counted: Bools) -> "Answers":
        """From the ``counted`` trials, of which each case has at least one."""
        owners, hits = run.trials.images, run.trials.truth == run.predicted
        trials = np.flatnonzero(counted)
        trials = trials[np.lexsort((hits[trials], owners[trials]))]
        first = np.searchsorted(owners[trials], cases)
        end = np.searchsorted(owners[trials], cases, side="right")
        so_far = np.append(0, np.cumsum(hits[trials]))
        right = (so_far[end] - so_far[first]) / (end - first)
        return cls(run, right, trials[end - 1], trials[first])


@dataclass(frozen=True, eq=False)
class Comparison:
    """It covers the cases that both runs tested with one label, and if possible in one fold."""

    before: Answers
    after: Answers
    groups: Ints
    left_out: dict[str, int]
    """How many cases, by the reason."""
    obstacle: str
    """What makes the test unfair, if anything: "folds", "classes" or "units"."""

    @classmethod
    def of(cls, before: Run, after: Run) -> "Comparison":
        cases, found = np.unique(after.trials.images), before.find(after.images)
        earlier = np.where(found[cases] >= 0, before.leaders[found[cases]], -1)
        both = np.isin(earlier, before.trials.images) & (before.unit == after.unit)
        renumbered = before.classes_in(after)
        alike = both & (renumbered[before.labels[earlier]] == after.labels[cases])
        alone = (~both).sum() + len(np.setdiff1d(before.trials.images, earlier[both]))
        left_out = {"with another label": (both & ~alike).sum(), "that only one run tested": alone}
        # A hold-out has one fold, so another split shows only in what was tested at all.
        known = (earlier >= 0) & before.used[earlier]
        # A new seed deals anew, however many cases happen to stay.
        reseeded = before.settings.learning.seed != after.settings.learning.seed
        least = 1 if reseeded else _SAME_FOLDS
        same_folds = both.sum() >= least * known.sum()
        cases, earlier = cases[alike], earlier[alike]

        old, new = _slots(before, earlier), _slots(after, cases)
        in_old, in_new = (old >= 0) & np.isin(old, new), (new >= 0) & np.isin(new, old)
        # With more repeats, the first ones are still the same folds.
        same_folds &= in_new.sum() >= least * min((old >= 0).sum(), (new >= 0).sum())
        same_folds &= before.settings.evaluation.holdout == after.settings.evaluation.holdout
        if same_folds:
            stayed = np.isin(cases, after.trials.images[in_new])
            cases, earlier = cases[stayed], earlier[stayed]
            left_out["that changed folds"] = (~stayed).sum()
        else:
            in_old, in_new = old >= 0, new >= 0

        told_apart = set(renumbered[before.labels[before.used]]), set(after.labels[after.used])
        obstacles = {
            "units": before.unit != after.unit,
            "classes": told_apart[0] != told_apart[1],
            "folds": not same_folds,
        }
        return cls(
            Answers.of(before, earlier, in_old),
            Answers.of(after, cases, in_new),
            _joined(before.groups[earlier], after.groups[cases]),
            {reason: int(count) for reason, count in left_out.items() if count},
            next((name for name, found in obstacles.items() if found), ""),
        )

    @cached_property
    def gains(self) -> Floats:
        return self.after.right - self.before.right

    @property
    def is_same_test(self) -> bool:
        return not self.obstacle and len(self.gains) > 0

    @property
    def mended(self) -> Ints:
        return np.flatnonzero(self.gains > 0)

    @property
    def broken(self) -> Ints:
        return np.flatnonzero(self.gains < 0)

    @property
    def still_wrong(self) -> Ints:
        """The cases that went from one wrong answer to another."""
        before, after = self.before, self.after
        was = before.run.classes_in(after.run)[before.run.predicted[before.worst]]
        wrong = (before.right == 0) & (after.right == 0)
        return np.flatnonzero(wrong & (was != after.run.predicted[after.worst]))

    @cached_property
    def tests(self) -> dict[str, tuple[int, float]]:
        """For each of `Run.scores`, the sign of its change on these cases, and the p-value."""
        truth = self.after.run.trials.truth[self.after.best]
        sizes = np.bincount(truth)
        balanced = self.gains * sizes.max(initial=0) / sizes[truth]
        return {
            name: (int(np.sign(gains.sum())), sign_flip_test(gains, self.groups))
            for name, gains in (("accuracy", self.gains), ("balanced_accuracy", balanced))
        }

    def direction(self, score: str = "accuracy") -> int:
        """1 for better and −1 for worse, by more than chance in a fair test. Otherwise 0."""
        sign, p = self.tests[score]
        return sign if p < LEVEL and not self.obstacle else 0

    def beside_score(self, score: str = "accuracy") -> tuple[int, str, str]:
        """The `direction` of the score as it is shown, what it was, and how to take the change."""
        was, now = self.before.run.scores[score], self.after.run.scores[score]
        # Cases that were left out can turn the whole score the other way.
        sign = int(np.sign(round(100 * now, 1) - round(100 * was, 1)))
        if sign and sign == self.direction(score):
            return sign, f"{'▲' if sign > 0 else '▼'} was {percent(was, 1)}", "more than chance"
        words = "within chance"
        if not self.is_same_test:
            words = "in another test"
        elif "with another label" in self.left_out:
            words = "with other labels"
        elif "that only one run tested" in self.left_out:
            words = f"on other {self.after.run.unit}s"
        return 0, f"was {percent(was, 1)}", words

    @property
    def verdict(self) -> str:
        old, new = self.before.run, self.after.run
        if not len(self.gains):
            return "These runs cannot be compared."
        if self.obstacle:
            return f"Runs {old.number} and {new.number} did not take the same test."
        if sign := self.direction():
            how = "better" if sign > 0 else "worse"
            return f"Run {new.number} is {how} than run {old.number}, by more than chance."
        if not self.gains.any():
            return f"Runs {old.number} and {new.number} are right on the same {new.unit}s."
        return f"The difference between runs {old.number} and {new.number} is within chance."

    @property
    def account(self) -> str:
        """What was compared, what was not, and how the verdict came about."""
        old, new, unit = self.before.run, self.after.run, self.after.run.unit
        if self.obstacle == "units":
            return f"One answered for each {old.unit}, and the other for each {unit}."
        if not len(self.gains):
            return f"No {unit} was tested by both with the same label."
        where = "in other folds" if self.obstacle == "folds" else "by both"
        said = [
            f"Of {count_of(len(self.gains), unit)} tested "
            f"{where if self.obstacle else 'in the same folds'}, run {new.number} mended "
            f"{len(self.mended):,} and broke {len(self.broken):,}."
        ]
        if self.obstacle == "classes":
            said.append("The runs tell other classes apart, so neither can be called better.")
        elif self.gains.any():
            said += self._chance()
        if self.obstacle == "folds":
            said.append("The split alone changes some answers, so neither can be called better.")
        if self.left_out:
            reasons = [f"{count:,} {reason}" for reason, count in self.left_out.items()]
            said.append(f"Left out: {listing(reasons)}.")
        return " ".join(said)

    def _chance(self) -> list[str]:
        p, unit = self.tests["accuracy"][1], self.after.run.unit
        often = f"{round(100 * p)} times in 100 (p = {p:.2g})"
        if p < 0.015:
            often = f"once in {round(1 / max(p, 1e-3), -1):,.0f} times (p = {p:.2g})"
        if p < 0.001:
            often = "less than once in 1,000 times (p < 0.001)"
        said = [f"Equally good runs would differ at least this much {often}."]
        changed = self.groups[self.gains != 0]
        if (groups := len(np.unique(changed))) < len(changed):
            said.append(f"A group counts as one, and the changes lie in {groups:,}.")
        if (self.gains % 1).any():
            said.append(f"Each {unit} counts once, by the share of its repeats that were right.")
        return said


def _slots(run: Run, cases: Ints) -> Ints:
    """For each trial, one number for its fold and its place among ``cases``; -1 for other cases."""
    places = np.full(len(run.images), -1)
    places[cases] = np.arange(len(cases))
    own = places[run.trials.images]
    return np.where(own >= 0, own + len(cases) * run.folds.astype(np.int64), -1)


def _joined(one: Ints, other: Ints) -> Ints:
    """The groups of cases that either run kept together."""
    size = 1 + int(max(one.max(initial=0), other.max(initial=0)))
    return connected_groups(2 * size, np.column_stack([one, size + other]))[one]

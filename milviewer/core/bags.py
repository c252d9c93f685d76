"""Many bags of instances, held as one matrix."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.errors import MilviewerError, wrong_type

_LARGEST = 1e100
"""Sums of squares must stay finite."""
_PIECE = 4096


@dataclass(frozen=True, eq=False)
class Bags:
    """Bag ``i`` is ``instances[starts[i] : starts[i] + sizes[i]]``, and is never empty.

    `take` gives a fold that shares the matrix, so a *row* of ``instances`` names the same
    instance in every fold. Large matrices may be float16: compute on `chunks`. Only a provisional
    extraction has empty bags, and it hands none to the learner.
    """

    instances: Floats
    """(all rows, features)"""
    starts: Ints
    sizes: Ints
    weights: Floats | None = None
    """(all rows,): an instance of weight 0 is ignored."""
    groups: Ints | None = None
    """(bags,): bags of one group stay on one side of every split."""
    context: Floats | None = None
    """(bags, any): what describes a bag as a whole, and belongs to no instance."""
    standardised: bool = False
    """Whether the features already share one scale, as an embedding's do."""
    noise: float = 0
    """A feature that varies by no more than this holds only rounding errors."""
    parts: "Bags | None" = None
    """What these bags were `merged` from. ``starts`` are then places in the parts' `rows`."""
    areas: Ints | None = None
    """(all rows,): how many cells of its picture's map each instance covers."""

    @classmethod
    def packed(cls, instances: Floats, sizes: ArrayLike, **rest: Any) -> "Bags":
        """Bags that follow one another in ``instances``."""
        counts = np.asarray(sizes, dtype=np.int64)
        return cls(instances, np.cumsum(counts) - counts, counts, **rest)

    @classmethod
    def of(cls, bags: "Bags | Iterable[ArrayLike]") -> "Bags":
        """Check a user's list of (instances, features) arrays, and pack it."""
        if isinstance(bags, Bags):
            return bags
        if not np.iterable(bags):
            raise wrong_type("The bags", bags, "a list of (instances, features) arrays")
        arrays = [_checked(bag, number) for number, bag in enumerate(bags)]
        if not arrays:
            raise MilviewerError("There are no bags: give at least one.")
        for number, array in enumerate(arrays):
            if array.shape[1] != arrays[0].shape[1]:
                raise MilviewerError(
                    f"Bag {number} has {array.shape[1]} features, but bag 0 has "
                    f"{arrays[0].shape[1]}: give every bag the same features."
                )
        packed = cls.packed(np.concatenate(arrays), [len(array) for array in arrays])
        _check_values(packed)
        return packed

    @classmethod
    def joined(cls, parts: "Sequence[Bags]") -> "Bags":
        """The bags of several parts of one kind, in a new matrix, without their groups."""
        weights = [part.weights[part.rows] for part in parts if part.weights is not None]
        contexts = [part.context for part in parts if part.context is not None]
        areas = [part.areas[part.rows] for part in parts if part.areas is not None]
        return cls.packed(
            np.concatenate([part.instances[part.rows] for part in parts]),
            np.concatenate([part.sizes for part in parts]),
            weights=np.concatenate(weights) if weights else None,
            context=np.concatenate(contexts) if contexts else None,
            standardised=parts[0].standardised,
            noise=parts[0].noise,
            areas=np.concatenate(areas) if areas else None,
        )

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, bag: int) -> Floats:
        span = slice(self.starts[bag], self.starts[bag] + self.sizes[bag])
        return self.instances[span if self.parts is None else self.parts.rows[span]]

    def __iter__(self) -> Iterator[Floats]:
        return (self[bag] for bag in range(len(self)))

    @property
    def n_features(self) -> int:
        return int(self.instances.shape[1])

    @cached_property
    def offsets(self) -> Ints:
        """(bags + 1,): where each bag begins in `rows`."""
        return np.concatenate([[0], np.cumsum(self.sizes)])

    @cached_property
    def owners(self) -> Ints:
        """The bag of each of `rows`."""
        return self._for_each_row(np.arange(len(self)))

    @cached_property
    def rows(self) -> Ints:
        """The rows of ``instances`` that these bags hold, bag after bag."""
        shifts = self._for_each_row(self.starts - self.offsets[:-1])
        places = np.arange(len(shifts)) + shifts
        return places if self.parts is None else self.parts.rows[places]

    def take(self, bags: Ints | Bools | list[int] | slice) -> "Bags":
        """Some of the bags, without copying an instance."""
        return replace(
            self,
            starts=self.starts[bags],
            sizes=self.sizes[bags],
            groups=None if self.groups is None else self.groups[bags],
            context=None if self.context is None else self.context[bags],
        )

    def merged(self, into: Ints) -> "Bags":
        """One bag of all those with each number from 0 up, without copying an instance.

        It has the group of its first part, and the mean of their contexts.
        """
        parts, counts = self.take(np.argsort(into, kind="stable")), np.bincount(into)
        firsts, context = np.cumsum(counts) - counts, None
        if parts.context is not None:
            context = np.add.reduceat(parts.context, firsts, dtype=np.float32) / counts[:, None]
        return replace(
            parts.take(firsts),
            starts=parts.offsets[firsts],
            sizes=np.add.reduceat(parts.sizes, firsts),
            context=context,
            parts=parts,
        )

    def unmerged(self) -> tuple["Bags", Ints]:
        """The parts of these bags, and (bags + 1,): where each bag begins among them."""
        if self.parts is None:
            return self, np.arange(len(self) + 1)
        firsts, ends = np.searchsorted(self.parts.offsets, [self.starts, self.starts + self.sizes])
        offsets = np.concatenate([[0], np.cumsum(ends - firsts)])
        chosen = np.arange(offsets[-1]) + np.repeat(firsts - offsets[:-1], ends - firsts)
        return self.parts.take(chosen), offsets

    def chunks(self, max_rows: int) -> Iterator[tuple[slice, "Bags"]]:
        """Runs of whole bags with about ``max_rows`` instances each, and where each run lies."""
        first = 0
        while first < len(self):
            fitting = np.searchsorted(self.offsets, self.offsets[first] + max_rows, side="right")
            span = slice(first, max(first + 1, int(fitting) - 1))
            yield span, self.take(span)
            first = span.stop

    def _for_each_row(self, values: Ints) -> Ints:
        """Each bag's value for each of its rows. In pieces, since `np.repeat` holds the GIL."""
        pieces = [slice(first, first + _PIECE) for first in range(0, len(self) or 1, _PIECE)]
        return np.concatenate([np.repeat(values[piece], self.sizes[piece]) for piece in pieces])


def _checked(bag: ArrayLike, number: int) -> Floats:
    try:
        dense = bag.toarray() if hasattr(bag, "toarray") else bag
        if np.iscomplexobj(dense):
            raise TypeError("it holds complex ones")
        array = np.asarray(dense)
        # Widening an embedding's numbers would only take two to four times the memory.
        array = array if array.dtype in (np.float16, np.float32) else np.asarray(array, np.float64)
    except (TypeError, ValueError) as error:
        raise MilviewerError(f"Bag {number} is not a table of numbers: {error}") from error
    if array.ndim != 2 or array.size == 0:
        raise MilviewerError(
            f"Bag {number} has shape {array.shape}: give each bag as an array of "
            "(instances, features), with at least one of each."
        )
    return array


def _check_values(bags: Bags) -> None:
    largest = np.maximum(bags.instances.max(axis=1), -bags.instances.min(axis=1)).astype(float)
    for row in np.flatnonzero(~(largest <= _LARGEST))[:1]:
        number = bags.owners[row]
        if np.isfinite(largest[row]):
            raise MilviewerError(f"Bag {number} holds a value beyond ±{_LARGEST}: scale it down.")
        raise MilviewerError(f"Bag {number} holds NaN or infinity: fill in or drop those values.")

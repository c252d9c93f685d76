"""Between kinds of region, which edits keep, and clusters, which each model numbers anew."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.learning.clustering.clusters import Clustering
from milviewer.learning.clustering.corrections import Corrections, Sides, clusters_of_kind
from milviewer.workflow.extraction.extraction import Extraction
from milviewer.workflow.inputs.edits import Edits, Example, Kind

_EXAMPLES = 32

_RegionMaps = Callable[[int], Ints | None]


@dataclass(frozen=True, eq=False)
class SideRows:
    """The rows of the examples of each kind that is ignored, and of each that is kept."""

    ignored: Sequence[Ints]
    kept: Sequence[Ints]

    def among(self, instances: Floats, visible: Bools) -> Sides:
        """Only the ``visible`` rows, but that a kind which has none of those is still ignored."""
        ignored = [rows[visible[rows]] if visible[rows].any() else rows for rows in self.ignored]
        kept = [rows[visible[rows]] for rows in self.kept if visible[rows].any()] or self.kept
        return Sides(*(tuple(instances[rows] for rows in side) for side in (ignored, kept)))


class Kinds:
    """Finds the regions that kinds stand for, in one extraction."""

    def __init__(self, extraction: Extraction) -> None:
        self._extraction = extraction
        self._rows: dict[tuple[Example, ...], Ints] = {}
        self._labels: WeakKeyDictionary[Clustering, Ints] = WeakKeyDictionary()

    def from_rows(self, rows: Ints, name: str = "") -> Kind:
        """The kind that these regions are, from an even sample of them."""
        return self.from_each([rows], [name])[0]

    def from_each(self, sets: Sequence[Ints], names: Sequence[str]) -> tuple[Kind, ...]:
        """`from_rows` for many sets of rows, with each picture's regions read only once."""
        samples, maps = [_sample(rows).tolist() for rows in sets], self._maps()
        examples = {row: self._example(row, maps) for row in sorted(set().union(*samples))}
        kinds = tuple(
            Kind(tuple(examples[row] for row in rows), name)
            for rows, name in zip(samples, names, strict=True)
        )
        for kind, rows in zip(kinds, samples, strict=True):
            self._rows[kind.examples] = np.array(rows, np.int64)
        return kinds

    def rows(self, kind: Kind) -> Ints:
        """The rows of those examples whose images are still there."""
        return self.rows_of_each([kind])[0]

    def rows_of_each(self, kinds: Sequence[Kind]) -> list[Ints]:
        if new := [kind.examples for kind in kinds if kind.examples not in self._rows]:
            maps, ordered = self._maps(), sorted(chain(*new), key=lambda example: example.image)
            found = {example: self._row(example, maps) for example in ordered}
            for examples in new:
                rows = [row for one in examples if (row := found[one]) is not None]
                self._rows[examples] = np.array(rows, np.int64)
        return [self._rows[kind.examples] for kind in kinds]

    def sides(self, edits: Edits) -> SideRows | None:
        """None unless both sides still have examples."""
        rows, count = self.rows_of_each([*edits.ignored, *edits.kept]), len(edits.ignored)
        ignored, kept = ([*filter(len, side)] for side in (rows[:count], rows[count:]))
        return SideRows(ignored, kept) if ignored and kept else None

    def vectors(self, kind: Kind) -> Floats:
        return self._extraction.bags.instances[self.rows(kind)]

    def corrections(self, edits: Edits) -> Corrections:
        """Without what has `sides`: which of their examples count depends on the fit."""
        ignored = [] if self.sides(edits) else [self.vectors(kind) for kind in edits.ignored]
        patterns = [tuple(map(self.vectors, pattern)) for pattern in edits.switched_off]
        return Corrections(
            tuple(examples for examples in ignored if len(examples)),
            tuple(pattern for pattern in patterns if all(map(len, pattern))),
        )

    def clusters(self, kind: Kind, clustering: Clustering) -> Ints:
        """The clusters that are mostly this kind. There may be none."""
        if not len(self.rows(kind)):
            return np.empty(0, np.int64)
        held = np.flatnonzero(clusters_of_kind(self.vectors(kind), clustering))
        return held if len(held) else self._source(kind, clustering)

    def names(self, edits: Edits, clustering: Clustering) -> tuple[str, ...]:
        """The user's name for each cluster, or an empty one."""
        names = [""] * len(clustering.centres)
        self.rows_of_each(edits.named)
        for kind in edits.named:
            for cluster in self.clusters(kind, clustering):
                names[cluster] = kind.name
        return tuple(names)

    def _source(self, kind: Kind, clustering: Clustering) -> Ints:
        """The cluster that the kind was sampled from, if it is unchanged.

        A cluster of outliers can hold regions quite unlike those that its centre was fitted to.
        """
        source = np.unique(clustering.assign(self.vectors(kind)))
        if len(source) > 1:
            return source[:0]
        if clustering not in self._labels:
            self._labels[clustering] = clustering.assign(self._extraction.bags.instances)
        members = np.flatnonzero(self._labels[clustering] == source)
        return source if np.array_equal(_sample(members), self.rows(kind)) else source[:0]

    def _maps(self) -> _RegionMaps:
        return lru_cache(1)(self._extraction.region_map)

    def _example(self, row: int, maps: _RegionMaps) -> Example:
        image, region = self._extraction.locate(row)
        name, regions = self._extraction.dataset.names[image], maps(image)
        if regions is None:
            return Example(name, region)
        inside = np.argwhere(regions == region)
        central = inside[((inside - inside.mean(axis=0)) ** 2).sum(axis=1).argmin()]
        down, across = ((central + 0.5) / regions.shape).tolist()
        return Example(name, region, (down, across))

    def _row(self, example: Example, maps: _RegionMaps) -> int | None:
        image = self._extraction.dataset.positions.get(example.image)
        if image is None:
            return None
        bags, region = self._extraction.bags, example.instance
        regions = maps(image)
        if regions is not None and example.point is not None:
            region = int(regions[tuple(np.multiply(example.point, regions.shape).astype(int))])
        return int(bags.starts[image]) + region if region < bags.sizes[image] else None


def _sample(rows: Ints) -> Ints:
    picks: Ints = np.linspace(0, len(rows) - 1, min(_EXAMPLES, len(rows))).astype(int)
    return rows[picks]


def names_without_cluster(edits: Edits, names: tuple[str, ...]) -> list[str]:
    """The names that the user gave, and that no cluster has among these `Kinds.names`."""
    return list(dict.fromkeys(kind.name for kind in edits.named if kind.name not in names))


def cluster_name(names: tuple[str, ...], cluster: int) -> str:
    return names[cluster] or f"cluster {cluster + 1}"

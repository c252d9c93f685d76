"""Between kinds of region, which edits keep, and clusters, which each model numbers anew."""

from weakref import WeakKeyDictionary

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.learning.clustering.clusters import Clustering
from milviewer.learning.clustering.corrections import Corrections, clusters_of_kind
from milviewer.workflow.inputs.edits import Edits, Example, Kind
from milviewer.workflow.pipeline.extraction import Extraction

_EXAMPLES = 32


class Kinds:
    """Finds the regions that kinds stand for, in one extraction."""

    def __init__(self, extraction: Extraction) -> None:
        self._extraction = extraction
        self._rows: dict[tuple[Example, ...], Ints] = {}
        self._labels: WeakKeyDictionary[Clustering, Ints] = WeakKeyDictionary()

    def from_rows(self, rows: Ints, name: str = "") -> Kind:
        """The kind that these regions are, from an even sample of them."""
        return Kind(tuple(self._example(row) for row in _sample(rows)), name)

    def rows(self, kind: Kind) -> Ints:
        """The rows of those examples whose images are still there."""
        if kind.examples not in self._rows:
            found = [self._row(example) for example in kind.examples]
            self._rows[kind.examples] = np.array([r for r in found if r is not None], np.int64)
        return self._rows[kind.examples]

    def vectors(self, kind: Kind) -> Floats:
        return self._extraction.bags.instances[self.rows(kind)]

    def corrections(self, edits: Edits) -> Corrections:
        ignored = [self.vectors(kind) for kind in edits.ignored]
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

    def _example(self, row: int) -> Example:
        image, region = self._extraction.locate(row)
        name, regions = self._extraction.dataset.names[image], self._extraction.region_map(image)
        if regions is None:
            return Example(name, region)
        inside = np.argwhere(regions == region)
        central = inside[((inside - inside.mean(axis=0)) ** 2).sum(axis=1).argmin()]
        down, across = ((central + 0.5) / regions.shape).tolist()
        return Example(name, region, (down, across))

    def _row(self, example: Example) -> int | None:
        image = self._extraction.dataset.positions.get(example.image)
        if image is None:
            return None
        bags, region = self._extraction.bags, example.instance
        regions = self._extraction.region_map(image)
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

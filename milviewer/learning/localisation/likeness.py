"""Finding the instances that resemble a marked one, so that all can be ignored."""

from dataclasses import replace

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import single_threaded_blas
from milviewer.learning.clustering.corrections import Corrections
from milviewer.learning.clustering.scaling import fit_scaling
from milviewer.learning.geometry import nearest, squared_distances, squared_norms

_MOST_BAGS = 100
_MOST_EXAMPLES = 64
# Squared distances, as shares of the mean one between instances. Few hand-made features vary
# independently, so unlike things often come that near by chance.
_REACH_OF_EMBEDDINGS = 0.6
_REACH_OF_FEATURES = 0.4
_RELATED = 0.9


@single_threaded_blas()
def ignoring_alike(
    corrections: Corrections, bag: Floats, marked: int, adjoining: Ints, among: Bags
) -> Corrections:
    """The corrections, and also ignoring what is like one instance of a bag.

    Those ``adjoining`` it in the picture are examples too, unless they are quite unlike it. Another
    instance is alike if it lies near an example, and no unlike one of that bag lies nearer.
    """
    some = among.take(slice(None, None, len(among) // _MOST_BAGS + 1))
    instances = np.vstack([bag, some.instances[some.rows]])
    # Whitening would give a region's place and shape as much say as its colour and texture.
    scaling = replace(fit_scaling(instances, some), whitening=None)
    points = scaling(instances)
    share = _REACH_OF_EMBEDDINGS if scaling.directional else _REACH_OF_FEATURES
    usual = 2 * squared_norms(points - points.mean(axis=0)).mean()
    related = adjoining[squared_norms(points[adjoining] - points[marked]) < _RELATED * usual]
    near = squared_distances(points, points[[marked, *related]]).min(axis=1) <= share * usual
    alike = near & near[nearest(points, points[: len(bag)])]
    rows = np.flatnonzero(alike)
    examples = instances[np.union1d([marked], rows[:: len(rows) // _MOST_EXAMPLES + 1])]
    return replace(
        corrections,
        ignored=(*corrections.ignored, examples),
        samples=(*corrections.samples, (instances, alike)),
    )

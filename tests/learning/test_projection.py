import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milviewer.core.errors import Cancelled
from milviewer.core.progress import Progress
from milviewer.learning.clustering.clusters import Clustering
from milviewer.learning.clustering.families import gather_families
from milviewer.learning.clustering.scaling import Scaling
from milviewer.learning.inspection.projection import map_regions


def mapped(centres, instances, progress=None):
    scaling = Scaling(np.zeros(centres.shape[1], np.float32))
    clustering = Clustering(scaling, centres, np.ones(len(centres)))
    labels = clustering.assign(instances)
    families = gather_families(centres, np.bincount(labels, minlength=len(centres)))
    return map_regions(clustering, instances, labels, families, progress or Progress()), labels


def blobs(clusters, features, count, spread=0.3, seed=0):
    random = np.random.default_rng(seed)
    centres = random.normal(size=(clusters, features)).astype(np.float32)
    noise = spread * random.normal(size=(count, features))
    return centres, (centres[random.integers(clusters, size=count)] + noise).astype(np.float32)


def assert_apart(laid_out, labels):
    discs = laid_out
    from_centre = np.linalg.norm(laid_out.points - discs.centres[labels], axis=1)
    assert (from_centre <= 1.001 * discs.radii[labels]).all()
    between = np.linalg.norm(discs.centres[:, None] - discs.centres, axis=2)
    np.fill_diagonal(between, np.inf)
    assert (between > 1.2 * (discs.radii[:, None] + discs.radii)).all()


@pytest.mark.parametrize(("clusters", "features"), [(200, 9), (200, 384), (700, 9)])
def test_clusters_are_discs_with_gaps_between(clusters, features):
    assert_apart(*mapped(*blobs(clusters, features, 5000)))


@given(st.integers(1, 12), st.integers(1, 4), st.integers(1, 40), st.sampled_from([0, 0.5]))
def test_few_flat_or_identical_instances_get_a_map_too(clusters, features, count, spread):
    laid_out, labels = mapped(*blobs(clusters, features, count, spread))
    assert_apart(laid_out, labels)
    assert sorted(np.concatenate(laid_out.members)) == list(range(count))


def test_alike_clusters_are_neighbours():
    random = np.random.default_rng(0)
    families = np.arange(200) % 5
    centres = random.normal(size=(5, 384))[families] + random.normal(size=(200, 384))
    places = mapped(centres.astype(np.float32), centres)[0].centres
    neighbours = np.linalg.norm(places[:, None] - places, axis=2).argsort(axis=1)[:, 1:4]
    assert (families[neighbours] == families[:, None]).mean() > 0.9


def test_a_familys_clusters_lie_together_even_where_nothing_sets_them_apart():
    centres, _ = blobs(120, 30, 1)
    places, families = mapped(centres, centres)[0].centres, gather_families(centres, np.ones(120))
    neighbours = np.linalg.norm(places[:, None] - places, axis=2).argsort(axis=1)[:, 1]
    assert (families[neighbours] == families).mean() > 0.9


def test_an_instance_is_picked_where_it_lies():
    centres, instances = blobs(20, 9, 400)
    laid_out, _ = mapped(centres, instances)
    assert [laid_out.row_at(point, 0.01) for point in laid_out.points] == list(range(400))
    assert laid_out.row_at(np.array([1e3, 1e3]), 1) is None


def test_members_begin_with_the_most_typical():
    centres, instances = blobs(3, 5, 90)
    for centre, rows in zip(centres, mapped(centres, instances)[0].members, strict=True):
        assert (np.diff(np.linalg.norm(instances[rows] - centre, axis=1)) >= 0).all()


def test_it_can_be_cancelled():
    (progress := Progress()).cancel()
    with pytest.raises(Cancelled):
        mapped(*blobs(5, 3, 50), progress)

import numpy as np
import pytest
import shapely
from shapely import affinity

from stgeo.evaluation.shapes import random_shape
from stgeo.geometry.overlap import overlap
from stgeo.motion.evidence import nested_share
from stgeo.registration.boundaries import Pairs


def share(sources, targets):
    return nested_share(Pairs.of(np.array(sources), np.array(targets)))


@pytest.fixture(scope="module")
def pairs():
    rng = np.random.default_rng(3)
    sources = [random_shape(rng) for _ in range(60)]
    targets = [affinity.translate(random_shape(rng), *rng.uniform(-1, 1, 2)) for _ in sources]
    return np.array(sources), np.array(targets)


def test_the_share_is_within_a_hundredth_of_an_overlays(pairs):
    exact = overlap(*pairs)
    assert np.ptp(exact) > 0.5
    assert share(*pairs) == pytest.approx(exact, abs=0.01)


def test_an_outline_that_only_grew_holds_all_of_the_old_one(pairs):
    sources, additions = pairs
    assert share(sources, shapely.union(sources, additions)) == pytest.approx(1, abs=1e-6)


def test_an_island_in_a_hole_shares_nothing():
    frame = shapely.box(0, 0, 9, 9) - shapely.box(2, 2, 7, 7)
    assert share([frame], [shapely.box(3, 3, 6, 6)]) == 0


def test_small_parts_far_apart_are_all_seen():
    here, far, farther = shapely.box([0, 5000, 9000], 0, [2, 5002, 9002], 2)
    assert share([here | far], [here | farther]) == pytest.approx(0.5, abs=0.02)


def test_the_share_depends_on_neither_the_axes_nor_the_batch(pairs):
    turned = [[affinity.rotate(each, 70, (5, 9)) for each in side] for side in pairs]
    assert share(*turned) == pytest.approx(share(*pairs), abs=1e-6)
    assert share(pairs[0][7:8], pairs[1][7:8]) == share(*pairs)[7]

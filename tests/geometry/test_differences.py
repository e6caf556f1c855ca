import numpy as np
import pytest
import shapely
from shapely import affinity, box

from stgeo.geometry.differences import differences, prepared
from stgeo.geometry.overlap import shared_area


def speckle(random, count):
    x, y = random.integers(0, 9, size=(2, count, 40))
    return shapely.union_all(shapely.box(x, y, x + 1, y + 1), axis=1)


def own_areas(first, second):
    pieces, pair, side = differences(prepared(first), prepared(second))
    assert shapely.is_valid(pieces).all()
    return np.bincount(side * len(first) + pair, shapely.area(pieces), 2 * len(first))


def test_pieces_agree_with_geos_where_edges_coincide_either_way_round():
    random = np.random.default_rng(0)
    first, second = speckle(random, 40), shapely.reverse(speckle(random, 40))
    expected = shapely.area([first - second, second - first]).ravel()
    assert own_areas(first, second) == pytest.approx(expected)


def test_pieces_agree_with_geos_where_a_union_has_cut_the_shared_edges():
    walks = np.cumsum(np.random.default_rng(4).normal(size=(2, 60, 9, 2)), axis=2)
    first, added = shapely.buffer(shapely.linestrings(walks), 0.3, quad_segs=1)
    second = first | added
    expected = shapely.area([first - second, second - first]).ravel()
    assert own_areas(first, second) == pytest.approx(expected, abs=1e-6)


def test_outlines_that_abut_keep_their_own_ground():
    assert own_areas([box(0, 0, 2, 1)], [box(2, 0, 5, 1)]).tolist() == [2, 3]


def test_outlines_that_abut_along_parts_of_their_edges_keep_their_own_ground():
    assert own_areas([box(0, 0, 2, 2)], [box(2, 1, 5, 4)]).tolist() == [4, 9]


def test_a_pair_that_shares_no_vertex_is_cut_from_lines_if_the_overlay_fails(monkeypatch):
    def fail(*_):
        raise shapely.errors.GEOSException("TopologyException")

    pair = [box(0, 0, 2, 2)], [box(1, 1, 5, 4)]
    assert own_areas(*pair).tolist() == [3, 11]
    monkeypatch.setattr(shapely, "symmetric_difference", fail)
    assert own_areas(*pair).tolist() == [3, 11]


def test_a_pair_of_very_many_rings_is_spared_the_overlay(monkeypatch):
    monkeypatch.setattr("stgeo.geometry.differences.DIRECT_RINGS", 2)
    monkeypatch.delattr(shapely, "symmetric_difference")
    frame = box(0, 0, 4, 4) - box(1, 1, 2, 2)
    assert own_areas([frame], [box(3, 3, 5, 5)]).tolist() == [14, 3]


def test_a_boundary_that_was_projected_twice_leaves_few_slivers():
    disc = shapely.Point(500_000, 4_000_000).buffer(5000, 250)
    noise = np.random.default_rng(1).normal(size=(1001, 2)) * 1e-6
    again = shapely.Polygon((shapely.get_coordinates(disc) + noise)[:-1])
    assert len(shapely.get_parts(disc ^ again)) > 400
    assert len(differences(prepared([disc]), prepared([again]))[0]) < 10


def test_the_given_outlines_are_left_without_an_index():
    square = box(0, 0, 1, 1)
    assert shapely.is_prepared(prepared([square])).all()
    assert not shapely.is_prepared(square)


@pytest.mark.parametrize("shift", [0, 30, 500])
def test_detailed_outlines_share_what_geos_says(shift):
    disc = shapely.Point(0, 0).buffer(100, 400)
    other = affinity.translate(disc, shift) - box(-20, -20, 20, 20)
    assert shared_area(disc, other) == pytest.approx((disc & other).area, rel=1e-6, abs=0)

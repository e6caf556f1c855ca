import numpy as np
import pytest
import shapely
from shapely import MultiPolygon, Polygon, box

from stgeo.geometry import validity
from stgeo.geometry.validity import is_valid


@pytest.fixture(autouse=True)
def any_hole_is_many(monkeypatch):
    monkeypatch.setattr(validity, "MOST_SHELL_STEPS", 1)


def diamond(x, y, radius):
    return [(x - radius, y), (x, y - radius), (x + radius, y), (x, y + radius)]


def test_verdicts_are_those_of_geos_where_rings_touch_cross_and_nest():
    random, shell = np.random.default_rng(0), box(0, 0, 16, 16).exterior
    shapes = []
    for _ in range(600):
        *holes, island = np.column_stack([random.integers(1, 16, (4, 2)), [2, 1, 1, 0]])
        rings = [diamond(*hole) for hole in holes]
        islands = [Polygon(diamond(*holes[0][:2] + island[:2] % 2, 0.5))][: random.integers(2)]
        shapes.append(MultiPolygon([Polygon(shell, rings), *islands]))
    expected = shapely.is_valid(shapes)
    assert 0.2 < expected.mean() < 0.8
    assert (is_valid(shapes) == expected).all()


def test_a_chain_of_holes_from_side_to_side_is_found_by_way_of_its_middle():
    shell, chain = box(0, 0, 6, 9).exterior, [diamond(x, 2, 1) for x in (1, 3, 5)]
    lake = diamond(3, 7, 1)
    assert is_valid(Polygon(shell, [*chain[:2], lake]))
    assert not is_valid(Polygon(shell, [*chain, lake]))


def test_a_hole_that_is_near_nothing_is_tested_without_its_shell():
    shape = Polygon(diamond(0, 0, 9), [diamond(0, 0, 1), diamond(8, 0, 1)[:3]])
    rest, framed = validity._with_holes_apart(shape)
    assert (rest.area, framed.area) == (161, 18 * 18 - 2)


def test_other_shapes_are_left_to_geos():
    lost = box(0, 0, 9, 9) - box(1, 1, 2, 2)
    with np.errstate(invalid="ignore"):
        lost = shapely.transform(lost, lambda xy: np.where(xy == 2, np.inf, xy))
    shapes = [box(0, 0, 1, 1).exterior, shapely.GeometryCollection([box(0, 0, 1, 1)]), lost, None]
    assert is_valid(shapes).tolist() == [True, True, False, False]

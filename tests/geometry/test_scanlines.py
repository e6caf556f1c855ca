import numpy as np
import pytest
import shapely

from stgeo.evaluation.shapes import random_shape
from stgeo.geometry.scanlines import rough_overlap, share_inside


def overlaid(pieces, wholes):
    return shapely.area(shapely.intersection(pieces, wholes)) / shapely.area(pieces)


@pytest.fixture
def shapes():
    """Two rows of outlines that partly overlap, with holes and several parts, far from zero."""
    rng = np.random.default_rng(0)
    made = []
    for _ in range(60):
        shape = random_shape(rng)
        radius, middle = np.sqrt(shape.area / np.pi), shape.centroid
        shape -= middle.buffer(radius / 2).boundary.buffer(radius / 8)
        way = 5e6 + rng.normal(0, 40, 2)
        made.append(
            shapely.transform(
                shape, lambda xy, k=100 / radius, c=middle, w=way: (xy - [c.x, c.y]) * k + w
            )
        )
    return np.array(made).reshape(2, -1)


def test_shares_are_those_of_an_overlay_to_a_few_thousandths(shapes):
    assert share_inside(*shapes) == pytest.approx(overlaid(*shapes), abs=0.004)


def test_a_shift_moves_the_piece(shapes):
    pieces, wholes = shapes
    moved = shapely.transform(pieces, lambda xy: xy + np.array([30, -50]))
    assert share_inside(pieces, wholes, 30 - 50j) == pytest.approx(share_inside(moved, wholes))


def test_an_outline_lies_wholly_in_itself_and_in_what_covers_it(shapes):
    for wholes in (shapes[0], shapely.envelope(shapes[0])):
        assert (share_inside(shapes[0], wholes) == 1).all()


def test_parts_that_fall_between_the_lines_still_count():
    specks = shapely.box(0, 0, 1, 1) | shapely.box(0, 999, 3, 1000)
    whole = shapely.box(10, -5, 20, 5)
    assert share_inside(np.array([specks]), np.array([whole]), 12) == pytest.approx(0.25)


def test_overlap_is_a_share_of_the_smaller_outline():
    pair = shapely.box([0, 8], 0, [9, 10], [9, 2])
    assert rough_overlap(pair, pair[::-1]) == pytest.approx(0.5)

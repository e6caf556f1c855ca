import pickle

import numpy as np
import shapely

from stgeo.geometry import transformed
from stgeo.geometry.transformed import Transformed

DISC, OTHER = shapely.buffer(shapely.points([(0, 0), (5, 0)]), 1, quad_segs=25)


def transformed_anew(cache, *shapes):
    """How many vertices the cache had to transform in order to give the right coordinates."""
    shapes, asked = np.array(shapes), []
    found = cache.coordinates(shapes, lambda xy: asked.append(len(xy)) or 2 * xy.T)
    np.testing.assert_array_equal(found, 2 * shapely.get_coordinates(shapes).T)
    found[:] = np.nan  # A caller may write to what it was given.
    return sum(asked)


def test_a_detailed_outline_is_transformed_once():
    cache, square = Transformed(), shapely.box(0, 0, 1, 1)
    assert transformed_anew(cache, square, DISC) == 5 + 101
    assert transformed_anew(cache, OTHER, DISC, None, square, DISC) == 101 + 5
    assert transformed_anew(pickle.loads(pickle.dumps(cache)), DISC) == 101


def test_a_full_cache_starts_again(monkeypatch):
    monkeypatch.setattr(transformed, "MOST_KEPT", 150)
    cache = Transformed()
    assert [transformed_anew(cache, each) for each in (DISC, DISC, OTHER, DISC)] == [
        101,
        0,
        101,
        101,
    ]

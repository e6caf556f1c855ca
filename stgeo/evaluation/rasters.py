"""Simulated shapes as the masks and fields that would show them."""

import numpy as np
import shapely

# In cells: a simulated field rises from outside to inside over about this distance.
BLUR = 1.5


def mask_of(shape: shapely.Geometry, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Whether each cell's centre is inside, with a row for each `y`."""
    return shapely.contains_xy(shape, x, y[:, None])


def field_of(shape: shapely.Geometry, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A smooth step from 0 to 1, which is a half on the shape's boundary.

    >>> field_of(shapely.box(0, 0, 99, 99), np.array([-1.0, 0, 1]), np.array([50.0])).round(2)
    array([[0.21, 0.5 , 0.79]])
    """
    from scipy.spatial import cKDTree

    cell, depth = abs(x[1] - x[0]), np.full((len(y), len(x)), np.inf)
    if not shape.is_empty:
        edge = cKDTree(shapely.get_coordinates(shapely.segmentize(shape, cell / 8)))
        depth = edge.query(np.dstack(np.meshgrid(x, y)), distance_upper_bound=3 * BLUR * cell)[0]
    return (1 + np.tanh(np.where(mask_of(shape, x, y), depth, -depth) / (BLUR * cell))) / 2

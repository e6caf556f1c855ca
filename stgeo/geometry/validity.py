"""Whether shapes are valid, asked in a way that is safe on threads."""

from typing import Any

import numpy as np
import shapely


def is_valid(shapes: Any) -> Any:
    """As `shapely.is_valid`, which silences all warnings for good when two threads overlap in it.

    >>> is_valid([shapely.box(0, 0, 1, 1), shapely.Polygon([(0, 0), (1, 1), (1, 0), (0, 1)]), None])
    array([ True, False, False])
    """
    return np.asarray(shapely.is_valid_reason(shapes)) == "Valid Geometry"

"""The ground that two outlines share."""

import numpy as np
import shapely

from .differences import differences, prepared
from .repair import AREAL, valid

# With more vertices than this, it pays to drop first the edges that two outlines share, if any.
DETAILED = 1000
# A shared area under this share of the outline is rounding, left by subtracting the differences.
AREA_ROUNDING = 1e-6


def overlap(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """The share of the smaller of two planar outlines that lies in the larger.

    >>> float(overlap(shapely.box(0, 0, 9, 9), shapely.box(8, 0, 10, 2)))
    0.5
    """
    smaller = np.minimum(shapely.area(these), shapely.area(those))
    return shared_area(these, those) / smaller.clip(np.finfo(float).tiny)


@np.errstate(all="ignore")  # shapely 2.0.1 passes on GEOS's own floating-point flags
def shared_area(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The area that each pair has in common. Projection can leave a ring crossing itself."""
    try:
        return _shared_area(first, second)
    except shapely.errors.GEOSException:
        return _shared_area(valid(first), valid(second))


def _shared_area(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    first, second = map(np.array, np.broadcast_arrays(first, second))
    detailed = np.minimum(*map(shapely.get_num_coordinates, (first, second))) > DETAILED
    detailed &= np.isin(shapely.get_type_id(np.stack([first, second])), AREAL).all(axis=0)
    # Outlines that keep much of their boundary keep a side of their box too.
    detailed &= np.isclose(shapely.bounds(first), shapely.bounds(second), rtol=1e-9).any(axis=-1)
    shared = np.empty(first.shape)
    shared[~detailed] = shapely.area(shapely.intersection(first[~detailed], second[~detailed]))
    if detailed.any():
        whole = shapely.area(first[detailed])
        pieces, pair, side = differences(prepared(first[detailed]), prepared(second[detailed]))
        rest = whole - np.bincount(pair, shapely.area(pieces) * (side == 0), len(whole))
        shared[detailed] = np.where(rest > AREA_ROUNDING * whole, rest, 0)
    return shared[()]

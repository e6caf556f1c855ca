"""The ground that two outlines share."""

import numpy as np
import shapely

from .projection import Ground
from .repair import valid


def ground_in_common(sources: np.ndarray, targets: np.ndarray, ground: Ground) -> np.ndarray:
    pairs = ground.pair(sources, targets)
    return overlap(pairs.sources, pairs.targets)


def overlap(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """The share of the smaller of two planar outlines that lies in the larger.

    >>> float(overlap(shapely.box(0, 0, 9, 9), shapely.box(8, 0, 10, 2)))
    0.5
    """
    smaller = np.minimum(shapely.area(these), shapely.area(those))
    return shared_area(these, those) / smaller.clip(np.finfo(float).tiny)


def shared_area(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The area that each pair has in common. Projection can leave a ring crossing itself."""
    try:
        return shapely.area(shapely.intersection(first, second))
    except shapely.errors.GEOSException:
        return shapely.area(shapely.intersection(valid(first), valid(second)))

"""Rows that seem to carry the outline of another object."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..notices import Notice, counting
from .fits import Fits, Fitter
from .intervals import Intervals
from .odds import has_moved, is_body


def find_strays(outlines: gpd.GeoDataFrame, fitter: Fitter) -> tuple[np.ndarray, list[Notice]]:
    """Rows that lie apart from an object that otherwise keeps its ground."""
    shapes, objects = outlines.geometry.to_numpy(), pd.factorize(outlines["object"])[0]
    rows = np.arange(len(shapes))
    first = np.searchsorted(objects, objects)
    last = np.searchsorted(objects, objects, side="right") - 1
    # Each row's two nearest in time: one either side, or at an end the next two.
    near = np.where(rows == first, rows + 1, rows - 1)
    other = np.select([rows == first, rows == last], [rows + 2, rows - 2], rows + 1)

    suspects = rows[last - first >= 2]
    for neighbour in (near, other):
        suspects = suspects[~shapely.intersects(shapes[suspects], shapes[neighbour[suspects]])]
    suspects = suspects[shapely.intersects(shapes[near[suspects]], shapes[other[suspects]])]

    def compared(against: np.ndarray) -> Fits:
        return fitter(Intervals.between(outlines, near[suspects], against), "Checking ids")

    # At an end of its history, a body may simply have left. In the middle it would have come back.
    is_inner = ((first < rows) & (rows < last))[suspects]
    suspects = suspects[is_inner | ~is_body(compared(suspects))]
    strays = np.isin(rows, suspects[~has_moved(compared(other[suspects]))])

    wording = "{count} lay apart from the rest of the object and gave no event: check the ids"
    return strays, counting("stray", wording, "outline", outlines["source"][strays])

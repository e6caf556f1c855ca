"""Rows that seem to carry the outline of another object."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..notices import Notice, counted
from ..options import FitOptions
from .fitting import fit_steps
from .ground import Ground
from .verdicts import Verdict


def find_strays(
    outlines: gpd.GeoDataFrame, ground: Ground, options: FitOptions
) -> tuple[np.ndarray, list[Notice]]:
    """Rows that lie apart from, and look unlike, an object that otherwise keeps its ground."""
    shapes, objects = outlines.geometry.to_numpy(), pd.factorize(outlines["object"])[0]
    rows = np.arange(len(shapes))
    first = np.searchsorted(objects, objects)
    last = np.searchsorted(objects, objects, side="right") - 1
    # Each row's two nearest in time: one either side, or at an end the next two.
    near = np.where(rows == first, rows + 1, rows - 1)
    other = np.select([rows == first, rows == last], [rows + 2, rows - 2], rows + 1)

    suspects = rows[last - first >= 2]
    for witness in (near, other):
        suspects = suspects[~shapely.intersects(shapes[suspects], shapes[witness[suspects]])]
    suspects = suspects[shapely.intersects(shapes[near[suspects]], shapes[other[suspects]])]
    kept_ground = fit_steps(ground, shapes[near[suspects]], shapes[other[suspects]], options)
    leap = fit_steps(ground, shapes[near[suspects]], shapes[suspects], options)
    strays = np.isin(
        rows, suspects[(leap["verdict"] == Verdict.ELSEWHERE) & ~kept_ground["proves"]]
    )

    message = (
        f"{counted(strays.sum(), 'outline')} lay apart from the rest of the object and gave no "
        "event: check the ids"
    )
    notice = Notice("stray", message, tuple(outlines["source"][strays]))
    return strays, [notice] if strays.any() else []

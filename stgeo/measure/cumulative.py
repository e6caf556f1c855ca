"""Outlines that add up over time."""

import geopandas as gpd
import shapely

from ..geometry.repair import valid
from ..runner import Runner


def accumulated(outlines: gpd.GeoDataFrame, runner: Runner) -> gpd.GeoDataFrame:
    """Each outline as the union of its object's outlines so far."""
    shapes = outlines.geometry.to_numpy().copy()
    objects = outlines["object"].to_numpy()
    for row in range(1, len(shapes)):
        runner.report(row / len(shapes), "Accumulating")
        if objects[row] == objects[row - 1]:
            shapes[row] = shapely.union(*valid(shapes[row - 1 : row + 1]))
    return outlines.set_geometry(shapes, crs=outlines.crs).reset_index(drop=True)

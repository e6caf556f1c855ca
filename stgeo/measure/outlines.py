"""What is measured of each outline by itself: its size and its place."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike

from ..config.units import Units
from ..core.arrays import Arrays, collected
from ..core.chunks import chunks
from ..core.groups import bounds, changes
from ..core.runner import Runner
from ..geometry.cells import SLACK, SURE_CORNERS, cell_sizes, pitches
from ..geometry.projection import Ground
from ..presence.showing import held_until

MEASURED_FIELDS = ("t_start", "t_end", "area", "perimeter", "parts", "cell", "suspect")

# So little is done to each outline here that a chunk may hold this many.
SIZED_ROWS = 4096


@dataclass(frozen=True)
class Sizes(Arrays):
    """Of each outline, in ground metres."""

    area: np.ndarray
    perimeter: np.ndarray
    parts: np.ndarray
    x: np.ndarray  # of the centroid, on the map
    y: np.ndarray
    pitch: np.ndarray  # of a grid that its corners lie on, or 0
    corners: np.ndarray  # how many it has

    @property
    def centroids(self) -> np.ndarray:
        return np.column_stack([self.x, self.y])


def as_layers(
    outlines: gpd.GeoDataFrame,
    steps: pd.DataFrame,
    suspect: np.ndarray | bool,
    ground: Ground,
    units: Units,
    runner: Runner,
    until: pd.Series | None = None,
) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
    """The layers `outlines` and `steps`, of which the second awaits `with_lines`.

    `until` holds, by row, the time in ticks at which an outline before a gap stops being shown.
    """
    ends = steps["outline"].to_numpy()
    sizes = sizes_of(outlines, ground, runner)
    times = {"t_start": outlines["time"], "t_end": held_until(outlines, ends, units, until)}
    layer = outlines.assign(
        **times,
        area=sizes.area,
        perimeter=sizes.perimeter,
        parts=sizes.parts,
        cell=outlines.get("cell", np.nan),
        suspect=suspect,
    )
    first = ["object", "time", *MEASURED_FIELDS]
    blank = gpd.array.GeometryArray(shapely.empty(len(steps)), crs=outlines.crs)
    undrawn = gpd.GeoDataFrame(steps, geometry=blank, copy=False)
    return layer[first + [name for name in outlines if name not in first]], undrawn


def with_lines(steps: gpd.GeoDataFrame, xy: np.ndarray, ground: Ground) -> gpd.GeoDataFrame:
    """The `steps`, each drawn from centroid to centroid. Those of the outlines lie at `xy`."""
    ends = steps["outline"].to_numpy()
    lines = [_lines(ground, xy, ends[rows]) for rows in chunks(np.full(len(ends), 2), SIZED_ROWS)]
    drawn = steps.copy(deep=False)
    drawn["geometry"] = gpd.array.GeometryArray(np.concatenate(lines), crs=steps.crs)
    return drawn


def _lines(ground: Ground, xy: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The steps' lines, drawn on the ground so that one across the antimeridian stays short."""
    lines = shapely.linestrings(np.stack([xy[ends - 1], xy[ends]], axis=1))
    origins = ground.places(xy[ends])
    return ground.lift(ground.flatten(lines, origins), origins)


def raster_cells(
    outlines: gpd.GeoDataFrame, ground: Ground, runner: Runner, grids: ArrayLike = ()
) -> np.ndarray:
    """The size of the cells that each outline was traced from, or NaN.

    `grids` are the cell sizes that other outlines of the run surely have.
    """
    if "subcell" in outlines:
        return outlines["cell"].to_numpy()
    sizes = sizes_of(outlines, ground, runner)
    corners = np.append(sizes.corners, np.full(np.size(grids), SURE_CORNERS))
    return cell_sizes(np.append(sizes.pitch, grids), corners)[: len(outlines)]


def sure_grids(outlines: gpd.GeoDataFrame, ground: Ground, runner: Runner) -> pd.DataFrame:
    """The `cell` sizes that some of these outlines were surely traced from, for `raster_cells`."""
    sizes = sizes_of(outlines, ground, runner)
    sure = np.sort(sizes.pitch[(sizes.corners >= SURE_CORNERS) & (sizes.pitch > 0)])
    # Among sizes this close, the smallest and the largest vouch for all that the others would.
    return pd.DataFrame({"cell": sure[np.union1d(*bounds(changes(np.log(sure) // SLACK)))]})


def sizes_of(outlines: gpd.GeoDataFrame, ground: Ground, runner: Runner) -> Sizes:
    """Those that the `runner` does not remember are measured, each in a plane of its own."""
    shapes = outlines.geometry.to_numpy()

    def work(rows: np.ndarray) -> Sizes:
        new = shapes[rows]
        tasks = [
            (ground, new[each]) for each in chunks(shapely.get_num_coordinates(new), SIZED_ROWS)
        ]
        return collected(runner.each(_sizes, tasks, "Measuring areas"), len(new))

    return runner.recall("sizes", [shapes], work)


def _sizes(ground: Ground, shapes: np.ndarray) -> Sizes:
    flat, origins = ground.in_own_planes(shapes)
    x, y = shapely.get_coordinates(ground.lift(shapely.centroid(flat), origins)).T
    parts = shapely.get_num_geometries(flat).astype(np.int64)
    return Sizes(shapely.area(flat), shapely.length(flat), parts, x, y, *pitches(shapes, flat))

"""The tracks layer: a line for each object, with what its life adds up to."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..geometry.projection import Ground
from ..layers import ids_in
from ..units import Units


def track_lines(
    outlines: gpd.GeoDataFrame,
    steps: gpd.GeoDataFrame,
    events: pd.DataFrame,
    ground: Ground,
    units: Units,
) -> gpd.GeoDataFrame:
    """A row for each object of the `outlines` layer, in its order.

    `lifetime` runs from the first outline to the last, and `t_end` on to the end of the last
    outline's interval. `path` leaves out steps in place, `net_turn` sums the known rotations of
    steps that moved, and `parents` are the other objects that it split from or merged with.
    """
    track, ids = pd.factorize(outlines["object"])
    first = np.flatnonzero(np.diff(track, prepend=-1))
    last = np.append(first[1:], len(track)) - 1
    of_step = track[steps["outline"].to_numpy()]
    has_moved = (steps["motion"] == "moved").to_numpy() & steps["rotation"].notna().to_numpy()
    travels = (steps["motion"] != "in_place").to_numpy()

    def total(column: str, counts: np.ndarray) -> np.ndarray:
        values = np.nan_to_num(steps[column].to_numpy(float)) * counts
        return np.bincount(of_step, values, len(ids)).astype(float)

    area, time = outlines["area"].to_numpy(), outlines["time"].array
    is_unknown = (total("distance", travels) > 0) & (np.bincount(of_step, has_moved, len(ids)) == 0)
    columns = {
        "object": ids,
        "t_start": time[first],
        "t_end": outlines["t_end"].array[last],
        "lifetime": units.elapsed(pd.Series(time[first]), pd.Series(time[last])),
        "outlines": last - first + 1,
        "path": total("distance", travels),
        "net_turn": np.where(is_unknown, np.nan, total("rotation", has_moved)),
        "area_min": np.minimum.reduceat(area, first),
        "area_max": np.maximum.reduceat(area, first),
        "parents": _parents(events, [str(name) for name in ids]),
    }
    lines = _lines(outlines, steps, track, ground)
    return gpd.GeoDataFrame(columns, geometry=lines, crs=outlines.crs)


def _lines(
    outlines: gpd.GeoDataFrame, steps: gpd.GeoDataFrame, track: np.ndarray, ground: Ground
) -> np.ndarray:
    """Through the ends of the steps. An object seen once has a line of no length."""
    drawn = steps[~(steps.geometry.isna() | steps.geometry.is_empty)]
    lines, row = drawn.geometry.to_numpy(), drawn["outline"].to_numpy()
    xy = np.full((len(outlines), 2), np.nan)
    xy[row] = shapely.get_coordinates(shapely.get_point(lines, -1))
    xy[row - 1] = shapely.get_coordinates(shapely.get_point(lines, 0))
    alone = np.flatnonzero(np.isnan(xy[:, 0]))
    if len(alone):
        shapes = outlines.geometry.to_numpy()[alone]
        origins = ground.centres(shapes)
        middles = shapely.centroid(ground.flatten(shapes, origins))
        xy[alone] = shapely.get_coordinates(ground.lift(middles, origins))
    if outlines.crs is not None and outlines.crs.is_geographic:
        # Longitudes run on past 180, so that no line is drawn around the world.
        laps = np.cumsum(np.round(np.diff(xy[:, 0], prepend=0) / 360))
        xy[:, 0] -= 360 * (laps - laps[np.searchsorted(track, track)])
    repeats = np.where(np.bincount(track)[track] == 1, 2, 1)
    return shapely.linestrings(xy.repeat(repeats, axis=0), indices=track.repeat(repeats))


def _parents(events: pd.DataFrame, ids: list[str]) -> list[str | None]:
    parents: dict[str, dict[str, None]] = {name: {} for name in ids}
    kin = events[events["type"].isin(["split", "merge"])].sort_values("t_start", kind="stable")
    for before, after in zip(kin["parents"], kin["children"], strict=True):
        for child in ids_in(after, parents):
            parents[child] |= {name: None for name in ids_in(before, parents) if name != child}
    return [",".join(names) or None for names in parents.values()]

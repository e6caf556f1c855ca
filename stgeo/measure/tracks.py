"""The tracks layer: a line for each object, with what its life adds up to."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..config.layers import ids_in
from ..config.units import Units
from ..geometry.plane import bearing_of, linear_part
from ..series.regression import regress
from .suspects import as_trusted


def track_lines(
    outlines: gpd.GeoDataFrame,
    steps: gpd.GeoDataFrame,
    events: pd.DataFrame,
    centroids: np.ndarray,
    units: Units,
    peaks_are_lows: bool = False,
) -> gpd.GeoDataFrame:
    """A row for each object of the `outlines` layer, in its order. The sums leave out noise.

    `centroids` are the outlines' own, on the map. `peaks_are_lows` says that the outlines hold a
    field's lowest values, as of cold cloud tops.
    """
    track, ids = pd.factorize(outlines["object"])
    travels = _travels(steps, track[steps["outline"].to_numpy()], len(ids))
    first = np.flatnonzero(np.diff(track, prepend=-1))
    last = np.append(first[1:], len(track)) - 1
    area, time = outlines["area"].to_numpy(), outlines["time"].array
    elapsed = units.elapsed(time[first][track], time)
    # A suspect outline is wrong, or another object's, so it tells nothing of this one's area.
    trusted = ~outlines["suspect"].to_numpy()
    areas = pd.Series(area).where(trusted).groupby(track).agg(["first", "last", "min", "max"])
    counts = np.bincount(track[trusted], minlength=len(ids))
    line = regress(elapsed[trusted], area[trusted], np.ones(counts.sum()), counts, 0.95, fewest=2)
    columns = {
        "object": ids,
        "t_start": time[first],
        "t_end": outlines["t_end"].array[last],
        "t_last": time[last],
        "lifetime": elapsed[last],
        "outlines": last - first + 1,
        **travels,
        **{f"area_{name}": areas[name].to_numpy() for name in areas},
        "area_share": (areas["last"] / areas["first"]).to_numpy() - 1,
        "area_trend": line.slope,
        "area_ci": line.interval,
        **_peaks(outlines, track, peaks_are_lows),
        "parents": _parents(events, [str(name) for name in ids]),
    }
    lines = _lines(outlines, centroids, track)
    return gpd.GeoDataFrame(columns, geometry=lines, crs=outlines.crs)


def _peaks(outlines: pd.DataFrame, track: np.ndarray, are_lows: bool) -> dict[str, Any]:
    """Each track's most extreme value of a field, and when it first had it, if there is a field."""
    if "val_max" not in outlines:
        return {}
    values = outlines["val_min" if are_lows else "val_max"].to_numpy(float)
    order = np.lexsort((values if are_lows else -values, outlines["suspect"], track))
    peak = order[np.flatnonzero(np.diff(track[order], prepend=-1))]
    times = outlines["time"].iloc[peak].where(np.isfinite(values[peak]))
    return {"val_peak": values[peak], "t_val_peak": times.array}


def _travels(steps: pd.DataFrame, track: np.ndarray, count: int) -> dict[str, np.ndarray]:
    """What the steps of each track add up to. It is null for a track with no known step."""
    used = ["trend_dx", "trend_dy", "trend_rot", "duration", "north_turn", "motion"]
    steps = as_trusted(steps)[used]
    shift = (steps["trend_dx"] + 1j * steps["trend_dy"]).to_numpy()
    duration, way, spin = steps["duration"].to_numpy(), np.abs(shift), steps["trend_rot"].to_numpy()
    north = steps["north_turn"].groupby(track).cumsum() - steps["north_turn"]
    net = shift / linear_part(north.to_numpy())
    sums = {"path": way, "east": net.real, "north": net.imag, "at_rest": duration * (way == 0)}
    sums |= {"known": duration * np.isfinite(way), "net_turn": spin}
    sums |= {"turns": np.isfinite(spin) & (steps["motion"] != "in_place").to_numpy()}
    total = (
        pd.DataFrame(sums).groupby(track).sum().reindex(range(count), fill_value=0).astype(float)
    )
    fields = {
        "path": total["path"],
        "net_dist": np.hypot(total["east"], total["north"]),
        "net_bear": pd.Series(bearing_of((total["east"] + 1j * total["north"]).to_numpy())),
        "mean_speed": total["path"] / total["known"],
        "max_speed": pd.Series(way / duration).groupby(track).max().reindex(range(count)),
        "at_rest": total["at_rest"],
        "net_turn": total["net_turn"].mask((total["path"] > 0) & (total["turns"] == 0)),
    }
    return {name: values.to_numpy() for name, values in fields.items()}


def _lines(outlines: gpd.GeoDataFrame, centroids: np.ndarray, track: np.ndarray) -> np.ndarray:
    """A line through each object's centroids. One that was seen once has no length."""
    xy = centroids.copy()
    if outlines.crs is not None and outlines.crs.is_geographic:
        # Longitudes run on past 180, so that no line is drawn around the world.
        laps = np.cumsum(np.round(np.diff(xy[:, 0], prepend=0) / 360))
        xy[:, 0] -= 360 * (laps - laps[np.searchsorted(track, track)])
    repeats = np.where(np.bincount(track)[track] == 1, 2, 1)
    return shapely.linestrings(xy.repeat(repeats, axis=0), indices=track.repeat(repeats))


def _parents(events: pd.DataFrame, ids: list[str]) -> list[str | None]:
    """For each object, the ids of those that it split from or absorbed, joined by commas."""
    parents: dict[str, dict[str, None]] = {name: {} for name in ids}
    kin = events[["t_start", "parents", "children"]][events["type"].isin(["split", "merge"])]
    kin = kin.sort_values("t_start", kind="stable")
    for before, after in zip(kin["parents"], kin["children"], strict=True):
        for child in ids_in(after, parents):
            parents[child] |= {name: None for name in ids_in(before, parents) if name != child}
    return [",".join(names) or None for names in parents.values()]

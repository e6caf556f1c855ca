"""How many objects there were at each time, and how much ground they covered, in each zone."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..analysis.object_outcome import ObjectOutcome
from ..core.arrays import groups
from ..errors import StgeoError
from ..geometry.differences import prepared
from ..geometry.map_plane import width_of
from ..geometry.projection import Ground
from ..geometry.repair import valid
from .placing import THIN_SHARE, Placed, ground_sizes

# A row for each time and zone soon fills the memory. This many take about a gigabyte.
MOST_ROWS = 20_000_000


def object_totals(result: ObjectOutcome, zones: gpd.GeoDataFrame | None) -> pd.DataFrame:
    """The table `totals`: a row for each time and, if there are any, each of the `zones`."""
    outlines, views, ground = result.layer("outlines"), result.overview.views, result.ground
    observed = pd.concat([each["time"] for each in (outlines, views) if each is not None])
    times = pd.Index(observed.drop_duplicates().sort_values())
    width = 1 if zones is None else len(zones)
    if len(times) * width > MOST_ROWS:
        raise StgeoError(
            f"{width:,} zones at {len(times):,} times are over {MOST_ROWS:,} rows. "
            "Give fewer zones, or ask for visits."
        )
    scene, shapes = times.get_indexer(outlines["time"]), prepared(outlines.geometry.to_numpy())
    alone, seen = _without_overlaps(shapes, scene), np.full((len(times), width), np.nan)
    viewed, view, shown = _distinct_views(views, times)
    if zones is None:
        count = np.bincount(scene, minlength=len(times))
        area = np.bincount(scene, ground_sizes(alone, ground), len(times))
        sizes = ground_sizes(np.append(shown, shapely.union_all(shown)), ground)
        seen[viewed, 0] = (sizes[view] / sizes[-1]).clip(max=1)
        return pd.DataFrame({"time": times, "count": count, "area": area, "seen": seen.ravel()})

    placed = Placed.of(zones, outlines.crs, np.append(shapes, shown))
    outline, zone = placed.meetings(shapes)
    is_area = shapely.get_dimensions(placed.shapes[zone]) == 2
    covered = ground_sizes(placed.covered(alone[outline], zone), ground) * is_area
    # An object that only touches a polygon's edge is not in it. One that others hide still is.
    counts = ~is_area | (covered > 0)
    counts[~counts] = ~shapely.touches(shapes[outline[~counts]], placed.shapes[zone[~counts]])
    cell = scene[outline] * width + zone
    seen[viewed] = _visible_shares(shown, placed, ground)[view]
    return pd.DataFrame(
        {
            "time": times.repeat(width),
            "zone": placed.names.take(np.tile(np.arange(width), len(times))),
            "count": np.bincount(cell[counts], minlength=seen.size),
            "area": np.bincount(cell, covered, seen.size).astype(float),
            "seen": seen.ravel(),
        }
    )


def _visible_shares(shown: np.ndarray, placed: Placed, ground: Ground) -> np.ndarray:
    """The share of each zone that each piece of `shown` ground covers, with a row for each piece.

    Scenes mostly differ in only a few places, so those that are alike around a zone are overlaid
    with it once.
    """
    which, zone = placed.meetings(shown)
    like = np.arange(len(zone))
    for rows in groups(zone) if len(shown) > 1 else ():
        scenes = shown[which[rows]]
        margin = THIN_SHARE * width_of(shapely.bounds(scenes[0])) * np.array([-1, -1, 1, 1])
        around = shapely.bounds(placed.shapes[zone[rows[0]]]) + margin
        there = shapely.to_wkb(shapely.clip_by_rect(scenes, *around))
        first: dict[bytes, int] = {}
        like[rows] = [first.setdefault(*each) for each in zip(there, rows, strict=True)]
    own, place = np.unique(like, return_inverse=True)
    visible = ground_sizes(placed.covered(shown[which[own]], zone[own]), ground)
    shares = np.zeros((len(shown), len(placed.shapes)))
    shares[which, zone] = (visible / placed.sizes(zone[own])).clip(max=1)[place]
    return shares


def _without_overlaps(shapes: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """Each shape less the earlier ones of its scene, so that their areas can be added up."""
    pairs = [np.empty((2, 0), int)]
    pairs += [rows[shapely.STRtree(shapes[rows]).query(shapes[rows])] for rows in groups(scene)]
    later, earlier = np.hstack(pairs)
    later, earlier = later[later > earlier], earlier[later > earlier]
    meets = shapely.intersects(shapes[later], shapes[earlier])
    later, earlier, alone = later[meets], earlier[meets], shapes.copy()
    turn = pd.Series(later).groupby(later).cumcount().to_numpy()
    for rows in groups(turn):
        alone[later[rows]] = shapely.difference(alone[later[rows]], shapes[earlier[rows]])
    return alone


def _distinct_views(
    views: gpd.GeoDataFrame | None, times: pd.Index
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each scene's place among the `times`, its row of the distinct ground shown, and those rows.

    With no cloud, all scenes show the same ground. Only rasters tell what was shown.
    """
    if views is None:
        return np.empty(0, int), np.empty(0, int), np.empty(0, object)
    view, _ = pd.factorize(views.geometry.to_wkb())
    distinct = views.geometry.to_numpy()[np.unique(view, return_index=True)[1]]
    # An ocean model's grid folds over itself in the Arctic.
    return times.get_indexer(views["time"]), view, prepared(valid(distinct))

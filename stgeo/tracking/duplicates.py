"""Rows without ids that hold one outline twice, as where the files of an archive overlap.

Tracked as two objects, the copies would make each other's links doubtful, tell every event twice,
and seem to split and merge.
"""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..core.arrays import components, groups
from ..core.notices import Notice, counting
from ..geometry.overlap import shared_area
from ..geometry.projection import Ground

# Two outlines of one time are the same if they differ by less than this share, as they do when
# their coordinates were rounded differently.
COPY_SHARE = 0.025
# Each outline is compared with this many of those whose boxes are most like its own.
COMPARED = 4
# Their sides may differ by this share of its size. It is wide, since a thin tip that moves changes
# a box far more than an area, and by how much depends on the map.
BOX_SHARE = 0.2


def without_duplicates(
    outlines: gpd.GeoDataFrame, ground: Ground
) -> tuple[gpd.GeoDataFrame, pd.Series]:
    """The outlines of one class with each only once, and the sources of the rows left out.

    The row that stays has the sources of all its copies.
    """
    one, other = _duplicates(outlines, ground)
    if not len(one):
        return outlines, outlines["source"][:0]
    outline = components(len(outlines), one, other)
    # The largest copy stays, so that the order of the rows does not matter.
    areas = pd.Series(shapely.area(outlines.geometry.to_numpy()))
    kept = np.sort(areas.groupby(outline).idxmax().to_numpy())
    sources = outlines["source"].to_numpy(object, copy=True)
    copies = np.union1d(one, other)
    for rows in (copies[each] for each in groups(outline[copies])):
        sources[rows] = ",".join(sources[rows])
    once = (
        outlines.assign(source=pd.array(sources, outlines["source"].dtype))
        .iloc[kept]
        .reset_index(drop=True)
    )
    return once, outlines["source"].drop(outlines.index[kept])


def duplicate_notices(sources: pd.Series) -> list[Notice]:
    wording = "{count} repeated another outline of the same time, and counted as that one"
    return counting("duplicate", wording, "row", sources)


def _duplicates(outlines: gpd.GeoDataFrame, ground: Ground) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of rows that have no id, the same time and the same outline."""
    from scipy.spatial import cKDTree

    rows = np.flatnonzero(outlines["object"].isna())
    if len(rows) < 2:
        return rows[:0], rows[:0]
    shapes = outlines.geometry.to_numpy()[rows]
    boxes, date = shapely.bounds(shapes), pd.factorize(outlines["time"])[0][rows]
    keys = np.column_stack([boxes, date * np.ptp(boxes)])
    apart, near = cKDTree(keys).query(keys, COMPARED)
    size = np.linalg.norm(boxes[:, 2:] - boxes[:, :2], axis=1)
    one, rank = np.nonzero(apart < BOX_SHARE * size[:, None])
    other = near[one, rank]
    one, other = np.unique(np.sort([one, other], axis=0)[:, one != other], axis=1)
    these, those, _ = ground.pair(shapes[one], shapes[other])
    areas = shapely.area(np.stack([these, those]))
    least_shared = (1 - COPY_SHARE) * areas.max(axis=0)
    # Vertices that each move by no more than this cannot uncover COPY_SHARE of the outline.
    harmless = COPY_SHARE / 2 * areas[0] / shapely.length(these)
    is_same = shapely.equals_exact(these, those, harmless)
    # Overlays are slow, so a pair gets one only if its areas agree.
    asked = np.flatnonzero(~is_same & (areas.min(axis=0) > least_shared))
    is_same[asked] = shared_area(these[asked], those[asked]) > least_shared[asked]
    return rows[one[is_same]], rows[other[is_same]]

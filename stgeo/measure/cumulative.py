"""Outlines that add up over time, and how to tell that they do."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..core.memo import Values
from ..core.runner import Runner
from ..geometry.overlap import overlap
from ..geometry.repair import areal, valid

# An object's first steps are enough to show how it was mapped, so only this many are examined.
VOTING_STEPS = 8
# It is examined no further if none of this many first steps is an increment.
SCATTERED_STEPS = 3
# Increments that were simplified one by one overlap by up to this share of the smaller, and leave
# gaps of up to this many of its radii.
INCREMENT_OVERLAP, SEAM_WIDTH = 0.03, 0.02
# An increment shares at least this much of its edge. Two discs that overlap by a sliver share less.
SEAM_SHARE = 0.12
# A drifting body's area and perimeter change by less than this in a step, as a log ratio.
COPY_CHANGE = 0.05


class Sums:
    """The unions that an earlier run made, so that an update need not make them again.

    They are found by the identity of the two geometries that were united, since an update keeps
    the same Python objects for the outlines that did not change.
    """

    def __init__(self, given: gpd.GeoDataFrame, sums: gpd.GeoDataFrame) -> None:
        keys = ["object", "time"]
        self._sums = sums.geometry.to_numpy()
        self._added = sums[keys].merge(given, "left", keys)["geometry"].to_numpy()
        follows = sums["object"].duplicated().to_numpy()
        before = np.where(follows, np.roll(self._sums, 1), np.array(None))
        pairs = zip(map(id, before), map(id, self._added), strict=True)
        self._found = dict(zip(pairs, self._sums, strict=True))

    def get(self, before: shapely.Geometry | None, added: shapely.Geometry) -> Any:
        """The union of the two, or None if the earlier run did not make it."""
        return self._found.get((id(before), id(added)))


def accumulated(
    outlines: gpd.GeoDataFrame, runner: Runner, earlier: Sums | None = None
) -> gpd.GeoDataFrame:
    """Each outline as the union of its object's outlines so far."""
    shapes = outlines.geometry.to_numpy().copy()
    for row, follows in enumerate(outlines["object"].duplicated()):
        runner.report(row / len(shapes), "Accumulating")
        if known := earlier and earlier.get(shapes[row - 1] if follows else None, shapes[row]):
            shapes[row] = known
        elif follows:
            shapes[row] = areal(shapely.union(*valid(shapes[row - 1 : row + 1])))
    return outlines.set_geometry(shapes, crs=outlines.crs).reset_index(drop=True)


def increment_votes(outlines: pd.DataFrame, runner: Runner) -> pd.DataFrame:
    """For each object, how many of its first `steps` are `increments`, and how many are `copies`.

    An increment lies edge to edge with the object's earlier outlines. An object whose outlines
    overlap has none. A copy is an increment of the same size and form as the outline before it, as
    a body gives that drifts by just its own width. The rows are in order of object and time.
    """
    shapes, objects = outlines["geometry"].to_numpy(), pd.factorize(outlines["object"])[0]
    sizes = np.bincount(objects)
    firsts, steps = np.cumsum(sizes) - sizes, np.minimum(sizes - 1, VOTING_STEPS)
    # Two tiles that each show a part of one object give outlines that abut too.
    is_whole = ~np.asarray(outlines.get("clipped", np.zeros(len(outlines))), bool)
    increments, copies = np.zeros((2, len(sizes)), int)
    asked, so_far = np.arange(len(sizes)), shapes[firsts]
    for step in range(1, VOTING_STEPS + 1):
        asked, so_far = asked[steps[asked] >= step], so_far[steps[asked] >= step]
        rows = firsts[asked] + step
        overlaps = _overlap(so_far, shapes[rows], runner)
        increments[asked[overlaps]] = copies[asked[overlaps]] = 0
        asked, rows, so_far = asked[~overlaps], rows[~overlaps], valid(so_far[~overlaps])
        new = valid(shapes[rows])
        abuts = _abut(so_far, new) & is_whole[rows] & is_whole[rows - 1]
        increments[asked] += abuts
        copies[asked] += abuts & _are_alike(shapes[rows - 1], new)
        # An object that has yet to touch its past most likely travels, and needs no union.
        grows = (increments[asked] > 0) | (step < SCATTERED_STEPS)
        asked, so_far = asked[grows], shapely.union(so_far[grows], new[grows])
    return pd.DataFrame({"steps": steps, "increments": increments, "copies": copies})


def are_increments(votes: pd.DataFrame, moves: bool | None) -> bool:
    """Whether most steps are increments, by the `increment_votes` of all objects.

    `moves` says whether such objects can travel, if that is known.
    """
    total = votes.sum()
    count = total["increments"] - total["copies"] * (moves is None)
    return not moves and bool(2 * count > total["steps"])


def _overlap(old: np.ndarray, new: np.ndarray, runner: Runner) -> np.ndarray:
    # Most outlines hold the middle of the one before, which settles it without an overlay.
    overlaps = shapely.intersects(new, shapely.point_on_surface(old))
    overlaps &= shapely.intersects(old, shapely.point_on_surface(new))
    asked = np.flatnonzero(~overlaps & shapely.intersects(*shapely.envelope([old, new])))
    old, new = old[asked], new[asked]
    shares = runner.recall("covers", [old, new], lambda rows: Values(overlap(old[rows], new[rows])))
    overlaps[asked] = shares.value > INCREMENT_OVERLAP
    return overlaps


def _abut(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Whether each pair shares a long stretch of edge, as two that merely brush do not."""
    width = SEAM_WIDTH * np.sqrt(np.minimum(shapely.area(old), shapely.area(new)) / np.pi)
    asked, seam = np.flatnonzero(shapely.dwithin(old, new, width)), np.zeros(len(new))
    reach = shapely.buffer(
        shapely.simplify(old[asked], width[asked] / 4), width[asked], quad_segs=2
    )
    seam[asked] = shapely.length(shapely.intersection(shapely.boundary(new[asked]), reach))
    return seam > SEAM_SHARE * np.minimum(shapely.length(old), shapely.length(new))


def _are_alike(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    ratios = [measure(those) / measure(these) for measure in (shapely.area, shapely.length)]
    return np.abs(np.log(ratios)).max(axis=0) < COPY_CHANGE

"""Appearances and disappearances among objects whose outlines are not all in one place.

These depend only on where and when each outline was seen and on its size, so a census of a few
numbers for each outline stands in for the geometry. Only shapes could show that an object came out
of another or went into it. So where its box allows that, its beginning or end is unsure.
"""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..config.units import Units
from ..core.runner import Runner
from ..core.timestamps import ticks_of
from ..geometry.projection import Ground, MapGrid
from ..options import MeasureOptions
from ..presence.detections import Detections, Limits
from .candidates import find_candidates
from .doubts import beside_strays, next_to_ignored, under_other_outlines
from .finding import Lineage, gaps_of, lineage_of
from .population import Population

_BOX = ["west", "south", "east", "north"]
_GROUND_BOX = [f"{vector}_{axis}" for vector in ("middle", "east", "north") for axis in "xyz"]
_PLAIN = ["area", "extent", "clipped", "cell"]


def census_of(outlines: gpd.GeoDataFrame, ground: Ground, ignored: np.ndarray) -> pd.DataFrame:
    """A row for each outline, which are in order of object and time. Some are to be `ignored`."""
    seen = Detections.of(outlines, ground, Units.of(outlines))
    census = outlines[["object", "time"]].assign(ignored=ignored, place=seen.row - seen.first)
    census[_GROUND_BOX + _BOX] = np.column_stack([seen.ground_box.reshape(-1, 9), seen.box])
    return census.assign(grid=outlines["cell"], **{name: getattr(seen, name) for name in _PLAIN})


def find_absences(census: pd.DataFrame, options: MeasureOptions) -> pd.DataFrame:
    """The gaps of a `Lineage`, from the `census_of` all objects.

    Each has its `object`, and its `outline` counts from that object's first.
    """
    if census.empty:
        return census
    census = census.sort_values(["object", "time"], ignore_index=True)
    objects, times = census["object"], census["time"]
    units = Units(True, times.dtype.kind == "M", options.time_unit)
    seen = Detections(
        row=np.arange(len(census)),
        object=pd.factorize(objects)[0],
        time=units.elapsed(times.min(), times),
        date=pd.factorize(times, sort=True)[0],
        geometry=np.broadcast_to(np.array(None), len(census)),
        centre=census[_GROUND_BOX[:3]].to_numpy(),
        ground_box=census[_GROUND_BOX].to_numpy().reshape(-1, 3, 3),
        box=census[_BOX].to_numpy(),
        **{name: census[name].to_numpy() for name in _PLAIN},
    )[~census["ignored"].to_numpy()]
    kind, population = options.assumed, Population.of(seen, options.assumed)
    gaps = gaps_of(seen, population, kind, times, census["grid"].to_numpy(float))
    gaps = next_to_ignored(gaps, beside_strays(objects, census["ignored"].to_numpy()))
    rows = gaps["outline"].to_numpy()
    if (gaps["is_absent"] & ~gaps["is_unsure"]).any():
        boxes = replace(seen, geometry=shapely.box(*seen.box.T))
        in_ticks = replace(boxes, time=ticks_of(times)[seen.row])
        gaps = under_other_outlines(gaps, in_ticks, population, Runner())
        may_branch = _may_branch(boxes, population)[gaps["precedes"].to_numpy(int), rows]
        gaps["is_unsure"] |= gaps["is_absent"] & may_branch
    return gaps.assign(object=objects.array[rows], outline=census["place"].to_numpy()[rows])


def _may_branch(boxes: Detections, population: Population) -> np.ndarray:
    """Two rows, by outline: whether it may go into a split or merge, and may come out of one."""
    may_branch = np.zeros((2, boxes.row.max() + 1), bool)
    searches = (
        (boxes, population, None),
        (boxes.backwards(), population.backwards(), np.ones(len(boxes), bool)),
    )
    for is_split, (seen, usual, merged) in enumerate(searches):
        if (found := find_candidates(seen, usual, MapGrid(None, None), Limits(), merged)) is None:
            continue
        row, column = np.nonzero(found.pieces >= 0)
        whole, piece = found.whole[row], found.pieces[row, column]
        # A piece lies on the whole's ground, or as far from it as objects travel in a step.
        may_fit = shapely.intersects(seen.geometry[whole], seen.geometry[piece])
        may_fit |= seen.distance(whole, piece) < seen.extent[whole] + usual.stride[seen.date[whole]]
        may_fit &= seen.object[whole] != seen.object[piece]
        may_branch[is_split, seen.row[piece[may_fit]]] = True
        may_branch[1 - is_split, seen.row[whole[may_fit]]] = True
    return may_branch


def lineage_from(absences: pd.DataFrame, outlines: gpd.GeoDataFrame) -> Lineage:
    """The lineage of these outlines' objects, from the `absences` of all."""
    firsts = outlines["object"].drop_duplicates()
    found = pd.Index(firsts).get_indexer(absences["object"])
    own, first = absences[found >= 0], firsts.index.to_numpy()[found[found >= 0]]
    gaps = own.assign(outline=own["outline"] + first).drop(columns="object")
    return lineage_of(outlines, gaps.reset_index(drop=True), [])

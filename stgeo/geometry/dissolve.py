"""One row for each object and time: parts are united, and repeats are dropped."""

import numpy as np
import pandas as pd
import shapely

from ..core.notices import Notice, counting
from ..core.timestamps import ticks_of
from .antimeridian import Cylinder
from .field_values import united_values
from .repair import areal, valid
from .validity import is_valid

# Saving an outline again takes up to a minute, and a thousandth of the usual wait for a new one.
_MOMENT_MS = 60_000
_MOMENT_SHARE = 1e-3
# More times than this in quick succession are a burst of real frames.
_MOST_REPEATS = 5
# A repeat that covers this share of an earlier row is a new version of it, and no other part.
_SUPERSEDING = 0.5


def dissolve(rows: pd.DataFrame, cylinder: Cylinder | None) -> tuple[pd.DataFrame, list[Notice]]:
    """Sort by object and time, and merge. Of rows with no object, only exact copies are merged."""
    rows = rows.sort_values(["object", "time"], kind="stable").reset_index(drop=True)
    objects, stated, notices = pd.factorize(rows["object"])[0], rows["time"], []
    if stated.dtype.kind == "M":
        first = _first_of_moment(objects, ticks := ticks_of(stated))
        if (is_repeat := ticks[first] != ticks).any():
            rows["time"] = stated.array[first]
            message = "Dated {count} as the outline of a moment before, being repeats of it"
            notices = counting("repeats", message, "row", rows["source"][is_repeat])
            rows = rows[_is_current(rows, stated, objects < 0)]
    nameless, geometry = objects[rows.index] < 0, rows["geometry"].to_numpy()
    place = np.zeros((len(rows), 5))
    place[nameless] = np.c_[shapely.bounds(geometry[nameless]), shapely.area(geometry[nameless])]
    keys = pd.DataFrame(np.c_[place, objects[rows.index], ticks_of(rows["time"])], rows.index)
    shared = keys.duplicated(keep=False)
    if shared.any():
        message = "Merged {count} that are parts or copies of the same outlines"
        notices += counting("merged", message, "row", rows["source"][shared])
        outline = keys[shared].groupby(list(keys), sort=False).ngroup()
        merged = _merged(rows[shared], outline, stated[outline.index].rank().to_numpy(), cylinder)
        rows = pd.concat([rows[~shared], merged]).sort_index()
    return rows.reset_index(drop=True), notices


def _merged(
    rows: pd.DataFrame, outline: pd.Series, order: np.ndarray, cylinder: Cylinder | None
) -> pd.DataFrame:
    """A row for each `outline`, under the index of its first."""
    groups, geometry = rows.groupby(outline), rows["geometry"].to_numpy()
    members, sources = groups.indices.values(), rows["source"].to_numpy()
    merged = groups.first().set_axis(rows.index[[each[0] for each in members]])
    merged["source"] = [",".join(sources[each]) for each in members]
    merged["geometry"] = [
        _united(geometry[each][~_superseded(geometry[each], order[each])], cylinder)
        for each in members
    ]
    if "accuracy" in rows:
        merged["accuracy"] = groups["accuracy"].max().to_numpy()
    values = united_values(rows, merged["geometry"].to_numpy(), outline.to_numpy())
    return merged.assign(**values).astype(rows.dtypes)


def _united(shapes: np.ndarray, cylinder: Cylinder | None) -> shapely.Geometry:
    """The one outline that these parts or copies make."""
    shapes = np.array(list(dict(zip(shapely.to_wkb(shapes), shapes, strict=True)).values()))
    if len(shapes) == 1:
        return shapes[0]
    whole = shapely.GeometryCollection(list(shapes))
    if cylinder and (cylinder.is_wide(whole) or not is_valid(shapes).all()):
        if pole := cylinder.pole_near(whole):
            from_above = valid([cylinder.to_polar(shape, pole) for shape in shapes])
            return cylinder.from_polar(areal(shapely.union_all(from_above)), pole)
        shapes = valid(cylinder.side_by_side(shapes))
    return areal(shapely.union_all(shapes))


def _first_of_moment(objects: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    """For each row, the row whose time it repeats, or else itself."""
    same_object = np.diff(objects, prepend=-2) == 0
    gaps, owner = same_object * np.diff(ticks, prepend=0), np.cumsum(~same_object)
    usual = np.bincount(owner, gaps) / np.maximum(np.bincount(owner, gaps > 0), 1)
    close = same_object & (gaps <= _MOMENT_MS) & (gaps < _MOMENT_SHARE * usual[owner])
    moment = np.cumsum(~close) - 1
    burst = np.bincount(moment, weights=close & (gaps > 0))[moment] >= _MOST_REPEATS
    return np.where(burst, np.arange(len(ticks)), np.flatnonzero(~close)[moment])


def _is_current(rows: pd.DataFrame, stated: pd.Series, nameless: np.ndarray) -> np.ndarray:
    """False for old versions. Where no id pairs a repeat with its original, their overlap does."""
    times, current = rows["time"], np.ones(len(rows), bool)
    repeated = nameless & times.isin(times[nameless & (times != stated)])
    for _, moment in rows[repeated].groupby("time"):
        order = stated[moment.index].rank().to_numpy()
        current[moment.index] = ~_superseded(moment["geometry"].to_numpy(), order)
    return current


def _superseded(shapes: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Which shapes later ones replace."""
    if order[0] == order[-1] or not is_valid(shapes).all():
        return np.zeros(len(shapes), bool)
    old, new = shapely.STRtree(shapes).query(shapes)
    old, new = old[order[new] > order[old]], new[order[new] > order[old]]
    covered = np.bincount(
        old, shapely.area(shapely.intersection(shapes[old], shapes[new])), len(shapes)
    )
    return covered > _SUPERSEDING * shapely.area(shapes)

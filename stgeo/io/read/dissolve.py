"""One row for each object and time: parts are united, and repeats are dropped."""

import numpy as np
import pandas as pd
import shapely

from ...geometry.antimeridian import Cylinder
from ..ledger import Ledger
from .repair import united

# Saving an outline again takes up to a minute, and a thousandth of the usual wait for a new one.
_MOMENT_MS = 60_000
_MOMENT_SHARE = 1e-3
# More times than this in quick succession are a burst of real frames.
_MOST_REPEATS = 5
# A repeat that covers this share of an earlier row is a new version of it, and no other part.
_SUPERSEDING = 0.5


def merge_rows(rows: pd.DataFrame, cylinder: Cylinder | None, ledger: Ledger) -> pd.DataFrame:
    """Sort by object and time, and merge. Of rows with no object, only exact copies are merged."""
    rows = rows.sort_values(["object", "time"], kind="stable").reset_index(drop=True)
    objects = pd.factorize(rows["object"])[0]
    stated = rows["time"]
    if stated.dtype.kind == "M":
        rows["time"] = stated.array[_first_of_moment(objects, stated.astype(np.int64).to_numpy())]
        message = "Dated {rows} as the outline of a moment before, being repeats of it"
        ledger.note_rows("repeats", message, rows["source"][rows["time"] != stated])
        rows, stated, objects = _without_old_versions(rows, stated, objects)
    geometry = rows["geometry"].to_numpy()
    place = np.where(objects[:, None] < 0, _fingerprints(geometry, objects < 0), 0)
    keys = pd.DataFrame(place).assign(object=objects, time=rows["time"])
    shared = keys.duplicated(keep=False).to_numpy()
    if not shared.any():
        return rows
    ledger.note_rows(
        "merged",
        "Merged {rows} that are parts or copies of the same outlines",
        rows["source"][shared],
    )
    outline = keys[shared].groupby(list(keys), sort=False).ngroup()
    members = [outline.index[each] for each in outline.groupby(outline).indices.values()]
    groups = rows[shared].groupby(outline)
    merged = groups.first().set_axis([each[0] for each in members])
    sources, order = rows["source"].to_numpy(), stated.rank().to_numpy()
    merged["source"] = [",".join(sources[each]) for each in members]
    merged["geometry"] = [
        united(geometry[each][~_superseded(geometry[each], order[each])], cylinder)
        for each in members
    ]
    if "accuracy" in rows:
        merged["accuracy"] = groups["accuracy"].max().to_numpy()
    return (
        pd.concat([rows[~shared], merged.astype(rows.dtypes)]).sort_index().reset_index(drop=True)
    )


def _fingerprints(geometry: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    prints = np.zeros((len(geometry), 5))
    prints[wanted] = np.column_stack(
        [shapely.bounds(geometry[wanted]), shapely.area(geometry[wanted])]
    )
    return prints


def _first_of_moment(objects: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    """For each row, the row whose time it repeats, or else itself."""
    same_object = np.diff(objects, prepend=-2) == 0
    gaps = pd.Series(np.where(same_object, np.diff(ticks, prepend=0), np.nan))
    usual = gaps.where(gaps > 0).groupby(objects).transform("mean")
    close = ((gaps <= _MOMENT_MS) & (gaps < _MOMENT_SHARE * usual)).to_numpy()
    moment = np.cumsum(~close) - 1
    burst = np.bincount(moment, weights=close & (gaps > 0))[moment] >= _MOST_REPEATS
    return np.where(burst, np.arange(len(ticks)), np.flatnonzero(~close)[moment])


def _without_old_versions(
    rows: pd.DataFrame, stated: pd.Series, objects: np.ndarray
) -> tuple[pd.DataFrame, pd.Series, np.ndarray]:
    """Where no id pairs a repeat with its original, their overlap does."""
    nameless = rows[objects < 0]
    repeated = nameless["time"].isin(nameless["time"][nameless["time"] != stated[objects < 0]])
    current = np.ones(len(rows), bool)
    for _, moment in nameless[repeated].groupby("time"):
        order = stated[moment.index].rank().to_numpy()
        current[moment.index] = ~_superseded(moment["geometry"].to_numpy(), order)
    rows, stated = (each[current].reset_index(drop=True) for each in (rows, stated))
    return rows, stated, objects[current]


def _superseded(shapes: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Which shapes later ones replace."""
    if order[0] == order[-1] or not shapely.is_valid(shapes).all():
        return np.zeros(len(shapes), bool)
    old, new = shapely.STRtree(shapes).query(shapes)
    old, new = old[order[new] > order[old]], new[order[new] > order[old]]
    covered = np.bincount(
        old, shapely.area(shapely.intersection(shapes[old], shapes[new])), len(shapes)
    )
    return covered > _SUPERSEDING * shapely.area(shapes)

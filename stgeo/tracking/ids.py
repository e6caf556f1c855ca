"""Ids for tracks: the user's where a track has one, and otherwise new ones."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..options import Options


def is_no_one_object(outlines: gpd.GeoDataFrame, options: Options) -> bool:
    """Whether outlines that were read as one object, for want of ids, must be tracked instead.

    They must if their kind cannot move, and yet most lie apart from all the ground before them.
    The rows are in order of time.
    """
    is_assumed = options.read.id is None and options.track.track is None
    if not is_assumed or options.measure.assumed.moves is not False:
        return False
    shapes = outlines.geometry.to_numpy()
    apart = np.flatnonzero(shapely.disjoint(shapes[1:], shapes[:-1])) + 1
    row, other = shapely.STRtree(shapes).query(shapes[apart], "intersects")
    return 2 * len(np.setdiff1d(apart, apart[row[other < apart[row]]])) >= len(shapes)


def inherited_ids(ids: pd.Series, tracks: np.ndarray, dates: np.ndarray) -> pd.Series:
    """The `ids`, with each blank filled by the last id before it in its track, or else the next.

    A blank stays if that object has another outline at the same date.
    """
    codes, names = pd.factorize(ids)
    if not len(names):
        return ids
    known = pd.Series(codes, ids.index).where(codes >= 0)
    filled = known.groupby(tracks).ffill().groupby(tracks).bfill()
    clashes = pd.DataFrame({"id": filled, "date": dates}).duplicated(keep=False)
    adopted = (codes < 0) & filled.notna() & ~clashes
    ids = ids.copy()
    ids[adopted] = names[filled[adopted].astype(int)]
    return ids


def with_new_ids(given: pd.Series, rows: np.ndarray, tracks: np.ndarray) -> pd.Series:
    """The `given` ids, with an unused id in `rows` for each of their `tracks`, counted from 0."""
    fresh = unused_ids(given.dropna(), tracks)
    ids = given.astype(object)
    ids.iloc[rows] = fresh
    return ids.astype(np.int64 if fresh.dtype.kind == "i" else given.dtype)


def with_distinct_ids(
    given: list[gpd.GeoDataFrame], linked: list[gpd.GeoDataFrame]
) -> gpd.GeoDataFrame:
    """The `linked` outlines of all classes in order, with no new id in two classes.

    `given` has each class's outlines as they were before tracking.
    """
    if len(linked) == 1:
        return linked[0]
    known = pd.concat([each["object"] for each in given]).dtype
    outlines = pd.concat(linked, ignore_index=True)
    is_new = np.concatenate(
        [~own["object"].isin(was["object"]) for was, own in zip(given, linked, strict=True)]
    )
    classes = np.repeat(np.arange(len(linked)), [len(each) for each in linked])
    tracks = outlines.assign(of=classes)[is_new].groupby(["of", "object"], sort=False)
    by_first_time = tracks["time"].first().rank(method="first").to_numpy(np.int64) - 1
    ids = outlines["object"].astype(object).mask(is_new).astype(known)
    ids = with_new_ids(ids, np.flatnonzero(is_new), by_first_time[tracks.ngroup()])
    return outlines.assign(object=ids).sort_values(["object", "time"], ignore_index=True)


def unused_ids(known: pd.Series, numbers: np.ndarray) -> np.ndarray:
    """For each number from 0, an id of the `known` ones' type that is none of them."""
    if known.empty or pd.api.types.is_numeric_dtype(known.infer_objects()):
        return numbers + 1 + known.to_numpy(np.int64).max(initial=0)
    taken = known.drop_duplicates().str.extract(r"^track (\d{1,15})$")[0].dropna().astype(np.int64)
    return np.array([f"track {n}" for n in numbers + 1 + taken.to_numpy().max(initial=0)], object)

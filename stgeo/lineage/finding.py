"""The events of existence: split, merge, appearance and disappearance."""

from dataclasses import replace
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from ..config.kinds import KINDS, Kind
from ..config.units import Units
from ..core.notices import Notice, counting
from ..core.runner import Runner
from ..core.timestamps import ticks_of, times_like
from ..geometry.projection import Ground
from ..options import TrackOptions
from ..presence.absence import Persistence, gaps_in
from ..presence.detections import Detections, Limits
from ..presence.views import Views
from .doubts import (
    across_unrelated_dates,
    beside_matching_changes,
    beside_strays,
    next_to_ignored,
    under_other_outlines,
)
from .population import Population
from .split_merge import Branching, branchings_in

_NO_GAPS = pd.DataFrame(
    {"outline": 0, "until": 0.0, "is_absent": False, "is_unsure": False, "precedes": False}, []
)
_UNSURE_END = "{count} left the data but may still be there, so no disappearance is told"
_UNSURE_START = "{count} entered the data but may have been missed, so no appearance is told"


class Lineage(NamedTuple):
    """`events` has object, type, t_start, t_end, outline (its row), parents, children and role.

    `starts` holds, by the row that a step starts at, the outline to measure it from instead:
    the parent less the pieces that left, or the object joined by what it merged with.
    `gaps` is the table that `gaps_in` gives. A result file needs none, since its layers show them.
    """

    events: pd.DataFrame
    starts: pd.Series
    gaps: pd.DataFrame = _NO_GAPS

    @property
    def breaks(self) -> np.ndarray:
        """The rows after which an object is absent, and from which there is therefore no step."""
        return self.gaps["outline"][self.gaps["is_absent"] & ~self.gaps["precedes"]].to_numpy()

    @property
    def until(self) -> pd.Series:
        """By row, the time in ticks until which an outline before a gap is shown."""
        return self.gaps[~self.gaps["precedes"]].set_index("outline")["until"]

    def doubts(self, sources: pd.Series) -> list[Notice]:
        """The notices of the ends and beginnings that the data cannot decide."""
        unsure = self.gaps[self.gaps["is_unsure"]].sort_values("outline")
        features, precedes = sources.array[unsure["outline"]], unsure["precedes"].to_numpy()
        return [
            *counting("unsure_end", _UNSURE_END, "object", features[~precedes]),
            *counting("unsure_start", _UNSURE_START, "object", features[precedes]),
        ]

    @classmethod
    def none(cls, outlines: gpd.GeoDataFrame) -> "Lineage":
        return cls(
            _table([], outlines["object"], outlines["time"]),
            pd.Series([], np.empty(0, int), object),
        )


class _Event(NamedTuple):
    """An event whose object, times and outline are given as rows of the outlines.

    A time may also be that of an empty look. Those are numbered after the outlines.
    """

    type: str
    object: int
    t_start: int
    t_end: int
    outline: int
    parents: str | None = None
    children: str | None = None
    role: str | None = None


def find_lineage(
    outlines: gpd.GeoDataFrame,
    ground: Ground,
    units: Units,
    options: TrackOptions,
    runner: Runner,
    ignored: np.ndarray | None = None,
    kind: Kind = KINDS["auto"],
    views: gpd.GeoDataFrame | None = None,
) -> Lineage:
    """Lineage among outlines in order of object and time, leaving out the `ignored` rows."""
    ids = outlines["object"].to_numpy()
    ignored = np.zeros(len(outlines), bool) if ignored is None else ignored
    kept = np.flatnonzero(~ignored)
    if not len(kept) or (ids[kept[0]] == ids[kept[-1]] and views is None):
        return Lineage.none(outlines)
    seen = Detections.of(outlines, ground, units, runner)[kept]
    population = Population.of(seen, kind)
    branchings = branchings_in(seen, population, ground, Limits.of(options, units), runner)
    cell = np.asarray(outlines.get("cell", np.full(len(outlines), np.nan)), float)
    gaps = gaps_of(seen, population, kind, outlines["time"], cell, views)
    in_ticks = replace(seen, time=ticks_of(outlines["time"])[kept])
    is_beside = beside_strays(outlines["object"], ignored)
    gaps = under_other_outlines(next_to_ignored(gaps, is_beside), in_ticks, population, runner)
    # A piece whose id has an ignored outline on the whole's side may never have been in the whole.
    branchings = [
        each
        for each in branchings
        if not any(
            is_beside[int(each.type == "split"), row] and ids[row] != ids[each.whole]
            for row in each.pieces
        )
    ]
    return lineage_of(outlines, gaps, branchings)


def gaps_of(
    seen: Detections,
    population: Population,
    kind: Kind,
    times: pd.Series,
    cell: np.ndarray,
    views: gpd.GeoDataFrame | None = None,
) -> pd.DataFrame:
    """The `gaps_in` these detections, with times in ticks. `times` and `cell` are by row."""
    in_ticks = replace(seen, time=ticks_of(times)[seen.row])

    def spreads(rows: np.ndarray, dates: np.ndarray) -> np.ndarray:
        # A lake that fills looks like a fire, so only `kind` can outweigh what a raster shows.
        if views is not None or kind.spreads is not None:
            return np.full(len(rows), bool(kind.spreads))
        has_kept = seen.area[rows] >= seen.area[seen.first[rows]]
        return (population.spreads(rows, dates) > 0.5) | (population.only_gains[dates] & has_kept)

    persistence = Persistence(
        spreads,
        is_rigid=population.rigidity > 0,
        interval=population.interval * np.ptp(in_ticks.time) / (np.ptp(seen.time) or 1),
        kind_spreads=kind.spreads,
    )
    scenes = None if views is None else Views.in_ticks(views)
    gaps = gaps_in(in_ticks, scenes, persistence, cell[seen.row])
    return beside_matching_changes(across_unrelated_dates(gaps, seen, population), seen, population)


def lineage_of(
    outlines: gpd.GeoDataFrame, gaps: pd.DataFrame, branchings: list[Branching]
) -> Lineage:
    """The lineage that these gaps, splits and merges make."""
    ids, time = outlines["object"].to_numpy(), ticks_of(outlines["time"])
    events = [row for each in branchings if each.pieces[1:] for row in _parties(each, time, ids)]
    starts = {row: start for branching in branchings for row, start in branching.starts.items()}
    gaps = _with_branchings(gaps, branchings, time, [*starts])
    told = gaps[gaps["is_absent"] & ~gaps["is_unsure"] & ~gaps["is_accounted"]]
    looks = range(len(outlines), len(outlines) + len(told))
    events += [
        _Event("appearance", row, look, row, row)
        if precedes
        else _Event("disappearance", row, row, look, row)
        for row, precedes, look in zip(told["outline"], told["precedes"], looks, strict=True)
    ]
    times = pd.concat([outlines["time"], times_like(told["look"].to_numpy(), outlines["time"])])
    rows = np.array(sorted(starts), int)
    return Lineage(
        _table(events, outlines["object"], times),
        pd.Series([starts[r] for r in rows], rows, object),
        gaps,
    )


def _parties(branching: Branching, time: np.ndarray, ids: np.ndarray) -> list[_Event]:
    """An event for each object that takes part in a split or merge.

    All span the step of the whole's id, or the step to the nearest piece if that id ends there.
    """
    whole, pieces = branching.whole, branching.pieces
    other = min(pieces, key=lambda row: (ids[row] != ids[whole], abs(time[row] - time[whole])))
    order = 1 if branching.type == "split" else -1
    start, end = (whole, other)[::order]
    parents, children = (str(ids[whole]), ",".join(str(ids[row]) for row in pieces))[::order]
    roles = {whole: "whole"} | {row: "piece" for row in pieces if ids[row] != ids[whole]}
    return [
        _Event(branching.type, row, start, end, row, parents, children, role)
        for row, role in roles.items()
    ]


def _with_branchings(
    gaps: pd.DataFrame, branchings: list[Branching], time: np.ndarray, stepped: list[int]
) -> pd.DataFrame:
    """The gaps, with `is_accounted` set on those that a split or merge explains.

    An outline that goes into one is shown until it comes out, unless its place is seen empty first.
    That does not hold for the rows `stepped`, whose own id carries on through the split or merge.
    """
    before: dict[int, float] = {}
    after: set[int] = set()
    for branching in branchings:
        sides = [branching.whole], branching.pieces
        sources, results = sides if branching.type == "split" else sides[::-1]
        before |= dict.fromkeys(sources, time[results].min())
        after.update(results)
    rows, precedes = gaps["outline"].to_numpy(), gaps["precedes"].to_numpy(bool)
    look, until = gaps["look"].to_numpy(), gaps["until"].to_numpy()
    replaced = np.where(precedes, np.nan, [before.get(row, np.nan) for row in rows.tolist()])
    is_accounted = np.where(precedes, np.isin(rows, [*after]), ~np.isnan(replaced))
    was_missed = np.isfinite(look) & (until <= replaced)
    return gaps.assign(
        until=np.where(np.isnan(replaced) | np.isin(rows, stepped) | was_missed, until, replaced),
        is_unsure=gaps["is_unsure"].to_numpy() & ~is_accounted,
        is_accounted=is_accounted,
    )


def _table(events: list[_Event], objects: pd.Series, times: pd.Series) -> pd.DataFrame:
    rows = pd.DataFrame(events, columns=_Event._fields)
    whose, start, end, outline = (
        rows[name].to_numpy(np.int64) for name in ("object", "t_start", "t_end", "outline")
    )
    table = {
        "object": objects.array[whose],
        "type": rows["type"],
        "t_start": times.array[start],
        "t_end": times.array[end],
        "outline": outline,
        **{name: rows[name] for name in ("parents", "children", "role")},
    }
    return pd.DataFrame(table).sort_values(["object", "t_start", "type"], ignore_index=True)

"""Advance, retreat and immutability: found on each transect, then joined along the coast."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..errors import StgeoError
from ..events.channels import REACH
from ..events.groups import Spans, bounds, changes
from ..events.quantities import FIRING_RULES
from ..events.rules import Rulebook
from ..events.thresholds import Thresholds
from ..measure.changepoints import trend
from ..runner import Runner
from ..units import Units
from .coast import Coast
from .noise import errors_of, grain_of, scatter_of
from .onsets import sharpened
from .polylines import ranges
from .positions import Positions, Surveys
from .statistics import regress
from .stretches import Stretches

TYPES = ("advance", "retreat", "immutability")
RULES = (*FIRING_RULES, "duration")
REST = TYPES.index("immutability")
# An event passes over this many transects that lack it.
SKIPPED = 2
# Under default thresholds, an event on fewer transects than this is a slip of the pen,
# unless they stand so far apart that it spans this many of the lines' grains.
NARROWEST, NARROWEST_GRAINS = 3, 40
# By the time that a change reaches this many standard errors, it has surely begun.
UNDER_WAY = 3.0


def check_thresholds(thresholds: Thresholds, units: Units) -> None:
    if others := sorted(thresholds.to_mapping().keys() - {"front", "immutability", "extent"}):
        raise StgeoError(
            f"Transects measure no {others[0]}. Their thresholds are front and immutability."
        )
    thresholds.check(units)


def find_events(
    positions: Positions,
    surveys: Surveys,
    coast: Coast,
    thresholds: Thresholds,
    units: Units,
    runner: Runner,
) -> pd.DataFrame:
    """The events on the stations of a coast.

    Each has its `type` and `rule` as numbers, its first `station` and their `count`, the `se` of a
    change, and the rows of the surveys that are its `start`, `end` and `trigger`.
    """
    scatter, grain = scatter_of(positions, surveys, coast), grain_of(surveys)
    stretches, parts = coast.stretches, []
    for some, batch in positions.batches(coast.transect):
        runner.report(some.start / len(scatter), "Finding events")
        errors = errors_of(scatter[some][batch.transect], surveys.accuracy[batch.line], grain)
        found = _on_each_transect(batch, surveys.time[batch.line], errors, thresholds, units)
        parts.append(found.assign(station=found["station"] + some.start))
    found = pd.concat(parts, ignore_index=True)
    # How much of the narrowest event each station makes.
    share = np.maximum(1 / NARROWEST, coast.width / (NARROWEST_GRAINS * grain))
    found["breadth"] = share[found["station"]] if thresholds.uses_defaults else 1.0
    moves = _joined(found[found["type"] != REST], stretches, surveys)
    rests = _outside(found[found["type"] == REST], moves, stretches, surveys)
    return pd.concat([moves, _joined(rests, stretches, surveys)], ignore_index=True)


def _on_each_transect(
    positions: Positions, time: np.ndarray, errors: np.ndarray, limits: Thresholds, units: Units
) -> pd.DataFrame:
    """The rules of `detect`, with each transect as an object and its positions as the front."""
    transect, position = positions.transect, positions.position
    before = np.flatnonzero(transect[1:] == transect[:-1])
    after = before + 1
    duration, sigma = time[after] - time[before], np.hypot(errors[before], errors[after])
    sure, _ = trend(position[after] - position[before], sigma, duration, transect[before])
    pace = np.full(len(time), np.nan)
    pace[before] = sure / duration
    sure = sharpened(pace, time, position, errors)[before] * duration
    steps = {
        "object": transect[before],
        "t_start": time[before],
        "t_end": time[after],
        "duration": duration,
        "sigma": sigma,
        "trend_adv": np.maximum(sure, 0),
        "trend_ret": np.maximum(-sure, 0),
        "radius": np.zeros(len(before)),  # a coast has no size to scale its defaults by
    }
    book = Rulebook(pd.DataFrame(steps, copy=False), limits, units)
    rests = book.rests["immutability"].spans()
    found = [(*rests, *np.full((2, len(rests.first)), [[REST], [RULES.index("duration")]]))]
    for channel, tally in book.tallies("front") if book.can_fire("front") else ():
        _, spans, rules = tally.events()
        found.append((*spans, np.full(len(rules), TYPES.index(channel.types[0])), rules))
    *rows, types, rules = map(np.concatenate, zip(*found, strict=True))
    spans = Spans(*rows)
    start, end = before[spans.first], after[spans.last]

    event, place = ranges(end - start + 1)
    node, opens = start[event] + place, np.flatnonzero(place == 0)

    def apart(edge: np.ndarray) -> np.ndarray:
        margin = UNDER_WAY * np.hypot(errors[node], errors[edge][event])
        return np.abs(position[node] - position[edge][event]) > margin

    begun = np.minimum.reduceat(np.where(apart(start), node, end[event]), opens)
    lasting = np.maximum.reduceat(np.where(apart(end), node, start[event]), opens)
    nodes = {"start": start, "begun": begun, "lasting": lasting, "end": end}
    fields = {
        "station": transect[start],
        "type": types,
        "rule": rules,
        "se": np.hypot(errors[start], errors[end]),
        "weight": np.where(types == REST, 1, (position[end] - position[start]) ** 2),
        "trigger": positions.line[after[spans.trigger]],
        "shortest": np.minimum(book.shortest["immutability"][spans.first], time[end] - time[start]),
        "opens": changes(transect)[start],
        "closes": np.roll(changes(transect), -1)[end],
    }
    table = pd.DataFrame(fields | {name: positions.line[row] for name, row in nodes.items()})
    # Creep may be too slow to be sure of, and yet too plain to call rest.
    creep = regress(time[node], position[node], errors[node] ** -2.0, end - start + 1, 0.5)
    creeps = np.abs(creep.slope) * np.sqrt(creep.spread) > UNDER_WAY
    return table[~(creeps & (types == REST) & limits.uses_defaults)]


def _joined(found: pd.DataFrame, stretches: Stretches, surveys: Surveys) -> pd.DataFrame:
    """One event for each run of neighbours that tell the same story."""
    one, other = _neighbours(found, stretches)
    alike = _are_alike(found.iloc[one], found.iloc[other], surveys.time)
    links = coo_array((np.ones(alike.sum()), (one[alike], other[alike])), (len(found),) * 2)
    event = connected_components(links, directed=False)[1]
    by_event, weight = found.groupby(event), found["weight"].to_numpy()
    # The transects that changed most date the change best.
    events = pd.DataFrame({
        name: _weighted_medians(found[name].to_numpy(), weight, event)
        for name in ("type", "rule", "start", "trigger", "end", "se")
    })  # fmt: skip
    events["ongoing"] = by_event["closes"].mean().to_numpy() > 0.5
    events["station"], events["count"] = _extents(found["station"].to_numpy(), event, stretches)
    whole = stretches.counts[stretches.stretch[events["station"]]]
    is_wide = (by_event["breadth"].sum().to_numpy() >= REACH) | (
        by_event.size().to_numpy() >= whole
    )
    return events[is_wide & (surveys.date[events["start"]] < surveys.date[events["end"]])]


def _neighbours(found: pd.DataFrame, stretches: Stretches) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of events of one type on nearby stations that may overlap in time."""
    station, types = found["station"].to_numpy(), found["type"].to_numpy()
    start, end = found["start"].to_numpy(), found["end"].to_numpy()
    size = end.max(initial=0) + 1
    # A station's events of one type follow one another, so their starts and ends sort alike.
    series = (station * len(TYPES) + types) * size
    order = np.argsort(series + start)
    pairs = []
    for offset in range(1, SKIPPED + 2):
        beside = (stretches.neighbour(offset)[station] * len(TYPES) + types) * size
        first = np.searchsorted((series + end)[order], beside + start)
        one, place = ranges(np.searchsorted((series + start)[order], beside + end) - first)
        pairs.append([one, order[first[one] + place]])
    one, other = np.hstack(pairs)
    return one, other


def _are_alike(one: pd.DataFrame, other: pd.DataFrame, time: np.ndarray) -> np.ndarray:
    start, begun, lasting, end = (
        time[np.array([one[name], other[name]], int)]
        for name in ("start", "begun", "lasting", "end")
    )
    shared = end.min(axis=0) - start.max(axis=0)
    # A change began between `start` and `begun`, and ended between `lasting` and `end`.
    same_move = (start.max(axis=0) <= begun.min(axis=0)) & (lasting.max(axis=0) <= end.min(axis=0))
    same_rest = (one[["opens", "closes"]].to_numpy() == other[["opens", "closes"]].to_numpy()).all(
        1
    )
    same_rest &= shared > (end.max(axis=0) - start.min(axis=0)) / 2
    return (shared > 0) & np.where(one["type"] == REST, same_rest, same_move)


def _weighted_medians(values: np.ndarray, weight: np.ndarray, group: np.ndarray) -> np.ndarray:
    order = np.lexsort((values, group))
    share = (weight + np.finfo(float).tiny)[order]
    # Each group's shares add up to 1, so its median is where the running sum passes a half.
    share /= np.bincount(group[order], share)[group[order]]
    halves = np.arange(group.max(initial=-1) + 1) + 0.5
    return values[order[np.searchsorted(np.cumsum(share), halves - 1e-6)]]


def _extents(
    station: np.ndarray, event: np.ndarray, stretches: Stretches
) -> tuple[np.ndarray, np.ndarray]:
    """Each event's first station and their number. On a ring, it starts after its widest gap."""
    order = np.lexsort((station, event))
    station, event = station[order], event[order]
    first, last = bounds(changes(event))
    stretch = stretches.stretch[station[first]]
    whole = stretches.counts[stretch]
    gap = np.diff(station, prepend=0)
    gap[first] = station[first] + whole - station[last]
    merit = gap.astype(float)
    merit[first] += np.where(stretches.is_ring[stretch], 0.5, np.inf)
    opening = np.lexsort((merit, event))[last]
    return station[opening], whole - gap[opening] + 1


def stations_of(events: pd.DataFrame, stretches: Stretches) -> tuple[np.ndarray, np.ndarray]:
    """Each event's row, once for each of its stations; and those stations, in order."""
    event, place = ranges(events["count"].to_numpy())
    station = events["station"].to_numpy()[event]
    first, count = (
        each[stretches.stretch[station]] for each in (stretches.first, stretches.counts)
    )
    return event, first + (station - first + place) % count


def _outside(
    rests: pd.DataFrame, moves: pd.DataFrame, stretches: Stretches, surveys: Surveys
) -> pd.DataFrame:
    """Rests, cut back where their stretch of coast moved, if they are still long enough."""
    event, station = stations_of(moves, stretches)
    covered = moves.iloc[event][["start", "end"]].assign(station=station)
    both = rests.reset_index().merge(covered, on="station", suffixes=("", "_move"))
    start, end, since, until = (
        surveys.time[both[name]] for name in ("start", "end", "start_move", "end_move")
    )
    overlaps, is_later = (since < end) & (until > start), since - start > end - until
    rests = rests.copy()
    ends = both[overlaps & is_later].groupby("index")["start_move"].min()
    starts = both[overlaps & ~is_later].groupby("index")["end_move"].max()
    rests.loc[ends.index, "end"], rests.loc[ends.index, "closes"] = ends, False
    rests.loc[starts.index, "start"], rests.loc[starts.index, "opens"] = starts, False
    due = surveys.time[rests["start"]] + REACH * rests["shortest"].to_numpy()
    later = np.minimum(np.searchsorted(surveys.time, due), rests["end"])
    rests["trigger"] = np.where(rests.index.isin(starts.index), later, rests["trigger"])
    return rests[due <= surveys.time[rests["end"]]]

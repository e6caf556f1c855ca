"""Joins the events of neighbouring pools of transects into stretches of coast."""

import numpy as np
import pandas as pd

from ..core.arrays import components, ranges
from ..core.groups import bounds, changes
from ..events.channels import REACHED_SHARE
from .positions import Positions, Surveys
from .stretches import Stretches

SHORE_TYPES = ("advance", "retreat", "immutability")
REST_TYPE = SHORE_TYPES.index("immutability")
# An event passes over this many pools that lack it.
SKIPPED = 2
# A stretch's period must contain this share of a pool's move, or that is another event.
LEAST_CONTAINED = 0.4


def joined_moves(
    moves: pd.DataFrame, signal: Positions, surveys: Surveys, stretches: Stretches
) -> pd.DataFrame:
    """One advance or retreat for each run of neighbouring pools whose own `moves` agree.

    `signal` has the pools' positions without their noise. An event has its first `pool` and their
    `count`.
    """
    return _summed_up(moves, _grouped_moves(moves, signal, surveys, stretches), stretches, surveys)


def joined_rests(
    rests: pd.DataFrame, moves: pd.DataFrame, surveys: Surveys, stretches: Stretches
) -> pd.DataFrame:
    """One rest for each run of neighbouring pools whose own agree, outside the joined `moves`."""
    rests = _outside(rests, moves, stretches, surveys)
    group = components(len(rests), *_links(rests, stretches, surveys))
    rests = _summed_up(rests, group, stretches, surveys)
    # A wide rest may pass over a pool whose own was broken. The parts of that are told already.
    event, pool = members_of(rests, stretches)
    start, end, count = _columns(rests, ("start", "end", "count"))[:, event]
    one, wide = _equal_pairs(pool, pool)
    is_told = (count[one] < count[wide]) & (start[one] >= start[wide]) & (end[one] <= end[wide])
    covered = np.bincount(event[np.unique(one[is_told])], minlength=len(rests))
    return rests[covered < rests["count"]]


def _columns(events: pd.DataFrame, names: tuple[str, ...]) -> np.ndarray:
    """A row of whole numbers for each of these fields."""
    return np.array([events[name].to_numpy(int) for name in names])


def _equal_pairs(some: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every place in `some` with every place in `others` that has the same value."""
    order = np.argsort(others)
    first, stop = (np.searchsorted(others[order], some, side) for side in ("left", "right"))
    one, place = ranges(stop - first)
    return one, order[first[one] + place]


def _grouped_moves(
    moves: pd.DataFrame, signal: Positions, surveys: Surveys, stretches: Stretches
) -> np.ndarray:
    """The group of each advance or retreat.

    Neighbours agree in pairs, so a long chain of them can drift to another period. Those that
    made too little of their move in their group's period, or were still while it surely moved, are
    cut off and form their own groups.
    """
    links, pool = _links(moves, stretches, surveys), moves["pool"].to_numpy()
    links = links[:, _pass_no_reversal(moves, links, signal, surveys, stretches)]
    weight, own_period = moves["weight"].to_numpy(), _columns(moves, ("start", "end"))

    def moved(period: np.ndarray) -> np.ndarray:
        before, after = (signal.at(pool, when, surveys.time) for when in surveys.time[period])
        return after - before

    surely = _columns(moves, ("begun", "lasting"))
    own, kept = moved(own_period), links
    while True:
        group = components(len(moves), *kept)
        period = np.array([_weighted_medians(each, weight, group)[group] for each in own_period])
        begun, lasting = (_weighted_medians(each, weight, group)[group] for each in surely)
        fits = moved(period) * own >= LEAST_CONTAINED * own**2
        fits &= (own_period[0] <= begun) & (own_period[1] >= lasting)
        if (agree := np.equal(*fits[kept])).all():
            break
        kept = kept[:, agree]
    # Groups that were cut apart and have come to the same period are one again.
    start, end = surveys.date[period]
    return components(len(moves), *links[:, np.equal(*start[links]) & np.equal(*end[links])])


def _pass_no_reversal(
    moves: pd.DataFrame,
    links: np.ndarray,
    signal: Positions,
    surveys: Surveys,
    stretches: Stretches,
) -> np.ndarray:
    """Which links pass over no pool that moved the other way meanwhile."""
    one, other = moves["pool"].to_numpy()[links]
    since = surveys.time[moves["start"].to_numpy()[links].min(axis=0)]
    until = surveys.time[moves["end"].to_numpy()[links].max(axis=0)]
    sign = np.where(moves["type"].to_numpy()[links[0]] == SHORE_TYPES.index("advance"), 1, -1)
    is_clear, has_arrived = np.ones(len(one), bool), np.zeros(len(one), bool)
    for offset in range(1, SKIPPED + 1):
        between = stretches.neighbour(offset)[one]
        has_arrived |= between == other
        is_clear &= has_arrived | (signal.counts[between] > 0)
        rows = np.flatnonzero(is_clear & ~has_arrived)
        before, after = (
            signal.at(between[rows], each[rows], surveys.time) for each in (since, until)
        )
        is_clear[rows] &= (after - before) * sign[rows] >= 0
    return is_clear


def _links(found: pd.DataFrame, stretches: Stretches, surveys: Surveys) -> np.ndarray:
    """The pairs of rows that are one event on neighbouring pools."""
    pairs = _neighbours(found, stretches)
    return pairs[:, _are_alike(found, pairs, surveys.time)]


def _summed_up(
    found: pd.DataFrame, event: np.ndarray, stretches: Stretches, surveys: Surveys
) -> pd.DataFrame:
    """A row for each `event`, from its rows in `found`."""
    weight = found["weight"].to_numpy()
    # The pools that changed most date the change best.
    events = {
        name: _weighted_medians(found[name].to_numpy(), weight, event)
        for name in ("type", "rule", "start", "trigger", "end", "se")
    }
    events["ongoing"] = np.bincount(event, found["ongoing"]) > np.bincount(event) / 2
    events["pool"], events["count"] = _extents(found["pool"].to_numpy(), event, stretches)
    return pd.DataFrame(events)[surveys.date[events["start"]] < surveys.date[events["end"]]]


def _neighbours(found: pd.DataFrame, stretches: Stretches) -> np.ndarray:
    """Pairs of events of one type on nearby pools that may overlap in time."""
    pool, types = found["pool"].to_numpy(), found["type"].to_numpy()
    start, end = found["start"].to_numpy(), found["end"].to_numpy()
    size = end.max(initial=0) + 1
    # A pool's events of one type follow one another, so their starts and ends sort alike.
    series = (pool * len(SHORE_TYPES) + types) * size
    order = np.argsort(series + start)
    pairs = []
    for offset in range(1, SKIPPED + 2):
        beside = (stretches.neighbour(offset)[pool] * len(SHORE_TYPES) + types) * size
        first = np.searchsorted((series + end)[order], beside + start)
        one, place = ranges(np.searchsorted((series + start)[order], beside + end) - first)
        pairs.append([one, order[first[one] + place]])
    return np.hstack(pairs)


def _are_alike(found: pd.DataFrame, pairs: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Which pairs of events can have begun together and ended together."""
    start, begun, lasting, end = time[
        _columns(found, ("start", "begun", "lasting", "end"))[:, pairs]
    ]
    shared = end.min(axis=0) - start.max(axis=0)
    # A change began between `start` and `begun`, and ended between `lasting` and `end`.
    same_move = (start.max(axis=0) <= begun.min(axis=0)) & (lasting.max(axis=0) <= end.min(axis=0))
    edges = ("opens", "closes")  # whether it starts at the first survey, and ends at the last
    same_rest = np.equal(*_columns(found, edges).T[pairs]).all(axis=1)
    same_rest &= shared > (end.max(axis=0) - start.min(axis=0)) / 2
    return (shared > 0) & np.where(
        found["type"].to_numpy()[pairs[0]] == REST_TYPE, same_rest, same_move
    )


def _weighted_medians(values: np.ndarray, weight: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The weighted median of each group. The groups are numbered from 0."""
    order = np.lexsort((values, group))
    share = (weight + np.finfo(float).tiny)[order]
    # Each group's shares add up to 1, so its median is where the running sum passes a half.
    share /= np.bincount(group[order], share)[group[order]]
    halves = np.arange(group.max(initial=-1) + 1) + 0.5
    return values[order[np.searchsorted(np.cumsum(share), halves - 1e-6)]]


def _extents(
    pool: np.ndarray, event: np.ndarray, stretches: Stretches
) -> tuple[np.ndarray, np.ndarray]:
    """Each event's first pool and their number. On a ring, it starts after its widest gap."""
    order = np.lexsort((pool, event))
    pool, event = pool[order], event[order]
    first, last = bounds(changes(event))
    stretch = stretches.stretch[pool[first]]
    whole = stretches.counts[stretch]
    gap = np.diff(pool, prepend=0)
    gap[first] = pool[first] + whole - pool[last]
    merit = gap.astype(float)
    merit[first] += np.where(stretches.is_ring[stretch], 0.5, np.inf)
    opening = np.lexsort((merit, event))[last]
    return pool[opening], whole - gap[opening] + 1


def members_of(events: pd.DataFrame, stretches: Stretches) -> tuple[np.ndarray, np.ndarray]:
    """For each pool of each event in turn: the number of the event, and the pool."""
    event, place = ranges(events["count"].to_numpy())
    pool = events["pool"].to_numpy()[event]
    first, count = (each[stretches.stretch[pool]] for each in (stretches.first, stretches.counts))
    return event, first + (pool - first + place) % count


def _outside(
    rests: pd.DataFrame, moves: pd.DataFrame, stretches: Stretches, surveys: Surveys
) -> pd.DataFrame:
    """The rests without the periods in which their stretch of coast moved, if enough is left."""
    event, pool = members_of(moves, stretches)
    rest, member = _equal_pairs(rests["pool"].to_numpy(), pool)
    own, moved = (
        _columns(rests, ("start", "end")),
        _columns(moves, ("start", "end"))[:, event[member]],
    )
    (start, end), (since, until) = surveys.time[own[:, rest]], surveys.time[moved]
    overlaps, is_later = (since < end) & (until > start), since - start > end - until
    first, last = own.copy()
    np.minimum.at(last, rest[overlaps & is_later], moved[0, overlaps & is_later])
    np.maximum.at(first, rest[overlaps & ~is_later], moved[1, overlaps & ~is_later])
    keeps_start, keeps_end = own == [first, last]
    due = surveys.time[first] + REACHED_SHARE * rests["shortest"].to_numpy()
    later = np.minimum(np.searchsorted(surveys.time, due), last)
    rests = rests.assign(
        start=first,
        end=last,
        trigger=np.where(keeps_start, rests["trigger"], later),
        opens=rests["opens"].to_numpy() & keeps_start,
        **{name: rests[name].to_numpy() & keeps_end for name in ("closes", "ongoing")},
    )
    return rests[due <= surveys.time[last]]

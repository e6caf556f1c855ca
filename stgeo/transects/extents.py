"""Which transects take part in an event of their pools, and how far each of them moved."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..core.arrays import ranges
from ..core.groups import any_in_group, bounds, changes, running_sums
from ..events.channels import REACHED_SHARE
from .joining import REST_TYPE, SHORE_TYPES, members_of
from .measures import Measures
from .pools import Pools
from .positions import Positions
from .suspects import is_dense

# Under default thresholds, an event on fewer transects than this is a digitising error,
# unless they stand so far apart that it spans this many of the lines' grains.
FEWEST_STATIONS, NARROWEST_GRAINS = 3, 40
# A transect takes part in a move if it made this share of its neighbours' mean.
TAKES_PART = 0.5


class ShoreEvents(NamedTuple):
    """Events, and the stations of each in their order along the coast."""

    # A row for each event: its `type` and `rule` as numbers, the `se` of its change, whether it is
    # `ongoing`, and the rows of the surveys that are its `start`, `end` and `trigger`.
    table: pd.DataFrame
    # A row for each station of each event: the `event`'s label in the table, the `station`, and how
    # far it `moved` the event's way.
    stations: pd.DataFrame


def on_stations(
    events: pd.DataFrame, pools: Pools, signal: Positions, measures: Measures, by_default: bool
) -> ShoreEvents:
    """Events of pools as events of stations, without those that turn out too narrow.

    `signal` has the pools' positions without their noise.
    """
    coast, time = measures.coast, measures.surveys.time
    event, pool = members_of(events, pools.stretches)
    member, offset = ranges(pools.counts[pool])
    station = pools.first[pool][member] + offset

    def moved(positions: Positions, which: np.ndarray, event: np.ndarray) -> np.ndarray:
        since, until = (time[events[name].to_numpy(int)[event]] for name in ("start", "end"))
        return positions.at(which, until, time) - positions.at(which, since, time)

    # Any one image may be poor or have gaps, so a pool's transects share its denoised move, and
    # keep only how they differ. Sparse surveys are all that is known, and count as they are.
    transect, dense = coast.transect[station], is_dense(signal, measures.surveys, measures.units)
    pooled, own = moved(signal, pool, event), moved(measures.positions, transect, event[member])
    shared_noise = dense[pool] * (np.bincount(member, own, len(pool)) / pools.counts[pool] - pooled)
    kind = events["type"].to_numpy(int)
    sign = np.select([kind == REST_TYPE, kind == SHORE_TYPES.index("advance")], [np.nan, 1], -1)
    sign, event = sign[event][member], event[member]
    own = sign * (own - shared_noise[member])

    # A move ends at the outermost transects that took part in it. One in doubt takes part in none,
    # and where it lies between others it counts as their mean.
    is_sound = ~(measures.is_withheld[transect] & by_default)
    takes_part = ~(own < TAKES_PART * np.abs(pooled[member])) & is_sound
    sound = pd.Series(own).where(takes_part).groupby(event).transform("mean")
    own = np.where(is_sound, own, sound.fillna(0 * pd.Series(own)))
    first, last = bounds(changes(event))
    # A sparse transect that lacks one of the two surveys cannot show where the move ends.
    is_seen = np.ones(len(station), bool)
    for name in ("start", "end"):
        moment = time[events[name].to_numpy(int)[event]]
        around = measures.positions.around(transect, moment, time)
        is_seen &= (time[measures.positions.line[around,]] == moment).any(axis=0)
    is_seen |= dense[pool[member]] | np.isnan(sign)
    takes_part &= is_seen | ~any_in_group(takes_part & is_seen, changes(event))
    so_far = running_sums(1.0 * takes_part, changes(event))
    in_all = np.repeat(so_far[last], last - first + 1)
    is_within = (so_far > 0) & (so_far - takes_part < in_all)

    breadth = np.maximum(
        1 / FEWEST_STATIONS, coast.width / (NARROWEST_GRAINS * measures.scatter.grain)
    )
    breadth = np.bincount(event, takes_part * (breadth[station] if by_default else 1), len(events))
    whole = coast.stretches.counts[coast.stretches.stretch[station[first]]]
    is_told = (breadth >= REACHED_SHARE) | (so_far[last] >= whole)
    is_told &= ~(np.bincount(event, own * is_within, len(events)) <= 0)
    stations = pd.DataFrame({"event": events.index[event], "station": station, "moved": own})
    return _within_records(events[is_told], stations[is_within & is_told[event]], measures)


def _within_records(
    events: pd.DataFrame, stations: pd.DataFrame, measures: Measures
) -> ShoreEvents:
    """The events, cut to the time in which their own stations were surveyed.

    A pool's record may be longer, by the dates of its stations that took no part.
    """
    positions, date = measures.positions, measures.surveys.date
    transect, event = measures.coast.transect[stations["station"]], stations["event"].to_numpy()
    first, opening = positions.first[transect], np.flatnonzero(changes(event))
    earliest = np.minimum.reduceat(positions.line[first], opening)
    latest = np.maximum.reduceat(positions.line[first + positions.counts[transect] - 1], opening)
    start, end, trigger = (events[name].to_numpy() for name in ("start", "end", "trigger"))
    start, end = np.maximum(start, earliest), np.minimum(end, latest)
    trigger = np.where((start < trigger) & (trigger <= end), trigger, end)
    events = events.assign(start=start, end=end, trigger=trigger)[date[start] < date[end]]
    return ShoreEvents(events, stations[np.isin(event, events.index)])

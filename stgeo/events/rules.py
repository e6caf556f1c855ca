"""The event rules: which steps count, what they add up to, and which stretches are events."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..units import Units
from .channels import REACH, Channel, Gauge, channels_of, column, quantities_in, series_starts
from .defaults import default_limits
from .groups import any_in_group, bounds, changes, running_sums
from .quantities import FIRING_RULES, QUANTITIES
from .sums import NEW_SERIES, NOTHING, OPPOSITE_MOVE, REST, Moves, Restarts, find_restarts
from .thresholds import Limit, Thresholds


class Spans(NamedTuple):
    """Events as rows of the steps table."""

    first: np.ndarray
    last: np.ndarray
    trigger: np.ndarray


@dataclass(frozen=True)
class Tally:
    """What each firing rule has measured at each step that counts."""

    rows: np.ndarray
    gauges: dict[str, Gauge]
    sizes: dict[str, np.ndarray]
    restarts: Restarts

    def events(self) -> tuple[np.ndarray, Spans, np.ndarray]:
        """Which of `rows` lie in an event; the events; and the number of each one's rule."""
        hits = {rule: self.gauges[rule].reached_by(self.sizes[rule]) for rule in FIRING_RULES}
        covered = hits["delta"] | hits["rate"]
        joined = np.zeros(len(self.rows), bool)
        for rule in ("directed", "absolute"):
            # A sum that fires restarts only where its event ends, so the event is the whole sum.
            opens = getattr(self.restarts, rule)
            fired = any_in_group(hits[rule], opens)
            covered |= fired
            joined |= fired & ~opens
        touches = np.roll(covered, 1) & (np.diff(self.rows, prepend=0) == 1)
        joined |= touches & ~self.restarts.reversal
        rows = self.rows[covered]
        first, last = bounds(~joined[covered])
        fires = np.array([hit[covered] for hit in hits.values()])
        firing = np.flatnonzero(fires.any(axis=0))
        trigger = firing[np.searchsorted(firing, first)]
        return rows, Spans(rows[first], rows[last], rows[trigger]), fires[:, trigger].argmax(axis=0)


class Rulebook:
    """A run's thresholds, applied to its steps: to each quantity that they have the trends of."""

    def __init__(self, steps: pd.DataFrame, thresholds: Thresholds | None, units: Units) -> None:
        thresholds = thresholds or Thresholds()
        self.limits: dict[str, dict[str, Limit]]
        if thresholds.uses_defaults:
            self.limits, self.shortest_rest = default_limits(steps)
        else:
            self.limits = {key: thresholds.limits(key, units) for key in QUANTITIES}
            self.shortest_rest = np.full(len(steps), thresholds.shortest_rest(units), float)
        self.steps = steps
        self.to_crossing = thresholds.extent == "crossing"
        self.duration = column(steps, "duration")
        self.series = np.cumsum(series_starts(steps))
        self.channels = {
            key: channels_of(steps, quantity, self.limits[key])
            for key, quantity in quantities_in(steps).items()
        }
        self.counts = {key: list(map(self._counts, each)) for key, each in self.channels.items()}
        if "turn" in self.counts:
            # Travel that is noise has no heading to turn from.
            travels = self.channels["translation"][0].own.change != 0
            ignored = ~self.counts["translation"][0] & travels
            self.counts["turn"][0] &= ~(ignored | np.roll(ignored, 1))

    def can_fire(self, key: str) -> bool:
        return any(rule in self.limits[key] for rule in FIRING_RULES)

    def tallies(self, key: str) -> list[tuple[Channel, Tally]]:
        """The sums of each channel of a quantity."""
        any_counts = np.any(self.counts[key], axis=0)
        return [
            (channel, self._tally(channel, counts, opposed=any_counts & ~counts))
            for channel, counts in zip(self.channels[key], self.counts[key], strict=True)
        ]

    def rests(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The steps in which nothing changes, which of them open a rest, and its length so far."""
        changed = np.any([each for counts in self.counts.values() for each in counts], axis=0)
        # All quantities but the first may be unknown for a still object: a circle has no rotation.
        failed = np.isnan(next(iter(self.channels.values()))[0].own.change)
        rows = np.flatnonzero(~changed & ~failed)
        opens = changes(rows - np.arange(len(rows))) | changes(self.series[rows])
        return rows, opens, running_sums(self.duration[rows], opens)

    def immutable_spans(self) -> Spans:
        rows, opens, lasted = self.rests()
        long_enough = lasted >= REACH * self.shortest_rest[rows]  # never, where it is unset (NaN)
        first, last = bounds(opens)
        trigger = long_enough & (opens | ~np.roll(long_enough, 1))
        return Spans(rows[first[long_enough[last]]], rows[last[long_enough[last]]], rows[trigger])

    def _counts(self, channel: Channel) -> np.ndarray:
        """True at the steps whose change is more than noise."""
        counts = np.abs(channel.own.change) > 0
        rows = np.flatnonzero(counts)
        noise = channel.gauges["noise"][rows]
        loud = noise.reached_by(noise.size(noise.change))
        if not self.to_crossing and loud.any() and not loud.all():
            loud = any_in_group(loud, self._run_starts(channel, counts))
        counts[rows] = loud
        return counts

    def _run_starts(self, channel: Channel, moves: np.ndarray) -> np.ndarray:
        """Which of the moves open an unbroken run in one direction."""
        before, change = self._before(channel, moves), channel.own.change[moves]
        if not np.iscomplexobj(change):
            return (before != NOTHING) | changes(change > 0)
        unused = np.zeros(len(change))
        before[before != NOTHING] = NEW_SERIES
        runs = Moves(before, change, channel.slack[moves], unused, unused, unused, unused > 0)
        return find_restarts(runs).reversal

    def _before(self, channel: Channel, counts: np.ndarray) -> np.ndarray:
        """What lies before each step that counts. An unknown step is no rest."""
        rests = np.cumsum(~counts & ~np.isnan(channel.own.change))
        return np.where(changes(self.series[counts]), NEW_SERIES, REST * changes(rests[counts]))

    def _tally(self, channel: Channel, counts: np.ndarray, opposed: np.ndarray) -> Tally:
        rows = np.flatnonzero(counts)
        gauges = {rule: channel.gauges[rule][rows] for rule in FIRING_RULES}
        each = {rule: gauge.size(gauge.change) for rule, gauge in gauges.items()}
        each["rate"] /= self.duration[rows]
        before = self._before(channel, counts)
        before = np.maximum(before, OPPOSITE_MOVE * changes(np.cumsum(opposed)[rows]))
        if self.to_crossing:
            before = np.maximum(before, REST)  # every step is then a place for an event to end
        directed, absolute = gauges["directed"], gauges["absolute"]
        alone = gauges["delta"].reached_by(each["delta"]) | gauges["rate"].reached_by(each["rate"])
        restarts = find_restarts(
            Moves(
                before=before,
                change=directed.change,
                slack=channel.slack[rows],
                size=each["absolute"],
                directed=directed.needed(),
                absolute=absolute.limit * REACH,
                fires_alone=alone,
            )
        )
        sums = {
            "directed": directed.size(running_sums(directed.change, restarts.directed)),
            "absolute": running_sums(each["absolute"], restarts.absolute),
        }
        return Tally(rows, gauges, each | sums, restarts)

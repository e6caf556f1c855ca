"""The event rules: which steps count, what they add up to, and which stretches are events."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..config.units import Units
from ..core.arrays import rows_from, summed
from ..core.groups import EventRows, any_in_group, bounds, changes, running_sums
from ..measure.doubts import has_doubt
from ..measure.suspects import as_trusted
from .channels import (
    REACHED_SHARE,
    Channel,
    Gauge,
    area_before,
    at_last_step,
    channels_of,
    column,
    log_factor,
    quantities_in,
    series_starts,
)
from .defaults import default_limits, shortest_rests, told_once
from .movements import SureSteps, jump_edges, movement_starts
from .quantities import FIRING_RULES, QUANTITIES, RESTS
from .rests import Observed, Rests, area_and_place, is_traveller, kept_still
from .softness import Softness
from .sums import NEW_SERIES, NOTHING, OPPOSITE_MOVE, REST, Moves, Restarts, find_restarts
from .thresholds import Limit, Thresholds

if TYPE_CHECKING:
    from ..measure.ends import Ends

# A sum of fronts can overstate what its first and last outline show. It is checked against them,
# and corrected, at most this many times.
CORRECTIONS = 4


@dataclass(frozen=True)
class Tally:
    """What each firing rule has measured at each step that counts."""

    rows: np.ndarray  # the steps whose change is more than noise
    gauges: dict[str, Gauge]  # by rule
    sizes: dict[str, np.ndarray]  # by rule, what it compares with its threshold
    restarts: Restarts

    def events(self) -> tuple[np.ndarray, EventRows, np.ndarray]:
        """The steps that lie in an event, the events, and each one's place in `FIRING_RULES`."""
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
        return (
            rows,
            EventRows(rows[first], rows[last], rows[trigger]),
            fires[:, trigger].argmax(axis=0),
        )

    def sums_that_fire(self) -> EventRows:
        """The events that `directed` fired on several steps, of which the last was not enough."""
        _, spans, rules = self.events()
        gauge = self.gauges["directed"][np.searchsorted(self.rows, spans.trigger)]
        is_sum = (rules == FIRING_RULES.index("directed")) & (spans.trigger > spans.first)
        is_sum &= ~gauge.reached_by(gauge.size(gauge.change))
        return EventRows(*(each[is_sum] for each in spans))


class Rulebook:
    """A run's thresholds, applied to each quantity whose trends are in a table of steps.

    With `ends`, a `directed` sum fires only once its first and last outline show as much.
    `observed` is what must keep still during a rest. By default that is an object's area and place.
    """

    def __init__(
        self,
        steps: pd.DataFrame,
        thresholds: Thresholds | None,
        units: Units,
        ends: "Ends | None" = None,
        observed: list[Observed] | None = None,
    ) -> None:
        thresholds = thresholds or Thresholds()
        self.ends, self.by_default = ends, thresholds.uses_defaults
        steps = pd.DataFrame(steps)  # A layer is slower to take columns from.
        self.steps = steps = as_trusted(steps) if self.by_default else steps
        self.observed = area_and_place(steps) if observed is None else observed
        exchanged = ends.exchanged(steps) if ends else np.full(len(steps), np.nan)
        self.regrouped = np.isfinite(exchanged)
        self.limits: dict[str, dict[str, Limit]]
        self.softness = Softness.of(steps) if self.by_default else Softness.none(steps)
        if self.by_default:
            self.limits = default_limits(steps, self.softness)
            self.shortest = dict.fromkeys(RESTS, shortest_rests(steps))
            steps = told_once(steps, exchanged, self.softness)
        else:
            self.limits = {key: thresholds.limits(key, units) for key in QUANTITIES}
            given = thresholds.shortest_rests(units)
            self.shortest = {key: np.full(len(steps), given.get(key, np.nan)) for key in RESTS}
        self.to_crossing = thresholds.extent == "crossing"
        self.duration = column(steps, "duration")
        self.series = np.cumsum(series_starts(steps))
        self.channels = {
            key: channels_of(steps, quantity, self.limits[key])
            for key, quantity in quantities_in(steps).items()
        }
        self.counts = {key: list(map(self._counts, each)) for key, each in self.channels.items()}
        if "turn" in self.counts:
            # Travel that the user calls noise has no heading, so nothing turns to or from it.
            travels = self.channels["translation"][0].own.change != 0
            ignored = ~self.counts["translation"][0] & travels
            self.counts["turn"][0] &= ~(ignored | np.roll(ignored, 1))
        self.rests = {key: self._rests(key) for key in RESTS}

    def can_fire(self, key: str) -> bool:
        """Whether any threshold that can start an event is set for this quantity."""
        return any(rule in self.limits.get(key, ()) for rule in FIRING_RULES)

    def tallies(self, key: str) -> list[tuple[Channel, Tally]]:
        """The sums of each channel of a quantity."""
        breaks = np.zeros(len(self.steps), bool)
        if self.by_default:
            # What has been told as rest is no part of a change.
            for name in RESTS if key == "translation" else ["immutability"]:
                breaks[self.rests[name].spans().first] = True
            # Nor is a leap to what seems another object, since no change can be measured across it.
            if key in ("area", "front") and "trend_area" in self.steps:
                breaks |= np.isnan(column(self.steps, "trend_area"))
            elif key == "rotation":
                breaks |= has_doubt(self.steps, "spin")
        if key != "area" and QUANTITIES[key].measures:
            breaks |= self.regrouped
        channels, counted = self.channels[key], self.counts[key]
        stops = [breaks | self._ended(key, *each) for each in zip(channels, counted, strict=True)]
        tallies = list(map(self._tally, channels, counted, stops))
        for _ in range(CORRECTIONS if self.ends and QUANTITIES[key].measures else 0):
            sums = [tally.sums_that_fire() for tally in tallies]
            shown = self.shown(key, [(each.first, each.trigger) for each in sums])
            cut = list(map(self._cut_down, channels, tallies, sums, shown))
            if all(each is None for each in cut):
                break
            for index, channel in enumerate(cut):
                if channel is not None:
                    tallies[index] = self._tally(channel, counted[index], stops[index])
        return list(zip(channels, tallies, strict=True))

    def _ended(self, key: str, channel: Channel, counts: np.ndarray) -> np.ndarray:
        """The steps at which a jump, or a front's move the other way, ends a change."""
        if not self.by_default:
            return np.any(self.counts[key], axis=0) & ~counts
        gauge = channel.gauges["directed"]
        needed, change = gauge.needed(), np.where(counts, gauge.change, 0)
        ended = np.zeros(len(change), bool)
        if QUANTITIES[key].errors:  # Turns and deformation have no pace that could jump.
            ended = jump_edges(change, needed, self.duration, self.series)
        for other, moves in zip(self.channels[key], self.counts[key], strict=True):
            if other is not channel:
                back = np.where(moves & ~counts, other.own.change, 0)
                ended |= (back > 0) & (running_sums(back, counts | changes(self.series)) >= needed)
                # A step in which the other front went that much farther belongs to neither side.
                outdone = moves & counts & (other.own.change - gauge.change >= needed)
                ended |= outdone | np.roll(outdone, 1)
        return ended

    def shown(
        self, key: str, runs: list[tuple[np.ndarray, np.ndarray]]
    ) -> list[dict[str, np.ndarray]]:
        """What the outlines at the two ends of runs of steps show, as the fields of one step.

        `runs` has the first and the last steps for each channel, and all are measured in one batch.
        There are no fields where a quantity's steps simply add up.
        """
        (first, last), measures = np.hstack(runs), QUANTITIES[key].measures
        if self.ends is None or not measures:
            shown = {}
        elif key == "area":  # The steps' own changes leave out what split off or merged in.
            shown = {"d_area": summed(column(self.steps, "d_area"), first, last)}
        else:
            outline = self.steps["outline"].to_numpy()
            shown = self.ends.between(outline[first], outline[last], measures[0])
        edges = np.cumsum([0, *(len(each[0]) for each in runs)])
        return [
            {name: shown[name][start:stop] for name in shown} for start, stop in pairwise(edges)
        ]

    def gauged(self, channel: Channel, amounts: np.ndarray, first: np.ndarray) -> np.ndarray:
        """The amounts of runs that begin at the steps `first`, in the terms of `directed`."""
        is_share = channel.own.kind == "area" and channel.gauges["directed"].compounds
        return log_factor(amounts, area_before(self.steps)[first]) if is_share else amounts

    def _cut_down(
        self, channel: Channel, tally: Tally, sums: EventRows, shown: dict[str, np.ndarray]
    ) -> Channel | None:
        """The channel, with the `sums` cut down that fired on more than their ends have `shown`.

        It is None if there are no such sums.
        """
        (first, _, trigger), counted = sums, tally.gauges["directed"]
        at_trigger = np.searchsorted(tally.rows, trigger)
        claimed = running_sums(counted.change, tally.restarts.directed)[at_trigger]
        actual = self.gauged(channel, shown[str(channel.measure)], first)
        share = np.maximum(np.nan_to_num(actual / claimed, nan=1), 1e-9)
        short = ~counted[at_trigger].reached_by(counted.size(claimed * share))
        if not short.any():
            return None
        gauge, lengths = channel.gauges["directed"], (trigger - first + 1)[short]
        change = gauge.change.copy()
        change[tally.rows] = counted.change
        change[rows_from(first[short], lengths)] *= np.repeat(share[short], lengths)
        return replace(channel, gauges=channel.gauges | {"directed": replace(gauge, change=change)})

    def _rests(self, key: str) -> Rests:
        """The runs of steps that make `immutability`, or a `stop`."""
        # Only the first quantity must be known, since a circle at rest has no known rotation.
        first = next(iter(self.channels.values()))[0].own.change
        if key == "immutability":
            busy = np.any([each for counts in self.counts.values() for each in counts], axis=0)
            if self.by_default:
                # A change that the defaults leave untold is still no rest.
                for name in {"trend_rot", "trend_adv", "trend_ret"}.intersection(self.steps):
                    busy |= np.abs(column(self.steps, name)) > 0
        elif "translation" in self.counts:
            travels = self.counts["translation"][0]
            # Like a traveller, a soft object is known by all of its history.
            is_soft = at_last_step(self.steps, self.softness.is_soft)
            has_halted = kept_still(~travels & self.softness.has_left, self.series, self.observed)
            busy = travels | ~is_traveller(self.steps, np.where(travels, first, 0))
            busy |= is_soft & ~has_halted
        else:
            busy = np.ones(len(first), bool)
        quiet = ~busy & ~np.isnan(first)
        # A user who sets `noise` has said how much change is rest.
        if key == "immutability" and not any("noise" in rules for rules in self.limits.values()):
            quiet &= ~self.regrouped & ~has_doubt(self.steps)
            quiet = kept_still(quiet, self.series, self.observed)
        return Rests.of(quiet, self.series, self.duration, self.shortest[key], self.by_default)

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
        """What each rule measures at the steps that count. The `opposed` steps end any sum."""
        rows = np.flatnonzero(counts)
        # The rules that are not set share one gauge, whose rows are then taken only once.
        counted = {gauge: gauge[rows] for gauge in {channel.gauges[r] for r in FIRING_RULES}}
        gauges = {rule: counted[channel.gauges[rule]] for rule in FIRING_RULES}
        each = {rule: gauge.size(gauge.change) for rule, gauge in gauges.items()}
        each["rate"] /= self.duration[rows]
        before = self._before(channel, counts)
        before = np.maximum(before, OPPOSITE_MOVE * changes(np.cumsum(opposed)[rows]))
        if self.to_crossing:
            before = np.maximum(before, REST)  # every step is then a place for an event to end
        directed, absolute = gauges["directed"], gauges["absolute"]
        alone = gauges["delta"].reached_by(each["delta"]) | gauges["rate"].reached_by(each["rate"])
        slack, needed = channel.slack[rows], directed.needed()
        if self.by_default:
            course = SureSteps(before, directed.change, slack, needed, *self._times(channel, rows))
            restarts = Restarts(*[movement_starts(course)] * 3)
        else:
            most = absolute.limit * REACHED_SHARE
            moves = Moves(before, directed.change, slack, each["absolute"], needed, most, alone)
            restarts = find_restarts(moves)
        sums = {
            "directed": directed.size(running_sums(directed.change, restarts.directed)),
            "absolute": running_sums(each["absolute"], restarts.absolute),
        }
        return Tally(rows, gauges, each | sums, restarts)

    def _times(self, channel: Channel, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """When these steps began, and when a pause after each would have become a rest.

        The clock stands still during a step whose change is unknown, since that is no pause.
        """
        duration = np.where(np.isnan(channel.own.change), 0, self.duration)
        ended = running_sums(duration, changes(self.series))[rows]
        shortest = np.roll(self.shortest["immutability"], -1)[rows]
        return ended - duration[rows], ended + REACHED_SHARE * shortest

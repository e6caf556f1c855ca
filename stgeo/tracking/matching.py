"""Finds the links: propose pairs, examine the doubtful, assign, learn from the result, and again.

All dates are solved together. Most pairs are settled by the rings' correlation in microseconds,
and only outlines that it leaves in doubt pay for a wider search, overlap and a registered fit.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..measure.ground import Ground
from ..runner import Runner, chunks
from .assignment import assign, ends, lead
from .habits import Habits
from .likeness import Shapes, ground_in_common, registered_mismatch
from .sightings import ROUNDING, Limits, Sightings, levels_for, nearest_later

STAGE = "Tracking"
ROUNDS = 3
# How many of the nearest outlines are tried first, how many next, and how many that look alike.
NEAREST, NEARBY, ALIKE = 4, 24, 4
# Pairs kept for each outline from one search, and those of them that are registered.
KEPT, REGISTERED = 4, 2
# Outlines searched for at once.
BATCH = 20_000
# A pair with this score and this lead over every rival needs no further look.
SURE, CLEAR = 5.0, 3.0
# Nothing that is yet to be learnt makes up for this lead.
BEATEN = -10.0
# No registered fit lifts a pair from below this score, nor does it teach the first habits.
HOPELESS, PLAUSIBLE = -7.0, -2.0
# Outlines with a link look for a better one this many usual steps ahead, and at least dates.
RIVAL_STEPS, RIVAL_DATES = 2.2, 2
# In the sum of two radii: few outlines are so long as to overlap from farther apart.
TOUCHING = 2.0
# Limits are derived from the links with this score before any habit is known: as multiples of the
# fastest, and of the usual step, so that two dates may be missed.
LIKELY = 1.5
SPEED_MARGIN, GAP_MARGIN = 3.0, 3.5


def match(
    seen: Sightings, shapes: Shapes, ground: Ground, given: Limits, runner: Runner
) -> tuple[pd.DataFrame, Limits]:
    """Links with a source, target, score and lead; and the limits, derived where not given."""
    search = _Search(Habits.unknown(seen, shapes), ground, given, runner)
    pairs = search.proposed(*np.empty((2, 0), int))
    for turn in range(ROUNDS):
        pairs = search.extended(pairs, turn)
        if turn == 0:
            links = assign(pairs.assign(score=pairs["score"] - PLAUSIBLE))
            search = replace(search, limits=_derived(seen, pairs.loc[links.index], given))
        else:
            links = assign(_ranked(pairs))
        if turn < ROUNDS - 1:
            search = replace(search, habits=search.habits.learnt(links))
            pairs = search.scored(pairs)
    return links, search.limits


def _derived(seen: Sightings, links: pd.DataFrame, given: Limits) -> Limits:
    if links.empty:
        return given
    source, target = ends(links)
    duration = seen.time[target] - seen.time[source]
    # With a radius to spare, so that among things that keep still one may yet shift.
    speed = (seen.distance(source, target) + seen.radius[target]) / duration
    is_likely = (links["score"] >= min(LIKELY, links["score"].median())).to_numpy()
    # However late, a date at which most outlines of an earlier one are found again is a revisit.
    visit = pd.DataFrame({"left": seen.date[source], "came": seen.date[target]})[is_likely]
    found_again = visit.groupby(["left", "came"])["left"].transform("size").to_numpy()
    is_revisit = 2 * found_again > np.bincount(seen.date)[visit["left"]]
    gap = duration[is_likely][is_revisit].max(initial=GAP_MARGIN * np.median(duration[is_likely]))
    return Limits(
        given.speed if given.speed < inf else SPEED_MARGIN * speed[is_likely].max(),
        given.gap if given.gap < inf else gap,
    )


@dataclass(frozen=True)
class _Search:
    habits: Habits
    ground: Ground
    limits: Limits
    runner: Runner

    @property
    def seen(self) -> Sightings:
        return self.habits.seen

    def extended(self, pairs: pd.DataFrame, turn: int) -> pd.DataFrame:
        """With more pairs for the outlines that are in doubt, at ever later dates."""
        seen, habits = self.seen, self.habits
        levels = levels_for(self._dates_within(self.limits.gap))
        patience = np.maximum(self._dates_within(RIVAL_STEPS * habits.interval), RIVAL_DATES)
        traits = np.column_stack([np.log(seen.radius), habits.shapes.traits])
        for level, with_time in enumerate(levels):
            self.runner.report((turn + level / len(levels)) / ROUNDS, STAGE)
            is_done = np.ones(len(seen), bool)
            is_done[with_time] = False
            for count in (NEAREST, NEARBY) if level == 0 else (NEARBY,):
                pairs = _ranked(pairs)
                is_late = patience[pairs["source"]] <= (1 << level) // 2
                taken = pairs[_is_settled(pairs) | (is_late & (pairs["lead"] > 0))]
                is_open = self._untouched(taken)
                sources, targets = np.flatnonzero(is_open[0] & ~is_done), np.flatnonzero(is_open[1])
                searches = [
                    (habits.expected(sources, min(level + 1, 2)), seen.centre[targets], count)
                ]
                if count == NEARBY:
                    searches.append((traits[sources], traits[targets], ALIKE))
                found = [self._found(sources, targets, level, *search) for search in searches]
                pairs = pd.concat([pairs, *found], ignore_index=True)
                pairs = pairs.drop_duplicates(["source", "target"], ignore_index=True)
            pairs = self._with_overlaps(_ranked(pairs))
        return self._with_fits(_ranked(pairs))

    def _dates_within(self, duration: np.ndarray | float) -> np.ndarray:
        seen = self.seen
        last = np.searchsorted(seen.time, seen.time + duration * (1 + ROUNDING), "right") - 1
        return seen.date[last] - seen.date

    def _untouched(self, pairs: pd.DataFrame) -> np.ndarray:
        """Which outlines are none of the sources of `pairs`, and which none of the targets."""
        is_open = np.ones((2, len(self.seen)), bool)
        is_open[0, pairs["source"]] = is_open[1, pairs["target"]] = False
        return is_open

    def _found(
        self,
        sources: np.ndarray,
        targets: np.ndarray,
        level: int,
        points: np.ndarray,
        others: np.ndarray,
        count: int,
    ) -> pd.DataFrame:
        """The best few pairs of each source among its nearest targets."""
        date, found = self.seen.date, [self.proposed(sources[:0], targets[:0])]
        for start in range(0, len(sources), BATCH):
            rows = slice(start, start + BATCH)
            dates = date[sources[rows]]
            blocks = date[targets] >> level
            later = slice(*np.searchsorted(blocks, (dates[[0, -1]] >> level) + np.array([1, 2])))
            these, those = nearest_later(
                points[rows], dates, others[later], date[targets[later]], level, count
            )
            pairs = self.proposed(sources[rows][these], targets[later][those])
            found.append(pairs[(_rank(pairs, "source") < KEPT) | self._may_touch(pairs)])
        return pd.concat(found)

    def proposed(self, source: np.ndarray, target: np.ndarray) -> pd.DataFrame:
        shape = self.habits.shapes.evidence(source, target)
        pairs = {"source": source, "target": target, "shape": shape}
        return self.scored(pd.DataFrame(pairs).assign(overlap=np.nan, registered=False))

    def scored(self, pairs: pd.DataFrame) -> pd.DataFrame:
        pairs = pairs[self.limits.allow(self.seen, *ends(pairs))]
        return pairs.assign(score=self.habits.score(pairs))

    def _may_touch(self, pairs: pd.DataFrame) -> np.ndarray:
        seen, (source, target) = self.seen, ends(pairs)
        return seen.distance(source, target) < TOUCHING * (
            seen.radius[source] + seen.radius[target]
        )

    def _with_overlaps(self, pairs: pd.DataFrame) -> pd.DataFrame:
        doubtful = self._doubtful(pairs)
        doubtful = doubtful[doubtful["overlap"].isna() & self._may_touch(doubtful)]
        return self._updated(pairs, doubtful, overlap=self._measured(ground_in_common, doubtful))

    def _with_fits(self, pairs: pd.DataFrame) -> pd.DataFrame:
        doubtful = self._doubtful(pairs)
        is_likely = np.minimum(_rank(doubtful, "source"), _rank(doubtful, "target")) < REGISTERED
        doubtful = doubtful[is_likely & ~doubtful["registered"] & (doubtful["score"] > HOPELESS)]
        mismatch = self._measured(registered_mismatch, doubtful)
        shape = np.maximum(
            doubtful["shape"], self.habits.shapes.evidence(*ends(doubtful), mismatch)
        )
        return self._updated(pairs, doubtful, shape=shape, registered=True)

    def _updated(self, pairs: pd.DataFrame, some: pd.DataFrame, **evidence: Any) -> pd.DataFrame:
        return pd.concat([pairs.drop(some.index), self.scored(some.assign(**evidence))])

    def _doubtful(self, pairs: pd.DataFrame) -> pd.DataFrame:
        is_open, (source, target) = self._untouched(pairs[_is_settled(pairs)]), ends(pairs)
        return pairs[is_open[0, source] & is_open[1, target]]

    def _measured(self, measure: Callable[..., np.ndarray], pairs: pd.DataFrame) -> np.ndarray:
        sources, targets = (self.seen.geometry[pairs[end]] for end in ("source", "target"))
        vertices = shapely.get_num_coordinates(sources) + shapely.get_num_coordinates(targets)
        if pairs.empty:
            return np.empty(0)
        tasks = [(sources[rows], targets[rows], self.ground) for rows in chunks(vertices)]
        return np.concatenate(self.runner.map(measure, tasks, "Comparing shapes"))


def _ranked(pairs: pd.DataFrame) -> pd.DataFrame:
    """With each pair's `lead`, and without those that a sure rival has left far behind."""
    pairs = pairs.assign(lead=lead(pairs))
    return pairs[(pairs["lead"] > BEATEN) | (pairs["score"] - pairs["lead"] < SURE)]


def _is_settled(pairs: pd.DataFrame) -> pd.Series:
    return (pairs["score"] >= SURE) & (pairs["lead"] >= CLEAR)


def _rank(pairs: pd.DataFrame, end: str) -> np.ndarray:
    """Each pair's place, from 0, among those with the same outline at this end."""
    return pairs.groupby(end)["score"].rank(method="first", ascending=False).to_numpy() - 1

"""Gating: finds the pairs of outlines that are worth scoring, and examines the doubtful ones.

Most pairs are settled by the rings' correlation in microseconds, and only outlines that it leaves
in doubt pay for a wider search, overlap and a registered fit.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

import numpy as np
import shapely

from ..core.arrays import groups
from ..core.chunks import chunks
from ..core.memo import Values
from ..core.runner import Runner
from ..geometry.projection import Ground
from ..geometry.scanlines import ground_in_common
from ..presence.detections import TIME_ROUNDING, Detections, Limits, levels_for, nearest_later
from .descriptors import RECOGNISED, registered_mismatch
from .limits import leeway
from .motion_model import SINGLE_STEP, SURE_LINK, MotionModel
from .pairs import Pairings

STAGE = "Tracking"
# The candidates of an outline: first its few nearest, and then, if it is still in doubt, more of
# the nearest (many more in a wide search) and a few that look most like it.
FIRST_CANDIDATES, NEAR_CANDIDATES, MORE_CANDIDATES, LOOKALIKES = 4, 8, 24, 4
# If under this share of links keep their shapes, no search is wide.
FEW_RIGID = 1 / 3
# One search keeps this many pairs for each outline, and the best of those may be registered.
KEPT_PAIRS, REGISTERED_PAIRS = 4, 2
# Outlines searched for at once, which bounds the memory of their candidates.
SEARCHED_OUTLINES = 10_000
# Levels searched before the outlines in doubt are counted again. Each count has a fixed cost.
LEVELS_AT_ONCE = 2
# A sure pair with this lead over every rival is examined no further.
CLEAR_LEAD = 3.0
# Registering is wasted on objects that change shape. So unless most leading pairs are recognised by
# shape, this many are registered as a trial, and the rest only if this share of the trial is.
TRIAL_PAIRS, TRIAL_SUCCESS = 20, 0.1
# As shares of the larger outline's area. A fit needs most of both boundaries, so the smaller must
# have the first. Unless it usually has the second, the objects are no bodies and need no trial.
FITTING_AREA, LASTING_AREA = 0.5, 0.8
# A pair this far behind a sure rival is dropped, since no later model would make up for it.
BEATEN_LEAD = -10.0
# Neither a registered fit nor a refined model lifts a pair from below this score.
HOPELESS_SCORE = -7.0
# An outline that has a link looks for a better one this many usual steps ahead, and at least this
# many dates.
RIVAL_STEPS, RIVAL_DATES = 2.2, 2


@dataclass(frozen=True)
class Search:
    """The search for pairs under one `model`, within `limits`, of which the user set `given`."""

    model: MotionModel
    ground: Ground
    given: Limits
    limits: Limits
    runner: Runner

    @property
    def seen(self) -> Detections:
        return self.model.seen

    @cached_property
    def excused(self) -> np.ndarray:
        """The time for which each outline's place is hidden. Only a user's `max_gap` counts it."""
        return self.model.hidden * (self.given.gap == inf)

    @cached_property
    def patience(self) -> np.ndarray:
        """For each outline, how many dates ahead it looks for a better link than it has."""
        within = RIVAL_STEPS * self.model.interval + self.excused
        return self._dates_within(within).clip(RIVAL_DATES)

    @cached_property
    def traits(self) -> np.ndarray:
        """Each outline as a point, such that those of like size and shape lie close."""
        return np.column_stack([np.log(self.seen.radius), self.model.shapes.invariants])

    def extended(self, pairs: Pairings) -> Pairings:
        """The pairs of an earlier search, with more for the outlines that are in doubt.

        Each level of the search looks twice as many dates ahead as the last: see `nearest_later`.
        """
        pairs = self._rescored(pairs)
        reaching = levels_for(self._dates_within(self.limits.gap + self.excused))
        levels = np.arange(len(reaching))
        if not len(pairs):
            # No overlap is measured yet, which could settle a stranger before the shapes are seen.
            pairs = self._searched(pairs, reaching, levels[:1], FIRST_CANDIDATES)
        for some in groups(levels // LEVELS_AT_ONCE):
            # Only its shape can tell an object among many, and far dates are only sampled until a
            # limit on gaps is known.
            is_wide = self.model.rigid_share > FEW_RIGID and (self.limits.gap < inf or 0 in some)
            count = MORE_CANDIDATES if is_wide else NEAR_CANDIDATES
            pairs = _pruned(self._with_overlaps(self._searched(pairs, reaching, some, count)))
        return _pruned(self._with_fits(pairs))

    def reviewed(self, pairs: Pairings) -> Pairings:
        """The pairs of an earlier search that have a chance, with no new ones."""
        return self._with_overlaps(self._rescored(pairs[pairs.score > HOPELESS_SCORE]))

    def _searched(
        self, pairs: Pairings, reaching: list[np.ndarray], levels: np.ndarray, count: int
    ) -> Pairings:
        """The pairs, with the best few that each outline in doubt finds at these levels.

        `reaching` has, for each level, the outlines that the limit on gaps lets look so far.
        """
        seeks, is_free = self._unsettled(pairs)
        is_open = self._untouched(pairs, pairs.lead > 0)[0]
        asking = np.zeros((len(levels), len(self.seen)), bool)
        for row, level in zip(asking, levels, strict=True):
            row[reaching[level]] = (seeks & self._looks_at(level, is_open))[reaching[level]]
        sources, targets, found = np.flatnonzero(asking.any(axis=0)), np.flatnonzero(is_free), []
        for start in range(0, len(sources), SEARCHED_OUTLINES):
            self.runner.report(start / len(sources), STAGE)
            some = sources[start : start + SEARCHED_OUTLINES]
            candidates = [
                each
                for level, asks in zip(levels, asking[:, some], strict=True)
                for each in self._candidates(some[asks], targets, level, count)
            ]
            found += [self._best_new(candidates, pairs)] if candidates else []
        return Pairings.concat([pairs, *found]) if any(map(len, found)) else pairs

    def _unsettled(self, pairs: Pairings) -> np.ndarray:
        """Which outlines have no settled link out, and which none in.

        A settled link is sure, well ahead of every rival, and too short to have jumped over an
        outline of the same object.
        """
        sure = np.flatnonzero((pairs.score >= SURE_LINK) & (pairs.lead >= CLEAR_LEAD))
        source, target = pairs.source[sure], pairs.target[sure]
        skips = self.model.skips(source, target, SINGLE_STEP * self.model.interval[source])
        return self._untouched(pairs, sure[~skips])

    def _looks_at(self, level: int, is_open: np.ndarray) -> np.ndarray:
        """Which outlines have reason to look as far as this level. `is_open` ones have no link."""
        seen = self.seen
        looks = is_open | (self.patience > (1 << level) // 2)
        if level >= RIVAL_DATES:
            # A speck cannot be recognised after several dates, unless it was hidden meanwhile.
            looks &= ~seen.is_speck | (self.model.hidden > 0)
            if self.limits.gap == inf:
                # No limit on gaps is known yet. So a date's search ends once most of its outlines
                # have a partner, which shows that its ground was imaged again.
                looks &= (2 * np.bincount(seen.date, is_open) >= np.bincount(seen.date))[seen.date]
        return looks

    def _dates_within(self, duration: np.ndarray | float) -> np.ndarray:
        """For each outline, how many later dates lie within this duration."""
        seen = self.seen
        last = np.searchsorted(seen.time, seen.time + duration * (1 + TIME_ROUNDING), "right") - 1
        return seen.date[last] - seen.date

    def _untouched(self, pairs: Pairings, chosen: np.ndarray) -> np.ndarray:
        """Which outlines are the source of none of the `chosen` pairs, and which the target."""
        is_open = np.ones((2, len(self.seen)), bool)
        is_open[0, pairs.source[chosen]] = is_open[1, pairs.target[chosen]] = False
        return is_open

    def _candidates(
        self, sources: np.ndarray, targets: np.ndarray, level: int, count: int
    ) -> Iterator[np.ndarray]:
        """Pairs as two rows: each source with its nearest targets, and then with the most alike."""
        if not len(sources):
            return
        date, traits = self.seen.date, self.traits
        blocks = (date[sources[[0, -1]]] >> level) + np.array([1, 2])
        targets = targets[slice(*np.searchsorted(date[targets] >> level, blocks))]
        if not len(targets):
            return
        searches = [(self.model.expected[sources], self.seen.centre[targets], count)]
        # Where a block has no more targets than are asked for, the nearest are all of them.
        if FIRST_CANDIDATES < count < np.bincount(date[targets] >> level).max(initial=0):
            searches.append((traits[sources], traits[targets], LOOKALIKES))
        for points, others, most in searches:
            these, those = nearest_later(points, date[sources], others, date[targets], level, most)
            yield np.array([sources[these], targets[those]])

    def _best_new(self, candidates: list[np.ndarray], known: Pairings) -> Pairings:
        """The few best pairs of each source in each list of candidates, but for the `known`."""
        source, target = np.hstack(candidates)
        search = np.repeat(np.arange(len(candidates)), [each.shape[1] for each in candidates])
        size = len(self.seen)
        keys, rows = np.unique(source * size + target, return_index=True)
        rows = rows[~np.isin(keys, known.keys(size), assume_unique=True)]
        if not len(rows := rows[self._allows(source[rows], target[rows])]):
            return Pairings.none()
        pairs = self._proposed(source[rows], target[rows])
        rank = pairs.rank(pairs.source + size * search[rows])
        return pairs[(rank < KEPT_PAIRS) | np.isnan(pairs.overlap)]

    def _proposed(self, source: np.ndarray, target: np.ndarray) -> Pairings:
        """These pairs, scored with only the quick evidence of shape."""
        shape, nothing = self.model.shapes.evidence(source, target), np.zeros(len(source))
        overlap = np.where(self.seen.shared_box(source, target) > 0, np.nan, 0)
        return self.model.scored(
            Pairings(source, target, shape, overlap, nothing > 0, nothing, nothing)
        )

    def _rescored(self, pairs: Pairings) -> Pairings:
        """The pairs of an earlier search that these limits allow, with this model's scores."""
        if not len(pairs):
            return pairs
        return _pruned(self.model.scored(pairs[self._allows(*pairs.ends)]))

    def _allows(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        # A derived speed limit allows for the shift that growth causes. The user's does not.
        slack = leeway(self.seen, source, target) * (self.given.speed == inf)
        return self.limits.allow(self.seen, source, target, slack, self.excused[source])

    def _with_overlaps(self, pairs: Pairings) -> Pairings:
        """The pairs, with the overlap measured for those that are in doubt and may touch."""
        rows = self._doubtful(pairs)
        if not len(rows := rows[np.isnan(pairs.overlap[rows])]):
            return pairs
        # A pair is not measured if no overlap of its boxes could make it a link.
        some = pairs[rows]
        smaller = self.seen.area[[*some.ends],].min(axis=0)
        most = np.minimum(self.seen.shared_box(*some.ends) / smaller, 1)
        best = self.model.with_form(replace(some, overlap=most)).score
        rows = rows[np.maximum(best, some.score) > 0]
        if not len(some := pairs[rows]):
            return pairs
        overlap = self._measured("overlaps", ground_in_common, some, self.seen.centre[some.source])
        return pairs.with_rows(rows, self.model.with_form(replace(some, overlap=overlap)))

    def _with_fits(self, pairs: Pairings) -> Pairings:
        """The pairs, with shape evidence from a registered fit where that could decide a link."""
        areas = self.seen.area[[*pairs.ends],]
        kept_area = areas.min(axis=0) / areas.max(axis=0)
        is_recognised, leads = pairs.shape > RECOGNISED, pairs.lead > 0
        may_deform = 2 * np.sum(is_recognised & leads) < leads.sum()
        if may_deform and leads.sum() > TRIAL_PAIRS and np.median(kept_area[leads]) < LASTING_AREA:
            return pairs
        rows = self._doubtful(pairs)
        some = pairs[rows := rows[pairs.score[rows] > HOPELESS_SCORE]]
        is_likely = np.minimum(some.rank(some.source), some.rank(some.target)) < REGISTERED_PAIRS
        # Among specks of a few cells, not even a perfect fit would tell anything.
        can_tell = self.model.shapes.evidence(*some.ends, 0) > RECOGNISED
        rows = rows[is_likely & can_tell & (kept_area[rows] > FITTING_AREA) & ~some.is_registered]
        # If the objects seem to change shape, a trial decides whether to register the rest.
        if may_deform and len(rows) > 2 * TRIAL_PAIRS:
            if pairs.is_registered.sum() < TRIAL_PAIRS / 2:
                trial = rows[~is_recognised[rows]]
                best = np.argsort(-pairs.score[trial], kind="stable")[:TRIAL_PAIRS]
                pairs = self._registered(pairs, trial[best])
            successes = pairs.shape[pairs.is_registered] > RECOGNISED
            if successes.sum() < TRIAL_SUCCESS * max(len(successes), 1):
                return pairs
        return self._registered(pairs, rows[~pairs.is_registered[rows]])

    def _registered(self, pairs: Pairings, rows: np.ndarray) -> Pairings:
        if not len(some := pairs[rows]):
            return pairs
        cell = np.maximum(self.seen.cell[some.source], self.seen.cell[some.target])
        corners = self.model.shapes.corners_of(*some.ends)
        mismatch = self._measured("matches", registered_mismatch, some, cell, corners)
        shape = self.model.shapes.evidence(*some.ends, mismatch).clip(some.shape)
        some = replace(some, shape=shape, is_registered=np.ones(len(some), bool))
        return pairs.with_rows(rows, self.model.with_form(some))

    def _doubtful(self, pairs: Pairings) -> np.ndarray:
        """The rows of the pairs of which neither outline has a settled link."""
        is_open = self._unsettled(pairs)
        return np.flatnonzero(is_open[0, pairs.source] & is_open[1, pairs.target])

    def _measured(
        self, name: str, measure: Callable[..., np.ndarray], pairs: Pairings, *along: np.ndarray
    ) -> np.ndarray:
        """`measure(sources, targets, ground, *along)` for each pair that the memo lacks."""
        inputs = [self.seen.geometry[pairs.source], self.seen.geometry[pairs.target], *along]

        def work(new: np.ndarray) -> Values:
            sources, targets, *rest = (each[new] for each in inputs)
            vertices = shapely.get_num_coordinates(sources) + shapely.get_num_coordinates(targets)
            tasks = [
                (sources[rows], targets[rows], self.ground, *(each[rows] for each in rest))
                for rows in chunks(vertices)
            ]
            return Values(np.concatenate(self.runner.map(measure, tasks, STAGE)))

        return self.runner.recall(name, inputs, work).value


def _pruned(pairs: Pairings) -> Pairings:
    """Without the unlikely pairs that a sure rival has far outdone."""
    has_sure_rival = pairs.score - pairs.lead >= SURE_LINK
    is_kept = (pairs.score > 0) | (pairs.lead > BEATEN_LEAD) | ~has_sure_rival
    return pairs if is_kept.all() else pairs[is_kept]

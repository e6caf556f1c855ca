"""The log odds that two outlines show one object.

The rival hypothesis is that one object ended and an unrelated one began (as in Reid 1979). Each
likelihood below is a ratio against that rival. `MotionModel.scored` gives this product:

    odds = prior * place * (carried + reshaped) * travel

==========  ============================  ======================================================
term        hypothesis                    prior or likelihood
==========  ============================  ======================================================
prior       The object survived.          s / (1 - s)^2, where s is the share of the outlines
                                          nearby that are found again
            It was missed in between.     (duration / usual interval) ^ -LATENESS_POWER
place       It kept its last velocity.    weight 1; Student's t about the predicted place
(a mixture) It had its next velocity.     weight 1; the same
            It drifted with neighbours.   weight 1; the same
            It stayed where it was.       STAYING_WEIGHT; the same, with its radius as the error
            It went anywhere.             ROAMING_WEIGHT; falls as the square of the distance
carried     It kept its size and, with    Cauchy in the log ratio of areas, times
            probability r, its shape.     r * (ratio of the shapes' match) + 1 - r
reshaped    It grew or shrank in place.   the share of overlap, against strangers' overlap;
                                          weight 1 - r * the share of links that travel
            It did so as it drifted.      the same, for discs carried by the neighbours' drift;
                                          weight (1 - r) * the share of links that travel
travel      It left its ground.           the share of links that do so, doubled and at most 1
            It met a stranger on its way. falls as the square of the ratio of areas, from
                                          UNLIKE_AREAS on, as far as links travel
==========  ============================  ======================================================

Beyond the `horizon`, an object may be anywhere in a region that grows as the square of the time.
So all that rests on its old place, or on a shape that does not last, fades by that factor.

A newcomer is not equally likely everywhere, so `against_replacement` doubts the links in a crowd,
and `against_recurrence` those across an absence.
An outline that is clipped may look smaller than it is, and of any shape, at no cost. A speck of a
few cells may be noise, so it has a prior of its own and says nothing of others' survival.
`learning.py` learns s, r, the velocities and the usual changes from the links so far.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from ..config.kinds import Kind
from ..presence.detections import Detections, length_of
from ..presence.likelihoods import (
    LATENESS_POWER,
    OUTLINE_SHIFT,
    containment_evidence,
    overhang_evidence,
)
from ..presence.views import Views
from .descriptors import RECOGNISED, Descriptors
from .pairs import Pairings

# The share of outlines that are seen again, unless the links around a place show that it is less.
SURVIVAL = 0.75
# The log odds of a sure link, which are about 150 to 1.
SURE_LINK = 5.0
# New objects turn up among the old, so even an empty scene has one within this many radii.
WIDEST_SPACING = 5.0
# The share of a predicted travel by which it may miss, however steady the drift has been.
LEAST_DRIFT_ERROR = 0.1
# The prior weights of staying put and of going anywhere. Each predicted velocity has a weight of 1.
STAYING_WEIGHT, ROAMING_WEIGHT = 0.3, 0.3
# An object that goes anywhere is as likely to end in each tenfold range of distance. This divisor
# makes that density sum to about 1 over two such ranges.
ROAMING_NORM = 10.0
# Objects are taken to keep their shapes if over this share of links do. Up to half of smooth
# outlines match by luck.
LASTING_SHAPES = 2 / 3
# The most log odds that a link loses for skipping dates.
MOST_LATENESS_COST = 4.0
# Where objects travel, a vast one passes over many small strangers. From this ratio of areas on,
# an outline in it is likelier one of those than the same object.
UNLIKE_AREAS = 10.0
# A link that spans more usual steps than this may have passed over a date.
SINGLE_STEP = 1.5
# The least prior weight of growing or shrinking in place. Even where all objects drift as bodies,
# one may run aground and crumble.
RESHAPING_WEIGHT = 0.2
# A body keeps the centres of others out of a disc of twice its radius, so of this many of its area.
EXCLUDED_AREAS = 4


@dataclass(frozen=True)
class MotionModel:
    """The parameters of the model. Arrays have an entry for each outline of `seen`.

    Velocities have three Earth-centred components, which are NaN where nothing is known.
    """

    seen: Detections
    shapes: Descriptors
    crowd: np.ndarray  # the nearest outlines of its date, itself first and -1s last
    spacing: np.ndarray  # the radius of the ground that each outline has to itself
    cover: np.ndarray  # the share of the ground around it that others cover
    arriving: np.ndarray  # the velocity of the link into each outline
    leaving: np.ndarray  # the velocity of the link out of each outline
    velocity_noise: float  # the usual difference between those two
    flow: np.ndarray  # the velocity of the neighbours
    scatter: np.ndarray  # the neighbours' usual difference from that flow
    interval: np.ndarray  # the usual time to the next image
    views: Views | None
    hidden: np.ndarray  # the time for which the next scenes do not show the outline's place
    kind: Kind
    travelling: float  # the share of links that lose ground on one side and gain on the other
    survival: np.ndarray  # two rows: the shares of its crowd that are seen again, and were before
    overall_survival: float = SURVIVAL  # the share of all outlines that are seen again
    size_change: float = 0.15  # the usual change of area in a step, as a log ratio
    rigid_share: float = 0.5  # the share of links that keep their shapes
    best_match: float = np.inf  # the most evidence that a shape gives
    horizon: float = np.inf  # the time for which its place tells an object from others
    speck_prior: float = 0.0  # the log odds that a speck is seen again

    @property
    def shapes_last(self) -> bool:
        return self.rigid_share > LASTING_SHAPES

    def survival_odds(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The log odds that an object goes on, against that it ends and another begins.

        One of the two dates may show more ground than the other, and many of its outlines then have
        no partner. So the higher of the two dates' shares counts.
        """
        return _odds_of_going_on(np.maximum(self.survival[0, source], self.survival[1, target]))

    @cached_property
    def expected(self) -> np.ndarray:
        """Where each outline should be after its usual interval."""
        velocity = np.where(np.isnan(self.arriving), self.flow, self.arriving)
        return self.seen.centre + np.nan_to_num(velocity) * self.interval[:, None]

    def scored(self, pairs: Pairings) -> Pairings:
        """The pairs with this model's log odds, whatever they had so far."""
        source, target = pairs.ends
        place = self._place(source, target, self._memory(source, target))
        return self.with_form(replace(pairs, placed=self._prior(source, target) + _log(place)))

    def with_form(self, pairs: Pairings) -> Pairings:
        """As `scored`, for pairs that this model has scored and whose shape or overlap is new."""
        source, target = pairs.ends
        growth, memory = self._growth(source, target), self._memory(source, target)
        form = self._carried(pairs, growth, memory) + memory * self._reshaped(pairs, growth)
        return replace(pairs, score=pairs.placed + _log(form * self._travel(pairs, growth)))

    def against_replacement(self, links: Pairings) -> np.ndarray:
        """The probability of each link, against that a new object began just where one ended.

        In a crowd of bodies that is where there is room. The place then says little, and the
        outlines themselves must tell.
        """
        if not len(links):
            return links.score
        source, target = links.ends
        crowding = self.rigid_share * np.minimum(EXCLUDED_AREAS * self.cover[target], 1)
        place = self._place(source, target, self._memory(source, target))
        replaced = crowding * place / (1 - SURVIVAL)
        # Where nearly all links are recognised by shape, a slight likeness is a stranger's.
        usual = np.minimum(np.median(links.shape), self.shapes.evidence(source, target, 0))
        usual = np.clip(usual - RECOGNISED, 0, RECOGNISED)
        usual[self.seen.clipped[source] | self.seen.clipped[target]] = 0
        replaced *= np.exp(usual - links.shape.clip(0, usual))
        return expit(links.score - np.log1p(replaced))

    def against_recurrence(self, links: Pairings) -> np.ndarray:
        """The probability of each link, against that a new object rose from the old one's source.

        Plumes and storms recur in one place. So where an object was missing at a date that showed
        its place, only a lasting shape tells more than how often objects go on at all.
        """
        if not len(links):
            return links.score
        source, target = links.ends
        usual = np.median(self.seen.time[target] - self.seen.time[source])
        was_missing = self.skips(source, target, SINGLE_STEP * usual + self.hidden[source])
        odds = _odds_of_going_on(self.overall_survival) + self.shapes_last * links.shape.clip(0)
        return np.where(was_missing, expit(odds), 1)

    def skips(self, source: np.ndarray, target: np.ndarray, least: np.ndarray) -> np.ndarray:
        """Which pairs pass over a date, and take the `least` time or more."""
        time, date = self.seen.time, self.seen.date
        return (time[target] - time[source] >= least) & (date[target] > date[source] + 1)

    def _way(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        return self.seen.centre.take(target, axis=0) - self.seen.centre.take(source, axis=0)

    def _memory(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The share of the evidence of place that is left after each pair's duration."""
        return np.minimum(self.horizon / (self.seen.time[target] - self.seen.time[source]), 1) ** 2

    def _prior(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The log odds that the object survived, and was missed at any dates in between."""
        seen = self.seen
        ceiling = np.where(seen.is_speck[source] | seen.is_speck[target], self.speck_prior, np.inf)
        lateness = np.log((seen.time[target] - seen.time[source]) / self.interval[source])
        skips = seen.date[target] - seen.date[source] > 1
        missed = np.clip(LATENESS_POWER * lateness, 0, MOST_LATENESS_COST) * skips
        return np.minimum(self.survival_odds(source, target), ceiling) - missed

    def _growth(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The size of the log ratio of areas, or at most the usual if the smaller is clipped."""
        growth = np.log(self.seen.area[target] / self.seen.area[source])
        is_excused = self.seen.clipped[np.where(growth < 0, target, source)]
        return np.minimum(np.abs(growth), np.where(is_excused, self.size_change, np.inf))

    def _carried(self, pairs: Pairings, growth: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """The likelihood ratio of the sizes and shapes, if the object moved as one body."""
        seen, (source, target) = self.seen, pairs.ends
        spread = np.maximum(self.shapes.size_spread[source], 2 * self.size_change)
        size = spread / self.size_change / (1 + (growth / self.size_change) ** 2)
        # Specks come in few sizes, so that theirs agree by luck.
        size = np.where(seen.is_speck[source] | seen.is_speck[target], np.minimum(size, 1), size)
        # A match that is far closer than those of the links is as rare for one object as for two.
        match = np.minimum(pairs.shape, self.best_match)
        is_lasting = self.shapes_last and self.kind.rigid is not False
        rigid_share = self.rigid_share * (1 if is_lasting else memory)
        shape = rigid_share * np.exp(match) + 1 - rigid_share
        return size * np.maximum(shape, seen.clipped[source] | seen.clipped[target])

    def _reshaped(self, pairs: Pairings, growth: np.ndarray) -> np.ndarray:
        """The likelihood ratio of the overlap, if the object grew or shrank.

        It did so where it was, or where its neighbours' drift carried it.
        """
        seen, (source, target) = self.seen, pairs.ends
        grows = seen.area[target] > seen.area[source]
        smaller, larger = np.where(grows, [source, target], [target, source])
        small, large = seen.radius[smaller], seen.radius[larger]
        # A vast outline holds many of the smaller one's neighbours, and any of them would do.
        strangers = np.maximum(self.cover[larger], (large / self.spacing[smaller]) ** 2)
        way = self.flow.take(source, axis=0) * (seen.time[target] - seen.time[source])[:, None]
        miss = length_of(self._way(source, target) - way)
        # Where a measure is unknown, `fmax` gives no overlap.
        overlap = np.fmax([pairs.overlap, np.minimum((large + small - miss) / (2 * small), 1)], 0)
        # Take both as discs. This is the share of the larger one in which the smaller one's centre
        # could lie and overlap it as much.
        room = np.minimum(1 - small / large * (2 * overlap - 1), 1) ** 2
        in_place, adrift = np.exp(
            containment_evidence(strangers * room) + overhang_evidence(overlap)
        )
        adrift *= self.travelling * (1 - self.rigid_share)
        in_place *= max(1 - self.rigid_share * self.travelling, RESHAPING_WEIGHT)
        return (in_place + adrift) / (1 + growth) ** 2

    def _travel(self, pairs: Pairings, growth: np.ndarray) -> np.ndarray:
        """What the share of links that travel says of each pair.

        Where few do, outlines with little ground in common are two objects. Where many do, so are
        outlines of very unlike size.
        """
        kept, rows = pairs.overlap.copy(), np.isnan(pairs.overlap)
        if self.travelling < 0.5 and rows.any():
            kept[rows] = self.seen.travel(pairs.source[rows], pairs.target[rows]) < OUTLINE_SHIFT
        strangers = self.travelling * (np.exp(growth) / UNLIKE_AREAS) ** 2
        return np.minimum(2 * np.fmax(self.travelling, kept), 1) / (1 + strangers)

    def _place(self, source: np.ndarray, target: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """The mixture's density at the target's place, over that of unrelated outlines there."""
        seen = self.seen
        travel, duration = self._way(source, target), seen.time[target] - seen.time[source]
        radius = np.maximum(seen.radius[source], seen.radius[target])
        spacing = np.maximum(self.spacing[target], radius)

        def room(way: np.ndarray | float) -> np.ndarray:
            """The radius of the ground that holds one stranger, for an object that goes so far."""
            return np.minimum(spacing, np.fmax(WIDEST_SPACING * radius, way))

        distance = length_of(travel)
        total = ROAMING_WEIGHT / (distance**2 + radius**2) / ROAMING_NORM
        total = memory * room(0) ** 2 * (total + STAYING_WEIGHT * _density(distance, radius))
        weight = np.full(len(source), ROAMING_WEIGHT + STAYING_WEIGHT)
        for velocities, rows, doubt in (
            (self.arriving, source, self.velocity_noise),
            (self.leaving, target, self.velocity_noise),
            (self.flow, source, self.scatter[source]),
        ):
            # The first model, which scores the most pairs, knows no velocity.
            if np.isnan(velocity := velocities.take(rows, axis=0)).all():
                continue
            way = velocity * duration[:, None]
            length = length_of(way)
            error = np.fmax(doubt * duration, LEAST_DRIFT_ERROR * length)
            error = np.sqrt(error**2 + (OUTLINE_SHIFT * radius) ** 2)
            miss = length_of(travel - way)
            # Where a velocity is unknown, `fmax` adds nothing.
            total += np.fmax(room(length) ** 2 * _density(miss, error), 0)
            weight += ~np.isnan(miss)
        return total / weight


def _log(likelihood: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(likelihood, np.finfo(float).tiny))


def _odds_of_going_on(survival: np.ndarray | float) -> np.ndarray:
    return np.log(survival / (1 - survival) ** 2)


def _density(miss: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Student's t in the plane with two degrees of freedom, times pi. Half miss by over `error`."""
    return (error / (error**2 + miss**2)) ** 2

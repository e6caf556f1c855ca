"""How the objects have behaved up to each date, which is what an event there is judged by.

Nothing later counts, so that a new outline leaves the events of the past as they were.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from ..config.kinds import Kind
from ..core.groups import running_maxima
from ..presence.detections import Detections, nearest

# A piece with less than this share of all the pieces' area is a calved bit. It counts as a loss of
# area, and makes no split.
LEAST_PIECE_SHARE = 0.1
# As log ratios of areas: the least gain that may be a merged piece, and the least by which areas
# are taken to vary in a step.
LEAST_GAIN, LEAST_AREA_CHANGE = LEAST_PIECE_SHARE / 2, 0.01
# Assumptions about how objects behave weigh as much as this many observed steps.
ASSUMED_STEPS = 3
# Rigid bodies do not swell, so fewer than this share of their steps gain as much as LEAST_GAIN.
SWELLING_SHARE = 0.2
# An object that has grown in place by this log ratio of areas is taken to spread.
SPREADING_GROWTH = np.log(1.25)
# The least log odds that objects are rigid, where the user's `kind` says that they are.
RIGID_KIND_ODDS = 2.0
# At lower odds that an outline goes on, the few links are chance, and two dates are unrelated.
UNRELATED_ODDS = 0.1
# A step of more than this many usual ones has passed over a date.
SKIPPING_STEP = 1.5
# Objects only gain once this many steps have, which chance does less than once in a hundred. Each
# step that loses takes as many away.
GAINS_IN_A_ROW = 7
# The flow at a place is the median of this many steps nearby, which outvotes three that split or
# merge. It takes at least three to tell.
FLOW_SAMPLE, LEAST_FLOW_SAMPLE = 7, 3


class Population(NamedTuple):
    """How objects have behaved so far. All but `own_spreading` have an entry for each date."""

    area_change: np.ndarray  # the usual log ratio of areas in a step
    area_trend: np.ndarray  # the mean of that log ratio, with its sign
    interval: np.ndarray  # the usual duration of a step
    stride: np.ndarray  # the mean travel in a step, in metres
    rigidity: np.ndarray  # the log odds that an object keeps its shape
    spreading: np.ndarray  # the log odds that an object is of a kind that spreads
    related: np.ndarray  # the log odds that it shows the same things as the date before
    overlooked: np.ndarray  # the probability that an object with no new outline is still there
    only_gains: np.ndarray  # whether hardly any step has lost area, however little the rest gained
    own_spreading: np.ndarray  # by detection: what its own history adds to `spreading`

    @classmethod
    def of(cls, seen: Detections, kind: Kind) -> Self:
        steps = np.flatnonzero(~seen.is_first)
        gain, travel = (
            np.log(seen.area[steps] / seen.area[steps - 1]),
            seen.travel(steps - 1, steps),
        )

        def so_far(values: np.ndarray | None = None) -> np.ndarray:
            """By date, the sum of a value over all steps up to then, or else their count."""
            return np.cumsum(
                np.bincount(seen.date[steps], values, seen.date.max() + 1), dtype=float
            )

        # Geometric means, which a few wild steps hardly move.
        count = so_far()
        change = so_far(np.log(np.hypot(gain, LEAST_AREA_CHANGE) / LEAST_GAIN))
        duration = seen.time[steps] - seen.time[steps - 1]
        interval = np.exp(so_far(np.log(duration)) / np.where(count, count, np.nan))
        is_even = np.abs(gain) < LEAST_PIECE_SHARE

        # Each object has one vote on whether objects spread, by its history up to the date. One
        # whose outline is only ever copied has none.
        own = _own_spreading(seen, steps, gain - travel)
        has_changed = _along_tracks(seen, steps, gain != 0) > 0
        most = running_maxima(seen.area, seen.is_first)
        has_shrunk = np.log(most / seen.area) > SPREADING_GROWTH
        spread, other, shrunk = (
            so_far(is_such[steps].astype(int) - is_such[steps - 1])
            for is_such in (own >= 1, has_changed & (own < 1), has_shrunk)
        )
        # Among objects that swell and shrink at random, as many have grown by chance as shrunk.
        by_chance = np.minimum(spread, shrunk)
        spreading = np.log((spread - by_chance + 1) / (other + by_chance + 1))
        rigidity = so_far(SWELLING_SHARE - (gain > LEAST_GAIN))
        if kind.rigid is not None:
            # However rigid things are, they may be drawn too roughly to be fitted together.
            rigidity = np.maximum(rigidity, RIGID_KIND_ODDS) if kind.rigid else rigidity - np.inf
        if kind.spreads is not None:
            spreading += np.inf if kind.spreads else -np.inf
        earlier = np.searchsorted(np.sort(seen.date[~seen.is_speck]), np.arange(len(count)))
        missed = so_far(duration > SKIPPING_STEP * interval[seen.date[steps]]) + 1
        return cls(
            area_change=LEAST_GAIN * np.exp(change / (count + ASSUMED_STEPS)),
            area_trend=so_far(gain * is_even) / so_far(is_even).clip(1),
            interval=interval,
            stride=so_far(travel * seen.radius[steps]) / count.clip(1) * (kind.moves is not False),
            rigidity=rigidity,
            spreading=spreading,
            related=_related(seen, steps),
            overlooked=missed / (missed + np.maximum(earlier - count, 0)),
            only_gains=so_far(gain > 0) >= GAINS_IN_A_ROW * (so_far(gain < 0) + 1),
            own_spreading=own,
        )

    def backwards(self) -> "Population":
        """The population for `Detections.backwards`.

        A split is judged by all that is known when its pieces are seen, a date after its whole.
        """
        turned = self._replace(area_trend=-self.area_trend)
        by_date = Population(*(np.append(each[1:], each[-1])[::-1] for each in turned))
        return by_date._replace(own_spreading=self.own_spreading[::-1])

    def spreads(self, rows: np.ndarray, dates: np.ndarray) -> np.ndarray:
        """The probability that these objects only grow, and so remain after their mapping stops."""
        return expit(self.spreading[dates] + self.own_spreading[rows])


def flow_around(
    seen: Detections, places: np.ndarray, rows: np.ndarray, dates: np.ndarray
) -> np.ndarray:
    """The velocity that the objects near these rows share in their steps to the `dates`, or 0.

    `places` has a point for each detection, on the ground or on the map, as the velocity is wanted.
    """
    steps, flow = np.flatnonzero(~seen.is_first), np.zeros((len(rows), places.shape[1]))
    near = nearest(seen.centre[rows], dates, seen.centre[steps], seen.date[steps], FLOW_SAMPLE)
    velocity = (places[steps] - places[steps - 1]) / np.diff(seen.time)[steps - 1, None]
    counts = (near >= 0).sum(axis=1)
    for count in np.unique(counts[counts >= LEAST_FLOW_SAMPLE]):
        around = velocity[near[counts == count, :count]]
        usual = np.median(around, axis=1)
        scatter = np.median(np.linalg.norm(around - usual[:, None], axis=2), axis=1)
        flow[counts == count] = usual * (np.linalg.norm(usual, axis=1) > scatter)[:, None]
    return flow


def _related(seen: Detections, steps: np.ndarray) -> np.ndarray:
    """By date: the log odds, up to even, that an outline goes on from the date before.

    One of the two dates may show more ground, so the one with fewer outlines counts.
    """
    counts = np.bincount(seen.date, ~seen.is_speck)
    linked = np.bincount(seen.date[steps], minlength=len(counts))
    unlinked = np.maximum(np.minimum(counts, np.roll(counts, 1)) - linked, 0)
    odds = np.minimum((linked + ASSUMED_STEPS) / (unlinked + 1), 1)
    return np.where(odds < UNRELATED_ODDS, -np.inf, np.log(odds))


def _own_spreading(seen: Detections, steps: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """For each detection, the log odds that its object's history adds for spreading.

    Growth in place adds up to 1, and a new object is judged by its rate of growth. Each later step
    that gives ground back takes away up to 1. The first such loss is ignored, since it may be a
    correction of the map.
    """
    grown = _along_tracks(seen, steps, np.clip(gain / SPREADING_GROWTH, -1, 1))
    most = running_maxima(grown, seen.is_first)
    age = np.clip(np.arange(len(seen)) - seen.first, 1, ASSUMED_STEPS)
    return np.minimum(most * ASSUMED_STEPS / age, 1) - np.maximum(most - grown - 1, 0)


def _along_tracks(seen: Detections, steps: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each detection, the sum of these values over its object's steps so far."""
    total = np.cumsum(np.bincount(steps, values, len(seen)))
    return total - total[seen.first]

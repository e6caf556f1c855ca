"""When an object's place was evidently observed without it.

Outlines do not say what was imaged, so the evidence is the objects around: those seen with it
at its last date, and seen again at a later one.
"""

import numpy as np

from ..detections import Detections, nearest

WITNESSES = 8
# In radii of the larger of the two: farther off, an object says nothing about this place.
FARTHEST_WITNESS = 100
# The share of witnesses that must be seen again, unless only one is not, or half surround it.
QUORUM = 0.75
# The length of the mean direction to witnesses all around; from one side only it is over 0.63.
SURROUNDED = 0.45
# An object is gone once the chance that it was merely missed at every look is under this.
MERELY_MISSED, MOST_LOOKS = 0.05, 4
# The steps from which the rate of misses is read, and the steps without one that are assumed.
SAMPLED_STEPS, ASSUMED_STEPS = 500, 20
# Another id's outline this close, in radii, and this alike in area is the same thing.
RELABEL_DISTANCE, RELABEL_AREA = 0.5, 1.5
# What grew in place by this factor and is still about its largest has spread, as a fire does.
SPREAD, STILL_LARGEST = 1.05, 0.9
# A wind-driven fire runs off from its origin by up to this many times the growth of its radius.
RUN = 3.0


def absences(seen: Detections) -> tuple[np.ndarray, np.ndarray]:
    """The last detections of objects that were then evidently gone, and one that dates it."""
    ends = np.flatnonzero(seen.is_last & (seen.date < seen.date.max()))
    if not len(ends):
        return ends, ends
    looks = _looks(seen, ends, _looks_needed(seen))
    is_gone = looks[:, -1] >= 0
    ends, looks = ends[is_gone], looks[is_gone, 0]
    is_gone = ~_is_relabelled(seen, ends, looks)
    return ends[is_gone], looks[is_gone]


def disappearances(seen: Detections) -> tuple[np.ndarray, np.ndarray]:
    """The `absences`, less those of things that spread: their mapping stops, but they remain."""
    ends, looks = absences(seen)
    first, last = np.flatnonzero(seen.is_first), np.flatnonzero(seen.is_last)
    largest = np.maximum.reduceat(seen.area, first)
    has_spread = seen.area[last] >= np.maximum(SPREAD * seen.area[first], STILL_LARGEST * largest)
    has_spread &= seen.distance(first, last) <= RUN * (seen.radius[last] - seen.radius[first])
    # Among fires, one that was mapped too briefly to grow is a fire too.
    has_spread |= 2 * has_spread.sum() > np.sum(first < last)
    is_gone = ~has_spread[np.searchsorted(last, ends)]
    return ends[is_gone], looks[is_gone]


def _looks_needed(seen: Detections) -> int:
    """More, the more often objects are absent at a look and turn up again."""
    skips = np.flatnonzero(~seen.is_last & (np.roll(seen.date, -1) > seen.date + 1))
    if not len(skips):
        return 1
    # In an order of their own, so that the sample does not depend on the ids.
    rows = skips[np.lexsort((seen.area[skips], seen.date[skips]))][
        :: len(skips) // SAMPLED_STEPS + 1
    ]
    look = _looks(seen, rows, 1)[:, 0]
    misses = np.mean((look >= 0) & (seen.date[look] < seen.date[rows + 1])) * len(skips)
    rate = misses / ((~seen.is_last).sum() + ASSUMED_STEPS)
    return 1 + int(np.sum(rate ** np.arange(1, MOST_LOOKS) > MERELY_MISSED))


def _looks(seen: Detections, rows: np.ndarray, count: int) -> np.ndarray:
    """A detection of each of the next `count` dates at which a row's place was observed, or -1."""
    present = np.flatnonzero(np.isin(seen.date, seen.date[rows]))
    near = nearest(
        seen.centre[rows], seen.date[rows], seen.centre[present], seen.date[present], WITNESSES + 1
    )
    others, row = present[near], rows[:, None]
    distance = seen.distance(row, others)
    is_witness = (near >= 0) & (distance > 0)
    is_witness &= distance <= FARTHEST_WITNESS * np.maximum(seen.radius[row], seen.radius[others])
    # Objects that begin on the date that this one ends may be another survey's.
    is_witness &= seen.is_first[row] | ~seen.is_first[others]
    direction = (seen.centre[others] - seen.centre[row]) / np.where(is_witness, distance, 1)[
        ..., None
    ]

    # The witnesses' next detections propose dates, and all are asked whether they were seen then.
    proposed = np.hstack([others + ahead + 1 for ahead in range(count)])
    is_proposed = np.tile(is_witness, count) & (proposed <= np.tile(seen.last[others], count))
    proposed = np.where(is_proposed, proposed, 0)
    key = seen.first * (seen.date.max() + 1)
    asked = key[others][:, None, :] + seen.date[proposed][:, :, None]
    attends = np.isin(asked, key + seen.date) & is_witness[:, None, :]
    attending, called = attends.sum(axis=2), is_witness.sum(axis=1, keepdims=True)
    is_surrounded = np.linalg.norm(attends @ direction, axis=2) < SURROUNDED * attending
    is_surrounded &= 2 * attending >= called
    has_quorum = attending >= np.minimum(QUORUM * called, called - 1)

    times = np.where(is_proposed & (has_quorum | is_surrounded), seen.time[proposed], np.inf)
    looks = np.empty((len(rows), count), int)
    for look in looks.T:
        soonest = times.min(axis=1, keepdims=True)
        chosen = np.take_along_axis(proposed, times.argmin(axis=1, keepdims=True), axis=1)
        look[:] = np.where(np.isfinite(soonest), chosen, -1)[:, 0]
        times[times == soonest] = np.inf
    return looks


def _is_relabelled(seen: Detections, ends: np.ndarray, looks: np.ndarray) -> np.ndarray:
    """Whether its like is in its place at the look, under an id not seen elsewhere at its end."""
    present = np.flatnonzero(np.isin(seen.date, seen.date[looks]))
    here = seen.centre[ends], seen.date[looks]
    other = present[nearest(*here, seen.centre[present], seen.date[present], 1)[:, 0]]
    was_there = ~seen.is_first[other] & (seen.date[other - 1] == seen.date[ends])
    other -= was_there
    is_alike = np.abs(np.log(seen.area[other] / seen.area[ends])) < np.log(RELABEL_AREA)
    return is_alike & (seen.distance(ends, other) < RELABEL_DISTANCE * seen.radius[ends])

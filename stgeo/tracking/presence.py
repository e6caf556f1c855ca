"""When an object's place was evidently observed without it.

Outlines do not say what was imaged, so the evidence is the objects around: those seen with it
at its last date, and seen again at a later one.
"""

import numpy as np

from .sightings import Sightings, nearest

WITNESSES = 8
# In radii of the larger of the two: farther off, an object says nothing about this place.
FARTHEST_WITNESS = 100
# The share of witnesses that must be seen again, unless they surround the place or lack only one.
QUORUM = 0.75
# The length of the mean direction to witnesses all around; from one side only it is over 0.63.
SURROUNDED = 0.45
# What grew in place by this factor and is still about its largest has spread, as a fire does.
SPREAD, STILL_LARGEST = 1.25, 0.9


def absences(seen: Sightings) -> tuple[np.ndarray, np.ndarray]:
    """The last sightings of objects that then were evidently gone, and a sighting that dates it."""
    ends = np.flatnonzero(seen.is_last & (seen.date < seen.date.max()))
    present = np.flatnonzero(np.isin(seen.date, seen.date[ends]))
    near = nearest(
        seen.centre[ends], seen.date[ends], seen.centre[present], seen.date[present], WITNESSES + 1
    )
    others, end = present[near], ends[:, None]
    distance = seen.distance(end, others)
    is_witness = (near >= 0) & (distance > 0)
    is_witness &= distance <= FARTHEST_WITNESS * np.maximum(seen.radius[end], seen.radius[others])
    # Objects that begin on the date that this one ends may be another survey's.
    is_witness &= seen.is_first[end] | ~seen.is_first[others]
    direction = (seen.centre[others] - seen.centre[end]) / np.maximum(distance, 1e-300)[..., None]

    # Each witness's next sighting proposes a date, and all are asked whether they were seen then.
    following = np.minimum(others + 1, seen.last[others])
    key = (np.cumsum(seen.is_first) * (seen.date.max() + 1)).astype(np.int64)
    asked = key[others][:, None, :] + seen.date[following][:, :, None]
    attends = np.isin(asked, key + seen.date) & is_witness[:, None, :]
    count, called = attends.sum(axis=2), is_witness.sum(axis=1, keepdims=True)
    is_surrounded = np.linalg.norm(attends @ direction, axis=2) < SURROUNDED * count
    has_quorum = count >= np.minimum(QUORUM * called, called - 1)
    is_look = is_witness & (following > others) & (has_quorum | is_surrounded)

    soonest = np.where(is_look, seen.time[following], np.inf).argmin(axis=1)
    is_gone = is_look.any(axis=1)
    return ends[is_gone], following[np.arange(len(ends)), soonest][is_gone]


def has_spread(seen: Sightings, ends: np.ndarray) -> np.ndarray:
    """Which of these objects only grew where they were. Their mapping stops; they do not vanish."""
    firsts = np.flatnonzero(seen.is_first)
    largest = np.maximum.reduceat(seen.area, firsts)[np.searchsorted(firsts, seen.first[ends])]
    first = seen.first[ends]
    return (
        (seen.area[ends] >= np.maximum(SPREAD * seen.area[first], STILL_LARGEST * largest))
        # A wind-driven fire leaves its origin at one end, about two radii from its middle.
        & (seen.distance(first, ends) <= 3 * (seen.radius[ends] - seen.radius[first]))
    )

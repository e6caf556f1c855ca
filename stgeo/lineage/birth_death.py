"""The odds that an object was not there, where it has no outline.

Rasters say what was imaged. Outlines do not, so there the evidence is the objects around: those
seen with it at its last date, and seen again at a later one. Each look without it multiplies the
odds that it is gone by one over the rate at which objects are missed. All is said of deaths; a
birth is a death with time reversed.
"""

from typing import NamedTuple

import numpy as np

from ..detections import Detections, nearest
from .odds import LEAST_ERROR
from .population import Population
from .views import Views, drift_of

WITNESSES = 16
# In radii of the larger of the two: farther off, an object says nothing about this place.
FARTHEST_WITNESS = 100
# A place was imaged if less than this share of its witnesses is absent.
ABSENT = 1 / 3
# The odds that an object ends in any one step, and the most looks that it takes to outweigh them.
ENDING, MOST_LOOKS = 0.05, 4
# The rate of misses is known well enough after so many steps.
ENOUGH_STEPS = 100


class Absences(NamedTuple):
    """The row of each object's first or last outline, and of the outline or view that dates it."""

    rows: np.ndarray
    looks: np.ndarray


def births_and_deaths(seen: Detections, population: Population) -> tuple[Absences, Absences]:
    """A death is dated by the look that decides it, so that it is never added to the past."""
    missed, back = _miss_rate(seen), seen.backwards()

    firsts, looks = _ends(back)
    rate = missed[seen.date.max() - back.date[firsts], None]
    is_born = (_deciding(looks, rate) >= 0) & ~_is_relabelled(back, firsts, looks[:, 0])
    births = Absences(back.row[firsts[is_born]], back.row[looks[is_born, 0]])

    lasts, looks = _ends(seen, is_forward=True)
    look = _deciding(looks, missed[seen.date[looks]])
    is_gone = (look >= 0) & (population.spreads(lasts, seen.date[look]) <= 0.5)
    is_gone &= ~_is_relabelled(seen, lasts, looks[:, 0])
    return births, Absences(seen.row[lasts[is_gone]], seen.row[look[is_gone]])


def births_and_deaths_in_view(seen: Detections, views: Views) -> tuple[Absences, Absences]:
    """As `births_and_deaths`, where the scenes say what they showed."""
    steps = np.flatnonzero(~seen.is_first)
    scene = np.searchsorted(views.time, seen.time).clip(max=len(views.time) - 1)
    skips = steps[scene[steps] > scene[steps - 1] + 1]
    look = views.looks(seen[skips - 1], drift_of(seen, steps - 1, steps)[skips - 1], 1)[:, 0]
    is_miss = (look >= 0) & (look < scene[skips])
    missed = _rate_so_far(scene[skips], is_miss, scene[steps], len(views.time))

    def absences(seen: Detections, views: Views, is_forward: bool) -> Absences:
        steps, ends = np.flatnonzero(~seen.is_first), np.flatnonzero(seen.is_last)
        looks = views.looks(seen[ends], drift_of(seen, steps - 1, steps)[ends], MOST_LOOKS)
        ends, looks = ends[looks[:, 0] >= 0], looks[looks[:, 0] >= 0]
        look = _deciding(looks, missed[views.row[looks if is_forward else looks[:, :1]]])
        order = np.argsort(seen.time)
        other = order[np.searchsorted(seen.time[order], views.time[looks[:, 0]]) % len(seen)]
        is_gone = (look >= 0) & ~(
            (seen.time[other] == views.time[looks[:, 0]]) & _is_relabelled(seen, ends, other)
        )
        dating = look if is_forward else looks[:, 0]
        return Absences(seen.row[ends[is_gone]], views.row[dating[is_gone]])

    return absences(seen.backwards(), views.backwards(), False), absences(seen, views, True)


def _ends(seen: Detections, is_forward: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The last detections whose place was imaged again, and those looks."""
    ends = np.flatnonzero(seen.is_last & (seen.date < seen.date.max()))
    looks = _looks(seen, ends, MOST_LOOKS, is_forward)
    return ends[looks[:, 0] >= 0], looks[looks[:, 0] >= 0]


def _deciding(looks: np.ndarray, missed: np.ndarray) -> np.ndarray:
    """The first of each row's looks after which an end is likelier than so many misses, or -1."""
    decides = missed ** np.arange(1, MOST_LOOKS + 1) < ENDING
    decides[:, -1] = True
    return looks[np.arange(len(looks)), decides.argmax(axis=1)]


def _miss_rate(seen: Detections) -> np.ndarray:
    """By date: the share of steps so far in which an object was absent at a look."""
    steps = np.flatnonzero(~seen.is_first)
    skips = steps[seen.date[steps] > seen.date[steps - 1] + 1]
    # An ever thinner sample, in an order that owes nothing to the ids or to later outlines.
    skips = skips[np.lexsort((seen.area[skips], seen.date[skips]))]
    picks = np.unique(np.exp(np.arange(0, np.log(len(skips) + 1), 0.005)).astype(int)) - 1
    rows, weight = skips[picks], np.diff(picks, prepend=-1)
    look = _looks(seen, rows - 1, 1, is_forward=True)[:, 0]
    is_miss = (look >= 0) & (seen.date[look] < seen.date[rows])
    return _rate_so_far(seen.date[rows], weight * is_miss, seen.date[steps], seen.date.max() + 1)


def _rate_so_far(skips: np.ndarray, missed: np.ndarray, steps: np.ndarray, size: int) -> np.ndarray:
    """From the dates at which `steps` end, and those of the `skips` with the misses of each."""
    dates = np.arange(size)
    misses = np.cumsum(np.bincount(skips, missed, size))
    count = np.cumsum(np.bincount(steps, None, size))
    # A miss shows only once it is over, so the first dates are judged together.
    known = np.clip(np.searchsorted(count, ENOUGH_STEPS), MOST_LOOKS, dates[-1])
    # One miss in a short series is no habit.
    return (misses / (count + 1 / ENDING))[dates.clip(known)]


def _looks(seen: Detections, rows: np.ndarray, count: int, is_forward: bool) -> np.ndarray:
    """A detection of each of the next `count` dates at which a row's place was imaged, or -1."""
    present = np.flatnonzero(np.isin(seen.date, seen.date[rows]))
    near = nearest(
        seen.centre[rows], seen.date[rows], seen.centre[present], seen.date[present], WITNESSES + 1
    )
    row, other = np.nonzero(near >= 0)[0], present[near[near >= 0]]
    distance = seen.distance(rows[row], other)
    is_witness = distance <= FARTHEST_WITNESS * np.maximum(
        seen.radius[rows[row]], seen.radius[other]
    )
    # Objects that begin on the date that this one ends may be another survey's.
    is_witness &= seen.is_first[rows[row]] | ~seen.is_first[other] | (not is_forward)
    row, other, distance = (each[is_witness & (distance > 0)] for each in (row, other, distance))
    direction = (seen.centre[other] - seen.centre[rows[row]]) / distance[:, None]

    # One later look may have missed a witness, so each is followed for one more than is asked.
    later = other[:, None] + np.arange(1, count + 2)
    witness, ahead = np.nonzero(later <= seen.last[other, None])
    later = later[witness, ahead]
    _, first, visit = np.unique(
        row[witness] * (seen.date.max() + 1) + seen.date[later],
        return_index=True,
        return_inverse=True,
    )
    place, attending = row[witness[first]], np.bincount(visit)
    called = np.bincount(row, minlength=len(rows))[place]
    # An image's edge takes the witnesses of one side, where misses and deaths take any.
    lean = [
        np.bincount(visit, axis[witness]) / attending - np.bincount(row, axis)[place] / called
        for axis in direction.T
    ]
    absent = (called - attending - 1) / called * (1 + np.linalg.norm(lean, axis=0))
    place, look = place[absent < ABSENT], later[first][absent < ABSENT]
    rank = np.arange(len(place)) - np.searchsorted(place, place)
    looks = np.full((len(rows), count), -1)
    looks[place[rank < count], rank[rank < count]] = look[rank < count]
    return looks


def _is_relabelled(seen: Detections, ends: np.ndarray, looks: np.ndarray) -> np.ndarray:
    """Whether its like is in its place at the look, under an id not seen elsewhere at its end."""
    present = np.flatnonzero(np.isin(seen.date, seen.date[looks]))
    here = seen.centre[ends], seen.date[looks]
    other = present[nearest(*here, seen.centre[present], seen.date[present], 1)[:, 0]]
    other -= ~seen.is_first[other] & (seen.date[other - 1] == seen.date[ends])
    apart = np.hypot(seen.distance(ends, other), seen.radius[other] - seen.radius[ends])
    return apart < LEAST_ERROR * seen.radius[ends]

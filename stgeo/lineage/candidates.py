"""Which outlines might be the pieces of which whole one, by ids, dates, areas and boxes alone.

This describes merges; a split is a merge with time reversed. Few outlines pass, so lineage costs
little where nothing splits or merges. Each candidate gets the prior that `assembly` starts from:

=================================  ===========================================================
hypothesis                         prior
=================================  ===========================================================
The piece was still there.         (time since seen / usual step) ^ -LATENESS_POWER, at most 1
It and the whole's own earlier     `Population.overlooked` for each usual step that has a date
outline lasted unseen.             but lacks the older of the two
In a merge, it is of a kind that   the probability of that, if it is over a half; it is then
spreads.                           there however long ago it was seen
In a split, the whole can break.   twice the probability that it does not spread, at most 1
The two dates show the same        `Population.related`
objects.
=================================  ===========================================================
"""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.special import log_expit

from ..core.arrays import Arrays, medians
from ..geometry.projection import Ground
from ..geometry.scanlines import ground_in_common
from ..presence.detections import Detections, Limits, levels_for, nearest, nearest_later
from ..presence.likelihoods import (
    CONTAINED,
    LATENESS_POWER,
    OUTLINE_SHIFT,
    area_evidence,
    offset_evidence,
)
from .assembly import Prior
from .population import LEAST_GAIN, LEAST_PIECE_SHARE, Population, flow_around

# The next three bound the search. A whole has at most this many candidate pieces.
MOST_PIECES = 8
# A piece was last seen within this many usual steps, unless it is of a kind that spreads.
OVERDUE_STEPS = 2.5
# A piece lies within this many of the whole's radii.
PIECE_SEARCH_RADII = 8.0
# A bit with less of the whole's area than this is too small to tell of, unless it is of a kind that
# spreads, as a spot fire is.
LEAST_BIT_SHARE = 0.01
# This many outlines that end nearby show how crowded a place is. Fewer may all be pieces of one.
DENSITY_SAMPLE = 2 * MOST_PIECES


class Candidates(NamedTuple):
    """A row for each possible whole."""

    whole: np.ndarray
    pieces: np.ndarray  # its own earlier row if any, the others' from the nearest on, and then -1s
    prior: Prior
    drift: np.ndarray  # how far the objects around it came in their last step


@dataclass(frozen=True)
class _Pairs(Arrays):
    """A whole and one possible piece of it."""

    whole: np.ndarray
    piece: np.ndarray
    odds: np.ndarray  # the log odds that the piece was still there
    may_be_small: np.ndarray


def find_candidates(
    seen: Detections,
    population: Population,
    ground: Ground,
    limits: Limits,
    merged: np.ndarray | None,
) -> Candidates | None:
    """The possible wholes with their candidate pieces, or None if there are none.

    `merged` is None in the search for merges. In that for splits, `seen` runs backwards, and
    `merged` says which detections were the pieces of a merge.
    """
    gain = np.log(seen.area / np.roll(seen.area, 1))
    may_hide_piece = gain > LEAST_GAIN - 3 * population.area_change[seen.date]
    wholes = np.flatnonzero((seen.is_first | may_hide_piece) & (seen.date > 0) & ~seen.is_speck)
    # An outline may be a piece if its id then ends or skips a date, or if its id goes on with a
    # larger outline, as when two ids both carry the merged one.
    pauses = np.where(seen.is_last, seen.date.max() + 1, np.roll(seen.date, -1)) > seen.date + 1
    pieces = np.flatnonzero((pauses | (np.roll(gain, -1) > LEAST_GAIN)) & ~seen.is_speck)
    if not (len(wholes) and len(pieces)):
        return None
    usual = _usual_steps(seen, population)
    found = [_recent(seen, usual, wholes, pieces)]
    found.append(_behind_bits(seen, usual, found[0], pieces))
    if merged is None:
        found.append(_lasting(seen, population, wholes))
    whole, piece = np.concatenate(found, axis=1)
    # The middles of a whole and its piece lie apart though neither moved.
    fits = limits.allow(seen, piece, whole, slack=seen.extent[whole])
    fits &= seen.object[piece] != seen.object[whole]
    whole, piece = np.divmod(np.unique(whole[fits] * len(seen) + piece[fits]), len(seen))
    pairs = _with_odds(seen, population, usual, whole, piece, merged)
    pairs = pairs[_is_possible(seen, population, pairs)]
    pairs = pairs[_is_free(seen, pairs.whole, pairs.piece, merged, ground)]
    distance = seen.distance(_previous(seen, pairs.whole), pairs.piece)
    pairs = pairs[np.lexsort((distance, pairs.whole))]
    return _by_whole(seen, population, pairs) if len(pairs) else None


def _by_whole(seen: Detections, population: Population, pairs: _Pairs) -> Candidates:
    """The pairs as a table with a row for each whole. They come in order of whole and distance."""
    wholes, first, row = np.unique(pairs.whole, return_index=True, return_inverse=True)
    continues, date, rank = (
        ~seen.is_first[wholes],
        seen.date[wholes],
        np.arange(len(row)) - first[row],
    )
    piece, is_near = pairs.piece, rank < MOST_PIECES

    def columns(values: np.ndarray, own: np.ndarray | float, blank: float) -> np.ndarray:
        table = np.full((len(wholes), MOST_PIECES + 1), blank, values.dtype)
        table[:, 0] = own
        table[row[is_near], (rank + continues[row])[is_near]] = values[is_near]
        return table

    # A piece of another date may be elsewhere by now, unless it kept its place before.
    stays = offset_evidence(seen.travel(_previous(seen, piece), piece))
    stays[seen.date[piece] == np.where(continues, seen.date[wholes - 1], date - 1)[row]] = 0
    pieces = columns(piece, wholes - 1, -1)
    prior = Prior(
        odds=columns(pairs.odds, 0, 0),
        stays=columns(stays, 0, 0),
        may_be_small=columns(pairs.may_be_small, True, False),
        is_coeval=(seen.date[pieces] == seen.date[pieces[:, :1]]) & (pieces >= 0),
        continues=continues,
        spreads=population.spreads(pieces[:, 0], date) > 0.5,
        impostors=_impostors(seen, wholes, np.where(continues, wholes - 1, pieces[:, 0])),
        area_change=population.area_change[date],
        area_trend=population.area_trend[date],
        stride=population.stride[date],
        rigidity=population.rigidity[date],
    )
    elapsed = seen.time[wholes] - seen.time[pieces[:, 0]]
    drift = flow_around(seen, seen.centre, wholes, date) * elapsed[:, None]
    return Candidates(wholes, pieces, prior, drift)


def _impostors(seen: Detections, wholes: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """How many outlines would end in each whole by chance, as they do around its `earlier` one."""
    ends = np.flatnonzero(seen.is_last & ~seen.is_speck)
    near = nearest(
        seen.centre[earlier], seen.date[earlier], seen.centre[ends], seen.date[ends], DENSITY_SAMPLE
    )
    rows = np.flatnonzero(near[:, -1] >= 0)
    impostors = np.zeros(len(wholes))
    farthest = seen.distance(earlier[rows], ends[near[rows, -1]])
    impostors[rows] = DENSITY_SAMPLE * (seen.radius[wholes[rows]] / farthest) ** 2
    return impostors


def _previous(seen: Detections, rows: np.ndarray) -> np.ndarray:
    """Each one's own earlier outline, or itself if it is the first."""
    return rows - ~seen.is_first[rows]


def _usual_steps(seen: Detections, population: Population) -> np.ndarray:
    """For each detection, the longer of the usual step and its own last one.

    One with no past takes the median of the steps that end at its date. Where nothing has been
    seen twice, it is the time since the last date. A step of its own that was itself overdue counts
    only up to that point.
    """
    steps, dates = np.flatnonzero(~seen.is_first), np.unique(seen.time)
    time, durations = seen.time, np.diff(seen.time, prepend=0)
    of_date = medians(durations[steps], seen.date[steps], seen.date.max() + 1)
    others, interval = of_date[seen.date], population.interval[seen.date]
    own = np.where(seen.is_first, others, durations)
    usual = np.fmax(np.minimum(own, OVERDUE_STEPS * np.fmax(others, interval)), interval)
    return np.where(np.isnan(usual), time - dates[np.searchsorted(dates, time) - 1], usual)


def _recent(
    seen: Detections,
    usual: np.ndarray,
    wholes: np.ndarray,
    pieces: np.ndarray,
    groups: tuple[np.ndarray, np.ndarray] | None = None,
) -> np.ndarray:
    """Pairs of a whole and a piece that lay near it shortly before, as two rows of indices.

    With `groups`, a number for each of the wholes and of the pieces, both must have the same.
    """
    since = seen.time[wholes] - OVERDUE_STEPS * usual[wholes]
    levels = levels_for(seen.date[wholes] - np.searchsorted(np.unique(seen.time), since))
    if not levels:
        return np.empty((2, 0), int)
    rows, level = np.concatenate(levels), np.arange(len(levels))
    own, others = groups or (np.zeros_like(wholes), np.zeros_like(pieces))

    def blocks(date: np.ndarray, group: np.ndarray, level: np.ndarray) -> np.ndarray:
        """Each level and group has a range of blocks to itself, so that one search serves all."""
        return ((-date >> level) + (group * len(levels) + level) * (seen.date.max() + 2)).ravel()

    reach = np.maximum(PIECE_SEARCH_RADII * seen.radius[wholes], 2 * seen.extent[wholes])
    previous, offered = _previous(seen, wholes), np.tile(pieces, len(levels))
    these, those = nearest_later(
        seen.centre[previous[rows]],
        blocks(seen.date[wholes[rows]], own[rows], level.repeat([*map(len, levels)])),
        seen.centre[offered],
        blocks(seen.date[pieces], others, level[:, None]),
        level=0,
        count=MOST_PIECES,
        within=reach[rows].max(),
    )
    these, piece = rows[these], offered[those]
    is_near = seen.distance(previous[these], piece) <= reach[these]
    is_near &= seen.time[piece] >= since[these]
    return np.array([wholes[these], piece])[:, is_near]


def _behind_bits(
    seen: Detections, usual: np.ndarray, found: np.ndarray, pieces: np.ndarray
) -> np.ndarray:
    """More such pairs, for wholes whose nearest were `found` to be bits, which may hide a piece.

    Wholes are grouped by their area's power of ten, and each group looks only at what is large
    enough to be a piece of it.
    """
    whole, piece = found
    bits = np.bincount(whole[seen.area[piece] < LEAST_BIT_SHARE * seen.area[whole]])
    wholes = np.flatnonzero(bits >= MOST_PIECES / 2)
    if not len(wholes):
        return np.empty((2, 0), int)
    powers, group = np.unique(np.floor(np.log10(seen.area[wholes])), return_inverse=True)
    others, rows = np.nonzero(seen.area[pieces] >= LEAST_GAIN * 10 ** powers[:, None])
    return _recent(seen, usual, wholes, pieces[rows], (group, others))


def _lasting(seen: Detections, population: Population, wholes: np.ndarray) -> np.ndarray:
    """Pairs of a whole and a spreading object within its extent, however long ago that was seen."""
    from scipy.spatial import cKDTree

    pause = np.roll(seen.time, -1) - seen.time
    pieces = np.flatnonzero(seen.is_last | (pause > OVERDUE_STEPS * population.interval[seen.date]))
    pieces = pieces[population.spreads(pieces, seen.date[pieces]) >= 0.5]
    pieces = pieces[~seen.is_speck[pieces]]
    if not len(pieces):
        return np.empty((2, 0), int)
    near = cKDTree(seen.centre[pieces]).query_ball_point(seen.centre[wholes], seen.extent[wholes])
    piece = pieces[np.fromiter(chain.from_iterable(near), int)]
    whole = wholes.repeat([len(each) for each in near])
    return np.array([whole, piece])[:, seen.date[piece] < seen.date[whole]]


def _is_free(
    seen: Detections,
    whole: np.ndarray,
    piece: np.ndarray,
    merged: np.ndarray | None,
    ground: Ground,
) -> np.ndarray:
    """Whether the piece's object is nowhere else at the whole's date.

    It may have an outline then if that lies on the whole's ground. In a split, an object with an
    earlier life can come out of a whole only if it had merged.
    """
    after = np.minimum(piece + 1, seen.last[piece])
    is_later = seen.date[after] > seen.date[whole]
    is_free = seen.is_last[piece] | (is_later & (True if merged is None else merged[after]))
    may_share = seen.date[after] == seen.date[whole]
    asked = np.flatnonzero(~is_free & may_share & (seen.travel(whole, after) < OUTLINE_SHIFT))
    if len(asked):
        outlines = seen.geometry[whole[asked]], seen.geometry[after[asked]]
        is_free[asked] = ground_in_common(*outlines, ground, seen.centre[whole[asked]]) > 0.5
    return is_free


def _with_odds(
    seen: Detections,
    population: Population,
    usual: np.ndarray,
    whole: np.ndarray,
    piece: np.ndarray,
    merged: np.ndarray | None,
) -> _Pairs:
    """The pairs with their prior, as in this module's table."""
    lateness = (seen.time[whole] - seen.time[piece]) / usual[whole]
    is_there = np.maximum(lateness, 1) ** -LATENESS_POWER
    date, previous = seen.date[whole], _previous(seen, whole)
    oldest = np.where(seen.date[previous] < seen.date[piece], previous, piece)
    steps = np.round((seen.time[whole] - seen.time[oldest]) / population.interval[date])
    missed = np.maximum(np.fmin(steps, date - seen.date[oldest]) - 1, 0)
    is_there *= population.overlooked[date] ** missed
    if merged is None:
        # An object that spreads, such as a fire, stays until another reaches it.
        spreads = population.spreads(piece, date)
        is_there += (1 - is_there) * spreads * (spreads >= 0.5)
        may_be_small = ~seen.is_first[whole] & ~seen.is_first[piece]
    else:
        is_there *= np.minimum(2 * (1 - population.spreads(whole, seen.date[whole])), 1)
        may_be_small = ~seen.is_last[piece] & np.roll(merged, -1)[piece]
    odds = np.log(np.maximum(is_there, np.finfo(float).tiny)) + population.related[date]
    return _Pairs(whole, piece, odds, may_be_small)


def _is_possible(seen: Detections, population: Population, pairs: _Pairs) -> np.ndarray:
    """Whether each piece is of a size to count, and would have even odds if it fitted perfectly."""
    whole, piece = pairs.whole, pairs.piece
    previous, date, continues = _previous(seen, whole), seen.date[whole], ~seen.is_first[whole]
    area, kept = seen.area[piece], seen.area[previous] * continues
    balance = area_evidence(seen.area[whole], kept, kept + area, population.area_change[date])
    # If this piece is too small to explain the whole's area, other pieces may yet make up the rest.
    best = pairs.odds + np.where(continues & (kept + area > seen.area[whole]), balance, CONTAINED)
    is_beside = seen.distance(previous, piece) < seen.extent[whole] + seen.extent[previous]
    is_beside |= seen.distance(whole, piece) < seen.extent[whole]
    best += np.where(is_beside, CONTAINED, log_expit(population.rigidity[date]))
    is_large = area >= LEAST_PIECE_SHARE * np.where(continues, kept + area, seen.area[whole] / 2)
    reach = seen.radius[piece] + population.stride[date]
    is_covered = seen.travel(whole, piece) * seen.radius[whole] < reach
    # Its own growth does not make a bit a spot fire, unless the objects around it spread too.
    is_spot = (population.spreads(piece, date) > 0.5) & (population.spreading[date] >= 0)
    is_covered &= (area > LEAST_BIT_SHARE * kept) | is_spot
    return (
        (best > 0) & (is_large | (pairs.may_be_small & is_covered)) & (area < 2 * seen.area[whole])
    )

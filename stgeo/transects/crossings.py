"""Where transects cross lines.

Runs of a line's segments are bounded by circles, in a tree. All transects descend it together, so
the work follows the number of crossings, whatever the transects' length and direction.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from ..core.arrays import ranges
from ..core.chunks import chunks
from ..geometry.plane import as_xy, unit
from ..geometry.polylines import Polylines

# The segments in a run, from the top of the tree down.
RUNS = (64, 16, 4)
# Pairs of a transect and a run that descend at once: few enough to stay in the processor's cache.
PAIRS_AT_ONCE = 8192
# Transects whose candidates are looked up at once.
LEGS_AT_ONCE = 2048
# In metres. A transect that was trimmed to a line, or a line to a transect, still meets it.
TOUCH = 1e-6
# A transect runs along a line, and not across it, if they meet at less than this sine. That is 30
# degrees, at which it would double the line's movement.
LEAST_SQUARE = 0.5


class Crossings(NamedTuple):
    transect: np.ndarray
    line: np.ndarray  # the row of its geometry
    part: np.ndarray  # its number among the lines searched
    distance: np.ndarray  # from the transect's start
    leftward: np.ndarray  # whether the line passes from the transect's right to its left
    square: np.ndarray  # the sine of the angle at which they cross

    def where(self, chosen: np.ndarray) -> "Crossings":
        return Crossings(*(each[chosen] for each in self))


class _Level(NamedTuple):
    """Runs of segments, and then a last one that nothing meets.

    `below` has a column for each, of its runs in the next level down, filled up with that level's
    last. In the lowest level the column has the run's points, of which the last may repeat.
    """

    centre: np.ndarray
    radius: np.ndarray
    below: np.ndarray


class LineIndex:
    """Lines with their tree, which any number of searches can share."""

    def __init__(self, lines: Polylines) -> None:
        self.lines, self.levels = lines, _levels(lines)
        centre, corner = self.levels[0].centre[:-1], (1 + 1j) * self.levels[0].radius[:-1]
        self._top = shapely.STRtree(diagonals(centre - corner, centre + corner))

    def crossings(self, transects: Polylines) -> Crossings:
        """Every crossing, in no order. One that falls on a vertex may be given twice."""
        nothing = Crossings(*(np.empty(0, kind) for kind in (int, int, int, float, bool, float)))
        found = _descend(transects, self)
        return Crossings(*map(np.concatenate, zip(nothing, *found, strict=True)))

    def candidates(
        self, start: np.ndarray, end: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The pairs of a straight leg and a run of the top level that may meet, a few at a time."""
        for some in chunks(len(start), LEGS_AT_ONCE):
            leg, run = self._top.query(diagonals(start[some], end[some]))
            for pairs in chunks(len(leg), PAIRS_AT_ONCE):
                yield leg[pairs] + some.start, run[pairs]


def find_crossings(transects: Polylines, lines: Polylines) -> Crossings:
    """The `LineIndex.crossings` of lines that are searched only once.

    >>> zigzag = Polylines.of(np.array([shapely.LineString([(1, -1), (2, 1), (5, -1)])]))
    >>> find_crossings(Polylines.between(np.array([0j]), np.array([9 + 0j])), zigzag).distance
    array([1.5, 3.5])
    """
    return LineIndex(lines).crossings(transects)


def _descend(transects: Polylines, index: LineIndex) -> Iterator[Crossings]:
    legs = np.delete(np.arange(len(transects.points)), transects.last)
    legs = legs[transects.points[legs] != transects.points[legs + 1]]
    start, end = transects.points[legs], transects.points[legs + 1]
    length, turn = np.abs(end - start), unit(end - start).conj()
    owner, before = transects.rows[transects.line[legs]], transects.along[legs]
    lines = index.lines

    for leg, node in index.candidates(start, end):
        node = node[None]
        for level in index.levels:
            # In a leg's own frame it runs from 0 along the real axis.
            centre, radius = (level.centre[node] - start[leg]) * turn[leg], level.radius[node]
            near = np.abs(centre.imag) <= radius
            near &= np.abs(centre.real - length[leg] / 2) <= radius + length[leg] / 2
            near = np.flatnonzero(near)
            leg, node = leg[near % len(leg)], level.below.take(node.ravel()[near], axis=1)
        corners = (lines.points[node] - start[leg]) * turn[leg]
        aside = corners.imag
        is_left, is_right = aside > TOUCH, aside < -TOUCH
        misses = is_left[:-1] & is_left[1:] | is_right[:-1] & is_right[1:]
        meets = np.flatnonzero(~misses & (aside[:-1] != aside[1:]))
        tail, head = corners[:-1].ravel()[meets], corners[1:].ravel()[meets]
        leg, node = leg[meets % len(leg)], node.ravel()[meets]
        share = np.clip(tail.imag / (tail.imag - head.imag), 0, 1)
        distance = tail.real + share * (head.real - tail.real)
        part, leftward = lines.line[node], head.imag > tail.imag
        square = np.abs(head.imag - tail.imag) / np.abs(head - tail)
        found = Crossings(
            owner[leg], lines.rows[part], part, before[leg] + distance, leftward, square
        )
        yield found.where((distance >= -TOUCH) & (distance <= length[leg] + TOUCH))


def _levels(lines: Polylines) -> list[_Level]:
    """The levels from the top down."""
    points = lines.points
    steps = np.append(np.abs(np.diff(points)), 0)
    steps[lines.last] = 0
    # Each line's number of segments, and then of runs; and where its first is among those.
    counts, first, levels = lines.counts - 1, lines.first, []
    head, span = np.arange(len(points)), 1
    for run in reversed(RUNS):
        line, place = ranges(-(-counts // (run // span)))
        child = first[line] + place * (run // span)
        size = np.minimum(counts[line] - place * (run // span), run // span)
        head, steps = head[child], np.add.reduceat(steps, child)
        # No point of a run is farther from the middle of its ends than half its length.
        centre = (points[head] + points[np.minimum(head + run, lines.last[line])]) / 2
        if span == 1:
            below = child + np.minimum(np.arange(run + 1)[:, None], size)
        else:
            rank = np.arange(run // span)[:, None]
            below = np.where(rank < size, child + rank, -1)
        levels.append(_Level(np.append(centre, 0), np.append(steps / 2 + 2 * TOUCH, -1), below))
        counts, span = np.bincount(line, minlength=len(counts)), run
        first = np.cumsum(counts) - counts
    return levels[::-1]


def diagonals(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Lines between opposite corners, which index as boxes do and are quicker to make."""
    return shapely.linestrings(as_xy(np.column_stack([one, other])))

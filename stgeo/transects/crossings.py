"""Where transects cross lines.

Runs of a line's segments are bounded by circles, in a tree. All transects descend it together, so
the work follows the number of crossings, whatever the transects' length and direction.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..core.arrays import ranges
from ..core.chunks import chunks
from ..geometry.plane import as_xy, unit
from ..geometry.polylines import Polylines

# The segments in a run, in the lowest levels of the tree, from the top down.
RUNS = (64, 16, 4)
# Above those, each circle holds this many that lie together, whatever their lines.
GATHERED = 8
# Pairs of a transect and a run that descend at once: few enough to stay in the processor's cache.
PAIRS_AT_ONCE = 8192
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
    """Circles around runs of segments or around other circles, and a last one that nothing meets.

    `below` has a column for each, of its circles in the next level down, filled up with that
    level's last. In the lowest level the column has the run's points, of which the last may repeat.
    """

    centre: np.ndarray
    radius: np.ndarray
    below: np.ndarray


class _Legs(NamedTuple):
    """Straight parts of transects. Each `turn` lays one along the real axis."""

    middle: np.ndarray
    turn: np.ndarray
    half_length: np.ndarray

    def near(
        self, levels: list[_Level], leg: np.ndarray, nodes: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Legs, each with the points of a run that it may meet, a few at a time.

        Each `leg` starts from a column of `nodes` in the first of the `levels`.
        """
        level, *lower = levels
        centre = (level.centre[nodes] - self.middle[leg]) * self.turn[leg]
        radius = level.radius[nodes]
        is_abreast = np.abs(centre.real) <= radius + self.half_length[leg]
        near = np.flatnonzero(is_abreast & (np.abs(centre.imag) <= radius))
        for some in (near[rows] for rows in chunks(len(near), PAIRS_AT_ONCE) if len(near)):
            pairs = leg[some % len(leg)], level.below.take(nodes.ravel()[some], axis=1)
            yield from self.near(lower, *pairs) if lower else [pairs]


class LineIndex:
    """Lines with their tree, which any number of searches can share."""

    def __init__(self, lines: Polylines) -> None:
        self.lines, self.levels = lines, _levels(lines)
        while len(self.levels[0].radius) > 2:
            self.levels.insert(0, _gathered(self.levels[0]))

    def crossings(self, transects: Polylines) -> Crossings:
        """Every crossing, in no order. One that falls on a vertex may be given twice."""
        nothing = Crossings(*(np.empty(0, kind) for kind in (int, int, int, float, bool, float)))
        found = _descend(transects, self)
        return Crossings(*map(np.concatenate, zip(nothing, *found, strict=True)))


def find_crossings(transects: Polylines, lines: Polylines) -> Crossings:
    """The `LineIndex.crossings` of lines that are searched only once.

    >>> zigzag = Polylines(np.array([1 - 1j, 2 + 1j, 5 - 1j]), np.array([3]), np.array([0]))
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
    lines, frames = index.lines, _Legs((start + end) / 2, turn, length / 2)
    root = np.zeros((1, len(legs)), int)

    for leg, node in frames.near(index.levels, np.arange(len(legs)), root):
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


def _gathered(level: _Level) -> _Level:
    """The level above, whose circles each hold a few neighbours of this one's."""
    order = KDTree(as_xy(level.centre[:-1]), leafsize=GATHERED // 2).indices
    below = np.append(order, [-1] * (-len(order) % GATHERED)).astype(int).reshape(-1, GATHERED).T
    centres = level.centre[np.where(below < 0, below[0], below)]
    centre = centres.mean(axis=0)
    radius = (np.abs(centres - centre) + level.radius[below]).max(axis=0)
    return _Level(np.append(centre, 0), np.append(radius, -1), below.copy())

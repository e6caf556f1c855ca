"""Points along the boundaries of pieces, each with its nearest point on the old boundary."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..core.arrays import Arrays, first_of_each, ranges, rows_from
from ..geometry.overlay import cross
from ..geometry.plane import unit
from ..geometry.queries import feet_on
from ..geometry.rings import Rings

# Radians. A lesser turn is the rounding of a point that was placed on an edge.
LEAST_BEND = 1e-6
# Where only the deepest sample matters, every so many are measured first, to rule out the others.
LENDING_STRIDE = 8


@dataclass(frozen=True)
class PieceSamples(Arrays):
    """Samples linked into rings, so that new ones can be inserted without renumbering the rest.

    An edge is known by the row of the sample at its tail. Methods that add samples take `old`, the
    old boundary of each piece, to find their feet.

    Attributes
    ----------
    point, foot, depth
        The sample, the nearest point of the old boundary, and the distance between them.
    piece
        The piece that it lies on.
    ahead
        The row of the next sample around the ring. A sample inside its piece has its own row here.
    is_front, inside_left
        Whether its edge is a front, and whether the piece lies to the left of that edge.
    """

    point: np.ndarray
    foot: np.ndarray
    depth: np.ndarray
    piece: np.ndarray
    ahead: np.ndarray
    is_front: np.ndarray
    inside_left: np.ndarray

    @classmethod
    def of(
        cls,
        rings: Rings,
        is_front: np.ndarray,
        inside_left: np.ndarray,
        old: np.ndarray,
        shallow: np.ndarray,
    ) -> Self:
        """A sample at each vertex. The two masks are by point of `rings`, and the rest by piece.

        A sample that is sure to be no deeper than `shallow` may keep the foot of one before it.
        """
        is_tail = rings.is_tail
        corners = rings.thinned(is_tail)
        is_front, inside_left = is_front[is_tail], inside_left[is_tail]
        point, piece, ahead = corners.points, corners.owner, corners.ahead
        # Only a vertex between two front edges is off the old boundary.
        is_off = np.zeros(len(point), bool)
        is_off[ahead] = is_front & is_front[ahead]
        rank = ranges(corners.counts)[1]
        borrows = is_off & (shallow[piece] > 0) & (rank % LENDING_STRIDE > 0)
        foot = _feet(old, point, piece, is_off & ~borrows)[0]
        foot = foot[np.maximum.accumulate(np.arange(len(point)) * ~borrows)]
        deep = np.flatnonzero(borrows & (np.abs(point - foot) > shallow[piece]))
        foot[deep] = feet_on(old[piece[deep]], point[deep])
        return cls(point, foot, np.abs(point - foot), piece, ahead, is_front, inside_left)

    @cached_property
    def edge(self) -> np.ndarray:
        """The vector from each sample to the next."""
        return self.point.take(self.ahead) - self.point

    @property
    def obstacle(self) -> np.ndarray:
        """A vector that points out of the piece at each reflex vertex, and 0 at other samples.

        A reflex vertex is one where the outside juts into the piece. Shortest routes bend only
        there.
        """
        onward, obstacle = unit(self.edge), np.zeros(len(self), complex)
        turn = cross(onward, onward[self.ahead]) * np.where(self.inside_left, -1, 1)
        obstacle[self.ahead] = (onward[self.ahead] - onward) * (turn > LEAST_BEND)
        return obstacle

    def ends(self, edges: np.ndarray) -> np.ndarray:
        """The rows of the tails and of the heads of these edges, as (2, n)."""
        return np.stack([edges, self.ahead[edges]])

    def is_first_in_cell(self, side: np.ndarray) -> np.ndarray:
        """A mask that keeps one sample in each cell of a grid, whose `side` is given by piece."""
        cell = first_of_each(np.round(self.point / side[self.piece]))
        return first_of_each(self.piece * len(self) + cell) == np.arange(len(self))

    def within(self, pieces: np.ndarray) -> Self:
        """The samples of the pieces that this mask chooses."""
        is_kept = pieces[self.piece]
        kept = self[np.flatnonzero(is_kept)]
        return replace(kept, ahead=(np.cumsum(is_kept) - 1)[kept.ahead])

    def split(self, edges: np.ndarray, along: np.ndarray, old: np.ndarray) -> Self:
        """Append a sample on each of these edges, at the share `along` it.

        An edge may be named several times. The edges must be sorted, and so must each one's shares.
        """
        if not len(edges):
            return self
        tails, rows = self[edges], len(self) + np.arange(len(edges))
        point = tails.point + along * (self.point[tails.ahead] - tails.point)
        foot, depth = _feet(old, point, tails.piece, tails.is_front)
        is_first, is_last = np.diff(edges, prepend=-1) != 0, np.diff(edges, append=-1) != 0
        ahead = np.append(self.ahead, np.where(is_last, tails.ahead, rows + 1))
        ahead[edges[is_first]] = rows[is_first]
        added = replace(tails, point=point, foot=foot, depth=depth)
        return replace(self.concat([self, added]), ahead=ahead)

    def divided(self, spacing: np.ndarray, old: np.ndarray) -> Self:
        """Split each edge evenly, until no part is longer than that edge's `spacing`."""
        parts = np.maximum(np.ceil(np.abs(self.edge) / spacing), 1).astype(int)
        edges = np.repeat(np.arange(len(self)), parts - 1)
        return self.split(edges, rows_from(np.ones_like(parts), parts - 1) / parts[edges], old)

    def with_inner(self, point: np.ndarray, piece: np.ndarray, old: np.ndarray) -> Self:
        """Append samples at these points, which lie inside their pieces and on no ring."""
        rows, no = len(self) + np.arange(len(point)), np.zeros(len(point), bool)
        inner = type(self)(point, *_feet(old, point, piece, ~no), piece, rows, no, no)
        return self.concat([self, inner])


def _feet(
    old: np.ndarray, point: np.ndarray, piece: np.ndarray, is_off: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's foot and depth. A point that is not off the old boundary is its own foot."""
    foot = point.copy()
    foot[is_off] = feet_on(old[piece[is_off]], point[is_off])
    return foot, np.abs(point - foot)

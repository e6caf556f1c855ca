"""The pieces of new ground in which routes are sought, and how finely each is searched."""

from typing import NamedTuple

import numpy as np
import shapely

from ..core.arrays import largest
from ..geometry.differences import weld_distance
from ..geometry.overlay import cross
from ..geometry.queries import Indexed, hold_lines, simplified_with_mask, widened
from ..geometry.rings import Rings
from .ground import Overlays, Pieces
from .pruning import TOLERANCE, candidates, rough_depth
from .samples import PieceSamples

# A piece with more vertices is simplified, which then saves more time than it takes.
MANY_VERTICES = 1000
# That holds only if this share of them could go. On a staircase none can, and trying is slowest.
FLAT_SHARE = 0.1
# The slack as a share of the depth. The fine one only covers rounding. The coarse one is for
# simplified pieces, and is still too little to see on a map.
FINE_SLACK, COARSE_SLACK = 1e-5, 2e-3
# Samples are added one depth apart, but no more than this many to a piece, as it may be a sliver.
MOST_SAMPLES = 30
# A route that is not the longest only places an arrow, and may be this share too long or short.
ARROW_TOLERANCE = 0.05


class Wanted(NamedTuple):
    """Which routes of each change are worth finding. By default, only the longest is.

    Attributes
    ----------
    share
        A route must have this share of the length of its change's longest.
    least
        It must also have this length, which may be given for each change.
    spacing
        The greatest distance between tips along a front, which may be given for each change.
    """

    share: float = 1
    least: np.ndarray | float = 0
    spacing: np.ndarray | float = np.inf


class Region:
    """The pieces that could hold a wanted route, with the tolerances for searching each.

    Attributes
    ----------
    pieces
        Those pieces and their bounds. Each array below has an entry for each.
    shape
        The polygon, simplified if it has many vertices.
    change, old
        Its change, and the boundary of that change's old outline.
    spacing
        The usual distance between samples, which is about the depth of the change.
    slack, gap
        How far a route may stray from the piece, and the width that it may cross at its start.
    """

    def __init__(self, pairs: Overlays, pieces: Pieces, wanted: Wanted) -> None:
        # The rough depth may be the true one. It has no route yet, so one that long must beat it.
        depth = rough_depth(pairs, pieces) * (1 - 2 * TOLERANCE)
        least = np.maximum(wanted.share * depth, wanted.least)
        self.pieces, rings, is_front = candidates(pairs, pieces, least)
        shape, change = self.pieces.shape, self.pieces.change
        self.change, self.old = change, pairs.boundaries[change]
        self._share, self._least, self._depth = wanted.share, least[change], depth[change]

        closest = shapely.length(shape) / MOST_SAMPLES
        self.spacing = np.maximum(self._depth, closest)
        # A front that doubles back may pass close to other old ground. Samples one depth apart are
        # sure to notice that.
        tips = np.broadcast_to(wanted.spacing, len(depth))[change]
        winding = np.maximum(np.minimum(self._depth, tips), closest)
        self._front_spacing = np.where(self.pieces.is_monotone, tips, winding)

        is_dense = shapely.get_num_coordinates(shape) > MANY_VERTICES
        self.slack = self._depth * np.where(is_dense, COARSE_SLACK, FINE_SLACK)
        # Simplifying can move an edge by half the slack, which must not make a gap too wide.
        self.gap = np.maximum(pairs.sigma, weld_distance(pairs.old))[change] + self.slack / 2
        if is_dense.any():
            is_dense &= _flat_share(rings, self.slack / 2) > FLAT_SHARE
        self.shape, is_kept = shape.copy(), ~is_dense[rings.owner]
        self.shape[is_dense], is_kept[~is_kept] = simplified_with_mask(
            shape[is_dense], self.slack[is_dense] / 2
        )
        is_ring_end = ~rings.is_tail | ~np.roll(rings.is_tail, 1)
        is_kept |= is_ring_end | (is_front != np.roll(is_front, 1))
        self._rings, self._is_front = rings.thinned(is_kept), is_front[is_kept]
        # Taken before thinning, which can turn a sliver inside out.
        self._inside_left = rings.inside_left[is_kept]
        simple, slack = self.shape, self.slack
        self._widened = Indexed(len(shape), lambda rows: widened(simple[rows], slack[rows]))

    def __len__(self) -> int:
        return len(self.shape)

    def samples(self, is_loose: np.ndarray) -> PieceSamples:
        """The vertices, and more along the long edges of the front.

        In a piece that `is_loose`, only the samples that could be wanted need their true feet.
        """
        shallow = self._least * is_loose
        corners = PieceSamples.of(self._rings, self._is_front, self._inside_left, self.old, shallow)
        spacing = np.where(corners.is_front, self._front_spacing[corners.piece], np.inf)
        return corners.divided(spacing, self.old)

    def sources(self, pieces: np.ndarray) -> np.ndarray:
        """For each piece that this mask chooses, an indexed multiline of its source edges."""
        lines = self._rings.multilines(~self._is_front & pieces[self._rings.owner], len(self))
        shapely.prepare(lines[pieces])
        return lines

    def longest(self, distance: np.ndarray, piece: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The greatest of these distances in each piece, and the greatest known in its change."""
        own = largest(distance, piece, len(self))
        of_change = largest(own, self.change, self.change.max(initial=0) + 1)[self.change]
        return own, np.maximum(of_change, self._depth)

    def to_beat(
        self, known: np.ndarray, longest: np.ndarray, piece: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """The length from which a route is worth finding, beside one of a `known` length.

        It must be wanted, and must improve on the known one by more than an arrow would show, or
        else on the `longest` of its change. `piece` says which pieces the two arrays refer to.
        """
        good_enough = np.clip(known * (1 + ARROW_TOLERANCE), self._share * longest, longest)
        return np.maximum(good_enough, self._least[piece]) + TOLERANCE * longest

    def could_matter(self, longest: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """Whether a route of this `reach` in each piece is wanted, beside the `longest`."""
        least = np.maximum(self._share * longest, self._least)
        return reach >= least * (1 - TOLERANCE)

    def is_clear(self, starts: np.ndarray, ends: np.ndarray, piece: np.ndarray) -> np.ndarray:
        """Whether each straight line stays inside its piece, to within the slack."""
        return hold_lines(self._widened[piece], starts, ends)


def _flat_share(rings: Rings, tolerance: np.ndarray) -> np.ndarray:
    """The share of each piece's vertices that lie within its tolerance of a straight line."""
    arriving = np.roll(rings.edge, 1)
    most = tolerance[rings.owner] * np.abs(arriving + rings.edge)
    return np.bincount(rings.owner, np.abs(cross(arriving, rings.edge)) <= most) / np.bincount(
        rings.owner
    )

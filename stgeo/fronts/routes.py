"""The shortest routes from old outlines through the new ground, for many changes at once."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..core.arrays import Arrays, highest
from ..geometry.queries import nearest
from .detours import has_detours, longest_walks, shortest_routes
from .ground import Overlays, Pieces
from .maxima import with_edge_maxima, with_inner_maxima
from .region import Region, Wanted


@dataclass(frozen=True)
class Routes(Arrays):
    """Routes as trees of points, whose roots lie on the old boundary.

    Attributes
    ----------
    point
        Where each tip, corner or root is.
    parent
        The row of the point before it on its route, or -1 at a root.
    distance
        The length of the route up to it.
    change
        The change that it belongs to.
    """

    point: np.ndarray
    parent: np.ndarray
    distance: np.ndarray
    change: np.ndarray

    @classmethod
    def straight(cls, feet: np.ndarray, tips: np.ndarray, change: np.ndarray) -> Self:
        """One straight route from each foot to its tip. The tips take the first rows, in order."""
        parent = np.append(len(tips) + np.arange(len(tips)), np.full(len(tips), -1))
        distance = np.append(np.abs(tips - feet), np.zeros(len(tips)))
        return cls(np.append(tips, feet), parent, distance, np.tile(change, 2))

    def longest(self, among: np.ndarray | None = None) -> np.ndarray:
        """The row of the tip of each change's longest route, `among` these rows or all."""
        among = np.arange(len(self)) if among is None else among
        return among[highest(self.distance[among], self.change[among])]

    def corners(self, tips: np.ndarray) -> np.ndarray:
        """For each tip, a row of the points back to its root, padded by repeating the root."""
        chain = [tips]
        while ((parent := self.parent[chain[-1]]) >= 0).any():
            chain.append(np.where(parent >= 0, parent, chain[-1]))
        return self.point[np.column_stack(chain)]


def find_routes(
    pairs: Overlays, pieces: Pieces, wanted: Wanted, is_loose: np.ndarray | None = None
) -> Routes:
    """Routes to the fronts of `pieces`, and to the middles of holes and bays that were filled.

    Pieces with no hidden sample get straight lines, and the rest are searched on a graph. Routes
    that are not `wanted` may be missing, or longer than they need be. The changes that the mask
    `is_loose` chooses get straight lines over any ground.
    """
    if not len(pieces):
        return leaps(pairs, pieces)
    region = Region(pairs, pieces, wanted)
    is_loose = np.zeros(len(region), bool) if is_loose is None else is_loose[region.change]
    samples = with_inner_maxima(region, with_edge_maxima(region, region.samples(is_loose)))
    is_bent = has_detours(region, samples) & ~is_loose
    seen = samples[~is_bent[samples.piece] & (samples.depth > 0)]
    straight = Routes.straight(seen.foot, seen.point, region.change[seen.piece])

    longest = region.longest(samples.depth, samples.piece)[1]
    is_bent &= region.could_matter(longest, region.pieces.reach)
    if is_bent.any():
        is_bent &= region.could_matter(longest, longest_walks(region, samples.within(is_bent)))
    if not is_bent.any():
        return straight
    graph = shortest_routes(region, samples, is_bent, longest)
    distance = np.where(np.isfinite(graph.distance), graph.distance, 0)
    bent = Routes(graph.point, graph.parent, distance, region.change[graph.piece])
    parent = np.where(straight.parent < 0, -1, straight.parent + len(bent))
    return Routes.concat([bent, replace(straight, parent=parent)])


def leaps(pairs: Overlays, pieces: Pieces) -> Routes:
    """A straight line from the old boundary to the nearest point of each piece, over any ground."""
    feet, tips = nearest(pairs.boundaries[pieces.change], pieces.shape)
    return Routes.straight(feet, tips, pieces.change)

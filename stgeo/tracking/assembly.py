"""Decides whether some outlines are the pieces of a whole one, and lays them in it.

Pieces may have stayed where they were (fires, glaciers), gone each its own way as rigid bodies
(floes), or drifted together while they changed shape (storm cells). All is in one plane.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from ..registration.boundaries import centroids
from .jigsaw import Pose, place
from .likeness import overlap

# A piece with less than this share of all the pieces' area is a calved bit, which is loss.
LEAST_SHARE = 0.1
# The share of a piece that lies in the whole: if it changed shape, is rigid, and stayed exactly.
LOOSELY_INSIDE, INSIDE, WHOLLY_INSIDE = 0.5, 0.85, 0.98
# Outlines that overlap by more than this were one thing already.
DISTINCT = 0.3
# The share of a rigid piece's boundary that lies on the whole's, and on what earlier pieces left.
FIRST_COINCIDING, LATER_COINCIDING = 0.35, 0.55
# The share of the whole that rigid pieces fill, and that others do when no id vouches for one.
FILLED, LOOSELY_FILLED = 0.8, 0.5
# In radii of the whole: slivers and cracks thinner than twice this are the drawing's.
CRACK = 0.025
# In radii of the whole: how far pieces that no id vouches for may have drifted together.
DRIFT = 3.0


@dataclass(frozen=True)
class Assembly:
    """`poses[i]` lays the outline `pieces[i]` in the whole."""

    whole: shapely.Geometry
    pieces: np.ndarray
    poses: dict[int, Pose]
    crack: float = 0.0

    @cached_property
    def laid(self) -> np.ndarray:
        return _valid(np.array([pose.apply(self.pieces[i]) for i, pose in self.poses.items()]))

    @cached_property
    def inside(self) -> np.ndarray:
        return shapely.area(shapely.intersection(self.laid, self.whole)) / shapely.area(self.laid)

    @property
    def filled(self) -> float:
        return min(float(self.inside @ shapely.area(self.laid)) / self.whole.area, 1.0)

    def joined(self, index: int) -> shapely.Geometry:
        """One piece where it was, with the others laid beside it as they lie in the whole."""
        union = shapely.union_all(self.laid)
        return _valid(self.poses[index].undo(_offset_and_back(union, self.crack)))

    def remainder(self, index: int) -> shapely.Geometry:
        """The whole less every piece but one."""
        is_kept = np.array(list(self.poses)) == index
        rest = self.whole.difference(shapely.union_all(self.laid[~is_kept]))
        parts = shapely.get_parts(_offset_and_back(rest, -self.crack))
        if self.poses[index] != Pose():
            parts = parts[overlap(parts, self.laid[is_kept]) > DISTINCT]
        return shapely.union_all(parts)


def assemble(
    whole: shapely.Geometry, pieces: np.ndarray, has_keeper: bool, may_be_small: np.ndarray
) -> Assembly | None:
    """The two or more of `pieces` that make up the whole, if any do.

    With `has_keeper`, the first has the whole's id. Those that `may_be_small` count at any size
    if the whole simply covers them.
    """
    whole, pieces = _valid(whole), _valid(pieces)
    still = _loosely(whole, pieces, has_keeper, may_be_small, drifts=False)
    if still and still.inside.min() >= WHOLLY_INSIDE:
        return still
    large = np.zeros(len(pieces), bool)
    return _rigidly(whole, pieces) or still or _loosely(whole, pieces, has_keeper, large, True)


def _rigidly(whole: shapely.Geometry, pieces: np.ndarray) -> Assembly | None:
    """Piece by piece, the surest first, each into the room that those before it left."""
    crack, area = CRACK * np.sqrt(whole.area / np.pi), shapely.area(pieces)
    poses: dict[int, Pose] = {}
    room, left = whole, np.flatnonzero(area >= LEAST_SHARE * FILLED * whole.area)
    while len(left := left[INSIDE * area[left] <= room.area]):
        if area[left].sum() + area[list(poses)].sum() < FILLED * whole.area:
            break
        fitting = []
        for index, (pose, share) in zip(left, place(pieces[left], room), strict=True):
            if share >= (LATER_COINCIDING if poses else FIRST_COINCIDING):
                laid = _valid(pose.apply(pieces[index]))
                if laid.intersection(room).area >= INSIDE * laid.area:
                    fitting.append((share * laid.length, index, pose, laid))
        if not fitting:
            break
        _, index, poses[index], laid = max(fitting)
        room, left = _offset_and_back(room.difference(laid), -crack), left[left != index]
    least = LEAST_SHARE * area[list(poses)].sum()
    found = Assembly(whole, pieces, {i: p for i, p in poses.items() if area[i] >= least}, crack)
    return found if len(found.poses) > 1 and found.filled >= FILLED else None


def _loosely(
    whole: shapely.Geometry,
    pieces: np.ndarray,
    has_keeper: bool,
    may_be_small: np.ndarray,
    drifts: bool,
) -> Assembly | None:
    """All pieces in one pose; the worst is dropped until the rest lie in the whole."""
    area, centre, middle = shapely.area(pieces), centroids(pieces), centroids(whole)[0]
    chosen = np.arange(len(pieces))
    while len(chosen) > 1:
        shift = middle - np.average(centre[chosen], weights=area[chosen]) if drifts else 0
        found = Assembly(whole, pieces, dict.fromkeys(chosen.tolist(), Pose(1, shift)))
        is_bit = (area[chosen] < LEAST_SHARE * area[chosen].sum()) & ~may_be_small[chosen]
        is_bit[0] &= not has_keeper or not may_be_small.any()
        fitness = found.inside - is_bit
        if fitness.min() >= LOOSELY_INSIDE:
            fitness -= _repeats(found.laid)
        if fitness.min() >= LOOSELY_INSIDE:
            is_near = abs(shift) <= DRIFT * np.sqrt(whole.area / np.pi)
            # Drifting pieces must account for the whole's area better than one of them does.
            sizes = np.abs(np.log([area[chosen].sum(), area[chosen].max()] / np.array(whole.area)))
            is_vouched = has_keeper or (is_near and found.filled >= LOOSELY_FILLED)
            return found if is_vouched and (not drifts or sizes[0] < sizes[1]) else None
        worst = np.lexsort((-np.abs(centre[chosen] - centre[0]), fitness))
        chosen = np.delete(chosen, worst[worst >= has_keeper][0])
    return None


def _repeats(pieces: np.ndarray) -> np.ndarray:
    """Which pieces cover the same ground as one before them."""
    earlier, later = np.triu_indices(len(pieces), 1)
    repeated = later[overlap(pieces[earlier], pieces[later]) > DISTINCT]
    return np.isin(np.arange(len(pieces)), repeated)


def _offset_and_back(shape: shapely.Geometry, distance: float) -> shapely.Geometry:
    """Closes cracks, or with a negative distance removes slivers, and keeps corners sharp."""
    return shape.buffer(distance, join_style="mitre").buffer(-distance, join_style="mitre")


def _valid(shapes: shapely.Geometry | np.ndarray) -> shapely.Geometry | np.ndarray:
    """Rounding in a turn or a projection can make a ring that touched itself cross."""
    return shapes if shapely.is_valid(shapes).all() else shapely.buffer(shapes, 0)

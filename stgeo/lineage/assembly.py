"""Decides whether some outlines are the pieces of a whole one, and lays them in it.

Pieces may have stayed where they were (fires, glaciers), gone each its own way as rigid bodies
(floes), or drifted together while they changed shape (storm cells). All is in one plane.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from ..geometry.overlap import overlap
from ..geometry.plane import centroids
from ..geometry.repair import valid
from .partial_matching import Pose, place

# A piece with less than this share of all the pieces' area is a calved bit, which is loss.
LEAST_SHARE = 0.1
# The share of a piece that lies in the whole: if it changed shape, is rigid, and stayed exactly.
LOOSELY_INSIDE, INSIDE, WHOLLY_INSIDE = 0.5, 0.85, 0.98
# Beside a piece that stayed exactly, a rough sketch of a fire counts with this share inside.
SKETCHED_INSIDE = 0.4
# Outlines that overlap by more than this were one thing already.
DISTINCT = 0.3
# The share of a rigid piece's boundary that lies on the whole's, and on what earlier pieces left.
FIRST_COINCIDING, LATER_COINCIDING = 0.35, 0.55
# The share of the whole that rigid pieces fill, and that others do when no id vouches for one.
FILLED, LOOSELY_FILLED = 0.8, 0.5
# The share of the whole's boundary that rigid pieces trace; impostors manage about half.
TRACED, PLACES = 0.75, np.linspace(0, 1, 48, endpoint=False)
# In radii of the whole: slivers and cracks thinner than twice this are the drawing's.
CRACK = 0.025
# In radii of the whole: how far pieces that no id vouches for may have drifted together.
DRIFT = 3.0
# In radii of the whole: the widest gap between pieces that have no shape to be known by,
# and that at which they count as touching, so that their areas need not add up.
BESIDE, TOUCHING = 1.0, 0.25


@dataclass(frozen=True)
class Assembly:
    """`poses[i]` lays the outline `pieces[i]` in the whole."""

    whole: shapely.Geometry
    pieces: np.ndarray
    poses: dict[int, Pose]
    crack: float = 0.0  # the tolerance of rigid pieces; others are never laid edge to edge

    @cached_property
    def laid(self) -> np.ndarray:
        return valid(np.array([pose.apply(self.pieces[i]) for i, pose in self.poses.items()]))

    @cached_property
    def inside(self) -> np.ndarray:
        return shapely.area(shapely.intersection(self.laid, self.whole)) / shapely.area(self.laid)

    @property
    def filled(self) -> float:
        return min(float(self.inside @ shapely.area(self.laid)) / self.whole.area, 1.0)

    @property
    def traced(self) -> float:
        """The share of the whole's boundary along which a piece's runs."""
        places = shapely.line_interpolate_point(self.whole.boundary, PLACES, normalized=True)
        apart = shapely.distance(places[:, None], shapely.boundary(self.laid)).min(axis=1)
        return float(np.mean(apart <= 2 * self.crack))

    def joined(self, index: int) -> shapely.Geometry:
        """One piece where it was, with the others laid beside it as they lie in the whole."""
        if self.poses[index] == Pose():
            others = shapely.intersection(self.laid, self.whole)
            return shapely.union_all(shapely.buffer([self.pieces[index], *others], 0))
        if not self.crack:
            return shapely.union_all(self.pieces[list(self.poses)])
        union = shapely.union_all(self.laid)
        return valid(self.poses[index].undo(_offset_and_back(union, self.crack)))

    def remainder(self, index: int) -> shapely.Geometry:
        """The whole less every piece but one."""
        is_kept = np.array(list(self.poses)) == index
        rest = self.whole.difference(shapely.union_all(self.laid[~is_kept]))
        parts = shapely.get_parts(_offset_and_back(rest, -self.crack))
        if self.poses[index] != Pose():
            parts = parts[overlap(parts, self.laid[is_kept]) > DISTINCT]
        return shapely.union_all(parts)


class Prior(NamedTuple):
    """What ids and dates say of the candidate pieces."""

    continues: bool  # the first has the whole's id
    may_be_small: np.ndarray  # it counts at any size, if the whole simply covers it
    is_coeval: np.ndarray  # it has the first's date
    leeway: float  # the log ratio by which an area may change in a step for no reason


def assemble(whole: shapely.Geometry, pieces: np.ndarray, prior: Prior) -> Assembly | None:
    """The two or more of `pieces` that make up the whole, if any do."""
    whole, pieces = valid(whole), valid(pieces)
    still = _in_place(whole, pieces, prior)
    if still and still.inside.min() >= WHOLLY_INSIDE:
        return still
    rigid = _rigidly(whole, pieces)
    if len(rigid.poses) > 1 and rigid.filled >= FILLED and rigid.traced >= TRACED:
        return rigid
    return still or _adrift(whole, pieces, prior)


def _rigidly(whole: shapely.Geometry, pieces: np.ndarray) -> Assembly:
    """Piece by piece, the surest first, each into the room that those before it left."""
    crack, area = CRACK * np.sqrt(whole.area / np.pi), shapely.area(pieces)
    drift = centroids(whole)[0] - np.average(centroids(pieces[:2]), weights=area[:2])
    poses: dict[int, Pose] = {}
    room, left = whole, np.flatnonzero(area >= LEAST_SHARE * FILLED * whole.area)
    while len(left := left[INSIDE * area[left] <= room.area]):
        if area[left].sum() + area[list(poses)].sum() < FILLED * whole.area:
            break
        fitting = []
        for index, (pose, share) in zip(left, place(pieces[left], room, drift), strict=True):
            if share >= (LATER_COINCIDING if poses else FIRST_COINCIDING):
                laid = valid(pose.apply(pieces[index]))
                if laid.intersection(room).area >= INSIDE * laid.area:
                    fitting.append((share * laid.length, index, pose, laid))
        if not fitting:
            break
        _, index, poses[index], laid = max(fitting)
        # Offsetting takes seconds on detail that is far finer than a crack.
        rest = shapely.simplify(room.difference(laid), crack / 50)
        room, left = _offset_and_back(rest, -crack), left[left != index]
    least = LEAST_SHARE * area[list(poses)].sum()
    return Assembly(whole, pieces, {i: p for i, p in poses.items() if area[i] >= least}, crack)


def _in_place(whole: shapely.Geometry, pieces: np.ndarray, prior: Prior) -> Assembly | None:
    """The pieces that lie in the whole as they are."""
    area = shapely.area(pieces)
    inside = shapely.area(shapely.intersection(pieces, whole)) / area
    # A piece of another date may be elsewhere by now, unless one shows that they stay put.
    least = np.where(prior.is_coeval, LOOSELY_INSIDE, INSIDE)
    is_inside = inside >= (SKETCHED_INSIDE if inside.max() >= WHOLLY_INSIDE else least)
    if prior.continues and not is_inside[0]:
        return None
    chosen = np.flatnonzero(is_inside)
    chosen = chosen[~_repeats(pieces[chosen])]
    counts = (area[chosen] >= LEAST_SHARE * area[chosen].sum()) | prior.may_be_small[chosen]
    chosen = chosen[counts | (prior.continues & (chosen == 0))]
    if len(chosen) < 2:
        return None
    found = Assembly(whole, pieces, dict.fromkeys(chosen.tolist(), Pose()))
    return found if prior.continues or found.filled >= LOOSELY_FILLED else None


def _adrift(whole: shapely.Geometry, pieces: np.ndarray, prior: Prior) -> Assembly | None:
    """The first piece and those beside it, as far as they account for the whole's area."""
    area, radius = shapely.area(pieces), np.sqrt(whole.area / np.pi)
    gap = np.where(prior.is_coeval, shapely.distance(pieces[0], pieces), np.inf)
    chosen = [0]
    for index in np.argsort(gap[1:], kind="stable") + 1:
        before, after = area[chosen].sum(), area[chosen].sum() + area[index]
        leeway = 2 * prior.leeway * (gap[index] <= TOUCHING * radius)
        is_closer = abs(np.log(after / whole.area)) < abs(np.log(before / whole.area)) + leeway
        if gap[index] <= BESIDE * radius and is_closer and area[index] >= LEAST_SHARE * after:
            chosen.append(int(index))
    if len(chosen) < 2 or _repeats(pieces[chosen]).any():
        return None
    centre, middle = centroids(pieces[chosen]), centroids(whole)[0]
    joint = np.average(centre, weights=area[chosen])
    # They have parted since, so each is drawn back until a disc of its size is in the whole's.
    room = np.maximum(radius - np.sqrt(area[chosen] / np.pi), 0)
    places = middle + np.exp(1j * np.angle(centre - joint)) * np.minimum(abs(centre - joint), room)
    poses = {index: Pose(1, shift) for index, shift in zip(chosen, places - centre, strict=True)}
    found = Assembly(whole, pieces, poses)
    is_vouched = prior.continues or (
        abs(middle - joint) <= DRIFT * radius and found.filled >= FILLED
    )
    return found if is_vouched and found.inside.min() >= LOOSELY_INSIDE else None


def _repeats(pieces: np.ndarray) -> np.ndarray:
    """Which pieces cover the same ground as one before them."""
    earlier, later = np.triu_indices(len(pieces), 1)
    repeated = later[overlap(pieces[earlier], pieces[later]) > DISTINCT]
    return np.isin(np.arange(len(pieces)), repeated)


def _offset_and_back(shape: shapely.Geometry, distance: float) -> shapely.Geometry:
    """Closes cracks, or with a negative distance removes slivers, and keeps corners sharp."""
    return shape.buffer(distance, join_style="mitre").buffer(-distance, join_style="mitre")

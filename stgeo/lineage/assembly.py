"""The odds that some outlines are the pieces of a whole one, and how they lie in it.

The odds are against the whole's having come about alone while the other pieces ended. The pieces
may have stayed where they were, drifted together while they changed shape, or gone each its own
way as rigid bodies. Each way lays them in the whole, and is scored by how well their areas add
up and how well they then fit. All is in one plane.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike

from ..detections import box_travel
from ..geometry.overlap import overlap, shared_area
from ..geometry.plane import as_xy, centroids
from ..geometry.repair import valid
from .odds import CONTAINED, LEAST_ERROR, log_chance, misfit, misplaced, surprise
from .partial_matching import Pose, place
from .population import LEAST_SHARE

# In radii of the whole: slivers and cracks thinner than twice this are the drawing's.
CRACK = 0.025
# The log odds that it costs to choose the shift that suits the pieces best.
DRIFT_COST = 0.5
# What a whole lost all round is at most this many times as deep as it is on average.
UNEVEN = 2.0
_PLACES = np.linspace(0, 1, 48, endpoint=False)


class Prior(NamedTuple):
    """What is known before an outline is laid. Arrays have an entry for each candidate piece."""

    continues: bool  # the first has the whole's id
    odds: np.ndarray  # the log odds that it was still there
    stays: np.ndarray  # and that it was still in the same place
    may_be_small: np.ndarray  # it counts at any size, if the whole simply covers it
    is_coeval: np.ndarray  # it has the first's date
    area_change: float  # this and the rest are the population's
    area_trend: float
    stride: float
    rigidity: float


@dataclass(frozen=True)
class Assembly:
    """`poses[i]` lays the outline `pieces[i]` in the whole."""

    whole: shapely.Geometry
    pieces: np.ndarray
    poses: dict[int, Pose] = field(default_factory=dict)
    odds: float = 0.0
    crack: float = 0.0  # the tolerance of rigid pieces; others are never laid edge to edge

    @cached_property
    def laid(self) -> np.ndarray:
        return valid(np.array([pose.apply(self.pieces[i]) for i, pose in self.poses.items()]))

    @property
    def filled(self) -> float:
        return float(shapely.area(self.laid).sum() / self.whole.area)

    def joined(self, index: int) -> shapely.Geometry:
        """One piece where it was, with the others laid beside it as they lie in the whole."""
        if not self.crack:
            return shapely.union_all(self.pieces[list(self.poses)])
        union = shapely.union_all(self.laid)
        return valid(self.poses[index].undo(_offset_and_back(union, self.crack)))

    def remainder(self, index: int) -> shapely.Geometry:
        """The whole less every piece but one, and less the rim that those lost as they left."""
        is_kept = np.array(list(self.poses)) == index
        others = shapely.union_all(self.laid[~is_kept])
        if not self.crack and self.filled < 1:
            rim = UNEVEN * (1 - self.filled) * self.whole.area / self.whole.length
            others |= others.buffer(rim, quad_segs=2) - self.laid[is_kept][0]
        rest = self.whole.difference(others)
        parts = shapely.get_parts(_offset_and_back(rest, -self.crack))
        if self.poses[index] != Pose():
            parts = parts[overlap(parts, self.laid[is_kept]) > 0.5]
        return shapely.union_all(parts)


def area_evidence(
    whole: ArrayLike, alone: ArrayLike, together: ArrayLike, usual_change: ArrayLike
) -> np.ndarray:
    """How much better the pieces' area `together` leads to the whole's than its own does `alone`.

    It is capped, as areas can add up by luck. A whole with no past, of area 0 alone, is held
    against one that doubled.

    >>> area_evidence(100, 70, [100, 120, 200], 0.1).round(1)
    array([ 2.6,  1.2, -1.3])
    """
    without = np.log(np.divide(whole, np.where(alone, alone, np.divide(whole, 2))))
    change = np.log(np.divide(whole, together))
    return np.minimum(surprise(without, usual_change) - surprise(change, usual_change), CONTAINED)


def assemble(whole: shapely.Geometry, pieces: np.ndarray, prior: Prior) -> Assembly | None:
    """The pieces that most likely make up the whole, if their odds are better than even.

    A single piece is the whole itself, under another id.
    """
    search = _Search(valid(whole), valid(pieces), prior)
    still = search.in_place()
    if still.odds > 0 and len(still.poses) > 1 and search.is_inside(still):
        return still
    # An edge that fits says how each piece moved, where lying about right does not.
    rigid = search.rigid()
    best = rigid if rigid.odds > 0 else max(still, search.adrift(), key=lambda way: way.odds)
    return best if best.odds > 0 else None


class _Search:
    """Every set of the candidates is a row of `sets`, with its log `odds` by areas and times."""

    def __init__(self, whole: shapely.Geometry, pieces: np.ndarray, prior: Prior) -> None:
        self.whole, self.pieces, self.prior = whole, pieces, prior
        self.area, self.radius = shapely.area(pieces), np.sqrt(whole.area / np.pi)
        self.is_other = np.arange(len(pieces)) >= prior.continues
        sets = (np.arange(1, 1 << len(pieces))[:, None] >> np.arange(len(pieces))) & 1 == 1
        self.sets = sets[sets[:, ~self.is_other].all(axis=1) & sets[:, self.is_other].any(axis=1)]
        self.total = self.sets @ self.area
        self.is_bit = self.sets & (self.area < LEAST_SHARE * self.total[:, None])
        alone = self.area[0] * prior.continues
        self.odds = (self.sets * prior.odds).min(axis=1) + area_evidence(
            whole.area, alone, self.total, prior.area_change
        )

    def in_place(self) -> Assembly:
        """The pieces as they are."""
        prior, others = self.prior, self.is_other
        each = CONTAINED + misfit(self._others_inside) + prior.stays[others]
        odds = self.odds + self.sets[:, others] @ each
        odds -= surprise(prior.stride, LEAST_ERROR * self.radius)
        rows = np.flatnonzero((odds > 0) & ~(self.is_bit & ~prior.may_be_small).any(axis=1))
        if not len(rows):
            return Assembly(self.whole, self.pieces)
        # That the whole lies on its own past is no news, but that it does not is.
        odds += np.minimum(CONTAINED + misfit(self._own_inside), 0).sum()
        sets, boxes = self.sets[rows], shapely.bounds(self.pieces)
        low = np.where(sets[..., None], boxes[:, :2], np.inf).min(axis=1)
        high = np.where(sets[..., None], boxes[:, 2:], -np.inf).max(axis=1)
        travel = box_travel(np.hstack([low, high]), shapely.bounds(self.whole))
        best, odds = self._likeliest(sets, odds[rows] + misplaced(travel))
        poses = dict.fromkeys(np.flatnonzero(sets[best]).tolist(), Pose())
        return Assembly(self.whole, self.pieces, poses, odds)

    def is_inside(self, still: Assembly) -> bool:
        """Whether no other pose could lay these pieces any better."""
        inside = np.append(self._own_inside, self._others_inside)
        return bool(inside[list(still.poses)].min() >= 1 - CRACK)

    def adrift(self) -> Assembly:
        """The pieces as they lie beside each other, shifted as one onto the whole.

        Their shapes do not last, so all that counts is how near each one's middle comes.
        """
        prior, error = self.prior, LEAST_ERROR * self.radius
        rows = np.flatnonzero(self._is_plain & ~(self.sets & ~prior.is_coeval).any(axis=1))
        if not (len(rows) and prior.stride):
            return Assembly(self.whole, self.pieces)
        sets, centre, middle = self.sets[rows], centroids(self.pieces), centroids(self.whole)[0]
        shift = middle - sets @ (self.area * centre) / self.total[rows]
        apart = np.zeros(sets.shape)
        places = centre + shift[:, None]
        apart[sets] = shapely.distance(shapely.points(as_xy(places[sets])), self.whole)
        size = sets.sum(axis=1)
        odds = self.odds[rows] + CONTAINED * (size - 1) - DRIFT_COST
        # Where no id leads to the pieces, any set of as many would have done.
        odds -= np.log(np.bincount(size)[size]) * (not prior.continues)
        odds += np.log(min(prior.stride / error, 1)) + log_chance(-prior.rigidity)
        odds += misplaced(apart / self.radius).sum(axis=1)
        odds -= surprise(np.abs(shift), np.hypot(error, 2 * prior.stride))
        best, odds = self._likeliest(sets, odds)
        # They have parted, so each is drawn back until a disc of its size is in the whole's.
        room = np.maximum(self.radius - np.sqrt(self.area / np.pi), 0)
        way = places[best] - middle
        back = middle + np.exp(1j * np.angle(way)) * np.minimum(abs(way), room) - centre
        poses = {int(index): Pose(1, back[index]) for index in np.flatnonzero(sets[best])}
        return Assembly(self.whole, self.pieces, poses, odds)

    def rigid(self) -> Assembly:
        """Piece by piece, the surest first, each into the room that those before it left.

        A piece that may be put anywhere gains nothing by lying inside. It loses by each stretch
        of its edge that runs along neither the whole's nor another piece's.
        """
        best, crack = Assembly(self.whole, self.pieces), CRACK * self.radius
        filled = np.minimum(self.total / self.whole.area, self.whole.area / self.total)
        most = self.odds + log_chance(self.prior.rigidity)
        most += misfit(filled)
        is_open = self._is_plain & (most > 0)
        if not is_open.any():
            return best
        likeliest = self.sets[np.where(is_open, most, -np.inf).argmax()]
        joint = np.average(centroids(self.pieces), weights=self.area * likeliest)
        pieces = self._unmelted()
        drift, room = centroids(self.whole)[0] - joint, self.whole
        poses: dict[int, Pose] = {}
        while left := sorted(set(np.nonzero(self.sets[is_open])[1].tolist()) - poses.keys()):
            largest = max(left, key=lambda index: self.area[index])
            left = [largest] if self.sets[is_open, largest].all() else left
            tried, coinciding = zip(*place(pieces[left], room, drift), strict=True)
            laid = Assembly(room, pieces, dict(zip(left, tried, strict=True))).laid
            inside = misfit(_inside(laid, room))
            surest = np.argmax(coinciding * shapely.length(laid) * np.exp(inside))
            poses[left[surest]] = tried[surest]
            is_open &= self.sets[:, left[surest]]
            for row in np.flatnonzero(is_open & (self.sets.sum(axis=1) == len(poses))):
                found = Assembly(self.whole, pieces, dict(poses), crack=crack)
                # No edge can meet that of a bit which crumbled away.
                fit = min(_fit(found) / (1 - np.sqrt(max(1 - found.filled, 0))), 1)
                if (odds := most[row] + misfit(fit)) > best.odds:
                    best = replace(found, pieces=self.pieces, odds=float(odds))
            is_open &= most + inside[surest] > best.odds
            if not (is_open & (self.sets.sum(axis=1) > len(poses))).any():
                break
            # Offsetting takes seconds on detail that is far finer than a crack.
            rest = shapely.simplify(room.difference(laid[surest]), crack / 50)
            if (room := _offset_and_back(rest, -crack)).is_empty:
                break
        return best

    def _unmelted(self) -> np.ndarray:
        """The pieces as they would be at the whole's date, had they melted as usual all round."""
        width = self.prior.area_trend * self.whole.area / self.whole.length
        if abs(width) < CRACK * self.radius / 4:
            return self.pieces
        evened = shapely.buffer(
            shapely.simplify(self.pieces, abs(width) / 4), width, join_style="mitre"
        )
        return np.where(shapely.is_empty(evened), self.pieces, evened)

    @cached_property
    def _own_inside(self) -> np.ndarray:
        return _inside(self.pieces[~self.is_other], self.whole)

    @cached_property
    def _others_inside(self) -> np.ndarray:
        return _inside(self.pieces[self.is_other], self.whole)

    @cached_property
    def _is_plain(self) -> np.ndarray:
        """Which sets have two pieces or more, and no bit."""
        return (self.sets.sum(axis=1) > 1) & ~(self.is_bit & self.is_other).any(axis=1)

    def _likeliest(self, sets: np.ndarray, odds: np.ndarray) -> tuple[int, float]:
        """The best set and its odds, given that outlines on the same ground were one already."""
        first, second = np.nonzero(np.triu(sets[odds > 0].T @ sets[odds > 0], 1))
        apart = 1 - overlap(self.pieces[first], self.pieces[second])
        odds = odds + (sets[:, first] & sets[:, second]) @ misfit(apart)
        return int(odds.argmax()), float(odds.max())


def _inside(pieces: np.ndarray, whole: shapely.Geometry) -> np.ndarray:
    return shared_area(pieces, whole) / shapely.area(pieces).clip(np.finfo(float).tiny)


def _fit(found: Assembly) -> float:
    """Of the piece that fits worst: its share inside, times that of its edge that meets another."""
    edges = shapely.boundary([*found.laid, found.whole])
    places = shapely.line_interpolate_point(edges[:-1, None], _PLACES, normalized=True)
    apart = [
        shapely.distance(points[:, None], np.delete(edges, index)).min(axis=1)
        for index, points in enumerate(places)
    ]
    meets = np.exp(-np.square(np.divide(apart, found.crack))).mean(axis=1)
    return float(np.min(meets * _inside(found.laid, found.whole)))


def _offset_and_back(shape: shapely.Geometry, distance: float) -> shapely.Geometry:
    """Closes cracks, or with a negative distance removes slivers, and keeps corners sharp."""
    return shape.buffer(distance, join_style="mitre").buffer(-distance, join_style="mitre")

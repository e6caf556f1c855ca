"""Casts transects: square to the coast, through every date, and clear of each other.

With no baseline, a complete survey serves as one. What its transects do not sweep is cast from
the survey that shows most of that, and so on, until every shore has transects.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..core.groups import changes, running_sums
from ..geometry.plane import as_complex, as_xy, unit
from ..geometry.polylines import Polylines
from .baseline import RETRACED, Stations, joined
from .crossings import LEAST_SQUARE, TOUCH, Crossings
from .positions import Surveys
from .stretches import Stretches, alike_within, nearest_within, tree_of

# A survey with this share of the longest one's length is as complete.
COMPLETE = 0.8
# A piece of shore with fewer stations, left over between transects, gets none of its own.
SHORTEST_PIECE = 4
# A line is a transect's own while no other station is this many times nearer to where they cross.
# It lets a transect meet its shore 48 degrees aslant, and stops it short of the next shore.
OWN_SHORE = 1.5
# The cosine between the normals of two shores that lie back to back, or face to face.
OPPOSITE = -0.5
# And that between normals which belong to one shore, if they belong to one stretch.
ALIKE_NORMALS = 0.5
# With this many crossings for each station, it pays to find first how far those have no rival.
BOUNDED_FROM = 2
# Directions are averaged, to either side, over this share of the distance that the shore has moved.
SMOOTHING = 0.5
# Where transects still cross, their smoothing is doubled up to this many times.
DOUBLINGS = 2
# Directions that differ by fewer radians than this differ only by rounding.
SAME_DIRECTION = 1e-9
# A transect runs on past its first and last line by this share of the spacing.
OVERRUN = 0.5
# And outward by at least this share of its length. Far from its station, a line may lie nearer to
# another though it runs beside those of other dates. To miss it would count that date's back shore.
OVERSHOOT = 0.05
# The stations to either side that show how long a transect may be.
LENGTH_NEIGHBOURS = 5
# A transect that meets this share of its dates' lines from behind would get their sign wrong.
FROM_BEHIND = 0.3
# Of many surveys, the most typical is looked for among so many, and the longest tenth do not show
# what is complete, since bad images add loops to a line.
TYPICAL_AMONG, OVERLONG = 9, 0.1


class Plan(NamedTuple):
    """The distances of casting. With no `smoothing`, it follows how far the shore has moved."""

    spacing: float
    reach: float = np.inf
    smoothing: float | None = None


@dataclass(frozen=True)
class Fan:
    """A transect through each `place`, from `low` to `high` along its `normal`."""

    place: np.ndarray
    normal: np.ndarray
    low: np.ndarray
    high: np.ndarray
    n_dates: np.ndarray
    rank: np.ndarray  # where two cross, the lower stays

    def __len__(self) -> int:
        return len(self.place)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return type(self)(*(each[chosen] for each in vars(self).values()))

    @classmethod
    def concat(cls, fans: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(fan).values() for fan in fans), strict=True)))

    @property
    def reaches(self) -> np.ndarray:
        """How far each transect runs from its place, on its longer side."""
        return np.maximum(self.high, -self.low)

    def lines(self) -> Polylines:
        return Polylines.between(*(self.place + end * self.normal for end in (self.low, self.high)))

    def facing(self, normal: np.ndarray) -> Self:
        """The same transects, run the way that these normals point."""
        back = (normal * self.normal.conj()).real < 0
        low, high = np.where(back, [-self.high, -self.low], [self.low, self.high])
        return replace(self, normal=np.where(back, -self.normal, self.normal), low=low, high=high)

    def near(self, others: Self) -> Self:
        """Those of these transects that lie near enough to the `others` to cross one."""
        reach = self.reaches + others.reaches.max(initial=0)
        return self[nearest_within(others.place, self.place, reach.max(initial=0))[0] <= reach]

    def pairs_that_cross(self) -> np.ndarray:
        lines = self.lines()
        shapes, ends = lines.shapes(), lines.ends
        pairs = shapely.STRtree(shapes).query(shapes)
        one, other = pairs = pairs[:, pairs[0] < pairs[1]]
        # Most pairs whose boxes meet lie side by side, with both ends of one clear of the other.
        aside = ((ends[:, other] - self.place[one]) * self.normal[one].conj()).imag
        one, other = pairs = pairs[:, (aside.min(axis=0) <= TOUCH) & (aside.max(axis=0) >= -TOUCH)]
        return pairs[:, shapely.intersects(shapes[one], shapes[other])]

    def untangled(self) -> np.ndarray:
        """Which to keep so that none cross: by rank, and then those that cross fewer."""
        one, other = self.pairs_that_cross()
        crossed = np.bincount(np.append(one, other), minlength=len(self))
        turn = np.argsort(np.lexsort((-self.n_dates, crossed, self.rank)))
        earlier = np.where(turn[one] < turn[other], one, other)
        later, order = one + other - earlier, np.argsort(turn[earlier])
        kept = [True] * len(self)
        for winner, loser in zip(earlier[order].tolist(), later[order].tolist(), strict=True):
            kept[loser] = kept[loser] and not kept[winner]
        return np.array(kept, bool)


class Catchment(NamedTuple):
    """Points all along the surveys, each with its `distance` to the `nearest` station."""

    tree: KDTree  # of a baseline's stations, and after them of those that other shores have taken
    distance: np.ndarray
    nearest: np.ndarray

    @classmethod
    def of(cls, stations: np.ndarray, points: np.ndarray) -> Self:
        tree = tree_of(stations)
        return cls(tree, *tree.query(as_xy(points)))


def cast_from_surveys(shore: Stations, surveys: Surveys, plan: Plan) -> tuple[Fan, Stretches]:
    """Transects wherever two dates show a shore, and their stretches. They point to either side."""
    date = _typical_date(shore)
    fans: list[Fan] = []
    opens, taken = [], np.empty(0, complex)
    while True:
        baseline, _ = joined(shore.where(shore.row == date).once_each(plan.spacing), plan.spacing)
        catchment = Catchment.of(np.append(baseline.place, taken), shore.place)
        fan = cast_from(baseline, catchment, surveys, plan)
        fan = replace(fan, rank=fan.rank + len(fans))
        kept = fan.n_dates > 1
        if fans and kept.any():
            earlier = Fan.concat(fans).near(fan[kept])
            kept[kept] = Fan.concat([earlier, fan[kept]]).untangled()[len(earlier) :]
            kept &= baseline.summed(kept * 1)[baseline.stretch] >= SHORTEST_PIECE
        elif kept.any():
            kept[kept] = fan[kept].untangled()
        fans.append(fan[kept])
        opens.append(changes(baseline.stretch[kept]))
        taken = np.append(taken, fan.place[kept])

        is_swept = _is_swept(shore.place, catchment, fan, baseline, plan)
        shore = shore.where((shore.row != date) & ~is_swept)
        shore = shore.where(np.repeat(shore.sizes() >= SHORTEST_PIECE, shore.sizes()))
        if len(np.unique(shore.row)) < 2:
            break
        date = int(np.bincount(shore.row).argmax())
        surveys = as_surveys(shore)
    if not len(fan := Fan.concat(fans)):
        return fan, baseline
    pieces = Stations(fan.place, fan.normal, np.concatenate(opens), fan.rank)
    stretches, order = joined(pieces, plan.spacing, slack=fan.high - fan.low)
    return fan[order], stretches


def _typical_date(shore: Stations) -> int:
    """A complete survey from the middle of the record, which strays least from the others."""
    sizes = np.bincount(shore.row)
    complete = np.flatnonzero(sizes >= COMPLETE * sizes.max())
    if len(sizes) * OVERLONG > 1:
        usual = np.flatnonzero(
            sizes >= COMPLETE * np.quantile(sizes, 1 - OVERLONG, method="higher")
        )
        complete = usual if len(usual) > len(sizes) / 2 else complete
    central = complete[np.argsort(np.abs(complete - (len(sizes) - 1) / 2), kind="stable")]
    central = central[: min(TYPICAL_AMONG, int(OVERLONG * len(central)) + 1)]
    if len(central) < 3:
        return int(central[0])
    places = [as_xy(shore.place[shore.row == date]) for date in central]
    apart = np.array(
        [[np.mean(tree.query(own)[0] ** 2) for own in places] for tree in map(KDTree, places)]
    )
    return int(central[np.median(apart + apart.T, axis=0).argmin()])


def cast_from(baseline: Stretches, catchment: Catchment, surveys: Surveys, plan: Plan) -> Fan:
    """A transect from each station, as far as each date's nearest line. Some may cross."""
    shores = _Shores(baseline.place, baseline.normal, baseline.stretch, plan, catchment.tree)
    reach, ranged = shores.spread_in(baseline, catchment)

    def cast(half: np.ndarray, before: Fan | None = None) -> Fan:
        """With directions smoothed this far. Those that are as `before` are not cast again."""
        normal = unit(baseline.smoothed(baseline.normal, np.round(half).astype(int)))
        if before is None:
            return replace(shores, normal=normal).fan(reach, surveys)
        has_turned = np.abs(normal - before.normal) > SAME_DIRECTION
        fresh = replace(shores, normal=normal).fan(reach * has_turned, surveys)
        return Fan.concat([before, fresh])[np.arange(len(before)) + has_turned * len(before)]

    # The window spans twice `half` stations to either side.
    per_metre = SMOOTHING / plan.spacing / 2
    half = np.maximum(per_metre * ranged, 1)
    if plan.smoothing is not None:
        half[:] = plan.smoothing / plan.spacing / 4
    fan = cast(half)
    if fan.n_dates.max() < 2:  # such as a scrap of shore that only one survey shows
        return fan
    # One transect far longer than its neighbours has slipped through a gap, to another shore.
    lengths = fan.reaches
    around = [
        lengths[baseline.neighbour(offset)]
        for offset in range(-LENGTH_NEIGHBOURS, LENGTH_NEIGHBOURS + 1)
    ]
    reach = np.minimum(reach, _beyond(np.median(around, axis=0), plan))
    if plan.smoothing is not None:
        return cast(half)
    half = per_metre * (fan.high - fan.low)
    for _ in range(2):
        half = baseline.smoothed(half, np.ceil(half).astype(int))
    half = np.maximum(half, 1)
    fan = cast(half)
    for _ in range(DOUBLINGS):
        tangled = np.bincount(fan.pairs_that_cross().ravel(), minlength=len(fan)) > 0
        if not tangled.any():
            break
        half *= 1 + np.minimum(2 * baseline.smoothed(tangled * 1.0, np.ceil(half).astype(int)), 1)
        fan = cast(half, fan)
    return fan


def extended(fan: Fan, stretch: np.ndarray, surveys: Surveys, plan: Plan) -> Fan:
    """Transects that point outward, extended to every date's line and any bar in front of it.

    A date's outermost crossing may be a back shore, as through a gap in its beach or across an
    inlet. A transect stops short of those, and is left with no dates if it meets too many, or if it
    runs along the shore.
    """
    reach, margin = _beyond(fan.reaches, plan), OVERRUN * plan.spacing
    low, high = fan.low.copy(), fan.high.copy()
    # Row 0 is for the beaches that each transect meets, and row 1 for the back shores.
    shape = (2, len(fan))
    inner, outer, met = np.full(shape, np.inf), np.full(shape, -np.inf), np.zeros(shape)
    squarely = np.zeros(len(fan))
    shores = _Shores(fan.place, fan.normal, stretch, plan, tree_of(fan.place))
    for found, is_own in shores.crossings(reach, surveys):
        own = surveys.best_of_each_date(found.where(is_own), found.distance[is_own])
        np.minimum.at(low, own.transect, own.distance - margin)
        np.maximum.at(high, own.transect, own.distance + margin)
        np.add.at(squarely, own.transect, np.where(own.square >= LEAST_SQUARE, 1, -1))
        found = found.where(found.distance <= high[found.transect])
        outermost = surveys.best_of_each_date(found, found.distance)
        outermost = outermost.where(outermost.distance >= low[outermost.transect])
        side = _outward_sides(found, surveys, plan)[outermost.part]
        is_back = np.where(outermost.leftward, side < 0, side > 0)
        at = 1 * (is_back & ~surveys.is_area[outermost.line]), outermost.transect
        np.minimum.at(inner, at, outermost.distance - margin)
        np.maximum.at(outer, at, outermost.distance + margin)
        np.add.at(met, at, 1)
    is_sound = met[1] < FROM_BEHIND * met.sum(axis=0)
    low = np.where(is_sound & (inner[1] < inner[0]), inner[0], low)
    high = np.where(is_sound & (outer[1] > outer[0]), outer[0], high)
    high += np.maximum(OVERSHOOT * (high - low) - margin, 0)
    return replace(fan, low=low, high=high, n_dates=fan.n_dates * (is_sound & (squarely > 0)))


def _outward_sides(found: Crossings, surveys: Surveys, plan: Plan) -> np.ndarray:
    """For each unbroken line, the votes that the water is on its right, less those for its left.

    Along a transect, a date's outermost crossing is a beach, the next its back shore, and so on.
    """
    series = found.transect * len(surveys.date) + surveys.date[found.line]
    order = np.lexsort((-found.distance, series))
    found, opens = found.where(order), changes(series[order])
    is_new_shore = opens | (-np.diff(found.distance, prepend=0) > RETRACED * plan.spacing)
    is_beach = running_sums(is_new_shore * 1, opens) % 2 == 1
    return np.bincount(found.part, np.where(found.leftward == is_beach, 1, -1))


def _beyond(lengths: np.ndarray, plan: Plan) -> np.ndarray:
    """How far to look for lines, where those found so far lie within these lengths."""
    return np.minimum(2 * lengths + SHORTEST_PIECE * plan.spacing, plan.reach)


@dataclass(frozen=True)
class _Shores:
    """Stations, which share out the lines around them."""

    place: np.ndarray
    normal: np.ndarray
    stretch: np.ndarray
    plan: Plan
    tree: KDTree  # of these stations, and after them of those that other shores have taken

    def spread_in(self, baseline: Stretches, catchment: Catchment) -> tuple[np.ndarray, np.ndarray]:
        """How far to look from each station, and about how far its stretch has moved."""
        _, distance, nearest = catchment
        # What is nearest to the end of a stretch may lie anywhere beyond it.
        here = baseline.neighbour(0)
        is_inner = (baseline.neighbour(-1) != here) & (baseline.neighbour(1) != here)
        is_beside = np.isin(nearest, here[is_inner])
        distance, stretch = distance[is_beside], baseline.stretch[nearest[is_beside]]
        farthest, count = np.zeros(len(baseline.counts)), len(baseline.counts)
        np.maximum.at(farthest, stretch, distance)
        mean = np.bincount(stretch, distance, count) / np.maximum(
            np.bincount(stretch, None, count), 1
        )
        reach = np.minimum(OWN_SHORE * farthest + 2 * self.plan.spacing, self.plan.reach)
        return reach[baseline.stretch], 2 * mean[baseline.stretch]

    def fan(self, reach: np.ndarray, surveys: Surveys) -> Fan:
        count, margin = len(self.place), OVERRUN * self.plan.spacing
        low, high, n_dates = np.full(count, np.inf), np.full(count, -np.inf), np.zeros(count, int)
        for found, is_own in self.crossings(reach, surveys):
            found = surveys.best_of_each_date(found.where(is_own), -np.abs(found.distance[is_own]))
            np.minimum.at(low, found.transect, found.distance)
            np.maximum.at(high, found.transect, found.distance)
            n_dates += np.bincount(found.transect, minlength=count)
        low, high = np.where(n_dates > 0, [low, high], 0)
        return Fan(self.place, self.normal, low - margin, high + margin, n_dates, 0 * n_dates)

    def crossings(
        self, reach: np.ndarray, surveys: Surveys
    ) -> Iterator[tuple[Crossings, np.ndarray]]:
        """Where each station's normal meets lines, at signed distances; and which are its shore."""
        probes = Polylines.between(*(self.place + end * self.normal for end in (-reach, reach)))
        for found in surveys.crossings(probes):
            found = found._replace(distance=found.distance - reach[found.transect])
            yield found, self._is_own(found, surveys.is_area[found.line])

    def _is_own(self, found: Crossings, is_area: np.ndarray) -> np.ndarray:
        if len(found.distance) < BOUNDED_FROM * self.tree.n:
            return self._is_own_by_nearest(found, is_area)
        # The station nearest to a crossing lies within twice its distance of the transect's own.
        rest = np.flatnonzero(2 * np.abs(found.distance) >= self._alike_within[found.transect])
        is_own = found.leftward | ~is_area
        is_own[rest] = self._is_own_by_nearest(found.where(rest), is_area[rest])
        return is_own

    @cached_property
    def _alike_within(self) -> np.ndarray:
        taken = (0, self.tree.n - len(self.place))
        normal, stretch = np.pad(self.normal, taken), np.pad(self.stretch + 1, taken)
        return alike_within(as_complex(self.tree.data), normal, stretch, ALIKE_NORMALS)

    def _is_own_by_nearest(self, found: Crossings, is_area: np.ndarray) -> np.ndarray:
        normal = self.normal[found.transect]
        least, nearest = self.tree.query(
            as_xy(self.place[found.transect] + found.distance * normal)
        )
        is_near = np.abs(found.distance) <= OWN_SHORE * least + self.plan.spacing
        is_here = nearest < len(self.place)
        nearest = nearest * is_here
        facing = (self.normal[nearest] * normal.conj()).real * is_here
        # From the head of a notch, its sides lie nearer. They are the same shore all the same.
        is_near |= (facing > ALIKE_NORMALS) & (
            self.stretch[nearest] == self.stretch[found.transect]
        )
        return is_near & np.where(is_area, found.leftward, facing > OPPOSITE)


def _is_swept(
    points: np.ndarray, catchment: Catchment, fan: Fan, baseline: Stretches, plan: Plan
) -> np.ndarray:
    """Whether each point lies between two neighbouring transects, or close beside one."""
    ends, beside = fan.lines().ends.T, baseline.neighbour(1)
    corners = np.column_stack([ends, ends[beside, ::-1]])
    radius = np.abs(corners - fan.place[:, None]).max(axis=1) + plan.spacing / 2
    is_swept = catchment.distance < radius.max()
    rest, tried = np.flatnonzero(is_swept), catchment.nearest[is_swept]
    # Shapes are slow to make, so each point first tries its nearest station's transect, and then
    # the one that lies as far aside of that as it does.
    for _ in range(2):
        tried = tried.clip(0, len(fan) - 1)
        offset = (points[rest] - fan.place[tried]) * fan.normal[tried].conj()
        aside = np.round(offset.imag / plan.spacing).astype(int)
        misses = (aside != 0) | (offset.real < fan.low[tried]) | (offset.real > fan.high[tried])
        rest, tried = rest[misses], (tried + aside)[misses]
    is_swept[rest] = False
    is_swept[rest[_beside_cells(points[rest], corners, fan.normal, plan.spacing / 2)]] = True
    return is_swept


def _beside_cells(
    points: np.ndarray, corners: np.ndarray, direction: np.ndarray, margin: float
) -> np.ndarray:
    """The points within `margin` of the hull of any row of `corners`. Some are given twice."""
    spots = shapely.points(as_xy(points))
    diagonals = shapely.linestrings(as_xy(np.column_stack(_box_of(corners, margin))))
    cell, spot = shapely.STRtree(spots).query(diagonals)
    # A long cell that lies aslant fills little of that box, and most of one in its own direction.
    turned_box = np.array(_box_of(corners * direction[:, None].conj(), margin))
    past, short = points[spot] * direction[cell].conj() - turned_box[:, cell]
    is_boxed = (past.real >= 0) & (past.imag >= 0) & (short.real <= 0) & (short.imag <= 0)
    spot, (asked, cell) = spot[is_boxed], np.unique(cell[is_boxed], return_inverse=True)
    cells = shapely.convex_hull(shapely.linestrings(as_xy(corners[asked])))
    return spot[shapely.dwithin(cells[cell], spots[spot], margin)]


def _box_of(corners: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest corner of the box that lies this far around each row of points."""
    xy = as_xy(corners.T)
    return as_complex(xy.min(axis=0) - margin), as_complex(xy.max(axis=0) + margin)


def as_surveys(shore: Stations) -> Surveys:
    """A line through each piece of these stations."""
    sizes = shore.sizes()
    shapes = Polylines(shore.place, sizes, np.arange(len(sizes))).shapes()
    return Surveys(shapes, shore.row[shore.opens], np.full(len(sizes), np.nan), 0 * sizes)

"""More transects for the shore that casting left bare.

Transects from one survey converge inside a bend and fan out beyond it, so they miss the tip of a
growing meander and the trunk of a retreating glacier. Each bare station proposes a transect square
to the lines around it, which runs until it meets another. Those with the most dates are taken.
"""

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from ..config.units import Units
from ..core.arrays import largest, ranges
from ..core.groups import bounds
from ..core.notices import Notice, counting
from ..geometry.plane import as_xy, unit
from ..geometry.polylines import Polylines
from .baseline import Stations, stations_on
from .casting import OVERRUN, SHORTEST_PIECE, Fan, Plan, as_surveys
from .crossings import LEAST_SQUARE, find_crossings
from .positions import Surveys
from .probes import LEAST_AGREEMENT
from .stretches import nearest_within

# In spacings: shore is bare this far from every transect, and a new one keeps this far from the
# stations of others. Where it meets another transect, it stops this far short. None is a
# whole number, since a line's stations lie whole spacings apart and rounding would then decide.
BARE, CLEARANCE, STANDOFF = 1.5, 1.1, 0.1
# A new transect is judged by so many of the nearest: it runs no farther to either side than the
# longest of them, and needs this share of their dates. A loop in a bad image has far fewer.
COMPARED_TRANSECTS, SHARE_OF_DATES = 8, 0.08
# From one line to the next it runs at most this many times as far as they do on average. Beyond a
# wider gap lies another shore, as across an inlet.
WIDEST_SHORE_GAP = 3.0
# Its direction is the mean over so many stations of all dates, within this many spacings.
MEAN_SPACINGS, SMOOTHED = 64, 8.0
# Of a long record about so many dates count in that, or the nearest stations would all lie abreast.
DATES_AROUND = 16
# Proposals that a new transect cut off are made again, shorter, for up to this many rounds.
FILLING_ROUNDS = 5
# No more stations than this propose a transect in one round.
MOST_PROPOSALS = 5000
# Shore that stays this many spacings from every transect gets a notice, if it is this share of its
# survey. That is checked at up to so many places.
UNCOVERED, NOTED_SHARE, MOST_CHECKED = 2.0, 0.02, 200_000


def nearest_transect(
    transects: Polylines, points: np.ndarray, spacing: float
) -> tuple[np.ndarray, np.ndarray]:
    """About how many spacings each point lies from the nearest transect, and which that is.

    Within `BARE` spacings, any transect so near may stand for the nearest. Beyond `UNCOVERED`
    spacings the distance is infinite, and the transect is any.
    """
    counts = np.ceil(2 * transects.lengths / spacing).astype(int) + 1
    transect, rank = ranges(counts)
    marks, _ = transects.at(transect, rank / (counts - 1)[transect] * transects.lengths[transect])
    # Most points share a small square with a mark, and need no search.
    mark = _in_same_square(marks, points, BARE * spacing / np.sqrt(2))
    distance, rest = np.abs(points - marks[mark]), np.flatnonzero(mark < 0)
    middles, reach = transects.ends.mean(axis=0), transects.lengths / 2 + UNCOVERED * spacing
    is_near = nearest_within(points[rest], middles, reach.max())[0] <= reach
    near = np.flatnonzero(is_near[transect])
    distance[rest], nearest = nearest_within(marks[near], points[rest], UNCOVERED * spacing)
    mark[rest] = np.append(near, 0)[nearest]
    return distance / spacing, transect[mark]


def _in_same_square(others: np.ndarray, points: np.ndarray, side: float) -> np.ndarray:
    """For each point, one of the `others` in its square of a grid, or -1."""
    both = np.append(others, points) / side
    column, row = np.floor([both.real, both.imag]).astype(np.int64)
    square, squares = pd.factorize(column * (np.ptp(row) + 1) + row)
    other = np.full(len(squares), -1)
    other[square[: len(others)]] = np.arange(len(others))
    return other[square[len(others) :]]


def filling(fan: Fan, is_sure: np.ndarray, shore: Stations, are_sided: bool, plan: Plan) -> Fan:
    """The transects to add to a `fan` whose normals point outward, wherever that `is_sure`.

    `shore` has stations along the lines of all dates. If those `are_sided`, their normals point
    outward too.
    """
    added = fan[np.empty(0, int)]
    distance, nearest = nearest_transect(fan.lines(), shore.place, plan.spacing)
    if (distance <= BARE).all():
        return added
    if not are_sided:
        facing = (shore.normal * fan.normal[nearest].conj()).real
        facing *= (distance <= BARE) & is_sure[nearest]
        shore, distance = _facing_outward(shore, facing, distance)
    is_bare = distance > BARE
    if not is_bare.any():
        return added
    bare = shore.where(is_bare)
    bare = bare._replace(normal=_mean_normals(bare, shore, plan.spacing))
    lines = _Lines(shore)
    near = KDTree(as_xy(fan.place)).query(
        as_xy(bare.place), [*range(1, min(COMPARED_TRANSECTS, len(fan)) + 1)]
    )[1]
    reach = np.minimum((fan.high - fan.low)[near].max(axis=1) + BARE * plan.spacing, plan.reach)
    move = WIDEST_SHORE_GAP * ((fan.high - fan.low) / np.maximum(fan.n_dates, 2))[near].max(axis=1)
    fewest = np.maximum(SHARE_OF_DATES * fan.n_dates[near].max(axis=1), 2)

    waiting = np.arange(len(reach))
    for _ in range(FILLING_ROUNDS):
        some = waiting[:: len(waiting) // MOST_PROPOSALS + 1]
        proposed = lines.proposals(
            bare.place[some],
            bare.normal[some],
            reach[some],
            move[some],
            Fan.concat([fan, added]),
            plan,
        )
        is_sound = proposed.n_dates >= fewest[some]
        if not is_sound.any():
            break
        added = Fan.concat([added, _best_of(proposed[is_sound], plan)])
        waiting = np.setdiff1d(waiting, some[~is_sound])
        waiting = waiting[
            nearest_transect(added.lines(), bare.place[waiting], plan.spacing)[0] > BARE
        ]
        if not len(waiting):
            break
    return added


def _mean_normals(bare: Stations, shore: Stations, spacing: float) -> np.ndarray:
    """At each bare station, the mean direction of the lines around it that face its way."""
    dates = np.unique(shore.row)
    others = shore.where(np.isin(shore.row, dates[:: len(dates) // DATES_AROUND + 1]))
    tree, normals = KDTree(as_xy(others.place)), np.append(others.normal, 0)
    around = normals[
        tree.query(as_xy(bare.place), MEAN_SPACINGS, distance_upper_bound=SMOOTHED * spacing)[1]
    ]
    return unit(
        bare.normal + (around * ((around * bare.normal[:, None].conj()).real > 0)).sum(axis=1)
    )


def _facing_outward(
    shore: Stations, facing: np.ndarray, distance: np.ndarray
) -> tuple[Stations, np.ndarray]:
    """The lines whose side the transects across them show, with their normals pointing outward.

    `facing` is the cosine between each station's normal and a transect beside it, or 0. The
    stations' `distance` is returned for those that are kept.
    """
    first, last = bounds(shore.opens)
    net, cast = (np.add.reduceat(each, first) for each in (facing, np.abs(facing)))
    side = np.repeat(np.sign(net) * (np.abs(net) >= LEAST_AGREEMENT * cast), last - first + 1)
    return shore._replace(normal=side * shore.normal).where(side != 0), distance[side != 0]


class _Lines:
    """The lines through stations whose normals point outward."""

    def __init__(self, shore: Stations) -> None:
        first, last = bounds(shore.opens)
        shore = shore.where(np.repeat(last > first, last - first + 1))
        self.surveys, first = as_surveys(shore), np.flatnonzero(shore.opens)
        ahead = shore.place[first + 1] - shore.place[first]
        self.is_water_right = (shore.normal[first] * (-1j * ahead).conj()).real > 0

    def proposals(
        self,
        place: np.ndarray,
        normal: np.ndarray,
        reach: np.ndarray,
        move: np.ndarray,
        others: Fan,
        plan: Plan,
    ) -> Fan:
        """A transect through each place, to each date's nearest line that it meets squarely.

        It stops short of the `others`, of any line that faces the other way, and of a gap between
        two lines that is longer than its `move`.
        """
        count, standoff = len(place), STANDOFF * plan.spacing
        probes = Polylines.between(place - reach * normal, place + reach * normal)
        low, high = -reach, reach.copy()

        def stop_at(transect: np.ndarray, distance: np.ndarray) -> None:
            is_ahead = distance > 0
            np.minimum.at(high, transect[is_ahead], distance[is_ahead] - standoff)
            np.maximum.at(low, transect[~is_ahead], distance[~is_ahead] + standoff)

        met = find_crossings(probes, others.lines())
        stop_at(met.transect, met.distance - reach[met.transect])
        probes, start = Polylines.between(place + low * normal, place + high * normal), low.copy()
        found = self.surveys.index.crossings(probes)
        found = found._replace(distance=found.distance + start[found.transect])
        is_facing = found.leftward == self.is_water_right[found.line]
        is_across = found.square >= LEAST_SQUARE
        stop_at(*(each[~is_facing & is_across] for each in (found.transect, found.distance)))
        found = found.where(is_facing & is_across)
        found = found.where(np.lexsort((found.distance, found.transect)))
        gaps = np.flatnonzero(
            (np.diff(found.transect) == 0) & (np.diff(found.distance) > move[found.transect[1:]])
        )
        stop_at(found.transect[gaps], (found.distance[gaps] + found.distance[gaps + 1]) / 2)
        found = found.where(
            (low[found.transect] <= found.distance) & (found.distance <= high[found.transect])
        )
        found = self.surveys.best_of_each_date(found, -np.abs(found.distance))

        margin = OVERRUN * plan.spacing
        inner, outer = (largest(way * found.distance, found.transect, count) for way in (-1, 1))
        low, high = np.maximum(low, -inner - margin), np.minimum(high, outer + margin)
        n_dates = np.bincount(found.transect, minlength=count)
        return Fan(place, normal, low, high, n_dates, np.zeros(count, int))


def _best_of(proposed: Fan, plan: Plan) -> Fan:
    """The proposals with the most dates, of which none crosses or crowds another."""
    shapes, stations = proposed.lines().shapes(), shapely.points(as_xy(proposed.place))
    lines, points = shapely.STRtree(shapes), shapely.STRtree(stations)
    is_free, taken = np.ones(len(proposed), bool), []
    # Of those with equally many dates, the shortest is the most nearly square to them all.
    for number in np.lexsort((proposed.high - proposed.low, -proposed.n_dates)):
        if is_free[number]:
            taken.append(number)
            is_free[lines.query(shapes[number], "dwithin", STANDOFF * plan.spacing)] = False
            is_free[points.query(shapes[number], "dwithin", CLEARANCE * plan.spacing)] = False
    return proposed[np.array(taken)]


def uncovered(
    lines: pd.DataFrame, surveys: Surveys, transects: Polylines, spacing: float, units: Units
) -> list[Notice]:
    """A notice of the `lines` that lie partly far from every transect. `surveys` has them flat."""
    drawn = Polylines.of(surveys.shapes)
    step = max(spacing, drawn.lengths.sum() / MOST_CHECKED)
    stations = stations_on(drawn, step)
    is_far = nearest_transect(transects, stations.place, spacing)[0] > UNCOVERED
    date, count = surveys.date[stations.row], surveys.date[-1] + 1
    far, whole = (np.bincount(date, each, count) for each in (is_far, None))
    # A survey that no transect crosses has a notice of its own.
    is_noted = (far > np.maximum(NOTED_SHARE * whole, SHORTEST_PIECE)) & (far < whole)
    rows = np.unique(stations.row[is_far & is_noted[date]])
    most = units.show(step * far[is_noted].max(initial=0), "length")
    wording = (
        f"Parts of {{count}} have no transect near them, up to {most} of one survey. Too few dates "
        "show a shore there, or it faces another way. Draw transects there to measure it"
    )
    return counting("uncovered", wording, "line", dict.fromkeys(lines["source"].to_numpy()[rows]))

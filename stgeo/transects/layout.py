"""The transects of a run, cast or given, each turned to run outward."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..config.units import Units
from ..core.arrays import groups
from ..core.notices import Notice, counting
from ..core.runner import Runner
from ..errors import StgeoError
from ..geometry.plane import as_xy
from ..geometry.polylines import Polylines
from ..geometry.projection import Ground
from ..io.read.guides import Guide
from ..options import TransectOptions
from .baseline import Stations, joined, median_edge, stations_along, stations_on, usual_spacing
from .casting import Catchment, Fan, Plan, cast_from, cast_from_surveys, extended
from .filling import filling
from .outward import Outward
from .plane import Plane
from .positions import Surveys
from .probes import LONGEST_LEAP, Probes
from .stretches import Stretches, side_by_side

MOST_TRANSECTS = 1_000_000
# Directions are found from this many surveys of each place, once there are this many stations.
ENOUGH_SURVEYS, ENOUGH_STATIONS = 20, 500_000
# A given transect is taken to be drawn the wrong way round if it points against most of this many
# to either side, and lies within this cosine of parallel to them.
NEIGHBOURS_ASKED, PARALLEL = 4, 0.7

_PARTED = (
    "Lines that lie still, far apart and never on one date were taken for two shores. If they are "
    "one shore that leapt, set reach"
)


class Layout(NamedTuple):
    """Transects in the input's CRS. They run outward, wherever that `is_sure`."""

    shapes: np.ndarray
    ids: np.ndarray
    coast: np.ndarray
    is_sure: np.ndarray
    stand_apart: bool = False  # as boxes do, which have no neighbours
    notices: tuple[Notice, ...] = ()

    def renumbered(self, order: np.ndarray) -> "Layout":
        """These transects, numbered from 1 in this order."""
        ids = np.arange(len(order)) + 1
        shapes, coast, is_sure = self.shapes[order], self.coast[order], self.is_sure[order]
        return self._replace(shapes=shapes, ids=ids, coast=coast, is_sure=is_sure)


class Distances(NamedTuple):
    """Those that the user set, in the run's units."""

    spacing: float | None
    reach: float | None
    smoothing: float | None
    width: float | None

    @classmethod
    def of(cls, options: TransectOptions, units: Units) -> Self:
        given = {name: getattr(options, name) for name in cls._fields}
        lengths = {k: None if v is None else units.length(v, k) for k, v in given.items()}
        for name in ("spacing", "reach", "width"):
            if lengths[name] == 0:
                raise StgeoError(f"{name} must be more than zero. Leave it out for the default.")
        if options.kind in ("glacier", "ice"):  # an edge of ice can leap by any distance
            lengths["reach"] = lengths["reach"] or np.inf
        return cls(**lengths)


def cast_layout(
    surveys: Surveys,
    baseline: Guide | None,
    outward: Outward,
    distances: Distances,
    ground: Ground,
    runner: Runner,
) -> tuple[Layout, tuple[float, float]]:
    """Transects across each coast, and their least and greatest spacing."""
    coasts, parts = groups(surveys.coast), []
    for number, rows in enumerate(coasts):
        runner.report(number / len(coasts), "Casting transects")
        lines = None if baseline is None else baseline.shapes
        if lines is not None and len(coasts) > 1:
            lines = lines[surveys.coast[shapely.STRtree(surveys.shapes).nearest(lines)] == number]
        parts.append(_cast(surveys[rows], lines, outward, distances, ground))
    shapes, is_sure, spacings, were_parted = zip(*parts, strict=True)
    coast = np.repeat(np.arange(len(coasts)), [len(each) for each in shapes])
    if not len(coast):
        raise StgeoError(
            "No transect could be cast that meets the lines of two dates. "
            "Check the time field, and try a smaller spacing or a longer reach."
        )
    ids = np.arange(len(coast)) + 1
    layout = Layout(np.concatenate(shapes), ids, coast, np.concatenate(is_sure))
    if any(were_parted):
        layout = layout._replace(notices=(Notice("two_shores", _PARTED),))
    return layout, (min(spacings), max(spacings))


def _cast(
    surveys: Surveys,
    baseline: np.ndarray | None,
    outward: Outward,
    distances: Distances,
    ground: Ground,
) -> tuple[np.ndarray, np.ndarray, float, bool]:
    """One coast's transects, whether the side of each is sure, and their spacing.

    Last comes whether they were kept short, so as not to join two still shores.
    """
    plane, flat = Plane.holding(surveys.shapes, ground)
    # Unless their direction shows where the water is, lines get a standard one, so that it cannot
    # settle a tie.
    is_directed = surveys.are_sided or outward.word
    surveys = replace(surveys, shapes=flat if is_directed else shapely.normalize(flat))
    lengths = np.bincount(surveys.date, shapely.length(surveys.shapes))
    is_metric = ground.crs is not None
    spacing = distances.spacing or usual_spacing(
        lengths.max(), median_edge(surveys.shapes), is_metric
    )
    if lengths.max() / spacing > MOST_TRANSECTS:
        least = 1.1 * lengths.max() / MOST_TRANSECTS
        raise StgeoError(f"spacing gives too many transects. Make it {least:.2g} or more.")
    plan = Plan(spacing, distances.reach or np.inf, distances.smoothing)
    some = enough_of(surveys, spacing)
    shore = stations_along(some, spacing)
    stations = shore
    if baseline is not None:
        stations = stations_on(Polylines.of(plane.flatten(baseline)), spacing)
    nothing = np.empty(0, object), np.empty(0, bool), spacing, False
    if not len(shore.place) or not len(stations.place):
        return nothing
    fan, stretches = _fan(shore, None if baseline is None else stations, some, plan)
    if not fan.n_dates.any():
        return nothing
    probes, apart = Probes(stretches, fan.low, fan.high, some), None
    may_leap = (
        distances.reach is None and is_metric and baseline is None and not surveys.is_area.all()
    )
    if (
        may_leap
        and (fan.high - fan.low).max() > LONGEST_LEAP
        and (apart := probes.between_still_shores())
    ):
        plan = plan._replace(reach=apart / 2)
        fan, stretches = _fan(shore, None, some, plan)
        probes = Probes(stretches, fan.low, fan.high, some)

    # Normals point to the right of a baseline, and out of a polygon.
    side = np.ones(len(stretches.counts))
    if outward or not surveys.is_area.all():
        is_of_baseline = baseline is not None and outward.word
        side = outward.side_of(stretches, plane, None if is_of_baseline else probes)
    fan = extended(fan.facing(stretches.turned(side).normal), stretches.stretch, surveys, plan)
    kept = np.flatnonzero(fan.n_dates)
    kept = kept[fan[kept].untangled()]
    fan, is_sure = fan[kept], side[stretches.stretch][kept] != 0
    if baseline is None and is_sure.any():
        added = filling(fan, is_sure, shore, bool(surveys.is_area.all()), plan)
        fan, is_sure = Fan.concat([fan, added]), np.append(is_sure, np.ones(len(added), bool))
    return plane.lift(fan.lines().shapes()), is_sure, spacing, apart is not None


def _fan(
    shore: Stations, baseline: Stations | None, surveys: Surveys, plan: Plan
) -> tuple[Fan, Stretches]:
    """Transects from a baseline or from the shore itself, which point as their stretches do."""
    if baseline is None:
        fan, stretches = cast_from_surveys(shore, surveys, plan)
        return fan.facing(stretches.normal) if len(fan) else fan, stretches
    stretches, _ = joined(baseline, plan.spacing)
    if all(surveys.is_area):
        beside = KDTree(as_xy(shore.place)).query(as_xy(stretches.place))[1]
        facing = (stretches.normal * shore.normal[beside].conj()).real
        stretches = stretches.turned(stretches.summed(facing))
    catchment = Catchment.of(stretches.place, shore.place)
    return cast_from(stretches, catchment, surveys, plan).facing(stretches.normal), stretches


def enough_of(surveys: Surveys, spacing: float) -> Surveys:
    """Of a long series, dates from all along it: the first, the last and the most complete too."""
    lengths = np.bincount(surveys.date, shapely.length(surveys.shapes))
    share = max(ENOUGH_SURVEYS * lengths.max(), ENOUGH_STATIONS * spacing) / lengths.sum()
    # Steps of the golden ratio fall in with no cycle of tides, seasons or orbits.
    is_taken = np.arange(len(lengths)) * (5**0.5 - 1) / 2 % 1 < share
    is_taken[[-1, lengths.argmax()]] = True
    return surveys if is_taken.all() else surveys[is_taken[surveys.date]]


def given_layout(guide: Guide, surveys: Surveys, outward: Outward, plane: Plane) -> Layout:
    """Given transects, each with the coast that it crosses most. `surveys` lie in the plane."""
    shapes, apart = guide.shapes, guide.kind != "transects"
    # Transects that stgeo wrote run outward, and show the way wherever `outward` does not.
    known = guide.runs_outward
    transects = Polylines.of(plane.flatten(shapes))
    coast, crossed, middle, leaving = most_crossed_coast(transects, surveys, known is not None)
    usual = -1.0 if outward.word == "start" else 1.0
    side = np.full(len(shapes), usual)
    if surveys.is_area.all() and not outward:
        side = np.where(crossed, np.sign(leaving), 1)
    elif crossed.any():
        met = np.flatnonzero(crossed)
        place, direction = transects.at(met, middle[met])
        ends = transects.ends[:, met]
        for each in np.arange(len(met))[:, None] if apart else groups(coast[met]):
            stretches, order = side_by_side(place[each], direction[each], ends[:, each])
            rows = met[each[order]]
            kept = np.sign((stretches.normal * direction[each[order]].conj()).real)
            if outward.names_an_end:
                side[rows] *= _like_its_neighbours(stretches, kept)
                continue
            sides = np.zeros(len(stretches.counts))
            if outward or known is None:
                low, high = np.sort(
                    kept * (np.array([0 * rows, transects.lengths[rows]]) - middle[rows]), axis=0
                )
                own = surveys[surveys.coast == coast[rows[0]]]
                sides = outward.side_of(stretches, plane, Probes(stretches, low, high, own))
            if known is not None:
                sides = np.where(sides, sides, np.sign(stretches.summed(kept * known[rows])))
            side[rows] = kept * sides[stretches.stretch]
    wording = "Turned round {count} that pointed against the neighbours on both sides"
    turned = guide.ids[(side != usual) & outward.names_an_end]
    notices = counting("turned", wording, "transect", map(str, turned))
    shapes = np.where(side < 0, shapely.reverse(shapes), shapes)
    return Layout(shapes, guide.ids, coast, side != 0, apart, tuple(notices))


def _like_its_neighbours(stretches: Stretches, way: np.ndarray) -> np.ndarray:
    """-1 for each station whose transect points against those around it, and 1 for the others.

    `way` is 1 or -1 as each transect points along the stretch's normal or against it.
    """
    direction, votes = way * stretches.normal, np.zeros(len(way))
    for offset in range(-NEIGHBOURS_ASKED, NEIGHBOURS_ASKED + 1):
        other = stretches.neighbour(offset)
        is_new = (other != stretches.neighbour(offset - np.sign(offset))) | (offset == 0)
        facing = (direction * direction[other].conj()).real
        votes += np.sign(facing) * (
            is_new & (np.abs(facing) > PARALLEL) & ((facing > 0) == (way == way[other]))
        )
    return np.where(votes < 0, -1, 1)


def most_crossed_coast(
    transects: Polylines, surveys: Surveys, run_outward: bool = False
) -> tuple[np.ndarray, ...]:
    """For each transect: the coast that it crosses most, and whether there is one.

    Then the mean distance of those crossings, and how many more leave a polygon than enter it.
    Transects that are known to `run_outward` have the coast whose polygons they leave most.
    """
    count, coasts = len(transects.counts), surveys.coast.max() + 1
    keys, sums = [], []
    for found in surveys.crossings(transects):
        key, pair = np.unique(
            found.transect * coasts + surveys.coast[found.line], return_inverse=True
        )
        weights = (None, found.distance, np.where(found.leftward, 1, -1))
        keys.append(key)
        sums.append([np.bincount(pair, each, len(key)) for each in weights])
    key, pair = np.unique(np.concatenate(keys), return_inverse=True)
    crossed, distance, leaving = (np.bincount(pair, each, len(key)) for each in np.hstack(sums))
    # Of several assignments to one transect, the last stays.
    order = np.lexsort((crossed, leaving * (run_outward and surveys.is_area.all())))
    columns = np.zeros((4, count))
    columns[:, key[order] // coasts] = np.array(
        [key % coasts, crossed, distance / crossed, leaving]
    )[:, order]
    return columns[0].astype(int), columns[1] > 0, columns[2], columns[3]

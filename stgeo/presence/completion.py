"""Clipped outlines, completed with their hidden part as it was last seen.

The outline before is carried along, as `following` finds that it moved, and supplies whatever of it
lies on unseen ground. All later stages measure these whole outlines, so what is hidden can give no
loss, retreat or shift, and a change under cloud counts when it comes into view.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..config.kinds import Kind
from ..config.units import Units
from ..core.arrays import groups, ranges
from ..core.chunks import chunks
from ..core.groups import changes
from ..core.runner import Runner
from ..geometry.cells import smoothed
from ..geometry.cuts import CUT
from ..geometry.plane import as_xy
from ..geometry.projection import Ground
from ..geometry.repair import areal, simple_parts, valid
from ..io.read.outlines import VIEW, stated_views
from ..registration.boundaries import CELL_NOISE, SAMPLES
from ..registration.edges import Edges
from ..registration.partial_matching import Pose
from .detections import TRAVEL_SHARE, Detections, box_travel
from .following import COMPLETING_STAGE, Chains, follow
from .likelihoods import OUTLINE_SHIFT

# In sizes of the object: the ground around an outline that its hidden part may lie on.
SURROUNDINGS = 1.5
# In degrees: a wider outline fits in no one plane, so its hidden part is left in place.
WIDEST = 45
# In cells: the area over the perimeter of a part that holds no unseen cell. A contour leaves such
# slivers wherever it cuts the corner of one.
SLIVER = 0.12
# In cells: more than rounding leaves between the sides of a mask's cells.
CELL_ROUNDING = 0.01
# In cells: so far beyond a round or slanting limit of the view, its staircase has been left behind.
INLAND = 3
# At least this share of what is carried out of sight must be missing from the part that is seen.
# The rest may be made up by growth.
LEAST_MISSING = 0.5
# An outline is unsure if more of it than this was carried out of sight by a guess.
MOST_GUESSED = 0.15
# The steps in full view speak for all if there are this many, or if they are this share of them.
CLEAR_STEPS, CLEAR_SHARE = 10, 0.05


class Completion(NamedTuple):
    """By row, the `wholes` of the outlines that have a hidden part.

    Land and the end of a sensor's range look alike. So it is `unsure` of some rows whether the
    object ends where the view does, or goes on beyond it. Those have no whole.
    """

    wholes: pd.Series
    unsure: np.ndarray = np.empty(0, int)

    def widen_errors(self, steps: pd.DataFrame, outlines: gpd.GeoDataFrame) -> None:
        """Make the standard errors of the `steps` allow for the hidden parts of these `outlines`.

        Only the part that is seen is evidence, and the rest may have changed as much as that did.
        """
        if self.wholes.empty:
            return
        rows, share = self.wholes.index, np.ones(len(outlines))
        share[rows] = shapely.area(outlines.geometry.to_numpy()[rows]) / shapely.area(
            [*self.wholes]
        )
        share = np.minimum(share[steps["outline"]], share[steps["outline"] - 1])
        for name in ("se_dx", "se_dy", "se_rot", "se_scale"):
            steps[name] /= np.sqrt(share)
        steps["se_area"] = np.hypot(
            steps["se_area"] / np.sqrt(share), steps["d_area"] * (1 - share)
        )


class _Carriage(NamedTuple):
    """How one outline is carried to the next, in the plane about its object's first outline."""

    pose: Pose | None = None
    is_guess: bool = False


def completed(
    outlines: gpd.GeoDataFrame,
    views: gpd.GeoDataFrame | None,
    ground: Ground,
    units: Units,
    kind: Kind,
    runner: Runner,
    travelling: bool | None = None,
    for_tracking: bool = False,
) -> Completion:
    """The hidden parts of outlines that are in order of object and time.

    `travelling` says whether the run's objects `do_travel`, if it has others than these.
    `for_tracking` also gives the parts that are a guess, and what should show beyond the hidden
    part, since tracking looks for patches there.
    """
    if "clipped" not in outlines:
        return Completion(no_wholes())
    sightings = _Sightings(outlines, _shown(outlines, views), ground, units, runner)
    if not sightings.is_partial.any():
        return Completion(no_wholes())
    motions = {}
    if kind.moves is not False:
        steps = clear_travels(outlines)
        travelling = do_travel(steps) if travelling is None else travelling
        # One object's few steps are noisier than those of all, so it must show more.
        own = steps["travel"].groupby(sightings.seen.object[steps.index]).agg(["median", "count"])
        travellers = own.index[(own["median"] > OUTLINE_SHIFT) & (own["count"] > 1)]
        travels = np.isin(sightings.seen.object, travellers) | travelling | bool(kind.moves)
        motions = sightings.motions(travels)
    return sightings.restored(motions, for_tracking)


def clear_travels(outlines: gpd.GeoDataFrame) -> pd.DataFrame:
    """By row, the travel in radii of each step to a raster outline. NaN if either is clipped."""
    ends = np.flatnonzero(~changes(outlines["object"].array) & ("clipped" in outlines))
    is_cut = np.asarray(outlines.get("clipped", ()), bool)[[ends - 1, ends],].any(axis=0)
    boxes = shapely.bounds(outlines.geometry.to_numpy()[[ends - 1, ends],])
    return pd.DataFrame({"travel": np.where(is_cut, np.nan, box_travel(*boxes))}, ends)


def do_travel(steps: pd.DataFrame) -> bool:
    """Whether objects usually travel, from the `clear_travels` of all of them."""
    known = steps["travel"].dropna()
    are_enough = len(known) >= min(CLEAR_STEPS, CLEAR_SHARE * len(steps))
    return are_enough and bool(known.median() > TRAVEL_SHARE)


def no_wholes() -> pd.Series:
    return pd.Series([], np.empty(0, int), object)


def with_views(outlines: gpd.GeoDataFrame, views: gpd.GeoDataFrame | None) -> gpd.GeoDataFrame:
    """With all that it takes to complete them, so that they can be saved as one layer."""
    if views is None:
        return outlines
    boxes = shapely.bounds(outlines.geometry.to_numpy())
    sizes = pd.Series((boxes[:, 2:] - boxes[:, :2]).max(axis=1))
    size = sizes.groupby(pd.factorize(outlines["object"])[0]).transform("max").to_numpy()
    near = np.where(outlines["clipped"], _shown(outlines, views), np.array(None))
    for row in np.flatnonzero(shapely.is_geometry(near)):
        near[row] = _around(near[row], boxes[row], SURROUNDINGS * size[row])
    return outlines.assign(**{VIEW: shapely.to_wkt(near, -1)})


def with_shapes(outlines: gpd.GeoDataFrame, shapes: pd.Series) -> gpd.GeoDataFrame:
    """The outlines, with these `shapes` in the place of those of some rows."""
    if shapes.empty:
        return outlines
    geometry = outlines.geometry.to_numpy().copy()
    geometry[shapes.index] = shapes.to_numpy()
    return outlines.set_geometry(gpd.GeoSeries(geometry, outlines.index, outlines.crs))


def _shown(outlines: gpd.GeoDataFrame, views: gpd.GeoDataFrame | None) -> np.ndarray:
    """For each outline, the ground that was seen with it, or None where that is unknown."""
    if views is None:
        return stated_views(outlines)
    # Scenes that show the same ground share one geometry, which makes them quick to compare.
    shapes = views.geometry.to_numpy()
    _, first, alike = np.unique(shapely.to_wkb(shapes), return_index=True, return_inverse=True)
    scene = pd.Index(views["time"]).get_indexer(outlines["time"])
    return np.append(shapes[first[alike]], np.array([None]))[scene]


def _around(view: shapely.Geometry, box: np.ndarray, margin: float) -> shapely.Geometry:
    """What a scene shows near a box, since a whole scene may be large and intricate."""
    return areal(valid(shapely.clip_by_rect(view, *box + margin * np.array([-1, -1, 1, 1]))))


@dataclass
class _Sightings:
    """Outlines in order of object and time, each with the ground that was `shown` with it."""

    outlines: gpd.GeoDataFrame
    shown: np.ndarray
    ground: Ground
    units: Units
    runner: Runner

    def __post_init__(self) -> None:
        self.seen = Detections.of(self.outlines, self.ground, self.units, self.runner)
        self.cell = self.outlines["cell"].to_numpy(float)
        self.is_contour = self.outlines["subcell"].to_numpy(bool)
        self.in_degrees = self.outlines.crs is not None and self.outlines.crs.is_geographic
        shapely.prepare(self.shown)

    @cached_property
    def is_partial(self) -> np.ndarray:
        """Which outlines may have a hidden part."""
        seen, is_known = self.seen, shapely.is_geometry(self.shown)
        is_partial = seen.clipped & is_known
        # A part that lies apart from the rest may be hidden whole, and nothing touch the cloud.
        row = np.flatnonzero((shapely.get_num_geometries(seen.geometry) > 1) & is_known)
        last = seen.geometry[row]
        while len(row):
            goes_on = ~seen.is_last[row] & np.roll(is_known, -1)[row]
            row, last = row[goes_on] + 1, last[goes_on]
            row, last = row[~is_partial[row]], last[~is_partial[row]]
            hides = ~shapely.covers(self.shown[row], last)
            row, last = row[hides], last[hides]
            is_partial[row] = True
        return is_partial

    @cached_property
    def runs(self) -> list[np.ndarray]:
        """The rows of each object's partial outlines that follow one another."""
        rows = np.flatnonzero(self.is_partial)
        run = np.cumsum(self.seen.is_first | ~self.is_partial)[rows]
        return [rows[each] for each in groups(run)]

    def motions(self, travels: np.ndarray) -> dict[tuple[int, int], _Carriage]:
        """By two neighbouring rows, how the first is carried to the second, if it may move."""
        chains = [chain for run in self.runs for chain in self._chains(run) if len(chain) > 1]
        sizes, found = np.array([len(chain) for chain in chains], int), {}
        for some in chunks(sizes * SAMPLES) if chains else ():
            rows, rank = np.concatenate(chains[some]), ranges(sizes[some])[1]
            edges = self._edges(rows)
            at_coast = self._at_coast(edges, rows, (rank > 0) & ~travels[rows])
            steps = Chains(rank, self.seen.time[rows], travels[rows], at_coast)
            turn, shift, is_carried, is_guess = follow(edges, steps, self.runner)
            for at in np.flatnonzero(is_carried | is_guess):
                pose = Pose(turn[at], shift[at]) if is_carried[at] else None
                found[rows[at - 1], rows[at]] = _Carriage(pose, is_guess[at])
                found[rows[at], rows[at - 1]] = _Carriage(pose and pose.inverse, is_guess[at])
        return found

    def _chains(self, run: np.ndarray) -> list[np.ndarray]:
        """The orders in which to follow a run: outward from where the object was seen best."""
        seen, (first, final) = self.seen, run[[0, -1]]
        if self.in_degrees and (seen.box[run, 2:] - seen.box[run, :2]).max() >= WIDEST:
            return []
        if seen.is_first[first] and seen.is_last[final]:
            fullest = seen.area[run].argmax()
            return [run[fullest:], run[fullest::-1]]
        # Two whole outlines lead in, if there are so many, and give the course to start from.
        way, end = (1, final) if seen.is_first[first] else (-1, first)
        beside = end + way * np.array([2, 1])
        beside = beside[(seen.first[end] <= beside) & (beside <= seen.last[end])]
        return [np.append(beside[~self.is_partial[beside]], run[::-way])]

    def _edges(self, rows: np.ndarray) -> Edges:
        cell, shapes = self.cell[rows], valid(self._flattened(self.seen.geometry[rows], rows))
        # A contour between the cells' centres is about twice as precise as their sides.
        noise = CELL_NOISE * cell / (1 + self.is_contour[rows])
        edges = Edges.of(smoothed(shapes, cell * ~self.is_contour[rows]), noise)

        is_own, cut = edges.is_own.copy(), np.flatnonzero(self.is_partial[rows])
        beyond = self._beyond(edges[cut], rows[cut], 2 * CUT)
        is_own[cut] = shapely.contains_xy(self.shown[rows[cut], None], *beyond)
        # Smoothing bends the edge where it meets a cut.
        is_own &= np.roll(is_own, 1, axis=1) & np.roll(is_own, -1, axis=1)
        return replace(edges, is_own=is_own)

    def _at_coast(self, edges: Edges, rows: np.ndarray, asked: np.ndarray) -> np.ndarray:
        """Which of the `asked` rows are mostly cut by ground that may be land.

        Cloud moves on from one scene to the next, and a view that is cut only by the image's frame
        or a sensor's range is convex. Land stays, and lies within the view's convex hull.
        """
        at_coast, cut = np.zeros(len(rows), bool), np.flatnonzero(asked & self.is_partial[rows])
        views, is_cut = self.shown[rows[cut]], ~edges.is_own[cut]
        _, first, alike = np.unique([*map(id, views)], return_index=True, return_inverse=True)
        hulls = shapely.convex_hull(views[first])[alike, None]
        is_land = is_cut & shapely.contains_xy(hulls, *self._beyond(edges[cut], rows[cut], INLAND))
        beyond = self._beyond(edges[cut], rows[cut], 2 * CUT)
        is_land &= ~shapely.contains_xy(self.shown[rows[cut - 1], None], *beyond)
        at_coast[cut] = 2 * is_land.sum(axis=1) > is_cut.sum(axis=1)
        return at_coast

    def _beyond(self, edges: Edges, rows: np.ndarray, cells: float) -> np.ndarray:
        """The x and y on the map of the places that lie so many `cells` outside the samples."""
        places = edges.centre[:, None] + edges.points - cells * self.cell[rows, None] * edges.inward
        probes = self._lifted(shapely.linestrings(as_xy(places)), rows)
        return shapely.get_coordinates(probes).T.reshape(2, *places.shape)

    def restored(self, motions: dict[tuple[int, int], _Carriage], for_tracking: bool) -> Completion:
        """Each outline together with the part of its neighbour in time that is hidden in it."""
        seen, wholes = self.seen, self.seen.geometry.copy()
        # `withheld` is the area that each outline's motion so far would have put out of sight.
        is_unsure, withheld = np.zeros(len(seen), bool), np.zeros(len(seen))

        def fill(row: int, source: int) -> None:
            other, (pose, is_guess) = wholes[source], motions.get((source, row), _Carriage())
            is_same_view = self.shown[source] is self.shown[row]
            if pose is not None:
                withheld[row] = withheld[source]
                flat = pose.apply(self._flattened(np.array([other]), [source]))
                whole = self._with_hidden(row, valid(self._lifted(flat, [row]))[0], for_tracking)
                # What is carried out of sight must be missing from what is seen. If it is not, the
                # object has flattened against a coast, or else has grown as fast as it left.
                missing = seen.geometry[source].area - seen.geometry[row].area
                carried_out = whole.area - other.area + missing
                if not is_same_view or carried_out <= 0 or missing >= LEAST_MISSING * carried_out:
                    hidden = whole.area - seen.geometry[row].area
                    is_unsure[row] = withheld[row] + is_guess * hidden > MOST_GUESSED * whole.area
                    is_dropped = is_unsure[row] and not for_tracking
                    wholes[row] = seen.geometry[row] if is_dropped else whole
                    withheld[row] += hidden * is_dropped
                    return
                withheld[row] += carried_out
                is_guess = withheld[row] > MOST_GUESSED * whole.area
            is_unsure[row] = is_guess
            if other is seen.geometry[source] and is_same_view:
                other = shapely.Polygon()  # All of it lay on the same ground that is seen now.
            wholes[row] = self._with_hidden(row, other, for_tracking)

        for number, run in enumerate(self.runs):
            self.runner.report(number / len(self.runs), COMPLETING_STAGE)
            if seen.is_first[run[0]]:
                # What was hidden from the start is taken to have been as it was first seen.
                for row in run[~seen.is_last[run]][::-1]:
                    fill(row, row + 1)
            for row in run[~seen.is_first[run]]:
                fill(row, row - 1)
            is_unsure[run] |= (withheld[run] > 0) & is_unsure[run].any()
        if not for_tracking:  # A guess must add no area.
            wholes[is_unsure] = seen.geometry[is_unsure]
        rows = np.flatnonzero(
            [new is not old for new, old in zip(wholes, seen.geometry, strict=True)]
        )
        return Completion(pd.Series(wholes[rows], rows, object), np.flatnonzero(is_unsure))

    def _with_hidden(self, row: int, other: shapely.Geometry, with_lobes: bool) -> shapely.Geometry:
        """An outline as it was seen, and whatever of the `other` lies on unseen ground."""
        shape = self.seen.geometry[row]
        if other.is_empty or self.shown[row].covers(other):
            return shape
        cell = self.cell[row] * np.sqrt(shape.area / self.seen.area[row])  # on the map
        view = _around(self.shown[row], np.array(other.bounds), cell)
        parts = simple_parts(other.difference(view))
        parts = parts[shapely.area(parts) > SLIVER * cell * shapely.length(parts)]
        if not len(parts):
            return shape
        # A contour cuts the corners of the view's cells, which would leave cracks along the cut.
        crack = (CUT if self.is_contour[row] else CELL_ROUNDING) * cell
        hidden = shapely.multipolygons(parts)
        with np.errstate(all="ignore"):  # GEOS divides by zero where it mitres a needle.
            near, beside = shapely.buffer([hidden, shape], crack, join_style="mitre")
        added = [hidden, areal(areal(near & beside) & other)]
        if with_lobes:
            lobes = simple_parts(areal(other & view))
            added += [*lobes[shapely.intersects(near, lobes) & ~shapely.intersects(shape, lobes)]]
        return areal(shapely.union_all([shape, *added]))

    def _flattened(self, shapes: np.ndarray, rows: np.ndarray | list[int]) -> np.ndarray:
        return self.ground.flatten(shapes, self.seen.centre[self.seen.first[rows]])

    def _lifted(self, shapes: np.ndarray, rows: np.ndarray | list[int]) -> np.ndarray:
        """Back on the map, and in degrees at the same turn of the globe as these rows' outlines."""
        shapes = self.ground.lift(shapes, self.seen.centre[self.seen.first[rows]])
        if not self.in_degrees:
            return shapes
        laps = np.round((self.seen.box[rows, 0] - shapely.bounds(shapes)[:, 0]) / 360)
        east = 360 * laps.repeat(shapely.get_num_coordinates(shapes))
        return shapely.transform(shapes, lambda xy: xy + as_xy(east))

"""Shapes by their corners alone, without the vertices that merely lie along an edge.

Such vertices come from densifying, snapping and overlays, and say nothing about the shape. Yet much
is read from vertices: how finely a boundary was drawn, whether it follows a grid, and which method
is quickest for it. So everything is measured from this form, which is made once.

An edge that is straight on one map is curved on the ground, and so on every other map. Its *sag* is
how far it strays from its chord on the ground, as a share of its length. A vertex is dropped if

1. it divides an edge exactly, on the given map or in degrees, and that edge sags little enough; or
2. it bends so slightly that it could divide an edge on some other map, and that edge hardly sags.
"""

from dataclasses import replace
from typing import TypeVar

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import shapely
from numpy.typing import ArrayLike
from shapely import GeometryType

from ..core.arrays import highest
from ..core.chunks import CACHED_VERTICES, chunks
from ..core.memo import Values
from ..core.runner import Runner
from .plane import as_complex, as_xy
from .polylines import Polylines
from .projection import Ground, unprojected
from .repeats import distinct_shapes
from .rings import Rings
from .validity import is_valid

AnyLines = TypeVar("AnyLines", bound=Polylines)

# A sag of this much is within the error that measuring accepts of any map.
MAP_SAG = 1e-3
# The longest edges that people draw, of about 1,500 km, sag by up to this much. A divided edge that
# sags by more was meant to follow its line on the map, as the rim of a polar cap does.
DRAWN_SAG = 0.05
# In metres: the radius of the tightest curve that a straight line on some other map is taken to
# make on the ground. It is that of the parallel at 75 degrees.
MAP_CURVE_RADIUS = 1.6e6
# Radians. A vertex that bends more than this on the map is a corner, and needs no closer look.
SURE_BEND = 0.02
# An arc turns through this many radians for each unit of its sag.
TURN_BY_SAG = 8
# What rounding leaves, as a share of an edge's length and as a share of the coordinates.
ROUNDED_EDGE, ROUNDED_COORDINATE = 1e-7, 1e-14


def with_corners_only(
    outlines: gpd.GeoDataFrame, ground: Ground, runner: Runner | None = None
) -> gpd.GeoDataFrame:
    """The same table of outlines, with `corners_only` of its geometry. A `runner` remembers it."""
    # The sides of an outline that stgeo traced are known to follow the lines of its raster.
    sag = MAP_SAG if "subcell" in outlines else DRAWN_SAG
    given = outlines.geometry.to_numpy()

    def work(rows: np.ndarray | slice) -> Values:
        distinct, place = distinct_shapes(given[rows])
        return Values(corners_only(given[rows][distinct], ground, sag)[place])

    shapes = (runner or Runner()).recall("corners", [given], work).value
    return outlines.set_geometry(gpd.GeoSeries(shapes, outlines.index, outlines.crs))


def corners_only(shapes: np.ndarray, ground: Ground, sag: float = MAP_SAG) -> np.ndarray:
    """Polygons or lines without the vertices that lie along their edges.

    The other vertices keep their coordinates and their order, and a shape that loses none is given
    back as the same object. An edge that was divided exactly may have this much `sag`.

    >>> from stgeo.geometry.projection import MapGrid
    >>> dense = shapely.segmentize(shapely.from_wkt(["LINESTRING (0 0, 9 0, 9 3)"]), 1)
    >>> corners_only(dense, MapGrid(None, None))
    array([<LINESTRING (0 0, 9 0, 9 3)>], dtype=object)
    """
    result = shapes.copy()
    dimensions = shapely.get_dimensions(shapes) * (shapely.length(shapes) > 0)
    for dimension, thinned in ((1, _thinned_lines), (2, _thinned_polygons)):
        if len(rows := np.flatnonzero(dimensions == dimension)):
            for some in chunks(shapely.get_num_coordinates(shapes[rows]), np.inf, CACHED_VERTICES):
                result[rows[some]] = thinned(shapes[rows[some]], ground, sag)
    return result


def _thinned_lines(shapes: np.ndarray, ground: Ground, sag: float) -> np.ndarray:
    lines = Polylines.of(shapes)
    is_new_place = lines.points != np.roll(lines.points, 1)
    is_new_place[lines.first] = True
    lines = lines.thinned(is_new_place)
    lines = _corners(lines.where(lines.counts > 1), ground, sag)
    lines = lines.where(_have_lost_vertices(lines, lines.counts, shapes))
    return _assembled(shapes, lines.shapes(), lines.rows) if len(lines.rows) else shapes


def _thinned_polygons(shapes: np.ndarray, ground: Ground, sag: float) -> np.ndarray:
    result = _thinned_rings(shapes, ground, sag, keeps_touches=False)
    # A ring that touched another at a dropped vertex may now cross it by a hair.
    broken = np.flatnonzero(_is_broken(result, shapes))
    if len(broken):
        result[broken] = _thinned_rings(shapes[broken], ground, sag, keeps_touches=True)
        broken = broken[_is_broken(result[broken], shapes[broken])]
        result[broken] = shapes[broken]
    return result


def _is_broken(thinned: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """Which of the shapes are no longer valid now that they are thinned."""
    is_broken = shapely.get_num_coordinates(thinned) < shapely.get_num_coordinates(shapes)
    # Only several rings can come to cross, and not those of a staircase, whose sides cannot move.
    rings = Rings.of(shapes[is_broken])
    is_slanted = (rings.edge.real != 0) & (rings.edge.imag != 0)
    is_broken[is_broken] = (np.bincount(rings.rows) > 1) & (
        np.bincount(rings.owner, is_slanted) > 0
    )
    is_broken[is_broken] = ~is_valid(thinned[is_broken])
    return is_broken


def _thinned_rings(
    shapes: np.ndarray, ground: Ground, sag: float, keeps_touches: bool
) -> np.ndarray:
    rings = Rings.of(shapes)
    rings = rings.thinned(rings.edge != 0)
    drawn = rings.where(rings.counts > 0)
    kept = drawn.points[pd.Index(drawn.points).duplicated()] if keeps_touches else drawn.points[:0]
    rings = _corners(drawn, ground, sag, kept)
    # A sliver may have under three corners, and then keeps all its vertices.
    if (is_sliver := rings.counts < 3).any():
        rings = _corners(drawn, ground, sag, np.append(kept, drawn.where(is_sliver).points))
    is_no_polygon = np.isin(rings.rows, rings.rows[rings.counts < 3])
    rings = rings.where(_have_lost_vertices(rings, rings.counts + 1, shapes) & ~is_no_polygon)
    if not len(rings.rows):
        return shapes.copy()
    closed = shapely.linearrings(as_xy(rings.points), indices=rings.line)
    parts = shapely.polygons(closed, indices=np.cumsum(rings.is_shell) - 1)
    return _assembled(shapes, parts, rings.rows[rings.is_shell])


def _corners(lines: AnyLines, ground: Ground, sag: float, kept: ArrayLike = ()) -> AnyLines:
    """Lines, or rings that do not repeat their first point, with only their ends and corners.

    The points in `kept` count as corners.
    """

    def remains(lines: Polylines, is_straight: np.ndarray, sag: float) -> np.ndarray:
        return ~_on_one_edge(lines, is_straight & ~np.isin(lines.points, kept), ground, sag)

    chart = lines = lines.thinned(remains(lines, _is_straight(lines, 0), sag))
    if (is_wide := _is_wide(lines, ground, sag)).any():
        points = lines.points.copy()
        points[is_wide] = as_complex(unprojected(str(ground.crs), as_xy(points[is_wide])))
        chart = replace(lines, points=points)
        is_kept = remains(lines, is_wide & _is_straight(chart, ROUNDED_EDGE), sag)
        lines, chart = lines.thinned(is_kept), chart.thinned(is_kept)

    is_slight = _is_straight(chart, SURE_BEND)
    point = np.flatnonzero(is_slight)
    rows = np.stack([point, lines.behind[point], lines.ahead[point]])
    distance, along, length = _from_chords(lines, rows, ground)
    arc = along * (1 - along) * length**2 / (2 * MAP_CURVE_RADIUS)
    is_slight[point] = distance <= arc * (ground.crs is not None)
    return lines.thinned(remains(lines, is_slight, MAP_SAG))


def _on_one_edge(
    lines: Polylines, is_straight: np.ndarray, ground: Ground, sag: float
) -> np.ndarray:
    """Of the points where lines run straight on, those whose whole run has at most this sag."""
    point, corners = np.flatnonzero(is_straight), np.flatnonzero(~is_straight)
    if not len(point):
        return is_straight
    # A run over the start of a ring lies between the ring's last corner and its first.
    line, passed = lines.line[point], point - np.arange(len(point))
    first = corners.searchsorted(lines.first)[line]
    last = corners.searchsorted(lines.last, "right")[line] - 1
    before = corners[np.where(passed > first, passed - 1, last)]
    after = corners[np.where(passed <= last, passed, first)]
    distance, _, length = _from_chords(lines, np.stack([point, before, after]), ground)
    is_dropped = is_straight.copy()
    is_dropped[point] = ~np.isin(before, before[distance > sag * length])
    return is_dropped


def _from_chords(lines: Polylines, rows: np.ndarray, ground: Ground) -> np.ndarray:
    """Where points lie beside chords, on the ground. `rows` has the points, tails and heads.

    Returns each point's distance from its chord beyond rounding, the share of the chord that it
    lies along, and the chord's length.
    """
    if not rows.size:
        return np.empty((3, 0))
    is_needed = np.zeros(len(lines.points), bool)
    is_needed[rows] = True
    places = ground.places(as_xy(lines.points[is_needed])).T
    point, tail, head = (places.take(each, axis=1) for each in (np.cumsum(is_needed) - 1)[rows])
    chord, offset = head - tail, point - tail
    square = np.maximum((chord * chord).sum(axis=0), np.finfo(float).tiny)
    along, length = np.clip((offset * chord).sum(axis=0) / square, 0, 1), np.sqrt(square)
    rounding = ROUNDED_EDGE * length + ROUNDED_COORDINATE * np.abs(point).max(axis=0)
    return np.array([np.linalg.norm(offset - along * chord, axis=0) - rounding, along, length])


def _is_straight(lines: Polylines, bend: float) -> np.ndarray:
    """Which points turn by less than `bend`. A line's ends do not, nor a ring's sharpest point."""
    edge = lines.points[lines.ahead] - lines.points
    turn, size = edge * edge[lines.behind].conj(), np.abs(edge.real) + np.abs(edge.imag)
    rounding = ROUNDED_COORDINATE * np.abs(lines.points) * (size + size[lines.behind])
    is_straight = (np.abs(turn.imag) <= bend * turn.real + rounding) & (turn.real > 0)
    if isinstance(lines, Rings):
        smooth = np.flatnonzero(np.logical_and.reduceat(is_straight, lines.first)[lines.line])
        is_straight[smooth[highest(np.abs(np.angle(turn[smooth])), lines.line[smooth])]] = False
    else:
        is_straight[lines.first] = is_straight[lines.last] = False
    return is_straight


def _is_wide(lines: Polylines, ground: Ground, sag: float) -> np.ndarray:
    """The points of projected lines that may hold an edge which sags from MAP_SAG up to `sag`."""
    shortest = TURN_BY_SAG * MAP_CURVE_RADIUS * MAP_SAG
    x, y = (
        np.maximum.reduceat(each, lines.first) - np.minimum.reduceat(each, lines.first)
        for each in (lines.points.real, lines.points.imag)
    )
    is_wide = np.hypot(x, y) > shortest
    is_wide &= ground.crs is not None and is_wide.any() and pyproj.CRS(ground.crs).is_projected
    if is_wide.any():
        # The start of a ring may cut the edge in two.
        bend = SURE_BEND + TURN_BY_SAG * sag
        is_wide[is_wide] = _longest_runs(lines.where(is_wide), bend) > shortest / 2
    return np.repeat(is_wide, lines.counts)


def _longest_runs(lines: Polylines, bend: float) -> np.ndarray:
    """For each line, the longest way that it goes without turning by `bend` at any one point."""
    is_start = ~_is_straight(lines, bend)
    is_start[lines.first] = True
    starts, length = np.flatnonzero(is_start), np.abs(lines.points[lines.ahead] - lines.points)
    length[lines.last] *= isinstance(lines, Rings)
    return np.maximum.reduceat(np.add.reduceat(length, starts), starts.searchsorted(lines.first))


def _have_lost_vertices(lines: Polylines, counts: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """For each line, whether its shape has more vertices than these `counts` add up to."""
    left = np.bincount(lines.rows, counts, len(shapes))
    return (left < shapely.get_num_coordinates(shapes))[lines.rows]


def _assembled(shapes: np.ndarray, parts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The shapes, where those in `rows` are made anew of these parts and keep their type."""
    result, kinds = shapes.copy(), shapely.get_type_id(shapes)[rows]
    result[rows] = parts
    for kind, collect in (
        (GeometryType.MULTIPOLYGON, shapely.multipolygons),
        (GeometryType.MULTILINESTRING, shapely.multilinestrings),
    ):
        collect(parts[kinds == kind], indices=rows[kinds == kind], out=result)
    return result

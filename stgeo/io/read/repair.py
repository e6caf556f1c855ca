"""From any geometry to a valid outline with the area that was meant."""

import numpy as np
import pandas as pd
import shapely
from shapely import GeometryType

from ...geometry.antimeridian import Cylinder
from ..ledger import Ledger
from .limits import MAX_COORDINATE, check_vertices, has_absurd_coordinates
from .readers import UNDECODED

_AREAL = (GeometryType.POLYGON, GeometryType.MULTIPOLYGON)
# An area under this share of the squared perimeter is a line with rounding errors.
_NO_AREA = 1e-11


def repair(
    geometry: np.ndarray, features: pd.Index, cylinder: Cylinder | None, ledger: Ledger
) -> np.ndarray:
    """A 2D polygon or multipolygon for each row, or None where the row is skipped."""
    geometry = geometry.copy()

    def drop(rows: np.ndarray) -> pd.Index:
        geometry[rows] = None
        return features[rows]

    check_vertices(geometry, features, ledger)
    absurd = np.flatnonzero(has_absurd_coordinates(geometry))
    undecoded = np.array([row for row in absurd if geometry[row] is UNDECODED], dtype=int)
    ledger.unreadable("the geometry is cut short or malformed", drop(undecoded), "Mend it")
    fault = f"coordinates are NaN, infinite or beyond {MAX_COORDINATE:g}"
    ledger.unreadable(fault, drop(np.setdiff1d(absurd, undecoded)), "Mend them")

    raised = shapely.get_coordinate_dimension(geometry) > 2
    geometry[raised] = shapely.force_2d(geometry[raised])
    ledger.note_rows("flattened", "Dropped the Z or M values of {rows}", features[raised])

    present = shapely.is_geometry(geometry)
    other = np.flatnonzero(present & ~np.isin(shapely.get_type_id(geometry), _AREAL))
    geometry[other] = _enclosed(geometry[other], features[other], ledger)

    repaired = np.zeros(len(geometry), dtype=bool)
    wide = cylinder.is_wide(geometry) if cylinder else repaired
    for row in np.flatnonzero(wide | (shapely.is_geometry(geometry) & ~shapely.is_valid(geometry))):
        geometry[row], repaired[row] = _on_the_ground(geometry[row], cylinder)

    encloses = shapely.area(geometry) > _NO_AREA * shapely.length(geometry) ** 2
    flat = shapely.is_geometry(geometry) & ~encloses
    ledger.note_rows(
        "repaired", "Repaired the invalid geometry of {rows}", features[repaired & ~flat]
    )
    ledger.note_rows("no_area", "Skipped {rows} whose outline encloses no area", drop(flat))
    return geometry


def united(shapes: np.ndarray, cylinder: Cylinder | None) -> shapely.Geometry:
    """The one outline that these parts or copies make."""
    shapes = np.array(list(dict(zip(shapely.to_wkb(shapes), shapes, strict=True)).values()))
    if len(shapes) == 1:
        return shapes[0]
    whole = shapely.GeometryCollection(list(shapes))
    if cylinder and (cylinder.is_wide(whole) or not shapely.is_valid(shapes).all()):
        if pole := cylinder.pole_near(whole):
            from_above = [_mended(cylinder.to_polar(shape, pole)) for shape in shapes]
            return cylinder.from_polar(_areal(shapely.union_all(from_above)), pole)
        shapes = shapely.make_valid(cylinder.side_by_side(shapes))
    return _areal(shapely.union_all(shapes))


def _enclosed(geometry: np.ndarray, features: pd.Index, ledger: Ledger) -> np.ndarray:
    """The polygons in collections, and what closed lines enclose."""
    outlines = np.full(len(geometry), None, dtype=object)
    fate = np.full(len(geometry), "points", dtype=object)
    # A layer of contours is mostly single closed lines, which need no look one by one.
    rings = shapely.is_closed(geometry) & (shapely.get_num_points(geometry) > 3)
    xy, ring = shapely.get_coordinates(geometry[rings], return_index=True)
    if rings.any():
        outlines[rings] = shapely.polygons(shapely.linearrings(xy, indices=ring))
    fate[rings] = "contour"
    for row in np.flatnonzero((shapely.get_dimensions(geometry) > 0) & ~rings):
        parts = _simple_parts(geometry[row])
        dimensions = shapely.get_dimensions(parts)
        if (dimensions == 2).any():
            outlines[row], fate[row] = _areal(geometry[row]), "collection"
        elif (dimensions == 1).any():
            outlines[row] = _within_lines(parts[dimensions == 1])
            fate[row] = "open" if outlines[row] is None else "contour"
    ledger.unreadable(
        "an open line encloses nothing, and only closed outlines can be measured",
        features[fate == "open"],
        "Close the lines",
    )
    ledger.note_rows("points", "Skipped {rows} with only points", features[fate == "points"])
    ledger.note_rows(
        "collection", "Kept only the polygons of {rows}", features[fate == "collection"]
    )
    ledger.note_rows(
        "contour", "Took the closed lines of {rows} as outlines", features[fate == "contour"]
    )
    return outlines


def _within_lines(lines: np.ndarray) -> shapely.Geometry | None:
    """The rings that the lines make, end to end, as one polygon; None if any stays open."""
    closed = shapely.is_closed(lines)
    if not closed.all():
        joined = shapely.line_merge(shapely.multilinestrings(lines[~closed]))
        lines = np.append(lines[closed], shapely.get_parts(joined))
    if not shapely.is_closed(lines).all():
        return None
    rings = [line.coords for line in lines if len(line.coords) > 3]
    return shapely.Polygon(rings[0], rings[1:]) if rings else shapely.Polygon()


def _simple_parts(shape: shapely.Geometry | np.ndarray) -> np.ndarray:
    parts = shapely.get_parts(shape)
    while (shapely.get_type_id(parts) >= GeometryType.MULTIPOINT).any():
        parts = shapely.get_parts(parts)
    return parts[~shapely.is_empty(parts)]


def _areal(shape: shapely.Geometry) -> shapely.Geometry:
    """Without the lines and points that an overlay leaves."""
    if shapely.get_type_id(shape) in _AREAL:
        return shape
    parts = _simple_parts(shape)
    polygons = list(parts[shapely.get_dimensions(parts) == 2])
    return polygons[0] if len(polygons) == 1 else shapely.MultiPolygon(polygons)


def _on_the_ground(
    shape: shapely.Geometry, cylinder: Cylinder | None
) -> tuple[shapely.Geometry, bool]:
    """The shape without jumps and valid on the ground, and whether that took a repair."""
    if cylinder is None:
        return _mended(shape), True
    if not cylinder.jumps(shape) and shapely.is_valid(shape):
        return shape, False
    if pole := cylinder.pole_near(shape):
        from_above = cylinder.to_polar(shape, pole)
        if shapely.is_valid(from_above):
            return cylinder.unwrapped(shape), False
        return cylinder.from_polar(_mended(from_above), pole), True
    shape = cylinder.unwrapped(shape)
    return (shape, False) if shapely.is_valid(shape) else (_mended(shape), True)


def _mended(shape: shapely.Geometry) -> shapely.Geometry:
    """Copies and overlaps count once. A part inside another, and wound against it, is a hole."""
    parts = _simple_parts(shape)
    pieces = np.array([part if part.is_valid else _from_rings(part) for part in parts])
    if len(pieces) == 1:
        return pieces[0]
    inner, outer = _nesting(pieces)
    depth = np.bincount(inner, minlength=len(pieces))
    winding = shapely.is_ccw(shapely.get_exterior_ring(parts))
    against = inner[(depth[outer] == 0) & (winding[inner] != winding[outer])]
    return _painted(pieces, depth, np.isin(np.arange(len(pieces)), against))


def _from_rings(polygon: shapely.Polygon) -> shapely.Geometry:
    """A ring is a hole if it lies within an odd number of others, whatever it was called."""
    discs = np.array([_filled(disc) for disc in shapely.polygons(shapely.get_rings(polygon))])
    if len(discs) == 1:
        return discs[0]
    inner, _ = _nesting(discs, shell=0)
    depth = np.bincount(inner, minlength=len(discs))
    return _painted(discs, depth, depth % 2 == 1)


def _nesting(shapes: np.ndarray, shell: int = -1) -> tuple[np.ndarray, np.ndarray]:
    """Which shapes lie within which larger ones. A hole may stick out of its `shell` a little."""
    inner, outer = shapely.STRtree(shapes).query(shapely.point_on_surface(shapes), "intersects")
    areas = shapely.area(shapes)
    larger = areas[outer] > areas[inner] * (1 + _NO_AREA)
    inner, outer = inner[larger], outer[larger]
    shapely.prepare(shapes[outer])
    nested = (outer == shell) | (inner == shell) | shapely.covers(shapes[outer], shapes[inner])
    return inner[nested], outer[nested]


def _painted(shapes: np.ndarray, depth: np.ndarray, is_hole: np.ndarray) -> shapely.Geometry:
    """Lay the shapes down, and cut the holes out, from the outermost inwards."""
    area = shapely.Polygon()
    for level in np.unique(depth):
        holes = shapely.union_all(shapes[(depth == level) & is_hole])
        rest = area if holes.is_empty else area.difference(holes)
        area = _areal(shapely.union_all([rest, *shapes[(depth == level) & ~is_hole]]))
    return area


def _filled(disc: shapely.Polygon) -> shapely.Geometry:
    """All that a ring winds around: both lobes of a bow tie, and what a loop covers twice."""
    if disc.is_valid:
        return disc
    odd, wound = _areal(shapely.make_valid(disc)), shapely.buffer(disc, 0)
    return odd if odd.covers(wound) else _areal(odd.union(shapely.make_valid(wound)))

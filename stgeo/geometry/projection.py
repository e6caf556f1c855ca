"""Planes in which coordinates are ground metres.

A true-to-scale grid is used as it is. Anything else is laid on planes that touch the ellipsoid
at the outlines themselves, which have no pole, no antimeridian and no distortion to speak of.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pyproj
import shapely

from ..core.chunks import CACHED_VERTICES, chunks
from ..errors import StgeoError
from .plane import as_complex, as_xy, centroids
from .repair import valid
from .transformed import Transformed

# A grid whose scale is this close to 1 wherever there is data counts as ground metres.
SCALE_ERROR = 1e-3
# Metres. Wide enough to close the cut of a shape at the antimeridian, too thin to be ground.
SEAM = 1e-3


class PlanarPairs(NamedTuple):
    """Each source and target in one plane, which lies about `origins`."""

    sources: np.ndarray
    targets: np.ndarray
    origins: np.ndarray


@dataclass(frozen=True)
class Ground(ABC):
    """Carries geometries from the map into planes whose units are ground metres, and back.

    Each plane is named by its *origin*, a point in three dimensions. CRSs are held as text, because
    pyproj's own objects must not pass between threads.
    """

    crs: str | None

    @abstractmethod
    def centres(self, geometries: np.ndarray) -> np.ndarray:
        """An (n, 3) point in metres near the middle of each geometry."""

    @abstractmethod
    def places(self, xy: np.ndarray) -> np.ndarray:
        """`centres` for points, given as (n, 2) coordinates."""

    @abstractmethod
    def axes(self, origins: np.ndarray) -> np.ndarray:
        """The unit vectors along x and y of each origin's plane, as (n, 2, 3)."""

    @abstractmethod
    def flatten(self, geometries: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """Each geometry in the plane about its origin, which is a row of `centres`."""

    @abstractmethod
    def in_own_planes(self, geometries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each geometry flattened about its own centre, and those origins."""

    @abstractmethod
    def lift(self, geometries: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """The inverse of `flatten`."""

    @abstractmethod
    def pair(self, sources: np.ndarray, targets: np.ndarray) -> PlanarPairs:
        """Both in the source's plane, with their true shapes, distance and direction."""

    @abstractmethod
    def to_true_north(self, points: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """The unit factor that turns a vector at each plane's complex point into east + i north."""


def ground_of(geometry: gpd.GeoSeries, measure_crs: Any = None) -> Ground:
    """Choose how to measure these geometries: in `measure_crs`, their own grid, or on the globe."""
    crs = geometry.crs
    if crs is None or crs.geodetic_crs is None:
        if measure_crs is not None:
            raise StgeoError("measure_crs needs input with a CRS: name the input's with crs.")
        return MapGrid(None, None, 1.0 if crs is None else _unit_of(crs))
    if measure_crs is not None:
        try:
            grid = pyproj.CRS(measure_crs)
        except pyproj.exceptions.CRSError as error:
            raise StgeoError(f"measure_crs {measure_crs!r} is no known CRS.") from error
        if not grid.is_projected:
            raise StgeoError(f"measure_crs must be a projected CRS, and {grid.name} is not.")
        return MapGrid(crs.to_wkt(), grid.to_wkt(), _unit_of(grid))
    if crs.is_projected and _is_true_to_scale(crs, geometry.total_bounds):
        return MapGrid(crs.to_wkt(), crs.to_wkt())
    return globe_of(crs)


def globe_of(crs: pyproj.CRS) -> "Globe":
    """The ground under a CRS, whose planes are the same for every projection of its datum."""
    geodetic: Any = crs.geodetic_crs
    axes = geodetic.ellipsoid.semi_major_metre, geodetic.ellipsoid.semi_minor_metre
    return Globe(crs.to_wkt(), geodetic.to_wkt(), _unit_of(geodetic), *axes)


def unprojected(crs: str, xy: np.ndarray) -> np.ndarray:
    """The longitudes and latitudes of (n, 2) coordinates in this CRS."""
    return _unprojection(crs)(xy)


def _unit_of(crs: pyproj.CRS) -> float:
    """Metres, or radians, in one unit of the coordinates."""
    return crs.axis_info[0].unit_conversion_factor


@dataclass(frozen=True)
class MapGrid(Ground):
    """One plane for everything: the input's own, or that of `measure_crs`."""

    grid: str | None
    metres_per_unit: float = 1.0

    def __str__(self) -> str:
        name = self.grid and pyproj.CRS(self.grid).name
        if name == "undefined":
            return "in the input's projection" if self.grid == self.crs else "in measure_crs"
        return f"in {name}" if name else "in the input's plane"

    def centres(self, geometries: np.ndarray) -> np.ndarray:
        return self.in_own_planes(geometries)[1]

    def places(self, xy: np.ndarray) -> np.ndarray:
        flat = _projection(self.crs, self.grid)(xy) * self.metres_per_unit
        return np.column_stack([flat, np.zeros(len(xy))])

    def axes(self, origins: np.ndarray) -> np.ndarray:
        return np.tile(np.eye(2, 3), (len(origins), 1, 1))

    def flatten(self, geometries: np.ndarray, origins: np.ndarray | None = None) -> np.ndarray:
        if self.grid == self.crs and self.metres_per_unit == 1:
            return geometries
        project = _projection(self.crs, self.grid)
        flat = shapely.transform(geometries, lambda xy: project(xy) * self.metres_per_unit)
        if not np.isfinite(shapely.length(flat)).all():
            raise StgeoError("Some outlines lie outside measure_crs. Leave it unset.")
        return flat

    def in_own_planes(self, geometries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        flat = self.flatten(geometries)
        return flat, np.column_stack([as_xy(centroids(flat)), np.zeros(len(flat))])

    def lift(self, geometries: np.ndarray, origins: np.ndarray) -> np.ndarray:
        project = _projection(self.grid, self.crs)
        return shapely.transform(geometries, lambda xy: project(xy / self.metres_per_unit))

    def pair(self, sources: np.ndarray, targets: np.ndarray) -> PlanarPairs:
        flat, origins = self.in_own_planes(sources)
        return PlanarPairs(flat, self.flatten(targets), origins)

    def to_true_north(self, points: np.ndarray, origins: np.ndarray) -> np.ndarray:
        if self.grid is None:
            return np.ones(len(origins), complex)
        _, north = _ground_steps(self.grid, as_xy(points) / self.metres_per_unit)
        return north / np.abs(north) / 1j


@dataclass(frozen=True)
class Globe(Ground):
    """Equal-area azimuthal planes: a point lies in its true direction, at its chord's length."""

    geodetic: str
    radians_per_unit: float
    equator: float
    polar: float
    _placed: Transformed = field(default_factory=Transformed, init=False, repr=False, compare=False)

    def __str__(self) -> str:
        return "on the ground, in a plane local to each step"

    def centres(self, geometries: np.ndarray) -> np.ndarray:
        space, counts, _ = self._in_space(geometries)
        return self._middles(*_boxes(space, counts))

    def places(self, xy: np.ndarray) -> np.ndarray:
        return self._with_longitudes(xy)[:3].T.copy()

    def axes(self, origins: np.ndarray) -> np.ndarray:
        return np.transpose(self._axes(origins)[:2], (2, 0, 1))

    def flatten(self, geometries: np.ndarray, origins: np.ndarray) -> np.ndarray:
        space, counts, longitude = self._in_space(geometries)
        return _rebuilt(geometries, self._in_plane(space, origins, counts), longitude)

    def in_own_planes(self, geometries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        space, counts, longitude = self._in_space(geometries)
        origins = self._middles(*_boxes(space, counts))
        return _rebuilt(geometries, self._in_plane(space, origins, counts), longitude), origins

    def lift(self, geometries: np.ndarray, origins: np.ndarray) -> np.ndarray:
        xy, counts = shapely.get_coordinates(geometries), shapely.get_num_coordinates(geometries)
        longitude, latitude = self._angles(self._off_plane(xy, origins, counts))
        # Longitudes run on past 180, so that no line is drawn around the world.
        home = self._angles(origins.T)[0].repeat(counts)
        longitude -= 2 * np.pi * np.round((longitude - home) / (2 * np.pi))
        angles = np.column_stack([longitude, latitude]) / self.radians_per_unit
        return shapely.set_coordinates(
            geometries.copy(), _projection(self.geodetic, self.crs)(angles)
        )

    def pair(self, sources: np.ndarray, targets: np.ndarray) -> PlanarPairs:
        vertices = shapely.get_num_coordinates(sources) + shapely.get_num_coordinates(targets)
        parts = chunks(vertices, np.inf, CACHED_VERTICES)
        pairs = [self._paired(sources[rows], targets[rows]) for rows in parts]
        return PlanarPairs(*map(np.concatenate, zip(*pairs, strict=True)))

    def _paired(self, sources: np.ndarray, targets: np.ndarray) -> PlanarPairs:
        both, count = np.concatenate([sources, targets]), len(sources)
        space, counts, longitude = self._in_space(both)
        high, low = _boxes(space, counts)
        origins = self._middles(high, low)
        here, there = origins[:count], origins[count:]

        # Outlines that may overlap share a plane, so that shared vertices stay shared.
        reach = np.linalg.norm(high - low, axis=0) / 2
        near = np.linalg.norm(there - here, axis=1) <= reach[:count] + reach[count:]
        there[near] = here[near]
        # The others keep their own, and the globe is rolled from the one to the other.
        shift, turn = self._roll(here, there)
        points = self._in_plane(space, origins, counts)
        later = points[counts[:count].sum() :]
        later[:] = later * turn.repeat(counts[count:]) + shift.repeat(counts[count:])
        flat = _rebuilt(both, points, longitude)
        return PlanarPairs(flat[:count], flat[count:], here)

    def to_true_north(self, points: np.ndarray, origins: np.ndarray) -> np.ndarray:
        out = np.pi / 2 - np.angle(points)
        *_, back = self._geod().fwd(*self._angles(origins.T), out, np.abs(points), radians=True)
        return -np.exp(1j * (out - back))

    def _geod(self) -> pyproj.Geod:
        return pyproj.Geod(a=self.equator, b=self.polar)

    def _in_space(self, geometries: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The vertices on the ellipsoid, how many each geometry has, and their longitudes."""
        if self.crs == self.geodetic:
            found = self._with_longitudes(shapely.get_coordinates(geometries))
        else:
            found = self._placed.coordinates(geometries, self._with_longitudes)
        return found[:3], shapely.get_num_coordinates(geometries), found[3]

    def _with_longitudes(self, xy: np.ndarray) -> np.ndarray:
        """Three rows of Earth-centred coordinates for points of the map, and one of longitudes."""
        angles = _projection(self.crs, self.geodetic)(xy)
        longitude, latitude = (each * self.radians_per_unit for each in angles.T)
        return np.vstack([self._on_ellipsoid(longitude, latitude), longitude])

    def _on_ellipsoid(self, longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
        """Earth-centred coordinates, as (3, n)."""
        squash, (sin, cos) = (self.polar / self.equator) ** 2, _sine_and_cosine(latitude)
        normal = self.equator / np.sqrt(cos**2 + squash * sin**2)
        ring, (y, x) = normal * cos, _sine_and_cosine(longitude)
        return np.stack([ring * x, ring * y, normal * squash * sin])

    def _angles(self, space: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, y, z = space
        ring = np.sqrt(x * x + y * y)
        return np.arctan2(y, x), np.arctan2(z, ring * (self.polar / self.equator) ** 2)

    def _middles(self, high: np.ndarray, low: np.ndarray) -> np.ndarray:
        """The ground under the middle of each box in space, which no seam or vertex order moves."""
        return self._on_ellipsoid(*self._angles(high + low)).T.copy()

    def _axes(self, origins: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The unit vectors east, north and up at each origin."""
        longitude, latitude = self._angles(origins.T)
        east = np.stack([-np.sin(longitude), np.cos(longitude), np.zeros(len(origins))])
        up = np.stack([east[1] * np.cos(latitude), -east[0] * np.cos(latitude), np.sin(latitude)])
        north = np.stack([-east[1] * up[2], east[0] * up[2], np.cos(latitude)])
        return east, north, up

    def _in_plane(self, space: np.ndarray, origins: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Earth-centred points, `counts` for each origin, in the planes about those origins."""
        chord = space - origins.T.repeat(counts, axis=1)
        x, y, z = (
            np.einsum("ij,ij->j", chord, axis.repeat(counts, axis=1))
            for axis in self._axes(origins)
        )
        stretch = np.sqrt(1 + z * z / np.maximum(x * x + y * y, 1e-30))
        return as_complex(np.column_stack([x * stretch, y * stretch]))

    def _off_plane(self, xy: np.ndarray, origins: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The inverse of `_in_plane`."""
        east, north, up = (axis.repeat(counts, axis=1) for axis in self._axes(origins))
        x, y = xy.T.copy()
        diameter = 2 * np.linalg.norm(origins, axis=1).repeat(counts)
        drop = (x * x + y * y) / diameter
        level = np.sqrt(np.maximum(1 - drop / diameter, 0))
        return (
            origins.T.repeat(counts, axis=1) + east * (x * level) + north * (y * level) - up * drop
        )

    def _roll(self, here: np.ndarray, there: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The shift and turn that place the plane about `there` in the plane about `here`.

        They keep the length of the geodesic between the two, and its direction at both ends.
        """
        out, back, distance = self._geod().inv(
            *self._angles(here.T), *self._angles(there.T), radians=True
        )
        turn = np.where(distance > 0, -np.exp(1j * (back - out)), 1)
        return 1j * distance * np.exp(-1j * out), turn


def _sine_and_cosine(angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both from the tangent of the half angle, which is quicker in NumPy than two calls."""
    tangent = np.tan(angles / 2)
    twice_cosine_squared = 2 / (1 + tangent * tangent)
    return tangent * twice_cosine_squared, twice_cosine_squared - 1


def _boxes(space: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The highest and lowest coordinates of each geometry, whose points are `counts` columns."""
    first = np.cumsum(counts) - counts
    return np.maximum.reduceat(space, first, axis=1), np.minimum.reduceat(space, first, axis=1)


def _rebuilt(geometries: np.ndarray, points: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """The geometries on new points. What was cut at a seam or closed through a pole is joined."""
    flat = shapely.set_coordinates(geometries.copy(), points.view(float).reshape(-1, 2))
    counts = shapely.get_num_coordinates(geometries)
    drawn = np.flatnonzero(counts)
    east, west = _boxes(longitude[None], counts[drawn])
    seamed = drawn[(east - west > np.pi)[0] & (shapely.get_dimensions(geometries[drawn]) == 2)]
    if len(seamed):
        cut, closed = flat[seamed], shapely.empty(len(seamed))
        with suppress(shapely.GEOSException):  # GEOS 3.11 may fail on a ring that doubles back.
            closed = _closed(cut)
        # A ring that only meets itself along the cut keeps its area, and needs no repair.
        crosses = ~np.isclose(shapely.area(closed), shapely.area(cut), rtol=1e-6)
        closed[crosses] = _closed(valid(cut[crosses]))
        flat[seamed] = closed
    return flat


@np.errstate(all="ignore")  # GEOS divides by zero where it mitres a needle.
def _closed(shapes: np.ndarray) -> np.ndarray:
    swollen = shapely.buffer(shapes, SEAM, join_style="mitre")
    return shapely.buffer(swollen, -SEAM, join_style="mitre")


def _is_true_to_scale(crs: pyproj.CRS, bounds: np.ndarray) -> bool:
    """Whether lengths in every direction are ground metres, all over these bounds."""
    west, south, east, north = bounds
    probes = np.mgrid[west:east:9j, south:north:9j].reshape(2, -1).T
    along_x, along_y = _ground_steps(crs.to_wkt(), probes)
    # The two semi-axes of Tissot's indicatrix are turn + skew and turn - skew.
    turn, skew = np.abs(along_x - 1j * along_y) / 2, np.abs(along_x + 1j * along_y) / 2
    return bool(np.all(np.abs(turn - 1) + skew < SCALE_ERROR))


def _ground_steps(crs: str, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where one unit along x, and one along y, lead on the ground, as east + i north."""
    geod, unit = _ellipsoid(crs)
    probes = np.concatenate([xy + step for step in ((0, 0), (1, 0), (0, 1))])
    here, *steps = np.split(unprojected(crs, probes).T * unit, 3, axis=1)
    legs = (geod.inv(here[0], here[1], x, y, radians=True) for x, y in steps)
    along_x, along_y = (1j * length * np.exp(-1j * bearing) for bearing, _, length in legs)
    return along_x, along_y


@lru_cache(maxsize=16)
def _ellipsoid(crs: str) -> tuple[pyproj.Geod, float]:
    """The ellipsoid under a CRS, and the radians in one unit of its angles."""
    geodetic: Any = pyproj.CRS(crs).geodetic_crs
    return geodetic.get_geod(), _unit_of(geodetic)


@lru_cache(maxsize=16)
def _unprojection(crs: str) -> Callable[[np.ndarray], np.ndarray]:
    """Made from its pipeline, so that PROJ need not search its database again in each thread."""
    found = pyproj.Transformer.from_crs(crs, pyproj.CRS(crs).geodetic_crs, always_xy=True)
    return _transforming(pyproj.Transformer.from_pipeline(found.definition))


@lru_cache(maxsize=16)
def _projection(source: str | None, target: str | None) -> Callable[[np.ndarray], np.ndarray]:
    """Remembered, since PROJ is slow to find it. A `Transformer` has a copy for each thread."""
    if source == target:
        return lambda xy: xy
    transformer = pyproj.Transformer.from_crs(source, target, always_xy=True, force_over=True)
    return _transforming(transformer)


def _transforming(transformer: pyproj.Transformer) -> Callable[[np.ndarray], np.ndarray]:
    return lambda xy: np.column_stack(transformer.transform(*xy.T.copy()))

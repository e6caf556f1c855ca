"""Where a map's plane misleads: at the antimeridian and at the poles."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import shapely
from numpy.typing import ArrayLike
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError
from shapely.affinity import translate

from .validity import is_valid

# Poleward of this latitude, a straight edge on the map is far from straight on the ground.
_POLAR = 60.0
# That holds only for shapes that span more than this share of all longitudes.
_NARROW = 1 / 360
# Coordinates this close, as a share of the map's width, are equal. On the Earth that is 4 cm.
_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Cylinder:
    """A map on which x repeats every `period`: degrees, Mercator, EASE-Grid and the like.

    `south`, `north` and `equator` are the y of the poles and of the equator.
    """

    period: float
    south: float
    north: float
    equator: float
    to_degrees: Transformer

    @classmethod
    @lru_cache(maxsize=16)  # PROJ takes milliseconds, and each stage asks
    def of(cls, crs: CRS | None) -> Self | None:
        """The cylinder of a CRS whose meridians and parallels are its grid lines, or None."""
        if crs is None or (earth := crs.ellipsoid) is None:
            return None
        try:
            degrees = CRS(proj="longlat", a=earth.semi_major_metre, b=earth.semi_minor_metre)
            to_degrees = Transformer.from_crs(crs, degrees, always_xy=True)
        except ProjError:
            return None
        lon, lat = np.meshgrid([-100.0, -10.0, 80.0, 170.0], [-90.0, -50.0, 0.0, 70.0, 90.0])
        x, y = to_degrees.transform(lon, lat, direction="INVERSE")
        if not (np.isfinite(x[1:-1]).all() and np.isfinite(y[1:-1]).all()):
            return None
        period = 4 * float(np.median(np.diff(x[2])))
        straight = max(np.ptp(x[1:-1], axis=0).max(), np.ptp(y[1:-1], axis=1).max())
        if not straight < _TOLERANCE * period:
            return None
        return cls(period, y[0, 0], y[-1, 0], y[2, 0], to_degrees)

    def is_wide(self, geometry: np.ndarray) -> np.ndarray:
        """Which shapes span over half the map, and so may jump from one side to the other."""
        west, _, east, _ = shapely.bounds(geometry).T
        return east - west > self.period / 2

    def pole_near(self, shape: shapely.Geometry) -> int:
        """1 or -1 for a shape that the north or the south pole distorts, else 0."""
        west, south, east, north = _box(shape)
        if east - west < _NARROW * self.period:
            return 0
        _, (low, high) = self.to_degrees.transform([west, west], [south, north])
        return int(high > _POLAR) - int(low < -_POLAR)

    def jumps(self, shape: shapely.Geometry) -> bool:
        """Whether any edge leaps across the map where it should cross the antimeridian."""
        west, _, east, _ = _box(shape)
        rings = _rings(shapely.get_parts(shape)) if east - west > self.period / 2 else []
        return any(self._turns(ring).any() for ring in rings)

    def to_polar(self, shape: shapely.Geometry, pole: int) -> shapely.Geometry:
        """The shape as seen from above the pole, where there is no seam."""

        def project(xy: np.ndarray) -> np.ndarray:
            lon, lat = self.to_degrees.transform(*xy.T)
            spot = (90 - pole * lat) * np.exp(1j * np.radians(lon))
            # Both sides of a cut must fall on the very same line.
            return np.column_stack([spot.real, spot.imag]).round(13)

        return shapely.transform(shape, project)

    def from_polar(self, shape: shapely.Geometry, pole: int) -> shapely.Geometry:
        """The inverse of `to_polar`, with no jump in x."""

        def lift(xy: np.ndarray) -> np.ndarray:
            spot = xy[:, 0] + 1j * xy[:, 1]
            lon, lat = np.degrees(np.angle(spot)), pole * (90 - np.abs(spot))
            return np.column_stack(self.to_degrees.transform(lon, lat, direction="INVERSE"))

        return self.unwrapped(shapely.transform(shape, lift))

    def unwrapped(self, shape: shapely.Geometry) -> shapely.Geometry:
        """With continuous x, and closed through the pole if it circles one. No vertex moves."""
        if shape.is_empty or not self.jumps(shape):
            return shape
        parts = shapely.get_parts(shape)
        polygons = self.side_by_side([*map(self._unwrapped, parts[~shapely.is_empty(parts)])])
        return polygons[0] if len(polygons) == 1 else shapely.multipolygons(polygons)

    def side_by_side(self, shapes: ArrayLike, home: shapely.Geometry | None = None) -> np.ndarray:
        """The polygons of `shapes`, each in the copy of the map that is nearest `home`."""
        polygons = shapely.get_parts(np.array(shapes, dtype=object))
        middles = shapely.bounds([home or polygons[0], *polygons])[:, ::2].mean(axis=1)
        shifts = self.period * np.round((middles[0] - middles[1:]) / self.period)
        return np.array([*map(translate, polygons, shifts)])

    def _unwrapped(self, polygon: shapely.Polygon) -> shapely.Geometry:
        outer, *inner = _rings(polygon)
        shell = self._disc(outer)
        # Three laps of a hole that circles the pole reach past both ends of the shell.
        holes = list(self.side_by_side([self._disc(ring, laps=3) for ring in inner], shell))
        if holes and self.is_wide(shell) and is_valid([shell, *holes]).all():
            # A hole may lie across the cut that leads to the pole.
            copies = [translate(hole, turn * self.period) for hole in holes for turn in (-1, 0, 1)]
            return shell.difference(shapely.union_all(copies))
        return shapely.Polygon(shell.exterior, [hole.exterior for hole in holes])

    def _turns(self, ring: np.ndarray) -> np.ndarray:
        """For each edge, by how many periods it jumps."""
        dx, y = np.diff(ring[:, 0]), ring[:, 1]
        near = _TOLERANCE * self.period
        at_pole = (y <= self.south + near) | (y >= self.north - near)
        upright = (np.abs(dx) <= near) & (np.abs(np.diff(y)) > near)
        # The edge that closes a polar cap or a band truly runs the width of the map.
        closing = (
            (np.abs(np.abs(dx) - self.period) <= near) & np.roll(upright, 1) & np.roll(upright, -1)
        )
        return np.where(closing | (at_pole[:-1] & at_pole[1:]), 0, np.round(dx / self.period))

    def _disc(self, ring: np.ndarray, laps: int = 1) -> shapely.Polygon:
        """The polygon inside a ring, with continuous x.

        A ring that circles a pole does not close on the map. It is followed for so many `laps`, and
        then closed along the pole's edge of the map.
        """
        turns = self._turns(ring)
        ring = ring - np.outer(np.append(0, np.cumsum(turns)), [self.period, 0])
        if not turns.sum():
            return shapely.Polygon(ring)
        pole = self.north if ring[:, 1].mean() > self.equator else self.south
        # From the vertex nearest the pole, the way there crosses no edge.
        start, count = int(np.argmin(np.abs(ring[:-1, 1] - pole))), len(ring) - 1
        coil = np.vstack([ring[:-1] + lap * (ring[-1] - ring[0]) for lap in range(laps + 1)])
        coil = coil[start : start + laps * count + 1]
        # It may have strayed so far from the map that no reader would take it for degrees.
        coil[:, 0] -= self.period * np.trunc(coil[[0, -1], 0].mean() / self.period)
        return shapely.Polygon([*coil, (coil[-1, 0], pole), (coil[0, 0], pole)])


def _box(shape: shapely.Geometry) -> np.ndarray:
    """Unlike `bounds`, this takes in holes that lie outside their shell."""
    xy = shapely.get_coordinates(shape)
    return np.append(xy.min(axis=0), xy.max(axis=0))


def _rings(polygons: ArrayLike) -> list[np.ndarray]:
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(polygons) if ring]

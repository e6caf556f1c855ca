"""Where a map's plane misleads: at the antimeridian and at the poles."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

# Poleward of this latitude, a straight edge on the map is far from straight on the ground.
_POLAR = 60.0
# That holds only for shapes that span more than this share of all longitudes.
_NARROW = 1 / 360
# As a share of the map's width: 4 cm.
_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Cylinder:
    """A map on which x repeats every `period`: degrees, Mercator, EASE-Grid and the like."""

    period: float
    south: float
    north: float
    equator: float
    to_degrees: Transformer

    @classmethod
    def of(cls, crs: CRS | None) -> Self | None:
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
        west, south, east, north = shape.bounds
        _, (low, high) = self.to_degrees.transform([west, west], [south, north])
        if east - west < _NARROW * self.period:
            return 0
        return 1 if low > _POLAR else -1 if high < -_POLAR else 0

    def to_polar(self, shape: shapely.Geometry, pole: int) -> shapely.Geometry:
        """The shape as seen from above the pole, where there is no seam."""

        def project(xy: np.ndarray) -> np.ndarray:
            lon, lat = self.to_degrees.transform(*xy.T)
            spot = (90 - pole * lat) * np.exp(1j * np.radians(lon))
            # Both sides of a cut must fall on the very same line.
            return np.column_stack([spot.real, spot.imag]).round(13)

        return shapely.transform(shape, project)

    def from_polar(self, shape: shapely.Geometry, pole: int) -> shapely.Geometry:
        def lift(xy: np.ndarray) -> np.ndarray:
            spot = xy[:, 0] + 1j * xy[:, 1]
            lon, lat = np.degrees(np.angle(spot)), pole * (90 - np.abs(spot))
            return np.column_stack(self.to_degrees.transform(lon, lat, direction="INVERSE"))

        return self.unwrapped(shapely.transform(shape, lift))

    def unwrapped(self, shape: shapely.Geometry) -> shapely.Geometry:
        """A polygon with continuous x, closed through the pole if it circles one.

        No vertex moves on the ground. A shape with no jump comes back itself.
        """
        polygons, jumps = [], False
        parts = shapely.get_parts(shape)
        for polygon in parts[~shapely.is_empty(parts)]:
            rings = shapely.get_rings(polygon)
            rings = [shapely.get_coordinates(ring) for ring in rings[~shapely.is_empty(rings)]]
            turns = [self._turns(ring) for ring in rings]
            jumps |= any(each.any() for each in turns)
            shell, *holes = map(self._continuous, rings, turns)
            polygons.append(shapely.Polygon(shell, [self._beside(hole, shell) for hole in holes]))
        if not jumps:
            return shape
        return polygons[0] if len(polygons) == 1 else shapely.MultiPolygon(polygons)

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

    def _continuous(self, ring: np.ndarray, turns: np.ndarray) -> np.ndarray:
        ring = ring - np.outer(np.append(0, np.cumsum(turns)), [self.period, 0])
        if turns.sum():
            pole = self.north if ring[:, 1].mean() > self.equator else self.south
            # From the vertex nearest the pole, the way there crosses no edge.
            start = np.argmin(np.abs(ring[:-1, 1] - pole))
            ring = np.vstack([ring[start:], ring[1 : start + 1] + ring[-1] - ring[0]])
            ring = np.vstack([ring, [[ring[-1, 0], pole], [ring[0, 0], pole]], ring[:1]])
        return ring

    def _beside(self, hole: np.ndarray, shell: np.ndarray) -> np.ndarray:
        middle = (shell[:, 0].min() + shell[:, 0].max()) / 2
        return hole - [self.period * np.round((hole[:, 0].mean() - middle) / self.period), 0]

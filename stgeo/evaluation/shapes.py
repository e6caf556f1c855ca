"""Simulated outlines, and what happens to them: redrawing, calving, bulging, moving.

A shape's radius is that of the circle with its area.
"""

import numpy as np
import shapely

from ..geometry.plane import as_complex, as_xy, centroids, linear_part

DRAWN_VERTICES = 256


def radius_of(shapes: shapely.Geometry | np.ndarray) -> np.ndarray:
    return np.sqrt(shapely.area(shapes) / np.pi)


def random_shape(rng: np.random.Generator, radius: float = 1.0) -> shapely.Polygon:
    """A lobed, stretched slab about the origin, with up to five straight fractures."""
    angle = np.linspace(0, 2 * np.pi, DRAWN_VERTICES, endpoint=False)
    waves = np.arange(2, 40)[:, None]
    heights = (
        rng.normal(size=waves.shape) * rng.uniform(0.15, 0.45) / waves ** rng.uniform(1.3, 1.9)
    )
    log_reach = (heights * np.cos(waves * angle + rng.uniform(0, 2 * np.pi, waves.shape))).sum(0)
    for facing in rng.uniform(0, 2 * np.pi, rng.integers(0, 6)):
        fracture = rng.uniform(0.6, 0.95) / np.maximum(np.cos(angle - facing), 1e-3)
        # A fracture keeps a trace of the relief, as real ones are never quite straight.
        log_reach = np.minimum(log_reach, np.log(fracture) + 0.15 * log_reach)
    ring = np.exp(log_reach + 1j * angle)
    ring = (ring.real * rng.uniform(1, 2) + 1j * ring.imag) * np.exp(2j * np.pi * rng.random())
    return centred(shapely.polygons(as_xy(ring)), radius)


def centred(shape: shapely.Geometry, radius: float = 1.0) -> shapely.Geometry:
    """The shape with its centroid at the origin and this radius."""
    return moved(shape, -centroids(shape)[0], scale=radius / radius_of(shape))


def moved(
    shape: shapely.Geometry, shift: complex = 0, rotation: float = 0, scale: float | np.ndarray = 1
) -> shapely.Geometry:
    """The shape scaled and turned about its centroid, then shifted."""
    centre = centroids(shape)[0]
    linear = linear_part(np.asarray(rotation), scale)
    return shapely.transform(
        shape, lambda xy: as_xy((as_complex(xy) - centre) * linear + centre + shift)
    )


def redrawn(
    shape: shapely.Polygon,
    rng: np.random.Generator,
    noise: float = 0.005,
    vertices: int | None = None,
) -> shapely.Polygon:
    """The shell as someone else would trace it: 80 to 240 vertices, another start and direction.

    `noise` is the standard deviation of each coordinate, as a share of the radius.
    """
    count = vertices or rng.integers(80, 241)
    ring = as_complex(shapely.get_coordinates(shape.exterior))
    arc = np.append(0, np.cumsum(np.abs(np.diff(ring))))
    places = (np.arange(count) + rng.uniform(-0.3, 0.3, count)) / count + rng.random()
    points = as_xy(np.interp(places % 1 * arc[-1], arc, ring))
    points += rng.normal(scale=noise * radius_of(shape), size=points.shape)
    return shapely.polygons(points[:: rng.choice([1, -1])])


def calved(shape: shapely.Polygon, rng: np.random.Generator, share: float) -> shapely.Polygon:
    """The shape less about `share` of its area, broken off straight or bitten out round."""
    if rng.random() < 0.5:
        return _changed_at_one_place(shape, rng, shapely.difference, share)
    far = 40 * radius_of(shape) * np.exp(2j * np.pi * rng.random()) + centroids(shape)[0]
    return _changed_by_disc(shape, shapely.Point(far.real, far.imag), shapely.difference, share)


def bulged(shape: shapely.Polygon, rng: np.random.Generator, share: float) -> shapely.Polygon:
    """The shape with about `share` of its area added as one lobe."""
    return _changed_at_one_place(shape, rng, shapely.union, share)


def largest_part(shape: shapely.Geometry) -> shapely.Polygon:
    parts = shapely.get_parts(shapely.get_parts(shape))
    return parts[np.argmax(shapely.area(parts))] if len(parts) else shapely.Polygon()


def _changed_at_one_place(
    shape: shapely.Polygon, rng: np.random.Generator, operation: np.ufunc, share: float
) -> shapely.Polygon:
    place = shape.exterior.interpolate(rng.random(), normalized=True)
    return _changed_by_disc(shape, place, operation, share)


def _changed_by_disc(
    shape: shapely.Polygon, centre: shapely.Point, operation: np.ufunc, share: float
) -> shapely.Polygon:
    """Bisect on the disc's size until the area changes by `share`."""
    low = shape.distance(centre)
    high = low + 3 * radius_of(shape)
    for _ in range(10):
        size = (low + high) / 2
        changed = largest_part(operation(shape, centre.buffer(size, quad_segs=24)))
        low, high = (size, high) if abs(changed.area / shape.area - 1) < share else (low, size)
    return shapely.Polygon(changed.exterior)

"""Whether shapes are valid, asked in a way that is safe on threads and quick for many holes."""

from typing import Any

import numpy as np
import shapely

from ..core.arrays import components

# GEOS runs along the whole shell for each hole. Above this many steps, it pays to spare it some.
MOST_SHELL_STEPS = 10**7


def is_valid(shapes: Any) -> Any:
    """As `shapely.is_valid`, which silences all warnings for good when two threads overlap in it.

    >>> is_valid([shapely.box(0, 0, 1, 1), shapely.Polygon([(0, 0), (1, 1), (1, 0), (0, 1)]), None])
    array([ True, False, False])
    """
    shapes = np.array(shapes, dtype=object)
    # With four coordinates to a hole, fewer than these cannot make so many steps.
    is_large = np.asarray(shapely.get_num_coordinates(shapes) > 4 * MOST_SHELL_STEPS**0.5)
    verdicts = np.empty(shapes.shape, bool)
    verdicts[~is_large] = _passes(shapes[~is_large])
    verdicts[is_large] = [_passes(_with_holes_apart(shape)).all() for shape in shapes[is_large]]
    return verdicts[()]


def _passes(shapes: Any) -> np.ndarray:
    return shapely.is_valid_reason(shapes) == "Valid Geometry"


def _with_holes_apart(shape: shapely.Geometry) -> list[shapely.Geometry]:
    """One or two shapes that are all valid just if this one is.

    Clusters of holes that lie well inside their shell, and near no other ring, can break only each
    other. So they are taken out of the part that has the most work, and put in a plain frame.
    """
    if shape.geom_type not in ("Polygon", "MultiPolygon"):
        return [shape]
    parts = shapely.get_parts(shape)
    steps = shapely.get_num_interior_rings(parts).astype(np.int64)
    steps[steps > 0] *= shapely.get_num_coordinates(shapely.get_exterior_ring(parts[steps > 0]))
    if steps.max() <= MOST_SHELL_STEPS or not np.isfinite(shape.length):
        return [shape]
    rings, others = shapely.get_rings(parts[steps.argmax()]), np.delete(parts, steps.argmax())
    shell, holes = shapely.polygons(rings[0]), rings[1:]
    shapely.prepare(shell)
    is_tied = np.append(~shapely.contains_properly(shell, holes), np.ones(len(others), bool))
    linked = np.append(holes, others)
    cluster = components(len(linked), *shapely.STRtree(linked).query(linked))
    stays = np.isin(cluster[: len(holes)], cluster[is_tied])
    if stays.all():
        return [shape]
    rest = shapely.multipolygons([shapely.Polygon(rings[0], list(holes[stays])), *others])
    return [rest, shapely.polygons(shell.envelope.exterior, holes[~stays])]

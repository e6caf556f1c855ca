"""Pairs and their fits in the JSON of stfX's registration service (the thesis's figure 4.1)."""

import cmath
import math
from typing import Any

import numpy as np
import shapely

from ..errors import StgeoError
from ..geometry.plane import centroids
from .pairwise import register

# Far finer than any fit, and coarse enough that a shift of 4 prints as 4.0.
DECIMALS = 9


def register_pairs(pairs: Any, **options: Any) -> list[dict[str, Any]]:
    """The answer to a list of pairs, as parsed from JSON. `options` are those of `register`.

    >>> register_pairs([{"x": [[0, 1], [2, 0], [0, 0]], "y": [[4, 5], [6, 4], [4, 4]]}])
    [{'translation': [4.0, 4.0], 'rotation': 0.0, 'scale': 1.0}]
    """
    if not isinstance(pairs, list):
        raise StgeoError('The pairs must be a list, as in [{"x": [...], "y": [...]}].')
    sources, targets = (
        [_outline(number, pair, side) for number, pair in enumerate(pairs, start=1)]
        for side in "xy"
    )
    fits = register(sources, targets, **options)
    return list(map(_answer, fits.itertuples(), centroids(np.array(sources))))


def vertices_of(ring: Any, refusal: str) -> np.ndarray:
    """A list of vertices as an (n, 2) array. `refusal` opens the message if it is none."""
    error = StgeoError(f"{refusal}: three or more [x, y] of finite numbers.")
    try:
        vertices = np.array(ring, float)
    except (ValueError, TypeError, OverflowError) as cause:
        raise error from cause
    if vertices.shape[1:] != (2,) or len(vertices) < 3 or not np.isfinite(vertices).all():
        raise error
    return vertices


def rounded(value: float) -> float | None:
    return round(float(value), DECIMALS) + 0.0 if math.isfinite(value) else None


def _outline(number: int, pair: Any, side: str) -> shapely.Polygon:
    ring = pair.get(side) if isinstance(pair, dict) else None
    return shapely.Polygon(vertices_of(ring, f"Pair {number} needs {side!r}"))


def _answer(fit: Any, centroid: complex) -> dict[str, Any]:
    # This format's translation is the offset of the matrix, not the travel of the centroid.
    turn = 0.0 if math.isnan(fit.rotation) else math.radians(fit.rotation)
    offset = centroid + complex(fit.dx, fit.dy) - fit.scale * cmath.exp(1j * turn) * centroid
    x, y, rotation, scale = map(rounded, (offset.real, offset.imag, fit.rotation, fit.scale))
    return {"translation": None if x is None else [x, y], "rotation": rotation, "scale": scale}

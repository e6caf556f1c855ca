"""Which pieces of changed ground are wider than redrawing could have made them."""

import numpy as np
import shapely

from ..geometry.differences import prepared
from ..geometry.plane import as_complex
from ..geometry.queries import feet_on
from .straight import NOISE_REACH

# In sigmas. Drawing a boundary twice leaves slivers, but hardly ever one that holds such a disc.
SLIVER_RADIUS = NOISE_REACH / 2
# The time of a negative buffer grows with the square of the vertices where the disc spans several
# edges. Such a piece is searched by squares if it has more vertices than this.
BUFFER_VERTICES = 300
# That search finds the widest disc to this share of the radius, as closely as the buffer does.
DISC_PRECISION = 0.05
# From a square's centre to those of its quarters, in sides of a quarter.
QUARTERS = np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j]) / 2


def without_slivers(pieces: np.ndarray, sigma: float) -> np.ndarray:
    """The pieces that are too wide to be drawing error, whose standard deviation is `sigma`."""
    return pieces[is_wide(pieces, np.full(len(pieces), sigma))]


def is_wide(pieces: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """Whether each piece holds a disc of SLIVER_RADIUS times its `sigma`."""
    radius, area, length = SLIVER_RADIUS * sigma, shapely.area(pieces), shapely.length(pieces)
    # Area over perimeter is a lower bound on the radius of the widest disc, and costs nothing.
    wide = area > radius * length
    doubtful, vertices = ~wide & (area > np.pi * radius**2), shapely.get_num_coordinates(pieces)
    is_jagged = doubtful & (vertices > BUFFER_VERTICES) & (length < 2 * radius * vertices)
    wide[is_jagged] = _hold_discs(pieces[is_jagged], radius[is_jagged])
    rest = doubtful & ~is_jagged
    wide[rest] = ~shapely.is_empty(shapely.buffer(pieces[rest], -radius[rest], quad_segs=2))
    return wide


def _hold_discs(pieces: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Whether each piece holds a disc, by quartering the squares that could contain its centre.

    No point of a square has more room than its centre has, plus half its diagonal.
    """
    low, high = as_complex(shapely.bounds(pieces).reshape(-1, 2, 2)).T
    centre, side = (low + high) / 2, np.maximum((high - low).real, (high - low).imag)
    areas, rims = prepared(pieces), prepared(shapely.boundary(pieces))
    holds, piece = np.zeros(len(pieces), bool), np.arange(len(pieces))
    while len(piece):
        room = np.abs(centre - feet_on(rims[piece], centre))
        room[~shapely.contains_xy(areas[piece], centre.real, centre.imag)] *= -1
        holds[piece[room > radius[piece]]] = True
        is_open = ~holds & (side > DISC_PRECISION * radius)
        kept = is_open[piece] & (room + side[piece] / np.sqrt(2) > radius[piece])
        side /= 2
        centre = (centre[kept, None] + side[piece[kept], None] * QUARTERS).ravel()
        piece = piece[kept].repeat(len(QUARTERS))
    return holds

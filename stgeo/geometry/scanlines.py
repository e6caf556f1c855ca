"""The share of one outline that lies in another, measured along parallel lines across it.

That is exact where one contains the other or they lie apart. Otherwise it is right to a few parts
in a thousand, which is enough for evidence. It is several times quicker than an overlay, and needs
no valid polygons.
"""

import numpy as np
import shapely

from ..core.arrays import rows_from
from .overlap import shared_area
from .plane import as_xy
from .projection import Ground
from .rings import Rings

# Lines across each piece. The error falls about as the 1.5th power of their number.
LINES = 64
# Where the lines misjudge a piece's own area by this share, it is too ragged for them.
AREA_ERROR = 0.01
# Areas that differ by less than this share are equal, so that rounding does not choose the smaller.
EQUAL_AREAS = 1e-9
# A place along a line is a whole number of this many bits, so that all sort as one key.
PLACE_BITS = 24
LAST_PLACE = 2**PLACE_BITS - 1

Vectors = np.ndarray | complex  # one for each pair, or one for all


def ground_in_common(
    these: np.ndarray, those: np.ndarray, ground: Ground, origins: np.ndarray
) -> np.ndarray:
    """The `rough_overlap` of outlines on the map, in the plane about an origin beside each pair."""
    flat = ground.flatten(np.concatenate([these, those]), np.vstack([origins, origins]))
    return rough_overlap(*flat.reshape(2, -1))


def rough_overlap(
    these: np.ndarray, those: np.ndarray, shift: Vectors = 0, axis: Vectors = 1
) -> np.ndarray:
    """The share of the smaller of two planar outlines in the larger, once `these` have shifted."""
    is_smaller = shapely.area(these) <= shapely.area(those) * (1 + EQUAL_AREAS)
    pieces, wholes = np.where(is_smaller, [these, those], [those, these])
    return share_inside(pieces, wholes, np.where(is_smaller, 1, -1) * shift, axis)


def share_inside(
    pieces: np.ndarray, wholes: np.ndarray, shift: Vectors = 0, axis: Vectors = 1
) -> np.ndarray:
    """The share of each planar piece that lies in its whole, once it is moved by `shift`.

    The lines run along `axis`. One that turns with the outlines frees the share from the map's own.

    >>> pieces = shapely.box([8, 1, 20], 0, [10, 2, 21], 2)
    >>> share_inside(pieces, np.full(3, shapely.box(0, 0, 9, 9))).round(3)
    array([0.5, 1. , 0. ])
    """
    share, area = np.zeros(len(pieces)), shapely.area(pieces)
    shift, axis = (np.full(len(pieces), each, complex) for each in (shift, axis))
    box, other = shapely.bounds(pieces), shapely.bounds(wholes) - np.tile(as_xy(shift), 2)
    may_meet = (np.maximum(box, other)[:, :2] < np.minimum(box, other)[:, 2:]).all(axis=1)
    if len(rows := np.flatnonzero(may_meet & (area > 0))):
        own, shared = _scanned(pieces[rows], wholes[rows], shift[rows], axis[rows])
        is_ragged = np.abs(own / area[rows] - 1) > AREA_ERROR
        share[rows[~is_ragged]] = shared[~is_ragged] / own[~is_ragged]
        if len(rows := rows[is_ragged]):
            ways = as_xy(shift[rows]).repeat(shapely.get_num_coordinates(pieces[rows]), axis=0)
            moved = shapely.transform(pieces[rows], lambda xy: xy + ways)
            share[rows] = shared_area(moved, wholes[rows]) / area[rows]
    return share


def _scanned(
    pieces: np.ndarray, wholes: np.ndarray, shift: np.ndarray, axis: np.ndarray
) -> np.ndarray:
    """Two rows: the area of each piece, and of its part in the whole after its `shift`."""
    count, rings = len(pieces), Rings.of(np.concatenate([pieces, wholes]))
    is_whole, pair = np.divmod(rings.rows, count)
    turn = np.abs(axis) / axis
    points = rings.points * turn[pair].repeat(rings.counts)
    # The box of each piece, whose points come before those of the wholes.
    starts, x, y = rings.first[rings.rows.searchsorted(range(count + 1))], points.real, points.imag
    low, high = (
        np.array([extreme.reduceat(each[: starts[-1]], starts[:-1]) for each in (x, y)])
        for extreme in (np.minimum, np.maximum)
    )
    west, south = low[:, pair] + as_xy(shift * turn)[pair].T * is_whole
    width, depth = (high - low)[:, pair]
    # Heights are counted in lines, each of which runs along the middle of a strip of the box.
    height = y - south.repeat(rings.counts)
    height *= (LINES / depth).repeat(rings.counts)
    below = np.rint(height).clip(0, LINES).astype(np.int64)

    crossed = np.abs(np.diff(below))
    crossed[rings.last[:-1]] = 0
    tail = np.flatnonzero(crossed)
    ring, crossed = rings.last.searchsorted(tail), crossed[tail]
    line = rows_from(np.minimum(below[tail], below[tail + 1]), crossed)
    scale = LAST_PLACE / width[ring]
    slope = (x[tail + 1] - x[tail]) / (height[tail + 1] - height[tail]) * scale
    place = (line - (height[tail] - 0.5).repeat(crossed)) * slope.repeat(crossed)
    place += ((x[tail] - west[ring]) * scale).repeat(crossed)

    # A crossing's key holds its pair, its line, its place and, in the last bit, its outline.
    keys = 2 * ((line << PLACE_BITS) + place.clip(0, LAST_PLACE).astype(np.int64))
    keys += (2 * (pair * LINES << PLACE_BITS) + is_whole)[ring].repeat(crossed)
    keys.sort()
    # A line crosses each outline an even number of times, so one running count serves all lines.
    # It is 1 in the piece, 2 in the whole, and 3 in both.
    inside = np.bitwise_xor.accumulate(1 + (keys[:-1] & 1))
    length, owner = np.diff(keys >> 1) * (inside & 1), keys[:-1] // (2 * LINES << PLACE_BITS)
    sums = [np.bincount(owner, each, count) for each in (length, length * (inside >> 1))]
    return np.array(sums) * (high - low).prod(axis=0) / LINES / LAST_PLACE

"""The ground that only one of two outlines covers, in a time that grows with what changed.

A fire or a lava flow keeps most of its boundary from one date to the next, and edges that coincide
are what an overlay is slowest on. They bound no change, so they are dropped first. The remaining
lines are cut where they cross and made into faces, and one point in each face tells which of the
two outlines cover it. Pairs that share no vertex go to GEOS's own overlay, which is then quicker.
"""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import shapely
from shapely.errors import GEOSException

from ..core.arrays import first_of_each
from .faces import inner_points
from .plane import as_complex
from .rings import Rings

# A grid of 2 ** GRID_BITS cells a side is laid over each pair. Vertices in one cell are welded:
# taken to be one vertex that rounding has parted. Two such numbers and the pair's fit in 64 bits.
GRID_BITS = 23
# Two sums of the same edges' lengths differ by less than this share.
SAME_LENGTH = 1e-10
# The time of GEOS's overlay grows with the holes times the parts. Above this many rings in a pair,
# making faces is quicker.
DIRECT_RINGS = 3000


class Welded(NamedTuple):
    """The rings of pairs of outlines, in which vertices that only rounding has parted are one."""

    rings: Rings
    has_length: np.ndarray  # whether an edge between two different vertices starts at each point
    is_unshared: np.ndarray  # whether the other outline lacks that edge, with the same inside

    @classmethod
    def of(cls, outlines: np.ndarray) -> Self:
        """Weld (2, pairs) outlines. The rings' rows count through the firsts, then the seconds."""
        rings = Rings.of(outlines.ravel())
        return cls.at(rings, first_of_each(_cells(rings, outlines)))

    @classmethod
    def at(cls, rings: Rings, tail: np.ndarray) -> Self:
        """Weld each point of the rings to the one that `tail` gives for it."""
        head = np.roll(tail, -1)
        has_length = rings.is_tail & (tail != head)
        is_twin = np.bincount(tail)[tail] > 1
        edges = np.flatnonzero(has_length & is_twin & np.roll(is_twin, -1))
        # Each edge gets a number from its two vertices, in the order with the inside on the left.
        ends = np.where(
            rings.inside_left[edges], [tail[edges], head[edges]], [head[edges], tail[edges]]
        )
        is_unshared = has_length.copy()
        is_unshared[edges] = ~pd.Index(ends[0] * len(tail) + ends[1]).duplicated(keep=False)
        return cls(replace(rings, points=rings.points[tail]), has_length, is_unshared)


def differences(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The polygons that lie in just one outline of each pair, whose outlines are `prepared`.

    Returns the polygons, the pair of each, and 0 if it lies in `first` or 1 if in `second`.

    >>> square, longer = prepared(shapely.box(0, 0, [[9], [12]], 9))
    >>> pieces, pair, side = differences(square, longer)
    >>> shapely.area(pieces), pair, side
    (array([27.]), array([0]), array([1]))
    """
    outlines = np.stack([first, second])
    rings = Rings.of(outlines.ravel())
    weld, owner = first_of_each(_cells(rings, outlines)), rings.owner % len(first)
    is_direct = np.bincount(owner[rings.owner[weld] != rings.owner], minlength=len(first)) == 0
    is_direct &= np.bincount(rings.rows % len(first), minlength=len(first)) <= DIRECT_RINGS
    faces = np.full(len(first), None)
    faces[is_direct] = [_either(*pair) for pair in outlines[:, is_direct].T]
    # Where an edge is missing, the boundaries ran together, and a gain may have merged with a loss.
    whole = shapely.length(outlines).sum(axis=0)
    is_direct = np.abs(shapely.length(faces) - whole) <= SAME_LENGTH * whole
    if not is_direct.all():
        rings, _, is_unshared = Welded.at(rings, weld)
        lines = rings.multilines(is_unshared & ~is_direct[owner], outlines.size)
        noded = shapely.union(*lines.reshape(outlines.shape)[:, ~is_direct])
        faces[~is_direct] = shapely.polygonize(noded[:, None])

    faces, pair = shapely.get_parts(faces, return_index=True)
    points = inner_points(faces, weld_distance(first)[pair])
    in_second = shapely.contains_xy(outlines[1, pair], points.real, points.imag)
    changed = is_direct[pair]
    rest = np.flatnonzero(~changed)
    in_first = shapely.contains_xy(outlines[0, pair[rest]], points.real[rest], points.imag[rest])
    changed[rest] = in_first != in_second[rest]
    return faces[changed], pair[changed], in_second[changed].astype(int)


def _either(first: shapely.Geometry, second: shapely.Geometry) -> shapely.Geometry | None:
    """The ground in just one of the two, or None where GEOS fails or there is none."""
    try:
        return shapely.symmetric_difference(first, second) or None
    except GEOSException:
        return None


def prepared(shapes: np.ndarray) -> np.ndarray:
    """Copies with a spatial index, which is large and not safe to share between threads."""
    copies = shapely.force_2d(shapes)
    shapely.prepare(copies)
    return copies


def weld_distance(outlines: np.ndarray) -> np.ndarray:
    """For each outline, a distance safely beyond any by which welding can have moved an edge."""
    bounds = shapely.bounds(outlines)
    return (bounds[:, 2:] - bounds[:, :2]).max(axis=1) * 2.0 ** (3 - GRID_BITS)


def _cells(rings: Rings, outlines: np.ndarray) -> np.ndarray:
    """The number of the cell that each point of the rings lies in, on the grid of its pair."""
    bounds, pair = shapely.bounds(outlines), rings.owner % outlines.shape[1]
    low, high = np.fmin(*bounds[..., :2]), np.fmax(*bounds[..., 2:])
    per_unit = (2**GRID_BITS - 1) / (high - low).max(axis=1)
    steps, cell = (rings.points - as_complex(low)[pair]) * per_unit[pair], pair.astype(np.int64)
    for axis in (steps.real, steps.imag):
        cell = cell << GRID_BITS | axis.astype(np.int64)
    return cell

"""The points between the marks that lie farthest from the old ground, as the crow flies."""

import numpy as np
import pandas as pd
import shapely

from ...arrays import highest, largest
from ...geometry.overlay import dot
from ...geometry.plane import as_complex, as_xy
from ...geometry.queries import triangles
from .field import MOST_MARKS, Field, Marks, widest_pocket

# Each round about doubles the digits of a peak's place.
PEAK_ROUNDS = 5
# Pockets are sought among border points this share of their radius apart, and then placed.
ROUGH_SPACING, FINE_SPACING = 1 / 2, 1 / 10
# The arrows of a piece end on its walls, unless this share of its rim borders old ground.
ENCLOSED = 2 / 3
# Lets right angles pass, whatever their rounding.
OBTUSE = 1e-6


def with_peaks(field: Field, marks: Marks, rim: np.ndarray) -> tuple[Marks, np.ndarray]:
    """The rim with more marks, where it is farther from the old ground between two of them.

    No point of an edge is farther from that ground than from the nearer of its ends' feet, so
    the point that is equally far from both feet is the one to try.
    """
    settled = []
    for _ in range(PEAK_ROUNDS):
        to_beat = _to_beat(field, marks)[marks.piece[rim[0]]]
        (tail, head), (foot, other) = marks.point[rim], marks.foot[rim]
        with np.errstate(all="ignore"):  # the two feet may be one
            along = dot((foot + other) / 2 - tail, other - foot) / dot(head - tail, other - foot)
            peaks = tail + along * (head - tail)
        split = (along > 0) & (along < 1) & (np.abs(peaks - foot) > to_beat)
        settled.append(rim[:, ~split])
        (tail, head), middle = rim[:, split], len(marks) + np.arange(split.sum())
        rim = np.hstack([[tail, middle], [middle, head]])
        marks = Marks.concat([marks, field.marks(peaks[split], marks.piece[tail])])
    return marks, np.hstack([*settled, rim])


def pockets(field: Field, marks: Marks) -> Marks:
    """The middle of each hole or bay that closed, if it lies deeper than its piece's rim."""
    to_beat = np.maximum(_to_beat(field, marks), field.share * field.depth / 2)
    longest = field.longest(marks)
    is_enclosed = shapely.length(field.borders) > ENCLOSED * shapely.length(field.shape)
    roomy = np.flatnonzero(widest_pocket(field.shape) > np.where(is_enclosed, to_beat, longest))
    rough, radius = _empty_circles(field, roomy, to_beat, ROUGH_SPACING)
    rivals = pd.unique(rough.piece[radius > longest[rough.piece]])
    least = np.maximum(to_beat, largest(rough.straight, rough.piece, len(to_beat)))
    found = Marks.concat([rough, _empty_circles(field, rivals, least, FINE_SPACING)[0]])
    found = found[found.straight > to_beat[found.piece]]
    return found[highest(found.straight, found.piece)]


def _to_beat(field: Field, marks: Marks) -> np.ndarray:
    own = largest(marks.straight, marks.piece, len(field.shape))
    return field.to_beat(own, field.longest(marks))


def _empty_circles(
    field: Field, pieces: np.ndarray, least: np.ndarray, spacing: float
) -> tuple[Marks, np.ndarray]:
    """Centres, within their piece, of circles over `least` in radius that hold no border point."""
    apart = np.maximum(least, shapely.length(field.borders) / MOST_MARKS) * spacing
    borders = shapely.segmentize(field.borders[pieces], apart[pieces])
    xy, row = shapely.get_coordinates(borders, return_index=True)
    points, piece = as_complex(xy), pieces[row]
    if spacing == ROUGH_SPACING:
        cells = np.round(points / apart[piece]) + piece / len(least)
        is_first = ~pd.Index(cells).duplicated()
        points, piece = points[is_first], piece[is_first]
    corners = triangles(points, piece)
    first, piece = points[corners[0]], piece[corners[0]]
    u, v = points[corners[1:]] - first
    with np.errstate(all="ignore"):  # a flat triangle has no circumcentre
        radius = u * v * np.conj(u - v) / (2j * (np.conj(u) * v).imag)
    # A centre is a summit only if its three points surround it, so that no angle is obtuse.
    bluntest = np.min([dot(u, v), dot(u, u - v), dot(v, v - u)], axis=0)
    is_summit = np.isfinite(radius) & (bluntest > -OBTUSE * np.abs(u * v))
    rows = np.flatnonzero(is_summit & (np.abs(radius) > least[piece]))
    centres = first + radius
    shapely.prepare(field.shape[piece[rows]])
    rows = rows[shapely.contains_xy(field.shape[piece[rows]], *as_xy(centres[rows]).T)]
    return field.marks(centres[rows], piece[rows]), np.abs(radius[rows])

"""The points between the marks that lie farthest from the old ground, as the crow flies."""

import numpy as np
import pandas as pd
import shapely

from ...geometry.overlay import dot
from ...geometry.plane import as_complex
from .field import MOST_MARKS, Field, Marks, highest, largest, triangles

# Each round about doubles the digits of a peak's place.
PEAK_ROUNDS = 5
# Pockets are sought among border points this share of their radius apart, and then placed.
ROUGH_SPACING, FINE_SPACING = 1 / 2, 1 / 10


def with_peaks(field: Field, marks: Marks, rim: np.ndarray) -> tuple[Marks, np.ndarray]:
    """The rim with more marks, where it is farther from the old ground between two of them.

    No point of an edge is farther from that ground than from the nearer of its ends' feet, so
    the point that is equally far from both feet is the one to try.
    """
    settled = []
    for _ in range(PEAK_ROUNDS):
        tail, head = marks[rim[0]], marks[rim[1]]
        edge, across = head.point - tail.point, head.foot - tail.foot
        with np.errstate(all="ignore"):  # the two feet may be one
            along = dot((tail.foot + head.foot) / 2 - tail.point, across) / dot(edge, across)
            peaks = tail.point + along * edge
        is_high = np.abs(peaks - tail.foot) > _to_beat(field, marks)[tail.piece]
        split = is_high & (along > 0) & (along < 1)
        settled.append(rim[:, ~split])
        middle = len(marks) + np.arange(split.sum())
        rim = np.hstack([[rim[0, split], middle], [middle, rim[1, split]]])
        marks = Marks.concat([marks, field.marks(peaks[split], tail.piece[split])])
    return marks, np.hstack([*settled, rim])


def pockets(field: Field, marks: Marks) -> Marks:
    """The middle of each hole or bay that closed, if it lies deeper than its piece's rim."""
    to_beat = np.maximum(_to_beat(field, marks), field.share * field.depth / 2)
    pieces = np.flatnonzero(shapely.area(field.shape) > np.pi / 2 * to_beat**2)
    for spacing in (ROUGH_SPACING, FINE_SPACING):
        centres, piece = _empty_circles(field, pieces, to_beat, spacing)
        pieces = pd.unique(piece)
    found = field.marks(centres, piece)
    found = found[found.straight > to_beat[piece]]
    return found[highest(found.straight, found.piece)]


def _to_beat(field: Field, marks: Marks) -> np.ndarray:
    own = largest(marks.straight, marks.piece, len(field.shape))
    return field.to_beat(own, field.longest(marks))


def _empty_circles(
    field: Field, pieces: np.ndarray, least: np.ndarray, spacing: float
) -> tuple[np.ndarray, np.ndarray]:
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
    is_wide = np.isfinite(radius) & (np.abs(radius) > least[piece])
    centres, piece = (first + radius)[is_wide], piece[is_wide]
    shapely.prepare(field.shape[piece])
    inside = shapely.contains_xy(field.shape[piece], centres.real, centres.imag)
    return centres[inside], piece[inside]

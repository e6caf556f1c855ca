"""The shortest routes from old outlines through the new ground, for many moves at once.

`old` and `sigma` are by move. Points are complex numbers.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely

from ...arrays import Arrays, highest
from ...geometry.plane import as_complex
from ...geometry.queries import feet_on, indexed_boundaries, nearest
from .field import Field, Marks
from .ground import Pieces
from .shade import spread_into_shade
from .summits import pockets, with_peaks


@dataclass(frozen=True)
class Routes(Arrays):
    """Trees of routes. Points on the old boundary are their roots, and have a negative parent."""

    point: np.ndarray
    parent: np.ndarray
    distance: np.ndarray
    move: np.ndarray

    @classmethod
    def straight(cls, feet: np.ndarray, tips: np.ndarray, move: np.ndarray) -> Self:
        """The tips come first, in their order."""
        parent = np.append(len(tips) + np.arange(len(tips)), np.full(len(tips), -1))
        distance = np.append(np.abs(tips - feet), np.zeros(len(tips)))
        return cls(np.append(tips, feet), parent, distance, np.tile(move, 2))

    def longest(self, among: np.ndarray | None = None) -> np.ndarray:
        """The tip of each move's longest route."""
        among = np.arange(len(self)) if among is None else among
        return among[highest(self.distance[among], self.move[among])]

    def corners(self, tips: np.ndarray) -> np.ndarray:
        """A row for each tip, back to its root, which is repeated to fill the row."""
        chain = [tips]
        while ((parent := self.parent[chain[-1]]) >= 0).any():
            chain.append(np.where(parent >= 0, parent, chain[-1]))
        return self.point[np.column_stack(chain)]


def find_routes(old: np.ndarray, sigma: np.ndarray, pieces: Pieces, share: float = 1) -> Routes:
    """Routes to the rims of `pieces`, and to where fronts met within them.

    Gaps under `sigma` are no obstacle. Routes under `share` of a move's longest may be missing
    or roundabout.
    """
    if not len(pieces):
        return leaps(old, pieces)
    field = Field(old, sigma, pieces, share)
    marks, rim = with_peaks(field, *field.rim())
    marks = Marks.concat([marks, pockets(field, marks)])
    point, parent, distance, piece = spread_into_shade(field, marks, rim)
    return Routes(point, parent, distance, field.move[piece])


def leaps(old: np.ndarray, pieces: Pieces) -> Routes:
    """Straight to the nearest point of each piece, over whatever lies between."""
    feet, tips = nearest(indexed_boundaries(old, pieces.move)[pieces.move], pieces.shape)
    return Routes.straight(feet, tips, pieces.move)


def straight_routes(old: np.ndarray, pieces: Pieces) -> Routes:
    """Straight to each corner of the pieces."""
    xy, piece = shapely.get_coordinates(pieces.shape, return_index=True)
    tips, move = as_complex(xy), pieces.move[piece]
    return Routes.straight(feet_on(indexed_boundaries(old, move)[move], tips), tips, move)

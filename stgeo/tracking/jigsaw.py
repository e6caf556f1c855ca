"""Finds where a broken piece belongs in its parent, however it has moved and turned.

Only part of a piece's boundary was the parent's, so stretches of it are slid along the parent's
whole boundary, and the poses in which one fits are refined on all that then coincides.
"""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.lib.stride_tricks import sliding_window_view

from ..registration import residuals
from ..registration.boundaries import Boundaries, as_complex, as_xy, nearest_index

PIECE_SAMPLES, ROOM_SAMPLES = 64, 1024
# Of the piece's samples: a stretch is about a third of its boundary, and one starts every few.
STRETCH, STRIDE = 20, 4
POSES_PER_STRETCH, POSES_REFINED = 3, 5
# Every n-th of the room's samples is matched to; their tangents bridge the gaps.
MATCHED_STRIDE = 6
# In radii of the piece: the reach of the weight at each step, and what then counts as coinciding.
REACHES = (0.2, 0.12, 0.12, 0.08, 0.08)
COINCIDING = 0.06
# The share of the boundary that a pose must gain for each radius by which it moves the piece.
MOTION_PRICE = 0.025


class Pose(NamedTuple):
    """The rigid motion z -> turn z + shift."""

    turn: complex = 1
    shift: complex = 0

    def apply(self, shape: shapely.Geometry) -> shapely.Geometry:
        return shapely.transform(shape, lambda xy: as_xy(as_complex(xy) * self.turn + self.shift))

    def undo(self, shape: shapely.Geometry) -> shapely.Geometry:
        return Pose(1 / self.turn, -self.shift / self.turn).apply(shape)


def place(
    pieces: np.ndarray, room: shapely.Geometry, drift: complex = 0
) -> list[tuple[Pose, float]]:
    """Each piece's best pose inside `room`, and the share of its boundary that then coincides.

    Of poses that fit equally well, as in a rectangle, that nearest to a shift by `drift` wins.

    >>> slab = shapely.Polygon([(0, 0), (9, 0), (10, 3), (6, 7), (4, 4), (0, 5)])
    >>> piece = Pose(1j, 30).apply(slab.intersection(shapely.box(5, 0, 10, 7)))
    >>> [(pose, share)] = place(np.array([piece]), slab)
    >>> round(float(np.angle(pose.turn, deg=True))), round(share, 1)
    (-90, 0.7)
    """
    walls, parts = (
        Boundaries(np.array([room]), np.ones(1)),
        Boundaries(pieces, np.ones(len(pieces))),
    )
    rim, origin = walls.sample(ROOM_SAMPLES).points[0], walls.centroid[0]
    spacings = parts.perimeter / PIECE_SAMPLES / walls.perimeter[0] * ROOM_SAMPLES
    found = []
    for points, centre, radius, spacing in zip(
        parts.sample(PIECE_SAMPLES).points,
        parts.centroid,
        np.sqrt(parts.area / np.pi),
        spacings,
        strict=True,
    ):
        starts = _poses(points / radius, rim / radius, max(spacing, 1))
        plain = (centre + drift - origin) / radius
        turn, shift, share = _refined(
            points / radius, rim[::MATCHED_STRIDE] / radius, *starts, plain
        )
        found.append((Pose(turn, shift * radius + origin - turn * centre), share))
    return found


def _poses(points: np.ndarray, rim: np.ndarray, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """The turns and shifts that best lay each stretch of `points` on some stretch of `rim`."""
    ours = sliding_window_view(np.append(points, points[: STRETCH - 1]), STRETCH)[::STRIDE]
    places = np.arange(0, len(rim), spacing / 2)[:, None] + spacing * np.arange(STRETCH)
    theirs = rim[places.astype(int) % len(rim)]
    here, there = ours.mean(axis=1), theirs.mean(axis=1)
    ours, theirs = ours - here[:, None], theirs - there[:, None]
    correlation = ours.conj() @ theirs.T
    misfit = (np.abs(theirs) ** 2).sum(axis=1) - 2 * np.abs(correlation)
    is_dip = (misfit <= np.roll(misfit, 1, axis=1)) & (misfit <= np.roll(misfit, -1, axis=1))
    best = np.argsort(np.where(is_dip, misfit, np.inf), axis=1)[:, :POSES_PER_STRETCH]
    turn = np.exp(1j * np.angle(np.take_along_axis(correlation, best, axis=1)))
    return turn.ravel(), (there[best] - turn * here[:, None]).ravel()


def _refined(
    points: np.ndarray, rim: np.ndarray, turn: np.ndarray, shift: np.ndarray, plain: complex
) -> tuple[complex, complex, float]:
    """Gauss-Newton on the distances to the rim's tangents. What sticks out counts against."""
    turn, shift = np.append(turn, 1), np.append(shift, plain)
    chord = np.roll(rim, -1) - np.roll(rim, 1)
    inward, gap = 1j * np.exp(1j * np.angle(chord)), np.median(np.abs(chord)) / 4
    for reach in (*REACHES, COINCIDING):
        moved = turn[:, None] * points + shift[:, None]
        closest = nearest_index(moved.reshape(1, -1), rim[None]).reshape(moved.shape)
        way = (rim[closest] - moved) * inward[closest].conj()
        apart = np.hypot(way.real, np.maximum(np.abs(way.imag) - gap, 0))
        weights = residuals.closeness(apart, reach) ** 2
        merit = weights.mean(axis=1) - ((way.real > 0) & (apart > reach)).mean(axis=1)
        merit -= MOTION_PRICE * (np.abs(turn - 1) + np.minimum(np.abs(shift - plain), 2))
        best = np.argsort(-merit, kind="stable")[:POSES_REFINED]

        slopes = residuals.jacobian(moved[best] - shift[best, None], inward[closest[best]], "rigid")
        weighted = (slopes * weights[best, :, None]).swapaxes(1, 2)
        normal = weighted @ slopes + 0.1 * np.eye(3)
        x, y, angle = np.linalg.solve(normal, weighted @ way.real[best, :, None])[..., 0].T
        turn, shift = turn[best] * np.exp(1j * angle), shift[best] + x + 1j * y
    return complex(turn[0]), complex(shift[0]), float(np.mean(apart[best[0]] < COINCIDING))

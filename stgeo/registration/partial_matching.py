"""Finds where a broken piece belongs in its parent, however it has moved and turned.

Only part of a piece's boundary was once the parent's, which is here called the container. So short
stretches of the piece's boundary are slid along the container's whole boundary. Each place where
one fits gives a pose. These poses are refined on all the boundary that then coincides, and the best
wins, with a penalty for any of the piece that sticks out.
"""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.lib.stride_tricks import sliding_window_view

from ..core.chunks import chunks
from ..core.products import product
from ..geometry.nearest import nearest_index
from ..geometry.plane import as_complex, as_xy, unit
from . import residuals
from .boundaries import Boundaries

# The container has many more samples, since a piece may have a small share of its perimeter.
PIECE_SAMPLES, CONTAINER_SAMPLES = 64, 1024
# In samples of the piece: the length of a stretch, about a third of it, and the step between two.
STRETCH, STRIDE = 20, 4
# A stretch may fit in several places, and the true pose is nearly always among the best few.
POSES_PER_STRETCH, POSES_REFINED = 3, 5
# Every n-th of the container's samples serves the search; their tangents bridge the gaps.
COARSE_STRIDE = 6
# In radii of the piece: the reach of the weight at each step, and what then counts as coinciding.
MATCH_RADII = (0.2, 0.12, 0.12, 0.08, 0.06)
ON_BOUNDARY = 0.06
# The winner is polished with a reach that narrows to the noise, or at the least to this.
FINE_STEPS, LEAST_REACH = 3, 0.003
# Keeps a piece that touches along one straight edge from sliding.
DAMPING = 0.1
# The share of the boundary that a pose must gain for each radius by which it moves the piece.
MOTION_COST = 0.025
# Enough pieces to spread NumPy's cost per call, and few enough to stay in the cache.
PIECES_AT_ONCE = 12


class Pose(NamedTuple):
    """The rigid motion z -> turn z + shift."""

    turn: complex = 1
    shift: complex = 0

    def apply(self, shape: shapely.Geometry) -> shapely.Geometry:
        return shapely.transform(shape, lambda xy: as_xy(as_complex(xy) * self.turn + self.shift))

    def undo(self, shape: shapely.Geometry) -> shapely.Geometry:
        return self.inverse.apply(shape)

    @property
    def inverse(self) -> "Pose":
        return Pose(1 / self.turn, -self.shift / self.turn)


def place(
    pieces: np.ndarray, containers: np.ndarray | shapely.Geometry, drift: np.ndarray | complex = 0
) -> list[tuple[Pose, float]]:
    """Each piece's best pose in its container, and the share of its boundary that then coincides.

    Of poses that fit equally well, as in a rectangle, that nearest to a shift by `drift` wins.

    >>> slab = shapely.Polygon([(0, 0), (9, 0), (10, 3), (6, 7), (4, 4), (0, 5)])
    >>> piece = Pose(1j, 30).apply(slab.intersection(shapely.box(5, 0, 10, 7)))
    >>> [(pose, share)] = place(np.array([piece]), slab)
    >>> round(float(np.angle(pose.turn, deg=True))), 0.7 < share < 0.85
    (-90, True)
    """
    ones = np.ones(len(pieces))
    parts, outer = Boundaries(pieces, ones), Boundaries(np.full(len(pieces), containers), ones)
    radius = np.sqrt(parts.area / np.pi)
    points = parts.sample(PIECE_SAMPLES).points / radius[:, None]
    rings = outer.sample(CONTAINER_SAMPLES).points / radius[:, None]
    spacing = np.maximum(parts.perimeter / PIECE_SAMPLES / outer.perimeter * CONTAINER_SAMPLES, 1)
    turns, shifts = np.stack([*map(_poses, points, rings, spacing)], axis=1)
    plain = (parts.centroid + drift - outer.centroid) / radius
    found = [
        _refined(points[rows], rings[rows], turns[rows], shifts[rows], plain[rows, None])
        for rows in chunks(len(pieces), PIECES_AT_ONCE)
    ]
    turn, shift, share = map(np.concatenate, zip(*found, strict=True))
    shift = shift * radius + outer.centroid - turn * parts.centroid
    return [*zip(map(Pose, turn.tolist(), shift.tolist()), share.tolist(), strict=True)]


def _poses(points: np.ndarray, ring: np.ndarray, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """The turns and shifts that best lay each stretch of `points` on some stretch of `ring`.

    `spacing` is the distance between two of the points, counted in samples of the ring.
    """
    ours = sliding_window_view(np.append(points, points[: STRETCH - 1]), STRETCH)[::STRIDE]
    places = np.arange(0, len(ring), spacing / 2)[:, None] + spacing * np.arange(STRETCH)
    theirs = ring[places.astype(int) % len(ring)]
    here, there = ours.mean(axis=1), theirs.mean(axis=1)
    ours, theirs = ours - here[:, None], theirs - there[:, None]
    # For centred stretches, the phase of this sum is the best turn, and its size gives the misfit.
    correlation = product(ours.conj(), theirs.T)
    misfit = (np.abs(theirs) ** 2).sum(axis=1) - 2 * np.abs(correlation)
    is_dip = (misfit <= np.roll(misfit, 1, axis=1)) & (misfit <= np.roll(misfit, -1, axis=1))
    best = np.argsort(np.where(is_dip, misfit, np.inf), axis=1)[:, :POSES_PER_STRETCH]
    turn = np.exp(1j * np.angle(np.take_along_axis(correlation, best, axis=1)))
    return turn.ravel(), (there[best] - turn * here[:, None]).ravel()


def _refined(
    points: np.ndarray, rings: np.ndarray, turn: np.ndarray, shift: np.ndarray, plain: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Refine these poses and the mere shift `plain`, and choose the best. Each piece has a row.

    Returns its turn and shift, and the share of the points that it lays on the ring.
    """
    turn, shift = np.hstack([turn, np.ones_like(plain)]), np.hstack([shift, plain])
    coarse, rows = SampledBoundaries.of(rings[:, ::COARSE_STRIDE]), np.arange(len(rings))[:, None]
    for wide in MATCH_RADII:
        turn, shift, apart, is_outside = coarse.step(points, turn, shift, wide)
        merit = 1 - residuals.loss(apart, wide) - (is_outside & (apart > wide)).mean(axis=2)
        merit -= MOTION_COST * (np.abs(turn - 1) + np.minimum(np.abs(shift - plain), 2))
        best = np.argsort(-merit, kind="stable")[:, :POSES_REFINED]
        turn, shift = turn[rows, best], shift[rows, best]
    fine, turn, shift = SampledBoundaries.of(rings), turn[:, :1], shift[:, :1]
    reach = np.full(turn.shape, ON_BOUNDARY)
    for _ in range(FINE_STEPS):
        turn, shift, apart, _ = fine.step(points, turn, shift, reach[..., None])
        reach = np.minimum(residuals.TUKEY * residuals.noise(apart) + LEAST_REACH, ON_BOUNDARY)
    return turn[:, 0], shift[:, 0], np.mean(apart[:, 0] < ON_BOUNDARY, axis=1)


class SampledBoundaries(NamedTuple):
    """Rows of evenly spaced points on boundaries, with inward normals, to lay other points on."""

    points: np.ndarray
    inward: np.ndarray
    half_spacing: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray) -> "SampledBoundaries":
        chord = np.roll(points, -1, axis=1) - np.roll(points, 1, axis=1)
        return cls(points, 1j * unit(chord), np.median(np.abs(chord), axis=1) / 4)

    def step(
        self, points: np.ndarray, turn: np.ndarray, shift: np.ndarray, reach: np.ndarray | float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """One robust Gauss-Newton step from each pose `turn`, `shift` of each row of `points`.

        Points beyond `reach` have no weight. Returns the new turns and shifts, then each point's
        distance before the step, and whether it lay outside.
        """
        (count, size), turned = self.points.shape, turn[..., None] * points[:, None]
        moved = turned + shift[..., None]
        # A table of distances for each pose stays in the processor's cache.
        boundaries = self.points.repeat(turn.shape[1], axis=0)
        closest = nearest_index(moved.reshape(len(boundaries), -1), boundaries).reshape(moved.shape)
        closest += size * np.arange(count)[:, None, None]
        inward = self.inward.take(closest)
        way = (self.points.take(closest) - moved) * inward.conj()
        beside = np.maximum(np.abs(way.imag) - self.half_spacing[:, None, None], 0)
        apart = np.sqrt(way.real**2 + beside**2)
        slopes = residuals.jacobian(turned, inward, "rigid")
        weighted = (slopes * residuals.closeness(apart, reach)[..., None] ** 2).swapaxes(2, 3)
        normal = weighted @ slopes + DAMPING * np.eye(3)
        x, y, angle = np.linalg.solve(normal, weighted @ way.real[..., None])[..., 0].transpose(
            2, 0, 1
        )
        return turn * np.exp(1j * angle), shift + x + 1j * y, apart, way.real > 0

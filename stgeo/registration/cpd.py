"""Coherent point drift (Myronenko and Song 2010).

The source points Y are the centres of a Gaussian mixture, which also has a uniform part for
outliers. Expectation-maximisation moves them so as to make the target points X most likely.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..options import FitOptions
from .annealing import Level, Stage, anneal
from .boundaries import Pairs, as_complex, as_xy
from .gaussians import kernels, moments, squared
from .point_sets import PointSets
from .transforms import Transforms

LEVELS = (
    Level(16, 0.25, 4, 5),
    Level(32, 0.13, 7, 2),
    Level(64, 0.065, 7, 1),
    Level(128, 0.033, 6, 1),
)
# The paper's beta and lambda: how far the drift stays coherent, in radii, and how stiff it is.
COHERENCE, STIFFNESS = 1.0, 20.0
# So smooth a drift has about this many modes along an outline: the paper's low-rank G.
MODES = 24
DEFORMING_STEPS = 8
MISS = 4.0


class Settings(NamedTuple):
    steps: int
    floor: np.ndarray | float  # of the variance
    outliers: float = 0.5  # the paper's w
    # EM creeps along a curve. Taking each E-step this share of the last move ahead (Nesterov)
    # reaches the same fixed point in far fewer steps.
    momentum: float = 0.7
    precision: type = np.float64


class Drift(NamedTuple):
    moved: np.ndarray
    variance: np.ndarray
    likelihood: np.ndarray  # the mean logarithm, at the last E-step


# From each source point's goal PX / P1, its mass P1 and the variance, to the moved points.
MStep = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def fit(pairs: Pairs, options: FitOptions) -> Transforms:
    return anneal(pairs, options.model, LEVELS, _refine, _deform)


def drift(
    sets: PointSets, moved: np.ndarray, variance: np.ndarray, m_step: MStep, settings: Settings
) -> Drift:
    """EM from the sources at `moved`, for all rows at once."""
    weights = sets.source_weights.astype(settings.precision)[:, None]
    targets = moments(sets.targets, sets.target_weights, settings.precision)
    target_squares = sets.target_weights * squared(sets.targets)
    sources_count, targets_count = (
        np.count_nonzero(each, axis=1) for each in (sets.source_weights, sets.target_weights)
    )
    odds = settings.outliers / (1 - settings.outliers) / targets_count
    sums = np.empty((len(moved), 3, moved.shape[1]), settings.precision)
    density = np.empty((len(moved), 1, sets.targets.shape[1]), settings.precision)
    ahead = moved
    for _ in range(settings.steps):
        uniform = (2 * np.pi * variance * odds).astype(settings.precision)[:, None, None]
        for rows, kernel in kernels(ahead, sets.targets, variance, settings.precision):
            density[rows] = weights[rows] @ kernel + uniform[rows]
            sums[rows] = (targets[rows] / density[rows]) @ kernel.swapaxes(1, 2)
        likelihood_variance = variance
        mass = sums[:, 2] * sets.source_weights
        goals = (sums[:, 0] + 1j * sums[:, 1]) * (1 / sums[:, 2])

        before, moved = moved, m_step(goals, mass * targets_count[:, None], variance)
        ahead = moved + settings.momentum * (moved - before)
        scatter = _dot(1 - uniform[:, 0] / density[:, 0], target_squares)
        scatter += _dot(mass, squared(moved - goals) - squared(goals))
        variance = np.maximum(scatter / mass.sum(axis=1) / 2, settings.floor)
    return Drift(
        moved,
        variance,
        _dot(sets.target_weights, np.log(density[:, 0])) - np.log(likelihood_variance),
    )


def _dot(a, b):
    return np.einsum("ij,ij->i", a, b)


def least_squares_step(sources: np.ndarray, model: str) -> MStep:
    return lambda goals, mass, _: Transforms.between(sources, goals, model, mass).apply(sources)


class CoherentStep:
    """The deformable M-step, T = Y + G W, with G as `modes` times their transpose (Nystrom)."""

    def __init__(
        self, sources: np.ndarray, centres: np.ndarray, coherence: float, stiffness: float
    ) -> None:
        self.sources, self.centres = sources, centres
        self.coherence, self.stiffness = coherence, stiffness
        self.identity = np.eye(centres.shape[1])
        root = np.linalg.cholesky(self._affinity(centres) + 1e-11 * self.identity)
        self.whitening = np.linalg.inv(root).swapaxes(1, 2)
        self.modes = self._affinity(sources) @ self.whitening

    def __call__(self, goals: np.ndarray, mass: np.ndarray, variance: np.ndarray) -> np.ndarray:
        weighted = (self.modes * mass[..., None]).swapaxes(1, 2)
        normal = weighted @ self.modes + self.stiffness * variance[:, None, None] * self.identity
        self.amounts = np.linalg.solve(normal, weighted @ as_xy(goals - self.sources))
        return self.sources + as_complex(self.modes @ self.amounts)

    def apply(self, points: np.ndarray) -> np.ndarray:
        """Where the last step's drift carries any points."""
        return points + as_complex(self._affinity(points) @ (self.whitening @ self.amounts))

    def _affinity(self, points: np.ndarray) -> np.ndarray:
        return np.exp(squared(points[..., None] - self.centres[:, None]) / (-2 * self.coherence**2))


def _refine(sets: PointSets, start: Transforms, stage: Stage) -> tuple[Transforms, np.ndarray]:
    floor = stage.width**2
    settings = Settings(stage.steps, floor, precision=stage.precision)
    m_step = least_squares_step(sets.sources, stage.model)
    moved, _, likelihood = drift(sets, start.apply(sets.sources), floor, m_step, settings)
    return Transforms.between(sets.sources, moved, stage.model), -likelihood / MISS


def _deform(sets: PointSets, width: np.ndarray, points: np.ndarray) -> np.ndarray:
    centres = sets.sources[:, :: sets.sources.shape[1] // MODES]
    m_step = CoherentStep(sets.sources, centres, COHERENCE, STIFFNESS)
    drift(sets, sets.sources, 4 * width**2, m_step, Settings(DEFORMING_STEPS, width**2))
    return m_step.apply(points)

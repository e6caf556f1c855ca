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
    Level(samples=16, width=0.22, steps=5, survivors=6),
    Level(samples=32, width=0.1, steps=9, survivors=3),
    Level(samples=64, width=0.05, steps=11, survivors=1),
    Level(samples=128, width=0.033, steps=5, survivors=1),
)
# In radii. Outliers and inliers are equally likely at this width. At narrower ones the odds of an
# outlier rise, so that what calved or grew cannot hold the variance up.
EVEN_ODDS_WIDTH = 0.28
# EM creeps along a curve. Taking each E-step this share of the last move ahead (Nesterov) reaches
# the same fixed point in far fewer steps.
MOMENTUM = 0.85
# How much lower the logarithm of the likelihood is for a miss than for a perfect fit.
MISS = 3.0

# The paper's beta and lambda: how far the drift stays coherent, in radii, and how stiff it is.
COHERENCE, STIFFNESS = 2.0, 2.0
# So smooth a drift has about this many modes along an outline: the rank of the paper's G.
MODES = 12
# The drift starts this many times wider than the similarity ended, to reach what that left out.
WIDENING = 3
DRIFTING_STEPS, DRIFTING_OUTLIERS = 10, 0.1
# Keeps the affinities of centres that all but coincide positive definite.
JITTER = 1e-12


class Settings(NamedTuple):
    steps: int
    floor: np.ndarray | float  # of the variance
    outliers: np.ndarray | float  # the paper's w
    momentum: float = MOMENTUM
    precision: type = np.float64


class Drift(NamedTuple):
    moved: np.ndarray
    variance: np.ndarray
    likelihood: np.ndarray  # the mean of its logarithm at the last E-step, up to a constant


# From each source point's goal PX / P1, its mass P1 and the variance, to the moved points.
MStep = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def fit(pairs: Pairs, options: FitOptions) -> Transforms:
    # The drift does the work of the last level.
    levels = LEVELS[:-1] if options.model == "deformable" else LEVELS
    return anneal(pairs, options.model, levels, _refine, _deform)


def drift(
    sets: PointSets, moved: np.ndarray, variance: np.ndarray, m_step: MStep, settings: Settings
) -> Drift:
    """EM from the sources at `moved`, for all rows at once."""
    weights = sets.source_weights.astype(settings.precision)[:, None]
    targets = moments(sets.targets, sets.target_weights, settings.precision)
    target_squares = sets.target_weights * squared(sets.targets)
    count = np.count_nonzero(sets.target_weights, axis=1)
    odds = settings.outliers / (1 - settings.outliers)
    sums = np.empty((len(moved), 3, moved.shape[1]), settings.precision)
    density = np.empty((len(moved), 1, sets.targets.shape[1]), settings.precision)
    ahead = moved
    for _ in range(settings.steps):
        # The posteriors P are never stored: the M-step needs only PX and P1.
        uniform = (2 * np.pi * variance * odds / count).astype(settings.precision)[:, None, None]
        for rows, kernel in kernels(ahead, sets.targets, variance, settings.precision):
            density[rows] = weights[rows] @ kernel + uniform[rows]
            sums[rows] = (targets[rows] / density[rows]) @ kernel.swapaxes(1, 2)
        mass = sums[:, 2] * sets.source_weights
        goals = as_complex((sums[:, :2] / sums[:, 2:]).swapaxes(1, 2))

        before, moved = moved, m_step(goals, mass * count[:, None], variance)
        ahead = moved + settings.momentum * (moved - before)
        scatter = _dot(1 - (uniform / density)[:, 0], target_squares)
        scatter += _dot(mass, (moved.conj() * (moved - 2 * goals)).real)
        used, variance = variance, np.maximum(scatter / mass.sum(axis=1) / 2, settings.floor)
    return Drift(moved, variance, _dot(sets.target_weights, np.log(density[:, 0])) - np.log(used))


def least_squares_step(sources: np.ndarray, model: str) -> MStep:
    """The M-step of every model up to the affine one."""
    return lambda goals, mass, _: Transforms.between(sources, goals, model, mass).apply(sources)


class CoherentStep:
    """The deformable M-step, T = Y + G W, with G as `modes` times their transpose (Nystrom)."""

    def __init__(
        self, sources: np.ndarray, centres: np.ndarray, coherence: float, stiffness: float
    ) -> None:
        self.sources, self.centres = sources, centres
        self.coherence, self.stiffness = coherence, stiffness
        self.identity = np.eye(centres.shape[1])
        root = np.linalg.cholesky(self._affinity(centres) + JITTER * self.identity)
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
    outliers = EVEN_ODDS_WIDTH**2 / (EVEN_ODDS_WIDTH**2 + floor)
    settings = Settings(stage.steps, floor, outliers, precision=stage.precision)
    m_step = least_squares_step(sets.sources, stage.model)
    moved, _, likelihood = drift(sets, start.apply(sets.sources), floor, m_step, settings)
    return Transforms.between(sets.sources, moved, stage.model), -likelihood / MISS


def _deform(sets: PointSets, width: np.ndarray, points: np.ndarray) -> np.ndarray:
    centres = sets.sources[:, :: sets.sources.shape[1] // MODES]
    m_step = CoherentStep(sets.sources, centres, COHERENCE, STIFFNESS)
    floor = (width * LEVELS[-1].width / LEVELS[-2].width) ** 2
    settings = Settings(DRIFTING_STEPS, floor, DRIFTING_OUTLIERS, precision=np.float32)
    drift(sets, sets.sources, (WIDENING * width) ** 2, m_step, settings)
    return m_step.apply(points)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second)

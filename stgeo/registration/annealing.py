"""Coarse to fine from several starts, for the methods that blur points into Gaussians.

Wide Gaussians on a few points see far and narrow ones on many see sharply, so every level hands
its best fits to the next. Only the method's own `refine` ever moves or scores a fit.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .boundaries import SAMPLES, Pairs, nearest_index
from .point_sets import PointSets, fit_point_sets
from .transforms import Transforms

TURNS = 12
# Gaussians narrower than the usual gap between the two sets would fit a few points by chance.
# Those wider than this many gaps only blur points that already have their partners.
WIDEST_IN_GAPS = 6
# In radii. The fit is then that of least squares to about nine digits.
LEAST_WIDTH = 1e-5
SHARPENINGS, SHARPENING_STEPS = 3, 6
# The mismatch that a quarter turn must save: more than redrawing makes between two equal fits.
TURN_PRICE = 0.01
SHIFT_PRICE = 1e-4


class Level(NamedTuple):
    samples: int
    width: float  # in radii; under 0.6 of their spacing, samples would snap to one another
    steps: int
    survivors: int


class Stage(NamedTuple):
    """What one call of a method's `refine` is to do."""

    model: str
    width: np.ndarray  # the standard deviation of each row's Gaussians
    steps: int
    precision: type = np.float64


# Improves each row's fit, and gives its mismatch: about 1 more for a miss than for a perfect fit.
Refine = Callable[[PointSets, Transforms, Stage], tuple[Transforms, np.ndarray]]
# Bends the sources onto the targets from the given width, and says where the other points go.
Deform = Callable[[PointSets, np.ndarray, np.ndarray], np.ndarray]


def anneal(
    pairs: Pairs, model: str, levels: Sequence[Level], refine: Refine, deform: Deform | None = None
) -> Transforms:
    """Fit each pair. The deformable model is a similarity that `deform` then bends."""
    affine_model = "similarity" if model == "deformable" else model

    def fit(sets: PointSets) -> Transforms:
        # Widths suit outlines of radius 1, which a model that can scale may give the target too.
        size = pairs.targets.radius[sets.rows] ** (model not in ("translation", "rigid"))
        sets = sets._replace(targets=sets.targets / size[:, None])
        still = Transforms.similarity(1 / size + 0j, -pairs.offset[sets.rows] / size)
        found = _starts(still, model)
        for level in levels:
            found, width = _descend(sets, found, still, affine_model, level, refine)
        _sharpen(sets, found, width, affine_model, refine)
        if deform and model == "deformable":
            samples = pairs.sources.samples.points[sets.rows]
            aligned = sets._replace(sources=found.apply(sets.sources))
            warped = deform(aligned, width, found.apply(samples))
            return Transforms.between(samples, warped * size[:, None], model)
        return Transforms(found.linear * size, found.shift * size, found.shear * size)

    # A start that collapses or finds nothing in reach ends as NaN, and loses to the others.
    with np.errstate(all="ignore"):
        return fit_point_sets(pairs, fit)


def _starts(still: Transforms, model: str) -> Transforms:
    """For each pair in turn: centroid on centroid at every turn, and "did not move"."""
    turns = 1 if model == "translation" else TURNS
    linear = np.tile(np.exp(2j * np.pi * np.arange(turns + 1) / turns), (len(still.shift), 1))
    shift = np.zeros_like(linear)
    linear[:, -1], shift[:, -1] = still.linear, still.shift
    return Transforms.similarity(linear.ravel(), shift.ravel())


def _descend(
    sets: PointSets, found: Transforms, still: Transforms, model: str, level: Level, refine: Refine
) -> tuple[Transforms, np.ndarray]:
    """Refine each pair's candidates at one level. Gives the survivors and the width used."""
    count = len(sets.rows)
    pair = np.repeat(np.arange(count), len(found.shift) // count)
    sets = _thinned(sets, level.samples).take(pair)
    width = np.fmax(level.width, np.fmin.reduce(_gap(sets, found).reshape(count, -1), axis=1))
    found, mismatch = refine(sets, found, Stage(model, width[pair], level.steps, np.float32))

    mismatch += TURN_PRICE * np.sqrt(np.abs(found.rotation) / 90)
    mismatch += SHIFT_PRICE * np.abs(found.shift - still.shift[pair])
    ranked = np.lexsort((mismatch, pair)).reshape(count, -1)
    linear, shift = found.linear[ranked, None], found.shift[ranked, None]
    apart = np.abs(linear - linear.swapaxes(1, 2)) + np.abs(shift - shift.swapaxes(1, 2))
    is_repeat = np.tril(apart < level.width, -1).any(axis=2)
    best = np.argsort(is_repeat, axis=1, kind="stable")[:, : level.survivors]
    return found[np.take_along_axis(ranked, best, axis=1).ravel()], width


def _sharpen(
    sets: PointSets, found: Transforms, width: np.ndarray, model: str, refine: Refine
) -> None:
    """Where points have exact partners, narrow the Gaussians until the fit is exact; in place."""
    rows = np.arange(len(width))
    for _ in range(SHARPENINGS):
        narrow = np.maximum(WIDEST_IN_GAPS * _gap(sets.take(rows), found[rows]), LEAST_WIDTH)
        sharper = narrow < width[rows] / 2
        rows = rows[sharper]
        if not len(rows):
            return
        width[rows] = narrow[sharper]
        fit, _ = refine(sets.take(rows), found[rows], Stage(model, width[rows], SHARPENING_STEPS))
        found.linear[rows], found.shift[rows], found.shear[rows] = fit.linear, fit.shift, fit.shear


def _thinned(sets: PointSets, count: int) -> PointSets:
    """Fewer of the samples, but all of the vertices."""
    every = SAMPLES // count if sets.sources.shape[1] == SAMPLES else 1
    rows, sources, source_weights, targets, target_weights = sets
    return PointSets(
        rows,
        sources[:, ::every],
        source_weights[:, ::every] * every,
        targets[:, ::every],
        target_weights[:, ::every] * every,
    )


def _gap(sets: PointSets, found: Transforms) -> np.ndarray:
    """The median distance from a moved source point to the nearest target point."""
    moved = found.apply(sets.sources)
    nearest = np.take_along_axis(sets.targets, nearest_index(moved, sets.targets), axis=1)
    is_real = sets.source_weights > 0
    apart = np.sort(np.where(is_real, np.abs(moved - nearest), np.inf), axis=1)
    return apart[np.arange(len(apart)), is_real.sum(axis=1) // 2]

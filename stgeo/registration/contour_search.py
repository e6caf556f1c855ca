"""The contour method's search: which few poses of each pair deserve an exact fit.

The samples of two similar rings differ by a turn and by where they start. Their circular
cross-correlation, by FFT, tries every start at once, and the phase of a peak is the turn. Where one
peak lays every sample on its counterpart, that is the answer. Other pairs get a QUICK refinement of
a few peaks. Only those that it leaves partly unexplained, as when a piece broke off, pay for a WIDE
one from turns all round the circle.
"""

from typing import NamedTuple

import numpy as np

from ..geometry.nearest import Sites
from . import residuals
from .boundaries import SAMPLES, Pairs
from .transforms import Transforms


class SearchRound(NamedTuple):
    """One round of refinement, after which the worse candidates are dropped.

    Attributes
    ----------
    stride
        Every n-th sample of the source is used.
    reaches
        The reach of the weights, in radii, for each Gauss-Newton step.
    survivors
        How many candidates of each pair go on.
    holds_scale
        Whether the scale is fixed. Left free, it shrinks to a compromise with a bitten outline.
    """

    stride: int
    reaches: tuple[float, ...]
    survivors: int
    holds_scale: bool = False


# Each round uses more samples and a shorter reach than the last, on fewer candidates.
QUICK = (SearchRound(4, (0.3, 0.15, 0.08), 2), SearchRound(2, (0.05,), 2))
WIDE = (
    SearchRound(8, (0.5, 0.3, 0.2), 10, holds_scale=True),
    SearchRound(4, (0.15, 0.1, 0.07), 3, holds_scale=True),
    SearchRound(2, (0.05, 0.03), 3, holds_scale=True),
)
# The wide search starts every 20 degrees, so that its first reach pulls in any turn between.
TRIAL_TURNS = 18
# In radii. It also tries these shifts, because a centroid moves when a piece breaks off.
NUDGES = 0.2 * np.exp(2j * np.pi * np.arange(6) / 6)
# In radii. Losses use no shorter reach, since the thinned samples of the target are no more exact.
JUDGING_REACH = 0.04
# A loss under which a fit explains the whole boundary.
EXPLAINED = 0.25
# A candidate this close to the best in loss may still win on the true segments.
CONTENDING = 0.15
# Poses closer than this, in radii, end in the same fit.
SAME_POSE_DISTANCE = 0.03
# A fit that scales by less than this share has not shrunk to suit a bitten outline.
SAME_SIZE = 0.01
# A pose this close to "did not move" gets the same first weights in the fit, and so repeats it.
STANDING = 0.01
# Correlation peaks within this share of the highest come from a symmetry of the shape.
SYMMETRIC = 0.005
# Samples match if they lie within this share of the target's size of their counterparts, as a root
# mean square, and any turn over OTHER_TURN degrees away leaves them RIVAL_MISS times as far.
MATCHING, OTHER_TURN, RIVAL_MISS = 0.02, 30, 3


class TrialPoses(NamedTuple):
    """Arrays of (pairs, candidates)."""

    linear: np.ndarray
    shift: np.ndarray
    loss: np.ndarray


class Correlation:
    """Of the samples of each pair's source with its target's, as (pairs, lags)."""

    def __init__(self, pairs: Pairs) -> None:
        spectra = np.fft.fft([side.samples.points for side in (pairs.sources, pairs.targets)])
        self.means = spectra[..., :1] / SAMPLES
        spectra[..., 0] = 0
        self.sizes = np.sqrt(np.einsum("...i,...i", *[spectra.view(float)] * 2)) / SAMPLES
        self.values = np.fft.ifft(spectra[0].conj() * spectra[1]) / SAMPLES
        self.height = np.abs(self.values)

    def shift(self, linear: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For (rows, poses) linear parts, the shifts that bring the samples' means together."""
        return self.means[1, rows] - linear * self.means[0, rows]


def search(pairs: Pairs, model: str) -> tuple[np.ndarray, Transforms]:
    """The pair of each candidate, in order, and the candidates. Every pair has at least one."""
    model = "similarity" if model == "affine" else model
    correlation = Correlation(pairs)
    # A column for each pose that is found, and one for "did not move". Infinite loss marks a gap.
    shape = (len(pairs), WIDE[-1].survivors + 1)
    linear, shift, loss = np.ones(shape, complex), np.zeros(shape, complex), np.full(shape, np.inf)
    linear[:, :1], shift[:, :1], matches = _matching_peak(pairs, correlation, model)
    loss[:, 0] = 0
    if len(rows := np.flatnonzero(~matches)):
        starts = _likely_starts(pairs, correlation, rows, model)
        linear[rows, :-1], shift[rows, :-1], loss[rows, :-1] = _searched(pairs, rows, starts, model)
    contends = loss <= loss[:, :1] + CONTENDING

    # An outline that spreads in place keeps some of its boundary exactly, which a few samples can
    # miss. So "did not move" stays a candidate wherever the two may overlap.
    unexplained = (loss[:, 0] > EXPLAINED) | pairs.targets.intricate
    contends[:, -1] = unexplained & (np.abs(pairs.offset) < 1 + pairs.targets.radius)
    shift[:, -1] = -pairs.offset
    repeats = contends[:, -1:] & (np.abs(linear - 1) + np.abs(shift - shift[:, -1:]) < STANDING)
    contends[:, :-1] &= ~repeats[:, :-1]
    linear = _allowed(linear / np.abs(linear), np.abs(linear), model)  # sheds float32's rounding
    return np.nonzero(contends)[0], Transforms.similarity(linear[contends], shift[contends])


def _matching_peak(
    pairs: Pairs, correlation: Correlation, model: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `linear` and `shift` of the highest peak, as columns, and whether the samples match."""
    rows, (source, target) = np.arange(len(pairs)), correlation.sizes
    lags = (correlation.height.argmax(axis=1) + np.array([[-1], [0], [1]])) % SAMPLES
    (before, top, after), values = correlation.height[rows, lags], correlation.values[rows, lags]
    # The true peak lies between two lags, at the top of the parabola through these three.
    beyond = (after - before) / np.maximum(2 * (2 * top - before - after), np.finfo(float).tiny)
    phase = np.angle(values[1]) + beyond * np.angle(values[2] * values[0].conj()) / 2
    peak = (top + beyond * (after - before) / 4) * np.exp(1j * phase)
    linear = _allowed(np.exp(1j * phase), target / source, model)

    squares = np.abs(linear * source) ** 2 + target**2
    miss = squares - 2 * (linear.conj() * peak).real
    along_peak = (correlation.values * np.exp(-1j * phase)[:, None]).real
    is_other = along_peak < np.cos(np.radians(OTHER_TURN)) * correlation.height
    rival_miss = squares - 2 * np.abs(linear) * (correlation.height * is_other).max(axis=1)
    # Even the samples of a symmetric shape miss each other by up to half their spacing.
    slack = (pairs.targets.perimeter / SAMPLES / 2) ** 2
    matches = (miss < (MATCHING * target) ** 2) & (
        rival_miss > RIVAL_MISS**2 * miss.clip(0) + slack
    )
    return linear[:, None], correlation.shift(linear[:, None], rows), matches


def _searched(
    pairs: Pairs, rows: np.ndarray, starts: tuple[np.ndarray, np.ndarray], model: str
) -> TrialPoses:
    """The best poses of these pairs, refined from the `starts` and if need be from all round."""
    quick = refine(pairs, rows, *starts, model, QUICK)
    # If half of a boundary coincides in place or at its own size, that is no accident, and needs no
    # wide search.
    best, travel = quick.linear[:, 0], quick.shift[:, 0] + pairs.offset[rows]
    is_plain = np.abs(best - 1) + np.abs(travel) < SAME_POSE_DISTANCE
    is_plain |= np.abs(np.abs(best) - 1) < SAME_SIZE
    hard = np.flatnonzero(quick.loss[:, 0] > np.where(is_plain, 0.5, EXPLAINED))

    places = WIDE[-1].survivors
    linear, shift, loss = (np.hstack([part, part[:, [-1] * places]]) for part in quick)
    if len(hard):
        starts = _wide_starts(pairs, rows[hard], quick.linear[hard, :1], model)
        wide = refine(pairs, rows[hard], *starts, model, WIDE)
        linear[hard, -places:], shift[hard, -places:], loss[hard, -places:] = wide
    return _best(TrialPoses(linear, shift, loss), places)


def _likely_starts(
    pairs: Pairs, correlation: Correlation, rows: np.ndarray, model: str
) -> tuple[np.ndarray, np.ndarray]:
    """Three starting poses for each of these pairs, as `linear` and `shift`.

    They are the highest correlation peak, one other, and "did not move". The other is the symmetric
    peak of least turn, or the second highest where the highest is that.
    """
    values, height = correlation.values[rows], correlation.height[rows]
    is_peak = (height >= np.roll(height, 1, axis=1)) & (height >= np.roll(height, -1, axis=1))
    peaks = np.where(is_peak, height, 0)

    highest = peaks.argmax(axis=1)[:, None]
    is_symmetry = peaks >= (1 - SYMMETRIC) * np.take_along_axis(peaks, highest, axis=1)
    least_turn = np.where(is_symmetry, values.real, -np.inf).argmax(axis=1)[:, None]
    np.put_along_axis(peaks, highest, 0, axis=1)
    other = np.where(least_turn == highest, peaks.argmax(axis=1)[:, None], least_turn)
    lags = np.hstack([highest, other])

    turn = np.exp(1j * np.angle(np.take_along_axis(values, lags, axis=1)))
    linear = _allowed(turn, pairs.targets.radius[rows, None], model)
    shift = np.column_stack([correlation.shift(linear, rows), -pairs.offset[rows]])
    return np.column_stack([linear, np.ones(len(rows))]), shift


def _wide_starts(
    pairs: Pairs, rows: np.ndarray, best: np.ndarray, model: str
) -> tuple[np.ndarray, np.ndarray]:
    """Starts for these pairs: turns all round the circle, and the `best` turn with NUDGES."""
    turns = np.append(
        np.exp(2j * np.pi * np.arange(TRIAL_TURNS) / TRIAL_TURNS), np.ones(len(NUDGES))
    )
    # A modest change of area is more often a piece lost or gained than a change of scale.
    size = np.sqrt(pairs.targets.area / pairs.sources.area)[rows, None]
    size = np.where(np.abs(np.log(size)) < 0.2, 1, size)
    linear = _allowed(turns * best / np.abs(best), size, model)
    return linear, np.append(np.zeros(TRIAL_TURNS), NUDGES) * np.ones_like(linear)


def _allowed(turn: np.ndarray, size: np.ndarray, model: str) -> np.ndarray:
    """The linear part with this turn and size, as far as the model permits them."""
    freedom = residuals.FREEDOM[model]
    return np.where(freedom > 2, turn, 1) * np.where(freedom > 3, size, 1)


def refine(
    pairs: Pairs,
    rows: np.ndarray,
    linear: np.ndarray,
    shift: np.ndarray,
    model: str,
    stages: tuple[SearchRound, ...],
) -> TrialPoses:
    """Run all starts of these pairs together, and drop the worst after each stage."""
    poses = TrialPoses(
        linear.astype(np.complex64), shift.astype(np.complex64), np.zeros(linear.shape)
    )
    for stage in stages:
        held = stage.holds_scale and model == "similarity"
        match = _Matcher(pairs, rows, stage.stride, "rigid" if held else model)
        linear, shift, apart = match.run(poses.linear, poses.shift, stage.reaches)
        reach = max(JUDGING_REACH, stage.reaches[-1] / 2)
        poses = _best(TrialPoses(linear, shift, residuals.loss(apart, reach)), stage.survivors)
    return poses


class _Matcher:
    """Gauss-Newton steps in float32 from every `stride`-th source sample to the target."""

    def __init__(self, pairs: Pairs, rows: np.ndarray, stride: int, model: str) -> None:
        points = pairs.sources.samples.points[rows, ::stride].astype(np.complex64)
        normals = pairs.sources.normals[rows, ::stride].astype(np.complex64)
        target_stride = max(2, stride // 2)
        self.targets = pairs.targets.samples.points[rows, ::target_stride].astype(np.complex64)
        self.sites = Sites(self.targets)
        self.first_target = np.arange(len(rows))[:, None] * self.targets.shape[1]
        spacing = pairs.targets.perimeter[rows, None] / self.targets.shape[1]
        self.half_spacing = (spacing / 2).astype(np.float32)
        self.points, self.inward = points[:, None], normals.conj()[:, None]
        self.slopes = residuals.jacobian(points, normals, model).swapaxes(1, 2)
        self.freedom = self.slopes.shape[1]
        products = self.slopes[:, None] * self.slopes[:, :, None]
        self.products = products.reshape(len(rows), self.freedom**2, points.shape[1])
        self.damping = np.eye(self.freedom, dtype=np.float32) * (0.004 * points.shape[1])

    def run(
        self, linear: np.ndarray, shift: np.ndarray, reaches: tuple[float, ...]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The (pairs, candidates) poses after a step at each reach, and each sample's distance."""
        change = np.zeros((4, *linear.shape), np.float32)
        for reach in reaches:
            across, along = self._gaps(linear, shift)
            weights = np.square(across)
            weights += along
            weights -= reach**2
            np.minimum(weights, 0, out=weights)
            weights *= weights
            change[: self.freedom] = self._step(across, weights, reach**4)
            shift = shift + linear * (change[0] + 1j * change[1])
            linear = linear * np.exp(change[3].clip(-0.1, 0.1) + 1j * change[2])
        across -= change[: self.freedom].transpose(1, 2, 0).copy() @ self.slopes
        return linear, shift, np.sqrt(across * across + along)

    def _gaps(self, linear: np.ndarray, shift: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The way from each moved sample to the target: across the boundary, and along, squared."""
        moved = linear[..., None] * self.points
        moved += shift[..., None]
        nearest = self.sites.nearest(moved.reshape(len(moved), moved.shape[1] * moved.shape[2]))
        nearest += self.first_target
        way = np.subtract(self.targets.take(nearest).reshape(moved.shape), moved, out=moved)
        way *= (1 / linear)[..., None]
        way *= self.inward
        # Up to half their spacing, the way along the boundary is only the gap between samples.
        along = np.abs(way.imag)
        along -= (self.half_spacing / np.abs(linear))[..., None]
        np.maximum(along, 0, out=along)
        return np.ascontiguousarray(way.real), np.square(along, out=along)

    def _step(self, across: np.ndarray, weights: np.ndarray, full_weight: float) -> np.ndarray:
        """The change that best takes up `across`, as (parameters, pairs, candidates).

        Gauss-Jordan elimination of all the tiny systems together is far quicker than LAPACK's, one
        by one. They are positive definite, and so need no pivoting.
        """
        freedom, (pairs, candidates, _) = self.freedom, weights.shape
        system = np.empty((freedom, freedom + 1, pairs, candidates), np.float32)
        normal = (self.products @ weights.swapaxes(1, 2)).reshape(pairs, freedom, freedom, -1)
        system[:, :-1] = normal.transpose(1, 2, 0, 3) + full_weight * self.damping[..., None, None]
        system[:, -1] = (self.slopes @ (weights * across).swapaxes(1, 2)).swapaxes(0, 1)
        for pivot in range(freedom):
            row = system[pivot] / system[pivot, pivot]
            system -= system[:, pivot, None] * row
            system[pivot] = row
        return system[:, -1]


def _best(poses: TrialPoses, count: int) -> TrialPoses:
    """The `count` best poses of each pair.

    First comes the one of least loss, then the contender that turns least, and then the rest by
    loss. A pose that repeats a better one goes last.
    """
    poses = _taken(poses, np.argsort(poses.loss, axis=1, kind="stable"))
    linear, shift = poses.linear[..., None], poses.shift[..., None]
    apart = np.abs(linear - linear.swapaxes(1, 2)) + np.abs(shift - shift.swapaxes(1, 2))
    loss = poses.loss + np.tril(apart < SAME_POSE_DISTANCE, k=-1).any(axis=2)
    turn = np.where(loss <= loss[:, :1] + CONTENDING, np.abs(np.angle(poses.linear)), np.inf)
    rank = np.where(turn == turn.min(axis=1, keepdims=True), -1, loss)
    rank[:, 0] = -2
    return _taken(poses._replace(loss=loss), np.argsort(rank, axis=1, kind="stable")[:, :count])


def _taken(poses: TrialPoses, columns: np.ndarray) -> TrialPoses:
    places = columns + np.arange(len(columns))[:, None] * poses.loss.shape[1]
    return TrialPoses(*(part.take(places) for part in poses))

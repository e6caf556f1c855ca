"""The contour method: a wide search on a few points, then a robust fit to the true segments.

`contour_search` proposes a few candidate poses for each pair. Each is then polished: every sample
of the source is projected on the target's boundary, and a Gauss-Newton step reduces the distances
along the source's normals (point-to-plane ICP, Chen and Medioni 1992). Distances along the boundary
do not count, so it does not matter where the vertices were drawn. Tukey's biweight gives no weight
to samples far from the target, so a piece that calved or grew has no say in the answer.
"""

import numpy as np

from ..options import FitOptions
from . import residuals
from .boundaries import Pairs
from .contour_search import OTHER_TURN, search
from .transforms import Transforms

# After FIRST_STEPS, a fit goes on only while each step takes its noise below FALLING times the
# last. MOST_FIT_STEPS ends the few that keep creeping.
FIRST_STEPS, MOST_FIT_STEPS, FALLING = 4, 20, 0.985
# In radii. With less noise than this, a segment's own normal is better than a smoothed one.
CRISP = 1.5e-3
# In radii. The weights assume at least this noise at first, and NARROWING times less at each step.
# Otherwise a slab's long sides, which fit however far it has slid, would make outliers of its ends.
FIRST_NOISE, NARROWING = 0.005, 0.3
# A step under this share of the noise is lost in the fit's standard error.
SETTLED_SIGMAS = 0.05
# The nearest segments are sought anew only this often. In between, each projection slides along.
STEPS_PER_SEARCH = 4
# The loss that a quarter turn must save to be chosen. It is more than drawing error puts between
# two equally good fits, as those of a symmetric shape are.
QUARTER_TURN_PRICE = 0.1
# The same for each unit of log scale, since a lost piece is likelier than a change of scale.
SCALE_PRICE = 0.3
# Distances under this many radii count as exact, so that rounding does not choose between two
# perfect fits.
TIED = 1e-4


def fit(pairs: Pairs, options: FitOptions) -> Transforms:
    """Fit each pair by polishing the search's candidates, and choosing the best."""
    rows, found = search(pairs, options.model)
    sources = pairs.sources
    distances = np.empty((len(rows), sources.samples.points.shape[1]), np.float32)
    everything = np.arange(len(rows))
    _polish(pairs, rows, found, distances, everything, sources.normals, options)

    crisp = np.flatnonzero((pairs.noise(distances, rows) < CRISP) | (options.model == "affine"))
    own_normals = 1j * sources.tangent.take(sources.samples.segments)
    _polish(pairs, rows, found, distances, crisp, own_normals, options)

    # A candidate that turns less may have lost only because its shift or scale got stuck. So it is
    # tried again with those of the winner.
    winners = _winners(pairs, rows, found, distances)
    winner = winners[rows]
    rivals = np.flatnonzero(np.abs(found.rotation[winner]) - np.abs(found.rotation) > OTHER_TURN)
    if not len(rivals):
        return found[winners]
    found.shift[rivals] = found.shift[winner[rivals]]
    found.linear[rivals] *= found.scale[winner[rivals]] / found.scale[rivals]
    _polish(pairs, rows, found, distances, rivals, own_normals, options)
    return found[_winners(pairs, rows, found, distances)]


def _polish(
    pairs: Pairs,
    rows: np.ndarray,
    found: Transforms,
    distances: np.ndarray,
    active: np.ndarray,
    normals: np.ndarray,
    options: FitOptions,
) -> None:
    """Improve candidate poses in place, by Gauss-Newton steps until each has settled.

    Parameters
    ----------
    pairs, rows
        All pairs, and the pair that each candidate is for.
    found
        The candidates' poses, which are updated.
    distances
        Receives the distance from each sample of each candidate to the target, before its last
        step.
    active
        The indices of the candidates to improve.
    normals
        For each pair, the normals along which its samples' distances count.
    options
        Gives the model.
    """
    if not len(active):
        return
    points = pairs.sources.samples.points[rows[active]]
    normals = normals[rows[active]].astype(np.complex64)
    slopes = residuals.jacobian(points.astype(np.complex64), normals, options.model)
    noise_before = np.full(len(active), np.inf)
    for step in range(MOST_FIT_STEPS):
        pose, pair = found[active], rows[active]
        moved = pose.apply(points)
        if step % STEPS_PER_SEARCH == 0:
            segments = pairs.targets.locate(moved, pair)
        _, along, way = pairs.targets.project(moved, segments)
        apart, across = _gaps(way, pose, normals)
        distances[active] = apart
        sigma = pairs.noise(apart, pair)
        tolerated = np.maximum(sigma, FIRST_NOISE * NARROWING**step)
        weights = pairs.weights(apart, tolerated, pair)
        change = _gauss_newton(slopes, across, weights)
        shift, growth, shear = change.view(complex).T
        found.shift[active] = pose.shift + pose.linear * shift
        found.shear[active] = pose.shear + pose.linear * shear
        found.linear[active] = pose.linear * np.exp(growth.imag.clip(-0.2, 0.2) + 1j * growth.real)

        going = np.abs(change).max(axis=1) > SETTLED_SIGMAS * sigma
        going &= (step + 1 < FIRST_STEPS) | (tolerated < FALLING * noise_before)
        # A fit also goes on while the floor on the noise still gives weight to outliers.
        floored = np.flatnonzero(~going & (tolerated > sigma))
        outliers = apart[floored] > residuals.TUKEY * sigma[floored, None]
        going[floored] = (outliers & (weights[floored] > 0)).any(axis=1)
        if not going.any():
            return
        noise_before = tolerated[going]
        if not going.all():
            active, points, normals = active[going], points[going], normals[going]
            slopes, segments, along = slopes[going], segments[going], along[going]
        if (step + 1) % STEPS_PER_SEARCH:
            segments = pairs.targets.slid(segments, along)


def _gaps(way: np.ndarray, pose: Transforms, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The length of each `way` to the target and its part along the normal, in the source's scale.

    Single precision rounds only a share of each gap, so a fit can still become exact.
    """
    way = way.astype(np.complex64)
    way *= (1 / pose.linear[:, None]).astype(np.complex64)
    return np.abs(way), (way * normals.conj()).real.copy()


def _gauss_newton(slopes: np.ndarray, across: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The change of all six parameters that best takes up the distances `across`."""
    weighted = (slopes * weights[..., None]).transpose(0, 2, 1)
    pull = weighted @ across[..., None]
    # Noise in the source's own points biases the scale low by about its variance. This term, in the
    # row of the scale, cancels that.
    pull[:, 3:4, 0] += np.einsum("ij,ij,ij->i", weights, across, across)[:, None]
    # The normal equations are lightly damped, for motions that the shape leaves free.
    normal = weighted @ slopes + 1e-3 * np.eye(slopes.shape[-1])
    change = np.zeros((len(slopes), 6))
    change[:, : slopes.shape[-1]] = np.linalg.solve(normal, pull)[..., 0]
    return change


def _winners(
    pairs: Pairs, rows: np.ndarray, found: Transforms, distances: np.ndarray
) -> np.ndarray:
    """The index of each pair's best candidate, by its loss plus the price of its motion."""
    first = np.searchsorted(rows, np.arange(len(pairs)))
    if len(rows) == len(pairs):
        return first
    sigma = np.minimum.reduceat(pairs.noise(distances, rows), first)[rows]
    loss = residuals.loss(distances, residuals.TUKEY * np.maximum(sigma, TIED)[:, None])
    price = (
        QUARTER_TURN_PRICE * np.sqrt(np.abs(found.rotation) / 90)
        + SCALE_PRICE * np.minimum(np.abs(np.log(found.scale)), 0.2)
        + 1e-3 * np.abs(found.shift + pairs.offset[rows])
    )
    return np.lexsort((loss + price, rows))[first]

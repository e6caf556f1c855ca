"""How good a fit is and how well it is known, judged in one way for every method.

Standard errors are those of weighted least squares on the distances along the normals, with one
correction that matters: neighbouring samples share their drawing errors, so a boundary holds far
fewer independent measurements than it has samples.
"""

import numpy as np
import shapely
from numpy.lib.stride_tricks import sliding_window_view

from ..geometry.plane import as_xy
from . import residuals
from .boundaries import ALL, SAMPLES, Pairs, RowIndex
from .transforms import Transforms

# In radii. Boundary within this of the other outline counts towards `fit`.
COINCIDENT = 0.02
# In radii: the rounding of coordinates that passed through single precision.
LEAST_STANDARD_ERROR = 1e-6
# Drawing errors stay alike over up to this many samples.
CORRELATED_SAMPLES = 6
# Residuals miss the error that both outlines share, such as cut corners. Set so that the
# 95% intervals cover 95% of simulated redrawings.
UNSEEN_ERROR = 1.1
# A shape is round if it leaves a circle by less than twice its noise. A 20-gon always is, and an
# ellipse of 5 by 4 never.
ROUND_IN_SIGMAS, ROUND_IN_RADII = 2.0, (0.004, 0.075)


def misfit(pairs: Pairs, found: Transforms) -> np.ndarray:
    """The signed distance from each moved sample to the target, in radii of the moved source."""
    moved = found.apply(pairs.sources.samples.points) if found.warped is None else found.warped
    way = _way_to_target(pairs, moved) * (1 / found.linear)[:, None]
    return np.copysign(np.abs(way), (way * pairs.sources.normals.conj()).real)


def tukey_weights(pairs: Pairs, across: np.ndarray, rows: RowIndex = ALL) -> np.ndarray:
    """The weight of each sample, from the signed distances that `misfit` gives for these rows."""
    apart = np.abs(across)
    return pairs.weights(apart, pairs.noise(apart, rows), rows)


def assess(
    pairs: Pairs, found: Transforms, across: np.ndarray, slopes: np.ndarray
) -> dict[str, np.ndarray]:
    """The columns of `register`, in the input's units.

    `across` is the `misfit` of the transforms `found`, and `slopes` is their `residuals.jacobian`.
    """
    unit, apart, points = pairs.sources.unit, np.abs(across), pairs.sources.samples.points
    weights = tukey_weights(pairs, across)
    sigma, errors = _errors(pairs, slopes, across, weights)

    is_round = _departure_from_circle(points, weights) < np.clip(
        ROUND_IN_SIGMAS * sigma, *ROUND_IN_RADII
    )
    has_turn = ~is_round | (slopes.shape[-1] < 3)
    travel = (found.shift + pairs.offset) * unit
    length = unit * found.scale
    return {
        "dx": travel.real,
        "dy": travel.imag,
        "rotation": np.where(has_turn, found.rotation, np.nan),
        "scale": found.scale,
        "rmse": np.sqrt(np.mean(apart**2, axis=1)) * length,
        "fit": np.mean(apart < COINCIDENT, axis=1),
        "sigma": sigma * length,
        **_shift_errors(errors[:, :2, :2], found.linear * unit),
        "se_rot": np.where(has_turn, np.degrees(np.sqrt(errors[:, 2, 2])), np.nan),
        "se_scale": np.sqrt(errors[:, 3, 3]) * found.scale,
    }


def _way_to_target(pairs: Pairs, points: np.ndarray) -> np.ndarray:
    """The vector from each point to the nearest place on its pair's target boundary."""
    targets, rows = pairs.targets, np.arange(len(pairs))
    way = targets.project(points, targets.locate(points, rows)).way
    apart = np.abs(way)

    # Beside a corner or across a spike, `locate` can choose the wrong segment. Outliers that are
    # near enough for that to be the cause are measured exactly.
    doubtful = (apart > residuals.TUKEY * residuals.noise(apart)[:, None]) & (
        apart < targets.perimeter[:, None] / SAMPLES / 2
    )
    doubtful &= ~targets.intricate[:, None] | (doubtful.sum(axis=1, keepdims=True) < SAMPLES / 8)
    if not doubtful.any():
        return way
    row = np.nonzero(doubtful)[0]
    places = shapely.points(as_xy(points[doubtful] * targets.unit[row] + targets.centroid[row]))
    wanted, which = np.unique(row, return_inverse=True)
    exact = shapely.distance(places, shapely.boundary(targets.polygons[wanted])[which])
    way[doubtful] *= exact / targets.unit[row] / apart[doubtful]
    return way


def _errors(
    pairs: Pairs, slopes: np.ndarray, across: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's noise, and the (6, 6) covariance of the parameters of `residuals.jacobian`."""
    kept = across * np.sqrt(weights)
    # Tukey's weights take about this share off the variance of normal errors.
    variance = np.sum(kept**2, axis=1) / np.maximum(weights.sum(axis=1), 1) / 0.83
    freedom = slopes.shape[-1]
    # `alike` samples share one error, which lasts for most of a side of the polygon at least. The
    # fit has absorbed the share `taken_up` of the errors, so the residuals understate them.
    alike = np.maximum(
        samples_per_error(kept), SAMPLES * pairs.sources.side_length / pairs.sources.perimeter / 1.5
    )
    taken_up = np.minimum(freedom * alike / np.maximum(weights.sum(axis=1), 1), 0.5)
    spread = np.maximum(variance, pairs.least_noise**2) * alike / (1 - taken_up)
    # Half of the variance is put at the corners, since they alone fix where a slab lies along its
    # length. Unequal variances call for the sandwich form of the covariance.
    normals = pairs.sources.normals
    bend = np.abs(np.roll(normals, 1, axis=1) - np.roll(normals, -1, axis=1)) ** 2
    local = (1 + bend / bend.mean(axis=1, keepdims=True)) / 2
    weighted = (slopes * weights[..., None]).transpose(0, 2, 1)
    inverse = np.linalg.inv(weighted @ slopes + 1e-3 * np.eye(freedom))
    middle = weighted @ (slopes * local[..., None]) + 1e-3 * np.eye(freedom)
    covariance = np.zeros((len(slopes), 6, 6))
    covariance[:, :freedom, :freedom] = (
        inverse @ middle @ inverse * (UNSEEN_ERROR**2 * spread)[:, None, None]
        + np.eye(freedom) * LEAST_STANDARD_ERROR**2
    )
    return np.maximum(np.sqrt(variance), LEAST_STANDARD_ERROR), covariance


def samples_per_error(residue: np.ndarray, reach: int = CORRELATED_SAMPLES) -> np.ndarray:
    """How many neighbouring samples of each boundary share one independent error.

    This is the integrated autocorrelation of `residue`, over lags of up to `reach` samples.
    """
    padded = np.hstack([residue, np.zeros((len(residue), reach))])
    lagged = np.einsum("ij,ikj->ik", residue, sliding_window_view(padded, residue.shape[1], axis=1))
    power = np.maximum(lagged[:, 0], np.finfo(float).tiny)
    return 1 + 2 * np.maximum(lagged[:, 1:], 0).sum(axis=1) / power


def _shift_errors(covariance: np.ndarray, linear: np.ndarray) -> dict[str, np.ndarray]:
    """The errors of the shift, carried from the source's axes into the target's."""
    axes = {"se_dx": as_xy(linear.conj()), "se_dy": as_xy(1j * linear.conj())}
    return {
        name: np.sqrt(np.einsum("ni,nij,nj->n", axis, covariance, axis))
        for name, axis in axes.items()
    }


def _departure_from_circle(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The root mean square distance from the best circle (Kasa 1976) of the part that fits."""
    square = np.abs(points) ** 2
    terms = np.stack([points.real, points.imag, np.ones(points.shape)], axis=1)
    weighted = terms * weights[:, None]
    normal = weighted @ terms.transpose(0, 2, 1) + 1e-9 * np.eye(3)
    circle = np.linalg.solve(normal, weighted @ square[..., None])
    left = square - (circle.transpose(0, 2, 1) @ terms)[:, 0]
    diameter_squared = np.abs(4 * circle[:, 2, 0] + circle[:, 0, 0] ** 2 + circle[:, 1, 0] ** 2)
    return np.sqrt(np.sum(weights * left**2, axis=1) / weights.sum(axis=1) / diameter_squared)

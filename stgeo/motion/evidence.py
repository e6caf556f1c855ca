"""All that registration can say of planar pairs: the pose, its errors, and the evidence for it."""

import numpy as np
import shapely

from ..geometry.cells import smoothed
from ..geometry.plane import centroids
from ..geometry.scanlines import rough_overlap
from ..options import FitOptions
from ..registration.boundaries import SAMPLES, Pairs
from ..registration.pairwise import align
from ..registration.quality import (
    LEAST_STANDARD_ERROR,
    assess,
    misfit,
    samples_per_error,
    tukey_weights,
)
from ..registration.residuals import LEAST_SIGMA
from ..registration.transforms import Transforms
from .explanations import EXACT_SCORE, SAME_POSE, Explanations
from .spin import turn_prior
from .uncertainty import drawing_errors, strides

# Misfits are correlated over at most this many samples, which is a tenth of the boundary.
SMOOTH_SAMPLES = 12
# The log odds by which a scale must beat an even offset, which is what melt and growth make.
SCALE_COST = 5.0
# A fit with these log odds is close, and it is odd if it leaves so many radii of two-sided misfit.
CLOSE_FIT, SUSPECT_CHURN = 10.0, 0.05
# A close fit has no rival if the shape, at any other turn, misses itself by this many times the
# fit's own misfit.
LOPSIDED = 8.0
# Overlap is measured on lines at this odd angle to a radius, and so along no side of a box.
LINE_TILT = np.exp(0.4j)


def weigh(
    sources: np.ndarray,
    targets: np.ndarray,
    cells: np.ndarray,
    options: FitOptions,
    poses: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """Register planar pairs, and give the fields of `Fits` that do not depend on true north.

    The travel is given as `dx` and `dy` in the plane. `cells` has two rows: the raster cell size
    of each source and of each target, or 0 where it was not traced from a raster. `poses` has two
    rows too, the turn and the shift in the plane, if these are known and need only be weighed.
    """
    cell = cells.max(axis=0)
    pairs = Pairs.of(smoothed(sources, cells[0]), smoothed(targets, cells[1]), cell)
    if poses is None:
        found, usable = align(pairs, options)
    else:
        shift = poses[0] * pairs.sources.centroid + poses[1] - pairs.targets.centroid
        found = Transforms.similarity(poses[0], shift / pairs.sources.unit)
        usable = np.isfinite(shift)
    ways = Explanations(pairs, found, options.model)
    scaled, staying = ways.fitted, ways.in_place()
    # An affine fit has more than four parameters, and no single scale for an offset to replace.
    offset = ways.with_offset() if ways.slopes.shape[-1] <= 4 else scaled

    best = scaled.if_better_than(offset).across
    weights = tukey_weights(pairs, best)
    stretches = weights.sum(axis=1) / samples_per_error(best * weights**0.5, SMOOTH_SAMPLES)
    scale_odds = stretches * (scaled.score - offset.score)
    body = scaled.where(scale_odds > SCALE_COST, offset)

    own = assess(
        pairs, found, scaled.across if found.warped is None else misfit(pairs, found), ways.slopes
    )
    pose = assess(pairs, body.pose, body.across, ways.slopes)
    # Smoothing moves the centroid a little, and the travel is that of the outline as given.
    lever, is_traced = np.zeros(len(pairs), complex), cells[0] > 0
    lever[is_traced] = centroids(sources[is_traced]) - pairs.sources.centroid[is_traced]
    travel = pose["dx"] + 1j * pose["dy"] + (body.pose.linear - 1) * lever

    # The bottom of a deep cut may lie behind a sample's normal, so that a loss looks like a gain.
    # Where that would cost a close fit its standing, the side is looked up.
    churn = _two_sided(body.across)
    rows = np.flatnonzero((churn > SUSPECT_CHURN) & (stretches * body.score > CLOSE_FIT))
    churn[rows] = _two_sided(ways.across(body.pose[rows], rows))

    rival_odds, rival_rot = _best_rival(ways, stretches)

    # The noise of the drawings is read from whichever leaves less misfit, staying in place or
    # moving as a body, even if neither beats chance.
    still, moved = (np.median(np.abs(each.across), axis=1) for each in (staying, body))
    kept = staying.where(still < moved, body)
    fields = pose | {
        **{name: own[name] for name in ("fit", "scale", "se_scale")},
        "rmse": np.maximum(own["rmse"], LEAST_SIGMA * pairs.sources.unit),
        "dx": travel.real,
        "dy": travel.imag,
        "body_odds": stretches * body.score,
        "stay_odds": stretches * staying.score,
        "rival_odds": rival_odds,
        "rival_rot": rival_rot,
        "scale_odds": scale_odds,
        "stretches": stretches,
        "churn": churn * pairs.sources.unit * found.scale,
    }
    fields = {name: np.where(usable, values, np.nan) for name, values in fields.items()}
    stride = np.maximum(strides(sources), strides(targets))
    errors = drawing_errors(pairs, kept.across, cells, stride)
    shared = nested_share(pairs) * np.minimum(shapely.area(sources), shapely.area(targets))
    return fields | errors | {"stride": stride, "shared": shared}


def of_repeats(outlines: np.ndarray) -> dict[str, np.ndarray | float]:
    """What `weigh` gives, for outlines that are paired with themselves and so need no fit."""
    area = shapely.area(outlines)
    rounding = LEAST_STANDARD_ERROR * np.sqrt(area / np.pi)
    return {
        **dict.fromkeys(("dx", "dy", "rotation", "churn", "stride"), 0.0),
        **dict.fromkeys(("rival_odds", "rival_rot", "scale_odds"), 0.0),
        **dict.fromkeys(("scale", "fit"), 1.0),
        **dict.fromkeys(("se_dx", "se_dy", "rmse", "sigma", "noise"), rounding),
        **dict.fromkeys(("body_odds", "stay_odds"), SAMPLES * EXACT_SCORE),
        "se_rot": np.degrees(LEAST_STANDARD_ERROR),
        "se_scale": LEAST_STANDARD_ERROR,
        "se_area": LEAST_STANDARD_ERROR * area / np.pi,
        "stretches": SAMPLES,
        "shared": area,
    }


def nested_share(pairs: Pairs) -> np.ndarray:
    """The share of the smaller outline in the larger, on lines that turn with the source."""
    sources, targets = pairs.sources, pairs.targets
    axis = sources.start[sources.first[:-1]] * LINE_TILT
    return rough_overlap(sources.polygons, targets.polygons, axis=axis)


def _best_rival(ways: Explanations, stretches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log odds and the turn of the next best pose: a symmetry of the shape, or no turn."""
    (turn, unlikeness), fitted = ways.likest_turn(), ways.fitted.pose.rotation
    is_open = unlikeness < LOPSIDED * np.sqrt(np.mean(ways.fitted.across**2, axis=1))
    is_open |= stretches * ways.fitted.score < 2 * CLOSE_FIT
    rows, odds = np.flatnonzero(is_open), np.zeros(len(turn))
    twin = ways.rival(turn[rows], rows)
    odds[rows], turn[rows] = stretches[rows] * twin.score, twin.pose.rotation
    rows = np.flatnonzero(is_open & (np.abs(fitted) > SAME_POSE))
    upright = ways.rival(-fitted[rows], rows)
    its_odds, its_turn = stretches[rows] * upright.score, upright.pose.rotation
    wins = its_odds + turn_prior(its_turn) > odds[rows] + turn_prior(turn[rows])
    odds[rows[wins]], turn[rows[wins]] = its_odds[wins], its_turn[wins]
    return odds, turn


def _two_sided(across: np.ndarray) -> np.ndarray:
    """The root mean square misfit on the lesser side, which mere gain or mere loss leaves at 0."""
    inward, outward = (np.mean(np.maximum(sign * across, 0) ** 2, axis=1) for sign in (1, -1))
    return np.sqrt(2 * np.minimum(inward, outward))

"""All that registration can say of planar pairs: the pose, its errors, and the evidence for it."""

import numpy as np
import shapely

from ..geometry.cells import smoothed
from ..geometry.overlap import shared_area
from ..geometry.plane import centroids
from ..options import FitOptions
from ..registration.boundaries import Pairs
from ..registration.pairwise import align
from ..registration.quality import assess, misfit, samples_per_error, tukey_weights
from ..registration.residuals import EXACT
from .explanations import SAME_POSE, Explanations
from .spin import turn_prior
from .uncertainty import drawing_errors, strides

# A change of shape stays alike over up to this many samples, a tenth of the boundary.
SMOOTH_SAMPLES = 12
# The log odds by which a scale must beat an even offset, which is what melt and growth make.
SCALE_COST = 5.0


def weigh(
    sources: np.ndarray, targets: np.ndarray, cells: np.ndarray, options: FitOptions
) -> dict[str, np.ndarray]:
    """The fields of `Fits` that need no compass, and `dx` and `dy`. `cells` is (2, pairs)."""
    cell = cells.max(axis=0)
    pairs = Pairs.of(smoothed(sources, cells[0]), smoothed(targets, cells[1]), cell)
    found, usable = align(pairs, options)
    ways = Explanations(pairs, found, options.model)
    scaled, staying = ways.fitted, ways.in_place()
    offset = ways.with_offset() if ways.slopes.shape[-1] <= 4 else scaled

    best = scaled.where(scaled.score > offset.score, offset).across
    weights = tukey_weights(pairs, best)
    stretches = weights.sum(axis=1) / samples_per_error(best * weights**0.5, SMOOTH_SAMPLES)
    scale_odds = stretches * (scaled.score - offset.score)
    body = scaled.where(scale_odds > SCALE_COST, offset)

    own = assess(
        pairs, found, scaled.across if found.warped is None else misfit(pairs, found), ways.slopes
    )
    pose = assess(pairs, body.pose, body.across, ways.slopes)
    # Smoothing moves the centroid a little, and the travel is that of the outline as given.
    lever = centroids(sources) - pairs.sources.centroid
    travel = pose["dx"] + 1j * pose["dy"] + (body.pose.linear - 1) * lever

    twin, upright = ways.rival(ways.likest_turn()), ways.rival(-found.rotation)
    merit = [stretches * each.score + turn_prior(each.pose.rotation) for each in (upright, twin)]
    rival = upright.where((np.abs(found.rotation) > SAME_POSE) & (merit[0] > merit[1]), twin)

    # The drawings' errors are read from the closer of the two, even if neither beats chance.
    still, moved = (np.median(np.abs(each.across), axis=1) for each in (staying, body))
    kept = staying.where(still < moved, body)
    fields = pose | {
        **{name: own[name] for name in ("fit", "scale", "se_scale")},
        "rmse": np.maximum(own["rmse"], EXACT * pairs.sources.unit),
        "dx": travel.real,
        "dy": travel.imag,
        "body_odds": stretches * body.score,
        "stay_odds": stretches * staying.score,
        "rival_odds": stretches * rival.score,
        "rival_rot": rival.pose.rotation,
        "scale_odds": scale_odds,
        "stretches": stretches,
        "churn": _two_sided(body.across) * pairs.sources.unit * found.scale,
    }
    fields = {name: np.where(usable, values, np.nan) for name, values in fields.items()}
    stride = np.maximum(strides(sources), strides(targets))
    errors = drawing_errors(pairs, kept.across, cells, stride)
    return fields | errors | {"stride": stride, "shared": _shared(sources, targets)}


def _two_sided(across: np.ndarray) -> np.ndarray:
    """The root mean square of the misfit that no patches of one sign account for."""
    inward, outward = (np.mean(np.maximum(sign * across, 0) ** 2, axis=1) for sign in (1, -1))
    return np.sqrt(2 * np.minimum(inward, outward))


def _shared(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    shared, differ = shapely.area(sources), ~shapely.equals_exact(sources, targets)
    shared[differ] = shared_area(sources[differ], targets[differ])
    return shared

"""What one pair of outlines says about motion, before the object's history is heard.

A body that moves leaves ground on one side and covers ground on the other, and a fit lays its
boundary back on itself. What spreads or retreats stays nested in its other outline, and a fit
only finds a compromise there.
"""

from enum import IntEnum

import numpy as np
import pandas as pd
import shapely

from ..geometry.repair import valid
from .changepoints import SURE


class Verdict(IntEnum):
    FAILED = 0  # there is no fit
    QUIET = 1  # the fit's motion is within its errors
    STAYED = 2  # the fit is no better than staying put
    POSSIBLE = 3  # it is somewhat better
    SWELLED = 4  # nested, yet a similarity explains it to within the noise
    LIKELY = 5  # it traded ground, and the fit explains much of the gap
    MOVED = 6  # the boundary coincides under the fit and not without it
    ELSEWHERE = 7  # it left its ground, and no fit explains it


# In radii. A misfit above this is no longer just the way two people draw one thing.
SHARP = 0.015
# The share of the gap that is left by a fit which explains everything, much, half, or something.
ALL_EXPLAINED, MUCH_EXPLAINED, HALF_EXPLAINED, SOME_EXPLAINED = 0.03, 1 / 3, 0.5, 0.85
# A body keeps its area to within this share, which a retreating glacier does not.
KEPT_AREA = 0.1
# Shares of a boundary.
MOST, NEARLY_ALL, ALL = 0.6, 0.9, 0.97
# A change of scale under this is none, however exact the fit.
LEAST_SWELL = 0.002
# Misfit up to this many times its grain is noise.
GRAINS = 1.6
# Under this share of the changed ground on the lesser side, the change is one-sided.
ONE_SIDED = 0.15
# An outline that shares less than this of the smaller one's ground has left it.
LEFT_GROUND = 0.5
# Far away, a fit must leave a gap under this, in radii, at a scale within this factor.
RECOGNISED_GAP, RECOGNISED_SCALE = 0.1, 1.5


def judge(fits: pd.DataFrame, sources: np.ndarray, targets: np.ndarray) -> pd.DataFrame:
    """Each pair's `verdict`, and what its history will want to know.

    changed: the outlines differ beyond noise. proves: this alone shows that the object travels.
    holds: most of the boundary fits. engulfs: one outline is a scaled copy within the other.
    """
    at = fits.to_records()
    shift, swell = np.hypot(at.dx, at.dy), np.abs(at.scale - 1)
    scaled = swell > np.maximum(SURE * at.se_scale, LEAST_SWELL)
    significant = (
        (shift > SURE * np.maximum(at.se_dx, at.se_dy))
        | (np.abs(at.rotation) > SURE * at.se_rot)
        | (swell > SURE * at.se_scale)
    )
    left = at.gap / np.maximum(at.gap_stay, np.finfo(float).tiny)
    sharp = at.sigma < SHARP * at.radius * at.scale
    holds = sharp & (at.on > MOST)
    coincides = significant & holds & (at.on_stay < MOST * at.on)
    copied = significant & sharp & (at.on > ALL) & (left < ALL_EXPLAINED)
    # What slides along its length coincides with itself anyway, but for its ends.
    slid = significant & ~scaled & sharp & (at.on > NEARLY_ALL) & (left < HALF_EXPLAINED)
    # A body may lose a piece as it moves, but what also changes size must fit as a whole.
    plainly_moved = copied | (coincides & ~scaled)
    changed = significant | (at.gap_stay > 2 * np.minimum(at.sigma, GRAINS * at.grain))

    # An overlay costs as much as the fit, so it is left out where it can change nothing.
    shared = np.full(len(fits), np.nan)
    asked = (changed & ~plainly_moved) | (scaled & (shift < 2 * swell * at.radius))
    shared[asked] = shared_area(sources[asked], targets[asked])
    gained, lost = at.area - shared, at.area_from - shared
    lesser_side = np.minimum(gained, lost) / np.maximum(gained + lost, np.finfo(float).tiny)
    nested = lesser_side < ONE_SIDED
    kept_area = np.abs(np.log(at.area / at.area_from)) < KEPT_AREA
    elsewhere = shared < LEFT_GROUND * np.minimum(at.area, at.area_from)
    recognised = (at.gap < RECOGNISED_GAP * at.radius * at.scale) & (
        np.abs(np.log(at.scale)) < np.log(RECOGNISED_SCALE)
    )

    verdicts = {
        Verdict.FAILED: np.isnan(at.scale),
        Verdict.MOVED: plainly_moved | ((coincides | slid) & ~nested) | (elsewhere & recognised),
        Verdict.ELSEWHERE: elsewhere,
        Verdict.QUIET: ~significant & (sharp | ~changed),
        Verdict.SWELLED: nested & sharp & (at.on > NEARLY_ALL) & (at.sigma < GRAINS * at.grain),
        Verdict.LIKELY: ~nested & (left < np.where(kept_area, HALF_EXPLAINED, MUCH_EXPLAINED)),
        Verdict.POSSIBLE: (left < SOME_EXPLAINED) | coincides | ~significant,
    }
    return pd.DataFrame(
        {
            "verdict": np.select(list(verdicts.values()), list(verdicts), Verdict.STAYED),
            "changed": changed,
            "proves": elsewhere | copied,
            "holds": holds,
            "engulfs": scaled & (lesser_side < ONE_SIDED / 10),
        }
    )


def shared_area(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The area that each pair has in common. Projection can leave a ring crossing itself."""
    try:
        return shapely.area(shapely.intersection(first, second))
    except shapely.errors.GEOSException:
        return shapely.area(shapely.intersection(valid(first), valid(second)))

"""Shifts that a whole scene made: many resting objects cannot all have moved alike at once."""

import numpy as np
import pandas as pd

from .changepoints import SURE
from .displacement import Displacement
from .fits import Fits
from .intervals import Intervals

# This many objects must share a shift, and be most of those that are seen at both its dates.
MANY = 4
# The share of a shift by which a misplaced image may differ from place to place.
WARP = 0.15


def shared_slips(steps: Intervals, measured: Displacement, fits: Fits) -> np.ndarray:
    """For each step, the shift of its scene where that is georeferencing, and otherwise 0."""
    travel, error = np.nan_to_num(measured.travel), measured.se_travel
    scene = (
        pd.MultiIndex.from_arrays([steps.t_start, steps.t_end]).factorize()[0]
        if len(steps)
        else steps.last
    )

    def of_scene(values: np.ndarray, how: str) -> np.ndarray:
        return pd.Series(values).groupby(scene).transform(how).to_numpy()

    slip = of_scene(travel.real, "median") + 1j * of_scene(travel.imag, "median")
    shares = np.abs(travel - slip) < np.hypot(SURE / 2 * error, WARP * np.abs(slip))
    shares &= np.isfinite(measured.scale) & ~(np.abs(measured.rotation) > SURE * measured.se_rot)
    shares &= np.abs(slip) > SURE * error / np.sqrt(MANY)

    # A field that drifts together does so at the next step too, or is never seen at rest.
    witnessed, goes_on = np.zeros((2, len(steps)), bool)
    for side in (1, -1):
        adjoins = np.roll(steps.series, side) == steps.series
        adjoins[: side == 1], adjoins[len(steps) - (side == -1) :] = False, False
        witnessed |= adjoins
        goes_on |= adjoins & ((np.roll(travel, side) * slip.conj()).real > np.abs(slip) ** 2 / 3)
    count = of_scene(shares & witnessed & ~goes_on, "sum")
    return np.where((count >= MANY) & (2 * count > of_scene(scene, "size")), slip, 0)

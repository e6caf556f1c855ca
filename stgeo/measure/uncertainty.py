"""How precisely each step's outlines were drawn, and the errors that follow from it."""

from typing import Any

import numpy as np
import pandas as pd

from ..registration.quality import LEAST_ERROR
from ..units import Units
from .verdicts import GRAINS

# In radii. Where a shape changed all round, its misfit overstates the noise: that is then taken
# as half the vertex spacing at most, within these bounds.
NOISE_BOUNDS = (0.01, 0.05)
# Between two rasters of one boundary, in cells, though most of their edges coincide exactly.
PIXEL_NOISE = 6**-0.5
# Stretches of a boundary whose drawing errors are independent.
INDEPENDENT_STRETCHES = 24
# As a share of the noise: by how much a fit may lean one way at every step. Slower creep is lost.
BIAS = 0.015
# A circle that holds 95% of normal errors in the plane has this radius, in standard deviations.
CIRCLE_OF_95 = 2.448


def accuracy_field(accuracy: Any) -> str | None:
    """The field that the `accuracy` option names, or None where it is a distance."""
    is_name = isinstance(accuracy, str) and not accuracy.lstrip(" +-.")[:1].isdigit()
    return accuracy if is_name else None


def stated_accuracy(outlines: pd.DataFrame, units: Units, accuracy: Any) -> np.ndarray:
    if accuracy_field(accuracy):
        return outlines["accuracy"].to_numpy(float, na_value=np.nan)
    return np.full(len(outlines), units.length(accuracy or 0, "accuracy"))


def with_precision(steps: pd.DataFrame, before: np.ndarray, after: np.ndarray) -> pd.DataFrame:
    """Set `sigma`, `slip`, `bias` and `se_area`, and raise errors to the stated accuracies."""
    radius = steps["radius"]
    coarsest = (steps["spacing"] / 2).clip(*(share * radius for share in NOISE_BOUNDS))
    drawn = np.minimum(steps["sigma"], np.minimum(GRAINS * steps["grain"], coarsest))
    drawn = np.maximum(drawn, PIXEL_NOISE * steps["pixel"])
    stated = np.hypot(np.nan_to_num(before), np.nan_to_num(after)) / CIRCLE_OF_95
    sigma = np.fmax(drawn, np.maximum(stated, LEAST_ERROR * radius))
    # Cut corners and smooth slips bias an area by more than the jitter shows.
    slip = np.fmax(np.minimum(steps["sigma"], coarsest), sigma)
    cut_corner = steps["stride"] ** 2 / 8
    slip = np.maximum(slip, cut_corner * np.sqrt(INDEPENDENT_STRETCHES) / steps["perimeter"])
    return steps.assign(
        sigma=sigma,
        slip=slip,
        bias=BIAS * np.minimum(steps["sigma"], coarsest),
        se_area=slip * steps["perimeter"] / np.sqrt(INDEPENDENT_STRETCHES),
        se_dx=np.maximum(steps["se_dx"], stated),
        se_dy=np.maximum(steps["se_dy"], stated),
        se_rot=np.maximum(steps["se_rot"], np.degrees(stated / radius) / 2),
        se_scale=np.maximum(steps["se_scale"], stated / radius / 2),
    )

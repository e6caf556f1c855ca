"""How precisely each step's outlines were drawn, and the errors that follow from it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ..arrays import Arrays
from ..registration.quality import LEAST_ERROR
from ..units import Units
from .fits import Fits
from .verdicts import GRAINS

# In radii. Where a shape changed all round, its misfit overstates the noise: that is then taken
# as half the vertex spacing at most, within these bounds.
NOISE_BOUNDS = (0.01, 0.05)
# Between two rasters of one boundary, in cells, though most of their edges coincide exactly.
PIXEL_NOISE = 6**-0.5
# Stretches of a boundary whose drawing errors are independent.
STRETCHES = 24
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


@dataclass(frozen=True)
class Precision(Arrays):
    """Standard deviations, for each step."""

    sigma: np.ndarray  # between its two boundaries
    slip: np.ndarray  # the same, with smooth slips of the pen and cut corners
    bias: np.ndarray
    stated: np.ndarray  # of its shift, by the user's `accuracy`
    se_area: np.ndarray

    @classmethod
    def of(cls, fits: Fits, before: np.ndarray, after: np.ndarray) -> Self:
        """From the fits, and the stated accuracy of each step's two outlines."""
        radius = fits.radius
        coarsest = np.clip(fits.spacing / 2, *(share * radius for share in NOISE_BOUNDS))
        drawn = np.minimum(fits.sigma, np.minimum(GRAINS * fits.grain, coarsest))
        drawn = np.maximum(drawn, PIXEL_NOISE * fits.pixel)
        stated = np.hypot(np.nan_to_num(before), np.nan_to_num(after)) / CIRCLE_OF_95
        sigma = np.fmax(drawn, np.maximum(stated, LEAST_ERROR * radius))
        # Cut corners and smooth slips bias an area by more than the jitter shows.
        misfit, stretch = np.minimum(fits.sigma, coarsest), fits.perimeter / np.sqrt(STRETCHES)
        slip = np.maximum(np.fmax(misfit, sigma), fits.stride**2 / 8 / stretch)
        return cls(sigma, slip, BIAS * misfit, stated, slip * stretch)

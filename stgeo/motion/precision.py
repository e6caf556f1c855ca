"""Each step's precision: what its fit shows, and what the user has stated."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from ..config.units import Units
from ..core.arrays import Arrays

if TYPE_CHECKING:
    from .fits import Fits

# A circle that holds 95% of normal errors in the plane has this radius, in standard deviations.
CIRCLE_OF_95 = 2.448
# A boundary is taken to have this many stretches whose drawing errors are independent.
STRETCHES = 24


def accuracy_field(accuracy: Any) -> str | None:
    """The field that the `accuracy` option names, or None where it is a distance."""
    is_name = isinstance(accuracy, str) and not accuracy.lstrip(" +-.")[:1].isdigit()
    return accuracy if is_name else None


def stated_error(outlines: pd.DataFrame, units: Units, accuracy: Any) -> np.ndarray:
    """The standard deviation of each outline's place, as far as the user has stated it."""
    if accuracy_field(accuracy):
        return outlines["accuracy"].to_numpy(float, na_value=0) / CIRCLE_OF_95
    return np.full(len(outlines), units.length(accuracy or 0, "accuracy") / CIRCLE_OF_95)


@dataclass(frozen=True)
class Precision(Arrays):
    """Standard deviations, for each step."""

    stated: np.ndarray  # of its shift, by the user's `accuracy`
    sigma: np.ndarray  # between its two boundaries
    se_area: np.ndarray

    @classmethod
    def of(cls, fits: "Fits", stated: np.ndarray) -> Self:
        # A stated error may be a misplaced outline, which keeps its area, or a misjudged edge.
        se_area = np.hypot(fits.se_area, stated * fits.perimeter / STRETCHES**0.5)
        return cls(stated, np.hypot(np.nan_to_num(fits.noise), stated), se_area)

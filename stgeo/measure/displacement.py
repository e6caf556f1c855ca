"""How far each step carried its object, and how well that is known."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..arrays import Arrays
from ..geometry.plane import linear_part
from .changepoints import SURE
from .fits import Fits


@dataclass(frozen=True)
class Displacement(Arrays):
    """A scale and a turn about a point, then that point's `travel`. What is unknown is NaN."""

    travel: np.ndarray
    rotation: np.ndarray
    scale: np.ndarray
    se_dx: np.ndarray
    se_dy: np.ndarray
    se_rot: np.ndarray
    se_scale: np.ndarray

    @classmethod
    def of(cls, fits: Fits, leaps: np.ndarray, stated: np.ndarray) -> Self:
        """That of the centroid. Of a leap that no fit explains, only its shift is known."""
        # The centroid of a changing shape wanders by about as much as its boundary.
        error = np.minimum(fits.gap, np.abs(fits.shift) / (2 * SURE))
        known, angle = np.where(leaps, np.nan, 1), stated / fits.radius / 2
        return cls(
            np.where(leaps, fits.shift, fits.travel),
            known * fits.rotation,
            known * fits.scale,
            np.maximum(np.where(leaps, error, fits.se_dx), stated),
            np.maximum(np.where(leaps, error, fits.se_dy), stated),
            known * np.maximum(fits.se_rot, np.degrees(angle)),
            known * np.maximum(fits.se_scale, angle),
        )

    @property
    def linear(self) -> np.ndarray:
        return linear_part(self.rotation, self.scale)

    def about(self, levers: np.ndarray) -> Self:
        """The same motion, told of the points that lie at `levers` from this one."""
        swing = np.abs(levers) * np.hypot(np.radians(np.nan_to_num(self.se_rot)), self.se_scale)
        return replace(
            self,
            travel=self.travel + (self.linear - 1) * levers,
            se_dx=np.hypot(self.se_dx, swing),
            se_dy=np.hypot(self.se_dy, swing),
        )

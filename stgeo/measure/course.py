"""The travel of what deforms, such as a storm cell, which only its course can measure well.

Its centroid leaps when a lobe joins or dies, and its outline is often redrawn in fits and starts.
"""

import numpy as np

from .displacement import Displacement
from .fits import Fits

# The steps on each side that tell the course.
NEIGHBOURS = 3


def steadied(
    fits: Fits,
    measured: Displacement,
    travel: np.ndarray,
    duration: np.ndarray,
    runs: np.ndarray,
    counts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `travel` of the steps that count, its error, and how unevenly it comes."""
    deforms = counts & np.isnan(measured.scale)
    lags, rows = np.arange(-NEIGHBOURS, NEIGHBOURS + 1), np.arange(len(travel))
    near = np.clip(rows[:, None] + lags, 0, max(len(rows) - 1, 0))
    is_heard = (near - rows[:, None] == lags) & (runs[near] == runs[:, None]) & counts[near]

    def around(values: np.ndarray) -> np.ndarray:
        return np.where(is_heard, values[near], 0).sum(axis=1)

    # Where the outlines overlap, even a poor fit ignores the lobe that the centroid follows.
    travel = travel + np.where(deforms & (fits.shared > 0), fits.travel - fits.shift, 0) / 2
    swell = fits.radius * np.log(fits.area / fits.area_from) / 2
    error = np.hypot(measured.se_travel, swell * deforms)
    weight = 1 / (1 + (error / (fits.radius / 5)) ** 2)
    course = duration * around(weight * travel) / np.maximum(around(weight * duration), 1e-300)
    # A step whose error is as large as its travel is drawn toward the course.
    doubt = np.where(deforms, np.clip(1 - np.abs(course / (2 * error)) ** 2, 0, 1), 0)
    travel = travel + doubt * (course - travel)

    heard = np.maximum(is_heard.sum(axis=1), 1)
    jitter = np.sqrt(around(np.abs(travel - course) ** 2) / heard / 2)
    usual = np.sqrt(around(weight * measured.se_travel**2) / np.maximum(around(weight), 1e-300))
    error = measured.se_travel + doubt * (usual - measured.se_travel)
    return travel, error, np.where(around(deforms) > 1, jitter, 0)

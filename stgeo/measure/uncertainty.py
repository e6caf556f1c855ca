"""How precisely outlines were drawn, and the error of an area that follows from it."""

import numpy as np

from ..registration import residuals
from ..registration.boundaries import SAMPLES, Pairs
from ..registration.quality import LEAST_ERROR, samples_per_error

# In cells: between two rasters of one boundary as traced, and once both are smoothed.
STAIRCASE_NOISE, CELL_NOISE = 6**-0.5, 0.2
# In radii. Where a shape changed all round, its misfit overstates the noise: that is then taken
# as half the vertex spacing at most, within these bounds.
NOISE_BOUNDS = (0.01, 0.05)
# Misfit up to this many times its jitter along the boundary is noise.
JITTERS = 1.6
# The error of a raster's area, in square cells, over the root of its perimeter in cells.
CELL_AREA_ERROR = 0.25
# A side of a polygon strays from the curve that it stands for by this share of its length.
CHORD_SLIP = 0.02


def drawing_noise(pairs: Pairs, across: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """The standard deviation between two drawings of each boundary, in the input's units.

    Redrawing jitters along the boundary, and a change of shape does not.
    """
    sides, radius = (pairs.sources, pairs.targets), np.sqrt(pairs.sources.area / np.pi)
    jitter = residuals.noise(np.abs(across - np.roll(across, 2, axis=1)) / np.sqrt(2))
    spacing = np.maximum(*(side.perimeter / side.vertex_counts for side in sides))
    coarsest = np.clip(spacing / 2, *(share * radius for share in NOISE_BOUNDS))
    drawn = np.min([residuals.noise(np.abs(across)), JITTERS * jitter, coarsest], axis=0)
    return np.maximum(np.maximum(drawn, LEAST_ERROR) * pairs.sources.unit, STAIRCASE_NOISE * cell)


def area_error(pairs: Pairs, across: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The standard error of each change of area, in the input's units.

    Where the two boundaries agree, their distances show it. Where they part, they do not, and
    each side of a polygon is taken to err by the noise. A raster errs at least by its rounding.
    """
    sides, unit = (pairs.sources, pairs.targets), pairs.sources.unit
    perimeter = np.array([side.perimeter for side in sides])
    side_length = np.max([side.side_length for side in sides], axis=0)
    jitter = residuals.noise(np.abs(np.diff(across, 2, axis=1))) / np.sqrt(6)
    chord = np.minimum(CHORD_SLIP * side_length, NOISE_BOUNDS[0])
    slip = np.max([jitter, chord, pairs.least_noise], axis=0)
    agrees = np.abs(across) < residuals.TUKEY * slip[:, None]
    kept = across * agrees
    seen = (
        np.sum(kept**2, axis=1) * samples_per_error(kept) * (perimeter.mean(axis=0) / SAMPLES) ** 2
    )
    unseen = (1 - agrees.mean(axis=1)) * slip**2 * perimeter.mean(axis=0) * side_length
    rounding = CELL_AREA_ERROR**2 * np.sum((cells / unit) ** 3 * perimeter, axis=0)
    return np.sqrt(np.maximum(seen + unseen * (rounding == 0), rounding) + LEAST_ERROR**2) * unit**2

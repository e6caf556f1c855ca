"""What a fit explains that staying put does not: the evidence that something moved."""

import numpy as np

from . import residuals
from .boundaries import Boundaries, Pairs
from .quality import LEAST_ERROR, misfit
from .transforms import Transforms

COLUMNS = ("gap", "gap_stay", "on", "on_stay", "grain", "spacing", "pixel")
# A traced raster has at least this many edges, on average at most this many cells long.
STAIRCASE_EDGES, STAIRCASE_STRIDE = 32, 4


def weigh(pairs: Pairs, found: Transforms, across: np.ndarray) -> dict[str, np.ndarray]:
    """Compare the fit, whose `misfit` is `across`, with no motion. Lengths are in input units.

    gap, gap_stay
        The mean distance between the boundaries.
    on, on_stay
        The share of the boundary that coincides to within the noise.
    grain
        The noise as read from the misfit's jitter along the boundary. Redrawing jitters, and a
        change of shape does not, so a misfit well above its grain is real.
    spacing
        The mean distance between the vertices of the coarser outline.
    pixel
        The size of the cells that either outline was traced from, or 0.
    """
    sides = pairs.sources, pairs.targets
    unit = pairs.sources.unit
    length = (unit * found.scale)[:, None]
    staying = Transforms.similarity(np.ones(len(pairs), complex), -pairs.offset)
    apart, apart_stay = np.abs(across) * length, np.abs(misfit(pairs, staying)) * unit[:, None]
    noise = np.minimum(residuals.noise(apart), residuals.noise(apart_stay))
    reach = 3 * np.maximum(noise, LEAST_ERROR * unit)[:, None]
    jitter = np.abs(across - np.roll(across, 2, axis=1)) / np.sqrt(2)
    return {
        "gap": apart.mean(axis=1),
        "gap_stay": apart_stay.mean(axis=1),
        "on": np.mean(apart < reach, axis=1),
        "on_stay": np.mean(apart_stay < reach, axis=1),
        "grain": residuals.noise(jitter) * length[:, 0],
        "spacing": np.maximum(*(side.perimeter / side.vertex_counts for side in sides)) * unit,
        "pixel": np.maximum(*map(_pixel, sides)) * unit,
    }


def _pixel(outlines: Boundaries) -> np.ndarray:
    """A staircase has many short edges, all at multiples of 45 degrees to one another."""
    first, counts = outlines.first[:-1], outlines.vertex_counts
    shortest = np.minimum.reduceat(outlines.length, first)
    alignment = np.abs(np.add.reduceat(np.square(np.square(np.square(outlines.tangent))), first))
    is_staircase = (
        (alignment > 0.99 * counts)
        & (counts >= STAIRCASE_EDGES)
        & (outlines.perimeter < STAIRCASE_STRIDE * shortest * counts)
    )
    return shortest * is_staircase

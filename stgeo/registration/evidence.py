"""What a fit explains that staying put does not: the evidence that something moved."""

import numpy as np

from . import residuals
from .boundaries import Pairs
from .quality import LEAST_ERROR, misfit
from .transforms import Transforms

COLUMNS = ("gap", "gap_stay", "on", "on_stay", "grain", "spacing")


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
    }

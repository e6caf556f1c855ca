"""One chunk of steps: laid on the ground, registered, and judged each by itself."""

import numpy as np
import pandas as pd
import shapely

from ..geometry.plane import centroids
from ..geometry.projection import Ground
from ..options import FitOptions
from ..registration.pairwise import fit_pairs
from .verdicts import judge

# An outline with fewer vertices has one at each of its corners.
TRACED_VERTICES = 24


def fit_steps(
    ground: Ground, before: np.ndarray, after: np.ndarray, options: FitOptions
) -> pd.DataFrame:
    """The raw fit of each step, its evidence and its verdict, with vectors as east + i north.

    `travel` is how far the fit carries the centroid and `shift` the way between the two centroids,
    both by the compass at the start. `transport` turns such a vector into the compass at the end.
    """
    targets, sources, origins = ground.pair(after, before)
    fits = fit_pairs(sources, targets, options, with_evidence=True)
    start, end = centroids(sources), centroids(targets)
    north = ground.to_true_north(start, origins)
    fits["area_from"], fits["area"] = shapely.area(sources), shapely.area(targets)
    fits["perimeter"] = (shapely.length(sources) + shapely.length(targets)) / 2
    fits["stride"] = np.maximum(_stride(sources), _stride(targets))
    fits["radius"] = np.sqrt(fits["area_from"] / np.pi)
    fits["travel"] = (fits["dx"] + 1j * fits["dy"]) * north
    fits["shift"] = (end - start) * north
    fits["transport"] = ground.to_true_north(end, origins) / north
    fits = fits.join(judge(fits, sources, targets))

    along, across = north.real**2, north.imag**2
    x_variance, y_variance = fits["se_dx"] ** 2, fits["se_dy"] ** 2
    fits["se_dx"] = np.sqrt(along * x_variance + across * y_variance)
    fits["se_dy"] = np.sqrt(across * x_variance + along * y_variance)
    return fits.drop(columns=["dx", "dy"])


def _stride(outlines: np.ndarray) -> np.ndarray:
    """The mean way between the vertices of a traced outline, which may step across a corner."""
    vertices = shapely.get_num_coordinates(outlines)
    return shapely.length(outlines) / vertices * (vertices > TRACED_VERTICES)

"""Whether a method leaves an unchanged shape alone (the thesis's section 5.2)."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..registration.pairwise import register
from .shapes import moved, random_shape, redrawn

SHAPES = 10  # as in the thesis
SEED = 52


def immutability_study(**options: Any) -> pd.DataFrame:
    """How far a fit moves the vertices of simulated shapes that did not change, in radii.

    `identical` is the root mean square distance when a shape is registered on itself, and
    `redrawn` on a tracing of itself with other vertices and no noise. `options` are `register`'s.
    """
    rng = np.random.default_rng(SEED)
    shapes = [random_shape(rng) for _ in range(SHAPES)]
    targets = {"identical": shapes, "redrawn": [redrawn(shape, rng, noise=0) for shape in shapes]}
    table = pd.DataFrame({"shape": range(1, SHAPES + 1)})
    for name, each in targets.items():
        fits = register(shapes, each, **options).fillna({"rotation": 0.0})
        table[name] = list(map(_distance_moved, shapes, fits.itertuples()))
    return table


def _distance_moved(shape: shapely.Polygon, fit: Any) -> float:
    if np.isnan(fit.dx):
        return np.nan
    after = moved(shape, complex(fit.dx, fit.dy), fit.rotation, fit.scale)
    offsets = shapely.get_coordinates(after) - shapely.get_coordinates(shape)
    return float(np.sqrt((offsets**2).sum(axis=1).mean()))

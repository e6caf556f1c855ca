"""Translation as the travel of a point of the user's choice, carried along with the object."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..errors import StgeoError
from ..geometry.plane import centroids
from ..geometry.projection import Ground


def anchor_point(anchor: Any, default: tuple[float, float] | None) -> shapely.Point | None:
    """The point that the `anchor` option means, or None for the centroid."""
    if isinstance(anchor, str) and anchor.strip().lower() == "centroid":
        return None
    anchor = default if anchor is None else anchor
    if anchor is None or isinstance(anchor, shapely.Point):
        return anchor
    try:
        x, y = map(float, anchor.strip("()[] ").split(",") if isinstance(anchor, str) else anchor)
        if np.isfinite([x, y]).all():
            return shapely.Point(x, y)
    except (TypeError, ValueError):
        pass
    raise StgeoError(f"anchor is 'centroid' or a point x,y such as 0,0, not {anchor!r}.")


def offsets(ground: Ground, outlines: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From each outline's centroid to the other geometry's, as east + i north."""
    outlines, others, origins = ground.pair(outlines, others)
    start = centroids(outlines)
    return (centroids(others) - start) * ground.to_true_north(start, origins)


def at_anchor(steps: pd.DataFrame, offset: complex, start_offsets: np.ndarray) -> pd.DataFrame:
    """The steps of one object, with the travel and errors of the point at `offset`.

    `offset` is from the first centroid. `start_offsets` lead from each outline's centroid to that
    of the geometry which its step was measured from.
    """
    linear = (steps["scale"] * np.exp(1j * np.radians(steps["rotation"].fillna(0)))).fillna(1)
    overshoot = (steps["travel"] - steps["shift"]).fillna(0)
    levers = np.empty(len(steps), complex)
    for row, (factor, miss, transport) in enumerate(
        zip(linear, overshoot, steps["transport"], strict=True)
    ):
        levers[row] = offset - start_offsets[row]
        offset = transport * (factor * levers[row] + miss)
    swing = np.abs(levers) * np.hypot(np.radians(steps["se_rot"].fillna(0)), steps["se_scale"])
    return steps.assign(
        travel=steps["travel"] + (linear - 1) * levers,
        se_dx=np.hypot(steps["se_dx"], swing),
        se_dy=np.hypot(steps["se_dy"], swing),
    )

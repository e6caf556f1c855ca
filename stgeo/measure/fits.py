"""The slow stage: pairs of outlines laid on the ground, registered, and judged each by itself."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import shapely
from pandas.api.extensions import ExtensionArray

from ..arrays import Arrays
from ..geometry.plane import centroids, linear_part
from ..geometry.projection import Ground
from ..options import FitOptions
from ..registration.pairwise import fit_pairs
from ..runner import Runner
from .intervals import Intervals
from .verdicts import judge

# An outline with fewer vertices has one at each of its corners.
TRACED_VERTICES = 24


@dataclass(frozen=True)
class Fits(Arrays):
    """What registration found, by object and times. Vectors are east + i north at the start."""

    object: ExtensionArray
    t_start: ExtensionArray
    t_end: ExtensionArray

    travel: np.ndarray  # how far the fit carries the centroid
    rotation: np.ndarray
    scale: np.ndarray
    se_dx: np.ndarray
    se_dy: np.ndarray
    se_rot: np.ndarray
    se_scale: np.ndarray

    shift: np.ndarray  # the way between the two centroids
    transport: np.ndarray  # turns a vector at the start into the compass at the end
    area_from: np.ndarray
    area: np.ndarray
    perimeter: np.ndarray
    stride: np.ndarray  # the mean way between the vertices of a traced outline

    # The evidence: see `registration.quality`, `registration.evidence` and `verdicts`.
    rmse: np.ndarray
    fit: np.ndarray
    sigma: np.ndarray
    gap: np.ndarray
    grain: np.ndarray
    spacing: np.ndarray
    pixel: np.ndarray
    verdict: np.ndarray
    changed: np.ndarray
    proves: np.ndarray
    holds: np.ndarray
    engulfs: np.ndarray

    @property
    def radius(self) -> np.ndarray:
        return np.sqrt(self.area_from / np.pi)

    @property
    def linear(self) -> np.ndarray:
        return linear_part(self.rotation, self.scale)

    def at(self, object: Any, t_start: Any, t_end: Any) -> Self:
        matches = [self.object == object, self.t_start == t_start, self.t_end == t_end]
        return self[np.all(matches, axis=0)]


@dataclass(frozen=True)
class Fitter:
    """Registers intervals, in the way that a run was asked to."""

    ground: Ground
    options: FitOptions
    runner: Runner

    def __call__(self, intervals: Intervals, stage: str) -> Fits:
        fit = partial(_fit, self.ground, self.options)
        return Fits.concat(intervals.map(fit, self.runner, stage))


def _fit(ground: Ground, options: FitOptions, intervals: Intervals) -> Fits:
    targets, sources, origins = ground.pair(intervals.after, intervals.before)
    found = fit_pairs(sources, targets, options, with_evidence=True)
    start, end = centroids(sources), centroids(targets)
    north = ground.to_true_north(start, origins)
    found["area_from"], found["area"] = shapely.area(sources), shapely.area(targets)
    found["radius"] = np.sqrt(found["area_from"] / np.pi)
    found = pd.concat([found, judge(found, sources, targets)], axis=1)
    at = {name: column.to_numpy() for name, column in found.items()}
    along, across = north.real**2, north.imag**2
    x_variance, y_variance = at.pop("se_dx") ** 2, at.pop("se_dy") ** 2
    return Fits(
        intervals.object,
        intervals.t_start,
        intervals.t_end,
        travel=(at["dx"] + 1j * at["dy"]) * north,
        se_dx=np.sqrt(along * x_variance + across * y_variance),
        se_dy=np.sqrt(across * x_variance + along * y_variance),
        shift=(end - start) * north,
        transport=ground.to_true_north(end, origins) / north,
        perimeter=(shapely.length(sources) + shapely.length(targets)) / 2,
        stride=np.maximum(_stride(sources), _stride(targets)),
        **{name: at[name] for name in at.keys() & Fits.__dataclass_fields__},
    )


def _stride(outlines: np.ndarray) -> np.ndarray:
    vertices = shapely.get_num_coordinates(outlines)
    return shapely.length(outlines) / vertices * (vertices > TRACED_VERTICES)

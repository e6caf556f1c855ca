"""The slow stage: pairs of outlines laid on the ground, registered, and scored one by one."""

from collections import defaultdict
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import shapely
from pandas.api.extensions import ExtensionArray

from ..core.arrays import Arrays
from ..core.runner import Runner
from ..errors import StgeoError
from ..geometry.plane import centroids, linear_part
from ..geometry.projection import Ground
from ..options import FitOptions
from ..registration.pairwise import has_area
from ..registration.residuals import LEAST_SIGMA
from .calving import with_pieces_placed
from .evidence import SCALE_COST, of_repeats, weigh
from .intervals import Intervals

STEP_KEY = ["object", "t_start", "t_end"]


@dataclass(frozen=True)
class Fits(Arrays):
    """What registration found, by object and times. Vectors are east + i north at the start."""

    object: ExtensionArray
    t_start: ExtensionArray
    t_end: ExtensionArray

    # The pose of a body, and its standard errors.
    travel: np.ndarray  # how far it carries the centroid
    rotation: np.ndarray
    scale: np.ndarray
    se_dx: np.ndarray
    se_dy: np.ndarray
    se_rot: np.ndarray
    se_scale: np.ndarray
    rmse: np.ndarray
    fit: np.ndarray
    sigma: np.ndarray

    # The log odds against chance of that pose, of the next best, and of staying in place.
    body_odds: np.ndarray
    rival_odds: np.ndarray
    stay_odds: np.ndarray
    rival_rot: np.ndarray  # the rotation of that next best pose
    scale_odds: np.ndarray  # the log odds of its scale against an even offset
    churn: np.ndarray  # the misfit that lies on both sides of the boundary
    stretches: np.ndarray  # how many stretches of the boundary have independent errors

    # What is measured without any pose.
    shift: np.ndarray  # the vector between the two centroids
    transport: np.ndarray  # turns a vector at the start into the compass at the end
    area_from: np.ndarray
    area: np.ndarray
    shared: np.ndarray  # the area that both cover, as `rough_overlap` estimates it
    se_area: np.ndarray
    perimeter: np.ndarray
    stride: np.ndarray  # the distance between the points at which its outlines were traced, or 0
    noise: np.ndarray  # the standard deviation between two drawings of its boundary

    @property
    def radius(self) -> np.ndarray:
        return np.sqrt(self.area_from / np.pi)

    @property
    def linear(self) -> np.ndarray:
        return linear_part(self.rotation, self.scale)

    @property
    def scaled(self) -> np.ndarray:
        """Whether a scale explains each pair clearly better than an even offset does."""
        return self.scale_odds > SCALE_COST

    @property
    def turnover(self) -> np.ndarray:
        """The share of the changed area that is loss matched by gain.

        It is 0 where one outline lies in the other, and 1 where as much is lost as gained.
        """
        changed = self.area_from + self.area - 2 * self.shared
        lesser = np.maximum(np.minimum(self.area_from, self.area) - self.shared, 0)
        return 2 * lesser / np.maximum(changed, 1e-9 * self.area)

    def at(self, object: Any, t_start: Any, t_end: Any) -> Self:
        matches = [self.object == object, self.t_start == t_start, self.t_end == t_end]
        return self[np.all(matches, axis=0)]

    def of_steps(self, steps: pd.DataFrame) -> Self:
        """The fits of these `steps`, in their order."""
        own = pd.DataFrame({name: getattr(self, name) for name in STEP_KEY})
        rows = pd.MultiIndex.from_frame(own).get_indexer_for(
            pd.MultiIndex.from_frame(steps[STEP_KEY])
        )
        if len(rows) != len(steps) or (rows < 0).any():
            raise StgeoError("Its fits have been edited, and no longer match its steps")
        return self[rows]


@dataclass(frozen=True)
class Fitter:
    """Registers intervals, in the way that a run was asked to."""

    ground: Ground
    options: FitOptions
    runner: Runner
    table: str = "checks"  # where the memo keeps them; the steps' own fits are kept as "fits"

    def __call__(self, intervals: Intervals, stage: str) -> Fits:
        fit = partial(_fit, self.ground, self.options)
        labels = {name: getattr(intervals, name) for name in STEP_KEY}
        return intervals.measured(
            self.table, fit, self.runner, stage, labelled=partial(replace, **labels)
        )


def _fit(ground: Ground, options: FitOptions, intervals: Intervals) -> Fits:
    targets, sources, origins = ground.pair(intervals.after, intervals.before)
    cells = np.stack([intervals.cell_before, intervals.cell_after])
    found: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(sources), np.nan))
    usable, repeats = has_area(sources) & has_area(targets), intervals.are_repeats
    for name, values in of_repeats(sources[usable & repeats]).items():
        found[name][usable & repeats] = values
    if (rows := usable & ~repeats).any():
        pairs = sources[rows], targets[rows], cells[:, rows], options
        may_break = ~intervals.is_contour[rows]  # A smooth field has no fractures.
        for name, values in with_pieces_placed(weigh(*pairs), may_break, *pairs).items():
            found[name][rows] = values

    start, end = centroids(sources), centroids(targets)
    north = ground.to_true_north(start, origins)
    along, across = north.real**2, north.imag**2
    travel = (found["dx"] + 1j * found["dy"]) * north
    known = {
        "object": intervals.object,
        "t_start": intervals.t_start,
        "t_end": intervals.t_end,
        # A travel that is only rounding is set to 0, so that it gets no bearing.
        "travel": travel * ~(np.abs(travel) < LEAST_SIGMA * shapely.area(sources) ** 0.5),
        "se_dx": np.sqrt(along * found["se_dx"] ** 2 + across * found["se_dy"] ** 2),
        "se_dy": np.sqrt(across * found["se_dx"] ** 2 + along * found["se_dy"] ** 2),
        "shift": (end - start) * north,
        "transport": ground.to_true_north(end, origins) / north,
        "area_from": shapely.area(sources),
        "area": shapely.area(targets),
        "perimeter": (shapely.length(sources) + shapely.length(targets)) / 2,
    }
    return Fits(**{field.name: found[field.name] for field in fields(Fits)} | known)

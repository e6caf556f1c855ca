"""What users who set no thresholds are told. Nothing here looks at a later outline."""

import numpy as np
import pandas as pd

from ..kinds import Kind as ObjectKind
from ..units import Kind
from .channels import (
    area_before,
    column,
    object_starts,
    quantities_in,
    standard_error,
)
from .groups import running_sums
from .quantities import QUANTITIES, RESTS, Quantity
from .thresholds import Limit

# A default lies at least this many standard errors above nothing.
ERRORS = 3.0
# One or two quiet steps are a pause. This many typical ones are a rest.
RESTING_STEPS = 3
# A change of shape is no mere gain or loss if the lesser of the two is this share of the greater.
TWO_SIDED = 0.25
# In radii: a scale that leaves more misfit than this is growth, told as that.
TRUE_COPY = 0.01
# An object deforms if over this share of its steps leave this misfit, in radii, or fit no pose.
OFTEN, MISSHAPEN = 0.25, 0.08


def default_kind(quantity: Quantity) -> Kind:
    """An area's default is a share, which suits a fire at ten hectares and at ten thousand."""
    return "share" if quantity.kind == "area" else quantity.kinds[0]


def looked_for(by_default: bool, kind: ObjectKind) -> list[str]:
    return [key for key in QUANTITIES if not (by_default and key in kind.ignores)]


def default_limits(steps: pd.DataFrame) -> tuple[dict[str, dict[str, Limit]], np.ndarray]:
    """The defaults at each step: the quantities' limits, and the shortest rest."""
    limits = {}
    for key, quantity in quantities_in(steps).items():
        size = column(steps, "radius") if quantity.kind == "length" else 1.0
        least = ERRORS * standard_error(steps, quantity)
        if quantity.kind == "area":
            # What deforms as it goes swells and shrinks by as much as its shape usually changes.
            churn = _mean_so_far(np.nan_to_num(column(steps, "deform")), steps) * _deforms(steps)
            least = np.fmax(least / area_before(steps), churn)
        limit = Limit(np.fmax(quantity.default * size, least), default_kind(quantity))
        limits[key] = {"directed": limit}
    return limits, RESTING_STEPS * np.exp(_mean_so_far(np.log(column(steps, "duration")), steps))


def default_thresholds(steps: pd.DataFrame) -> pd.DataFrame:
    """By object: the median of each default, in its `default_kind`."""
    limits, shortest = default_limits(steps)
    table = {key: rules["directed"].value for key, rules in limits.items()}
    opens = object_starts(steps)
    medians = (
        pd.DataFrame(table | dict.fromkeys(RESTS, shortest)).groupby(np.cumsum(opens)).median()
    )
    return medians.set_axis(pd.Index(steps["object"][opens]))


def told_once(steps: pd.DataFrame) -> pd.DataFrame:
    """The steps without the trends that only say again what gain, loss and motion tell."""
    if "motion" not in steps:
        return steps
    gained, lost, deform = (column(steps, name) for name in ("gained", "lost", "trend_def"))
    travels, deforms = (steps["motion"] != "in_place").to_numpy(), _deforms(steps)
    is_own = (deform > 0) & (np.fmin(gained, lost) > TWO_SIDED * np.fmax(gained, lost))
    # What deforms as it goes has no fronts. Null keeps a journey's deformation in one piece.
    fronts = {name: steps[name].mask(deforms) for name in QUANTITIES["front"].trends}
    own = np.where(travels, np.where(is_own, deform, np.nan), 0 * deform)
    scale = steps["trend_scl"].mask(steps["rmse"] > TRUE_COPY * steps["radius"], 1.0)
    return steps.assign(**fronts, trend_def=own, trend_scl=scale)


def _deforms(steps: pd.DataFrame) -> np.ndarray:
    """Steps by which an object has travelled, and has often changed its shape as no body does."""
    travels = np.hypot(column(steps, "trend_dx"), column(steps, "trend_dy")) > 0
    unexplained = np.isnan(column(steps, "scale")) | (
        column(steps, "rmse") > MISSHAPEN * column(steps, "radius")
    )
    return (_mean_so_far(travels, steps) > OFTEN) & (_mean_so_far(unexplained, steps) > OFTEN)


def _mean_so_far(values: np.ndarray, steps: pd.DataFrame) -> np.ndarray:
    opens = object_starts(steps)
    return running_sums(1.0 * values, opens) / running_sums(np.ones(len(steps)), opens)

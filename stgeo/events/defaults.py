"""The thresholds that apply when users set none, and the changes that are then left untold.

Each threshold is set from a step and those before it, so that a later outline seldom alters it.
"""

import numpy as np
import pandas as pd

from ..config.kinds import Kind
from ..config.units import Dimension
from ..measure.suspects import as_trusted
from .channels import area_before, column, object_starts, quantities_in, standard_error
from .quantities import QUANTITIES, RESTS, Quantity
from .softness import LEAST_TRAVEL, SOFT, TWO_SIDED, Softness, mean_so_far
from .thresholds import Limit

# A default threshold is at least this many standard errors of a step.
ERRORS = 3.0
# One or two quiet steps are only a pause. A rest lasts as long as this many typical ones.
RESTING_STEPS = 3
# Two outlines that differ in more than this share of their ground have little boundary in common.
RECAST = 0.5
# A change of scale that leaves a misfit of more than this many radii is told as growth instead.
TRUE_COPY = 0.01


def default_kind(quantity: Quantity) -> Dimension:
    """An area's default is a share, which suits a fire at ten hectares and at ten thousand."""
    return "share" if quantity.kind == "area" else quantity.kinds[0]


def looked_for(by_default: bool, kind: Kind) -> list[str]:
    """The quantities that can give events. By default, some kinds of object leave some out."""
    return [key for key in QUANTITIES if not (by_default and key in kind.ignores)]


def default_limits(steps: pd.DataFrame, softness: Softness) -> dict[str, dict[str, Limit]]:
    """The default limits of the quantities at each step."""
    limits = {}
    for key, quantity in quantities_in(steps).items():
        size = column(steps, "radius") if quantity.kind == "length" else 1.0
        least = ERRORS * standard_error(steps, quantity)
        if quantity.kind == "area":
            # The area of an object that deforms as it goes, such as a storm cell, swings by about
            # as much as its shape usually changes.
            churn = mean_so_far(np.nan_to_num(column(steps, "deform")), object_starts(steps))
            # Nor does a net change tell anything that is less than the ground traded for other.
            traded = np.fmin(column(steps, "gained"), column(steps, "lost")) * softness.is_reshaped
            least = np.fmax(np.fmax(least, traded) / area_before(steps), churn * softness.deforms)
        elif key == "translation":
            least = np.fmax(least, LEAST_TRAVEL * size * softness.wanders)
        elif key == "deformation":
            # What deforms at every step has done nothing unusual until it is recast.
            least = np.fmax(least, RECAST * softness.deforms)
        limit = Limit(np.fmax(quantity.default * size, least), default_kind(quantity))
        limits[key] = {"directed": limit}
    return limits


def shortest_rests(steps: pd.DataFrame) -> np.ndarray:
    """At each step, the shortest rest that is told by default, from the typical step so far."""
    return RESTING_STEPS * np.exp(
        mean_so_far(np.log(column(steps, "duration")), object_starts(steps))
    )


def default_thresholds(steps: pd.DataFrame) -> pd.DataFrame:
    """A row for each object, with the median of each default in its `default_kind` of unit."""
    steps = as_trusted(steps)
    limits = default_limits(steps, Softness.of(steps))
    table = {key: rules["directed"].value for key, rules in limits.items()}
    opens = object_starts(steps)
    table |= dict.fromkeys(RESTS, shortest_rests(steps))
    medians = pd.DataFrame(table, copy=False).groupby(np.cumsum(opens)).median()
    return medians.set_axis(pd.Index(steps["object"][opens]))


def told_once(steps: pd.DataFrame, exchanged: np.ndarray, softness: Softness) -> pd.DataFrame:
    """The steps without those trends that would tell one change a second time.

    A fire's run, for one, is growth and an advance, and need not be deformation too. A split or
    merge is an event already: `exchanged` is the area that it took or gave, and NaN at other steps.
    """
    if "motion" not in steps:
        return steps
    deform, travels = column(steps, "trend_def"), (steps["motion"] != "in_place").to_numpy()
    scale = np.where(column(steps, "rmse") > TRUE_COPY * steps["radius"], 1, steps["trend_scl"])
    # An enlarged copy that covers the old outline has spread, so no shift was taken out of it.
    has_spread = (scale != 1) & (steps["body_dx"] == 0) & (steps["body_dy"] == 0) & travels
    # A shape that is slowly sheared turns its axis, although nothing spins.
    shears = softness.creeps & (deform > SOFT * np.abs(np.radians(column(steps, "trend_rot"))))
    unknown = _without_fronts(steps, exchanged, travels, softness) | {
        "trend_dx": has_spread,
        "trend_dy": has_spread,
        "trend_turn": has_spread | (softness.is_soft & ~softness.has_left),
        "trend_rot": softness.is_soft | (softness.deforms & (deform > 0)) | shears,
    }
    changes_shape = (softness.is_reshaped | softness.creeps) & np.isnan(exchanged)
    return steps.assign(
        **{name: np.where(rows, np.nan, column(steps, name)) for name, rows in unknown.items()},
        trend_scl=scale,
        # Unlike zero, an unknown step is no pause, so the deformation of a journey stays one event.
        trend_def=np.where(travels, np.where(changes_shape, deform, np.nan), 0 * deform),
    )


def _without_fronts(
    steps: pd.DataFrame, exchanged: np.ndarray, travels: np.ndarray, softness: Softness
) -> dict[str, np.ndarray]:
    """By trend field, the steps in which that front cannot be followed from outline to outline.

    An object that deforms as it goes has none, and nor has one that travelled and fits no pose.
    Where most of the ground changed, or pieces came or went, a front shows only in a change that is
    nearly all gain or all loss, and larger than those pieces.
    """
    is_recast = np.isfinite(exchanged) | (column(steps, "deform") > RECAST)
    gained, lost = column(steps, "gained"), column(steps, "lost")
    is_unclear = softness.deforms | (is_recast & softness.is_reshaped)
    is_unclear |= travels & np.isnan(column(steps, "scale"))
    return {
        "trend_adv": is_unclear | (is_recast & (gained < np.fmax(TWO_SIDED * lost, exchanged))),
        "trend_ret": is_unclear | (is_recast & (lost < np.fmax(TWO_SIDED * gained, exchanged))),
    }

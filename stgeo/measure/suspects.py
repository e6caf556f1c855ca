"""Outlines that those before and after both contradict, as when a cloud cuts one."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..motion.precision import Precision
from ..series.steps import Steps
from .doubts import has_doubt

if TYPE_CHECKING:
    from ..motion.displacement import Displacement
    from ..motion.fits import Fits

# An outline is never suspected for less than would be an event. So its errors count as at least
# this share of its area, this share of its radius, and this many degrees.
LEAST_AREA_ERROR, LEAST_PLACE_ERROR, LEAST_ANGLE_ERROR = 0.005, 0.0125, 1.25

# Fields of the steps that add up from one step to the next, and those that do not.
_ADDING = (
    *("dx", "dy", "rotation", "d_area", "body_dx", "body_dy"),
    *("trend_dx", "trend_dy", "trend_rot", "trend_area"),
)
_MULTIPLYING = ("scale", "trend_scl")
_OF_THE_PAIR = ("trend_adv", "trend_ret", "trend_def", "trend_turn")


def lone_steps(
    fits: "Fits",
    measured: "Displacement",
    precision: Precision,
    slip: np.ndarray,
    duration: np.ndarray,
    series: np.ndarray,
) -> np.ndarray:
    """True at each step that leads to an outline which alone is off in area, place or angle.

    `slip` is each step's error of georeferencing. It is NaN for a step that tells nothing.
    """
    size = np.minimum(fits.area, fits.area_from)
    quantities = [
        (fits.area - fits.area_from, precision.se_area, LEAST_AREA_ERROR * size),
        (measured.travel - slip, measured.se_travel, LEAST_PLACE_ERROR * fits.radius),
        (measured.rotation, measured.se_rot, LEAST_ANGLE_ERROR),
    ]
    is_lone = np.zeros(len(fits), bool)
    for change, error, least in quantities:
        error = np.where(np.isnan(slip), np.nan, np.maximum(error, least))
        is_lone |= Steps(change, error, duration, series).lone()
    # Two in a row, each off in its own way, do not both have sound neighbours.
    return is_lone & ~np.roll(is_lone, 1)


def as_trusted(steps: pd.DataFrame) -> pd.DataFrame:
    """The steps as the defaults read them: past suspect outlines, and without doubtful motion."""
    misplaced, spun = has_doubt(steps, "placement"), has_doubt(steps, "spin")
    if misplaced.any() or spun.any():
        unknown = dict.fromkeys(("trend_dx", "trend_dy", "trend_turn"), misplaced)
        unknown["trend_rot"] = spun
        steps = steps.assign(**{name: steps[name].mask(rows) for name, rows in unknown.items()})
    return _passing_suspects(steps)


def _passing_suspects(steps: pd.DataFrame) -> pd.DataFrame:
    """The steps as if each suspect outline had lain on the straight way between its neighbours.

    The two steps around it share their net change. Their fronts and deformation are unknown.
    """
    if "suspect" not in steps or not steps["suspect"].any():
        return steps
    suspect, outline = steps["suspect"].to_numpy(), steps["outline"].to_numpy()
    out = np.flatnonzero(suspect[:-1] & ~suspect[1:] & (np.diff(outline) == 1))
    back, duration = out + 1, steps["duration"].to_numpy()
    share = duration[out] / (duration[out] + duration[back])
    fields = {
        n: steps[n].to_numpy(float, copy=True) for n in (*_ADDING, *_MULTIPLYING, *_OF_THE_PAIR)
    }
    for name in _ADDING:
        net = fields[name][out] + fields[name][back]
        fields[name][out], fields[name][back] = share * net, (1 - share) * net
    # Nothing is known of the steps around another object's outline, but what their ends show.
    unknown = np.concatenate([out, back])[np.tile(np.isnan(fields["trend_area"][out]), 2)]
    fields["trend_area"][unknown] = fields["d_area"][unknown]
    for name in _MULTIPLYING:
        net = (fields[name][out] * fields[name][back]).round(12)
        fields[name][out], fields[name][back] = net**share, net ** (1 - share)
    for name in _OF_THE_PAIR:
        fields[name][out] = fields[name][back] = np.nan
    fields["trend_turn"][np.minimum(back + 1, len(steps) - 1)] *= np.nan
    area = steps["area"].to_numpy(float, copy=True)
    area[out] = area[back] - fields["d_area"][back]
    # One table of all the columns, since `assign` would copy each new one again, and slowly.
    return pd.DataFrame({**dict(steps.items()), **fields, "area": area}, copy=False)

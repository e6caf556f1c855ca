"""The public `steps` table, assembled from what each stage found."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from ..geometry.plane import bearing_of, linear_part
from ..motion.decision import Motion, turns
from ..motion.displacement import Displacement
from ..motion.fits import Fits
from ..motion.intervals import Intervals
from ..motion.precision import Precision
from .shape import Poses, ShapeChange
from .shape_trends import ShapeTrends

# An analysis keeps these arrays anyway. A long run has no room for copies that nobody asks for.
BORROWED = (
    *("object", "t_start", "t_end", "outline", "rmse", "fit", "area", "gained", "lost", "deform"),
    *("advance", "adv_bear", "adv_mean", "retreat", "ret_bear", "ret_mean"),
)


def steps_table(
    steps: Intervals,
    duration: np.ndarray,
    fits: Fits,
    precision: Precision,
    measured: Displacement,
    motion: Motion,
    body: Poses,
    shapes: ShapeChange,
    trends: ShapeTrends,
    doubt: ExtensionArray,
) -> pd.DataFrame:
    """Every field but the geometry. docs/reference/layers.md says what each means."""
    travel, travels = measured.travel, np.abs(motion.shift) > 0
    speed, d_area = np.abs(travel) / duration, fits.area - fits.area_from
    accel = (speed - np.roll(speed, 1)) / ((duration + np.roll(duration, 1)) / 2)
    follows = np.diff(steps.series, prepend=-1) == 0
    fields = {
        "object": steps.object,
        "t_start": steps.t_start,
        "t_end": steps.t_end,
        "duration": duration,
        "motion": motion.label,
        "p_moved": motion.probability,
        "suspect": motion.lone,
        "doubt": doubt,
        "dx": travel.real,
        "dy": travel.imag,
        "distance": np.abs(travel),
        "bearing": bearing_of(travel),
        "speed": speed,
        "accel": np.where(follows & (travels | np.roll(travels, 1)), accel, np.nan),
        "turn": turns(travel, fits.transport, travels, steps.series),
        "north_turn": np.angle(fits.transport, deg=True),
        "rotation": measured.rotation,
        "scale": measured.scale,
        "rmse": fits.rmse,
        "fit": fits.fit,
        "sigma": precision.sigma,
        "se_dx": measured.se_dx,
        "se_dy": measured.se_dy,
        "se_rot": measured.se_rot,
        "se_scale": measured.se_scale,
        "se_area": precision.se_area,
        "radius": fits.radius,
        "area": fits.area,
        "d_area": d_area,
        "area_rate": d_area / duration,
        "gained": shapes.gained,
        "lost": shapes.lost,
        "deform": shapes.deform,
        "advance": shapes.advance,
        "adv_rate": shapes.advance / duration,
        "adv_bear": shapes.adv_bear,
        "adv_mean": shapes.adv_mean,
        "adv_mrate": shapes.adv_mean / duration,
        "retreat": shapes.retreat,
        "ret_rate": shapes.retreat / duration,
        "ret_bear": shapes.ret_bear,
        "ret_mean": shapes.ret_mean,
        "ret_mrate": shapes.ret_mean / duration,
        "trend_dx": motion.shift.real,
        "trend_dy": np.where(np.isnan(motion.shift), np.nan, motion.shift.imag),
        "trend_rot": motion.rotation,
        "trend_scl": motion.scale,
        "trend_turn": motion.turn,
        "trend_area": trends.area,
        "trend_adv": trends.advance,
        "trend_ret": trends.retreat,
        "trend_def": trends.deform,
        "body_dx": body.travel.real,
        "body_dy": body.travel.imag,
        "body_rot": np.angle(body.linear, deg=True),
        "outline": steps.last,
    }
    columns = {name: each if name in BORROWED else _own(each) for name, each in fields.items()}
    return pd.DataFrame(columns, copy=False)


def make_editable(steps: pd.DataFrame) -> None:
    """Give the table its own copies of the fields that it has `BORROWED`."""
    for name in steps.columns.intersection(BORROWED):
        steps[name] = steps[name].array.copy()


def _own(values: Any) -> Any:
    """A copy of an array that a stage has frozen, so that it can be edited. New ones stay."""
    is_new = isinstance(values, np.ndarray) and values.flags.writeable and values.flags.owndata
    return values if is_new else values.copy()


def body_poses(steps: pd.DataFrame) -> Poses:
    """The rigid motion that was taken out of each of these rows of the table."""
    travel = steps["body_dx"] + 1j * steps["body_dy"]
    return Poses(travel.to_numpy(), linear_part(steps["body_rot"].to_numpy()))

"""From raw fits to what each step was, and the motion that events count."""

from typing import Any

import numpy as np
import pandas as pd

from ..geometry.plane import bearing_of
from .changepoints import SURE, trend
from .verdicts import Verdict


def with_centroid_shifts(steps: pd.DataFrame) -> pd.DataFrame:
    """Where it went elsewhere and no fit explains it, all that is known is the centroid's shift."""
    leaps = steps["verdict"] == Verdict.ELSEWHERE
    # The centroid of a changing shape wanders by about as much as its boundary.
    error = np.minimum(steps["gap"], steps["shift"].abs() / (2 * SURE))
    return steps.assign(
        travel=steps["travel"].mask(leaps, steps["shift"]),
        **{name: steps[name].mask(leaps, error) for name in ("se_dx", "se_dy")},
        **{name: steps[name].mask(leaps) for name in ("rotation", "se_rot", "scale", "se_scale")},
    )


def motion_columns(steps: pd.DataFrame) -> pd.DataFrame:
    """What each step was, its motion, the trends of that, and the part that moved a body."""
    failed = (steps["verdict"] == Verdict.FAILED).to_numpy()
    counts, unknown = steps["counts"].to_numpy(), steps["unknown"].to_numpy() | failed
    travel, durations = steps["travel"].to_numpy(), steps["duration"].to_numpy()
    in_place = ~counts & ~unknown
    # A step in place is rest, so no trend may reach across it.
    series = steps["series"].to_numpy() + np.cumsum(in_place)

    def trend_of(changes: Any, errors: pd.Series, per_metre: Any) -> tuple[np.ndarray, np.ndarray]:
        changes = np.where(counts & ~unknown, changes, np.nan)
        biases = np.asarray(steps["bias"] * per_metre)
        shares, nets = trend(changes, errors.to_numpy(), durations, series, biases)
        return np.where(in_place, 0, shares), nets

    shift_error, per_radius = np.maximum(steps["se_dx"], steps["se_dy"]), 1 / steps["radius"]
    shift, net_shift = trend_of(travel, shift_error, 1)
    rotation, _ = trend_of(steps["rotation"], steps["se_rot"], np.degrees(per_radius))
    growth, _ = trend_of(np.log(steps["scale"]), steps["se_scale"] / steps["scale"], per_radius)
    travels = np.abs(shift) > 0
    moved = travels | (np.abs(rotation) > 0) | (np.abs(growth) > 0)
    uncertain = unknown | (counts & (steps["verdict"] == Verdict.ELSEWHERE))

    # What swelled around its old outline, as a model fire does, has its fronts where they are.
    as_body = (moved | uncertain) & ~failed & ~steps["engulfs"]
    body = np.where(as_body, steps["centroid_travel"], 0)

    follows = (steps["series"].shift() == steps["series"]).to_numpy()
    goes_on = follows & travels & np.roll(travels, 1)
    transport = np.roll(steps["transport"].to_numpy(), 1)
    speed = np.abs(travel) / durations
    heading_error = shift_error.to_numpy() / np.where(travels, np.abs(net_shift), np.inf)
    sure_turn = _turn(shift, transport)
    # Within one straight piece the heading is held by the compass, which is no turn.
    is_sure = (net_shift != np.roll(net_shift, 1)) & (
        np.abs(sure_turn) > SURE * np.degrees(np.hypot(heading_error, np.roll(heading_error, 1)))
    )
    accel = (speed - np.roll(speed, 1)) / ((durations + np.roll(durations, 1)) / 2)
    return pd.DataFrame(
        {
            "motion": np.select([uncertain, moved], ["uncertain", "moved"], "in_place"),
            "dx": travel.real,
            "dy": travel.imag,
            "distance": np.abs(travel),
            "bearing": bearing_of(travel),
            "speed": speed,
            "accel": np.where(follows & (travels | np.roll(travels, 1)), accel, np.nan),
            "turn": np.where(goes_on, _turn(travel, transport), np.nan),
            "trend_dx": shift.real,
            "trend_dy": np.where(np.isnan(shift.real), np.nan, shift.imag),
            "trend_rot": rotation,
            "trend_scl": np.exp(growth),
            "trend_turn": np.where(goes_on & is_sure, sure_turn, 0.0),
            "body_dx": body.real,
            "body_dy": body.imag,
            "body_rot": steps["rotation"].where(as_body).fillna(0),
        }
    )


def _turn(vectors: np.ndarray, transport: np.ndarray) -> np.ndarray:
    """Degrees clockwise from the vector before, so that a great circle has no turn."""
    return np.angle(np.roll(vectors, 1) * transport * vectors.conj(), deg=True)

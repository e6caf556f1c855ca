"""From fits to what each step was, and the motion that events count."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Arrays
from .changepoints import SURE, trend
from .displacement import Displacement
from .fits import Fits
from .history import Belief
from .verdicts import Verdict


@dataclass(frozen=True)
class Motion(Arrays):
    """Each step's motion with the noise taken out. Vectors are east + i north."""

    label: np.ndarray  # moved, in_place or uncertain
    unknown: np.ndarray  # the step tells nothing about its object
    as_body: np.ndarray  # its change of shape is measured after its shift and turn
    shift: np.ndarray
    rotation: np.ndarray
    scale: np.ndarray
    turn: np.ndarray  # of the heading


def decide_motion(
    fits: Fits,
    measured: Displacement,
    belief: Belief,
    bias: np.ndarray,
    duration: np.ndarray,
    series: np.ndarray,
) -> Motion:
    failed = belief.verdict == Verdict.FAILED
    counts, unknown = belief.counts, belief.unknown | failed
    in_place = ~counts & ~unknown
    # A step in place is rest, so no trend may reach across it.
    runs = series + np.cumsum(in_place)

    def trend_of(changes: np.ndarray, errors: np.ndarray, biases: np.ndarray) -> list[np.ndarray]:
        changes = np.where(counts & ~unknown, changes, np.nan)
        shares, nets = trend(changes, errors, duration, runs, biases)
        return [np.where(in_place, 0, shares), nets]

    shift_error, lean = np.maximum(measured.se_dx, measured.se_dy), bias / fits.radius
    shift, net_shift = trend_of(measured.travel, shift_error, bias)
    rotation, _ = trend_of(measured.rotation, measured.se_rot, np.degrees(lean))
    growth, _ = trend_of(np.log(measured.scale), measured.se_scale / measured.scale, lean)
    travels = np.abs(shift) > 0
    moved = travels | (np.abs(rotation) > 0) | (np.abs(growth) > 0)
    uncertain = unknown | (counts & (belief.verdict == Verdict.ELSEWHERE))

    heading_error = shift_error / np.where(travels, np.abs(net_shift), np.inf)
    turn = turns(shift, fits.transport, travels, series)
    # Within one straight piece the heading is held by the compass, which is no turn.
    is_sure = (net_shift != np.roll(net_shift, 1)) & (
        np.abs(turn) > SURE * np.degrees(np.hypot(heading_error, np.roll(heading_error, 1)))
    )
    return Motion(
        label=np.select([uncertain, moved], ["uncertain", "moved"], "in_place"),
        unknown=belief.unknown,
        # What swelled around its old outline, as a model fire does, has its fronts where they are.
        as_body=(moved | uncertain) & ~failed & ~fits.engulfs,
        shift=shift,
        rotation=rotation,
        scale=np.exp(growth),
        turn=np.where(is_sure, turn, 0.0),
    )


def turns(
    vectors: np.ndarray, transport: np.ndarray, travels: np.ndarray, series: np.ndarray
) -> np.ndarray:
    """Degrees clockwise from the vector before, so that a great circle has no turn."""
    goes_on = travels & np.roll(travels, 1) & (np.diff(series, prepend=-1) == 0)
    return np.where(
        goes_on, np.angle(np.roll(vectors * transport, 1) * vectors.conj(), True), np.nan
    )

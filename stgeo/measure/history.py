"""Which steps' fits are real motion, decided from each object's whole history."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .fits import Fits, Fitter
from .intervals import Intervals
from .verdicts import Verdict

# Key outlines are compared this many steps apart, and first with last, to see what no step shows.
KEY_LAGS = (16, 256, 4096)
# A shift fits its neighbour's if their velocities differ by less than this share of it.
SAME_COURSE = 0.75
_JUDGED = ("verdict", "proves", "changed")


class Belief(NamedTuple):
    verdict: np.ndarray
    counts: np.ndarray  # the fit is real motion
    unknown: np.ndarray  # the step tells nothing
    key_fits: list[Fits]


def believe(
    intervals: Intervals,
    fits: Fits,
    duration: np.ndarray,
    doubted: np.ndarray,
    motion: str,
    fitter: Fitter,
) -> Belief:
    steps = fits.to_frame().assign(series=intervals.series, velocity=fits.shift / duration)
    steps.loc[doubted, list(_JUDGED)] = Verdict.ELSEWHERE, False, False
    verdict = steps["verdict"].to_numpy()
    if motion != "auto":
        return Belief(verdict, np.full(len(steps), motion == "drifting"), doubted, [])
    first, last = _key_pairs(steps.assign(series=steps["series"] + doubted.cumsum())[~doubted])
    keys = fitter(intervals.spanning(first, last), "Weighing histories")
    counts = _believed(steps, keys.to_frame()[["object", *_JUDGED]])
    leaps = verdict == Verdict.ELSEWHERE
    return Belief(verdict, counts | leaps, doubted | _lone_leaps(steps), [keys])


def _key_pairs(steps: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The first and last step of each long comparison, for series whose steps leave a doubt."""
    in_doubt = steps[~steps["proves"].groupby(steps["series"]).transform("any")]
    rows = in_doubt.index.to_series()
    place = rows.groupby(in_doubt["series"]).cumcount()
    blocks = [
        rows.groupby([in_doubt["series"], place // lag]).agg(["first", "last"])
        for lag in (*KEY_LAGS, len(steps) + 1)
    ]
    ends = pd.concat(blocks).drop_duplicates().query("last > first")
    return ends["first"].to_numpy(int), ends["last"].to_numpy(int)


def _believed(steps: pd.DataFrame, keys: pd.DataFrame) -> np.ndarray:
    """Whether each step's fit measures a body's motion, however small, and is no invention."""
    both = pd.concat([steps[keys.columns], keys] if len(keys) else [steps[keys.columns]])
    verdict, objects = steps["verdict"], steps["object"]

    def of_object(votes: pd.Series, table: pd.DataFrame) -> np.ndarray:
        """Whether the votes of each step's object add up to more than nothing."""
        summed = votes.groupby(table["object"].to_numpy()).sum()
        return summed.reindex(objects).to_numpy() > 0

    # A lone leap is no proof, as it may be a mislabelled row.
    proved = of_object(both["proves"] & (both["verdict"] != Verdict.ELSEWHERE), both)
    votes = verdict.isin([Verdict.MOVED, Verdict.LIKELY]) - steps["changed"] / 2
    travels = proved | of_object(keys["proves"], keys) | of_object(votes, steps)

    spreads = of_object(keys["changed"] & (keys["verdict"] <= Verdict.POSSIBLE), keys)
    swells = of_object(both["verdict"] == Verdict.SWELLED, both) & ~spreads
    creeps = travels | swells | of_object(both["verdict"] == Verdict.MOVED, both)
    return np.asarray(
        (verdict == Verdict.MOVED)
        | (verdict.isin([Verdict.POSSIBLE, Verdict.LIKELY]) & travels)
        | ((verdict == Verdict.SWELLED) & (travels | swells))
        | ((verdict == Verdict.QUIET) & creeps)
        | (steps["holds"] & (verdict != Verdict.SWELLED) & creeps)
    )


def _lone_leaps(steps: pd.DataFrame) -> np.ndarray:
    """Steps that went elsewhere unexplained, with no neighbouring step to bear them out."""
    leaps = steps["verdict"] == Verdict.ELSEWHERE
    velocity = steps["velocity"].to_numpy()
    borne_out = np.zeros(len(steps), bool)
    for side in (1, -1):
        adjoins = steps["series"].shift(side) == steps["series"]
        other = np.roll(velocity, side)
        on_course = np.abs(velocity - other) < SAME_COURSE * np.abs(other)
        borne_out |= (adjoins & (np.roll(leaps, side) | on_course)).to_numpy()
    return leaps.to_numpy() & ~borne_out

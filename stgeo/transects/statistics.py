"""Each transect's rates, under the names and definitions of the USGS's DSAS."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from .crossings import TOUCH
from .positions import Positions, Surveys

# The figures that change sign with the outward side.
SIGNED = ("nsm", "epr", "lrr", "wlr", "trend")


class Regression(NamedTuple):
    """For each series. The line passes through (`mean_time`, `mean`)."""

    slope: np.ndarray
    r2: np.ndarray
    error: np.ndarray  # the standard error of the residuals
    interval: np.ndarray  # the half-width of the slope's confidence interval
    mean_time: np.ndarray
    mean: np.ndarray
    spread: np.ndarray  # the weighted sum of squared times about their mean


def regress(
    time: np.ndarray, position: np.ndarray, weight: np.ndarray, counts: np.ndarray, level: float
) -> Regression:
    """Weighted least squares on consecutive series of `counts` points. NaN with fewer than three.

    >>> fit = regress(np.arange(4.0), np.array([0.0, 1, 1, 2]), np.ones(4), np.array([4]), 0.95)
    >>> np.round([fit.slope, fit.r2, fit.error, fit.interval], 3).ravel()
    array([0.6  , 0.9  , 0.316, 0.608])
    """
    series = np.repeat(np.arange(len(counts)), counts)

    def summed(values: np.ndarray | float) -> np.ndarray:
        return np.where(counts > 2, np.bincount(series, weight * values, len(counts)), np.nan)

    total = summed(1.0)
    mean_time, mean = summed(time) / total, summed(position) / total
    time, position = time - mean_time[series], position - mean[series]
    spread, variation = summed(time**2), summed(position**2)
    slope = summed(time * position) / spread
    unexplained = summed((position - slope[series] * time) ** 2)
    error = np.sqrt(unexplained / np.maximum(counts - 2, 1))
    # Where nothing varies, time explains nothing.
    varies = variation > total * TOUCH**2
    r2 = np.where(varies, 1 - unexplained / np.where(varies, variation, 1), 0 * variation)
    sizes, size_of = np.unique(np.maximum(counts - 2, 1), return_inverse=True)
    student = stdtrit(sizes, (1 + level) / 2)[size_of]
    return Regression(slope, r2, error, student * error / np.sqrt(spread), mean_time, mean, spread)


def rates_of(positions: Positions, surveys: Surveys, confidence: float) -> pd.DataFrame:
    """A row for each transect, with `why` wherever a figure is null."""
    parts = [_rates(some, surveys, confidence) for _, some in positions.batches()]
    return pd.concat(parts, ignore_index=True)


def _rates(positions: Positions, surveys: Surveys, confidence: float) -> pd.DataFrame:
    counts, position = positions.counts, positions.position
    time, accuracy = surveys.time[positions.line], surveys.accuracy[positions.line]
    several = counts > 1
    first = positions.first[several]
    last = first + counts[several] - 1

    def of_several(values: np.ndarray) -> np.ndarray:
        column = np.full(len(counts), np.nan)
        column[several] = values
        return column

    # Of a single date, the movement and the envelope are 0, as in DSAS.
    starts, envelope = positions.first[counts > 0], np.full(len(counts), np.nan)
    outermost, innermost = (each.reduceat(position, starts) for each in (np.maximum, np.minimum))
    envelope[counts > 0] = outermost - innermost
    net, lasted = of_several(position[last] - position[first]), of_several(time[last] - time[first])
    plain = regress(time, position, np.ones(len(time)), counts, confidence)
    weighted = regress(time, position, accuracy**-2.0, counts, confidence)
    is_sure = (np.abs(plain.slope) - plain.interval) * lasted > TOUCH
    trend = np.where(is_sure, np.where(plain.slope > 0, "advance", "retreat"), "stable")
    unknown = np.bincount(positions.transect, np.isnan(accuracy), len(counts))
    reasons = {
        "no line crosses it": counts == 0,
        "only one date crosses it": counts == 1,
        "a regression needs three dates": (counts == 2) & (unknown == 0),
        "a regression needs three dates, and epr_unc the accuracy of both": counts == 2,
        "no accuracy is known, which epr_unc and wlr need": unknown == counts,
        "the accuracy of some dates is unknown": unknown > 0,
        None: np.ones(len(counts), bool),
    }
    why = np.array([*reasons], object)[np.argmax([*reasons.values()], axis=0)]
    columns = {
        "n_dates": counts,
        "nsm": np.where(counts == 1, 0, net),
        "sce": envelope,
        "epr": net / lasted,
        "epr_unc": of_several(np.hypot(accuracy[first], accuracy[last])) / lasted,
        **dict(zip(("lrr", "lr2", "lse", "lci"), plain, strict=False)),
        **dict(zip(("wlr", "wr2", "wse", "wci"), weighted, strict=False)),
    }
    return pd.DataFrame(
        columns | {"trend": np.where(counts > 2, trend, np.array(None)), "why": why}
    )


def best_rates(transects: pd.DataFrame) -> np.ndarray:
    """The regression's rate, or with only two dates the end-point rate."""
    return transects["lrr"].fillna(transects["epr"]).to_numpy(float)

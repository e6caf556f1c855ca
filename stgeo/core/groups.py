"""Whole-array arithmetic on consecutive groups, each marked by True at its first row."""

from typing import NamedTuple

import numpy as np


class EventRows(NamedTuple):
    """Events as rows of the steps table."""

    first: np.ndarray
    last: np.ndarray
    trigger: np.ndarray


def changes(values: np.ndarray) -> np.ndarray:
    """True at the first row, and wherever a value differs from the one before."""
    opens = np.ones(len(values), bool)
    opens[1:] = values[1:] != values[:-1]
    return opens


def bounds(opens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last row of each group."""
    first = np.flatnonzero(opens)
    return first, np.append(first, len(opens))[1:] - 1


def runs_of(marked: np.ndarray, series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The marked rows, and which of them open an unbroken run within one series."""
    rows = np.flatnonzero(marked)
    return rows, changes(rows - np.arange(len(rows))) | changes(series[rows])


def any_in_group(flags: np.ndarray, opens: np.ndarray) -> np.ndarray:
    """For each row, whether any row of its group is flagged."""
    first, last = bounds(opens)
    return np.repeat(np.logical_or.reduceat(flags, first), last - first + 1)


def running_sums(values: np.ndarray, opens: np.ndarray) -> np.ndarray:
    """Cumulative sums that restart with each group.

    >>> running_sums(np.array([1e20, 1.0, 2.0]), np.array([True, True, False])).tolist()
    [1e+20, 1.0, 3.0]
    """
    first, last = bounds(opens)
    # Taking each group's total off the next keeps a huge group from rounding a small one away.
    rebased = values.copy()
    rebased[first[1:]] -= np.add.reduceat(values, first)[:-1]
    sums = np.cumsum(rebased)
    return sums - np.repeat(sums[first] - values[first], last - first + 1)


def running_maxima(values: np.ndarray, opens: np.ndarray) -> np.ndarray:
    """The largest value so far in each group. None is NaN.

    >>> running_maxima(np.array([5.0, 1, 2, 3]), np.array([True, False, True, False])).tolist()
    [5.0, 5.0, 2.0, 3.0]
    """
    # Complex numbers are ordered by their real part first, so each group outranks those before.
    ranked = np.cumsum(opens, dtype=complex)
    ranked.imag = values
    return np.maximum.accumulate(ranked).imag

"""From the trend columns of the steps table to the plain arrays that the rules compare."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ..config.units import Dimension
from ..core.groups import changes, running_sums
from ..core.timestamps import ticks_of
from ..geometry.plane import linear_part
from .quantities import QUANTITIES, RULES, Quantity
from .thresholds import Limit

# A value reaches a threshold at this share of it, so that fifty turns of one degree reach 50.
REACHED_SHARE = 1 - 1e-5
# A shift errs by this many times the length of its standard error once in about 3,000 steps.
SLACK_ERRORS = 2 * 2**0.5
# Keeps the logarithm of an outline that all but vanished finite.
SMALLEST_FACTOR = 1e-12


@dataclass(frozen=True, eq=False)
class Gauge:
    """The steps' changes as one rule sees them, and that rule's threshold at each step."""

    change: np.ndarray  # where changes multiply, the logarithm of the factor, so that it adds up
    limit: np.ndarray
    kind: Dimension
    compounds: bool  # whether changes multiply

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, change=self.change[rows], limit=self.limit[rows])

    @np.errstate(invalid="ignore")  # an unknown change is NaN
    def size(self, change: np.ndarray) -> np.ndarray:
        """The size of changes, in the terms of the limit.

        Against a threshold that is written as a factor, halving is as large as doubling.
        """
        if not self.compounds:
            return np.abs(change)
        return np.expm1(np.abs(change)) if self.kind == "factor" else np.abs(np.expm1(change))

    def reached_by(self, sizes: np.ndarray) -> np.ndarray:
        return sizes >= REACHED_SHARE * self.limit

    def needed(self) -> np.ndarray:
        """How large a sum of changes in each step's direction must be to reach the limit."""
        limit = REACHED_SHARE * self.limit
        if not self.compounds:
            return limit
        falls = (self.change < 0) & (self.kind == "share")
        with np.errstate(divide="ignore"):  # nothing shrinks by 100% or more
            return np.abs(np.log1p(np.where(falls, -np.minimum(limit, 1), limit)))


@dataclass(frozen=True)
class Channel:
    """One series of changes with sums of its own. Fronts have two; other quantities one."""

    types: tuple[str, ...]
    own: Gauge  # in the quantity's own unit, whatever the thresholds are written in
    gauges: dict[str, Gauge]  # by rule
    slack: np.ndarray  # how far off its direction a step may be by its errors alone
    bearing: str | None  # the field of the steps that holds its direction
    measure: str | None  # the field that gives an event's amount from its two end outlines


def object_starts(steps: pd.DataFrame) -> np.ndarray:
    """True at each object's first step."""
    return changes(steps["object"].array)


def at_last_step(steps: pd.DataFrame, values: np.ndarray) -> np.ndarray:
    """For each step, the value that its object has in the end."""
    opens = object_starts(steps)
    return values[np.roll(opens, -1)][np.cumsum(opens) - 1]


def series_starts(steps: pd.DataFrame) -> np.ndarray:
    """True at each object's first step and after each gap: where everything starts afresh."""
    opens = object_starts(steps)
    opens[1:] |= ticks_of(steps["t_start"])[1:] != ticks_of(steps["t_end"])[:-1]
    return opens


def quantities_in(steps: pd.DataFrame) -> dict[str, Quantity]:
    """The quantities that these steps measure. Along transects, that is the front alone."""
    return {key: each for key, each in QUANTITIES.items() if each.trends[0] in steps}


def column(steps: pd.DataFrame, name: str) -> np.ndarray:
    return steps[name].to_numpy(dtype=float)


def compass(steps: pd.DataFrame) -> np.ndarray:
    """For each step, the factor that turns a vector from its series' first compass into its own.

    North turns as an object travels. Shifts are added up by the first compass, so that a straight
    way over a pole is no reversal.
    """
    turn = column(steps, "north_turn") if "north_turn" in steps else np.zeros(len(steps))
    return linear_part(running_sums(turn, series_starts(steps)) - turn)


def area_before(steps: pd.DataFrame) -> np.ndarray:
    """The area that each step starts from, after any split or merge."""
    return np.maximum(column(steps, "area") - column(steps, "d_area"), np.finfo(float).eps)


def log_factor(change: np.ndarray, before: np.ndarray) -> np.ndarray:
    """The logarithm of the factor by which a change multiplies what was there before."""
    return np.log1p(np.maximum(change / before, SMALLEST_FACTOR - 1))


def standard_error(steps: pd.DataFrame, quantity: Quantity) -> np.ndarray:
    """The length of each step's standard error; zero where there is none."""
    squares = sum((column(steps, name) ** 2 for name in quantity.errors), np.zeros(len(steps)))
    return np.nan_to_num(np.sqrt(squares), posinf=0.0)


def changes_in(steps: pd.DataFrame, quantity: Quantity, names: tuple[str, ...]) -> list[np.ndarray]:
    """These columns of a quantity as changes that add up, with an array for each channel."""
    columns = [column(steps, name) for name in names]
    if quantity.form == "vector":
        return [(columns[0] + 1j * columns[1]) / compass(steps)]
    if quantity.form == "factor":
        return [np.log(np.maximum(columns[0], SMALLEST_FACTOR))]
    return columns


def channels_of(steps: pd.DataFrame, quantity: Quantity, limits: dict[str, Limit]) -> list[Channel]:
    """The channels of a quantity, with a gauge for every rule. One that is not set never fires."""
    trends = changes_in(steps, quantity, quantity.trends)
    slack = zero = np.broadcast_to(0.0, len(steps))
    if quantity.form == "vector":
        slack = SLACK_ERRORS * standard_error(steps, quantity)
    channels = []
    for index, change in enumerate(trends):
        never = np.broadcast_to(np.inf, len(steps))
        own = Gauge(change, never, quantity.kinds[0], compounds=quantity.form == "factor")
        gauges = dict.fromkeys(RULES, own) | {"noise": replace(own, limit=zero)}
        gauges |= {rule: _gauge(steps, own, limit) for rule, limit in limits.items()}
        types = quantity.types[index : index + 1] if quantity.form == "opposed" else quantity.types
        bearing = quantity.bearings[index] if quantity.bearings else None
        measure = quantity.measures[index] if quantity.measures else None
        channels.append(Channel(types, own, gauges, slack, bearing, measure))
    return channels


def _gauge(steps: pd.DataFrame, own: Gauge, limit: Limit) -> Gauge:
    """A rule's gauge. Against a limit that is a share or a factor, changes of area multiply."""
    gauge = replace(own, limit=np.broadcast_to(limit.value, len(steps)), kind=limit.kind)
    if own.kind != "area" or limit.kind == "area":
        return gauge
    return replace(gauge, change=log_factor(own.change, area_before(steps)), compounds=True)

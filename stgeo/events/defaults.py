"""Thresholds for users who set none, from each object's own size, precision and time steps."""

import numpy as np
import pandas as pd

from ..units import Kind
from .channels import column, object_starts, quantities_in, series_starts, standard_error
from .groups import bounds
from .quantities import Quantity
from .thresholds import Limit

# A default lies at least this many standard errors above nothing. One cut corner takes more area.
ERRORS, AREA_ERRORS = 3.0, 8.0
# One or two quiet steps are a pause. This many typical ones, or a whole series, are immutability.
RESTING_STEPS = 3


def default_kind(quantity: Quantity) -> Kind:
    """An area's default is a share, which suits a fire at ten hectares and at ten thousand."""
    return "share" if quantity.kind == "area" else quantity.kinds[0]


def default_thresholds(steps: pd.DataFrame) -> pd.DataFrame:
    """By object: each quantity's `directed` threshold, in its `default_kind`, and immutability."""
    opens = object_starts(steps)
    objects = np.cumsum(opens)
    measured = {
        key: standard_error(steps, quantity) for key, quantity in quantities_in(steps).items()
    }
    if "area" in measured:
        measured["area"] /= np.maximum(column(steps, "area"), np.finfo(float).eps)
    measured |= {name: column(steps, name) for name in ("radius", "duration")}
    typical = pd.DataFrame(measured).groupby(objects).median()
    table = pd.DataFrame(index=typical.index)
    for key, quantity in quantities_in(steps).items():
        size = typical["radius"] if quantity.kind == "length" else 1.0
        errors = AREA_ERRORS if quantity.kind == "area" else ERRORS
        table[key] = np.fmax(quantity.default * size, errors * typical[key])
    first, _ = bounds(series_starts(steps))
    series = pd.Series(np.add.reduceat(measured["duration"], first))
    longest = series.groupby(objects[first]).max()
    table["immutability"] = np.minimum(RESTING_STEPS * typical["duration"], longest)
    return table.set_axis(pd.Index(steps["object"][opens]))


def default_limits(steps: pd.DataFrame) -> tuple[dict[str, dict[str, Limit]], np.ndarray]:
    """The defaults at each step: the quantities' limits, and the shortest rest."""
    table, objects = default_thresholds(steps), np.cumsum(object_starts(steps)) - 1
    limits = {
        key: {"directed": Limit(table[key].to_numpy()[objects], default_kind(quantity))}
        for key, quantity in quantities_in(steps).items()
    }
    return limits, table["immutability"].to_numpy()[objects]

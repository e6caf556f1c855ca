"""From the variables of NetCDF or xarray to a raster: which holds the scenes, and what dates it."""

import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...errors import StgeoError
from ...options import ReadOptions
from ..rows import folded
from ..time.moments import YEARS
from .calendars import REAL_CALENDARS, is_counted, model_days, moments_of, real_dates
from .cf_grids import DEGREES, placement, plane_of
from .raster import MODEL_DAY, Cells, Raster, check_size, chosen_band
from .variables import Dataset, Variable

# The names and standard names by which a time is known, where its units do not tell.
_TIME = r"t|times?|valid_time|dates?|year|frame|(time_?)?step"


def cf_raster(dataset: Dataset, options: ReadOptions) -> Raster:
    if not (bands := bands_of(dataset)):
        raise StgeoError("it has no variable with two dimensions")
    name = bands[chosen_band(bands, options.band)]
    data = dataset.variables[name]
    rows, columns = plane_of(data, dataset)
    sizes = dict(zip(data.dimensions, data.shape, strict=True))
    check_size(shape := (sizes[rows], sizes[columns]))

    others = [each for each in data.dimensions if each not in (rows, columns)]
    longest_first = sorted(others, key=lambda each: -sizes[each])
    named = [each for each in others if folded(each) == folded(options.time)]
    along = next(iter(named or [d for d in longest_first if _runs_in_time(d, dataset)]), None)
    if further := [each for each in others if each != along and sizes[each] > 1]:
        remedy = f"Select one {further[0]} first"
        remedy += "" if along else f", or if it is the time, give --time {further[0]}"
        raise StgeoError(f"{name} also varies along {further[0]}. {remedy}")
    is_turned = data.dimensions.index(rows) > data.dimensions.index(columns)

    def read(scene: int) -> Cells:
        at = {each: scene if each == along else 0 for each in others}
        cells = _as_epoch_ms(data.values(at)) if data.stored.kind == "M" else data.cells(at)
        return Cells(cells.values.T, cells.hidden.T) if is_turned else cells

    count = sizes[along] if along else 1
    grid, crs = placement(data, dataset, rows, columns)
    why = "no CRS is recorded"
    if mapping := data.text("grid_mapping"):
        why = f"the grid mapping {mapping} is missing (xarray keeps it with decode_coords='all')"
    units = "ms since 1970-01-01" if data.stored.kind == "M" else data.text("units")
    times = partial(_times, dataset, along, count, options)
    return Raster(name, shape, grid.grid, crs, read, count, times, grid.metres, why, units)


def bands_of(dataset: Dataset) -> list[str]:
    """The variables that hold scenes, and are not the coordinates or bounds of others."""
    variables = dataset.variables
    named = (each.text(key) for each in variables.values() for key in ("bounds", "coordinates"))
    serving = set(" ".join(named).split())
    return [
        name
        for name, each in variables.items()
        if sum(size > 1 for size in each.shape) > 1
        and each.stored.kind not in "SU"
        and name not in serving
        and not re.search("_b(ou)?nds$", name)
        and not dataset.is_marked(name, DEGREES)
    ]


def _as_epoch_ms(dates: np.ndarray) -> Cells:
    return Cells(dates.astype("M8[ms]").astype(np.int64), np.isnat(dates))


def _holds_dates(variable: Variable) -> bool:
    """Whether it counts from a date, or xarray has made dates of it, its own or cftime's."""
    if variable.stored.kind == "O" and 0 not in variable.shape:
        first = variable.values(dict.fromkeys(variable.dimensions, 0))
        return hasattr(np.ravel(first)[0], "calendar")
    return variable.stored.kind == "M" or is_counted(variable.text("units"))


def _lies_along(variable: Variable, dimension: str | None) -> bool:
    """Whether it has one value for each position along this dimension, or just one."""
    sizes = zip(variable.dimensions, variable.shape, strict=True)
    return all(name == dimension or size == 1 for name, size in sizes)


def _runs_in_time(dimension: str, dataset: Dataset) -> bool:
    return dataset.is_marked(dimension, _TIME) or any(
        dimension in each.dimensions and _lies_along(each, dimension) and _holds_dates(each)
        for each in dataset.variables.values()
    )


def _times(dataset: Dataset, along: str | None, count: int, options: ReadOptions) -> dict[str, Any]:
    """What may date the scenes, by name and with the likeliest first.

    That is the variable which the user names, else dates that differ from scene to scene, else the
    plain numbers of the time axis. A variable that cannot be decoded is left out, unless it is
    plainly the time.
    """
    offered = {
        name: each
        for name, each in dataset.variables.items()
        if _lies_along(each, along)
        and (name == along or folded(name) == folded(options.time) or _holds_dates(each))
    }
    if not count:
        return {}

    def doubts(name: str) -> tuple[bool, ...]:
        return (
            folded(name) != folded(options.time),
            count > 1 and len(pd.unique(np.ravel(np.ma.getdata(offered[name].values())))) == 1,
            not _holds_dates(offered[name]),
            name != along,
            not dataset.is_marked(name, _TIME),
        )

    found: dict[str, Any] = {}
    for name in sorted(offered, key=doubts):
        try:
            found = found | _decoded(name, offered[name], options) | found
        except (StgeoError, ValueError, OverflowError) as fault:
            is_the_time = not found and (name == along or dataset.is_marked(name, _TIME))
            is_meant = is_the_time and options.time in (None, MODEL_DAY)
            if is_meant or folded(options.time) == folded(name):
                remedy = "Or read it as plain numbers, with --time-format number"
                raise StgeoError(f"its {name} cannot be decoded: {fault}. {remedy}") from fault
    if along and along not in offered and count > 1:
        found[along] = np.arange(count)
    return {name: np.resize(values, count) for name, values in found.items()}


def _decoded(name: str, variable: Variable, options: ReadOptions) -> dict[str, np.ndarray]:
    """The times that a variable holds. A model's calendar also gives them as `MODEL_DAY`."""
    if variable.stored.kind in "iuf":
        numbers, unknown = map(np.ravel, variable.cells())
        plain = {name: np.where(unknown, np.nan, numbers) if unknown.any() else numbers}
        if not _holds_dates(variable) or options.time_format == "number":
            return plain
        numbers = np.where(unknown, 0, numbers)
        moments = moments_of(numbers, variable.text("units"), variable.text("calendar"))
        if all(each.year < 1 for each in moments):  # A climatology lies in the year 0.
            return plain
    elif variable.stored.kind == "O" and _holds_dates(variable):
        moments, unknown = list(np.ravel(variable.values())), np.array(False)
    else:
        values = np.ravel(variable.values())
        if values.dtype.kind == "M":
            return {name: pd.DatetimeIndex(values).round("ms").to_numpy().astype("M8[ms]")}
        return {name: values.astype(str)}
    found = {name: np.where(unknown, np.datetime64("NaT", "ms"), real_dates(moments))}
    if getattr(moments[0], "calendar", "standard") not in REAL_CALENDARS:
        # The years of a control run start at 1, and stand for no real ones.
        found[name][[not YEARS[0] <= each.year < 10_000 for each in moments]] = np.datetime64(
            "NaT", "ms"
        )
        found[MODEL_DAY] = np.where(unknown, np.nan, model_days(moments))
    return found

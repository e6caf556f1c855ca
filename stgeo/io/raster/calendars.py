"""Times that are counted from a date, such as "hours since 1900-01-01", as cftime decodes them."""

import re
import warnings
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

import numpy as np

from ...errors import StgeoError, require

REAL_CALENDARS = ("standard", "gregorian", "proleptic_gregorian")
# cftime passes over what it does not expect in the date, such as an hour with no minutes or the
# zone "UTC+2". So the units are taken apart here, and handed to it in the one spelling it knows.
_UNITS = re.compile(
    r"(?P<unit>\w+) +since +(?P<year>\d{1,4})(?:-(?P<month>\d\d?)(?:-(?P<day>\d\d?))?)?"
    r"(?:[ t_]+(?P<hour>\d\d?)(?::(?P<minute>\d\d?)(?::(?P<second>\d\d?(?:\.\d*)?))?)?)?"
    r" *(?:z|utc|gmt)?(?: *(?P<sign>[-+ ])(?P<zone_hours>\d\d?):?(?P<zone_minutes>\d\d)?)?"
)
# The seconds in each unit, under its names in the singular.
_SECONDS = {
    "nanosecond nanosec ns": 1e-9,
    "microsecond microsec us": 1e-6,
    "millisecond millisec msec ms": 1e-3,
    "second sec s": 1,
    "minute min": 60,
    "hour hr h": 3600,
    "day d": 86_400,
    "week": 7 * 86_400,
}
# Months and years are meant as the calendar has them, and not as fixed lengths of time.
_MONTHS = {"month": 1, "year": 12, "yr": 12, "common_year": 12}


def _by_cftime(seconds: np.ndarray, date: str, calendar: str) -> Iterable[Any]:
    require("cftime", f"Reading times in the {calendar} calendar")
    import cftime

    with warnings.catch_warnings(action="ignore", category=cftime.CFWarning):  # of the year 0
        return cftime.num2date(seconds, f"seconds since {date}", calendar)


# "after" gives the moments that lie so many seconds after a date of a calendar. In a QGIS without
# cftime, the plugin puts a function here that knows the real calendar alone.
COUNTERS: dict[str, Callable[[np.ndarray, str, str], Iterable[Any]]] = {"after": _by_cftime}


def is_counted(units: str) -> bool:
    """Whether numbers in these units are dates. A climatology's "months since 0000" are none."""
    return " since " in units.lower() and not re.match(r"(?i)(month|year)s? since 0+\b", units)


def moments_of(numbers: np.ndarray, units: str, calendar: str = "") -> list[Any]:
    """The moments, in UTC, that these numbers stand for. Each has the fields of a `datetime`.

    >>> print(*moments_of(np.array([1.5]), "hours since 2020-1-1 10:00 UTC+10"))
    2020-01-01 01:30:00
    >>> print(*moments_of(np.array([13]), "months since 1850"))
    1851-02-01 00:00:00
    """
    parts = _UNITS.fullmatch(units.strip().lower())
    names = {parts["unit"], parts["unit"].removesuffix("s")} if parts else set()
    length = next((size for known, size in _SECONDS.items() if names & {*known.split()}), None)
    months = next((size for known, size in _MONTHS.items() if known in names), None)
    if not parts or not (length or months):
        raise StgeoError(f"{units!r} is no unit of time, such as 'days since 2024-08-10 06:00'")
    year, month, day = (int(parts[name] or 1) for name in ("year", "month", "day"))
    hour, minute, second, zone_hours, zone_minutes = (
        float(parts[name] or 0)
        for name in ("hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    zone = (3600 * zone_hours + 60 * zone_minutes) * (-1 if parts["sign"] == "-" else 1)
    clock = 3600 * hour + 60 * minute + second - zone

    def after(seconds: np.ndarray, date: object) -> list[Any]:
        return list(COUNTERS["after"](seconds + clock, str(date), calendar.lower() or "standard"))

    if length and year == 0 and (calendar.lower() or "standard") in REAL_CALENDARS:
        # Real calendars have no year 0, yet some count from it. It is 1,461 days before the year 4.
        return after(numbers.astype(float) * length - 1461 * 86_400, f"0004-{month:02}-{day:02}")
    if length:
        return after(numbers.astype(float) * length, f"{year:04}-{month:02}-{day:02}")
    whole, share = np.divmod(numbers.astype(float) * (months or 0), 1)
    firsts = np.datetime64(f"{year:04}-{month:02}") + whole.astype(int).astype("m8[M]")
    days = day - 1 + share * _days_in(firsts, calendar)
    pairs = zip(86_400 * days[:, None], firsts.astype("M8[D]"), strict=True)
    return [after(seconds, first)[0] for seconds, first in pairs]


def _days_in(months: np.ndarray, calendar: str) -> np.ndarray:
    real = ((months + np.timedelta64(1, "M")).astype("M8[D]") - months.astype("M8[D]")).astype(int)
    return np.full_like(real, 30) if calendar == "360_day" else real


def real_dates(moments: Iterable[Any]) -> np.ndarray:
    """The real dates of the same name as these moments, and NaT for such as 30 February."""
    fields = "year", "month", "day", "hour", "minute", "second", "microsecond"
    table = np.array([[getattr(each, name) for name in fields] for each in moments], np.int64)
    year, month, day, hour, minute, second, microsecond = table.reshape(-1, len(fields)).T
    months = (12 * (year - 1970) + month - 1).astype("M8[M]")
    seconds = ((24 * (day - 1) + hour) * 60 + minute) * 60 + second
    into_month = (1000 * seconds + (microsecond + 500) // 1000).astype("m8[ms]")
    dates = months.astype("M8[ms]") + into_month
    return np.where(day > _days_in(months, "standard"), np.datetime64("NaT", "ms"), dates)


def model_days(moments: list[Any]) -> np.ndarray:
    """For cftime's moments, the days since the year 1 began in their own calendar."""
    first = moments[0].replace(year=1, month=1, day=1, hour=0, minute=0, second=0, microsecond=0)
    return np.array([(each - first) / timedelta(days=1) for each in moments])

"""Times, directions and scaled units as the figures and the report spell them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..units import Units

MS_PER_DAY = 86_400_000
COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)


class Scale(NamedTuple):
    """A unit for an axis: its symbol, and how many of the run's own units it holds."""

    symbol: str
    size: float


def scale_for(largest: float, kind: str, units: Units, rate: bool = False) -> Scale:
    """The unit that suits values up to `largest`, or such values per time unit.

    >>> scale_for(4.2e6, "area", Units(metric=True, dated=True))
    Scale(symbol='km²', size=1000000.0)
    """
    if rate:
        per, longer = units.rate_unit
        symbol, size = scale_for(largest * longer, kind, units)
        return Scale(f"{symbol}/{per}", size / longer)
    if kind in ("share", "factor"):
        return Scale("%", 0.01)
    if kind == "angle":
        return Scale("°", 1.0)
    symbol = units.show(largest if np.isfinite(largest) else 0, kind).split()[-1]
    size = getattr(units, kind)(f"1 {symbol}", kind) if units.metric else 1.0
    return Scale(typeset(f" {symbol}").strip(), size)


def typeset(text: str) -> str:
    """stgeo's own amounts, with the signs of print.

    >>> typeset("3 km2 and 5 deg")
    '3 km² and 5°'
    """
    return text.replace("m2", "m²").replace("units2", "units²").replace(" deg", "°")


def compass(bearing: float) -> str:
    return COMPASS[round(bearing / 45) % len(COMPASS)]


def on_axis(times: Any) -> np.ndarray:
    """Times as numbers: dates are days since 1970, as matplotlib has them."""
    times = pd.Series(times)
    if times.dtype.kind != "M":
        return times.to_numpy(float)
    return times.to_numpy("datetime64[ms]").view(np.int64) / MS_PER_DAY


class Calendar(NamedTuple):
    """Spells the times of one run, as finely as they need."""

    grain: str  # number, year, day or minute

    @classmethod
    def of(cls, times: pd.Series) -> "Calendar":
        if times.dtype.kind != "M":
            return cls("number")
        if (times.dt.day_of_year == 1).all() and times.dt.year.nunique() == times.nunique() > 1:
            return cls("year")
        return cls("day" if (times == times.dt.normalize()).all() else "minute")

    def say(self, time: Any, year: bool = True) -> str:
        if self.grain in ("number", "year"):
            return f"time {time:.10g}" if self.grain == "number" else str(time.year)
        day = f"{time.day} {MONTHS[time.month - 1]}" + (f" {time.year}" if year else "")
        return f"{day}, {time.hour:02}:{time.minute:02} UTC" if self.grain == "minute" else day

    def span(self, start: Any, end: Any) -> tuple[str, str]:
        """Both ends of an interval, with nothing said twice or too finely.

        >>> Calendar("minute").span(pd.Timestamp("2021-03-03 12:00"), pd.Timestamp("2021-05-09"))
        ('3 March', '9 May 2021')
        """
        if self.grain in ("number", "year"):
            return self.say(start), self.say(end)
        if self.grain == "minute" and start.date() == end.date():
            return f"{start:%H:%M}", f"{end:%H:%M} UTC on {Calendar('day').say(end)}"
        calendar = Calendar("day") if (end - start).days else self
        first = calendar.say(start, year=start.year != end.year)
        if calendar.grain == "day" and (start.year, start.month) == (end.year, end.month):
            first = str(start.day)
        return first.removesuffix(" UTC"), calendar.say(end)


def period(times: pd.Series) -> str:
    first, last = Calendar.of(times).span(times.min(), times.max())
    return f"{first} to {last}" if times.nunique() > 1 else last


def called(name: Any, noun: str = "Object") -> str:
    """An id as the subject of a sentence.

    >>> called(7), called("A68")
    ('Object 7', 'A68')
    """
    return f"{noun} {name}" if str(name).lstrip("-").isdecimal() else str(name)

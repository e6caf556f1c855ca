"""Amounts, times and directions as the report's sentences say them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..plot.wording import Calendar, called, compass, typeset
from ..units import Units


@dataclass(frozen=True)
class Words:
    units: Units
    calendar: Calendar
    noun: str

    def name(self, id: Any) -> str:
        return called(id, self.noun.capitalize())

    def show(self, value: float, kind: str) -> str:
        return typeset(self.units.show(value, kind)).replace("-", "\N{MINUS SIGN}")

    def rate(self, value: float, kind: str) -> str:
        per, longer = self.units.rate_unit
        return f"{self.show(value * longer, kind)}/{per}"

    def lasting(self, duration: float) -> str:
        """In the unit that suits it, whatever unit the fields have."""
        if not self.units.dated:
            return self.units.show(duration, "duration")
        days = duration / self.units.duration("1 day", "duration")
        return replace(self.units, time_unit="day").show(days, "duration")

    def change(self, share: float) -> str:
        """A signed share; or a factor, since nobody can read 12,517%."""
        if share >= 2:
            return f"\N{MULTIPLICATION SIGN}{share + 1:,.{int(share < 9)}f}"
        return "+" * bool(share > 0) + self.show(share, "share")

    def at(self, time: Any) -> str:
        word = {"number": "at", "year": "in"}.get(self.calendar.grain, "on")
        return f"{word} {self.calendar.say(time)}"

    def between(self, start: Any, end: Any) -> str:
        return "between {} and {}".format(*self.calendar.span(start, end))

    def period(self, start: Any, end: Any) -> str:
        return "{} to {}".format(*self.calendar.span(start, end))

    def toward(self, bearing: float) -> str:
        """With a space before it; nothing where there is no north, or no bearing."""
        return f" {compass(bearing)}" if self.units.metric and np.isfinite(bearing) else ""


def joined(items: Sequence[str]) -> str:
    """
    >>> joined(["a", "b", "c"]), joined(["a"])
    ('a, b and c', 'a')
    """
    return f"{', '.join(items[:-1])} and {items[-1]}" if items[1:] else "".join(items)

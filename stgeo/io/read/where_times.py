"""Makes the times in a condition compare as times, however the fields and the user spell them.

SQLite has no type for times, so it would compare their text. Here both sides of such a comparison
are read as stgeo reads any time, and are handed to SQLite's `julianday`.
"""

import re
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import pandas as pd

from ...config.units import parse_number
from ...options import ReadOptions
from ..log import ReadLog
from ..rows import folded, map_text, sample_of, split_names
from ..time.columns import CLOCK, could_be_clock, could_be_time, fits_pattern, joined
from ..time.dating import decide_reader
from ..time.formats import NO_DATE, NUMERIC_FORMATS
from ..time.moments import read_any_moment
from ..time.parse import TimeReader

# Stands in a condition for a field or a constant, so that patterns need not mind quotes.
PLACEHOLDER = re.compile(r"\0\d+\0")

# The arguments of a call, which may have calls of their own.
_ARGUMENTS = r"\s*\((?:[^()]|\([^()]*\))*\)"
_DATE_CALL = re.compile(rf"(?i)\b(?:date|time|datetime|julianday|unixepoch|strftime){_ARGUMENTS}")
# What may be a time: a field, a constant, or a call that gives a time or one of its arguments.
_OPERAND = re.compile(
    rf"(?i){PLACEHOLDER.pattern}|\b(?:date|time|datetime|coalesce|ifnull|min|max){_ARGUMENTS}"
)
_SIDE, _ARITHMETIC = f"(?:{_OPERAND.pattern.removeprefix('(?i)')})", r"[-+*/%|]"
# Arithmetic on either side makes it a comparison of something else, so that is matched too.
_COMPARISON = rf"""(?ix) (?P<before>{_ARITHMETIC}\s*)? {_SIDE} \s*
    (?: (?P<ordered> [<>]=? | (?:NOT\s+)? BETWEEN \s* {_SIDE} \s* AND ) \s* {_SIDE}
      | (?: ==? | != | <> | IS (?:\s+NOT)? ) \s* {_SIDE}
      | (?:NOT\s+)? IN \s* \( \s* {_SIDE} (?: \s*,\s* {_SIDE} )* \s* \)
    ) (?P<after>\s*{_ARITHMETIC})?"""
# Times of day are compared as times on this day, as SQLite itself does.
_ANY_DAY = "2000-01-01"


@dataclass
class Terms:
    """What the marks in a condition stand for: the values of fields, and constants in SQL."""

    fields: dict[str, pd.Series] = field(default_factory=dict)
    constants: dict[str, str] = field(default_factory=dict)

    def mark(self, term: pd.Series | str) -> str:
        """Add a term, and give its mark."""
        mark = f"\0{len(self.fields) + len(self.constants)}\0"
        if isinstance(term, str):
            self.constants[mark] = term
        else:
            self.fields[mark] = term
        return mark

    def is_field(self, mark: str) -> bool:
        return mark in self.fields

    def text(self, constant: str) -> str:
        """The constant that has this mark, without its quotes."""
        return self.constants[constant].strip("'").strip()


class TimeComparisons:
    """Rewrites one condition, and adds the times that it reads to the condition's `terms`."""

    def __init__(self, terms: Terms, options: ReadOptions, log: ReadLog) -> None:
        self._terms, self._options, self._log = terms, options, log
        # For each field that was read as times, the rows that hold something else.
        self.unread: dict[str, np.ndarray] = {}
        self._written = {*terms.fields}
        self._reader, self._field = cache(self._decide_reader), cache(self._read_field)

    def rewritten(self, condition: str) -> str:
        condition = re.sub(_COMPARISON, self._comparison, condition)
        return _DATE_CALL.sub(lambda call: self._with_times(call[0]), condition)

    def _comparison(self, comparison: re.Match[str]) -> str:
        sides = _OPERAND.findall(comparison[0])
        fields = [mark for mark in PLACEHOLDER.findall(comparison[0]) if self._terms.is_field(mark)]
        texts = [self._terms.text(side) for side in sides if side in self._terms.constants]
        if comparison["before"] or comparison["after"] or not fields:
            return comparison[0]
        # Numbers such as years, frames and 20240305 already compare rightly with their like.
        values = [self._terms.fields[mark] for mark in fields]
        are_numbers = all(map(_holds_numbers, [pd.Series(texts, dtype=object), *values]))
        if are_numbers and not _DATE_CALL.search(comparison[0]):
            return comparison[0]
        has_time_call = any(side.lower().startswith("time") for side in sides)
        if all(map(CLOCK.fullmatch, texts)) and (has_time_call or all(map(could_be_clock, values))):
            return _OPERAND.sub(lambda side: self._clock(side[0]), comparison[0])
        if not self._is_of_times(fields, texts, is_ordered=bool(comparison["ordered"])):
            return comparison[0]
        # A function such as date() must see local times, and then so must the other side.
        zone = None if all(map(PLACEHOLDER.fullmatch, sides)) else self._options.timezone

        def as_time(side: re.Match[str]) -> str:
            if side[0] in self._terms.constants:
                bound = self._reader(fields[0]).bound("a time in where", self._terms.text(side[0]))
                return f"julianday('{_in_iso(pd.Series([bound]), zone)[0]}')"
            if self._terms.is_field(side[0]):
                return f"julianday({self._field(side[0], zone)})"
            return f"julianday({self._with_times(side[0])})"

        return _OPERAND.sub(lambda side: f" {as_time(side)}", comparison[0])

    def _is_of_times(self, fields: list[str], texts: list[str], is_ordered: bool) -> bool:
        """Whether a comparison of these fields and constants is one of times."""
        if not all(map(self._could_be_time, fields)) or "" in texts:
            return False
        # Equality with other text picks out rows by their spelling, as in `date != 'unknown'`.
        if not is_ordered and not all(map(read_any_moment, texts)):
            return False
        return all(self._reader(mark).dated for mark in fields)

    def _could_be_time(self, mark: str) -> bool:
        values, options = self._terms.fields[mark], self._options
        return (
            self._is_named(values)
            or could_be_time(values)
            or fits_pattern(values, options.time_format)
        )

    def _is_named(self, values: pd.Series) -> bool:
        return [*map(folded, split_names(self._options.time))] == [folded(values.name)]

    def _decide_reader(self, mark: str) -> TimeReader:
        """The option `time_format` is for the outlines' own time, which may be another field."""
        values, options = self._terms.fields[mark], self._options
        if options.time_format and not self._is_named(values):
            is_another = options.time is not None and options.time_format in NUMERIC_FORMATS
            if is_another or decide_reader(values, options, self._log).read(values).isna().all():
                options = replace(options, time_format=None)
        return decide_reader(values, options, self._log)

    def _with_times(self, call: str) -> str:
        """A call of a function, with the local times in place of each field of times."""

        def argument(mark: re.Match[str]) -> str:
            is_time = mark[0] in self._written and self._could_be_time(mark[0])
            # SQLite reads an epoch itself when it is told to, as in date(t, 'unixepoch').
            if is_time and self._reader(mark[0]).dated and not is_told:
                return self._field(mark[0], self._options.timezone)
            return mark[0]

        is_told = "'unixepoch'" in map(self._terms.constants.get, PLACEHOLDER.findall(call))
        return PLACEHOLDER.sub(argument, call)

    def _read_field(self, mark: str, zone: str | None) -> str:
        """The mark of a new term, which holds the field's times in ISO 8601."""
        values = self._terms.fields[mark]
        return self._marked(self._reader(mark).read(values), values, zone)

    def _clock(self, side: str) -> str:
        """One side of a comparison of times of day, such as `clock >= '9:30 PM'`."""
        if side in self._terms.constants:
            text = pd.Series([self._terms.text(side)])
            bound = TimeReader().bound("a time in where", _on_any_day(text)[0])
            return f" julianday('{_in_iso(pd.Series([bound]), None)[0]}')"
        if self._terms.is_field(side):
            values = self._terms.fields[side]
            times = TimeReader().read(_on_any_day(values)).where(map_text(values, str).notna())
            side = self._marked(times, values, None)
        return f" julianday({side})"

    def _marked(self, times: pd.Series, values: pd.Series, zone: str | None) -> str:
        is_stated = map_text(values, lambda text: not NO_DATE.fullmatch(text), False)
        self.unread[str(values.name)] = times.isna().to_numpy() & is_stated.to_numpy(bool)
        return self._terms.mark(_in_iso(times, zone))


def _holds_numbers(values: pd.Series) -> bool:
    """Whether at least half of a sample of the values are numbers."""
    are_numbers = np.isfinite([*map(parse_number, sample_of(values))])
    return bool(2 * are_numbers.sum() >= len(are_numbers))


def _on_any_day(clocks: pd.Series) -> pd.Series:
    return joined([pd.Series(_ANY_DAY, clocks.index), clocks])


def _in_iso(times: pd.Series, zone: str | None) -> pd.Series:
    """Times as the clocks of a zone show them, or else those of UTC, in text that SQLite reads."""
    local = times.dt.tz_convert(zone or "UTC").dt.tz_localize(None).to_numpy("M8[ms]")
    return pd.Series(np.where(np.isnat(local), np.array(None), np.datetime_as_string(local)))

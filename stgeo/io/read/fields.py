"""Which fields could be the time or the id, by their names and a sample of their values."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype

from ...errors import unknown
from ..time.parse import TimeReader
from ..time.spellings import YEARS, read_any_moment, read_number, spelt

# Enough values to tell what a field holds.
_SAMPLE = 12

# Under these names, any number is a time.
_COUNTER_NAMES = re.compile(
    r"t|time|epoch|day|doy|hour|date|time ?stamp|(?:t|time) (?:s|sec|ms|min|h)"
    r"|(?:frame|(?:time ?)?step)(?: ?(?:id|no|nr|num|number|index|idx))?"
)
# With these words, a number is a time if it has the size of a year or an epoch.
_TIME_WORDS = re.compile(
    r"date|time|year|stamp|epoch|datum|fecha|jahr"
    r"|\b(?:yr|dt|ts|t|a[nñ]o|ann[eé]e|data|when|acquired|observed|seen)\b"
)
_CLOCK = re.compile(
    r"(?i)\d\d?(?::\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]\.?m\.?)?|\s*[ap]m)\s*(?:z|utc|[+-][\d:]+)?"
)
_HHMM = re.compile(r"(?:[01]\d|2[0-3]|\d)?[0-5]\d|0")
HOUR_NAMES = ("hour", "hr")
_CALENDAR = (("year", "yr"), ("month", "mon"), ("day",), HOUR_NAMES, ("minute",), ("second",))

_ID_NAMES = {"id", "name", "object", "object id", "track", "track id"}
_ID_WORDS = re.compile(
    r"(?:id|name|identifier|berg|floe|glacier|fire|incident|storm|lake"
    r"|\b(?:object|track|cell|nome?|nombre))(?: (?:no|nr|num|number))?$"
)
_WEAK_ID_WORDS = re.compile(r"\b(?:num|no|nr|number|code|key)$")
# Row numbers by convention, words that merely end in "id", and what is said of the survey.
_NO_ID_WORDS = re.compile(
    r"^(?:objectid|fid|oid|ogc fid|index|row)\b|(?:centro|val|gr|sol|liqu|\bm)id$|\b(?:"
    r"sensor|sat|satellite|platform|scene|image|img|tile|source|method|analyst|author|user|editor|"
    r"agency|file|layer|path|class|type|category|status|quality|frame)(?:id|name)?\b"
)


class Proposal(NamedTuple):
    """Field names, the likeliest first."""

    time: list[str]
    id: list[str]


def propose_fields(frame: pd.DataFrame) -> Proposal:
    """The fields to offer as time and id. A table's first rows are enough.

    >>> propose_fields(pd.DataFrame({"seen": ["3 May 2024"], "Name": ["A68"], "area": [2.5]}))
    Proposal(time=['seen'], id=['Name'])
    """
    times = [name for name in frame if could_be_time(frame[name])]
    ranks = {name: id_rank(frame[name]) for name in frame if name not in times}
    return Proposal(
        sorted(times, key=lambda name: -len(set(_sample(frame[name])))),
        sorted((name for name in ranks if ranks[name]), key=lambda name: -ranks[name]),
    )


def split_names(option: object) -> list[str]:
    """Field names from an option given as 'a,b' or as a sequence."""
    names = option if isinstance(option, list | tuple | set) else str(option or "").split(",")
    return [text for name in names if (text := str(name).strip())]


def match_field(name: object, fields: Iterable[str], what: str) -> str:
    """The field of this name, whatever its case."""
    known = list(fields)
    alike = [field for field in known if folded(field) == folded(name)]
    if not alike:
        raise unknown(what, name, known)
    return str(name) if name in alike else alike[0]


def folded(name: object) -> str:
    return str(name).strip().casefold()


def time_parts(fields: pd.DataFrame, time_format: str | None = None) -> set[str]:
    """The fields that could be the time, or a part of it."""
    return set(calendar_fields(fields)) | {
        name
        for name, values in fields.items()
        if could_be_time(values)
        or could_be_clock(values)
        or fits_pattern(values, time_format)
        or folded(name) == "minute"
    }


def could_be_time(values: pd.Series) -> bool:
    """True if most values could be. The others are then refused by row, and not passed over."""
    if is_datetime64_any_dtype(values):
        return True
    words, sample = _words(values.name), _sample(values)
    counter, named = bool(_COUNTER_NAMES.fullmatch(words)), bool(_TIME_WORDS.search(words))
    if not sample:
        return counter or named
    return 2 * sum(_looks_like_time(text, counter, named) for text in sample) >= len(sample)


def could_be_clock(values: pd.Series) -> bool:
    """Whether a field holds times of day: as 14:05, or as 1405 or 14 under a name that says so."""
    words, sample = _words(values.name), _sample(values)
    if words in HOUR_NAMES:
        return all(text.isdecimal() and int(text) < 24 for text in sample)
    named = re.search(r"\btime\b|hhmm", words)
    fitting = [_CLOCK.fullmatch(text) or (named and _HHMM.fullmatch(text)) for text in sample]
    return bool(sample) and 2 * sum(map(bool, fitting)) > len(sample)


def holds_days(values: pd.Series) -> bool:
    """Whether a field holds whole days, which a clock field would refine."""
    moments = list(filter(None, map(read_any_moment, _sample(values))))
    return bool(moments) and all(
        unit in ("D", "ms") and not (at.hour or at.minute) for at, unit in moments
    )


def fits_pattern(values: pd.Series, time_format: str | None) -> bool:
    if "%" not in str(time_format):
        return False
    return bool(TimeReader(time_format).read(pd.Series(_sample(values), dtype=str)).notna().any())


def calendar_fields(fields: Iterable[str]) -> tuple[str, ...]:
    """Fields for year, month, day and so on, as far as they go."""
    by_name = {folded(field): field for field in fields}
    found: list[str] = []
    for spellings in _CALENDAR:
        present = [by_name[name] for name in spellings if name in by_name]
        if not present:
            break
        found.append(present[0])
    return tuple(found)


def id_rank(values: pd.Series) -> int:
    """3 for a field called id or name, 2 for one like fire_id, 1 for other text, else 0."""
    words = _words(values.name)
    if _NO_ID_WORDS.search(words) or is_bool_dtype(values) or is_datetime64_any_dtype(values):
        return 0
    sample = _sample(values)
    if values.dtype.kind == "f" and any("." in text for text in sample):
        return 0
    if words in _ID_NAMES or _ID_WORDS.search(words):
        return 3 if words in _ID_NAMES else 2
    wordy = any(np.isnan(read_number(text)) for text in sample)
    return int(wordy or bool(_WEAK_ID_WORDS.search(words)))


def _looks_like_time(text: str, counter: bool, named: bool) -> bool:
    number = read_number(text)
    if np.isnan(number):
        return bool(read_any_moment(text))
    if counter or (named and (YEARS[0] <= number <= YEARS[1] or abs(number) >= 1e8)):
        return True
    return (named or len(text) in (8, 14)) and number > 9999 and bool(read_any_moment(text))


def _sample(values: pd.Series) -> list[str]:
    """Some values from all along the field; none if it holds lists, shapes or the like."""
    present = np.flatnonzero(values.notna())
    cells = values.array[present[:: max(1, len(present) // _SAMPLE)]]
    return [text for cell in cells if pd.api.types.is_scalar(cell) and (text := spelt(cell))]


@lru_cache(maxsize=4096)
def _words(name: object) -> str:
    """poly_DateCurrent becomes 'poly date current'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))

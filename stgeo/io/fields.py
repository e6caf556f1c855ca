"""Which fields could be the time or the id, by their names and values."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_bool_dtype, is_datetime64_any_dtype

from ..errors import unknown
from .spellings import YEARS, read_moment, read_number, spelt

# Enough values to tell what a field holds.
_SAMPLE = 12

_TIME_NAMES = {"t", "time", "frame", "step", "timestep", "epoch", "day", "doy", "hour", "slice"}
_TIME_WORDS = re.compile(
    r"date|time|year|stamp|epoch|datum|fecha|jahr|\b(?:yr|dt|ts|t|a[nñ]o|ann[eé]e|data|when|acquired|observed)\b"
)
_CLOCK = re.compile(
    r"(?i)\d\d?(?::\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]\.?m\.?)?|\s*[ap]m)\s*(?:z|utc|[+-][\d:]+)?"
)
_CALENDAR_PARTS = (
    ("year", "yr"),
    ("month", "mon"),
    ("day",),
    ("hour", "hr"),
    ("minute",),
    ("second",),
)

_ID_NAMES = {"id", "name", "object", "object id", "track", "track id"}
_ID_WORDS = re.compile(
    r"(?:id|name|identifier|\b(?:object|track|nome|nom|nombre)|berg|floe|glacier|fire|incident|storm|\bcell|lake)(?: (?:no|nr|num|number|code))?$"
)
_WEAK_ID_WORDS = re.compile(r"\b(?:num|no|nr|number|code|key)$")
# Row numbers by convention, words that merely end in "id", and what is said of the survey.
_NO_ID_WORDS = re.compile(
    r"^(?:objectid|fid|oid|ogc fid|index|row)\b|(?:centro|val|gr|sol|liqu|\bm)id$|\b(?:"
    r"sensor|sat|satellite|platform|scene|image|img|tile|source|method|analyst|author|user|editor|"
    r"agency|file|filename|layer|path|class|type|category|status|quality|frame)(?:id|name)?\b"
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
    ids = sorted((name for name in ranks if ranks[name]), key=lambda name: -ranks[name])
    return Proposal(sorted(times, key=lambda name: _words(name) in _TIME_NAMES), ids)


def match_field(name: object, fields: Iterable[str], what: str) -> str:
    """The field of this name, whatever its case."""
    known = list(fields)
    alike = [field for field in known if folded(field) == folded(name)]
    if not alike:
        raise unknown(what, name, known)
    return str(name) if name in alike else alike[0]


def folded(name: object) -> str:
    return str(name).strip().casefold()


def could_be_time(values: pd.Series) -> bool:
    if is_datetime64_any_dtype(values):
        return True
    words = _words(values.name)
    named = words in _TIME_NAMES or bool(
        re.match(r"(?:frame|step) ?(?:id|no|nr|num|number|index|idx)$", words)
    )
    sample = _sample(values)
    if not sample:
        return named or bool(_TIME_WORDS.search(words))
    fitting = sum(
        _looks_dated(text, bool(_TIME_WORDS.search(words)))
        or (named and not np.isnan(read_number(text)))
        for text in sample
    )
    return 2 * fitting >= len(sample)


def could_be_clock(values: pd.Series) -> bool:
    """Whether a field holds times of day, as 14:05, or as 1405 under a name that says so."""
    sample = _sample(values)
    named = re.search(r"time|hhmm", _words(values.name))
    return bool(sample) and all(
        _CLOCK.fullmatch(text) or (named and re.fullmatch(r"(?:[01]\d|2[0-3]|\d)?[0-5]\d|0", text))
        for text in sample
    )


def calendar_fields(fields: Iterable[str]) -> tuple[str, ...]:
    """Fields for year, month, day and so on, as far as they go."""
    by_name = {folded(field): field for field in fields}
    found: list[str] = []
    for spellings in _CALENDAR_PARTS:
        present = [by_name[name] for name in spellings if name in by_name]
        if not present:
            break
        found.append(present[0])
    return tuple(found)


def id_rank(values: pd.Series) -> int:
    """3 for a field called id or name, 2 for one like fire_id, 1 for other text, else 0."""
    words = _words(values.name)
    if _NO_ID_WORDS.search(words) and words != "object id":
        return 0
    if is_bool_dtype(values) or is_datetime64_any_dtype(values):
        return 0
    sample = _sample(values)
    if values.dtype.kind == "f" and any("." in text for text in sample):
        return 0
    if words in _ID_NAMES:
        return 3
    if _ID_WORDS.search(words):
        return 2
    wordy = any(np.isnan(read_number(text)) for text in sample)
    return int(wordy or bool(_WEAK_ID_WORDS.search(words)))


def _looks_dated(text: str, named: bool) -> bool:
    number = read_number(text)
    if np.isnan(number):
        return bool(read_moment(text, "day_first") or read_moment(text, "month_first"))
    if not named:
        return len(text) in (8, 14) and bool(read_moment(text))
    return YEARS[0] <= number <= YEARS[1] or abs(number) >= 1e8 or bool(read_moment(text))


def _sample(values: pd.Series) -> list[str]:
    """Some values from all along the field; none if they are lists, bytes or the like."""
    present = values.dropna()
    spread = present.iloc[:: max(1, len(present) // _SAMPLE)].head(2 * _SAMPLE)
    cells = spread.to_numpy(dtype=object)
    if infer_dtype(cells) in ("bytes", "mixed") and not all(map(pd.api.types.is_scalar, cells)):
        return ["?"]
    return [text for text in map(spelt, cells) if text]


@lru_cache(maxsize=4096)
def _words(name: object) -> str:
    """poly_DateCurrent -> 'poly date current'"""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))

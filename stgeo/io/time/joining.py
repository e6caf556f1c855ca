"""One time from several fields: a date and a clock, or year, month, day and so on."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from ..read.fields import folded
from .spellings import spelt

_DAY_OF_YEAR_NAMES = ("doy", "yday", "jday", "julian", "dayofyear", "day")


def joined(parts: list[pd.Series]) -> pd.Series:
    """The parts, from the largest unit down, as one text for each row.

    >>> joined([pd.Series(["3 May 2024"], name="day"), pd.Series([905], name="at")])[0]
    '3 May 2024 09:05'
    """
    first, *rest = parts
    if not rest:
        return first
    text = mapped(first, partial(re.sub, r"T00:00:00(\+00:00)?$", ""))
    if text.dropna().astype(str).str.fullmatch(r"\d{4}").all():
        if folded(rest[0].name).replace("_", "") in _DAY_OF_YEAR_NAMES:
            text = _as_dates(text, mapped(rest.pop(0), str))
        else:
            for part in rest[:2]:
                text = text + mapped(part, "-{}".format, blank="")
            rest = rest[2:]
    if rest:
        text = text + _clock(*rest)
    return text.rename(",".join(str(part.name) for part in parts))


def mapped(values: pd.Series, change: Callable[[str], str], blank: object = np.nan) -> pd.Series:
    """Each value's text after `change`, which runs once for each distinct one."""
    codes, distinct = pd.factorize(values)
    texts = [change(text) if text else blank for text in map(spelt, distinct.astype(object))]
    return pd.Series(np.array([*texts, blank], dtype=object)[codes], values.index, dtype=object)


def _as_dates(years: pd.Series, days: pd.Series) -> pd.Series:
    """Text that names no day is kept, for the reader to refuse by row."""
    texts = years + " day " + days
    dates = pd.to_datetime(texts, format="%Y day %j", errors="coerce")
    return dates.dt.strftime("%Y-%m-%d").astype(object).where(dates.notna(), texts)


def _clock(first: pd.Series, *finer: pd.Series) -> pd.Series:
    """The time of day, after a space. `finer` are minutes, seconds, or AM and PM."""
    # The width is the whole field's: among HHMMSS, 1530 is a quarter past midnight.
    digits = max((len(text) for text in map(spelt, first.dropna().unique())), default=0)
    width = digits + digits % 2

    def spell(text: str) -> str:
        if not text.isdecimal():
            # Spreadsheets and geodatabases hang a time of day on some day in 1899.
            return " " + re.sub(r"^\d{4}-\d\d-\d\d[T ]", "", text)
        return " " + ":".join(re.findall("..?", text.zfill(width)))

    text = mapped(first, spell, blank="")
    for part in finer:
        text = text + mapped(part, lambda t: f":{t:0>2}" if t[0].isdigit() else f" {t}", blank="")
    return text.str.replace(r"^( \d\d)(?= |$)", r"\1:00", regex=True)

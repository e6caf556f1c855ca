"""Times: decide once how a whole field is read, then read it, or any part of it."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from dateutil import parser, tz
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_numeric_dtype

from ...errors import StgeoError, unknown
from ...units import parse_number
from ..log import Undecided
from ..rows import as_text

# Where day, month and year stand in a date such as 01/02/03.
ORDERS = {"day_first": "dmy", "month_first": "mdy", "year_first": "ymd"}
# A bare number in this range is a year.
YEARS = (1000, 2200)
NUMERIC_FORMATS = {
    "number": "plain numbers",
    "year": "years",
    "epoch_s": "epoch seconds",
    "epoch_ms": "epoch milliseconds",
    "spreadsheet": "spreadsheet day numbers",
}
# As seconds, 1e8 is in 1973; as milliseconds, 1e11 is. Smaller numbers are frames or days.
_EPOCH_SIZES = {"epoch_s": (1e8, 1e11), "epoch_ms": (1e11, 1e14)}
# The day on which spreadsheets count 1 January 1970.
_SPREADSHEET_1970 = 25_569
# The years 1 to 9999, which every output format can hold, in epoch milliseconds.
_CALENDAR = (-62_135_510_400_000, 253_402_214_400_000)
# What stands for a missing year, and the year before which such numbers may well be frames.
_NO_DATA, _RECENT_YEAR = (0, -1, -99, -999, -9999, 9999), 1800
# Beyond this, neighbouring whole numbers are one float.
_LARGEST_EXACT = 2**53

_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?"
_ISO_ZONED = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)"
_NEVER = np.datetime64("NaT", "ms")
# Hours east of UTC. Names with several meanings (CST, IST, BST) are left unread.
_ZONES = {
    "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3,
    "JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "HST": -10, "AKST": -9, "AKDT": -8,
    "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4,
}  # fmt: skip
# Digits run together, by their count. Years start at 1850 so that epoch times do not fit.
_COMPACT = {
    6: "%Y%m", 7: "%Y%j", 8: "%Y%m%d", 10: "%Y%m%d%H",
    11: "%Y%j%H%M", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S",
}  # fmt: skip
# A year and its day, with or without a clock.
_ORDINAL = re.compile(r"(\d{4})[-/:_ ]?(\d{3})(?:[-T:_ ](\d.*))?")
# Inventories write 99 or 00 for a day, or a day and month, that they do not know.
PARTIAL = re.compile(r"([12]\d{3})([-/.]?)(?:99|00|(0[1-9]|1[0-2]))\2(?:99|00)")
# What databases and inventories write for no date at all.
NO_DATE = re.compile(
    r"-9{7,8}|9{8}|0{8}|(?:0+[-/.]0+[-/.]0+|0001-01-01|9999-(?:12-31|99-99)|1900-01-00)(?:[T ].*)?"
)
# Under these names, numbers that resemble dates are still only counts.
_COUNTS = re.compile(r"(?i)frame|step|^t$")
_COMPACT_YEARS = (1850, 2100)
_YEAR, _MONTH, _DAY = r"(?:1[89]|20)\d\d", "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_NEAR_DATE = re.compile(
    rf"{_YEAR}(?:[0-3]\d\d|\d{{4}})?(?:\.\d+)?|{_YEAR}{_MONTH}|\d\d{_MONTH}{_DAY}"
    rf"|[0-3]?\d(?:{_MONTH}|{_DAY}){_YEAR}|[0-3]\d{_MONTH}\d\d"
)
# No date is longer, and notes and WKT can be far longer.
_LONGEST = 80
# What dateutil refuses or misreads, in a spelling that it reads rightly.
_RESPELLINGS = {
    r"^(\d{4}):(\d\d):": r"\1-\2-",  # as cameras write a date
    r"^(\d\d?)\.(\d{4})$|^(\d{4})\.(\d\d?)$": r"\2\3-\1\4",
    r"_|(?<=\d{8})-|(?<=\d)(?=[A-Z]{3})|\b(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*": " ",
    r"(?<=\d )(\d\d?)\.(\d\d)(\.\d\d)?(?![.\d])": lambda clock: clock[0].replace(".", ":"),
    r"([AP])\.M\.?": r"\1M",
    rf"\b(?:{'|'.join(_ZONES)}) ?(?=[+-])": "",  # it takes UTC+1 to lie west of Greenwich
}
_NUMERIC_DAY = re.compile(
    r"(?<![\d:./-])(\d\d?)[-/., ]+(\d\d?)[-/., ]+(\d{4}|\d\d?)(?![\d:H]| ?[AP]M)"
)
# A date has a full year or a month's name. An offset straight after it would pass for a clock.
_PLAUSIBLE = re.compile(
    r"(?!T|.*-\d\d[+-]\d\d:?\d\d$|.*(?<![\d.,])\d{3}\b)(?=.*\d).*(?:\d{4}|[A-Z]{3})"
)


@dataclass(frozen=True)
class TimeReader:
    """How the values of a time field are read.

    >>> reader = TimeReader.decide(pd.Series(["01/02/2024", "13/02/2024"]))
    >>> print(reader, "|", reader.read(pd.Series(["03/04/2024"]))[0])
    day first | 2024-04-03 00:00:00+00:00
    """

    # A key of NUMERIC_FORMATS or ORDERS, a strftime pattern, or None for dates with one reading.
    format: str | None = None
    timezone: str | None = None
    whole: bool = False

    @classmethod
    def decide(
        cls, values: pd.Series, time_format: str | None = None, timezone: str | None = None
    ) -> Self:
        """The one reading that fits all `values`. Refuses dates that have several."""
        _check_settings(time_format, timezone)
        if is_datetime64_any_dtype(values):
            return cls(None, timezone)
        distinct = pd.Series(values.dropna().unique())
        chosen = time_format or _format_of(distinct, str(values.name))
        if chosen != "number":
            return cls(chosen, timezone)
        numbers = _numbers(distinct)
        return cls(chosen, whole=bool((numbers[~np.isnan(numbers)] % 1 == 0).all()))

    @property
    def dated(self) -> bool:
        return self.format != "number"

    def __str__(self) -> str:
        spelling = self.format or "dates"
        words = spelling.replace("_", " ") if spelling in ORDERS else spelling
        zone = f", {self.timezone}" if self.timezone else ""
        return NUMERIC_FORMATS.get(spelling, words + zone)

    def read(self, values: pd.Series) -> pd.Series:
        """UTC datetimes or plain numbers; null where a value is null or cannot be read."""
        codes, distinct = pd.factorize(values)
        distinct = pd.Series(distinct)
        if not self.dated:
            numbers = np.append(_numbers(distinct), np.nan)[codes]
            numbers[np.abs(numbers) > _LARGEST_EXACT] = np.nan
            return pd.Series(numbers, values.index).astype("Int64" if self.whole else float)
        instants = np.append(self._instants(distinct), _NEVER)
        ticks = instants.astype(np.int64)
        instants[(ticks < _CALENDAR[0]) | (ticks > _CALENDAR[1])] = _NEVER
        return pd.Series(instants[codes], values.index).dt.tz_localize("UTC")

    def within(self, times: pd.Series, since: Any, until: Any) -> np.ndarray:
        """Which times lie in the period. An `until` of a day, month or year includes all of it."""
        inside = np.ones(len(times), dtype=bool)
        if since is not None:
            inside &= (times >= self._bound("since", since)).to_numpy(dtype=bool)
        if until is not None:
            inside &= (times <= self._bound("until", until)).to_numpy(dtype=bool)
        return inside

    def _bound(self, name: str, value: Any) -> Any:
        text = pd.Series([as_text(value)], name=name)
        bound, reader = _numbers(text)[0], self
        if self.dated:
            # A limit may be a date or a year, however the field spells its own.
            if self.format in NUMERIC_FORMATS or self.read(text).isna().all():
                own = self.decide(text, None, None if self.format == "year" else self.timezone)
                reader = own if own.dated else self
            bound = reader.read(text)[0]
        if pd.isna(bound):
            kind = "a date, such as 2024-05-31" if self.dated else "a plain number, like the times"
            raise StgeoError(f"{name} is {text[0]!r}, which cannot be read. Give {kind}.")
        order = reader.format if "%" not in str(reader.format) else None
        moment = read_moment(text[0], order) if self.dated and name == "until" else None
        if moment is None or moment.unit == "ms" or (reader.format, moment.unit) == ("year", "M"):
            return bound
        start = np.datetime64(moment.at).astype(f"M8[{moment.unit}]")
        after = start + np.ones((), f"m8[{moment.unit}]")
        last = after.astype("M8[ms]") - np.timedelta64(1, "ms")
        return TimeReader(None, reader.timezone).read(pd.Series([last]))[0]

    def _instants(self, distinct: pd.Series) -> np.ndarray:
        if isinstance(distinct.dtype, pd.DatetimeTZDtype):
            return _milliseconds(distinct)
        if is_datetime64_any_dtype(distinct):
            return self._from_local(distinct.to_numpy().astype("M8[ms]"))
        if self.format in NUMERIC_FORMATS:
            return _from_numbers(_numbers(distinct), self.format)
        instants, zoned = _from_text(_texts(distinct), self.format)
        instants[~zoned] = self._from_local(instants[~zoned])
        return instants

    def _from_local(self, wall: np.ndarray) -> np.ndarray:
        if self.timezone is None:
            return wall
        # A time that the clocks skip or repeat is unreadable, but for the midnight of a bare date.
        local = pd.Series(wall).dt
        exact = local.tz_localize(self.timezone, ambiguous="NaT", nonexistent="NaT")
        summer = np.ones(len(wall), dtype=bool)
        dawn = local.tz_localize(self.timezone, ambiguous=summer, nonexistent="shift_forward")
        return np.where(wall == wall.astype("M8[D]"), _milliseconds(dawn), _milliseconds(exact))


def _check_settings(time_format: str | None, timezone: str | None) -> None:
    named = [*NUMERIC_FORMATS, *ORDERS]
    if time_format is not None and time_format not in named and "%" not in str(time_format):
        raise unknown("time_format", time_format, [*named, "a pattern such as %d/%m/%Y"])
    try:
        pd.Timestamp(0).tz_localize(timezone)
    except (LookupError, ValueError, TypeError, OSError) as error:
        remedy = "Give a name such as America/Denver, or +02:00."
        raise StgeoError(f"Unknown timezone {timezone!r}. {remedy}") from error


def _format_of(distinct: pd.Series, field: str) -> str | None:
    distinct = distinct[~_texts(distinct).str.fullmatch(NO_DATE.pattern).to_numpy(bool)]
    numbers = _numbers(distinct)
    if not is_numeric_dtype(distinct):
        texts = _texts(distinct)
        # 03.2024 is a month, though it reads as a number.
        if len(texts) and texts.str.fullmatch(r"(?:0[1-9]|1[0-2])\.(?:19|20)\d\d").all():
            return None
        if len(texts) > 1 and texts.str.fullmatch(r"(?:19|20)\d\d\.(?:0[1-9]|1[0-2])").all():
            raise Undecided(
                f"{field} has values such as {texts[0]!r}, which could be a month or a fraction "
                "of a year. Say which with --time-format %Y.%m or --time-format year."
            )
        words = texts[np.isnan(numbers)]
        if words.str.match(_ISO).all() and len(words):
            return None
        # One value of each day is enough to tell the order of day and month.
        days = words[~words.str.replace(r" \d\d?:\d\d.*", "", regex=True).duplicated()]
        unsettled = days[np.isnat(_from_text(days, None)[0])]
        order = _order_of(unsettled, field)
        if order or len(unsettled) < len(days) or len(words) == len(texts):
            return order
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers):
        return "number"
    if ((numbers >= YEARS[0]) & (numbers <= YEARS[1])).all():
        return "year"
    dated = np.array([n > 9999 and n % 1 == 0 and bool(read_moment(as_text(n))) for n in numbers])
    # A typo or a no-data marker among dates is refused by row; it makes no numbers of the rest.
    if dated.all() or (dated.mean() > 0.5 and numbers[dated].min() > 1e7):
        return None
    real = numbers[~np.isin(numbers, _NO_DATA)]
    if len(real) > 1 and ((real >= _RECENT_YEAR) & (real <= YEARS[1])).all():
        raise Undecided(
            f"{field} holds {as_text(np.setdiff1d(numbers, real)[0])} among what seem to be years. "
            "Blank it, or confirm with --time-format number."
        )
    sizes = np.abs(numbers)
    for unit, (low, high) in _EPOCH_SIZES.items():
        if low <= np.median(sizes) < high:
            # No-data markers, or seconds among milliseconds, would all land in January 1970.
            if sizes.min() < low / 30:
                raise Undecided(
                    f"{field} holds {as_text(numbers[sizes.argmin()])} among what seem to be "
                    f"{NUMERIC_FORMATS[unit]}. Correct that, or confirm with --time-format {unit}."
                )
            return unit
    near = [text for text in map(as_text, numbers) if resembles_date(text)]
    if 2 * len(near) >= len(numbers) and not _COUNTS.search(field):
        odd = next((t for t in map(as_text, numbers) if not read_moment(t)), near[0])
        raise Undecided(
            f"{field} holds numbers that resemble dates, and {odd} cannot be read as one. Correct "
            "it, or give --time-format: a pattern such as %d%m%Y, or number."
        )
    return "number"


def resembles_date(number: str) -> bool:
    """Whether a number could be a recent year, or a date in any order or with a slip in it.

    >>> [resembles_date(text) for text in ("14082023", "230814", "20231345", "2023226.5", "4711")]
    [True, True, True, True, False]
    """
    return bool(_NEAR_DATE.fullmatch(number))


def _order_of(texts: pd.Series, field: str) -> str | None:
    """The one order of day, month and year that reads every date which any order reads."""
    readings = pd.DataFrame({order: _from_text(texts, order)[0] for order in ORDERS}, texts)
    readings = readings.dropna(how="all")
    if readings.empty:
        return None
    fitting = readings.dropna(axis="columns")
    if fitting.empty:
        read = readings.notna()
        best = read.sum().idxmax()
        odd = read.index[~read[best]][0]
        rival = read.loc[odd].idxmax()
        raise StgeoError(
            f"{field} mixes two orders of day and month: {read.index[~read[rival]][0]!r} and "
            f"{odd!r}. Write its dates one way, best as 2024-05-31."
        )
    differing = fitting.index[fitting.nunique(axis="columns") > 1]
    if len(differing):
        ways = " or ".join(order.replace("_", " ") for order in fitting)
        raise Undecided(
            f"{field} has dates such as {differing[0]!r}, which could be {ways}. Say which with "
            f"--time-format: {', '.join(fitting)}, or a pattern such as %d/%m/%Y."
        )
    return str(fitting.columns[0])


def _texts(distinct: pd.Series) -> pd.Series:
    return pd.Series([as_text(value) for value in distinct.to_numpy(dtype=object)], dtype=str)


def _numbers(distinct: pd.Series) -> np.ndarray:
    if is_numeric_dtype(distinct) and not is_bool_dtype(distinct):
        numbers = distinct.to_numpy(dtype=float, na_value=np.nan)
    else:
        texts = _texts(distinct)
        numbers = np.full(len(texts), np.nan)
        maybe = ~texts.str.match(_ISO).to_numpy(dtype=bool)
        numbers[maybe] = [parse_number(text) for text in texts[maybe]]
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _from_numbers(numbers: np.ndarray, unit: str) -> np.ndarray:
    limit = {"year": 9999, "spreadsheet": 1e7}.get(unit, _CALENDAR[1])
    known = np.abs(numbers) <= limit
    numbers = np.where(known, numbers, 0)
    if unit == "year":
        year = (np.floor(numbers) - 1970).astype(np.int64)
        start, end = np.array([year, year + 1]).astype("M8[Y]").astype("M8[ms]").astype(np.int64)
        ticks = start + numbers % 1 * (end - start)
    elif unit == "spreadsheet":
        ticks = np.round((numbers - _SPREADSHEET_1970) * 86_400) * 1000
    else:
        ticks = numbers * (1000 if unit == "epoch_s" else 1)
    return np.where(known, np.round(ticks).astype(np.int64).astype("M8[ms]"), _NEVER)


def _from_text(texts: pd.Series, spelling: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The times, in UTC where they name a zone and as on the wall elsewhere, and which name one."""
    instants, zoned = np.full(len(texts), _NEVER), np.zeros(len(texts), dtype=bool)
    if "%" not in str(spelling):
        zoned |= texts.str.fullmatch(_ISO_ZONED).to_numpy(dtype=bool)
        for iso in (zoned, texts.str.fullmatch(_ISO).to_numpy(dtype=bool)):
            parsed = pd.to_datetime(texts[iso], format="ISO8601", utc=True, errors="coerce")
            instants[iso] = _milliseconds(parsed)
    rest = np.flatnonzero(np.isnat(instants))
    for row, text in zip(rest, texts.iloc[rest], strict=True):
        if moment := read_moment(text, spelling):
            at, zoned[row] = moment.at, moment.at.tzinfo is not None
            offset = np.timedelta64(at.utcoffset() or 0)
            instants[row] = np.datetime64(at.replace(tzinfo=None)) - offset
    return instants, zoned


def _milliseconds(zoned: pd.Series) -> np.ndarray:
    """In UTC, with the zone dropped."""
    return zoned.array.to_numpy(dtype="M8[ms]")


class Moment(NamedTuple):
    """A time as written, and the finest unit that it states: Y, M, D or ms."""

    at: datetime
    unit: str


def read_moment(text: str, spelling: str | None = None) -> Moment | None:
    """A date, with or without a clock time. One such as 01/02/2024 needs an order or a pattern.

    >>> print(read_moment("Tue, 5th March 2024 at 3:07 pm PST").at)
    2024-03-05 15:07:00-08:00
    >>> print(read_moment("01/02/2024"), read_moment("01/02/2024", "day_first").at)
    None 2024-02-01 00:00:00
    """
    try:
        if spelling and "%" in spelling:
            if text.isdecimal() and re.fullmatch("(?:%[dmyYHMS])+", spelling):
                # As a number, 01082023 has lost its zero.
                text = text.zfill(len(spelling) + 2 * spelling.count("%Y"))
            return Moment(datetime.strptime(text, spelling), "ms")
        text = " ".join(text.upper().removeprefix("'").split())
        if known := PARTIAL.fullmatch(text):
            year, _, month = known.groups()
            return Moment(datetime(int(year), int(month or 1), 1), "M" if month else "Y")
        if ordinal := _ORDINAL.fullmatch(text):
            day = _compact(ordinal[1] + ordinal[2])
            return _spelled(f"{day.at:%Y-%m-%d}T{ordinal[3]}", "") if day and ordinal[3] else day
        if text.isdecimal() and len(text) != 4:
            return _compact(text)
        return _spelled(text, ORDERS.get(spelling or "", "")) if len(text) <= _LONGEST else None
    except (ValueError, ArithmeticError, LookupError, re.error):
        return None


@lru_cache(maxsize=4096)
def read_any_moment(text: str) -> Moment | None:
    """For telling dates from other text, where it does not matter which date is meant."""
    return read_moment(text, "day_first") or read_moment(text, "month_first")


def _compact(digits: str) -> Moment | None:
    pattern = _COMPACT[len(digits)]
    at = datetime.strptime(digits, pattern)
    first, last = YEARS if pattern == "%Y%m%d" else _COMPACT_YEARS
    sound = first <= at.year <= last and at.strftime(pattern) == digits
    return Moment(at, {6: "M", 7: "D", 8: "D"}.get(len(digits), "ms")) if sound else None


class _Posix(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """Two digits mean 1969 to 2068, whatever today's date."""
        return year if century_specified or year > 99 else 1969 + (year - 69) % 100


_PARSER = parser.parser(_Posix())


def _spelled(text: str, order: str) -> Moment | None:
    for pattern, plain in _RESPELLINGS.items():
        text = re.sub(pattern, plain, text)  # type: ignore[call-overload]
    if not (numeric := _NUMERIC_DAY.search(text)):
        return _by_dateutil(text, order == "ymd")
    # Whatever order it is told, dateutil swaps a day and month that do not fit: it gets the clock.
    year, month, day = (numeric[order.index(part) + 1] for part in "ymd")
    start = datetime(_PARSER.info.convertyear(int(year), len(year) > 2), int(month), int(day))
    clock = _by_dateutil(text.replace(numeric[0], "2000-01-01"), False)
    return clock and Moment(clock.at + (start - datetime(2000, 1, 1)), clock.unit)


@lru_cache(maxsize=2**17)
def _by_dateutil(text: str, year_first: bool) -> Moment | None:
    if not _PLAUSIBLE.match(text):
        return None
    text, midnight = re.subn(r"(?<=[ T])24(?=:00)", "00", text)
    text, leap_second = re.subn(r"(?<=:59:)60", "59", text)
    # It fills in what the text leaves out, which shows as a difference between two defaults.
    parse = partial(_PARSER.parse, text, tzinfos=_zone, yearfirst=year_first)
    at = parse(datetime(2000, 1, 1))
    is_open = at.year == 2000 or 1 in (at.month, at.day) or not at.hour
    other = parse(datetime(2004, 3, 3, 3)) if is_open else at
    stated = [a == b for a, b in zip(at.timetuple()[:4], other.timetuple()[:4], strict=True)]
    if not stated[0] or stated != sorted(stated, reverse=True):
        return None
    return Moment(at + timedelta(midnight, leap_second), ("Y", "M", "D", "ms")[sum(stated) - 1])


def _zone(name: str | None, seconds: int | None) -> tz.tzoffset | None:
    if name is None and seconds is None:
        return None
    return tz.tzoffset(name, 3600 * _ZONES[str(name)] if seconds is None else seconds)

"""Dates and numbers as people and spreadsheets write them, one value at a time."""

import re
from datetime import UTC, date, datetime, timedelta, timezone
from typing import NamedTuple

# Where day, month and year stand in a date such as 01/02/03.
ORDERS = {"day_first": "dmy", "month_first": "mdy", "year_first": "ymd"}
# A bare number in this range is a year.
YEARS = (1000, 2200)

MONTHS = (
    "january", "february", "march", "april", "may", "june", "july",
    "august", "september", "october", "november", "december",
)  # fmt: skip
# Hours east of UTC. Names with several meanings (CST, IST, BST) are left unread.
_ZONES = {
    "z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3,
    "jst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13, "hst": -10, "akst": -9, "akdt": -8,
    "pst": -8, "pdt": -7, "mst": -7, "mdt": -6, "cdt": -5, "est": -5, "edt": -4,
}  # fmt: skip
# Digits run together, by their count. Years start at 1850 so that epoch times do not fit.
_COMPACT = {6: "%Y%m", 7: "%Y%j", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_COMPACT_YEARS = (1850, 2100)
# Two-digit years from here on are in the 1900s, as in POSIX.
_CENTURY_PIVOT = 69
# No date is longer, and notes and WKT can be far longer.
_LONGEST = 80

_ZONE = rf"""\s*(?P<zone>{"|".join(_ZONES)})?
    \s*(?:(?P<sign>[+-])(?P<east>\d\d?):?(?P<east_minutes>\d\d)?)?"""
# 14:05, 14h05, 2 pm, and 14.05 after a space; then 1405 where it follows a date.
_MARKED_CLOCK = r"""(?:^|(?<=\d)[t_]|\s) (?P<hour>\d\d?)
    (?=[:h]\d | \s*[ap]\.?m | (?<=\s\d\d)\.\d\d(?!\.?\d{4}) | (?<=\s\d)\.\d\d(?!\.?\d{4}))
    (?:[:h.](?P<minute>\d\d))? (?:[:.](?P<second>\d\d(?:[.,]\d+)?))?
    (?:\s*(?P<half>[ap])\.?m\.?)?"""
_RUN_ON_CLOCK = r"""(?:(?<=\d)t | (?<=\d{8})[\s_-] | (?<=\d[-/]\d\d)\s(?=\d{4}))
    (?P<hour>\d\d) (?P<minute>\d\d)? (?P<second>\d\d(?:\.\d+)?)? (?P<half>)"""
_CLOCKS = [re.compile(rf"(?x){each}{_ZONE}(?=$|\s)") for each in (_MARKED_CLOCK, _RUN_ON_CLOCK)]
_FILLER = re.compile(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\b(?:of|at)\b|^'"
    r"|(?<=^\d{4}):|(?<=^\d{4}:\d\d):"  # cameras write 2024:03:25
)
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?")
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([,.' ])\d{3}(?:\2\d{3})*)((?!\2)[.,]\d+)?")


class Moment(NamedTuple):
    """A time as written, and the finest unit that it states: Y, M, D or ms."""

    at: datetime
    unit: str


def read_number(text: str) -> float:
    """A number with a decimal point or comma; NaN for anything else, and for the unclear 1,234.

    >>> [read_number(text) for text in ("2016,5", "1 736 471 392", "1,234", "LIA")]
    [2016.5, 1736471392.0, nan, nan]
    """
    text = " ".join(text.lower().replace("\N{MINUS SIGN}", "-").split())
    if grouped := _GROUPED.fullmatch(text):
        whole, mark, decimals = grouped.groups("")
        if decimals or whole.count(mark) > 1 or mark in "' ":
            text = whole.replace(mark, "") + decimals
        elif mark == ",":
            return float("nan")
    return float(text.replace(",", ".") if _NUMBER.fullmatch(text) else "nan")


def read_moment(text: str, order: str | None = None) -> Moment | None:
    """A date, with or without a clock time. One such as 01/02/2024 needs an `order`.

    >>> print(read_moment("Tue, 5th March 2024 at 3:07 pm PST").at)
    2024-03-05 23:07:00+00:00
    >>> print(read_moment("01/02/2024"), read_moment("01/02/2024", "day_first").at)
    None 2024-02-01 00:00:00
    """
    if len(text) > _LONGEST:
        return None
    text = " ".join(_FILLER.sub(" ", text.lower()).split())
    try:
        if text.isdecimal() and len(text) in _COMPACT:
            return _compact(text)
        for clock in filter(None, (pattern.search(text) for pattern in _CLOCKS)):
            day = _day(f"{text[: clock.start()]} {text[clock.end() :]}", order)
            return Moment(_at_clock(day.at, clock), "ms") if day.unit == "D" else None
        return _day(text, order)
    except (ValueError, OverflowError):
        return None


def read_any_moment(text: str) -> Moment | None:
    """For telling dates from other text, where it does not matter which date is meant."""
    return read_moment(text, "day_first") or read_moment(text, "month_first")


def _compact(digits: str) -> Moment:
    pattern = _COMPACT[len(digits)]
    at = datetime.strptime(digits, pattern)
    first, last = YEARS if pattern == "%Y%m%d" else _COMPACT_YEARS
    if not first <= at.year <= last or at.strftime(pattern) != digits:
        raise ValueError(digits)
    return Moment(at, {6: "M", 7: "D", 8: "D"}.get(len(digits), "ms"))


def _day(text: str, order: str | None) -> Moment:
    words = re.findall(r"\d+|[^\W\d_]+|[^\s\w/.,-]", text)
    numbers = [word for word in words if word.isdecimal()]
    months = [_month(word) for word in words if not word.isdecimal()]
    sizes = "".join("y" if len(n) == 4 else "n" if len(n) <= 2 else "?" for n in numbers)
    if not months and len(numbers) == 1 and len(numbers[0]) == 8:
        return _compact(numbers[0])
    if len(months) == 1:
        roles = {
            "y": "y",
            "ny": "dy",
            "yn": "yd",
            "nn": "yd" if order == "year_first" else "dy",
        }.get(sizes)
    elif sizes == "nnn" or (sizes == "nny" and order != "year_first"):
        roles = ORDERS.get(order or "")
    else:
        roles = {"y": "y", "yn": "ym", "ny": "my", "ynn": "ymd"}.get(sizes)
    if roles is None or len(months) > ("m" not in roles):
        raise ValueError(text)
    part = dict(zip(roles, map(int, numbers), strict=True)) | dict(zip("m", months, strict=False))
    if "y" not in sizes:
        part["y"] += 1900 if part["y"] >= _CENTURY_PIVOT else 2000
    unit = "D" if "d" in part else "M" if "m" in part else "Y"
    return Moment(datetime(part["y"], part.get("m", 1), part.get("d", 1)), unit)


def _month(word: str) -> int:
    for number, name in enumerate(MONTHS, start=1):
        if len(word) >= 3 and name.startswith(word):
            return number
    raise ValueError(word)


def _at_clock(day: datetime, clock: re.Match[str]) -> datetime:
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    second = float((clock["second"] or "0").replace(",", "."))
    if (
        minute > 59
        or second >= 61
        or (hour, minute, second) > (12 if clock["half"] else 24, 59, 61)
    ):
        raise ValueError(clock[0])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    at = day + timedelta(hours=hour, minutes=minute, seconds=second)
    if clock["sign"]:
        east = timedelta(hours=int(clock["east"]), minutes=int(clock["east_minutes"] or 0))
        return at.replace(tzinfo=timezone(east if clock["sign"] == "+" else -east))
    if clock["zone"]:
        return (at - timedelta(hours=_ZONES[clock["zone"]])).replace(tzinfo=UTC)
    return at


def spelt(value: object) -> str:
    """Any cell as text, with whole numbers whole.

    >>> spelt(2005.0), spelt(date(2024, 3, 5)), spelt(" a ")
    ('2005', '2024-03-05', 'a')
    """
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()

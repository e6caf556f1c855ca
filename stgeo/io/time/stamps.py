"""Finds the time stamps in a name: years, months and days, with or without a time of day."""

import re
from datetime import datetime
from typing import NamedTuple

from dateutil.parser import parserinfo

from .moments import YEARS, read_any_moment

_MONTH_NAME = "(?:" + "|".join(name.lower() for names in parserinfo.MONTHS for name in names) + ")"
_CLOCK_IN_NAME = (
    r",? \d\d?(?::[0-5]\d){0,2} ?[ap]m\b| \d:[0-5]\d"
    # Satellites mark the start of a scan with s or t, and may add tenths of a second, or finer.
    r"|(?:[-_.]?[st])?[0-2]\d(?:[0-5]\d){2}(?:\d|\d{3}|\d{6})?"
    r"|[t_. -]?[0-2]\d(?:[0-5]\d){1,2}|[t_ ]\d\d(?:[-_:h.][0-5]\d){1,2}|t\d\d|[-_.]t?[0-2]\dz"
)
_DAY_FIRST = r"\d\d?[-_./]\d\d?[-_./](?:19|20)\d\d"
# The start of a second date must not be taken for the clock or the month of the first.
_NEXT_DATE = rf"[-_. ](?:(?:19|20)\d\d[-_.][01]\d[-_.][0-3]\d|{_DAY_FIRST})(?!\d)"
# From the most telling to the least, so that 2016-05-24 is never taken for the year 2016. They
# are left to `re` to compile, which is slow, since many runs never look into a name.
_SHAPES = [
    rf"(?<!\d)(?P<day>{day})(?:(?!{_NEXT_DATE})(?P<clock>{_CLOCK_IN_NAME if clock else ''}))?(?!\d)"
    for day, clock in (
        (f"{_DAY_FIRST}(?={_NEXT_DATE})", False),
        (r"\d{4}[-_./]\d\d?[-_./]\d\d?|\d{8}", True),
        (rf"\d\d?[-_./]\d\d?[-_./]\d{{4}}|\d\d?[-_ /]?{_MONTH_NAME}[-_ /]?\d{{4}}", True),
        (
            rf"\d{{4}}[-_ /]?{_MONTH_NAME}[-_ /]?\d\d?|{_MONTH_NAME}[-_ /]?\d\d?[-_ ,/]+\d{{4}}",
            True,
        ),
        (r"\d\d?/\d\d?/\d\d(?!/\d)", True),
        (r"\d{10}", False),
        (r"\d{7}|\d{4}[-_.]\d{3}", True),
        (
            rf"\d{{4}}[-_.]\d\d?|\d{{6}}|{_MONTH_NAME}[-_ ]?\d{{4}}|\d{{4}}[-_ /]?{_MONTH_NAME}",
            False,
        ),
        (r"\d{4}", False),
    )
]
# These are either YYYYMMDDHHMMSS, or a year and its day, a clock and a tenth of a second.
FOURTEEN_DIGITS = re.compile(r"(?<!\d)\d{14}(?!\d)")


class Stamp(NamedTuple):
    """A time in a name."""

    text: str  # in a spelling that the time reader knows
    at: datetime  # 01/02/2024 is taken day first here, and decided only when it is read
    unit: str  # the finest that it states: Y, M, D or ms
    start: int  # its place in the name
    end: int

    @property
    def has_day(self) -> bool:
        return self.unit in ("D", "ms")


def stamps_in(name: str, by_day_of_year: bool = False) -> list[Stamp]:
    """The stamps in a name, from left to right. `by_day_of_year` says how to read 14 digits.

    >>> [stamp.text for stamp in stamps_in("nlcd_2019_A2020225.1805_20210604")]
    ['2019', '2020-08-12 18:05', '2021-06-04']
    """
    stamps = []

    def take(match: re.Match[str]) -> str:
        is_other = by_day_of_year and len(match["day"]) == 8 and FOURTEEN_DIGITS.fullmatch(match[0])
        if is_other or not (stamp := _stamp(match)):
            return match[0]
        stamps.append(stamp)
        return "#" * len(match[0])

    # Only ASCII is lowered, since other letters may change their length.
    rest = re.sub("[A-Z]+", lambda letters: letters[0].lower(), name)
    for shape in _SHAPES:
        rest = re.sub(shape, take, rest)
    return sorted(stamps, key=lambda stamp: stamp.start)


def _stamp(match: re.Match[str]) -> Stamp | None:
    """The stamp in a match of one of the shapes, if it is a date at all."""
    text = re.sub(r"^(\d{4})[-.](\d{3})$", r"\1\2", match["day"].replace("_", "-"))
    moment = read_any_moment(text)
    if moment is None or not YEARS[0] <= moment.at.year <= YEARS[1]:
        return None
    if text.isdecimal() and moment.unit != "Y":
        text = moment.at.isoformat()[: {"M": 7, "D": 10}.get(moment.unit)]
    clock = (match["clock"] or "").strip(", ")
    if clock and not re.fullmatch(r"\d:.*|.*m", clock):
        clock = ":".join(re.findall("..", re.sub(r"\D", "", clock).ljust(4, "0")[:6]))
    if clock and (timed := read_any_moment(f"{text} {clock}")):
        text, moment = f"{text} {clock}", timed
    return Stamp(text, moment.at, moment.unit, *match.span())


def without_time(name: str) -> str:
    """A name without its days, or else its month or year: what tells one date's objects apart.

    >>> without_time("KOG_20170515_iceberg01"), without_time("lake7_20200812_20200919_v2")
    ('KOG_iceberg01', 'lake7_v2')
    """
    stamps, rest = stamps_in(name), name
    for stamp in reversed([each for each in stamps if each.has_day] or finest(stamps)[:1]):
        rest = rest[: stamp.start] + rest[stamp.end :].lstrip("_-./ ")
    return (rest.strip("_-./ ") or name) if stamps else name


def finest(coarse: list[Stamp]) -> list[Stamp]:
    """The months among stamps that have no day, or else the years."""
    return [stamp for stamp in coarse if stamp.unit == "M"] or coarse

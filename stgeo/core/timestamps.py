"""A result's times, which are dates in UTC or plain numbers, as floats and as text."""

from typing import Any

import numpy as np
import pandas as pd

MS_PER_DAY = 86_400_000


def ticks_of(times: Any) -> np.ndarray:
    """Milliseconds since 1970, which a float holds exactly; or the plain numbers themselves."""
    times = times if hasattr(times, "to_numpy") else pd.Series(times)
    if times.dtype.kind != "M":
        return times.to_numpy(float)
    return times.to_numpy("datetime64[ms]").astype(np.int64).astype(float)


def span_of(times: pd.Series) -> pd.Series:
    """The first and the last of these times, if there are any."""
    ticks = ticks_of(times)
    return times.take([ticks.argmin(), ticks.argmax()]) if len(times) else times


def times_of(ticks: np.ndarray, dated: bool) -> pd.Series:
    if not dated:
        return pd.Series(ticks)
    return pd.Series(ticks.astype(np.int64).astype("datetime64[ms]")).dt.tz_localize("UTC")


def times_like(ticks: np.ndarray, times: pd.Series) -> pd.Series:
    """The ticks as times of the same type as these."""
    return times_of(ticks, times.dtype.kind == "M").astype(times.dtype)


def format_tick(tick: float, dated: bool, *, clock: bool = True) -> str:
    """With the time of day in UTC, if that is wanted and is not midnight.

    >>> format_tick(90e6, True), format_tick(90e6, True, clock=False), format_tick(2016.125, False)
    ('1970-01-02 01:00', '1970-01-02', '2016.125')
    """
    if not dated:
        return f"{tick:.12g}"
    text = np.datetime_as_string(np.datetime64(int(tick), "ms"), "m" if clock else "D")
    return str(text).removesuffix("T00:00").replace("T", " ")


def format_time(time: Any) -> str:
    """A time for a sentence.

    >>> format_time(pd.Timestamp("2024-05-31 14:00Z")), format_time(pd.Timestamp("2024-05-31"))
    ('2024-05-31 14:00 UTC', '2024-05-31')
    """
    if not isinstance(time, pd.Timestamp):
        return format_tick(time, False)
    text = format_tick(time.asm8.astype("datetime64[ms]").astype(np.int64), True)
    return f"{text} UTC" if " " in text else text


def format_ends(start: Any, end: Any) -> tuple[str, str]:
    """Both ends of a period, to the same precision and with nothing said twice.

    >>> format_ends(pd.Timestamp("2024-05-31"), pd.Timestamp("2024-05-31 14:00"))
    ('2024-05-31 00:00', '14:00 UTC')
    """
    ends = format_time(start), format_time(end)
    if not any(each.endswith("UTC") for each in ends):
        return ends
    (first_day, first_clock), (last_day, last_clock) = (
        [*each.split(), "00:00"][:2] for each in ends
    )
    last = last_clock if first_day == last_day else f"{last_day} {last_clock}"
    return f"{first_day} {first_clock}", f"{last} UTC"


def format_period(start: Any, end: Any) -> str:
    return "from {} to {}".format(*format_ends(start, end))

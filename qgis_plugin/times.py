"""A result's times as plain numbers: milliseconds since 1970, unless they were numbers already."""

import numpy as np
import pandas as pd

DAY = 86_400_000


def as_numbers(times: pd.Series) -> np.ndarray:
    if times.dtype.kind == "M":
        return times.to_numpy("datetime64[ms]").astype(np.int64).astype(float)
    return times.to_numpy(dtype=float)


def spelt(time: float, dated: bool, *, clock: bool = True) -> str:
    """A time in UTC, with its time of day if that is wanted and is not midnight."""
    if not dated:
        return f"{time:.6g}"
    unit = "m" if clock and time % DAY else "D"
    return str(np.datetime64(int(time), "ms").astype(f"datetime64[{unit}]")).replace("T", " ")


def period(outlines: pd.DataFrame) -> tuple[float, float, float]:
    """When the outlines begin and end, and how long one typically stands."""
    start, end = as_numbers(outlines["t_start"]), as_numbers(outlines["t_end"])
    return start.min(), end.max(), float(np.median(end - start))

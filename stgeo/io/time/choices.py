"""The fields that could be the time, described so that a user can choose."""

from typing import Any, NamedTuple

import pandas as pd

from ...options import ReadOptions
from .columns import time_candidates
from .sources import distinct_times, tried_times


class TimeChoice(NamedTuple):
    field: str  # or several, with commas between
    dates: int
    first: Any  # null, if the field cannot be read without a format
    last: Any
    is_rival: bool  # it gives a result of its own; of two or more such, reading asks which


def time_choices(fields: pd.DataFrame) -> list[TimeChoice]:
    """The rivals first, in the order in which reading lists them.

    >>> table = pd.DataFrame({"year": [1990, 1990, 2020], "frame": [1, 2, 3], "note": "none"})
    >>> [(each.field, each.dates, each.is_rival) for each in time_choices(table)]
    [('frame', 3, True), ('year', 2, True)]
    """
    options, candidates = ReadOptions(), time_candidates(fields)
    rivals = {values.name: values for values in distinct_times(candidates, options)}
    choices = []
    for name, values in (rivals | {values.name: values for values in candidates}).items():
        times = tried_times(values, options)
        first, last = (None, None) if times is None else (times.min(), times.max())
        choices.append(TimeChoice(str(name), values.nunique(), first, last, name in rivals))
    return choices

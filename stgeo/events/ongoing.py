"""Which events may still be going on at the data's last date."""

import numpy as np

from ..core.arrays import largest
from ..core.groups import bounds, running_sums
from .channels import REACHED_SHARE, object_starts
from .quantities import EVENT_TYPES, QUANTITIES
from .rules import Rulebook

# However long the usual step is, a date is not near the last if this share of the record is left.
RECORD_LEFT = 0.15


def is_recent(age: np.ndarray, shortest_rest: np.ndarray, record: float) -> np.ndarray:
    """Whether what was last seen `age` before the data's last date reaches that date, or nearly.

    It does until as much time has passed as would be told as rest. `record` is the time from the
    data's first date to its last.

    >>> is_recent(np.array([0, 2, 4, 20]), np.array([3, 3, 3, 60]), 100)
    array([ True,  True, False, False])
    """
    return (age <= 0) | (age < REACHED_SHARE * np.minimum(shortest_rest, RECORD_LEFT * record))


def may_resume(
    book: Rulebook, first: np.ndarray, last: np.ndarray, types: np.ndarray
) -> np.ndarray:
    """Which events the default rules would still carry on, were the next step to go their way.

    The events run from the steps `first` to `last`, and their `types` are numbers. One is over once
    its pause is as long as a rest, or another event of its quantity has begun. A step whose change
    is unknown is no pause.
    """
    opens, resumes = object_starts(book.steps), np.zeros(len(types), bool)
    owner, ends = np.cumsum(opens)[last] - 1, bounds(opens)[1]
    final = ends[owner]
    shortest = book.shortest["immutability"][np.minimum(last + 1, final)]
    for key, channels in book.channels.items():
        own = np.flatnonzero(np.isin(types, [*map(EVENT_TYPES.index, QUANTITIES[key].types)]))
        clock = running_sums(np.where(np.isnan(channels[0].own.change), 0, book.duration), opens)
        is_short = clock[final[own]] - clock[last[own]] < REACHED_SHARE * shortest[own]
        resumes[own] = is_short & (
            largest(first[own], owner[own], len(ends))[owner[own]] <= last[own]
        )
    return resumes

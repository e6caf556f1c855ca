"""GDAL tells of what it mends or cuts short by Python's warnings."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

# The warning filters are the whole process's. Two threads that set and restore them out of turn
# leave one's setting behind for good.
WARNING_FILTERS = threading.RLock()


@contextmanager
def caught_warnings() -> Iterator[list[warnings.WarningMessage]]:
    """The warnings of the block, which are neither shown nor raised."""
    with WARNING_FILTERS, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield caught

"""Cuts rows of work into chunks, so that memory stays bounded and threads can share the work."""

from itertools import pairwise
from math import ceil

import numpy as np

# A chunk is large enough to spread NumPy's cost per call, and small enough to cancel at once.
CHUNK_ROWS = 512
CHUNK_VERTICES = 200_000
# Plain arithmetic on vertices is up to twice as quick while its arrays stay in the processor's
# cache, which they do for about this many.
CACHED_VERTICES = 40_000
# Texts are made this many at a time, since Python's strings take far more room than a column's.
TEXT_ROWS = 2**15


def chunks(
    sizes: np.ndarray | int, rows: float = CHUNK_ROWS, total: float = CHUNK_VERTICES
) -> list[slice]:
    """Cut consecutive rows into chunks of about equal work, the same for any number of workers.

    Parameters
    ----------
    sizes
        The size of each row, such as its vertices; or the number of rows, if only that matters.
    rows
        The most rows in a chunk. `np.inf` sets no limit.
    total
        About the most that a chunk's sizes add up to. Its last row may take it over.

    Returns
    -------
    list of slice
        No rows make one empty chunk, so that an empty result still has its columns.

    Examples
    --------
    >>> chunks(4, rows=3)
    [slice(0, 2, None), slice(2, 4, None)]
    >>> chunks(np.array([9, 1, 4, 4]), total=10)
    [slice(0, 1, None), slice(1, 4, None)]
    """
    if isinstance(sizes, int):
        count = max(ceil(sizes / rows), 1)
        return [slice(sizes * each // count, sizes * (each + 1) // count) for each in range(count)]
    # A row's load is the share of a chunk that it fills.
    load = np.maximum(np.divide(sizes, total), 1 / rows)
    # Loads are stretched to fill a whole number of chunks, so that the last is no shorter.
    if (whole := load.sum()) > 1:
        load *= np.ceil(whole - 1e-9) / whole
    chunk = np.floor(np.cumsum(load) - load + 1e-9)
    edges = [0, *(np.flatnonzero(np.diff(chunk)) + 1).tolist(), len(load)]
    return [slice(start, stop) for start, stop in pairwise(edges)]

"""Nearest neighbours among a few hundred points, for many such sets at once.

A table of squared distances is one matrix product in single precision, which beats any tree at
this size. Points are complex numbers, of about unit size.
"""

from collections.abc import Iterator

import numpy as np

from ..core.products import product

# Distances held at once, so that they stay in the processor's cache.
CACHED_DISTANCES = 100_000
# Covers the rounding of squared distances between points within a unit of the origin.
SQUARED_ROUNDING = 1e-6


class Sites:
    """Sets of points, as (sets, count), that are prepared for many searches of the nearest.

    Of |p - q| ** 2 = |p| ** 2 - 2 p . q + |q| ** 2, only the last two terms choose among the q.
    """

    def __init__(self, points: np.ndarray) -> None:
        self._terms = terms = _terms(points, 3)
        terms[:, 2] = (terms[:, 0] ** 2 + terms[:, 1] ** 2) / -2

    def nearest(self, points: np.ndarray, sets: np.ndarray | slice = slice(None)) -> np.ndarray:
        """For each of `points[i]`, the index of the nearest site in the set `sets[i]`."""
        found = np.empty(points.shape, np.intp)
        for some, table in _tables(_terms(points, 3), self._terms[sets]):
            table.argmax(axis=2, out=found[some])
        return found


def nearest_index(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each of `points[i]`, the index of the nearest of `others[i]`.

    >>> nearest_index(np.array([[0.9 + 0j, 0.2j]]), np.array([[0j, 1 + 0j]]))
    array([[1, 0]])
    """
    return Sites(others).nearest(points)


def meeting_discs(
    centres: np.ndarray, radii: np.ndarray, others: np.ndarray, their_radii: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which discs of `centres[i]` touch which of `others[i]`, as flat indices into both.

    >>> meeting_discs(np.array([[0j, 5j]]), np.ones((1, 2)), np.array([[4j]]), np.ones((1, 1)))
    (array([1]), array([0]))
    """
    # Discs meet where |p - q| ** 2 - (r + s) ** 2 is 0 or less, which expands to five products.
    left, right = _terms(centres, 5), _terms(others, 5)
    left[:, 2], right[:, 2] = radii, their_radii
    left[:, 3], right[:, 4] = (t[:, 0] ** 2 + t[:, 1] ** 2 - t[:, 2] ** 2 for t in (left, right))
    left[:, :3] *= -2
    count, width = centres.shape[1], others.shape[1]
    cells = [
        np.flatnonzero(table <= SQUARED_ROUNDING) + sets.start * count * width
        for sets, table in _tables(left, right)
    ]
    disc, column = np.divmod(np.concatenate(cells), width)
    return disc, disc // count * width + column


def _terms(points: np.ndarray, count: int) -> np.ndarray:
    """An array of (sets, count, points), whose terms are x, y and then ones."""
    terms = np.empty((len(points), count, points.shape[1]), np.float32)
    terms[:, 0], terms[:, 1], terms[:, 2:] = points.real, points.imag, 1
    return terms


def _tables(left: np.ndarray, right: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """The sums of products of these terms, a few sets at a time, with a row for each `left` point.

    Yields the slice of sets and their table, which the next one overwrites.
    """
    left, shape = left.swapaxes(1, 2), (left.shape[2], right.shape[2])
    batch = max(1, CACHED_DISTANCES // (shape[0] * shape[1]))
    table = np.empty((min(batch, len(left)), *shape), np.float32)
    for start in range(0, len(left), batch):
        sets = slice(start, start + batch)
        yield sets, product(left[sets], right[sets], table[: len(left) - start])

"""The base of the values that travel between stages: typed, immutable, an entry for each row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

A = TypeVar("A", bound="Arrays")


@dataclass(frozen=True)
class Arrays:
    """Arrays of one length, which are cut, joined and saved together.

    >>> @dataclass(frozen=True)
    ... class Hops(Arrays):
    ...     shift: np.ndarray
    >>> Hops(np.array([1 + 2j, 3j]))[:1].to_frame()
       shift.real  shift.imag
    0         1.0         2.0
    """

    def __post_init__(self) -> None:
        for values in self._arrays().values():
            if isinstance(values, np.ndarray) and values.dtype != object:
                values.flags.writeable = False

    def _arrays(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __len__(self) -> int:
        return len(getattr(self, next(iter(self.__dataclass_fields__))))

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(**{name: values[rows] for name, values in self._arrays().items()})

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        return cls(**{f.name: _joined([getattr(p, f.name) for p in parts]) for f in fields(cls)})

    def with_rows(self, rows: np.ndarray, others: Self) -> Self:
        """A copy that has the `others` in these rows."""
        changed = {name: values.copy() for name, values in self._arrays().items()}
        for name, values in changed.items():
            values[rows] = getattr(others, name)
        return type(self)(**changed)

    def to_frame(self) -> pd.DataFrame:
        columns: dict[str, Any] = {}
        for name, values in self._arrays().items():
            parts = (".real", ".imag") if values.dtype.kind == "c" else ("",)
            columns |= {name + part: getattr(values, part[1:], values) for part in parts}
        return pd.DataFrame(columns, copy=False)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Self:
        def column(name: str) -> Any:
            if name not in frame:
                return (frame[f"{name}.real"] + 1j * frame[f"{name}.imag"]).to_numpy()
            is_plain = isinstance(frame[name].dtype, np.dtype)
            return frame[name].to_numpy() if is_plain else frame[name].array

        return cls(**{field.name: column(field.name) for field in fields(cls)})


def collected(parts: Iterable[A], count: int) -> A:
    """Join parts that have `count` rows in all. Unlike `concat`, it holds one part at a time."""
    whole: dict[str, Any] = {}
    start = 0
    for part in parts:
        for name, values in vars(part).items():
            if not isinstance(values, np.ndarray):
                whole.setdefault(name, []).append(values)
                continue
            if name not in whole:
                whole[name] = np.empty((count, *values.shape[1:]), values.dtype)
            np.copyto(whole[name][start : start + len(part)], values, "safe")
        start += len(part)
    return type(part)(**{n: _joined(v) if isinstance(v, list) else v for n, v in whole.items()})


def rows_from(first: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The indices of `counts[i]` consecutive rows from each `first[i]`, end to end.

    >>> rows_from(np.array([3, 10]), np.array([2, 3]))
    array([ 3,  4, 10, 11, 12])
    """
    return np.arange(counts.sum()) + np.repeat(first - (np.cumsum(counts) - counts), counts)


def ranges(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For groups of these sizes, each member's group and its place in it.

    >>> ranges(np.array([2, 0, 1]))
    (array([0, 0, 2]), array([0, 1, 0]))
    """
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - (np.cumsum(counts) - counts)[group]


def groups(labels: np.ndarray) -> list[np.ndarray]:
    """The rows of each label that occurs, from the lowest label up.

    >>> groups(np.array([7, 2, 7]))
    [array([1]), array([0, 2])]
    """
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []


def first_of_each(values: np.ndarray) -> np.ndarray:
    """For each value, the row at which it first occurs.

    >>> first_of_each(np.array([7, 2, 7, 2, 5]))
    array([0, 1, 0, 1, 4])
    """
    # The values are numbered in the order in which they first occur.
    number = pd.factorize(values, use_na_sentinel=False)[0]
    return np.flatnonzero(np.diff(np.maximum.accumulate(number), prepend=-1))[number]


def reduced(by: np.ufunc, values: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Reduce the values from each of `first` to its `last`, inclusive. The runs may overlap."""
    return by.reduceat(np.append(values, 0), np.column_stack([first, last + 1]).ravel())[::2]


summed = partial(reduced, np.add)


def largest(values: np.ndarray, group: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` groups, its largest value or 0."""
    found = np.zeros(count)
    np.maximum.at(found, group, values)
    return found


def medians(
    values: np.ndarray, group: np.ndarray, count: int = 0, lower: bool = False
) -> np.ndarray:
    """For each group, of which there are at least `count`, the median of its numbers or NaN.

    Of an even number it is the mean of the middle two, or else the `lower` of them.

    >>> medians(np.array([4, 1, np.nan, 7]), np.array([0, 0, 2, 2])).tolist()
    [2.5, nan, 7.0]
    """
    counts = np.bincount(group, minlength=count)
    known = np.bincount(group[~np.isnan(values)], minlength=len(counts))
    ordered = np.append(values[np.lexsort((values, group))], np.nan)
    middle = counts.cumsum() - counts + np.array([known - 1, known]) // 2
    low, high = ordered[np.where(known, middle, -1)]
    return low if lower else (low + high) / 2


def highest(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The first row with the largest value of each group. No value is negative.

    >>> highest(np.array([1.0, 5.0, 2.0, 2.0]), np.array([0, 0, 3, 3]))
    array([1, 2])
    """
    top = np.flatnonzero(values == largest(values, group, group.max(initial=0) + 1)[group])
    return top[np.unique(group[top], return_index=True)[1]]


def nearby(series: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows up to `reach` before and after each row, and a mask of those in the same series."""
    wanted = np.arange(len(series))[:, None] + np.arange(-reach, reach + 1)
    near = np.clip(wanted, 0, max(len(series) - 1, 0))
    return near, (near == wanted) & (series[near] == series[:, None])


def components(count: int, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """A number for each of `count` items, shared by all that links from `one` to `other` connect.

    >>> components(4, np.array([0, 3]), np.array([3, 2])).tolist()
    [0, 1, 0, 0]
    """
    # Imported late, since most runs never need SciPy's graphs, which are slow to load.
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    links = coo_matrix((np.ones(len(one)), (one, other)), shape=(count, count))
    return connected_components(links, directed=False)[1]


def _joined(parts: list[Any]) -> Any:
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts)
    return parts[0] if len(parts) == 1 else pd.concat(map(pd.Series, parts)).array

"""Slow work that an earlier run did already, found again by a digest of all that went into it.

So an update is simply a run on all the outlines, and cannot differ from a fresh one: whatever a
late, corrected or edited outline touches has another digest, and is worked out anew.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import shapely

from .arrays import Arrays

A = TypeVar("A", bound=Arrays)


class Done(NamedTuple, Generic[A]):
    """Rows of work, and the digest of each one's inputs."""

    keys: np.ndarray
    values: A


class Memo:
    """The work of one run, by name. `setting` says in words what all of it depends on."""

    def __init__(self, setting: str = "", saved: Mapping[str, Done] | None = None) -> None:
        self.setting = setting
        self._earlier: Mapping[str, Done] = saved or {}
        self._done = defaultdict(list, {name: [each] for name, each in self._earlier.items()})
        self._shapes = _Shapes()

    def next(self, setting: str) -> "Memo":
        """For a later run, which draws on this one and keeps only what it uses."""
        later = Memo(setting)
        later._earlier = self.done()
        return later

    def done(self) -> dict[str, Done]:
        return {name: _joined(parts) for name, parts in self._done.items()}

    def recall(
        self,
        name: str,
        inputs: Sequence[Any],
        work: Callable[[np.ndarray], A],
        labelled: Callable[[A], A] = lambda values: values,
    ) -> A:
        """`work(rows)` for all rows of the `inputs`, of which only the new ones are worked out.

        An input is an array of numbers or of geometries, `Arrays` of such, or a list of bytes.
        `labelled` adds to the whole what does not depend on the inputs, such as ids.
        """
        keys = self._keys(inputs)
        earlier = self._earlier.get(name)
        if earlier is None or not len(earlier.keys):
            values = work(np.arange(len(keys)))
        else:
            distinct, first = np.unique(earlier.keys, return_index=True)
            place = np.minimum(np.searchsorted(distinct, keys), len(distinct) - 1)
            is_known, values = distinct[place] == keys, earlier.values[first[place]]
            if len(new := np.flatnonzero(~is_known)):
                rows = np.where(
                    is_known, np.arange(len(keys)), len(keys) + np.cumsum(~is_known) - 1
                )
                values = type(values).concat([values, work(new)])[rows]
        values = labelled(values)
        self._done[name].append(Done(keys, values))
        return values

    def _keys(self, inputs: Sequence[Any]) -> np.ndarray:
        table = np.hstack([*self._bytes(inputs)])
        setting = _digests([self.setting.encode()]).repeat(len(table), axis=0)
        return _digests(np.hstack([setting, table])).view("<i8")[:, 0].copy()

    def _bytes(self, inputs: Sequence[Any]) -> Iterator[np.ndarray]:
        """Columns of bytes. Numbers count to single precision, so that rounding is no news."""
        for values in inputs:
            if isinstance(values, Arrays):
                yield from self._bytes(list(vars(values).values()))
            elif isinstance(values, list):
                yield _digests(values)
            elif values.dtype == object:
                yield self._shapes.digests(values)
            else:
                parts = np.column_stack([values.real, values.imag]).astype("<f4") + np.float32(0)
                yield np.where(np.isnan(parts), np.float32("nan"), parts).view(np.uint8)


class _Shapes:
    """The digests of geometries, which every stage asks for again. No file or pickle holds them."""

    def __init__(self) -> None:
        # The geometries are held so that no other takes their ids. One tuple, for other threads.
        self._known = np.empty(0, object), pd.Index([], np.uint64), _digests([])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()

    def digests(self, shapes: np.ndarray) -> np.ndarray:
        held, known, digests = self._known
        ids = np.fromiter(map(id, shapes), np.uint64, len(shapes))
        new = np.flatnonzero((known.get_indexer(ids) < 0) & ~pd.Index(ids).duplicated())
        xy = shapely.get_coordinates(shapes[new])
        edges = np.cumsum([0, *shapely.get_num_coordinates(shapes[new])]).tolist()
        found = _digests(xy[start:stop] for start, stop in pairwise(edges))
        known, digests = known.append(pd.Index(ids[new])), np.vstack([digests, found])
        self._known = np.append(held, shapes[new]), known, digests
        return digests[known.get_indexer(ids)]


def _digests(rows: Iterable[Any]) -> np.ndarray:
    joined = b"".join(sha256(row).digest() for row in rows)
    return np.frombuffer(joined, np.uint8).reshape(-1, sha256().digest_size)


def _joined(parts: list[Done]) -> Done:
    if len(parts) == 1:
        return parts[0]
    keys, values = zip(*parts, strict=True)
    return Done(np.concatenate(keys), type(values[0]).concat(values))

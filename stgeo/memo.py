"""Slow work that an earlier run did already, found again by a digest of all that went into it.

So an update is simply a run on all the outlines, and cannot differ from a fresh one: whatever a
late, corrected or edited outline touches has another digest, and is worked out anew.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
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
        self._digests: dict[int, tuple[Any, bytes]] = {}
        self._earlier_digests = self._digests

    def next(self, setting: str) -> "Memo":
        """For a later run, which draws on this one and keeps only what it uses."""
        later = Memo(setting)
        later._earlier, later._earlier_digests = self.done(), self._digests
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
        salt = blake2b(self.setting.encode()).digest()[: blake2b.SALT_SIZE]
        digests = (blake2b(row, digest_size=8, salt=salt).digest() for row in table)
        return np.frombuffer(b"".join(digests), "<i8")

    def _bytes(self, inputs: Sequence[Any]) -> Iterator[np.ndarray]:
        """Columns of bytes. Numbers count to single precision, so that rounding is no news."""
        for values in inputs:
            if isinstance(values, Arrays):
                yield from self._bytes(list(vars(values).values()))
                continue
            if values.dtype == object:
                yield np.frombuffer(b"".join(self._of_shapes(values)), np.uint8).reshape(-1, 16)
                continue
            parts = np.column_stack([values.real, values.imag]).astype("<f4") + np.float32(0)
            yield np.where(np.isnan(parts), np.float32("nan"), parts).view(np.uint8)

    def _of_shapes(self, shapes: np.ndarray) -> list[bytes]:
        found = [self._digests.get(id(s)) or self._earlier_digests.get(id(s)) for s in shapes]
        rows = [row for row, each in enumerate(found) if not each or each[0] is not shapes[row]]
        digests = [each[1] if each else b"" for each in found]
        xy = shapely.get_coordinates(shapes[rows]) + 0.0
        edges = np.cumsum([0, *shapely.get_num_coordinates(shapes[rows])]).tolist()
        for row, (start, stop) in zip(rows, pairwise(edges), strict=True):
            digests[row] = blake2b(xy[start:stop], digest_size=16).digest()
        self._digests.update(zip(map(id, shapes), zip(shapes, digests, strict=True), strict=True))
        return digests


def _joined(parts: list[Done]) -> Done:
    if len(parts) == 1:
        return parts[0]
    keys, values = zip(*parts, strict=True)
    return Done(np.concatenate(keys), type(values[0]).concat(values))

"""Pairs of outlines that may show one object, with the evidence for each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit

from ..core.arrays import Arrays, largest


@dataclass(frozen=True)
class Pairings(Arrays):
    """Pairs that may be taken as links."""

    source: np.ndarray  # the earlier outline's row
    target: np.ndarray
    shape: np.ndarray  # the log likelihood ratio of their shapes
    overlap: np.ndarray  # the share of the smaller that lies in the larger, or NaN if unknown
    is_registered: np.ndarray
    placed: np.ndarray  # the log odds that they show one object, by their times and places alone
    score: np.ndarray  # the same by all the evidence

    @classmethod
    def none(cls) -> Self:
        return cls(*(np.empty(0, kind) for kind in (int, int, float, float, bool, float, float)))

    @property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        return self.source, self.target

    def keys(self, count: int) -> np.ndarray:
        """A number for each pair among `count` outlines, which no other pair has."""
        return self.source * count + self.target

    @cached_property
    def lead(self) -> np.ndarray:
        """By how much each pair beats its best rival for either outline, or no link at all."""
        return self.score - rivals(*self.ends, self.score).max(axis=0)

    def rank(self, end: np.ndarray) -> np.ndarray:
        """Each pair's place by score, from 0, among those with the same outline at this `end`."""
        # One key sorts several times faster than two, so the score becomes its fraction.
        order = np.argsort(end + expit(-self.score / 10), kind="stable")
        rank = np.empty(len(self), int)
        rank[order] = np.arange(len(self)) - np.searchsorted(end[order], end[order])
        return rank


@dataclass(frozen=True)
class Links(Arrays):
    """The pairs that are taken."""

    source: np.ndarray
    target: np.ndarray
    quality: np.ndarray  # the probability that the two show one object

    @property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        return self.source, self.target


def rivals(source: np.ndarray, target: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Each pair's best rival score, or 0: in one row for its source, and in one for its target.

    >>> rivals(np.array([0, 0, 1]), np.array([2, 3, 3]), np.array([5.0, 4.0, 2.0]))
    array([[4., 5., 0.],
           [0., 2., 4.]])
    """
    # Most pairs score under 0, and so are no one's best rival.
    found, likely = np.empty((2, len(score))), np.flatnonzero(score > 0)
    score = score[likely]
    for rival, end in zip(found, (source, target), strict=True):
        count, own = end.max(initial=0) + 1, end[likely]
        best = largest(score, own, count)
        is_best = score == best[own]
        is_best &= np.bincount(own, is_best)[own] == 1
        best.take(end, out=rival)
        rival[likely[is_best]] = largest(score * ~is_best, own, count)[own[is_best]]
    return found

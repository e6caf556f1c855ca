"""The best set of links in which no outline has two successors or two predecessors."""

import numpy as np
import pandas as pd

from ..core.arrays import components, groups, highest
from .pairs import Pairings, rivals

# The solver's time grows faster than its input, so it gets about this many pairs at once.
SOLVED_PAIRS = 2000
# Scores are rounded to whole numbers of this, on which the solver is sure to end.
SCORE_RESOLUTION = 1e-6
# Belief propagation has about settled after this many rounds.
BELIEF_ROUNDS = 30
# Higher log odds than these would swamp the rest of a sum in double precision.
HIGHEST_SCORE = 30.0


def chains(source: np.ndarray, target: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` outlines, the row of the first outline in its chain of links.

    >>> chains(np.array([0, 2]), np.array([2, 3]), 4)
    array([0, 1, 0, 0])
    """
    first = np.arange(count)
    first[target] = source
    while (first != first[first]).any():
        first = first[first]
    return first


def assign(source: np.ndarray, target: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Which pairs are in the set whose scores have the largest sum. All of those are positive.

    >>> assign(np.array([0, 0, 1, 1]), np.array([2, 3, 2, 3]), np.array([5.0, 4.0, 4.0, -1.0]))
    array([False,  True,  True, False])
    """
    # A pair that outscores its two best rivals together is in every best set. Taking those first
    # keeps weak pairs from joining a whole crowd into one problem.
    is_taken = score > rivals(source, target, score).sum(axis=0)
    is_free = ~np.isin(source, source[is_taken]) & ~np.isin(target, target[is_taken])
    rest = np.flatnonzero(is_free & (score > 0))
    for rows in (rest[each] for each in _batches(source[rest], target[rest])):
        is_taken[rows] = _solve(source[rows], target[rows], score[rows])
    return is_taken


def _batches(source: np.ndarray, target: np.ndarray) -> list[np.ndarray]:
    """Groups of pairs, such that no outline has pairs in two of them."""
    if len(source) < SOLVED_PAIRS:
        return groups(np.zeros(len(source), int))
    size = np.append(source, target).max(initial=0) + 1
    component = components(2 * size, source, size + target)[source]
    return groups((np.cumsum(np.bincount(component)) // SOLVED_PAIRS)[component])


def shortcuts(pairs: Pairings, is_link: np.ndarray, date: np.ndarray) -> np.ndarray:
    """The rows of the links that pass over a free outline which both their ends would take.

    One excellent link can outscore two fair ones, though a good match between two outlines is no
    evidence against a third that lies between them. That one is free unless its own track has
    another outline within the link's dates, so that no object becomes two that take turns.
    """
    likely, links = pairs[pairs.score > 0], np.flatnonzero(is_link)
    size, (source, target) = len(date), pairs[links].ends
    link_from, before, after = np.full(size, -1), np.full(size, -1), np.full(size, size)
    link_from[source], before[target], after[source] = links, date[source], date[target]
    is_free = before[likely.target] < date[likely.source]
    is_free &= after[likely.target] > after[likely.source]
    into = likely[is_free]
    link = link_from[into.source]
    onward = pd.Index(likely.keys(size)).get_indexer(into.target * size + pairs.target[link])
    ways = np.flatnonzero(onward >= 0)
    # Where several links pass over one outline, it is probably their merged whole. Only the link
    # that fits it best is led through it.
    best = highest(into.score[ways] + likely.score[onward[ways]], into.target[ways])
    return np.unique(link[ways[best]])


def _solve(source: np.ndarray, target: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Which of these pairs are in the matching with the largest total score."""
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    row, column = (np.unique(end, return_inverse=True)[1] for end in (source, target))
    gain = np.ceil(score / SCORE_RESOLUTION)
    unlinked = gain.max() + 1
    # A column of its own lets each source stay without a link.
    rows = np.arange(row.max() + 1)
    cells = np.append(row, rows), np.append(column, column.max() + 1 + rows)
    costs = csr_matrix((np.append(unlinked - gain, np.full(len(rows), unlinked)), cells))
    return min_weight_full_bipartite_matching(costs)[1][row] == column


def probabilities(source: np.ndarray, target: np.ndarray, score: np.ndarray) -> np.ndarray:
    """The probability that each pair is a link, given that no outline has two at either end.

    A rival counts only as far as its own other end is free. The method is the belief propagation of
    Williams and Lau (2014).

    >>> probabilities(np.array([0, 0]), np.array([2, 3]), np.array([5.0, 5.0])).round(2)
    array([0.5, 0.5])
    >>> probabilities(np.array([0, 0, 1]), np.array([2, 3, 3]), np.array([5.0, 5.0, 9.0])).round(2)
    array([0.99, 0.  , 1.  ])
    """
    odds = np.exp(score.clip(max=HIGHEST_SCORE))

    def of_others(values: np.ndarray, end: np.ndarray) -> np.ndarray:
        return np.bincount(end, values)[end] - values

    is_free = np.ones(len(odds))
    for _ in range(BELIEF_ROUNDS):
        claim = odds / (1 + of_others(odds * is_free, source))
        is_free = 1 / (1 + of_others(claim, target))
    return odds * is_free / (1 + np.bincount(source, odds * is_free)[source])

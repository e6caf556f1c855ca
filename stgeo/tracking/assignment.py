"""The best set of links in which no outline has two successors or two predecessors."""

import numpy as np
import pandas as pd

from ..arrays import groups

# The solver's time grows faster than its input, so it gets about this many pairs at once.
BATCH = 2000
# Scores are rounded to whole numbers of this, on which the solver is sure to end.
RESOLUTION = 1e-6


def ends(pairs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """A table of pairs has the earlier outline's row as `source` and the later's as `target`."""
    return pairs["source"].to_numpy(), pairs["target"].to_numpy()


def chains(links: pd.DataFrame, count: int) -> np.ndarray:
    """For each of so many outlines, the first of its chain of links.

    >>> chains(pd.DataFrame({"source": [0, 2], "target": [2, 3]}), 4)
    array([0, 1, 0, 0])
    """
    first = np.arange(count)
    first[links["target"]] = links["source"]
    while (first != first[first]).any():
        first = first[first]
    return first


def assign(pairs: pd.DataFrame) -> pd.DataFrame:
    """The pairs whose scores have the largest sum. None has a score of zero or less.

    >>> pairs = pd.DataFrame({"source": [0, 0, 1, 1], "target": [2, 3, 2, 3]})
    >>> assign(pairs.assign(score=[5.0, 4.0, 4.0, -1.0])).index.tolist()
    [1, 2]
    """
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    pairs = pairs[pairs["score"] > 0]
    if pairs.empty:
        return pairs
    (source, target), score = ends(pairs), pairs["score"].to_numpy()
    size = max(source.max(), target.max()) + 1
    graph = coo_matrix((score, (source, size + target)), shape=(2 * size, 2 * size))
    contest = connected_components(graph, directed=False)[1][source]
    batch = (np.cumsum(np.bincount(contest)) // BATCH)[contest]
    chosen = [rows[_solve(source[rows], target[rows], score[rows])] for rows in groups(batch)]
    return pairs.iloc[np.sort(np.concatenate(chosen))]


def shortcuts(links: pd.DataFrame, pairs: pd.DataFrame) -> pd.Index:
    """The links that pass over an unlinked outline which both of their ends would take.

    That two outlines match well says nothing against one between them, which sums of scores miss.

    >>> pairs = pd.DataFrame({"source": [0, 0, 1], "target": [2, 1, 2], "score": [9.0, 2.0, 2.0]})
    >>> shortcuts(assign(pairs), pairs).tolist()
    [0]
    """
    likely, linked = (
        pairs.loc[pairs["score"] > 0, ["source", "target", "score"]],
        np.append(*ends(links)),
    )
    into = likely[~likely["target"].isin(linked)].rename(columns={"target": "between"})
    ways = into.merge(likely.rename(columns={"source": "between"}), on="between")
    ways = ways.merge(links[["source", "target"]].reset_index())
    # Where several pass over one outline, they are pieces of it, and all but one were missed.
    best = (ways["score_x"] + ways["score_y"]).groupby(ways["between"]).idxmax()
    return pd.Index(ways["index"][best].unique())


def _solve(source: np.ndarray, target: np.ndarray, score: np.ndarray) -> np.ndarray:
    from scipy.sparse import csr_matrix, hstack, identity
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    row, column = (np.unique(end, return_inverse=True)[1] for end in (source, target))
    gain = np.ceil(score / RESOLUTION)
    unlinked = gain.max() + 1
    costs = csr_matrix((unlinked - gain, (row, column)))
    # A column of its own lets each source stay without a link.
    costs = hstack([costs, unlinked * identity(costs.shape[0])], format="csr")
    return min_weight_full_bipartite_matching(costs)[1][row] == column


def lead(pairs: pd.DataFrame) -> np.ndarray:
    """By how much each pair beats its best rival for either outline, or no link at all.

    >>> lead(pd.DataFrame({"source": [0, 0, 1], "target": [2, 3, 4], "score": [5.0, 4.0, 2.0]}))
    array([ 1., -1.,  2.])
    """
    score = pairs["score"].to_numpy()
    ranking = np.argsort(-score, kind="stable")
    rival = np.zeros(len(pairs))
    for end in ends(pairs):
        order = ranking[np.argsort(end[ranking], kind="stable")]
        is_best = np.diff(end[order], prepend=-1) != 0
        best = score[order][is_best][np.cumsum(is_best) - 1]
        runner_up = np.where(np.roll(is_best, -1), 0, np.roll(score[order], -1))
        rival[order] = np.maximum(rival[order], np.where(is_best, runner_up, best))
    return score - rival

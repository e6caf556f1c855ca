"""Whether the hidden part of an outline moves, and how, judged by the edge that shows.

`registration.edges` lays each outline on an earlier one, its *key*. This file only says when to
believe that pose. How an object moved is decided later, from the restored outlines, by `motion`.

=================================================  ============================================
what the edge shows                                what the hidden part does
=================================================  ============================================
The key fits somewhere else, and far better than   It is carried as a rigid body, for as long
it does in place.                                  as the key fits.
One shape fits at every date, and fits better      The same, since nothing speaks for a change
elsewhere than in place.                           of shape.
The object is known to travel.                     It is carried as the edge fits, or else
                                                   shifted about as the edge was.
Anything else: an edge that rests, spreads or      It stays where it was last seen.
deforms.
=================================================  ============================================

The result is a guess where a traveller's edge does not fit, or is too short to show that it does;
and where an edge fits elsewhere but is too short to prove it, or is cut by what may be land.

Only a part that is carried can reach ground that no scene showed. So a floe may leave the image,
while a bloom that spreads along a coast never covers the land.
"""

from typing import NamedTuple

import numpy as np

from ..core.arrays import groups, ranges
from ..core.runner import Runner
from ..registration.edges import Edges, Placings, lay, misfits

COMPLETING_STAGE = "Completing clipped outlines"
# In tolerances. A fit proves travel if half of the edge lies PROVING_MISFIT from the key in place.
# Unless the key was seen whole, PROVING_LENGTH of edge must fit, since a short arc fits anywhere.
# Half of that is enough, and any misfit beyond the noise, if it fits at every date.
PROVING_MISFIT, PROVING_LENGTH = 3, 80


class Chains(NamedTuple):
    """Outlines in the order in which they are followed, which may be backwards in time."""

    rank: np.ndarray  # its place in its chain, from 0
    time: np.ndarray
    travels: np.ndarray
    at_coast: np.ndarray  # what cuts it may be land


class Followed(NamedTuple):
    """For each outline, the motion z -> turn z + shift from the one before it in its chain."""

    turn: np.ndarray
    shift: np.ndarray
    is_carried: np.ndarray  # otherwise it has no such motion
    is_guess: np.ndarray  # the edge does not show for sure whether or how it moved


def follow(edges: Edges, chains: Chains, runner: Runner) -> Followed:
    """Follow each chain as far as it is known or proven to move."""
    count, centre = len(edges), edges.centre
    moves, is_guess = _proven(edges, chains, runner)
    turn, shift = np.ones(count, complex), np.zeros(count, complex)
    is_carried = np.zeros(count, bool)
    # Each outline's key, and the pose that lays it there. A key is kept for as long as it fits, so
    # that the errors of the steps do not add up.
    key, key_turn, key_shift = np.arange(count), turn.copy(), shift.copy()
    for number, level in enumerate(levels := groups(chains.rank)[1:]):
        if not len(now := level[moves[level] | is_carried[level - 1]]):
            continue
        runner.report(number / len(levels), COMPLETING_STAGE)
        last, keys = now - 1, key[now - 1]
        # The outline is expected to go on as it did in its last step, if it moved in that.
        before = np.where(is_carried[last], chains.time[last] - chains.time[last - 1], np.inf)
        ahead = (chains.time[now] - chains.time[last]) / before
        came = centre[last] - (centre[last] - shift[last]) / turn[last]
        expected = key_turn[last] / turn[last] ** ahead
        # That is where its centre should land, about the centre of its key.
        landing = key_turn[last] * centre[last] + key_shift[last] - centre[keys]
        landing += expected * (centre[now] - centre[last] - ahead * came)
        # A shape that did not last through its last step is not sought far from there.
        may_jump = moves[now] & ~(is_carried[last] & is_guess[last])
        found = _laid(edges[now], edges[keys], expected, landing, may_jump, runner)

        # The step leads from the last outline onto the key, and from there back to this one.
        onto = found.shift + centre[keys] - found.turn * centre[now]
        turn[now], shift[now] = key_turn[last] / found.turn, (key_shift[last] - onto) / found.turn
        is_carried[now] = moves[now] | found.fits
        # A short arc fits anywhere, so it only confirms a shape that is known to last.
        is_shown = edges.is_own[keys].all(axis=1) | (found.length > PROVING_LENGTH / 2)
        is_shown |= ~chains.travels[now] | (is_carried[last] & ~is_guess[last])
        is_guess[now] = moves[now] & ~(found.fits & is_shown)
        keeps = found.fits & ~edges.is_own[now].all(axis=1)
        key[now[keeps]] = keys[keeps]
        key_turn[now[keeps]], key_shift[now[keeps]] = found.turn[keeps], onto[keeps]
        turn[now[~is_carried[now]]], shift[now[~is_carried[now]]] = 1, 0
    return Followed(turn, shift, is_carried, is_guess)


def _proven(edges: Edges, chains: Chains, runner: Runner) -> tuple[np.ndarray, np.ndarray]:
    """Which outlines have surely moved, and which seem to have but show too little edge to tell.

    Each is held against the one before it. So that a slow drift adds up until it can be told from
    noise, the last and those at the ranks 2, 4, 8 and so on are also held against their first.
    """
    rank, first = chains.rank, np.arange(len(edges)) - chains.rank
    steps = np.flatnonzero((rank > 0) & ~chains.travels)
    is_far = (rank & (rank - 1) == 0) | (np.roll(rank, -1) == 0)
    far = steps[is_far[steps] & (rank[steps] > 1)]
    rows, key = np.append(steps, far), np.append(steps - 1, first[far])

    # Most edges rest, or only melt or grow, and those are spared the fit.
    parts, keys = edges[rows], edges[key]
    unmoved = _beyond_offset(misfits(parts, keys, *_standstill(parts, keys)))
    rows, key, unmoved = (each[unmoved > 1] for each in (rows, key, unmoved))
    if not len(rows):
        return chains.travels, np.zeros(len(edges), bool)
    parts, keys = edges[rows], edges[key]
    found = _laid(parts, keys, *_standstill(parts, keys), rank[rows] == 1, runner)

    is_elsewhere = (found.length > 0) & (unmoved > PROVING_MISFIT)
    # A patch that spreads from a coast can keep its shape, so part of an edge proves nothing there.
    length = np.where(chains.at_coast[rows], 0, found.length)
    proves = is_elsewhere & (keys.is_own.all(axis=1) | (length > PROVING_LENGTH))
    proof, place = ranges((rows - key)[proves])
    moves = chains.travels.copy()
    moves[rows[proves][proof] - place] = True
    # A sliver may have gone too far from its first outline to be found on it.
    is_step, is_long = rows - key == 1, parts.length > PROVING_LENGTH / 2
    is_rigid = (rank > 0) & ~np.isin(first, first[rows[~found.fits & (is_step | is_long)]])
    moves |= is_rigid & np.isin(first, first[rows[length > PROVING_LENGTH / 2]])
    may_move = is_rigid & np.isin(first, first[rows[found.fits & (unmoved > PROVING_MISFIT / 2)]])
    may_move[rows[is_elsewhere & is_step]] = True
    return moves, may_move


def _standstill(parts: Edges, keys: Edges) -> tuple[np.ndarray, np.ndarray]:
    return np.ones(len(parts), complex), parts.centre - keys.centre


def _laid(
    parts: Edges,
    keys: Edges,
    turn: np.ndarray,
    shift: np.ndarray,
    may_jump: np.ndarray,
    runner: Runner,
) -> Placings:
    """`lay` the parts on their keys, unless the memo holds the answer."""
    shapes = [each for side in (parts, keys) for each in (side.shape, side.is_own, side.tolerance)]
    return runner.recall(
        "placings",
        [*shapes, turn, shift, may_jump],
        lambda rows: lay(parts[rows], keys[rows], turn[rows], shift[rows], may_jump[rows]),
    )


def _beyond_offset(misfit: np.ndarray) -> np.ndarray:
    """Each row's usual misfit beyond an even offset, which melt and growth make at rest."""

    def median(values: np.ndarray) -> np.ndarray:
        # NumPy's own is slow where rows have different numbers of NaNs, which sort last.
        known = np.isfinite(values).sum(axis=1, keepdims=True)
        middle = np.hstack([np.maximum(known - 1, 0), known]) // 2
        return np.take_along_axis(np.sort(values), middle, axis=1).mean(axis=1)

    return np.nan_to_num(median(np.abs(misfit - median(misfit)[:, None])))

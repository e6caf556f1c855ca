"""Stations along a coast, and the unbroken stretches that they form."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from ..core.arrays import ranges, rows_from
from ..core.groups import bounds, changes
from ..geometry.plane import as_xy, unit
from ..geometry.polylines import Polylines

# Given transects are neighbours up to this many times the usual distance between them.
WIDEST_GAP = 6.0
# The nearest stations among which a neighbour is looked for.
NEAREST_STATIONS = 6
# Neighbours lie side by side: the way between them is at most this cosine along either.
MOST_ALONG = 0.95
# So few transects are no stretch of their own, beside others at this cosine to them or more.
MOST_STRAYS, LEAST_PARALLEL = 8, 0.3
# Stations are bounded in groups of this many, and each group is compared with so many others.
GROUPED_STATIONS, NEAREST_GROUPS = 8, 24


@dataclass(frozen=True)
class Stretches:
    """Stations in order along the coast. Stretch i has `counts[i]`, and may be a ring.

    All the unit normals of a stretch point to one side of it.
    """

    place: np.ndarray
    normal: np.ndarray
    counts: np.ndarray
    is_ring: np.ndarray

    @cached_property
    def stretch(self) -> np.ndarray:
        return ranges(self.counts)[0]

    @cached_property
    def first(self) -> np.ndarray:
        return np.cumsum(self.counts) - self.counts

    def summed(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.first)

    def every(self, stride: np.ndarray) -> np.ndarray:
        """The first station of each stretch, and those at whole steps of its `stride` from that."""
        stretch, rank = ranges(self.counts)
        return np.flatnonzero(rank % stride[stretch] == 0)

    def turned(self, signs: np.ndarray) -> Self:
        """With the normals of those stretches reversed whose sign is negative."""
        return replace(self, normal=np.where(signs[self.stretch] < 0, -self.normal, self.normal))

    def lines(self) -> Polylines:
        stretch, place = ranges(self.counts + self.is_ring)
        points = self.place[self.first[stretch] + place % self.counts[stretch]]
        return Polylines(points, self.counts + self.is_ring, np.arange(len(self.counts)))

    def neighbour(self, offset: int | np.ndarray) -> np.ndarray:
        """The station so many places on from each; at the end of a stretch, the last one."""
        first, count = self.first[self.stretch], self.counts[self.stretch]
        place = np.arange(len(first)) - first + offset
        return first + np.where(self.is_ring[self.stretch], place % count, place.clip(0, count - 1))

    def smoothed(self, values: np.ndarray, half: np.ndarray | int) -> np.ndarray:
        """Means under a triangular window, which spans twice `half` stations to either side."""
        first, count = self.first[self.stretch], self.counts[self.stretch]
        place, is_ring = np.arange(len(first)) - first, self.is_ring[self.stretch]
        half = np.where(is_ring, np.minimum(half, count // 8), half)
        low, high = (
            np.where(is_ring, end, end.clip(0, count)) for end in (place - half, place + half + 1)
        )
        for _ in range(2):
            sums = np.append(0, np.cumsum(values))
            whole = sums[first + count] - sums[first]
            before, upto = (end // count * whole + sums[first + end % count] for end in (low, high))
            values = (upto - before) / (high - low)
        return values


def tree_of(points: np.ndarray) -> KDTree:
    """An index of points. It is not balanced, since that takes longer than its few searches."""
    return KDTree(as_xy(points), balanced_tree=False)


def nearest_within(
    others: np.ndarray, points: np.ndarray, limit: float
) -> tuple[np.ndarray, np.ndarray]:
    """How far each point lies from the nearest of the `others`, and which that is.

    Beyond the `limit` the distance is infinite, and the number is that of no other.
    """
    return tree_of(others).query(as_xy(points), distance_upper_bound=limit)


def alike_within(
    place: np.ndarray, normal: np.ndarray, stretch: np.ndarray, cosine: float
) -> np.ndarray:
    """For each station, a distance within which all others are of its stretch and face its way.

    That is, their normals are at more than this `cosine` to its own. It may be 0 or less.
    """
    opens = changes(stretch) | (np.arange(len(place)) % GROUPED_STATIONS == 0)
    group, (first, last) = np.cumsum(opens) - 1, bounds(opens)
    middle = (first + last) // 2
    radius, spread = (
        np.maximum.reduceat(np.abs(each - each[middle][group]), first) for each in (place, normal)
    )
    tree, normal, stretch = tree_of(place[middle]), normal[middle], stretch[middle]
    distance, other = tree.query(tree.data, range(1, min(NEAREST_GROUPS, tree.n) + 1))
    chord = np.abs(normal[other] - normal[:, None]) + spread[other] + spread[:, None]
    is_alike = (stretch[other] == stretch[:, None]) & (1 - chord**2 / 2 > cosine)
    to_unlike = np.where(is_alike, np.inf, distance - radius[other]).min(axis=1)
    to_unasked = distance[:, -1] - radius.max()
    return (np.minimum(to_unlike, to_unasked) - radius)[group]


def chains(counts: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, ...]:
    """Join pieces end to end, by the first of the `links` that fit.

    Piece i has `counts[i]` stations, and the ends 2i and 2i + 1. Returns the stations in their new
    order, which of those were walked backwards, each chain's count, and whether it is a ring.
    A chain runs the way that most of its stations did.

    >>> chains(np.array([2, 1, 2]), np.array([[1, 5], [1, 2]]))[::2]
    (array([0, 1, 4, 3, 2]), array([4, 1]))
    """
    partner = _partners(links, 2 * len(counts))
    entries: list[int] = []
    starts, rings, walked = [], [], [False] * len(counts)
    loose = [end for end, other in enumerate(partner) if other < 0]
    for end in [*loose, *range(0, len(partner), 2)]:
        if walked[end // 2]:
            continue
        starts.append(len(entries))
        while end >= 0 and not walked[end // 2]:
            walked[end // 2] = True
            entries.append(end)
            end = partner[end ^ 1]
        rings.append(end >= 0)
        chain = np.array(entries[starts[-1] :])
        if counts[chain // 2] @ (chain % 2 - 0.5) > 0:
            entries[starts[-1] :] = (chain[::-1] ^ 1).tolist()
    piece, backwards = np.divmod(np.array(entries, int), 2)
    entry, place = ranges(counts[piece])
    place = np.where(backwards[entry], counts[piece][entry] - 1 - place, place)
    order = (np.cumsum(counts) - counts)[piece][entry] + place
    sizes = np.add.reduceat(counts[piece], np.array(starts, int))
    return order, backwards[entry] > 0, sizes, np.array(rings, bool)


def _partners(links: np.ndarray, count: int) -> list[int]:
    """For each of `count` ends, the one that the first link to a free end joins it to, or -1."""
    partner = [-1] * count
    # Two flat lists, since many small ones would keep the garbage collector busy.
    for one, other in zip(*links.T.tolist(), strict=True):
        if partner[one] < 0 and partner[other] < 0:
            partner[one], partner[other] = other, one
    return partner


def side_by_side(
    place: np.ndarray, direction: np.ndarray, ends: np.ndarray
) -> tuple[Stretches, np.ndarray]:
    """The stretches that transects form, in any order and either direction; and their order.

    Neighbours lie side by side at their stations or, failing that, at one of their two `ends`.
    """
    partner = np.array(_partners(_links(place, direction, np.arange(len(place))), 2 * len(place)))
    loose = np.unique(np.flatnonzero(partner < 0) // 2)
    made = np.column_stack([np.arange(len(partner)), partner])[partner >= 0]
    links = np.concatenate([made, *(_links(marks, direction, loose) for marks in ends)])
    order, backwards, counts, is_ring = chains(np.ones(len(place), int), links)
    normal = np.where(backwards, -direction[order], direction[order])
    stretches, again = _with_strays_taken_in(Stretches(place[order], normal, counts, is_ring))
    return stretches, order[again]


def _with_strays_taken_in(stretches: Stretches) -> tuple[Stretches, np.ndarray]:
    """Where transects fan or cross, a few are passed over. Each joins the station nearest to it."""
    place, normal, stretch = stretches.place, stretches.normal.copy(), stretches.stretch.copy()
    is_stray, rank = stretches.counts[stretch] <= MOST_STRAYS, np.arange(len(place), dtype=float)
    strays, hosts = np.flatnonzero(is_stray), np.flatnonzero(~is_stray)
    if not (len(strays) and len(hosts)):
        return stretches, np.arange(len(place))
    distance, nearest = KDTree(as_xy(place[hosts])).query(as_xy(place[strays]))
    usual = np.median(np.abs(place[stretches.neighbour(1)] - place)[hosts])
    facing = (normal[strays] * normal[hosts[nearest]].conj()).real
    fits = (distance <= WIDEST_GAP * usual) & (np.abs(facing) > LEAST_PARALLEL)
    strays, hosts = strays[fits], hosts[nearest[fits]]
    ahead = ((place[strays] - place[hosts]) * normal[hosts].conj()).imag
    rank[strays], stretch[strays] = hosts + ahead / (2 * WIDEST_GAP * usual), stretch[hosts]
    normal[strays] *= np.sign(facing[fits])
    order, (left, counts) = np.lexsort((rank, stretch)), np.unique(stretch, return_counts=True)
    return Stretches(place[order], normal[order], counts, stretches.is_ring[left]), order


def _links(place: np.ndarray, direction: np.ndarray, asking: np.ndarray) -> np.ndarray:
    """The links from the stations that are `asking` to those beside them, the shortest first."""
    tree = KDTree(as_xy(place))
    distance, other = tree.query(tree.data[asking], np.arange(NEAREST_STATIONS) + 2)
    one = np.broadcast_to(asking[:, None], other.shape)
    # The second nearest, since transects may have been drawn in pairs or twice.
    usual = np.median(tree.query(tree.data, [3 if len(place) > 2 else 2])[0])
    near = np.isfinite(distance) & (distance > 0) & (distance <= WIDEST_GAP * usual)
    one, other, distance = one[near], other[near], distance[near]
    way = unit(place[other] - place[one])
    leaves, arrives = way / direction[one], -way / direction[other]
    beside = np.maximum(np.abs(leaves.real), np.abs(arrives.real)) <= MOST_ALONG
    # A transect's two ends, for joining, are its left and its right side.
    links = np.column_stack([2 * one + (leaves.imag > 0), 2 * other + (arrives.imag > 0)])
    return links[beside][np.argsort(distance[beside], kind="stable")]


def in_order(stretches: Stretches) -> tuple[Stretches, np.ndarray]:
    """The stretches one after another along the coast; and the new order of their stations.

    From the longest down, each goes in where it adds least to the gaps between them.
    """
    heads = stretches.place[stretches.first]
    tails = stretches.place[stretches.first + stretches.counts - 1]
    order, others = np.split(np.argsort(-stretches.counts, kind="stable"), [1])
    for new in others:
        added = np.append(0, np.abs(heads[new] - tails[order]))
        added[:-1] += np.abs(heads[order] - tails[new])
        added[1:-1] -= np.abs(heads[order[1:]] - tails[order[:-1]])
        order = np.insert(order, added.argmin(), new)
    rows = rows_from(stretches.first[order], stretches.counts[order])
    place, normal = stretches.place[rows], stretches.normal[rows]
    return Stretches(place, normal, stretches.counts[order], stretches.is_ring[order]), rows

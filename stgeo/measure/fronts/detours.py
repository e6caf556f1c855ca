"""Routes in pieces where some samples cannot see their feet.

For such a sample the straight line is too short, and the way along the front too long. Where that
leaves a doubt that matters, the route is sought on a Delaunay graph and then pulled taut, as in
any-angle path planning (Nash and others 2007, Theta*).
"""

import numpy as np
import pandas as pd
import shapely

from ...arrays import highest
from ...geometry.overlay import cross
from ...geometry.plane import as_xy
from ...geometry.queries import nearest, triangles
from .graph import Graph, ends_of
from .region import TOLERANCE, Region
from .samples import Samples

# Samples on the front and on sources stand this share of the depth apart. A route that starts
# at a sample, and not square to the source, is then at most 0.35% of the depth too long.
FRONT_SPACING, SOURCE_SPACING = 1 / 3, 1 / 6
# Each round about doubles the stretches that can be straightened.
TIGHTENING_ROUNDS = 12
# The second round is for a third route that comes between two that would meet.
MEETING_ROUNDS = 3
# These place a meeting to a thousandth of its edge.
BISECTIONS = 10
# A gap is entered just short of its full width, so that rounding cannot close it.
JUST_WITHIN = 0.98
# The end of a gap is found by false position, which is exact at once beside a straight edge.
GAP_ROUNDS = 4


def has_detours(region: Region, samples: Samples) -> np.ndarray:
    """Whether some of each piece's front faces the old ground across more than a gap.

    The line from a foot to a sample can leave the piece only by crossing such an edge.
    """
    edges = np.flatnonzero(samples.is_front)
    ends, edge, piece = samples.ends(edges), samples.edge[edges], samples.piece
    outward = cross(samples.foot[ends] - samples.point[ends], edge)
    outward *= np.where(samples.inside_left[edges], 1, -1)
    faces_old = outward.max(axis=0) > region.slack[piece[edges]] * np.abs(edge)
    faces_old &= samples.depth[ends].max(axis=0) > region.gap[piece[edges]]
    return np.bincount(piece[edges], faces_old, len(region)) > 0


def shortest_routes(
    region: Region, samples: Samples, pieces: np.ndarray, longest: np.ndarray
) -> Graph:
    """In the `pieces` of this mask. `longest` is what each one's change is known to reach."""
    samples = samples.within(pieces)
    spacing = np.where(samples.is_front, FRONT_SPACING, SOURCE_SPACING)
    samples = samples.divided(spacing * region.spacing[samples.piece], region.old)
    samples = _with_gap_ends(region, _with_narrows(region, samples))
    obstacle = samples.obstacle
    graph, edges = Graph(region, pieces), np.flatnonzero(samples.is_front)
    legs = pd.unique(
        np.append(graph.add(samples, obstacle), graph.to_hidden(*2 * samples.ends(edges)))
    )
    graph.relax(legs)

    longest = np.maximum(longest, region.longest(graph.least, graph.piece)[1])
    edges = _could_hold_longest(samples, graph, edges, longest)
    is_doubted = graph.distance > region.to_beat(graph.least, longest[graph.piece], graph.piece)
    is_doubted[2 * edges] = True
    matters = graph.is_hidden[::2] | (obstacle != 0) | (samples.depth <= region.gap[samples.piece])
    nodes = 2 * np.flatnonzero(matters & _in_piece_of(graph.piece, is_doubted)[::2])
    _pull_taut(region, graph, legs, nodes)

    for _ in range(MEETING_ROUNDS):
        edges, along = _meetings(
            samples, graph, _could_hold_longest(samples, graph, edges, longest)
        )
        ends, count = 2 * samples.ends(edges).ravel(), len(samples)
        samples = samples.split(edges, along, region.old)
        graph.add(samples[count:], np.zeros(len(edges)))
        met = np.arange(count, len(samples))
        graph.finish(graph.shorter(ends, np.tile(2 * met, 2)))
        graph.finish(graph.clear(graph.shorter(graph.parent[ends], np.tile(2 * met, 2))))
        edges, nodes = np.append(edges, met), np.append(nodes, 2 * met)
        graph.finish(graph.clear(_better_legs(region, graph, nodes)))
    return graph


def _with_narrows(region: Region, samples: Samples) -> Samples:
    """With a sample where an edge of the front passes within a gap of the old ground."""
    edges = np.flatnonzero(samples.is_front)
    gap, edge = region.gap[samples.piece[edges]], samples.edge[edges]
    depth = samples.depth[samples.ends(edges)]
    # An end within a gap is known already, and is passed by as far as the edge is two gaps deep.
    passed = np.where(depth <= gap, 2 * gap / np.maximum(depth[::-1], gap), 0)
    could = (depth.sum(axis=0) - np.abs(edge) < 2 * gap) & (passed.sum(axis=0) < 1)
    edges, gap, edge = edges[could], gap[could], edge[could]
    tail = samples.point[edges]
    ends = tail + edge * np.stack([passed[0, could], 1 - passed[1, could]])
    foot, point = nearest(region.old[samples.piece[edges]], shapely.linestrings(as_xy(ends.T)))
    is_narrow = np.abs(point - foot) <= gap
    return samples.split(edges[is_narrow], np.abs((point - tail) / edge)[is_narrow], region.old)


def _with_gap_ends(region: Region, samples: Samples) -> Samples:
    """With a sample wherever the front draws a whole gap away from the old ground."""
    edges = np.flatnonzero(samples.is_front)
    for _ in range(GAP_ROUNDS):
        gap, (near, far) = region.gap[samples.piece[edges]], samples.depth[samples.ends(edges)]
        # An end that is nearly a gap deep is near enough.
        crosses = (np.minimum(near, far) < JUST_WITHIN**2 * gap) & (np.maximum(near, far) > gap)
        along = (JUST_WITHIN * gap - near)[crosses] / (far - near)[crosses]
        count, samples = len(samples), samples.split(edges[crosses], along, region.old)
        edges = np.append(edges[crosses], np.arange(count, len(samples)))
    return samples


def _could_hold_longest(
    samples: Samples, graph: Graph, edges: np.ndarray, longest: np.ndarray
) -> np.ndarray:
    """Routes along the front may meet within an edge with a hidden end, beyond both its ends."""
    edges = edges[graph.is_hidden[2 * samples.ends(edges)].any(axis=0)]
    ends = 2 * samples.ends(edges)
    most = (graph.distance[ends].sum(axis=0) + np.abs(np.subtract(*graph.point[ends]))) / 2
    return edges[most > longest[samples.piece[edges]] * (1 + TOLERANCE)]


def _pull_taut(region: Region, graph: Graph, legs: np.ndarray, nodes: np.ndarray) -> None:
    """Join these nodes by their Delaunay edges, and cut corners while that shortens a route."""
    corners, tried = nodes[triangles(graph.point[nodes], graph.piece[nodes])], legs
    fresh = graph.to_hidden(corners.ravel(), np.roll(corners, 1, axis=0).ravel())
    for _ in range(TIGHTENING_ROUNDS):
        fresh = pd.unique(fresh[~pd.Index(fresh).isin(tried)])
        if not fresh.size:
            break
        legs, tried = np.append(legs, graph.clear(fresh)), np.append(tried, fresh)
        changed = legs[_in_piece_of(graph.piece, ends_of(fresh)[1])[ends_of(legs)[1]]]
        graph.relax(changed)
        tail, head = ends_of(changed)
        fresh = np.append(
            graph.shorter(graph.parent[tail], head), _better_legs(region, graph, nodes)
        )


def _better_legs(region: Region, graph: Graph, nodes: np.ndarray) -> np.ndarray:
    """Every leg that would shorten each change's longest route, at its tip or its slackest bend."""
    tips = nodes[highest(graph.distance[nodes], region.change[graph.piece[nodes]])]
    chain = [tips[graph.parent[tips] >= 0]]
    while chain[-1].size:
        corners = graph.parent[chain[-1]]
        chain.append(corners[graph.is_hidden[corners]])
    head = np.concatenate(chain)
    head = head[~graph.is_taut(graph.parent[head], head)]
    before = graph.parent[graph.parent[head]]
    detour = (
        graph.distance[head]
        - graph.distance[before]
        - np.abs(graph.point[head] - graph.point[before])
    )
    is_slack = detour > TOLERANCE * graph.distance[head]
    slackest = head[is_slack][highest(detour[is_slack], graph.piece[head[is_slack]])]

    head_of = np.full((2, len(region)), -1)
    head_of[0, graph.piece[tips]], head_of[1, graph.piece[slackest]] = tips, slackest
    head = head_of[:, graph.piece[nodes]].ravel()
    legs = graph.shorter(np.tile(nodes, 2)[head >= 0], head[head >= 0])
    return legs[graph.is_taut(*ends_of(legs))]


def _meetings(samples: Samples, graph: Graph, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edges on which the routes to the two ends become equally long, and how far along."""
    corners = graph.parent[2 * samples.ends(edges)]
    edges, corners = edges[(corners >= 0).all(axis=0)], corners[:, (corners >= 0).all(axis=0)]
    so_far, start = graph.distance[corners], samples.point[edges] - graph.point[corners]
    edge, along = samples.edge[edges], np.full(len(edges), 0.5)
    for step in 0.5 ** np.arange(2, BISECTIONS + 2):
        ways = so_far + np.abs(start + along * edge)
        along += np.where(ways[0] < ways[1], step, -step)
    at_ends = graph.distance[2 * samples.ends(edges)].max(axis=0)
    rises = ways.min(axis=0) > at_ends * (1 + TOLERANCE)
    return edges[rises], along[rises]


def _in_piece_of(piece: np.ndarray, some: np.ndarray) -> np.ndarray:
    return np.isin(piece, piece[some], kind="table")

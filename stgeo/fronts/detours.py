"""Shortest paths inside a piece, for samples whose straight line to the old boundary leaves it.

Such a sample's route has two easy bounds: the straight line is too short, and the way along the
front is too long. Where the difference could change the answer, the samples are joined by a
Delaunay triangulation, and shortest paths are found on its edges. Those paths zigzag, so corners
are then cut wherever the shortcut stays inside the piece, as in any-angle path planning (Nash and
others 2007, Theta*).
"""

import numpy as np
import pandas as pd

from ..core.arrays import highest, largest
from ..geometry.overlay import cross
from ..geometry.queries import triangles
from .gaps import with_gap_ends, with_narrows
from .graph import Graph, ends_of, node_of
from .pruning import TOLERANCE
from .region import Region
from .samples import PieceSamples

# The distance between samples on the front and on sources, as a share of the depth. A route starts
# at a sample, and so not quite at a right angle to the source, which at this spacing makes it at
# most 0.35% of the depth too long.
FRONT_SPACING, SOURCE_SPACING = 1 / 3, 1 / 6
# Each round of cutting corners about doubles the number of edges that one straight leg can replace,
# so these reach 4,096.
TIGHTENING_ROUNDS = 12
# Each round doubles the number of edges that a walk along the boundary can pass, so these reach 31.
WALKING_ROUNDS = 5
# Where two routes meet on an edge, a third may arrive between them. Further rounds find that.
MEETING_ROUNDS = 3
# Ten halvings place the point where two routes meet to a thousandth of its edge.
BISECTIONS = 10


def has_detours(region: Region, samples: PieceSamples) -> np.ndarray:
    """For each piece, whether any of its samples could be hidden.

    The line from a sample to its foot can leave the piece only through a front edge that has the
    old ground on its outer side. So this looks for such an edge, more than a gap from that ground.
    """
    edges = np.flatnonzero(samples.is_front)
    ends, edge, piece = samples.ends(edges), samples.edge[edges], samples.piece
    outward = cross(samples.foot[ends] - samples.point[ends], edge)
    outward *= np.where(samples.inside_left[edges], 1, -1)
    faces_old = outward.max(axis=0) > region.slack[piece[edges]] * np.abs(edge)
    faces_old &= samples.depth[ends].max(axis=0) > region.gap[piece[edges]]
    return np.bincount(piece[edges], faces_old, len(region)) > 0


def longest_walks(region: Region, samples: PieceSamples) -> np.ndarray:
    """An upper bound on each piece's routes: the way along its boundary from where one can start.

    It is infinite for a piece that has an inner sample, or too many samples between two starts.
    """
    onward, length = samples.ahead, np.abs(samples.edge)
    walk = np.where(samples.depth <= region.gap[samples.piece], samples.depth, np.inf)
    stride = length
    for _ in range(WALKING_ROUNDS):
        np.minimum(walk, walk[onward] + stride, out=walk)
        walk[onward] = np.minimum(walk[onward], walk + stride)
        onward, stride = onward[onward], stride + stride[onward]
    # The walks from the two ends of a front edge meet on it.
    meeting = np.where(samples.is_front, (walk + walk[samples.ahead] + length) / 2, walk)
    return largest(meeting, samples.piece, len(region))


def shortest_routes(
    region: Region, samples: PieceSamples, pieces: np.ndarray, longest: np.ndarray
) -> Graph:
    """Find the routes in pieces that have hidden samples.

    Parameters
    ----------
    region, samples
        All pieces, and their samples.
    pieces
        A mask of the pieces to search.
    longest
        For each piece, the longest route known so far in its change. Routes that cannot rival it
        are left roundabout.

    Returns
    -------
    Graph
        Its `distance` and `parent` give the route to each sample.
    """
    samples = samples.within(pieces)
    spacing = np.where(samples.is_front, FRONT_SPACING, SOURCE_SPACING)
    samples = samples.divided(spacing * region.spacing[samples.piece], region.old)
    samples = with_gap_ends(region, with_narrows(region, samples))
    # A first upper bound for each hidden sample: the way along the front from one that is not.
    graph, obstacle = Graph(region, pieces), samples.obstacle
    from_sources, edges = graph.add(samples, obstacle), np.flatnonzero(samples.is_front)
    legs = pd.unique(np.append(from_sources, graph.to_hidden(*node_of(samples.ends(edges)))))
    graph.relax(legs)

    # Only pieces in which that bound is long enough to matter need the triangulation.
    longest = np.maximum(longest, region.longest(graph.least, graph.piece)[1])
    edges = _could_hold_longest(samples, graph, edges, longest)
    to_beat = region.to_beat(graph.least, longest[graph.piece], graph.piece)
    is_doubted = (graph.distance > to_beat)[node_of(np.arange(len(samples)))]
    is_doubted[samples.ends(edges)] = True
    rows = np.flatnonzero(_in_group_of(samples.piece, is_doubted))
    mesh = rows[_is_in_mesh(region, samples[rows], (is_doubted | (obstacle != 0))[rows])]
    _pull_taut(region, graph, legs, node_of(rows), node_of(mesh))
    _add_meetings(region, samples, graph, edges, node_of(rows), longest)
    return graph


def _is_in_mesh(region: Region, samples: PieceSamples, is_needed: np.ndarray) -> np.ndarray:
    """Which samples to triangulate: those that are needed, and those where a route can start.

    Samples on the sources can be very dense, so they are thinned.
    """
    is_source = samples.depth == 0
    is_in = is_needed | (samples.depth <= region.gap[samples.piece])
    is_in[is_source] = samples[is_source].is_first_in_cell(SOURCE_SPACING / 2 * region.spacing)
    return is_in


def _could_hold_longest(
    samples: PieceSamples, graph: Graph, edges: np.ndarray, longest: np.ndarray
) -> np.ndarray:
    """Those front edges on which a point between the ends could have a route over `longest`.

    Routes that come round both sides of an obstacle meet within an edge. The meeting point is at
    most half of the two routes and the edge together from the old boundary.
    """
    edges = edges[graph.is_hidden[node_of(samples.ends(edges))].any(axis=0)]
    ends = node_of(samples.ends(edges))
    most = (graph.distance[ends].sum(axis=0) + np.abs(np.subtract(*graph.point[ends]))) / 2
    return edges[most > longest[samples.piece[edges]] * (1 + TOLERANCE)]


def _pull_taut(
    region: Region, graph: Graph, legs: np.ndarray, nodes: np.ndarray, mesh: np.ndarray
) -> None:
    """Shorten the graph's routes, by Delaunay edges at first and then by cutting corners.

    `legs` are those already known to stay inside their pieces. `mesh` holds the nodes to
    triangulate, and `nodes` all that may serve as corners. A corner is cut by trying the leg from a
    node's grandparent straight to the node.
    """
    corners, tried = mesh[triangles(graph.point[mesh], graph.piece[mesh])], legs
    fresh = graph.to_hidden(corners.ravel(), np.roll(corners, 1, axis=0).ravel())
    change = region.change[graph.piece]
    fresh = _untried(fresh, tried)
    for _ in range(TIGHTENING_ROUNDS):
        if not fresh.size:
            break
        legs, tried = np.append(legs, graph.clear(fresh)), np.append(tried, fresh)
        changed = legs[_in_group_of(graph.piece, ends_of(fresh)[1])[ends_of(legs)[1]]]
        graph.relax(changed)
        tail, head = ends_of(changed)
        fresh = np.append(
            graph.shorter(graph.parent[tail], head), _better_legs(region, graph, nodes)
        )
        fresh = _untried(fresh, tried)
        # A change that has no fresh leg is finished.
        is_open = _in_group_of(change, ends_of(fresh)[1])
        legs, tried = (each[is_open[ends_of(each)[1]]] for each in (legs, tried))
        nodes = nodes[is_open[nodes]]


def _untried(legs: np.ndarray, tried: np.ndarray) -> np.ndarray:
    """Each of the legs once, unless it is among those `tried`, which has no repeats."""
    return pd.unique(np.append(tried, legs))[len(tried) :]


def _better_legs(region: Region, graph: Graph, nodes: np.ndarray) -> np.ndarray:
    """Legs from any of the `nodes` that would shorten each change's longest route.

    Cutting corners cannot move a route to the other side of an obstacle, but such a leg can. They
    are tried to the route's tip and to its `doubtful_nodes`, and may still leave the piece.
    """
    tips = nodes[highest(graph.distance[nodes], region.change[graph.piece[nodes]])]
    head_of = np.full((3, len(region)), -1)
    for row, heads in enumerate([tips, *graph.doubtful_nodes(tips)]):
        head_of[row, graph.piece[heads]] = heads
    tail, head = np.broadcast_arrays(nodes, head_of[:, graph.piece[nodes]])
    legs = graph.shorter(tail[head >= 0], head[head >= 0])
    return legs[graph.is_taut(*ends_of(legs))]


def _add_meetings(
    region: Region,
    samples: PieceSamples,
    graph: Graph,
    edges: np.ndarray,
    nodes: np.ndarray,
    longest: np.ndarray,
) -> None:
    """Add to the graph the points on these edges where routes from both ends meet.

    Such a point has a longer route than either end, and may have the longest of all.
    """
    first = len(graph.point)
    for _ in range(MEETING_ROUNDS):
        edges = _could_hold_longest(samples, graph, edges, longest)
        edges, along = _meetings(samples, graph, edges)
        if not len(edges):
            break
        ends, met = node_of(samples.ends(edges)).ravel(), len(samples) + np.arange(len(edges))
        samples = samples.split(edges, along, region.old)
        graph.add(samples[met], np.zeros(len(met)))
        heads = np.tile(node_of(met), 2)
        graph.finish(graph.shorter(ends, heads))
        graph.finish(graph.clear(graph.shorter(graph.parent[ends], heads)))
        edges, nodes = np.append(edges, met), np.append(nodes, node_of(met))
        change = region.change[graph.piece[nodes]]
        nodes = nodes[_in_group_of(change, nodes >= first)]
        graph.finish(graph.clear(_better_legs(region, graph, nodes)))


def _meetings(
    samples: PieceSamples, graph: Graph, edges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The edges on which two routes meet beyond both ends, and the share along each."""
    corners = graph.parent[node_of(samples.ends(edges))]
    edges, corners = edges[(corners >= 0).all(axis=0)], corners[:, (corners >= 0).all(axis=0)]
    so_far, start = graph.distance[corners], samples.point[edges] - graph.point[corners]
    edge, along = samples.edge[edges], np.full(len(edges), 0.5)
    for step in 0.5 ** np.arange(2, BISECTIONS + 2):
        ways = so_far + np.abs(start + along * edge)
        along += np.where(ways[0] < ways[1], step, -step)
    at_ends = graph.distance[node_of(samples.ends(edges))].max(axis=0)
    rises = ways.min(axis=0) > at_ends * (1 + TOLERANCE)
    return edges[rises], along[rises]


def _in_group_of(group: np.ndarray, some: np.ndarray) -> np.ndarray:
    """Which rows are in the same group as any of the rows that `some` selects."""
    is_chosen = np.zeros(group.max(initial=0) + 1, bool)
    is_chosen[group[some]] = True
    return is_chosen[group]

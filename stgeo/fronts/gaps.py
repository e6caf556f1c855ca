"""Extra samples where the front comes within a gap of the old ground.

A route may cross a gap at its start, so it can enter a piece wherever the front is that close to
the old boundary. The graph starts routes only at samples, so those places need their own.
"""

import numpy as np
import shapely

from ..geometry.plane import as_xy
from ..geometry.queries import nearest
from .pruning import TOLERANCE
from .region import Region
from .samples import PieceSamples

# A sample is placed at this share of the gap's width, so that rounding cannot put it outside.
JUST_WITHIN = 0.98
# The place where an edge is one gap deep is found by repeated linear interpolation (false
# position). One round is exact where the old boundary is straight, and a few serve elsewhere.
GAP_ROUNDS = 4


def with_narrows(region: Region, samples: PieceSamples) -> PieceSamples:
    """Add a sample where the middle of a front edge passes within a gap of the old ground."""
    edges = np.flatnonzero(samples.is_front)
    gap, edge = region.gap[samples.piece[edges]], samples.edge[edges]
    depth = samples.depth[samples.ends(edges)]
    # An end that lies within a gap is a sample already, and would hide a second close approach. So
    # the search skips the share of the edge from that end to where it is about two gaps deep.
    passed = np.where(depth <= gap, 2 * gap / np.maximum(depth[::-1], gap), 0)
    # Depth changes no faster than one moves along the edge, so most edges cannot come close.
    could = (depth.sum(axis=0) - np.abs(edge) < 2 * gap) & (passed.sum(axis=0) < 1)
    edges, gap, edge = edges[could], gap[could], edge[could]
    tail = samples.point[edges]
    ends = tail + edge * np.stack([passed[0, could], 1 - passed[1, could]])
    foot, point = nearest(region.old[samples.piece[edges]], shapely.linestrings(as_xy(ends.T)))
    is_narrow = np.abs(point - foot) <= gap
    return samples.split(edges[is_narrow], np.abs((point - tail) / edge)[is_narrow], region.old)


def with_gap_ends(region: Region, samples: PieceSamples) -> PieceSamples:
    """Add a sample on each front edge that starts within a gap and leaves it, where it leaves."""
    edges = np.flatnonzero(samples.is_front)
    for _ in range(GAP_ROUNDS):
        gap, (near, far) = region.gap[samples.piece[edges]], samples.depth[samples.ends(edges)]
        # An edge needs no new sample if its shallow end is already close to the limit of the gap.
        crosses = (np.minimum(near, far) < JUST_WITHIN**2 * gap) & (np.maximum(near, far) > gap)
        along = (JUST_WITHIN * gap - near)[crosses] / (far - near)[crosses]
        edges = edges[crosses]
        stretch = np.abs((along - (near > far)[crosses]) * samples.edge[edges])
        matters = stretch > TOLERANCE * region.spacing[samples.piece[edges]]
        if not matters.any():
            break
        count, samples = len(samples), samples.split(edges[matters], along[matters], region.old)
        edges = np.append(edges[matters], np.arange(count, len(samples)))
    return samples

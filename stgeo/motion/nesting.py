"""How far one outline of a pair lies within the other, from their chords on parallel lines.

The plane is cut into strips, and each area is the sum of a strip's width times the length of its
middle line inside the outline (Cavalieri's principle). That is exact where one outline contains the
other or they lie apart, and otherwise within about a hundredth of the smaller. The exact `overlap`
takes five to ten times as long, which is twice the time of registering the pair.
"""

import numpy as np
import shapely

from ..core.arrays import rows_from
from ..geometry.polylines import Polylines
from ..registration.boundaries import Pairs
from ..registration.transforms import Transforms

# Coordinates become integers of this many bits, so that one sort orders crossings by line and y.
BITS = 30
# The lines run at an odd angle to the source's longest radius, and so along no side of a box.
LINE_TILT = np.exp(0.4j)


def nested_share(pairs: Pairs) -> np.ndarray:
    """The share of the smaller outline that lies in the larger.

    >>> from shapely import box
    >>> pairs = Pairs.of(box(0, 0, [9, 9, 9], 9), box([1, 6, 10], 1, [4, 12, 12], 4))
    >>> nested_share(pairs).round(2)
    array([1. , 0.5, 0. ])
    """
    sources, targets, middle = pairs.sources, pairs.targets, 2 ** (BITS - 1)
    reach = sum(np.maximum.reduceat(np.abs(s.start), s.first[:-1]) for s in (sources, targets))
    axis = sources.start[sources.first[:-1]].conj() * LINE_TILT
    zoom = axis / np.abs(axis) * middle / (reach + np.abs(pairs.offset))
    here = Transforms.similarity(zoom, np.full(len(pairs), middle * (1 + 1j)))
    there = Transforms.similarity(zoom, here.shift + pairs.offset * zoom)

    # Strips end at samples of the boundaries, so that few are spent on empty ground.
    samples = (
        here.apply(sources.samples.points[:, ::2]),
        there.apply(targets.samples.points[:, ::2]),
    )
    borders = np.sort(np.hstack(samples).real, axis=1)
    lines, widths = np.floor((borders[:, 1:] + borders[:, :-1]) / 2), np.diff(borders, axis=1)

    # Outlines whose boxes do not meet need no cuts.
    boxes = shapely.bounds([sources.polygons, targets.polygons])
    meet = (boxes[..., :2].max(axis=0) < boxes[..., 2:].min(axis=0)).all(axis=1)
    own, other = (side.rings.where(meet[side.rings.rows]) for side in (sources, targets))
    cuts = np.sort(np.append(2 * _cuts(own, here, lines), 2 * _cuts(other, there, lines) + 1))
    # Each cut enters or leaves its outline: 1 is in the source, 2 in the target, and 3 in both.
    inside, line = np.bitwise_xor.accumulate(1 + (cuts[:-1] & 1)), cuts[:-1] >> (BITS + 1)
    strips = np.diff(cuts >> 1) * widths.take(line)
    areas = np.bincount(line // lines.shape[1] * 4 + inside, strips, 4 * len(pairs))
    _, source, target, both = areas.reshape(-1, 4).T
    return both / np.maximum(both + np.minimum(source, target), np.finfo(float).tiny)


def _cuts(rings: Polylines, laid: Transforms, lines: np.ndarray) -> np.ndarray:
    """Where the rings, moved by `laid`, cross the vertical lines at these x.

    Each crossing is one integer, with the line's number above its lowest BITS and the y in them.
    """
    corners = rings.points * laid.linear[rings.rows].repeat(rings.counts)
    corners += laid.shift[rings.rows].repeat(rings.counts)
    keys = np.arange(len(lines))[:, None] << BITS | lines.astype(np.int64)
    passed = keys.ravel().searchsorted(rings.owner << BITS | corners.real.astype(np.int64), "right")
    passed_ahead = passed.take(rings.ahead)
    counts = np.abs(passed_ahead - passed)
    edge = np.arange(len(counts)).repeat(counts)
    line = rows_from(np.minimum(passed, passed_ahead), counts)
    tail = corners.take(edge)
    way = corners.take(rings.ahead.take(edge)) - tail
    y = tail.imag + (lines.take(line) - tail.real) * (way.imag / way.real)
    return line << BITS | y.astype(np.int64)

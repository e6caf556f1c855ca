"""Extra samples at the points that lie farthest from the old ground, in a straight line.

The deepest point of a piece is seldom a vertex. It can lie within a front edge that spans a bay, or
inside the piece, where a hole or a bay has filled from all sides.
"""

import numpy as np
import shapely

from ..core.arrays import largest
from ..geometry.overlay import dot
from ..geometry.plane import as_xy
from ..geometry.queries import triangles
from .region import Region
from .samples import PieceSamples

# Each round about doubles the correct digits of a maximum's place on its edge. After ARROW_ROUNDS,
# only edges that could hold the longest route go on, since an arrow needs little precision.
EDGE_ROUNDS, ARROW_ROUNDS = 7, 2
# An edge this many times longer than its change is deep bounds a hairline. Its depth hardly varies,
# so splitting it would never settle.
HAIRLINE = 1000
# The distance between the source points that empty circles are fitted to, as a share of the radius.
# The rough search overstates a radius by up to 3%, and the fine one by about 0.1%.
ROUGH_SPACING, FINE_SPACING = 1 / 2, 1 / 10
# The radius that sets that spacing is at least the length of the sources over this, which limits
# the number of points on a long, thin piece.
MOST_RADII = 300
# A piece with this share of its boundary on the old outline is a filled hole or bay. Its middle
# gets an arrow even if it is not the deepest point of its change.
ENCLOSED = 2 / 3
# A triangle counts as obtuse from this cosine on, so that a right angle passes despite rounding.
OBTUSE = 1e-6


def with_edge_maxima(region: Region, samples: PieceSamples) -> PieceSamples:
    """Add samples within front edges that may be deeper there than at their ends.

    No point of an edge is deeper than its distance to the nearer of the two ends' feet. That bound
    is greatest at the point equally far from both feet. If it is worth finding, the edge is split
    there, and both halves are tried again.
    """
    edges = np.flatnonzero(samples.is_front)
    for done in range(EDGE_ROUNDS):
        own, longest = region.longest(samples.depth, samples.piece)
        to_beat = region.to_beat(own if done < ARROW_ROUNDS else longest, longest)
        ends = samples.ends(edges)
        (tail, head), (foot, other) = samples.point[ends], samples.foot[ends]
        with np.errstate(all="ignore"):  # the two feet may be one
            along = dot((foot + other) / 2 - tail, other - foot) / dot(head - tail, other - foot)
            most = np.abs(tail + along * (head - tail) - foot)
        piece = samples.piece[edges]
        is_split = (
            (along > 0)
            & (along < 1)
            & (np.minimum(most, region.pieces.reach[piece]) > to_beat[piece])
        )
        is_split &= (done < ARROW_ROUNDS) | (np.abs(head - tail) < HAIRLINE * longest[piece])
        if not is_split.any():
            break
        count, samples = len(samples), samples.split(edges[is_split], along[is_split], region.old)
        edges = np.append(edges[is_split], np.arange(count, len(samples)))
    return samples


def with_inner_maxima(region: Region, samples: PieceSamples) -> PieceSamples:
    """Add a sample in the middle of each filled hole or bay that is deeper than its front.

    That middle is the centre of a circle with no source point inside, and so the circumcentre of a
    Delaunay triangle. All such centres are added, and not only the widest, because nearly collinear
    points can give a triangle whose circle is not quite empty.
    """
    own, longest = region.longest(samples.depth, samples.piece)
    sources = np.bincount(samples.piece, np.abs(samples.edge) * ~samples.is_front, len(region))
    is_enclosed = sources > ENCLOSED * shapely.length(region.shape)
    least = np.where(is_enclosed, region.to_beat(own, longest), longest)
    size = np.maximum(least, sources / MOST_RADII)
    # At least half of such a circle lies in the piece, so a smaller piece cannot hold one.
    roomy = shapely.area(region.shape) > np.pi / 2 * size**2
    roomy &= region.pieces.could_surround & (region.pieces.reach > least)

    if not roomy.any():
        return samples
    centre, radius, piece = _empty_circles(region, samples, roomy, least, size, ROUGH_SPACING)
    widest = largest(radius, piece, len(region))
    rivals, size = widest > longest, np.maximum(size, widest)
    if rivals.any():
        placed, _, of_placed = _empty_circles(region, samples, rivals, least, size, FINE_SPACING)
        centre, piece = np.append(centre, placed), np.append(piece, of_placed)
    return samples.with_inner(centre, piece, region.old)


def _empty_circles(
    region: Region,
    samples: PieceSamples,
    pieces: np.ndarray,
    least: np.ndarray,
    size: np.ndarray,
    share: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Find circles that hold no source point, and that have such points all round them.

    Parameters
    ----------
    region, samples
        All pieces, and their samples.
    pieces
        A mask of the pieces to search.
    least
        For each piece, the radius that a circle must exceed.
    size, share
        The radius expected in each piece, and the spacing of source points as a share of it. Denser
        points are thinned, but only so far as adds no more error than that spacing does.

    Returns
    -------
    tuple
        The centre, the radius and the piece of each circle.
    """
    samples, spacing = samples.within(pieces), size * share
    samples = samples.divided(
        np.where(samples.is_front, np.inf, spacing[samples.piece]), region.old
    )
    samples = samples[samples.depth <= region.gap[samples.piece]]
    samples = samples[samples.is_first_in_cell(spacing * share)]

    corners = triangles(samples.foot, samples.piece)
    first, piece = samples.foot[corners[0]], samples.piece[corners[0]]
    u, v = samples.foot[corners[1:]] - first
    with np.errstate(all="ignore"):  # a flat triangle has no circumcentre
        radius = u * v * np.conj(u - v) / (2j * (np.conj(u) * v).imag)
    # A centre is a maximum only if its three points surround it, so that no angle is obtuse.
    bluntest = np.min([dot(u, v), dot(u, u - v), dot(v, v - u)], axis=0)
    is_maximum = np.isfinite(radius) & (bluntest > -OBTUSE * np.abs(u * v))
    rows = np.flatnonzero(is_maximum & (np.abs(radius) > least[piece]))
    centre = first + radius
    shapely.prepare(region.shape[piece[rows]])
    rows = rows[shapely.contains_xy(region.shape[piece[rows]], *as_xy(centre[rows]).T)]
    return centre[rows], np.abs(radius[rows]), piece[rows]

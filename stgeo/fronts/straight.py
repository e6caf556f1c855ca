"""The quick measure of spread, in straight lines, with a verdict on whether it can be trusted.

For most small pairs, the longest route is simply the straight line to the point of the new boundary
that is farthest from the old one, and no pieces need be cut out. That fails where the new ground
bends out of sight, or fills a pocket whose middle is deeper than its mouth. The survey looks for
signs of both, and leaves any doubtful change to the full search.

Lengths here are shares of the pair's longer perimeter.
"""

from dataclasses import dataclass

import numpy as np
import shapely

from ..geometry.overlay import FEWEST_EDGES, NUDGE, DividedRings, Side, cross, dot, overlay
from ..geometry.queries import feet_on

# Two drawings of one boundary stay within this many sigmas of each other.
NOISE_REACH = 5.0
# A length under this share of the perimeter comes from rounding, or from the overlay's NUDGE.
ROUNDING = 1e-9
# Front that faces back towards the old ground can hide a longer route. Up to this share of the
# depth, that route cannot be longer by enough to matter.
HIDDEN_SHARE = 0.005
# Drawing error alone can tilt an edge backwards by two sigmas, but seldom at a steeper slope.
JITTER_SLOPE = 0.5
# An edge spans a bay if the feet of its ends are this many times farther apart than the ends.
BAY = 2.0
# If the depth estimated from vertices misses the exact one by more than this share, the wrong point
# may have been taken for the deepest.
ESTIMATE_ERROR = 0.005


@dataclass(frozen=True)
class Reach:
    """How far new outlines reach beyond old ones.

    Attributes
    ----------
    travel
        The vector from the old boundary to the farthest point of the new one.
    trusted
        Whether that straight line can stand for the longest route.
    """

    travel: np.ndarray
    trusted: np.ndarray


def survey(
    before: np.ndarray, after: np.ndarray, sigma: np.ndarray, is_loose: np.ndarray
) -> tuple[np.ndarray, Reach, Reach]:
    """Measure pairs of small outlines, whose boundaries have the standard deviation `sigma`.

    A pair that `is_loose` is measured in straight lines however its new ground bends.
    Returns the area that each pair shares, the reach of `after` beyond `before`, and the reverse.
    """
    units = np.maximum(shapely.length(before), shapely.length(after))
    origins = shapely.bounds(before).view(complex).mean(axis=1)
    old, new = overlay(
        DividedRings.about(before, origins, units),
        DividedRings.about(after, origins + NUDGE * units, units),
    )
    common = (old.swept + new.swept) * units**2
    frame = origins, units, sigma / units + ROUNDING, common, is_loose
    return common, _reach(old, new, before, after, *frame), _reach(new, old, after, before, *frame)


def _reach(
    old: Side,
    new: Side,
    old_outlines: np.ndarray,
    new_outlines: np.ndarray,
    origins: np.ndarray,
    units: np.ndarray,
    sigma: np.ndarray,
    common: np.ndarray,
    is_loose: np.ndarray,
) -> Reach:
    """The reach of `new` beyond `old`, which are the two sides of an overlay.

    `origins` and `units` lead back from the overlay's coordinates to those of the outlines. `sigma`
    is in the overlay's units, and the shared area `common` in those of the outlines.
    """
    distance = np.abs(new.offset)
    depth = np.where(new.inside, 0, distance)
    outward = new.offset * (~new.inside / np.maximum(distance, ROUNDING))
    tips, estimate = _deepest(new.rings, depth, outward)
    places = origins + tips * units
    travel = places - feet_on(old_outlines, places)
    exact = np.abs(travel) / units

    noise = NOISE_REACH * sigma
    gained = (shapely.area(new_outlines) - common) / units**2
    # How deep the old boundary lies inside the new outline, as the wall of a filled pocket does.
    overrun = old.rings.largest(np.abs(old.offset) * old.inside)
    # `tilt` is how far each edge runs backwards, as seen from the old ground. What drawing error
    # cannot explain of it adds up to the length of front that is `hidden`.
    sigma_there = sigma.repeat(new.rings.sizes)
    jitter = np.minimum(2 * sigma_there, JITTER_SLOPE * new.rings.length)
    tilt = np.maximum(-cross(outward, new.rings.edge), 0)
    facing_back = np.maximum(tilt - jitter, 0)
    facing_back *= depth > sigma_there
    hidden = new.rings.total(facing_back)
    # A route to hidden front goes at worst out to its depth, along it, and back again.
    detour = 2 * new.rings.largest(depth * (facing_back > 0)) + hidden
    # If even that is within the noise, nothing is to be gained by a better measure.
    shallow = np.max([estimate, overrun, detour, gained], axis=0) <= noise
    precision = np.maximum(sigma, ESTIMATE_ERROR * exact)
    # A finger that leans a little at every edge is longer than it is deep, as a hypotenuse is.
    lean = new.rings.total(tilt * (depth > 2 * sigma_there))
    is_straight = (hidden <= 2 * sigma + HIDDEN_SHARE * exact) | (detour <= exact)
    is_straight &= np.hypot(exact, lean) - exact <= precision / 2
    # A route shorter than an edge could bend or fill a notch between two vertices, unnoticed. That
    # is accepted only where it is little more than noise.
    is_resolved = (exact > 1 / FEWEST_EDGES) | (np.maximum(exact, overrun) <= 2 * noise)
    # One ring on each side, which overlap, and no more gained than a band twice as deep holds.
    plain = (
        (np.bincount(old.rings.rows) + np.bincount(new.rings.rows) == 2)
        & (common > ROUNDING * units**2)
        & (gained <= 2 * exact)
        & (is_straight | is_loose)
        & is_resolved
        & (np.abs(estimate - exact) <= precision)
        # A pocket deeper than `exact` has a wall longer than a half circle of that radius.
        & (_longest_skip(old.rings, new, distance, noise) <= np.pi * np.maximum(exact, noise))
    )
    none = gained <= ROUNDING / 10
    return Reach(np.where(none | (exact <= ROUNDING), 0, travel), none | shallow | plain)


def _deepest(
    rings: DividedRings, depth: np.ndarray, outward: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The point of each new outline that is farthest from the old one, and its estimated depth.

    `depth` and the unit vector `outward`, from the foot, are given for each vertex. Where depth
    rises from one end of an edge and falls to the other, the peak is where the two slopes cross.
    """
    rise, fall = dot(outward, rings.edge), dot(outward.take(rings.ahead), rings.edge)
    peaked = np.flatnonzero((rise > 0) & (fall < 0))
    along = np.zeros(len(depth))
    climb = depth[rings.ahead[peaked]] - fall[peaked] - depth[peaked]
    along[peaked] = np.clip(climb / (rise[peaked] - fall[peaked]), 0, 1)
    peak = depth + rise * along
    bays, along_bays, ridges = _ridges(rings, outward * depth)
    along[bays], peak[bays] = along_bays, ridges
    estimate = rings.largest(peak)
    best = rings.largest(np.where(peak == estimate[rings.owner], np.arange(len(peak)), 0))
    # A peak is equally far from two feet. Stopping just short of it keeps rounding from choosing.
    return rings.points[best] + along[best] * (1 - 1e-5) * rings.edge[best], estimate


def _ridges(rings: DividedRings, way: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges that span a bay, the share along each to its middle, and the depth there.

    `way` is the vector to each vertex from its foot, and is 0 inside the old outline.
    """
    next_way = way.take(rings.ahead)
    across = rings.edge - next_way + way
    bays = np.flatnonzero(dot(across, rings.edge) > BAY * rings.length**2)
    bays = bays[(way[bays] != 0) & (next_way[bays] != 0)]
    way, across, edge = way[bays], across[bays], rings.edge[bays]
    along = np.clip(dot(across / 2 - way, across) / dot(edge, across), 0, 1)
    ridges = np.abs(way + along * edge)
    rises = ridges > np.abs(way)
    return bays[rises], along[rises], ridges[rises]


def _longest_skip(
    old: DividedRings, new: Side, distance: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """The longest stretch of old boundary between the feet of the two ends of one front edge.

    A long stretch is the wall of a pocket that the edge has closed.
    """
    station = (np.cumsum(old.length) - old.length).take(new.nearest)
    ahead, sizes = new.rings.ahead, new.rings.sizes
    skip = np.abs(station.take(ahead) - station)
    skip = np.minimum(skip, old.total(old.length).repeat(sizes) - skip)
    # Even with no pocket, the nearest vertices can be an edge of each outline apart.
    skip -= new.rings.length + old.largest(old.length).repeat(sizes)
    front = ~new.inside | (distance <= noise.repeat(sizes))
    return new.rings.largest(skip * (front | front.take(ahead)))

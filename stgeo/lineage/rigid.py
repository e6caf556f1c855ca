"""Fits rigid pieces together in their whole, however each has moved and turned."""

from dataclasses import replace

import numpy as np
import shapely

from ..geometry.plane import centroids
from ..geometry.repair import valid
from ..geometry.scanlines import share_inside
from ..presence.likelihoods import overhang_evidence
from ..registration.partial_matching import Pose, place
from .arrangement import Arrangement, offset_and_back

# Slivers and cracks thinner than twice this share of the whole's radius are errors of drawing.
CRACK = 0.025
# Overlays of detailed outlines are slow. So those with more vertices than this are fitted without
# their detail under this share of their radius, which is less than a crack.
DETAILED, LOST_DETAIL = 200, 0.008
# Shares of a piece's perimeter, at which it is tested for contact with another edge.
_ALONG = np.linspace(0, 1, 48, endpoint=False)


def fit_together(
    whole: shapely.Geometry,
    pieces: np.ndarray,
    sets: np.ndarray,
    ceiling: np.ndarray,
    area_trend: float,
) -> Arrangement:
    """The likeliest arrangement of rigid pieces. Its odds are 0 if none is better than even.

    The pieces are laid one by one, the surest first, each in the room that the others left. Each
    row of `sets` marks some of the `pieces`, and has the log odds `ceiling` if they fit perfectly.
    A piece that may be put anywhere gains nothing by lying inside. It loses for each stretch of its
    edge that runs along neither the whole's nor another piece's.
    """
    [whole], pieces = np.split(
        _rough(np.append(whole, np.where(sets.any(axis=0), pieces, None))), [1]
    )
    best, crack = Arrangement(whole, pieces), CRACK * np.sqrt(whole.area / np.pi)
    area, size, is_open = shapely.area(pieces), sets.sum(axis=1), np.ones(len(sets), bool)
    likeliest = sets[ceiling.argmax()]
    drift = centroids(whole)[0] - np.average(centroids(pieces[likeliest]), weights=area[likeliest])
    evened, room = _unmelted(pieces, area_trend * whole.area / whole.length, crack), whole
    poses: dict[int, Pose] = {}
    while left := sorted(set(np.nonzero(sets[is_open])[1].tolist()) - poses.keys()):
        largest = max(left, key=lambda index: area[index])
        left = [largest] if sets[is_open, largest].all() else left
        tried, coinciding = zip(*place(evened[left], room, drift), strict=True)
        surest = np.argmax(coinciding * shapely.length(evened[left]))
        poses[left[surest]] = tried[surest]
        is_open &= sets[:, left[surest]]
        for row in np.flatnonzero(is_open & (size == len(poses))):
            found = Arrangement(whole, evened, dict(poses), crack=crack)
            # Where the pieces do not fill the whole, a bit has crumbled away, and the edges beside
            # it are excused from meeting another.
            fit = min(_contact(found) / (1 - np.sqrt(max(1 - found.filled, 0))), 1)
            if (odds := ceiling[row] + overhang_evidence(fit)) > best.odds:
                best = replace(found, pieces=pieces, odds=float(odds))
        is_open &= (size > len(poses)) & (ceiling > best.odds)
        if not is_open.any():
            break
        laid = tried[surest].apply(evened[[left[surest]]])
        is_open &= ceiling + overhang_evidence(share_inside(laid, np.array([room]))) > best.odds
        if not is_open.any():
            break
        if (room := offset_and_back(room.difference(valid(laid[0])), -crack)).is_empty:
            break
    return best


def _rough(shapes: np.ndarray) -> np.ndarray:
    """Valid shapes with a standard start, of which the detailed ones have lost their detail."""
    rough, is_detailed = shapely.normalize(shapes), shapely.get_num_coordinates(shapes) > DETAILED
    detail = LOST_DETAIL * np.sqrt(shapely.area(shapes[is_detailed]) / np.pi)
    simpler = shapely.simplify(rough[is_detailed], detail, preserve_topology=False)
    rough[is_detailed] = np.where(shapely.area(simpler) > 0, simpler, rough[is_detailed])
    return valid(rough)


def _unmelted(pieces: np.ndarray, width: float, crack: float) -> np.ndarray:
    """The pieces as they would be at the whole's date, had each gained this width all round."""
    if abs(width) < crack / 4:
        return pieces
    evened = shapely.buffer(shapely.simplify(pieces, abs(width) / 4), width, join_style="mitre")
    return np.where(shapely.is_empty(evened), pieces, evened)


def _contact(found: Arrangement) -> float:
    """The worst piece's share inside the whole, times the share of its edge that meets another."""
    edges = shapely.boundary([*found.laid, found.whole])
    places = shapely.line_interpolate_point(edges[:-1, None], _ALONG, normalized=True)
    apart = [
        shapely.distance(points[:, None], np.delete(edges, index)).min(axis=1)
        for index, points in enumerate(places)
    ]
    meets = np.exp(-np.square(np.divide(apart, found.crack))).mean(axis=1)
    return float(np.min(meets * share_inside(found.laid, np.full(len(meets), found.whole))))

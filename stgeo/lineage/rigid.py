"""Fits rigid pieces together in their whole, however each has moved and turned."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import shapely

from ..core.arrays import groups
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
FITTED_VERTICES, LOST_DETAIL = 200, 0.008
# Shares of a piece's perimeter, at which it is tested for contact with another edge.
_ALONG = np.linspace(0, 1, 48, endpoint=False)


def fit_together(
    wholes: np.ndarray,
    pieces: np.ndarray,
    area_trend: np.ndarray,
    row: np.ndarray,
    sets: np.ndarray,
    ceiling: np.ndarray,
) -> dict[int, Arrangement]:
    """By row, the likeliest arrangement of rigid pieces, with odds of 0 if none beats even ones.

    Each of the `sets` marks some of the `pieces` in its `row`, and has the log odds `ceiling` if
    they fit perfectly. All wholes take their next piece together, which spares many small calls.
    """
    is_used, (which, column) = np.zeros(pieces.shape, bool), np.nonzero(sets)
    is_used[row[which], column] = True
    rough, rows = np.full(pieces.shape, None), np.unique(row).tolist()
    rough[is_used] = _rough(pieces[is_used])
    fittings = {
        at: _Fitting(whole, rough[at], sets[own], ceiling[own], area_trend[at])
        for at, whole, own in zip(rows, _rough(wholes[rows]), groups(row), strict=True)
    }
    while asked := [(each, index) for each in fittings.values() for index in each.next_pieces()]:
        cases = zip(
            *((each.evened[index], each.room, each.drift) for each, index in asked), strict=True
        )
        tried: dict[_Fitting, dict[int, tuple[Pose, float]]] = defaultdict(dict)
        for (each, index), placed in zip(asked, place(*map(np.array, cases)), strict=True):
            tried[each][index] = placed
        for each, own in tried.items():
            each.lay_surest(own)
    return {at: each.best for at, each in fittings.items()}


class _Fitting:
    """One whole's pieces, laid one by one, the surest first, each in the room that the others left.

    A piece that may be put anywhere gains nothing by lying inside. It loses for each stretch of its
    edge that runs along neither the whole's nor another piece's.
    """

    def __init__(
        self,
        whole: shapely.Geometry,
        pieces: np.ndarray,
        sets: np.ndarray,
        ceiling: np.ndarray,
        area_trend: float,
    ) -> None:
        self.best, self.room = Arrangement(whole, pieces), whole
        self.sets, self.ceiling = sets, ceiling  # of those that may still win
        self.area, self.crack = shapely.area(pieces), CRACK * np.sqrt(whole.area / np.pi)
        likeliest = sets[ceiling.argmax()]
        middles = centroids(np.append(whole, pieces[likeliest]))
        self.drift = middles[0] - np.average(middles[1:], weights=self.area[likeliest])
        self.evened = _unmelted(pieces, area_trend * whole.area / whole.length, self.crack)
        self.poses: dict[int, Pose] = {}

    def next_pieces(self) -> list[int]:
        """The pieces to try in the room: the largest alone, if it is in every set."""
        left = [i for i in np.flatnonzero(self.sets.any(axis=0)).tolist() if i not in self.poses]
        largest = sorted(left, key=lambda index: -self.area[index])[:1]
        return largest if self.sets[:, largest].all() else left

    def lay_surest(self, tried: dict[int, tuple[Pose, float]]) -> None:
        """Lay the piece that has the most edge along the room's, of these that were tried."""
        index = max(tried, key=lambda each: tried[each][1] * self.evened[each].length)
        self.poses[index] = pose = tried[index][0]
        self._keep(self.sets[:, index])
        is_complete = self.sets.sum(axis=1) == len(self.poses)
        for ceiling in self.ceiling[is_complete]:
            self._judge(ceiling)
        if self._keep(~is_complete & (self.ceiling > self.best.odds)):
            laid = pose.apply(self.evened[[index]])
            inside = overhang_evidence(share_inside(laid, np.array([self.room])))
            if self._keep(self.ceiling + inside > self.best.odds):
                self.room = offset_and_back(self.room - valid(laid[0]), -self.crack)
                self._keep(np.full(len(self.sets), not self.room.is_empty))

    def _keep(self, is_open: np.ndarray) -> bool:
        """Give up all other sets, and say whether any is left."""
        self.sets, self.ceiling = self.sets[is_open], self.ceiling[is_open]
        return bool(len(self.sets))

    def _judge(self, ceiling: float) -> None:
        """Take the pieces that are laid as the best arrangement, if they beat it."""
        found = Arrangement(self.best.whole, self.evened, dict(self.poses), crack=self.crack)
        # Where the pieces do not fill the whole, a bit has crumbled away, and the edges beside it
        # are excused from meeting another.
        fit = min(_contact(found) / (1 - np.sqrt(max(1 - found.filled, 0))), 1)
        if (odds := ceiling + overhang_evidence(fit)) > self.best.odds:
            self.best = replace(found, pieces=self.best.pieces, odds=float(odds))


def _rough(shapes: np.ndarray) -> np.ndarray:
    """Valid shapes with a standard start, of which the detailed ones have lost their detail."""
    rough, is_detailed = (
        shapely.normalize(shapes),
        shapely.get_num_coordinates(shapes) > FITTED_VERTICES,
    )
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
    shapely.prepare(edges)  # GEOS uses the index for a shortest line, but not for a distance.
    others = np.array([np.delete(edges, index) for index in range(len(places))])
    apart = shapely.length(shapely.shortest_line(others[..., None], places[:, None])).min(axis=1)
    meets = np.exp(-np.square(apart / found.crack)).mean(axis=1)
    return float(np.min(meets * share_inside(found.laid, np.full(len(meets), found.whole))))

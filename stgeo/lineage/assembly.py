"""The log odds that some outlines are the pieces of a whole one, and how they lie in it.

This describes a merge; a split is a merge with time reversed. The rival hypothesis is that the
whole came about alone while the other pieces ended. Every set of candidate pieces starts from

    the prior that its pieces were still there (see `candidates`) * the evidence of their areas

and is then laid in the whole in four ways, each a method of `_Sets`:

==========  ========================  ========================  ===============================
method      hypothesis                prior                     likelihood
==========  ========================  ========================  ===============================
`in_place`  The pieces stayed where   falls as objects usually  each piece's share inside the
            they were.                travel farther            whole, against that of strangers
`carried`   They came as far as the   objects travel and are    the same, after that shift
            whole's neighbours.       not rigid
`adrift`    They drifted together,    objects travel and are    the common shift against the
            and changed shape.        not rigid                 neighbours', and how near each
                                                                centre then lies to the whole
`rigid`     Each moved and turned     objects are rigid         how fully they fill the whole,
            as a rigid body.                                    and how their edges meet
==========  ========================  ========================  ===============================

Among rigid objects, a rigid fit with odds better than even wins. Otherwise the likeliest way does.
In the first three, pieces that overlap each other count against the set, as they were one object.

Many wholes are scored at once. Each has a row of the arrays, and lies in one plane with its
candidate pieces, which have a column each.
"""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.special import log_expit

from ..core.arrays import Arrays, highest, ranges
from ..geometry.plane import as_xy, centroids
from ..geometry.scanlines import rough_overlap, share_inside
from ..presence.detections import box_travel
from ..presence.likelihoods import (
    CONTAINED,
    OUTLINE_SHIFT,
    area_evidence,
    cauchy_loss,
    containment_evidence,
    offset_evidence,
    overhang_evidence,
)
from ..registration.partial_matching import Pose
from .arrangement import Arrangement
from .population import LEAST_PIECE_SHARE
from .rigid import CRACK, fit_together

# The log odds that the drifting hypothesis pays for being free to choose the best shift.
DRIFT_COST = 0.5
# Where objects usually travel more of a whole's radii than this in a step, any patches nearby could
# be shifted onto it. Only the neighbours' drift or a rigid fit can then show that they are its own.
LONGEST_PIECE_TRAVEL = 3.0
# Unless objects spread, pieces that make up less of a whole than this probably lie in it by chance.
LEAST_FILLED = 1 / 3


@dataclass(frozen=True)
class Prior(Arrays):
    """What is known before an outline is laid. The first four have a column for each piece."""

    odds: np.ndarray  # the log odds that it was still there
    stays: np.ndarray  # the log odds that it was still in the same place
    may_be_small: np.ndarray  # it counts at any size, if the whole simply covers it
    is_coeval: np.ndarray  # it has the same date as the first piece
    continues: np.ndarray  # the first piece has the whole's id
    spreads: np.ndarray  # it probably does, and so may have grown to any size
    impostors: np.ndarray  # how many unrelated outlines would end on the whole's ground
    area_change: np.ndarray  # this and the rest are explained in `Population`
    area_trend: np.ndarray
    stride: np.ndarray
    rigidity: np.ndarray


def assemble(
    wholes: np.ndarray, pieces: np.ndarray, drift: np.ndarray, prior: Prior
) -> dict[int, Arrangement]:
    """By row: the pieces that most likely make up the whole, if their odds are better than even.

    A row of `pieces` ends in None where it has fewer than there are columns. A single piece is the
    whole itself, under another id. `drift` is how far the objects around each whole have come.
    """
    sets = _Sets(wholes, pieces, prior)
    still, is_settled = sets.in_place()
    found = sets.adrift(drift, ~is_settled)
    for ways in (sets.carried(drift, ~is_settled), still):
        found |= {row: way for row, way in ways.items() if way.odds >= found.get(row, way).odds}
    # Only edges that fit show how each piece moved, so among rigid objects that way comes first.
    to_beat = np.where(is_settled, np.inf, 0)
    for row in np.flatnonzero(~is_settled & (prior.rigidity < 0)).tolist():
        to_beat[row] = found[row].odds if row in found else 0
    return found | sets.rigid(to_beat)


class _Sets:
    """Every set of each whole's candidates, with its log `odds` by areas and times alone."""

    def __init__(self, wholes: np.ndarray, pieces: np.ndarray, prior: Prior) -> None:
        self.wholes, self.pieces, self.prior = wholes, pieces, prior
        self.area, self.whole_area = np.nan_to_num(shapely.area(pieces)), shapely.area(wholes)
        self.radius, columns = np.sqrt(self.whole_area / np.pi), np.arange(pieces.shape[1])
        self.is_other = columns >= prior.continues[:, None]

        # The bits of a set's number mark its members. An id that goes on is in all of its sets.
        counts = 2 ** shapely.is_geometry(pieces).sum(axis=1)
        row, number = ranges(counts)
        is_possible = np.where(prior.continues[row], (number & 1 == 1) & (number > 1), number > 0)
        self.row = row = row[is_possible]
        self.members = (number[is_possible, None] >> columns) & 1 == 1
        self.size, self.total = self.members.sum(axis=1), self._sum(self.area)

        # A bit is a member too small to count as a piece. A plain set has several members, and no
        # bit except perhaps the whole's own earlier outline.
        self.is_bit = self.members & (self.area[row] < LEAST_PIECE_SHARE * self.total[:, None])
        self.is_plain = (self.size > 1) & ~(self.is_bit & self.is_other[row]).any(axis=1)
        alone = self.area[:, 0] * prior.continues
        self.odds = (self.members * prior.odds[row]).min(axis=1) + area_evidence(
            self.whole_area[row], alone[row], self.total, prior.area_change[row]
        )
        filled = np.minimum(self.total / self.whole_area[row] / LEAST_FILLED, 1)
        self.odds += overhang_evidence(filled) * ((self.size > 1) & ~prior.spreads[row])

    def in_place(self) -> tuple[dict[int, Arrangement], np.ndarray]:
        """The best arrangement of unmoved pieces by row, and which wholes that settles.

        A whole is settled if its pieces lie fully inside, since no other pose could do better, or
        if one outline alone leaves no room in it for another piece.
        """
        stays = -cauchy_loss(self.prior.stride, OUTLINE_SHIFT * self.radius)
        return self._lying(np.zeros(len(self.wholes), complex), self.odds + stays[self.row])

    def carried(self, drift: np.ndarray, is_asked: np.ndarray) -> dict[int, Arrangement]:
        """The best arrangement by row, of pieces that came as far as the whole's neighbours."""
        # A drift that is small against every piece leaves them in place.
        least = np.sqrt(np.where(self.area > 0, self.area, np.inf).min(axis=1) / np.pi)
        is_asked = is_asked & (self.prior.stride > 0) & (np.abs(drift) > OUTLINE_SHIFT * least)
        if not is_asked.any():
            return {}
        odds = self.odds + log_expit(-self.prior.rigidity)[self.row] - DRIFT_COST
        odds[~is_asked[self.row] | (self._sum(~self.prior.is_coeval) > 0)] = -np.inf
        return self._lying(drift, odds)[0]

    def _lying(
        self, shift: np.ndarray, odds: np.ndarray
    ) -> tuple[dict[int, Arrangement], np.ndarray]:
        """As `in_place`, for pieces that are moved by `shift` and sets with these prior odds."""
        prior, box = self.prior, shapely.bounds(self.wholes)
        boxes = shapely.bounds(self.pieces) + np.tile(as_xy(shift), 2)[:, None]
        gain = containment_evidence(prior.impostors)[:, None] + prior.stays

        def fit(inside: np.ndarray, sets: np.ndarray) -> np.ndarray:
            # A whole is expected to lie on its own earlier outline, so only a miss counts.
            own, other = (
                np.minimum(CONTAINED + overhang_evidence(inside), 0),
                gain + overhang_evidence(inside),
            )
            return self._sum(np.where(self.is_other, other, own), sets)

        # The overlap of the boxes first gives an upper bound on each share inside, and only sets
        # that could still win are measured.
        low, high = np.fmax(boxes, box[:, None])[..., :2], np.fmin(boxes, box[:, None])[..., 2:]
        inside = (high - low).clip(0).prod(axis=2) / self.area.clip(np.finfo(float).eps)
        inside = np.minimum(inside, 1)
        sets = np.flatnonzero(~(self.is_bit & ~prior.may_be_small[self.row]).any(axis=1))
        sets = sets[odds[sets] + fit(inside, sets) > 0]
        own = np.where(self.members[sets, :, None], boxes[self.row[sets]], np.nan)
        joint = np.hstack([np.nanmin(own[..., :2], axis=1), np.nanmax(own[..., 2:], axis=1)])
        odds[sets] += offset_evidence(box_travel(joint, box[self.row[sets]]))
        for is_asked in (self.is_other, ~self.is_other):
            sets = sets[odds[sets] + fit(inside, sets) > 0]
            row, column = np.nonzero(self._in_any(sets) & is_asked)
            inside[row, column] = share_inside(
                self.pieces[row, column], self.wholes[row], shift[row]
            )

        best, odds = self._likeliest(sets, odds[sets] + fit(inside, sets))
        is_settled = np.zeros(len(self.wholes), bool)
        are_inside = (self.size[best] > 1) & (self._sum(inside < 1 - CRACK, best) == 0)
        room = 1 - self._sum(inside * self.area, best) / self.whole_area[self.row[best]]
        is_settled[self.row[best]] = are_inside | (
            (self.size[best] == 1) & (room < LEAST_PIECE_SHARE)
        )
        shifts = np.broadcast_to(shift[self.row[best], None], self.members[best].shape)
        return self._arranged(best, odds, shifts), is_settled

    def adrift(self, drift: np.ndarray, is_asked: np.ndarray) -> dict[int, Arrangement]:
        """The best arrangement by row, of pieces that are shifted together onto the whole.

        They may have changed shape, so all that counts is how near each centre comes to the whole.
        """
        prior, is_piece = self.prior, shapely.is_geometry(self.pieces)
        is_in_reach = (prior.stride > 0) & (prior.stride < LONGEST_PIECE_TRAVEL * self.radius)
        may_drift = (is_asked & is_in_reach)[self.row] & self.is_plain
        sets = np.flatnonzero(may_drift & (self._sum(~prior.is_coeval) == 0))
        if not len(sets):
            return {}
        row, size = self.row[sets], self.size[sets]
        centre, middle = np.zeros(self.area.shape, complex), centroids(self.wholes)
        centre[is_piece] = centroids(self.pieces[is_piece])
        shift = np.zeros(len(self.row), complex)
        shift[sets] = middle[row] - self._sum(self.area * centre, sets) / self.total[sets]

        stride, error = prior.stride[row], OUTLINE_SHIFT * self.radius[row]
        odds = self.odds[sets] + containment_evidence(prior.impostors[row]) * (size - 1)
        # If the whole has no earlier outline, any set of as many pieces would have done as well, so
        # they share the prior.
        alike = row * (self.pieces.shape[1] + 1) + size
        odds -= np.log(np.bincount(alike)[alike]) * ~prior.continues[row]
        odds += np.log(np.minimum(stride / error, 1)) + log_expit(-prior.rigidity[row])
        miss = np.abs(shift[sets] - drift[row])
        odds -= cauchy_loss(miss, np.hypot(error, 2 * stride))
        # Where the neighbours share a drift, the pieces cannot have gone a very different way.
        width = 2 * self.radius[row] + np.abs(drift[row])
        odds += np.where(drift[row] != 0, offset_evidence(miss / width), -DRIFT_COST)
        sets, odds = sets[odds > 0], odds[odds > 0]

        which, column = np.nonzero(self.members[sets])
        row = self.row[sets[which]]
        places = shapely.points(as_xy(centre[row, column] + shift[sets[which]]))
        # A small piece is held to the whole more tightly, since many such could lie near by chance.
        scale = np.sqrt(self.radius[row] * np.sqrt(self.area[row, column] / np.pi))
        apart = shapely.distance(places, self.wholes[row]) / scale
        best, odds = self._likeliest(
            sets, odds + np.bincount(which, offset_evidence(apart), len(sets))
        )

        # The pieces lie farther apart than they do in the whole. So each is moved towards the
        # middle until a disc of its area fits in a disc of the whole's.
        row = self.row[best]
        room = np.maximum(self.radius[row, None] - np.sqrt(self.area[row] / np.pi), 0)
        way = centre[row] + (shift[best] - middle[row])[:, None]
        within = middle[row, None] + np.exp(1j * np.angle(way)) * np.minimum(abs(way), room)
        return self._arranged(best, odds, within - centre[row])

    def rigid(self, to_beat: np.ndarray) -> dict[int, Arrangement]:
        """The best arrangement by row, of pieces moved and turned to fit, at higher odds."""
        filled = self.total / self.whole_area[self.row]
        ceiling = self.odds + log_expit(self.prior.rigidity)[self.row]
        ceiling += overhang_evidence(np.minimum(filled, 1 / filled))
        sets = np.flatnonzero(self.is_plain & (ceiling > to_beat[self.row]))
        if not len(sets):
            return {}
        asked = self.row[sets], self.members[sets], ceiling[sets]
        found = fit_together(self.wholes, self.pieces, self.prior.area_trend, *asked)
        return {row: way for row, way in found.items() if way.odds > to_beat[row]}

    def _sum(self, of_pieces: np.ndarray, sets: np.ndarray | slice = slice(None)) -> np.ndarray:
        """For each set, the sum of a value over its members."""
        return np.where(self.members[sets], of_pieces[self.row[sets]], 0).sum(axis=1)

    def _in_any(self, sets: np.ndarray) -> np.ndarray:
        """Which pieces are members of any of these sets."""
        is_member, (which, column) = np.zeros(self.area.shape, bool), np.nonzero(self.members[sets])
        is_member[self.row[sets[which]], column] = True
        return is_member

    def _likeliest(self, sets: np.ndarray, odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each whole's best set and its odds, after a penalty for members that overlap."""
        sets, odds = sets[odds > 0], odds[odds > 0]
        first, second = np.triu_indices(self.pieces.shape[1], 1)
        which, pair = np.nonzero(self.members[sets][:, first] & self.members[sets][:, second])
        pairs, again = np.unique(self.row[sets[which]] * len(first) + pair, return_inverse=True)
        row, pair = np.divmod(pairs, len(first))
        shared = rough_overlap(self.pieces[row, first[pair]], self.pieces[row, second[pair]])
        odds = odds + np.bincount(which, overhang_evidence(1 - shared)[again], len(sets))
        sets, odds = sets[odds > 0], odds[odds > 0]
        best = highest(odds, self.row[sets])
        return sets[best], odds[best]

    def _arranged(
        self, sets: np.ndarray, odds: np.ndarray, shifts: np.ndarray
    ) -> dict[int, Arrangement]:
        rows = zip(self.row[sets].tolist(), self.members[sets], shifts, odds.tolist(), strict=True)
        return {
            row: Arrangement(
                self.wholes[row],
                self.pieces[row],
                {index: Pose(1, shift[index]) for index in np.flatnonzero(members).tolist()},
                own_odds,
            )
            for row, members, shift, own_odds in rows
        }

"""Which outlines might be the pieces of which whole one, by ids, dates, areas and places alone.

All is said of merges; a split is a merge with time reversed. Few outlines pass, which is why
lineage costs next to nothing where nothing splits or merges.
"""

import numpy as np
import pandas as pd

from ..detections import Detections, Limits, levels_for, nearest_later
from ..geometry.overlap import ground_in_common
from ..geometry.projection import Ground
from .assembly import FILLED, LEAST_SHARE, LOOSELY_FILLED, Prior
from .birth_death import disappearances

# Candidate pieces for each whole.
CANDIDATES = 8
# The growth in one step that may hide a merge: half the least piece, as areas are noisy.
LEAST_GAIN = LEAST_SHARE / 2
# A piece is at most this many times the area that the whole gained.
MOST_OF_GAIN = 3.0
# Areas may fail to add up by what this share of steps exceed, once there are this many steps,
LEEWAY_QUANTILE, LEEWAY_STEPS = 0.1, 20
# for pieces whose middles lie within this many times the sum of their radii.
BESIDE = 1.5
# In usual steps: how long before the whole's step a piece was last seen, if missed at one date.
OVERDUE = 1.5
# In radii of the whole: how far off a piece may lie within it, and before it drifted there.
WITHIN, BEFORE_DRIFT = 4.0, 8.0
# And farther by this many of the data's longer steps.
STEPS_OF_DRIFT = 2.0
# In radii of the whole: where no id leads to a piece, it must lie this near another.
SIBLINGS = 6.0


def find_candidates(
    seen: Detections, ground: Ground, limits: Limits, engulfs: bool
) -> list[tuple[np.ndarray, Prior]]:
    """For each possible whole: its row, then its own earlier row if any, then the pieces' rows.

    Where a whole `engulfs`, it may spread over an object of any size, mapped however long ago.
    """
    has_grown = ~seen.is_first & (seen.area > (1 + LEAST_GAIN) * np.roll(seen.area, 1))
    leeway = _leeway(seen)
    may_have_grown = seen.area * np.exp(leeway) > (1 + LEAST_GAIN) * np.roll(seen.area, 1)
    wholes = np.flatnonzero(np.where(seen.is_first, seen.date > 0, may_have_grown))
    ends = seen.is_last & (seen.date < seen.date.max())
    # A piece's id ends, or it goes on and carries the merged outline too.
    pieces = np.flatnonzero(ends | np.roll(has_grown, -1))
    if not (len(wholes) and len(pieces)):
        return []
    found = [_recent(seen, wholes, pieces)]
    if engulfs and has_grown.any():
        # A fire that is no longer mapped is still there for another to reach.
        lasting = np.setdiff1d(np.flatnonzero(ends), disappearances(seen)[0])
        grown = np.flatnonzero(has_grown)
        birth = seen.time[seen.first[grown]]
        found.append(_earlier(seen, grown, lasting, birth, WITHIN * seen.radius[grown]))
    whole, piece = np.concatenate(found, axis=1)
    return _sets(seen, _fitting(seen, whole, piece, ground, limits, engulfs, leeway), leeway)


def _fitting(
    seen: Detections,
    whole: np.ndarray,
    piece: np.ndarray,
    ground: Ground,
    limits: Limits,
    engulfs: bool,
    leeway: float,
) -> pd.DataFrame:
    """The pairs whose areas, speed and ids allow a merge, each whole's nearest piece first."""
    previous = _previous(seen, whole)
    may_be_small = engulfs & (previous < whole) & ~seen.is_first[piece]
    may_be_small &= seen.distance(whole, piece) <= WITHIN * seen.radius[whole]
    gain = seen.area[whole] - np.where(previous < whole, seen.area[previous], 0)
    far = seen.distance(previous, piece)
    is_beside = far < BESIDE * (seen.radius[previous] + seen.radius[piece])
    is_beside &= seen.date[previous] == seen.date[piece]
    gain += seen.area[whole] * np.expm1(leeway) * is_beside
    least = LEAST_SHARE * np.minimum(FILLED * seen.area[whole], seen.area[previous])
    fits = (seen.area[piece] <= MOST_OF_GAIN * gain) & (may_be_small | (seen.area[piece] >= least))
    # The middles of a whole and its piece lie apart though neither moved.
    fits &= limits.allow(seen, piece, whole, slack=WITHIN / 2 * seen.radius[whole])
    goes_on = fits & ~seen.is_last[piece]
    fits[goes_on] = _share_outline(seen, whole[goes_on], piece[goes_on] + 1, ground)

    table = pd.DataFrame({"whole": whole, "far": far, "piece": piece, "small": may_be_small})[fits]
    return table.drop_duplicates().sort_values(["whole", "far"])


def _leeway(seen: Detections) -> float:
    """How far areas may fail to add up, as a log ratio: storm cells swell and shrink anyway."""
    steps = np.flatnonzero(~seen.is_first)
    changes = np.log(seen.area[steps] / seen.area[steps - 1])
    if len(steps) < LEEWAY_STEPS:
        return 0.0
    # The lesser of the two sides, so that steady growth or melting is not taken for noise.
    low, high = np.quantile(changes, [LEEWAY_QUANTILE, 1 - LEEWAY_QUANTILE])
    return float(max(min(-low, high), 0))


def _previous(seen: Detections, wholes: np.ndarray) -> np.ndarray:
    """Each whole's own earlier outline, or itself if it is the first."""
    return wholes - ~seen.is_first[wholes]


def _recent(seen: Detections, wholes: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    steps = np.flatnonzero(~seen.is_first)
    usual, drift = np.diff(np.unique(seen.time)).max(), np.inf
    if len(steps):
        usual = np.median(seen.time[steps] - seen.time[steps - 1])
        drift = STEPS_OF_DRIFT * np.quantile(seen.distance(steps - 1, steps), 0.9)
    began = np.where(seen.is_first[wholes], seen.time[wholes] - usual, seen.time[wholes - 1])
    reach = BEFORE_DRIFT * seen.radius[wholes] + drift
    return _earlier(seen, wholes, pieces, began - OVERDUE * usual, reach)


def _earlier(
    seen: Detections, wholes: np.ndarray, pieces: np.ndarray, since: np.ndarray, reach: np.ndarray
) -> np.ndarray:
    """Rows of wholes, over those of other objects' earlier pieces within their time and reach."""
    previous, found = _previous(seen, wholes), [np.empty((2, 0), int)]
    span = seen.date[wholes] - np.searchsorted(np.unique(seen.time), since)
    for level, rows in enumerate(levels_for(span) if len(pieces) else []):
        these, those = nearest_later(
            *(seen.centre[previous[rows]], -seen.date[wholes[rows]]),
            *(seen.centre[pieces], -seen.date[pieces]),
            level,
            CANDIDATES,
            reach[rows].max(),
        )
        these, piece = rows[these], pieces[those]
        is_near = seen.distance(previous[these], piece) <= reach[these]
        is_near &= (seen.time[piece] >= since[these]) & (
            seen.object[piece] != seen.object[wholes[these]]
        )
        found.append(np.array([wholes[these], piece])[:, is_near])
    return np.concatenate(found, axis=1)


def _share_outline(
    seen: Detections, whole: np.ndarray, other: np.ndarray, ground: Ground
) -> np.ndarray:
    """Whether another id's next outline, which is no earlier, is the whole too."""
    shares = (
        (seen.date[other] >= seen.date[whole])
        & (seen.area[other] >= FILLED * seen.area[whole])
        & (seen.distance(whole, other) <= seen.radius[other])
    )
    outlines = seen.geometry[whole[shares]], seen.geometry[other[shares]]
    shares[shares] = ground_in_common(*outlines, ground) >= FILLED if shares.any() else False
    return shares


def _sets(seen: Detections, table: pd.DataFrame, leeway: float) -> list[tuple[np.ndarray, Prior]]:
    rows, small, groups = table["piece"].to_numpy(), table["small"].to_numpy(), []
    for whole, group in table.groupby("whole").indices.items():
        continues, group = not seen.is_first[whole], group[:CANDIDATES]
        if not continues:
            apart = seen.distance(rows[group, None], rows[group])
            group = group[(apart <= SIBLINGS * seen.radius[whole]).sum(axis=1) > 1]
            if seen.area[rows[group]].sum() < LOOSELY_FILLED * seen.area[whole]:
                continue
        pieces = np.array([whole - 1] * continues + rows[group].tolist())
        may_be_small = np.array([False] * continues + small[group].tolist())
        prior = Prior(continues, may_be_small, seen.date[pieces] == seen.date[pieces[0]], leeway)
        groups.append((np.append(whole, pieces), prior))
    return groups

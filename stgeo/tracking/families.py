"""Finds splits and merges: which outlines are the pieces of which whole one.

A split is a merge with time reversed, so all here is said of merges. Only where areas and ids
leave room for one, which is rare, is any outline projected or compared.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from ..measure.ground import Ground
from ..runner import Runner, chunks
from .assembly import FILLED, LEAST_SHARE, LOOSELY_FILLED, assemble
from .likeness import ground_in_common
from .presence import absences
from .sightings import Limits, Sightings, nearest_later

# Candidate pieces for each whole, from each block of dates and in all.
CANDIDATES = 6
# The growth in one step that may hide a merge: half the least piece, as areas are noisy.
LEAST_GAIN = LEAST_SHARE / 2
# A piece is at most this many times the area that the whole gained.
MOST_OF_GAIN = 3.0
# A piece was last seen within this many steps, so it may be missed at one date.
RECENT = 2.5
# How far a piece may lie: in radii of the whole, and in lengths of the data's longer steps.
REACH_IN_RADII, REACH_IN_STEPS = 8.0, 2.0
# Wholes in a chunk of work: each takes milliseconds.
WHOLES = 32


class Family(NamedTuple):
    """Rows of the outlines. `starts` are the outlines to measure steps from, by their first row."""

    type: str
    whole: int
    pieces: list[int]
    explained: float
    starts: dict[int, shapely.Geometry]


def find_families(seen: Sightings, ground: Ground, limits: Limits, runner: Runner) -> list[Family]:
    """Every merge and then every split, in which no outline is a piece twice."""
    families = []
    for kind, view in (("merge", seen), ("split", seen.backwards())):
        groups = _candidates(view, ground, limits, kind)
        if not groups:
            continue
        vertices = np.array([shapely.get_num_coordinates(view.geometry[g]).sum() for g in groups])
        tasks = [
            ([_Case.of(view, group, kind) for group in groups[rows]], ground)
            for rows in chunks(vertices, WHOLES)
        ]
        found = [each for chunk in runner.map(_solved, tasks, f"Finding {kind}s") for each in chunk]
        used: set[int] = set()
        for family in sorted(found, key=lambda family: -family.explained):
            if used.isdisjoint(family.pieces):
                used.update(family.pieces)
                families.append(family)
    return families


def _candidates(seen: Sightings, ground: Ground, limits: Limits, kind: str) -> list[np.ndarray]:
    """For each outline that may be a whole: itself, its own earlier outline if any, and pieces."""
    has_grown = ~seen.is_first & (seen.area > (1 + LEAST_GAIN) * np.roll(seen.area, 1))
    wholes = np.flatnonzero(has_grown | (seen.is_first & (seen.date > 0)))
    # A piece's id ends, or it goes on and carries the merged outline too.
    pieces = np.flatnonzero((seen.is_last & (seen.date < seen.date.max())) | np.roll(has_grown, -1))
    whole, piece = _nearby(seen, wholes, pieces, kind)
    keeper = whole - ~seen.is_first[whole]

    gain = seen.area[whole] - np.where(seen.is_first[whole], 0, seen.area[keeper])
    slack = 2 * seen.radius[whole]
    fits = (seen.area[piece] <= MOST_OF_GAIN * gain) & limits.allow(seen, piece, whole, slack)
    fits &= _may_be_small(seen, whole, piece, kind) | (
        seen.area[piece] >= LEAST_SHARE * np.minimum(FILLED * seen.area[whole], seen.area[keeper])
    )
    goes_on = fits & ~seen.is_last[piece]
    fits[goes_on] = _share_outline(seen, whole[goes_on], piece[goes_on] + 1, ground)

    table = pd.DataFrame({"whole": whole, "piece": piece, "far": seen.distance(keeper, piece)})
    table = table[fits].drop_duplicates().sort_values(["whole", "far"])
    groups = []
    for row, group in table.groupby("whole")["piece"]:
        own = [] if seen.is_first[row] else [row - 1]
        members = np.array([row, *own, *group.to_numpy()[:CANDIDATES]])
        if own or (
            len(group) > 1 and seen.area[members[1:]].sum() >= LOOSELY_FILLED * seen.area[row]
        ):
            groups.append(members)
    # Where two ids carry one merged outline, the larger piece's id is the one that goes on.
    return sorted(groups, key=lambda members: -seen.area[members[1]])


def _nearby(
    seen: Sightings, wholes: np.ndarray, pieces: np.ndarray, kind: str
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a whole and an earlier outline of another object, near in time and place."""
    steps = np.flatnonzero(~seen.is_first)
    if not (len(wholes) and len(pieces)):
        return wholes[:0], pieces[:0]
    durations = seen.time[steps] - seen.time[steps - 1]
    usual = np.median(durations) if len(steps) else np.diff(np.unique(seen.time)).max()
    travel = np.quantile(seen.distance(steps - 1, steps), 0.9) if len(steps) else np.inf

    keepers = wholes - ~seen.is_first[wholes]
    step = np.where(keepers < wholes, seen.time[wholes] - seen.time[keepers], usual)
    recent = seen.time[wholes] - np.maximum(RECENT * np.minimum(step, usual), step + 1.5 * usual)
    # A fire that is no longer mapped is still there for another to reach, however much later.
    lasting = (
        np.setdiff1d(pieces[seen.is_last[pieces]], absences(seen)[0]) if kind == "merge" else []
    )
    since_birth = np.minimum(recent, seen.time[seen.first[wholes]])

    found = []
    times = np.unique(seen.time)
    for others, earliest in ((pieces, recent), (np.array(lasting, int), since_birth)):
        span = seen.date[wholes] - np.searchsorted(times, earliest)
        for level in range(int(2 * span.max() - 1).bit_length() if len(others) else 0):
            rows = np.flatnonzero(span > (1 << level) // 2)
            these, those = nearest_later(
                *(seen.centre[keepers[rows]], -seen.date[wholes[rows]]),
                *(seen.centre[others], -seen.date[others]),
                level,
                2 * CANDIDATES,
            )
            these, piece = rows[these], others[those]
            is_recent = seen.time[piece] >= recent[these]
            reach = REACH_IN_RADII * seen.radius[wholes[these]]
            reach = np.where(is_recent, reach + REACH_IN_STEPS * travel, reach / 2)
            is_near = (seen.time[piece] >= earliest[these]) & (
                seen.distance(keepers[these], piece) <= reach
            )
            is_near &= seen.object[piece] != seen.object[wholes[these]]
            found.append(np.array([wholes[these], piece])[:, is_near])
    whole, piece = np.concatenate([np.empty((2, 0), int), *found], axis=1)
    return whole, piece


def _may_be_small(seen: Sightings, whole: np.ndarray, piece: np.ndarray, kind: str) -> np.ndarray:
    """An object with a history that another spreads over has merged, however small it is."""
    is_near = seen.distance(whole, piece) <= REACH_IN_RADII / 2 * seen.radius[whole]
    return (kind == "merge") & is_near & ~seen.is_first[piece] & ~seen.is_first[whole]


def _share_outline(
    seen: Sightings, whole: np.ndarray, other: np.ndarray, ground: Ground
) -> np.ndarray:
    """Whether another id's next outline, which is no earlier, is the whole too."""
    shares = (
        (seen.date[other] >= seen.date[whole])
        & (seen.area[other] >= FILLED * seen.area[whole])
        & (seen.distance(whole, other) <= seen.radius[other])
    )
    if shares.any():
        outlines = seen.geometry[whole[shares]], seen.geometry[other[shares]]
        shares[shares] = ground_in_common(*outlines, ground) >= FILLED
    return shares


class _Case(NamedTuple):
    """A whole and its candidate pieces, with all that a worker needs to know of them."""

    kind: str
    members: Sightings
    has_keeper: bool
    may_be_small: np.ndarray
    later: Sightings  # the next outline of each piece, or its last

    @classmethod
    def of(cls, seen: Sightings, members: np.ndarray, kind: str) -> "_Case":
        whole, pieces = members[:1], members[1:]
        small = _may_be_small(seen, whole, pieces, kind) & (pieces != whole - 1)
        later = seen[np.minimum(pieces + 1, seen.last[pieces])]
        return cls(kind, seen[members], not seen.is_first[whole[0]], small, later)


def _solved(cases: list[_Case], ground: Ground) -> list[Family]:
    counts = [len(case.members) for case in cases]
    origins = np.array([case.members.centre[0] for case in cases])
    geometry = np.concatenate([case.members.geometry for case in cases])
    planes = np.split(ground.flatten(geometry, origins.repeat(counts, axis=0)), np.cumsum(counts))
    families = (_family(case, flat, ground) for case, flat in zip(cases, planes, strict=False))
    return [family for family in families if family]


def _family(case: _Case, flat: np.ndarray, ground: Ground) -> Family | None:
    found = assemble(flat[0], flat[1:], case.has_keeper, case.may_be_small)
    if found is None:
        return None
    whole, pieces, later = case.members[:1], case.members[1:], case.later
    starts = {}
    for index in found.poses:
        if later.row[index] == pieces.row[index]:
            continue  # its id ends here, so it has no step
        if case.kind == "split":
            starts[later.row[index]] = found.remainder(index)
        elif later.date[index] > whole.date[0]:
            # What the whole gained meanwhile is already the other id's growth.
            starts[pieces.row[index]] = shapely.union(found.whole, flat[1 + index])
        else:
            starts[pieces.row[index]] = found.joined(index)
    starts = {int(row): start for row, start in starts.items() if start.area > 0}
    shapes = np.array(list(starts.values()), object)
    lifted = ground.lift(shapes, whole.centre.repeat(len(shapes), axis=0)) if starts else []
    rows = pieces.row[list(found.poses)].tolist()
    return Family(
        case.kind, int(whole.row[0]), rows, found.filled, dict(zip(starts, lifted, strict=True))
    )

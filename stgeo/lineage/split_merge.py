"""Finds splits and merges: which outlines are the pieces of which whole one."""

from typing import NamedTuple

import numpy as np
import shapely

from ..detections import Limits, Sightings
from ..geometry.projection import Ground
from ..runner import Runner, chunks
from .assembly import Assembly, Roles, assemble
from .candidates import suspects

# Wholes in a chunk of work: each takes milliseconds.
WHOLES = 32


class Family(NamedTuple):
    """Rows of the outlines. `starts` are the outlines to measure steps from, by their first row."""

    type: str
    whole: int
    pieces: list[int]  # the largest first
    filled: float  # the share of the whole that they make up
    starts: dict[int, shapely.Geometry]


class _Case(NamedTuple):
    """All that a worker needs to know. For a split, time runs backwards."""

    type: str
    members: Sightings  # the whole, then the candidate pieces
    later: Sightings  # the next outline of each piece, or itself if there is none
    roles: Roles


def find_families(seen: Sightings, ground: Ground, limits: Limits, runner: Runner) -> list[Family]:
    """Every merge and then every split."""
    families = []
    for kind, view in (("merge", seen), ("split", seen.backwards())):
        cases = [
            _Case(kind, view[rows], view[np.minimum(rows + 1, view.last[rows])[1:]], roles)
            for rows, roles in suspects(view, ground, limits, engulfs=kind == "merge")
        ]
        if cases:
            families += _confirmed(cases, ground, runner)
    return families


def _confirmed(cases: list[_Case], ground: Ground, runner: Runner) -> list[Family]:
    """No outline is a piece twice: it goes to the earliest whole, and then to the best filled."""
    vertices = np.array(
        [shapely.get_num_coordinates(case.members.geometry).sum() for case in cases]
    )
    tasks = [(cases[rows], ground) for rows in chunks(vertices, WHOLES)]
    solved = [each for chunk in runner.map(_solved, tasks, "Finding lineage") for each in chunk]
    # Where two ids carry one merged outline, it is the larger piece's id that goes on.
    found = [
        ((case.members.date[0], -round(family.filled, 2), -case.members.area[1]), family)
        for case, family in zip(cases, solved, strict=True)
        if family
    ]
    families: list[Family] = []
    used: set[int] = set()
    for _, family in sorted(found, key=lambda ranked: ranked[0]):
        if used.isdisjoint(family.pieces):
            used.update(family.pieces)
            families.append(family)
    return families


def _solved(cases: list[_Case], ground: Ground) -> list[Family | None]:
    counts = [len(case.members) for case in cases]
    origins = np.array([case.members.centre[0] for case in cases]).repeat(counts, axis=0)
    flat = ground.flatten(np.concatenate([case.members.geometry for case in cases]), origins)
    families = []
    for case, plane in zip(cases, np.split(flat, np.cumsum(counts)[:-1]), strict=True):
        found = assemble(plane[0], plane[1:], case.roles)
        families.append(_family(case, found, ground) if found else None)
    return families


def _family(case: _Case, found: Assembly, ground: Ground) -> Family:
    whole, pieces, later = case.members[:1], case.members[1:], case.later
    starts = {}
    for index in found.poses:
        if later.row[index] == pieces.row[index]:
            continue  # its id ends here, so it has no step
        if case.type == "split":
            starts[int(later.row[index])] = found.remainder(index)
        elif later.date[index] > whole.date[0]:
            # What the whole gained meanwhile is already the other id's growth.
            starts[int(pieces.row[index])] = found.whole.union(found.pieces[index])
        else:
            starts[int(pieces.row[index])] = found.joined(index)
    lifted = {
        row: ground.lift(np.array([start]), whole.centre)[0]
        for row, start in starts.items()
        if start.area > 0
    }
    by_size = sorted(found.poses, key=lambda index: -found.pieces[index].area)
    return Family(case.type, int(whole.row[0]), pieces.row[by_size].tolist(), found.filled, lifted)

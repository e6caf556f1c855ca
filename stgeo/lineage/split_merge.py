"""Finds splits and merges: which outlines are the pieces of which whole one."""

from typing import NamedTuple

import numpy as np
import shapely

from ..detections import Detections, Limits
from ..geometry.projection import Ground
from ..runner import Runner, chunks
from .assembly import Assembly, Prior, assemble
from .candidates import find_candidates

# Wholes in a chunk of work: each takes milliseconds.
WHOLES = 32


class Branching(NamedTuple):
    """Rows of the outlines. `starts` are the outlines to measure steps from, by their first row."""

    type: str
    whole: int
    pieces: list[int]  # the largest first
    filled: float  # the share of the whole that they make up
    starts: dict[int, shapely.Geometry]


class _Hypothesis(NamedTuple):
    """All that a worker needs to know. For a split, time runs backwards."""

    type: str
    members: Detections  # the whole, then the candidate pieces
    later: Detections  # the next outline of each piece, or itself if there is none
    prior: Prior


def branchings_in(
    seen: Detections, ground: Ground, limits: Limits, runner: Runner
) -> list[Branching]:
    """Every merge and then every split."""
    branchings = []
    for kind, view in (("merge", seen), ("split", seen.backwards())):
        cases = [
            _Hypothesis(kind, view[rows], view[np.minimum(rows + 1, view.last[rows])[1:]], prior)
            for rows, prior in find_candidates(view, ground, limits, engulfs=kind == "merge")
        ]
        if cases:
            branchings += _confirmed(cases, ground, runner)
    return branchings


def _confirmed(cases: list[_Hypothesis], ground: Ground, runner: Runner) -> list[Branching]:
    """No outline is a piece twice: it goes to the earliest whole, and then to the best filled."""
    vertices = np.array(
        [shapely.get_num_coordinates(case.members.geometry).sum() for case in cases]
    )
    tasks = [(cases[rows], ground) for rows in chunks(vertices, WHOLES)]
    solved = [each for chunk in runner.map(_solved, tasks, "Finding lineage") for each in chunk]
    # Where two ids carry one merged outline, it is the larger piece's id that goes on.
    found = [
        ((case.members.date[0], -round(branching.filled, 2), -case.members.area[1]), branching)
        for case, branching in zip(cases, solved, strict=True)
        if branching
    ]
    branchings: list[Branching] = []
    used: set[int] = set()
    for _, branching in sorted(found, key=lambda ranked: ranked[0]):
        if used.isdisjoint(branching.pieces):
            used.update(branching.pieces)
            branchings.append(branching)
    return branchings


def _solved(cases: list[_Hypothesis], ground: Ground) -> list[Branching | None]:
    counts = [len(case.members) for case in cases]
    origins = np.array([case.members.centre[0] for case in cases]).repeat(counts, axis=0)
    flat = ground.flatten(np.concatenate([case.members.geometry for case in cases]), origins)
    planes = zip(cases, np.split(flat, np.cumsum(counts)[:-1]), strict=True)
    found = [(case, assemble(plane[0], plane[1:], case.prior)) for case, plane in planes]
    return [_branching(case, assembly, ground) if assembly else None for case, assembly in found]


def _branching(case: _Hypothesis, found: Assembly, ground: Ground) -> Branching:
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
    by_size = pieces.row[sorted(found.poses, key=lambda index: -found.pieces[index].area)]
    return Branching(case.type, int(whole.row[0]), by_size.tolist(), found.filled, lifted)

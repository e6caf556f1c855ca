"""Finds splits and merges: which outlines are the pieces of which whole one."""

from typing import NamedTuple

import numpy as np
import shapely

from ..detections import Detections, Limits
from ..geometry.projection import Ground
from ..runner import Runner, chunks
from .assembly import Assembly, Prior, assemble
from .candidates import find_candidates
from .population import Population

# Wholes in a chunk of work: each takes milliseconds.
WHOLES = 32


class Branching(NamedTuple):
    """Rows of the outlines. `starts` are the outlines to measure steps from, by their first row."""

    type: str
    whole: int
    pieces: list[int]  # the largest first; one alone is the whole under another id
    odds: float
    starts: dict[int, shapely.Geometry]


class _Hypothesis(NamedTuple):
    """All that a worker needs to know. For a split, time runs backwards."""

    type: str
    members: Detections  # the whole, then the candidate pieces
    later: Detections  # the next outline of each piece, or itself if there is none
    prior: Prior


def branchings_in(
    seen: Detections, population: Population, ground: Ground, limits: Limits, runner: Runner
) -> list[Branching]:
    """Every merge and then every split."""

    def found(
        name: str, view: Detections, usual: Population, merged: np.ndarray | None
    ) -> list[Branching]:
        cases = [
            _Hypothesis(name, view[rows], view[np.minimum(rows + 1, view.last[rows])[1:]], prior)
            for rows, prior in find_candidates(view, usual, ground, limits, merged)
        ]
        return _confirmed(cases, ground, runner) if cases else []

    merges = found("merge", seen, population, None)
    merged = np.isin(seen.row[::-1], [row for merge in merges for row in merge.pieces])
    return merges + found("split", seen.backwards(), population.backwards(), merged)


def _confirmed(cases: list[_Hypothesis], ground: Ground, runner: Runner) -> list[Branching]:
    """No outline is a piece twice: it goes to the nearest whole in time, and then the likeliest."""
    vertices = np.array(
        [shapely.get_num_coordinates(case.members.geometry).sum() for case in cases]
    )
    tasks = [(cases[rows], ground) for rows in chunks(vertices, WHOLES)]
    solved = [each for chunk in runner.map(_solved, tasks, "Finding lineage") for each in chunk]
    found = [(_rank(case, each), each) for case, each in zip(cases, solved, strict=True) if each]
    branchings: list[Branching] = []
    used: set[int] = set()
    for _, branching in sorted(found, key=lambda ranked: ranked[0]):
        if used.isdisjoint(branching.pieces):
            used.update(branching.pieces)
            branchings.append(branching)
    return branchings


def _rank(case: _Hypothesis, branching: Branching) -> tuple[int, bool, bool, float]:
    """Where two ids carry one merged outline, it is the larger piece's id that goes on."""
    yields = case.prior.continues and case.members.row[1] != branching.pieces[0]
    return case.members.date[0], len(branching.pieces) == 1, yields, -branching.odds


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
    # An id goes through this if its next outline is the whole, or more like that than the piece.
    has_step = (later.row == whole.row) | (later.area**2 > pieces.area * whole.area)
    has_step &= (later.row != pieces.row) & (len(found.poses) > 1)
    for index in (index for index in found.poses if has_step[index]):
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
    return Branching(case.type, int(whole.row[0]), by_size.tolist(), float(found.odds), lifted)

"""Finds splits and merges: which outlines are the pieces of which whole one."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import shapely

from ..arrays import Arrays
from ..detections import Detections, Limits
from ..geometry.projection import Ground
from ..runner import Runner, chunks
from .assembly import Assembly, Prior, assemble
from .candidates import find_candidates
from .population import Population

# Wholes in a chunk of work. Each takes a millisecond or so, in Python, where threads contend.
WHOLES = 512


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

    @property
    def rows(self) -> list[int]:
        return [*self.members.row.tolist(), *self.later.row.tolist()]

    def facts(self) -> bytes:
        """All that its verdict rests on, but for the outlines and where they stand among others."""
        rows, is_later = self.rows, self.later.date > self.members.date[0]
        numbers = np.hstack([*self.prior, [rows.index(row) for row in rows], is_later])
        return self.type.encode() + numbers.astype("<f4").tobytes()


@dataclass(frozen=True)
class Verdicts(Arrays):
    """On hypotheses, as JSON that names outlines by their place in each. They are saved."""

    verdict: np.ndarray

    @classmethod
    def of(cls, cases: list[_Hypothesis], found: list[Branching | None]) -> Self:
        def plain(rows: list[int], each: Branching) -> list[Any]:
            starts = [[rows.index(row), shape.wkb.hex()] for row, shape in each.starts.items()]
            return [[*map(rows.index, each.pieces)], each.odds, starts]

        pairs = zip(cases, found, strict=True)
        return cls(np.array([json.dumps(b and plain(case.rows, b)) for case, b in pairs], object))

    def branchings(self, cases: list[_Hypothesis]) -> Iterator[tuple[_Hypothesis, Branching]]:
        for case, verdict in zip(cases, map(json.loads, self.verdict), strict=True):
            if verdict:
                (pieces, odds, starts), rows = verdict, case.rows
                shapes = {
                    rows[place]: shapely.from_wkb(bytes.fromhex(wkb)) for place, wkb in starts
                }
                yield case, Branching(case.type, rows[0], [rows[p] for p in pieces], odds, shapes)


def branchings_in(
    seen: Detections,
    population: Population,
    ground: Ground,
    limits: Limits,
    runner: Runner,
    with_starts: bool = True,
) -> list[Branching]:
    """Every merge and then every split."""
    ahead = int(with_starts)  # with no outline after a piece, no step starts from it

    def found(
        name: str, view: Detections, usual: Population, merged: np.ndarray | None
    ) -> list[Branching]:
        cases = [
            _Hypothesis(
                name, view[rows], view[np.minimum(rows + ahead, view.last[rows])[1:]], prior
            )
            for rows, prior in find_candidates(view, usual, ground, limits, merged)
        ]
        return _confirmed(cases, ground, runner) if cases else []

    merges = found("merge", seen, population, None)
    merged = np.isin(seen.row[::-1], [row for merge in merges for row in merge.pieces])
    return merges + found("split", seen.backwards(), population.backwards(), merged)


def _confirmed(cases: list[_Hypothesis], ground: Ground, runner: Runner) -> list[Branching]:
    """No outline is a piece twice: it goes to the nearest whole in time, and then the likeliest."""
    shapes = np.array(
        [shapely.GeometryCollection([*c.members.geometry, *c.later.geometry]) for c in cases]
    )

    def solve(rows: np.ndarray) -> Verdicts:
        asked = [cases[row] for row in np.arange(len(cases))[rows]]
        cut = chunks(shapely.get_num_coordinates(shapes[rows]) // 2, WHOLES)
        tasks = [(asked[each], ground) for each in cut]
        return Verdicts.concat(runner.map(_solved, tasks, "Finding lineage"))

    verdicts = runner.recall("lineage", [shapes, [case.facts() for case in cases]], solve)
    found = [(_rank(case, each), each) for case, each in verdicts.branchings(cases)]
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


def _solved(cases: list[_Hypothesis], ground: Ground) -> Verdicts:
    counts = [len(case.members) for case in cases]
    origins = np.array([case.members.centre[0] for case in cases]).repeat(counts, axis=0)
    flat = ground.flatten(np.concatenate([case.members.geometry for case in cases]), origins)
    planes = zip(cases, np.split(flat, np.cumsum(counts)[:-1]), strict=True)
    found = [(case, assemble(plane[0], plane[1:], case.prior)) for case, plane in planes]
    return Verdicts.of(cases, [_branching(c, each, ground) if each else None for c, each in found])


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

"""Finds splits and merges: which outlines are the pieces of which whole one."""

import json
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from ..core.arrays import Arrays
from ..core.chunks import chunks
from ..core.runner import Runner
from ..geometry.projection import Ground
from ..presence.detections import Detections, Limits
from .arrangement import Arrangement
from .assembly import Prior, assemble
from .candidates import Candidates, find_candidates
from .population import Population


class Branching(NamedTuple):
    """A split or merge, whose `whole` and `pieces` are rows of the outlines.

    `starts` holds, by the row at which a step starts, the outline to measure that step from.
    """

    type: str
    whole: int
    pieces: list[int]  # the largest first; one alone is the whole under another id
    odds: float
    starts: dict[int, shapely.Geometry]


@dataclass(frozen=True)
class _Hypotheses(Arrays):
    """All that a worker needs to know, with a row for each whole."""

    whole: np.ndarray
    origin: np.ndarray  # the centre of the plane in which the whole is laid out
    drift: np.ndarray  # in that plane, as east + i north: how far its neighbours came
    pieces: np.ndarray  # this and the rest have a column for each candidate, as `Prior` has
    has_step: np.ndarray  # its id goes on through the split or merge
    is_late: np.ndarray  # it does so, but its next outline is later than the whole


@dataclass(frozen=True)
class Verdicts(Arrays):
    """What `assemble` found for each whole, in the form that the memo and the result file keep.

    A verdict is JSON: null, or the pieces' columns from the largest down, the log odds, and the
    outline that each piece's step starts from, as hexadecimal WKB.
    """

    verdict: np.ndarray


def branchings_in(
    seen: Detections,
    population: Population,
    ground: Ground,
    limits: Limits,
    runner: Runner,
    with_starts: bool = True,
) -> list[Branching]:
    """Every merge and then every split, which is a merge with time reversed."""

    def found(
        name: str, view: Detections, usual: Population, merged: np.ndarray | None
    ) -> list[Branching]:
        if (candidates := find_candidates(view, usual, ground, limits, merged)) is None:
            return []
        cases = _hypotheses(view, candidates, ground, with_starts)
        verdicts = _verdicts(name, cases, candidates.prior, ground, runner)
        return _without_rivals(name, view, candidates, verdicts)

    merges = found("merge", seen, population, None)
    merged = np.isin(seen.row[::-1], [row for merge in merges for row in merge.pieces])
    return merges + found("split", seen.backwards(), population.backwards(), merged)


def _hypotheses(
    seen: Detections, candidates: Candidates, ground: Ground, with_starts: bool
) -> _Hypotheses:
    whole, pieces = candidates.whole[:, None], candidates.pieces
    later = np.minimum(pieces + 1, seen.last[pieces])
    # An id goes on if its next outline is the whole, or more like that than the piece.
    has_step = (later == whole) | (seen.area[later] ** 2 > seen.area[pieces] * seen.area[whole])
    has_step &= (pieces >= 0) & (later != pieces) & with_starts
    origin = seen.centre[candidates.whole]
    east, north = (ground.axes(origin) * candidates.drift[:, None]).sum(axis=2).T
    return _Hypotheses(
        whole=seen.geometry[candidates.whole],
        origin=origin,
        drift=east + 1j * north,
        pieces=np.where(pieces >= 0, seen.geometry[pieces], np.array(None)),
        has_step=has_step,
        is_late=has_step & (seen.date[later] > seen.date[whole]),
    )


def _verdicts(
    name: str, cases: _Hypotheses, prior: Prior, ground: Ground, runner: Runner
) -> Verdicts:
    """The verdict on each whole, from the memo if an earlier run judged the same case."""
    shapes = np.column_stack([cases.whole, cases.pieces])

    def solve(rows: np.ndarray) -> Verdicts:
        asked, priors = cases[rows], prior[rows]
        cut = chunks(shapely.get_num_coordinates(shapes[rows]).sum(axis=1))
        tasks = [(name, asked[each], priors[each], ground) for each in cut]
        return Verdicts.concat(runner.map(_solved, tasks, "Finding lineage"))

    is_split = np.full(len(cases), name == "split")
    inputs = [shapes, is_split, cases.drift, cases.has_step, cases.is_late, prior]
    return runner.recall("lineage", inputs, solve)


def _solved(name: str, cases: _Hypotheses, prior: Prior, ground: Ground) -> Verdicts:
    shapes = np.column_stack([cases.whole, cases.pieces])
    drawn = np.nonzero(shapely.is_geometry(shapes))
    shapes[drawn] = ground.flatten(shapes[drawn], cases.origin[drawn[0]])
    found = assemble(shapes[:, 0], shapes[:, 1:], cases.drift, prior)

    starts: dict[tuple[int, int], shapely.Geometry] = {}
    for row, way in found.items():
        stepping = [index for index in way.poses if cases.has_step[row, index]]
        if stepping and len(way.poses) > 1:
            way = way.of_outlines(shapes[row, 0], shapes[row, 1:])
            starts |= {(row, i): _start(name, way, i, cases.is_late[row, i]) for i in stepping}
    starts = {key: shape for key, shape in starts.items() if shape.area > 0}
    origins = cases.origin[[row for row, _ in starts]]
    lifted = ground.lift(np.array([*starts.values()], object), origins)
    texts = dict(zip(starts, map(bytes.hex, shapely.to_wkb(lifted)), strict=True))

    verdicts = np.full(len(cases), "null", object)
    for row, way in found.items():
        by_size = sorted(way.poses, key=lambda index: -shapes[row, 1 + index].area)
        verdicts[row] = json.dumps([by_size, way.odds, [texts.get((row, i)) for i in by_size]])
    return Verdicts(verdicts)


def _start(name: str, found: Arrangement, index: int, is_late: bool) -> shapely.Geometry:
    """The outline that the step of one piece's id is measured from."""
    if name == "split":
        return found.remainder(index)
    # What the whole gained before a late outline is already the other id's growth.
    return found.whole.union(found.pieces[index]) if is_late else found.joined(index)


def _without_rivals(
    name: str, seen: Detections, candidates: Candidates, verdicts: Verdicts
) -> list[Branching]:
    """The branchings, with no outline a piece of two.

    A contested piece goes to the nearest whole in time, and then to the likeliest.
    """
    ranked = []
    for row in np.flatnonzero(verdicts.verdict != "null"):
        columns, odds, texts = json.loads(verdicts.verdict[row])
        whole, pieces = candidates.whole[row], candidates.pieces[row, columns]
        # With time reversed, a step starts at the outline after the piece.
        starts = {
            int(seen.row[piece + (name == "split")]): shapely.from_wkb(bytes.fromhex(text))
            for piece, text in zip(pieces, texts, strict=True)
            if text
        }
        # Where two ids carry one merged outline, it is the larger piece's id that goes on.
        yields = candidates.prior.continues[row] and columns[0] != 0
        found = Branching(name, int(seen.row[whole]), seen.row[pieces].tolist(), odds, starts)
        ranked.append(((seen.date[whole], yields, -odds), found))
    branchings: list[Branching] = []
    used: set[int] = set()
    for _, branching in sorted(ranked, key=lambda each: each[0]):
        if used.isdisjoint(branching.pieces):
            used.update(branching.pieces)
            branchings.append(branching)
    return branchings

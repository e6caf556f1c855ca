"""Where each date's line lies on each transect."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import shapely

from ..core.arrays import rows_from
from ..core.chunks import chunks
from ..core.groups import bounds, changes
from ..core.runner import Runner
from ..geometry.polylines import Polylines
from .crossings import LEAST_SQUARE, Crossings, LineIndex

# So many positions are worked on at once, and so many vertices and crossings in finding them.
AT_ONCE, CROSSED_AT_ONCE = 250_000, 600_000
# Dates that lie apart by less than this share of the usual interval are one visit, as two images
# from one pass of a satellite are.
SAME_VISIT = 1e-3


@dataclass(frozen=True)
class Surveys:
    """The dated lines in a plane, sorted by time. A date may have any number of rows."""

    shapes: np.ndarray
    time: np.ndarray  # in the run's time unit
    accuracy: np.ndarray  # NaN where it is unknown
    coast: np.ndarray  # the number of each row's object
    are_sided: bool = False  # lines have their inside on the left, and so count as areas

    def __getitem__(self, rows: np.ndarray | slice) -> "Surveys":
        arrays = self.shapes[rows], self.time[rows], self.accuracy[rows], self.coast[rows]
        return Surveys(*arrays, self.are_sided)

    @cached_property
    def date(self) -> np.ndarray:
        """The number of each row's date."""
        return np.cumsum(changes(self.time)) - 1

    @cached_property
    def visit(self) -> np.ndarray:
        """The number of each row's visit: its date, or dates that are all but the same moment."""
        pause = np.diff(self.time, prepend=self.time[0])
        return (
            np.cumsum(pause > SAME_VISIT * np.median(pause[pause > 0]))
            if pause.any()
            else self.date
        )

    @cached_property
    def is_area(self) -> np.ndarray:
        """Which rows have an inside and an outside, as a polygon does."""
        return (shapely.get_dimensions(self.shapes) == 2) | self.are_sided

    @cached_property
    def index(self) -> LineIndex:
        """All the lines, ready to be searched."""
        return LineIndex(Polylines.of(self.shapes))

    def crossings(self, transects: Polylines) -> Iterator[Crossings]:
        """All crossings, a few whole dates at a time."""
        first, last = bounds(changes(self.date))
        work = np.add.reduceat(shapely.get_num_coordinates(self.shapes), first)
        periods = chunks(work + len(transects.counts), np.inf, CROSSED_AT_ONCE)
        for dates in periods:
            start, stop = first[dates][0], last[dates][-1] + 1
            found = (self if len(periods) == 1 else self[start:stop]).index.crossings(transects)
            yield found._replace(line=found.line + start)

    def best_of_each_date(self, found: Crossings, merit: np.ndarray) -> Crossings:
        """For each transect and date, in that order, the crossing of the highest merit."""
        key = found.transect * len(self.date) + self.date[found.line]
        order = np.argsort(key, kind="stable")
        opens, merit = changes(key[order]), merit[order]
        group = np.cumsum(opens) - 1
        best = np.flatnonzero(merit == np.maximum.reduceat(merit, np.flatnonzero(opens))[group])
        return found.where(order[best[changes(group[best])]])


@dataclass(frozen=True)
class Positions:
    """Transect i has `counts[i]` positions, sorted by time. `line` is a row of the surveys."""

    counts: np.ndarray
    line: np.ndarray
    position: np.ndarray

    @classmethod
    def of(cls, found: Crossings, count: int) -> Self:
        """From the crossings of `count` transects, which are sorted by transect and date."""
        counts = np.bincount(found.transect, minlength=count).astype(np.int32)
        return cls(counts, found.line.astype(np.int32), found.distance)

    @cached_property
    def first(self) -> np.ndarray:
        return np.cumsum(self.counts) - self.counts

    @property
    def transect(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def __getitem__(self, transects: np.ndarray | slice) -> Self:
        rows = self.rows(transects)
        return type(self)(self.counts[transects], self.line[rows], self.position[rows])

    def rows(self, transects: np.ndarray | slice) -> np.ndarray:
        """The rows of the positions on these transects."""
        return rows_from(self.first[transects], self.counts[transects])

    def where(self, is_kept: np.ndarray) -> Self:
        """Only the positions that this mask chooses."""
        if is_kept.all():
            return self
        dropped = np.searchsorted(self.first + self.counts, np.flatnonzero(~is_kept), "right")
        counts = self.counts - np.bincount(dropped, minlength=len(self.counts))
        return type(self)(counts, self.line[is_kept], self.position[is_kept])

    def repeats(self, surveys: Surveys) -> np.ndarray:
        """True at the positions that follow another of the same transect and visit."""
        return ~changes(surveys.visit[self.line]) & ~changes(self.transect)

    def of_lines(self, first: int, last: int) -> Self:
        """The positions on these lines and those between, which are numbered from 0 again."""
        kept = self.where((self.line >= first) & (self.line <= last))
        return type(self)(kept.counts, kept.line - first, kept.position)

    @property
    def ends(self) -> np.ndarray:
        """The rows of the first positions and of the last, on the transects that have any."""
        return np.array([self.first, self.first + self.counts - 1])[:, self.counts > 0]

    def spans(self, time: np.ndarray) -> np.ndarray:
        """The time from each transect's first position to its last. `time` is that of each line."""
        spans = np.zeros(len(self.counts))
        spans[self.counts > 0] = np.diff(time[self.line[self.ends]], axis=0)[0]
        return spans

    def nets(self) -> np.ndarray:
        """Each transect's last position less its first, or NaN where it has none."""
        nets = np.full(len(self.counts), np.nan)
        nets[self.counts > 0] = np.diff(self.position[self.ends], axis=0)[0]
        return nets

    def ranges(self) -> np.ndarray:
        """Each transect's outermost position less its innermost, or NaN where it has none."""
        found, first = np.full(len(self.counts), np.nan), self.ends[0]
        outer, inner = (each.reduceat(self.position, first) for each in (np.maximum, np.minimum))
        found[self.counts > 0] = outer - inner
        return found

    def any(self, is_marked: np.ndarray) -> np.ndarray:
        """Which transects have a position that this mask chooses."""
        found = self.counts > 0
        found[found] = np.logical_or.reduceat(is_marked, self.first[found])
        return found

    def in_chunks(self, transects: np.ndarray | None = None) -> Iterator[tuple[slice, Self]]:
        """The positions of all transects, or of these, a bounded number at a time."""
        chosen = np.arange(len(self.counts)) if transects is None else transects
        for some in chunks(self.counts[chosen], np.inf, AT_ONCE):
            yield some, self[chosen[some]]

    def around(
        self, transects: np.ndarray, moments: np.ndarray, time: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the two positions on each transect that lie around its moment, or nearest it.

        `time` is that of each line.
        """
        low = self.first[transects]
        high = low + self.counts[transects] - 1
        while (high - low > 1).any():
            middle = (low + high) // 2
            is_before = time[self.line[middle]] <= moments
            low, high = np.where(is_before, [middle, high], [low, middle])
        return low, high

    def at(self, transects: np.ndarray, moments: np.ndarray, time: np.ndarray) -> np.ndarray:
        """The positions at these moments, interpolated between surveys. `time` is each line's."""
        low, high = self.around(transects, moments, time)
        since, until = time[self.line[low]], time[self.line[high]]
        share = ((moments - since) / np.where(until > since, until - since, 1)).clip(0, 1)
        return self.position[low] + share * (self.position[high] - self.position[low])

    def means(self) -> np.ndarray:
        """Each transect's mean position, or NaN where it has none."""
        means, crossed = np.full(len(self.counts), np.nan), self.counts > 0
        means[crossed] = np.add.reduceat(self.position, self.first[crossed]) / self.counts[crossed]
        return means


def find_positions(
    transects: Polylines,
    coast: np.ndarray,
    scale: np.ndarray,
    surveys: Surveys,
    crossing: str,
    runner: Runner,
) -> tuple[Positions, Positions]:
    """Positions on transects that run outward, each on the lines of its own `coast`.

    Then those among them at which the line is met at a slant. `scale` is the ground metres in a
    unit of the plane, along each transect.
    """
    parts, slanted = [], []
    for found in surveys.crossings(transects):
        # Where a transect enters a polygon, it has met a shore that faces the other way.
        facing = found.leftward | ~surveys.is_area[found.line]
        found = found.where(facing & (surveys.coast[found.line] == coast[found.transect]))
        outermost = crossing == "outermost"
        found = surveys.best_of_each_date(found, found.distance if outermost else -found.distance)
        found = found._replace(distance=found.distance * scale[found.transect])
        parts.append(Positions.of(found, len(coast)))
        slanted.append(Positions.of(found.where(found.square < LEAST_SQUARE), len(coast)))
        runner.report(found.line.max(initial=0) / len(surveys.time), "Crossing")
    return _interleaved(parts), _interleaved(slanted)


def _interleaved(parts: list[Positions]) -> Positions:
    """The positions of successive periods as one. Each part is freed once it has been copied."""
    counts = sum((part.counts for part in parts), np.zeros(len(parts[0].counts), int))
    whole = Positions(counts, np.empty(counts.sum(), np.int32), np.empty(counts.sum()))
    filled = whole.first.copy()
    while parts:
        part = parts.pop(0)
        rows = rows_from(filled, part.counts)
        whole.line[rows], whole.position[rows] = part.line, part.position
        filled += part.counts
    return whole

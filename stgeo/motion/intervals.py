"""Which outline is measured against which."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike
from pandas.api.extensions import ExtensionArray

from ..config.units import Units
from ..core.arrays import Arrays, collected
from ..core.chunks import CHUNK_ROWS, CHUNK_VERTICES, chunks
from ..core.groups import changes
from ..core.runner import Runner
from ..geometry.cells import stair_sizes

T = TypeVar("T")
A = TypeVar("A", bound=Arrays)
# The fields that say which pair it is, and have no bearing on what is measured of it.
_LABELS = ("object", "t_start", "t_end", "first", "last")
# More chunks than this keep the threads busy at twice the size too, and then contend less.
MANY_CHUNKS = 32


@dataclass(frozen=True)
class Intervals(Arrays):
    """Pairs of outlines of one object. A step is the interval from an outline to the next."""

    object: ExtensionArray
    t_start: ExtensionArray
    t_end: ExtensionArray
    first: np.ndarray  # rows of the outlines
    last: np.ndarray
    before: np.ndarray  # geometries
    after: np.ndarray
    cell_before: np.ndarray  # of the rasters that they were traced from, or 0
    cell_after: np.ndarray
    is_contour: np.ndarray  # whether the later one is a contour of a smooth field

    @classmethod
    def between(
        cls,
        outlines: gpd.GeoDataFrame,
        first: np.ndarray,
        last: np.ndarray,
        starts: pd.Series | None = None,
    ) -> Self:
        """From the rows `first` of the outlines to the rows `last`.

        `starts` holds, by row, geometry to measure from in place of that row's own.
        """
        shapes, times = outlines.geometry.to_numpy(), outlines["time"].array
        before = shapes[first]
        if starts is not None:
            found = starts.index.get_indexer(first)
            before[found >= 0] = starts.to_numpy()[found[found >= 0]]
        objects = outlines["object"].array[last]
        cells = stair_sizes(outlines)
        is_contour = np.asarray(outlines.get("subcell", np.zeros(len(outlines)))) == 1
        pair = before, shapes[last], cells[first], cells[last], is_contour[last]
        return cls(objects, times[first], times[last], first, last, *pair)

    @classmethod
    def steps(
        cls,
        outlines: gpd.GeoDataFrame,
        units: Units,
        max_gap: Any,
        starts: pd.Series | None,
        breaks: ArrayLike = (),
    ) -> Self:
        """From each outline to its object's next, unless more than `max_gap` lies between.

        No step starts at the rows `breaks`, after which the object was absent.
        """
        follows = ~changes(outlines["object"].array)
        if max_gap is not None:
            gaps = units.elapsed(outlines["time"][:-1], outlines["time"][1:])
            follows[1:] &= gaps <= units.duration(max_gap, "max_gap") * (1 + 1e-9)
        ends = np.setdiff1d(np.flatnonzero(follows), np.add(breaks, 1))
        return cls.between(outlines, ends - 1, ends, starts)

    @property
    def series(self) -> np.ndarray:
        """A number that steps share while they follow one another without a gap."""
        return self.last - np.arange(len(self))

    @property
    def drawn(self) -> list[np.ndarray]:
        """The geometries and cell sizes, which are all that a measure of a pair may depend on."""
        return [values for field, values in vars(self).items() if field not in _LABELS]

    @property
    def are_repeats(self) -> np.ndarray:
        """Which pairs are one outline that was published again, vertex for vertex.

        Two tracings of rasters never are, since they may agree by the rounding to cells alone.
        """
        is_drawn = (self.cell_before == 0) & (self.cell_after == 0)
        return is_drawn & shapely.equals_exact(self.before, self.after)

    def spanning(self, first: np.ndarray, last: np.ndarray) -> Self:
        """From the start of each of the steps `first` to the end of that in `last`."""
        ends = self[last]
        return replace(
            self[first],
            t_end=ends.t_end,
            last=ends.last,
            after=ends.after,
            cell_after=ends.cell_after,
            is_contour=ends.is_contour,
        )

    def map(
        self, function: Callable[..., T], runner: Runner, stage: str, *along: Any
    ) -> Iterator[T]:
        """Run `function(intervals, *along)` in chunks. The arrays `along` match the intervals."""
        vertices = shapely.get_num_coordinates([self.before, self.after]).sum(axis=0)
        if len(cut := chunks(vertices)) > MANY_CHUNKS:
            cut = chunks(vertices, 2 * CHUNK_ROWS, 2 * CHUNK_VERTICES)
        tasks = [tuple(each[rows] for each in (self, *along)) for rows in cut]
        return runner.each(function, tasks, stage)

    def measured(
        self,
        name: str,
        function: Callable[..., A],
        runner: Runner,
        stage: str,
        *along: Any,
        **how: Any,
    ) -> A:
        """`map`, joined into one value. Rows that the memo holds under `name` are not redone."""

        def work(rows: np.ndarray) -> A:
            new, rest = self[rows], (each[rows] for each in along)
            return collected(new.map(function, runner, stage, *rest), len(new))

        return runner.recall(name, [*self.drawn, *along], work, **how)

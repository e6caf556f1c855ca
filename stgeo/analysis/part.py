"""The analysis of some of a run's objects, and all that they share with the rest.

A local run has one `Part`, and a run by partitions has one for each task. Both go through the
`ROUNDS`. In each, every part gives a few numbers about its objects, and those of all parts together
decide a field of `Shared`. A part learns of other objects in no other way, so an object is measured
alike whichever others are in its part. Only splits and merges need all outlines in one place.

To share a further quantity, give `Shared` a field for it, and add its `Question` to the first round
after those that it depends on.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from .. import __version__
from ..config.units import Units
from ..core.memo import Memo
from ..core.notices import Notice
from ..core.runner import Runner
from ..core.timestamps import span_of
from ..geometry.corners import with_corners_only
from ..geometry.projection import Ground
from ..io.read.classes import rows_by_class
from ..io.read.outlines import Reading
from ..lineage.census import census_of, find_absences, lineage_from
from ..lineage.classes import within_classes
from ..lineage.finding import Lineage, find_lineage
from ..measure.cumulative import Sums, accumulated, are_increments, increment_votes
from ..measure.doubts import do_spread
from ..measure.outlines import raster_cells, sure_grids
from ..measure.stages import Stages
from ..motion.anchor import anchor_point
from ..motion.fits import Fitter
from ..motion.flow import Flows
from ..motion.georeferencing import common_slips
from ..motion.outliers import Jumps, usual_speeds
from ..options import Options
from ..presence.completion import (
    Completion,
    clear_travels,
    completed,
    do_travel,
    no_wholes,
    with_shapes,
)
from ..presence.detections import Detections


class Shared:
    """What a run's objects tell about each other. A field exists once its round is over."""

    grids: np.ndarray  # the cell sizes that some outline was surely traced from
    period: pd.Series  # the first and the last date
    travelling: bool  # whether objects usually travel, which guides the completing of clipped ones
    cumulative: bool  # whether outlines add up, as the user says or as increments do
    speeds: pd.Series  # by date, the usual speed, against which a jump is judged
    slips: pd.Series  # by pair of dates, the error of georeferencing
    absences: pd.DataFrame  # the appearances and disappearances, where no part has every object
    flows: Flows  # by date, how the deforming objects move
    spreading: bool  # whether they spread as fires do, so that a loss may be only a better map


def new_memo(ground: Ground, options: Options, earlier: Memo | None = None) -> Memo:
    """The memo of a run, from its tracking on. It draws on that of an `earlier` run."""
    return (earlier or Memo()).next(f"{__version__}, {ground}, {options.fit}")


@dataclass
class Part:
    """Whole objects with ids. Each stage runs when it is first needed, and keeps its value.

    A part can be pickled between rounds, and then repeats no work.
    """

    reading: Reading
    ground: Ground
    options: Options
    runner: Runner
    is_whole: bool = True  # whether it has all the run's objects, and so finds splits and merges
    sums: Sums | None = None  # an earlier run's, for `cumulative`
    shared: Shared = field(default_factory=Shared)

    def __post_init__(self) -> None:
        self.memo = self.runner.memo or new_memo(self.ground, self.options)
        self.runner = replace(self.runner, memo=self.memo)
        self.units = Units.of(self.reading.outlines, self.options.measure.time_unit)
        self.anchor = anchor_point(self.options.measure.anchor, self.reading.anchor)

    def answers(self, shared: Shared, round_: int) -> dict[str, pd.DataFrame]:
        """This part's rows for each question of a round, given what the earlier ones decided."""
        self.shared = shared
        return {name: question.ask(self) for name, question in ROUNDS[round_].items()}

    def increments(self) -> pd.DataFrame:
        """Its rows for `are_increments`, which need not be asked if the user has decided."""
        is_open = self.options.measure.cumulative is None and not self.options.measure.assumed.moves
        return increment_votes(self.reading.outlines, self.runner) if is_open else pd.DataFrame()

    @cached_property
    def cornered(self) -> gpd.GeoDataFrame:
        """The outlines as they were read, without the vertices that lie along their edges."""
        return with_corners_only(self.reading.outlines, self.ground, self.runner)

    @cached_property
    def observed(self) -> gpd.GeoDataFrame:
        """Those, with the `cell` of the ones that were traced."""
        given = self.cornered
        return given.assign(cell=raster_cells(given, self.ground, self.runner, self.shared.grids))

    @cached_property
    def completion(self) -> Completion:
        """The clipped outlines together with their hidden parts."""
        if self.shared.cumulative:  # A sum over time keeps what is hidden by itself.
            return Completion(no_wholes())
        outlines, views, kind = self.observed, self.reading.views, self.options.measure.assumed
        return completed(
            outlines, views, self.ground, self.units, kind, self.runner, self.shared.travelling
        )

    @cached_property
    def jumps(self) -> Jumps:
        outlines = with_shapes(self.observed, self.completion.wholes)
        seen = Detections.of(outlines, self.ground, self.units, self.runner)
        return Jumps(outlines, seen, self.shared.cumulative)

    @cached_property
    def strays(self) -> tuple[np.ndarray, list[Notice]]:
        """Which outlines seem mislabelled, and the notice of those."""
        fitter = Fitter(self.ground, self.options.fit, self.runner)
        return self.jumps.strays(self.shared.speeds, fitter)

    @cached_property
    def shown(self) -> gpd.GeoDataFrame:
        """The outlines of the result, with every vertex that the user gave."""
        given = self.reading.outlines.assign(cell=self.observed["cell"])
        if self.shared.cumulative:
            return accumulated(given[~self.strays[0]], self.runner, self.sums)
        return given

    @cached_property
    def checked(self) -> tuple[gpd.GeoDataFrame, np.ndarray, list[Notice]]:
        """The outlines to be measured, which of them seem mislabelled, and the notice of those."""
        strays, notices = self.strays
        if self.shared.cumulative:
            return with_corners_only(self.shown, self.ground), strays[~strays], notices
        return self.jumps.outlines, strays, notices

    def census(self) -> pd.DataFrame:
        """Its rows for `find_absences`. A whole run finds those along with its splits."""
        outlines, strays, _ = self.checked
        if self.is_whole:
            return pd.DataFrame()
        field = self.reading.provenance.class_field
        return census_of(outlines, self.ground, strays).assign(by=outlines.get(field, ""))

    @cached_property
    def lineage(self) -> Lineage:
        outlines, strays, _ = self.checked
        if not self.is_whole:
            return lineage_from(self.shared.absences, outlines)
        track, kind, views = self.options.track, self.options.measure.assumed, self.reading.views
        if self.shared.cumulative:  # A sum over time is still there, whatever a scene shows.
            kind, views = kind._replace(spreads=True), None

        def of_class(rows: np.ndarray) -> Lineage:
            own = outlines.iloc[rows].reset_index(drop=True)
            return find_lineage(
                own, self.ground, self.units, track, self.runner, strays[rows], kind, views
            )

        classes = rows_by_class(outlines, self.reading.provenance.class_field)
        return within_classes(classes, of_class)

    @cached_property
    def stages(self) -> Stages:
        outlines, strays, _ = self.checked
        starts, breaks = self.lineage.starts if self.is_whole else None, self.lineage.breaks
        unsure = self.completion.unsure
        return Stages(
            outlines, self.ground, self.options, self.runner, starts, strays, breaks, unsure
        )


class Question(NamedTuple):
    """How one field of `Shared` is found."""

    ask: Callable[[Part], pd.DataFrame]  # a part's rows, which hold no geometry
    decide: Callable[[pd.DataFrame, Options], Any]  # the field, from the rows of all parts


def _absences(census: pd.DataFrame, options: Options) -> pd.DataFrame:
    classes = rows_by_class(census, "by")
    return _joined([find_absences(census.iloc[rows], options.measure) for rows in classes])


ROUNDS: tuple[dict[str, Question], ...] = (
    {
        "grids": Question(
            lambda part: sure_grids(part.cornered, part.ground, part.runner),
            lambda rows, _: rows["cell"].to_numpy(),
        ),
        "period": Question(
            lambda part: span_of(part.reading.outlines["time"]).to_frame(),
            lambda rows, _: span_of(rows["time"]),
        ),
        "travelling": Question(
            lambda part: clear_travels(part.reading.outlines),
            lambda rows, _: do_travel(rows),
        ),
        "cumulative": Question(
            Part.increments,
            lambda rows, options: (
                are_increments(rows, options.measure.assumed.moves)
                if len(rows)
                else bool(options.measure.cumulative)
            ),
        ),
    },
    {
        "speeds": Question(
            lambda part: part.jumps.other_speeds(),
            lambda rows, _: usual_speeds(rows),
        ),
    },
    {
        "absences": Question(Part.census, _absences),
    },
    {
        "slips": Question(
            lambda part: part.stages.shifts(),
            lambda rows, _: common_slips(rows),
        ),
        "spreading": Question(
            lambda part: part.stages.area_changes(),
            lambda rows, _: do_spread(rows),
        ),
    },
    {
        "flows": Question(
            lambda part: part.stages.deforming(part.shared.slips),
            lambda rows, _: Flows.of(rows),
        ),
    },
)


def gather(
    ask_parts: Callable[[Shared, int], list[dict[str, pd.DataFrame]]], options: Options
) -> Shared:
    """Hold the rounds. `ask_parts` gives every part's `Part.answers`, wherever the parts are."""
    shared = Shared()
    for round_, questions in enumerate(ROUNDS):
        answers = ask_parts(shared, round_)
        for name, question in questions.items():
            # The rows are taken out of the answers, so that they are not held twice.
            rows = _joined([each.pop(name) for each in answers])
            setattr(shared, name, question.decide(rows, options))
    return shared


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    # An empty table may have other types of column than the rest.
    return pd.concat([each for each in tables if len(each)] or tables, ignore_index=True)

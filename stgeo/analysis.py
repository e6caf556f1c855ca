"""All that a run measures, which no threshold changes."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import geopandas as gpd
import numpy as np
import pandas as pd

from .events.finding import find_events
from .events.thresholds import Thresholds
from .geometry.projection import Ground, ground_of
from .io.read.outlines import Reading
from .lineage.finding import Lineage, find_lineage
from .measure.anchor import anchor_point
from .measure.change_layers import change_layer
from .measure.cumulative import accumulated
from .measure.fits import Fits, Fitter
from .measure.intervals import Intervals
from .measure.outliers import find_strays
from .measure.outlines import MEASURED_FIELDS
from .measure.stages import measure
from .notices import Notice
from .options import Options
from .runner import Runner
from .units import Units

# The fields of the outlines layer that are not the user's.
OWN_FIELDS = {"object", "time", "source", "accuracy", "link", "geometry", *MEASURED_FIELDS}


@dataclass(frozen=True)
class Analysis:
    outlines: gpd.GeoDataFrame
    steps: gpd.GeoDataFrame
    fits: Fits | None  # a file of format 1 has none
    lineage: Lineage
    options: Options
    notices: list[Notice] = field(default_factory=list)
    choices: dict[str, str] = field(default_factory=dict)
    paths: tuple[str, ...] = ()
    anchor: tuple[float, float] | None = None  # the input's own
    # The overlays that were slow to make, and the layers drawn from them once someone has asked.
    work: np.ndarray | None = None
    drawn: dict[str, gpd.GeoDataFrame] = field(default_factory=dict)

    @property
    def units(self) -> Units:
        return Units.of(self.outlines, self.options.measure.time_unit)

    @cached_property
    def ground(self) -> Ground:
        return ground_of(self.outlines.geometry, self.options.measure.measure_crs)

    @cached_property
    def intervals(self) -> Intervals:
        last = self.steps["outline"].to_numpy()
        return Intervals.between(self.outlines, last - 1, last, self.lineage.starts)

    @property
    def current(self) -> "Analysis":
        """Itself, or if it was saved without its fits, its outlines measured again."""
        return self._measured_again if self.fits is None else self

    @cached_property
    def _measured_again(self) -> "Analysis":
        outlines = self.outlines.drop(columns=list(MEASURED_FIELDS), errors="ignore")
        notices = [n for n in self.notices if n.kind not in ("stray", "uncertain", "failed")]
        reading = Reading(outlines, notices, self.choices, anchor=self.anchor, paths=self.paths)
        return analyse(reading, self.ground, self.options, Runner())

    def fit_of(self, step: pd.Series) -> Fits:
        return cast(Fits, self.current.fits).at(step["object"], step["t_start"], step["t_end"])

    def events(self, thresholds: Thresholds) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
        """The layers `events` and `timeline`."""
        kept = [name for name in self.outlines if name not in OWN_FIELDS]
        existence = self.lineage.events
        return find_events(self.steps, self.outlines, thresholds, self.units, existence, kept)

    def draw(self, name: str, runner: Runner) -> gpd.GeoDataFrame:
        """The layer `changes` or `fronts`."""
        if name not in self.drawn:
            work = np.full((len(self.steps), 2), None) if self.work is None else self.work
            self.drawn[name] = change_layer(
                name, self.intervals, self.steps, work, self.ground, runner
            )
        return self.drawn[name]


def analyse(
    reading: Reading, ground: Ground, options: Options, runner: Runner, with_lineage: bool = True
) -> Analysis:
    """All the slow work on outlines with ids. Without lineage, no object affects another."""
    outlines = reading.outlines
    units = Units.of(outlines, options.measure.time_unit)
    anchor = anchor_point(options.measure.anchor, reading.anchor)
    strays, doubts = find_strays(outlines, Fitter(ground, options.fit, runner))
    if options.measure.cumulative:
        outlines, strays = accumulated(outlines[~strays], runner), strays[~strays]
    lineage = Lineage.none(outlines)
    if with_lineage:
        lineage = find_lineage(outlines, ground, units, options.track, runner, ignored=strays)
    found = measure(
        outlines,
        ground,
        options,
        runner,
        starts=lineage.starts,
        strays=strays,
        anchor=anchor,
        together=with_lineage,
    )
    return Analysis(
        outlines=found.outlines,
        steps=found.steps,
        fits=found.fits,
        lineage=lineage,
        options=options,
        notices=[*reading.notices, *doubts, *found.notices],
        choices={**reading.choices, "measured": str(ground)},
        paths=reading.paths,
        anchor=reading.anchor,
        work=found.work,
    )

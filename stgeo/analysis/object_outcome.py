"""The layers of a run of `detect`."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import geopandas as gpd
import pandas as pd

from ..config.layers import DEFAULT_LAYERS, DRAWN_LAYERS, LAYERS
from ..core.runner import Runner
from ..events.thresholds import Thresholds
from ..io.provenance import Provenance
from ..measure.tracks import track_lines
from ..options import Options
from .analyse import Analysis, analyse
from .ledger import Ledger
from .outcome import Outcome
from .overview import Overview
from .record import migrated_events, record_of, restore, tables_of


class ObjectOutcome(Outcome):
    """Objects' measures and events. `written` names the layers that a file gets by default."""

    layer_names = tuple(LAYERS)
    options: Options

    def __init__(
        self,
        overview: Overview,
        thresholds: Thresholds,
        runner: Runner | None = None,
        written: tuple[str, ...] | None = None,
        stored: Mapping[str, gpd.GeoDataFrame] | None = None,
        ledger: Ledger | None = None,
    ) -> None:
        super().__init__(thresholds, stored, ledger)
        self.overview, self.kind, self.ground = overview, overview.kind, overview.ground
        self.options, self.units, self.paths = overview.options, overview.units, overview.paths
        self.notices, self.choices = overview.notices, overview.choices
        self.written = written or (*DEFAULT_LAYERS, *self.kind.layers)
        # An outcome outlives its run's executor and progress display.
        self.runner = Runner(runner.workers if runner else None)
        found = dict(self.stored)
        if not {"events", "timeline"} <= found.keys():
            events, timeline = self.analysis.events(thresholds)
            found = {"events": events, "timeline": timeline} | found
        self.events, self.timeline = migrated_events(found["events"]), found["timeline"]

    @classmethod
    def restore(cls, layers: Mapping[str, Any], record: Mapping[str, Any], ledger: Ledger) -> Self:
        """From what `read_saved` gave, if the user has not edited its outlines."""
        thresholds, written = Thresholds.of(record["thresholds"]), cls.names_in(layers)
        return cls(restore(layers, record), thresholds, None, written, layers, ledger)

    @staticmethod
    def names_in(layers: Mapping[str, Any]) -> tuple[str, ...]:
        """The layers to write of a result that was loaded with these."""
        return (*DEFAULT_LAYERS, *(name for name in DRAWN_LAYERS if name in layers))

    @cached_property
    def analysis(self) -> Analysis:
        """The run as this version measures it. One that another saved is measured on first use."""
        run = self.overview
        if isinstance(run, Analysis):
            return run
        return analyse(run.reading, run.ground, run.options, self.runner)

    @property
    def verbs(self) -> dict[str, str]:
        return dict(self.kind.verbs)

    @property
    def outlines(self) -> gpd.GeoDataFrame:
        return self.analysis.outlines

    @property
    def steps(self) -> gpd.GeoDataFrame:
        return self.analysis.step_layer

    @cached_property
    def tracks(self) -> gpd.GeoDataFrame:
        run = self.analysis
        centroids, are_lows = run.sizes.centroids, run.provenance.outlines_lows
        return track_lines(run.outlines, run.steps, self.events, centroids, self.units, are_lows)

    @property
    def changes(self) -> gpd.GeoDataFrame:
        return self.analysis.draw("changes", self.runner)

    @property
    def fronts(self) -> gpd.GeoDataFrame:
        return self.analysis.draw("fronts", self.runner)

    def rethresholded(self, thresholds: Thresholds) -> Self:
        return type(self)(self.analysis, thresholds, self.runner, self.written, None, self._ledger)

    def contents(self, names: Iterable[str]) -> dict[str, Any]:
        had_lines = "step_layer" in vars(self.overview)
        contents = super().contents(names)
        if not had_lines:  # Lines that were drawn only for a file are not kept.
            vars(self.overview).pop("step_layer", None)
        return contents

    def _input(self) -> tuple[gpd.GeoDataFrame, Provenance]:
        return self.overview.reading.outlines, self.overview.provenance

    def _record(self) -> dict[str, Any]:
        return record_of(self.overview)

    def _tables(
        self, layers: Mapping[str, Any], news: dict[str, pd.DataFrame]
    ) -> dict[str, pd.DataFrame]:
        return tables_of(self.overview) | news if "steps" in layers else {}

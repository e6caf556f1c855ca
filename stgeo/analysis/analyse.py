"""All that a run measures, which no threshold changes."""

from dataclasses import dataclass, field
from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd

from ..config.kinds import KINDS
from ..core.memo import Memo
from ..core.notices import Notice, counting
from ..core.runner import Runner
from ..events.finding import find_events
from ..events.quantities import QUANTITIES
from ..events.thresholds import Thresholds
from ..geometry.corners import with_corners_only
from ..geometry.field_values import VALUE_FIELDS
from ..geometry.projection import Ground
from ..io.read.outlines import RASTER_FIELDS, VIEW, Reading
from ..lineage.finding import Lineage
from ..measure.body_frame import BodyFrame, body_frame
from ..measure.change_layers import change_layer
from ..measure.cumulative import Sums
from ..measure.ends import Ends
from ..measure.outlines import MEASURED_FIELDS, Sizes, as_layers, sizes_of, with_lines
from ..motion.fits import Fits, Fitter
from ..motion.intervals import Intervals
from ..options import Options
from ..presence.absence import without_specks
from ..presence.completion import no_wholes, with_shapes
from .overview import Overview
from .part import Part, Shared, gather

# An outline's box and corners save an update little, and take 100 bytes. Long runs need the room.
MOST_KEPT_BOXES = 50_000
# The fields of the outlines layer that are not the user's.
OWN_FIELDS = {"object", "time", "source", "accuracy", "link", "geometry"}
OWN_FIELDS |= {*MEASURED_FIELDS, *RASTER_FIELDS, *VALUE_FIELDS, VIEW}


@dataclass(frozen=True, kw_only=True)
class Analysis(Overview):
    """A run as this version of stgeo measures it."""

    fits: Fits  # of the steps
    lineage: Lineage
    # Of rasters, by row: what clipped outlines were measured as.
    wholes: pd.Series = field(default_factory=no_wholes)
    memo: Memo = field(default_factory=Memo)
    # The first and last date of the whole run, of which these may be only some objects.
    period: pd.Series | None = None
    # The overlays that were slow to make, and the layers drawn from them once someone has asked.
    work: np.ndarray | None = None
    drawn: dict[str, gpd.GeoDataFrame] = field(default_factory=dict)

    @cached_property
    def measured(self) -> gpd.GeoDataFrame:
        """The outlines, each with its hidden part."""
        return with_shapes(self.outlines, self.wholes)

    @cached_property
    def cornered(self) -> gpd.GeoDataFrame:
        """Those, without the vertices that lie along their edges."""
        return with_shapes(with_corners_only(self.outlines, self.ground), self.wholes)

    @cached_property
    def sizes(self) -> Sizes:
        return sizes_of(self.cornered, self.ground, Runner(memo=self.memo))

    @cached_property
    def step_layer(self) -> gpd.GeoDataFrame:
        """The `steps` with their lines, which a new run leaves out so that its events have room."""
        if self.steps.geometry.notna().any():
            return self.steps
        return with_lines(self.steps, self.sizes.centroids, self.ground)

    @cached_property
    def intervals(self) -> Intervals:
        last = self.steps["outline"].to_numpy()
        return Intervals.between(self.cornered, last - 1, last, self.lineage.starts)

    @cached_property
    def ends(self) -> Ends:
        areas, runner = self.outlines["area"][self.lineage.starts.index], Runner(memo=self.memo)
        return Ends(self.intervals, self.steps, self.fits, areas, self.ground, runner)

    def body_frame(self, rows: pd.Index) -> BodyFrame:
        fitter, pairs = Fitter(self.ground, self.options.fit, Runner()), self.intervals
        return body_frame(self.measured, self.steps, pairs, self.fits, fitter, rows.to_numpy())

    def fit_of(self, step: pd.Series) -> Fits:
        return self.fits.at(step["object"], step["t_start"], step["t_end"])

    def events(self, thresholds: Thresholds) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
        """The layers `events` and `timeline`."""
        kept = [name for name in self.outlines if name not in OWN_FIELDS]
        existence = self.lineage.events
        events, timeline = find_events(
            self.steps,
            self.outlines,
            thresholds,
            self.units,
            existence,
            kept,
            self.ends,
            self.kind,
            self.period,
        )
        return without_specks(events, self.outlines), without_specks(timeline, self.outlines)

    def draw(self, name: str, runner: Runner) -> gpd.GeoDataFrame:
        """The layer `changes` or `fronts`."""
        if name not in self.drawn:
            work = np.full((len(self.steps), 2), None) if self.work is None else self.work
            self.drawn[name] = change_layer(
                name, self.intervals, self.steps, work, self.ground, runner
            )
        return self.drawn[name]


def analyse(
    reading: Reading,
    ground: Ground,
    options: Options,
    runner: Runner,
    earlier: Analysis | None = None,
) -> Analysis:
    """All the slow work on outlines with ids, but for what an `earlier` analysis has done of it.

    The `runner` brings the memo of that work: see `new_memo`.
    """
    sums = None
    if earlier and earlier.given is not None:
        sums = Sums(earlier.reading.outlines, earlier.outlines)
    part = Part(reading, ground, options, runner, sums=sums)
    return concluded(part, gather(lambda *asked: [part.answers(*asked)], options))


def concluded(part: Part, shared: Shared) -> Analysis:
    """The analysis of a part's objects, once all that they share with the rest is known."""
    part.shared, reading, options, ground = shared, part.reading, part.options, part.ground
    outlines, strays, doubts = part.checked
    doubts = doubts + part.lineage.doubts(outlines["source"])
    del part.jumps  # The strays are known, and the steps need the room.
    if len(outlines) > MOST_KEPT_BOXES:
        for name in ("boxes", "corners"):
            part.memo.forget(name)
    found = part.stages.measure(shared.slips, shared.flows, shared.spreading, part.anchor)
    suspect = strays.copy()
    suspect[found.steps["outline"][found.steps["suspect"]]] = True
    outlines, steps = as_layers(
        outlines, found.steps, suspect, ground, part.units, part.runner, part.lineage.until
    )
    part.completion.widen_errors(steps, part.observed)
    choices = {name: text for name, text in reading.choices.items() if name != "cumulative"}
    if shared.cumulative and options.measure.cumulative is None:
        choices["cumulative"] = "on, since outlines touch and do not overlap: each is an increment"
    analysis = Analysis(
        outlines=outlines.set_geometry(part.shown.geometry),
        steps=steps,
        fits=found.fits,
        lineage=part.lineage,
        options=options,
        notices=[*reading.notices, *doubts, *found.notices, *_given_back(outlines, steps, options)],
        choices=choices | {"measured": str(ground)},
        paths=reading.paths,
        provenance=reading.provenance,
        anchor=reading.anchor,
        read_notices=len(reading.notices),
        given=reading.outlines if shared.cumulative else None,
        memo=part.memo,
        views=reading.views,
        wholes=part.completion.wholes,
        work=found.work,
        period=shared.period,
    )
    # Only a loaded one makes these anew.
    sizes = sizes_of(part.stages.outlines, ground, part.runner)
    vars(analysis).update(sizes=sizes, intervals=part.stages.steps.intervals)
    return analysis


def _given_back(outlines: pd.DataFrame, steps: pd.DataFrame, options: Options) -> list[Notice]:
    """Of a kind that cannot shrink, ground that goes was mapped wrongly."""
    kind = KINDS[options.measure.kind]
    lost = steps["lost"] > QUANTITIES["area"].default * (steps["area"] - steps["d_area"])
    rows = steps["outline"][lost & (steps["trend_ret"] > 0) & ("shrinkage" in kind.never)]
    wording = (
        f"{{count}} gave back ground, which a {kind.noun} cannot: it was mapped wrongly before"
    )
    return counting("given_back", wording, "outline", outlines["source"][rows])

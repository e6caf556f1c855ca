"""The whole product: read, track, measure, find events."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace
from os import PathLike
from typing import Any

import geopandas as gpd

from .analysis import Analysis
from .events.thresholds import Thresholds
from .geometry.projection import Ground, ground_of
from .io.read.outlines import Reading, read_outlines
from .lineage.finding import Lineage, find_lineage
from .measure.anchor import anchor_point
from .measure.cumulative import accumulated
from .measure.outliers import find_strays
from .measure.steps import measure_steps
from .measure.uncertainty import accuracy_field
from .options import Options
from .result import Result
from .runner import Progress, Runner
from .tracking.linking import link
from .units import Units


def detect(
    source: Any,
    *,
    thresholds: Thresholds | Mapping[str, Any] | str | PathLike[str] | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Result:
    """Find what happened to dated outlines, when and by how much.

    `source` is a path, folder, glob, list of paths or GeoDataFrame. `thresholds` is a mapping
    such as ``{"translation": {"directed": "5 km"}}``, a `Thresholds` or a file; without it each
    object gets its own. `progress(fraction, stage)` may return False to cancel.

    The other options, of which `stgeo.options` describes each: time, id, layer, crs, time_format,
    timezone, since, until, keep, skip_unreadable; track, max_speed, max_gap; method, model,
    weights; motion, cumulative, accuracy, anchor, measure_crs, time_unit.
    """
    settings, limits = Options.from_keywords(options), Thresholds.of(thresholds)
    runner = Runner(workers, executor, progress)
    reading = _read(source, settings, runner)
    limits.check(Units.of(reading.outlines, settings.measure.time_unit))
    ground = ground_of(reading.outlines.geometry, settings.measure.measure_crs)
    reading = _tracked(reading, ground, settings, runner)
    return Result(analyse(reading, ground, settings, runner), limits, runner)


def analyse(
    reading: Reading, ground: Ground, options: Options, runner: Runner, with_lineage: bool = True
) -> Analysis:
    """All the slow work on outlines with ids. Without lineage, no object affects another."""
    outlines = reading.outlines
    units = Units.of(outlines, options.measure.time_unit)
    anchor = anchor_point(options.measure.anchor, reading.anchor)
    strays, doubts = find_strays(outlines, ground, options.fit, runner)
    if options.measure.cumulative:
        outlines, strays = accumulated(outlines[~strays], runner), strays[~strays]
    lineage = Lineage.none(outlines)
    if with_lineage:
        lineage = find_lineage(outlines, ground, units, options.track, runner, ignored=strays)
    measured = measure_steps(
        outlines,
        ground,
        units,
        options,
        runner,
        starts=lineage.starts,
        strays=strays,
        anchor=anchor,
    )
    notices = [*reading.notices, *doubts, *measured.notices]
    choices = {**reading.choices, "measured": str(ground)}
    return Analysis(
        measured.outlines, measured.steps, lineage, options, notices, choices, reading.paths
    )


def read(source: Any, **options: Any) -> gpd.GeoDataFrame:
    """The cleaned outlines (object, time, source, geometry), with `detect`'s reading options.

    `object` is null where it would take tracking to tell. Notices are in ``attrs["notices"]``.
    """
    return _with_notices(_read(source, Options.from_keywords(options), Runner()))


def track(
    source: Any,
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> gpd.GeoDataFrame:
    """The outlines with an `object` each, linked by shape and position, and each `link`'s quality.

    Correct links by editing `object`, then pass the frame to `detect`.
    """
    settings = Options.from_keywords({**options, "track": True})
    runner = Runner(workers, executor, progress)
    reading = _read(source, settings, runner)
    ground = ground_of(reading.outlines.geometry, settings.measure.measure_crs)
    return _with_notices(_tracked(reading, ground, settings, runner))


def _read(source: Any, options: Options, runner: Runner) -> Reading:
    runner.report(0.0, "Reading")
    field = accuracy_field(options.measure.accuracy)
    return read_outlines(source, options.read, track=options.track.track, accuracy_field=field)


def _tracked(reading: Reading, ground: Ground, options: Options, runner: Runner) -> Reading:
    if reading.outlines["object"].notna().all():
        return reading
    units = Units.of(reading.outlines, options.measure.time_unit)
    outlines, notices, choices = link(reading.outlines, ground, units, options.track, runner)
    return replace(
        reading,
        outlines=outlines,
        notices=reading.notices + notices,
        choices=reading.choices | choices,
    )


def _with_notices(reading: Reading) -> gpd.GeoDataFrame:
    reading.outlines.attrs["notices"] = [str(notice) for notice in reading.notices]
    return reading.outlines

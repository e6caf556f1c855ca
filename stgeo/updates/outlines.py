"""A result's outlines with new ones among them, measured again only where that changes anything."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..analysis.analyse import Analysis, analyse
from ..analysis.ledger import BY_HAND, NO_ROW, Ledger
from ..analysis.object_outcome import ObjectOutcome
from ..analysis.part import new_memo
from ..core.notices import combined
from ..core.runner import Runner
from ..core.timestamps import ticks_of
from ..geometry.antimeridian import Cylinder
from ..geometry.projection import ground_of
from ..io.provenance import shape_digests
from ..io.raster.passes import known_times
from ..io.raster.series import Blank
from ..io.read.classes import dissolve_classes
from ..io.read.outlines import Reading
from ..options import Options
from ..tracking.ids import is_no_one_object
from .holdings import IS_NAMED, NO_NUMBERS, NUMBER, Holdings
from .merging import conformed, merged_reading
from .news import Intake
from .reading import is_unfiltered, new_outlines, with_period
from .redrawing import carry_drawings
from .relinking import as_joined, relinked
from .scenes import mosaicked


def updated_objects(
    earlier: ObjectOutcome, source: Any, changes: Mapping[str, Any], runner: Runner
) -> tuple[ObjectOutcome, Intake]:
    """The outcome with `source` taken in. `changes` are to the options of reading it."""
    runner.report(0.0, "Reading")
    analysis, ledger = earlier.analysis, earlier.ledger
    before = analysis.reading
    old, new = _read(analysis, source, changes, runner)
    runner.report(0.0, "Finding what is new")
    held, is_whole = Holdings.of(old, ledger), is_unfiltered(changes, new)
    if before.views is None or new.views is None:
        held, intake = held.given(new, is_whole)
    else:
        held, intake, views = _with_scenes(held, before, new, is_whole)
        before = replace(before, views=views)
    if intake.changes_anything:
        options = with_period(analysis.options, changes, before, new)
        reading = merged_reading(before, new)
        only_adds = not (intake.replaced or intake.removed) and analysis is earlier.overview
        since = _first_reached(earlier, held, reading.views) if only_adds else None
        analysis, ledger = measured_outlines(held, reading, options, runner, analysis, since)
        carry_drawings(earlier.analysis, analysis, runner)
    stored = earlier.stored if analysis is earlier.overview else None
    later = ObjectOutcome(analysis, earlier.thresholds, runner, earlier.written, stored, ledger)
    return later, intake


def measured_outlines(
    held: Holdings,
    reading: Reading,
    options: Options,
    runner: Runner,
    earlier: Analysis | None,
    since: Any = None,
) -> tuple[Analysis, Ledger]:
    """Unite, track and measure the `held` rows, which take the place of the `reading`'s own.

    `since` is a time before which they are as in the `earlier` analysis, if one is known.
    """
    rows, is_unlinked = held.rows, held.rows["object"].isna()
    ids = pd.Series(rows["object"][~is_unlinked].tolist()).dtype
    placed = pd.DataFrame(rows[~is_unlinked]).astype({"object": ids, "geometry": object})
    placed, notices = dissolve_classes(placed, Cylinder.of(rows.crs), reading.provenance)
    outlines = gpd.GeoDataFrame(placed, crs=rows.crs)
    ground = ground_of(rows.geometry, options.measure.measure_crs)
    runner = replace(runner, memo=new_memo(ground, options, earlier.memo if earlier else None))
    has_ids = reading.provenance.id_field is not None
    if reading.provenance.is_one_object and is_no_one_object(outlines, options):
        outlines = outlines.assign(link=0.0)  # so that its links count as the tracker's own
    if is_unlinked.any() or ("link" in outlines and not has_ids):
        is_given = has_ids | outlines[IS_NAMED].eq(True)
        outlines, new = _with_plain_links(outlines, is_given), rows[is_unlinked]
        outlines, doubts, choices, _ = relinked(
            outlines, new, reading, ground, options, runner, is_given.to_numpy(), since
        )
        reading, notices = _as_tracked(reading, choices), notices + doubts
    outlines, ledger = held.settled(outlines)
    reading = replace(reading, outlines=outlines, notices=combined([*reading.notices, *notices]))
    return analyse(reading, ground, options, runner, earlier=earlier), ledger


def _first_reached(earlier: ObjectOutcome, held: Holdings, views: gpd.GeoDataFrame | None) -> Any:
    """The first time of what an update adds, or of an outline that is still shown by then.

    Such an outline may have waited under a cloud, and can be continued however old it is.
    """
    times = [held.rows["time"][~held.rows[NUMBER].isin(earlier.ledger.numbers)]]
    if views is not None and (known := earlier.analysis.views) is not None:
        shown = known.set_index("time").geometry.reindex(views["time"]).to_numpy()
        times.append(views["time"][~shapely.equals_exact(views.geometry.to_numpy(), shown)])
    first = min((each.min() for each in times if len(each)), default=None)
    outlines = earlier.analysis.outlines
    if first is None:
        return None
    return min([first, *outlines["time"][outlines["t_end"] >= first].nsmallest(1)])


def _with_plain_links(outlines: gpd.GeoDataFrame, is_given: pd.Series) -> gpd.GeoDataFrame:
    """The outlines with `link` null just on each object's first, unless the user named that object.

    Deleting or re-dating an outline upsets that pattern, which tracking reads as the user's hand.
    """
    if "link" not in outlines:
        return outlines
    plain = outlines["link"].fillna(0).where(outlines["object"].duplicated())
    is_users = is_given.groupby(outlines["object"]).transform("any")
    return outlines.assign(link=plain.mask(is_users, outlines["link"]))


def _read(
    earlier: Analysis, source: Any, changes: Mapping[str, Any], runner: Runner
) -> tuple[gpd.GeoDataFrame, Reading]:
    """The earlier rows and the new input. A scene with no outline shows that something has gone."""
    before = earlier.reading
    try:
        return conformed(new_outlines(earlier, source, changes, runner), before)
    except Blank as blank:
        if before.views is None or blank.views["time"].dtype != before.views["time"].dtype:
            raise
        nothing = before.outlines[:0].drop(columns="link", errors="ignore")
        provenance = replace(before.provenance, files=[])
        return before.outlines, Reading(nothing, [], {}, views=blank.views, provenance=provenance)


def _with_scenes(
    held: Holdings, before: Reading, new: Reading, is_whole: bool
) -> tuple[Holdings, Intake, gpd.GeoDataFrame]:
    """The holdings with the outlines of new scenes, and the ground seen at every time."""
    known: gpd.GeoDataFrame = before.views
    new = _in_known_passes(new, known)
    shown: gpd.GeoDataFrame = new.views
    traced = held.rows[held.rows["source"] != BY_HAND]
    has_ids = bool(before.provenance.id_field or before.provenance.is_one_object)
    by = before.provenance.class_field
    mosaic = mosaicked(traced, known, new.outlines, shown, has_ids, by)
    # A row that the user moved to one of these times was not traced from its scene.
    overdrawn = NO_NUMBERS
    if len(mosaic.overdrawn):
        times = ticks_of(traced.set_index(NUMBER)["time"].reindex(mosaic.overdrawn))
        stated = pd.MultiIndex.from_frame(held.entries[["number", "time"]])
        overdrawn = mosaic.overdrawn[
            pd.MultiIndex.from_arrays([mosaic.overdrawn, times]).isin(stated)
        ]
    # The ledger has patches that tracking joined either one by one or, from a first run, as one.
    rows = mosaic.rows
    is_plain = ~rows["time"].isin(known["time"]).to_numpy()
    if not is_plain.all():
        is_plain |= pd.Index(shape_digests(rows.geometry.to_numpy())).isin(held.entries["shape"])
    if not is_plain.all():
        parts = [rows[is_plain], as_joined(rows[~is_plain], held.rows, by)]
        rows = pd.concat([each for each in parts if len(each)])
    later, intake = held.given(
        replace(new, outlines=rows), is_whole and not mosaic.has_tiles, overdrawn
    )

    # A time that the input has given up, as by re-dating a scene, was never observed.
    was, now = (each.entries["time"][each.entries["number"] != NO_ROW] for each in (held, later))
    given_up = np.setdiff1d(was, np.append(now, ticks_of(shown["time"])))
    views = mosaic.views[~np.isin(ticks_of(mosaic.views["time"]), given_up)]
    if not intake.changes_anything and (mosaic.scenes or not intake):
        intake = Intake(added=mosaic.scenes, unchanged=len(shown) - mosaic.scenes, noun="scene")
    return later, intake, views.reset_index(drop=True)


def _in_known_passes(new: Reading, known: gpd.GeoDataFrame) -> Reading:
    """The reading with each late tile at the time of its pass."""
    views: gpd.GeoDataFrame = new.views
    times = known_times(views.to_crs(known.crs) if known.crs and views.crs else views, known)
    outlines, views = (
        each.assign(time=times.loc[each["time"]].astype(each["time"].dtype).array)
        for each in (new.outlines, views)
    )
    return replace(new, outlines=outlines, views=views)


def _as_tracked(reading: Reading, choices: dict[str, str]) -> Reading:
    """The reading with the tracker's new `choices`, and without its old doubts."""
    choices = reading.choices | choices | {"id": reading.choices["id"]}
    if reading.provenance.is_one_object:
        choices["id"] = "none (by tracking)"
    provenance = replace(reading.provenance, is_one_object=False)
    notices = [notice for notice in reading.notices if notice.kind != "doubtful_link"]
    return replace(reading, choices=choices, notices=notices, provenance=provenance)

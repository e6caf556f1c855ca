"""A result's outlines with new ones among them, measured again only where that changes anything."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import geopandas as gpd
import pandas as pd

from ..analysis import Analysis, analyse
from ..errors import StgeoError
from ..geometry.antimeridian import Cylinder
from ..geometry.dissolve import dissolve
from ..geometry.projection import ground_of
from ..io.log import Undecided
from ..io.raster.series import Blank
from ..io.read.crs import PLANAR
from ..io.read.outlines import Reading, read_outlines
from ..measure.precision import accuracy_field
from ..runner import Runner
from .arrivals import (
    all_views,
    are_same,
    conformed,
    naming_saved_fields,
    saved_options,
    with_origin,
)
from .news import Intake
from .relinking import as_joined, redrawn, relinked

KEY = ["object", "time"]


class Updated(NamedTuple):
    analysis: Analysis
    intake: Intake


def updated(earlier: Analysis, source: Any, changes: Mapping[str, Any], runner: Runner) -> Updated:
    """`changes` are to the options of reading, for this source alone."""
    runner.report(0.0, "Reading")
    before, options = earlier.reading, earlier.options
    try:
        old, new = conformed(_read(earlier, source, changes, runner), before)
    except Blank as blank:
        return _with_blank_scenes(earlier, blank, runner)
    before = replace(before, views=all_views(before.views, new.views))
    runner.report(0.0, "Finding what is new")
    rows = as_joined(new.outlines, old).reset_index(drop=True)
    known = pd.MultiIndex.from_frame(old[KEY]).get_indexer(pd.MultiIndex.from_frame(rows[KEY]))
    if (nameless := rows["object"].isna().to_numpy()).any():
        known[nameless] = redrawn(rows[nameless], old, known)
    is_known = known >= 0
    is_same = is_known.copy()
    is_same[is_known] = are_same(rows[is_known], old.iloc[known[is_known]])
    corrects = is_known & ~is_same
    intake = Intake(int((~is_known).sum()), int(corrects.sum()), int(is_same.sum()))
    if is_same.all():
        return _with_views(earlier, before.views, runner) or Updated(earlier, intake)

    carried = old[old.columns.intersection(["object", "link"])].iloc[known[corrects]]
    corrected = rows[corrects].assign(**{name: carried[name].array for name in carried})
    parts = [old.drop(old.index[known[corrects]]), corrected, rows[~is_known & ~nameless]]
    named = pd.concat([part for part in parts if len(part)], ignore_index=True)
    table, notices = dissolve(named.astype({"object": old["object"].dtype}), Cylinder.of(old.crs))
    outlines = gpd.GeoDataFrame(table, crs=old.crs)

    unlinked = rows[~is_known & nameless]
    everything = pd.concat([outlines.geometry, unlinked.geometry])
    ground = ground_of(everything, options.measure.measure_crs)
    if len(unlinked):
        outlines, doubts, choices = relinked(
            outlines, unlinked, before.views, ground, options, runner
        )
        notices += doubts
        before = replace(before, choices=choices | before.choices)
        if before.provenance.is_one_object:
            before = replace(
                before,
                choices=before.choices | {"id": "none (by tracking)"},
                provenance=replace(before.provenance, is_one_object=False),
            )
    reading = with_origin(before, new, outlines, new.notices + notices)
    return Updated(analyse(reading, ground, options, runner, earlier=earlier), intake)


def _with_blank_scenes(earlier: Analysis, blank: Blank, runner: Runner) -> Updated:
    if earlier.views is None or blank.views["time"].dtype != earlier.views["time"].dtype:
        raise blank
    known = Updated(earlier, Intake(unchanged=len(blank.views), noun="scene"))
    return _with_views(earlier, all_views(earlier.views, blank.views), runner) or known


def _with_views(earlier: Analysis, views: Any, runner: Runner) -> Updated | None:
    """New scenes with no outline in them can still show that something has gone."""
    if earlier.views is None or not (added := len(views) - len(earlier.views)):
        return None
    reading = replace(earlier.reading, views=views, provenance=earlier.provenance.updated())
    later = analyse(reading, earlier.ground, earlier.options, runner, earlier=earlier)
    return Updated(later, Intake(added, noun="scene"))


@naming_saved_fields()
def _read(earlier: Analysis, source: Any, changes: Mapping[str, Any], runner: Runner) -> Reading:
    options, track = earlier.options, earlier.options.track.track
    way = saved_options(source, options.read, earlier.provenance, changes)
    field = accuracy_field(options.measure.accuracy)
    # With no id, the reader must not go looking for one: a day's input would tell it another story.
    read = partial(
        read_outlines,
        source,
        track=way.id is None or track,
        accuracy_field=field,
        runner=runner,
        earlier=earlier.provenance,
    )
    try:
        new = read(way)
    except Undecided:
        if earlier.outlines.crs is not None or way.crs is not None:
            raise
        new = read(replace(way, crs=PLANAR))  # a few planar outlines may pass for degrees
    rows, objects = new.outlines, earlier.outlines["object"]
    was_one = earlier.provenance.is_one_object
    if not track and (way.id is False or (way.id is None and was_one and rows["time"].is_unique)):
        if objects.iloc[0] != objects.iloc[-1]:
            raise StgeoError(
                f"The result has several objects, so {new.choices['input']} must say which each "
                "outline is. Name that field with --id."
            )
        return replace(new, outlines=rows.assign(object=objects.iloc[0]))
    if track is False and rows["object"].isna().any():
        raise StgeoError(
            f"{new.choices['input']}: several outlines share a time, and the result is of one "
            "object. Say that they are its parts with --id false."
        )
    return new

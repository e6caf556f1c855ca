"""From the user's input to clean outlines, stage by stage: one row for each object and time."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ...core.notices import Notice, counted
from ...core.runner import Runner
from ...errors import unknown
from ...geometry.antimeridian import Cylinder
from ...geometry.field_values import VALUE_FIELDS
from ...options import ReadOptions
from ..caught import WARNING_FILTERS
from ..log import NothingLeft, ReadLog
from ..provenance import Provenance
from ..raster.kept_views import kept_views
from ..raster.raster import LEVEL
from ..rows import Rows, folded, split_names
from ..time.columns import time_parts
from ..time.dating import check_names_agree, decide_reader, in_period, read_times
from ..time.instants import numbers_of
from ..time.parse import TimeReader
from ..time.sources import time_values, without_dates
from .attributes import note_guessed_text, output_names, read_accuracy, read_raster_fields
from .classes import ask_if_nested, class_values, could_be_class, dissolve_classes, ids_within
from .concat import MARKS_OF_STGEO, concat, with_outlines
from .crs import in_one_crs
from .glims import GLIMS_FIELDS, without_rock
from .ids import find_ids, id_parts, id_rank, with_default_object
from .inputs import opened_input
from .layers import check_all_add, read_layers
from .polygons import to_polygons
from .readers import File
from .stfx import default_anchor
from .table import Picker, Table, from_frame
from .where import filtered, names_in

# What traces rasters is imported when there are some, which spares other runs its loading.
if TYPE_CHECKING:
    from ..raster.scenes import Scenes

# The fields that describe the raster from which an outline was traced.
RASTER_FIELDS = ("cell", "clipped", "subcell")
# A clipped outline that is saved without its scenes has the ground seen around it here, as WKT.
VIEW = "view"


@dataclass(frozen=True)
class Reading:
    """The outcome of reading an input.

    `outlines` has the fields object, time and source, the accuracy if a field gave it, the kept
    fields and the geometry. It is sorted by object and time, and the object is null in rows that
    need tracking. Outlines from rasters also have the `RASTER_FIELDS`, and `views` then has the
    ground that was seen at each time.
    """

    outlines: gpd.GeoDataFrame
    notices: list[Notice]
    choices: dict[str, str]
    anchor: tuple[float, float] | None = None
    paths: tuple[str, ...] = ()  # as the user gave them; a GeoDataFrame has none
    views: gpd.GeoDataFrame | None = None
    provenance: Provenance = field(default_factory=Provenance)


def read_outlines(
    source: Any,
    options: ReadOptions,
    *,
    track: bool | None = None,
    accuracy_field: str | None = None,
    runner: Runner | None = None,
    earlier: Provenance | None = None,
) -> Reading:
    """Read a path, folder, glob, zip, list of those, frame or array, which is left as it is.

    `earlier` is the provenance of a result that the input is to join.
    """
    log = ReadLog(skip_unreadable=bool(options.skip_unreadable))
    log.earlier_files = earlier.files if earlier else []
    # The lock is held throughout, because pandas, shapely and rasterio change warning filters too.
    with WARNING_FILTERS, opened_input(source, options, log) as (vectors, rasters):
        if rasters:
            from ..raster.scenes import Scenes
            from ..raster.series import check_options

            check_options(options, accuracy_field)
            with Scenes.opened(rasters, options, log, earlier) as scenes:
                return read_scenes(scenes, track, runner or Runner(), earlier)
        rows = read_rows(vectors, options, wanted_columns(options, track, accuracy_field), log)
        table = label_rows(rows, options, track, accuracy_field, log, is_whole=earlier is None)
        reading = to_outlines(table, rows, options, track, log)
        if options.by is None and earlier is None and reading.outlines["object"].isna().all():
            ask_if_nested(reading.outlines, rows.fields, log)
        return _with_kept_views(reading, source, log) if "clipped" in table else reading


def _with_kept_views(reading: Reading, source: Any, log: ReadLog) -> Reading:
    """Restore what the scenes showed around outlines that stgeo traced and saved earlier."""
    outlines = reading.outlines
    if (views := kept_views(source, reading.paths, outlines)) is not None:
        return replace(reading, outlines=outlines.drop(columns=VIEW), views=views)
    is_lost = outlines["clipped"] & shapely.is_missing(stated_views(outlines))
    message = "Measured {count} as seen, though clipped: the field view is lost. Use a GeoPackage"
    log.note_rows("no_view", message, outlines["source"][is_lost])
    return reading


def stated_views(outlines: gpd.GeoDataFrame) -> np.ndarray:
    """For each outline, the ground that its field `view` says was seen around it, or None."""
    texts = outlines[VIEW].astype(object).where(outlines[VIEW].notna(), None)
    shown = shapely.from_wkt(texts.to_numpy(), on_invalid="ignore")
    # Reprojecting a layer does not change its WKT, so a view that misses its outline is dropped.
    return np.where(shapely.intersects(shown, outlines.geometry.to_numpy()), shown, np.array(None))


def read_scenes(
    scenes: "Scenes", track: bool | None, runner: Runner, earlier: Provenance | None = None
) -> Reading:
    from ..raster.levels import levels_in, trace_levels

    by, fields = scenes.options.by, [LEVEL] if levels_in(scenes.options.inside) else []
    if by and folded(by) not in (*fields, "false"):
        raise unknown("field of rasters, for by:", by, fields)
    table, views = trace_levels(scenes, track, runner, earlier)
    return replace(to_outlines(table, scenes.rows, scenes.options, track, scenes.log), views=views)


def read_rows(
    source: gpd.GeoDataFrame | list[File],
    options: ReadOptions,
    pick: Picker,
    log: ReadLog,
    open_lines: bool = False,
) -> Rows:
    """The input's rows in one table and one CRS, with the columns that `pick` wants."""
    needed = names_in(options.where) | GLIMS_FIELDS

    def columns(head: pd.DataFrame) -> list[str]:
        picked = set(pick(head))
        return [name for name in head if name in picked or folded(name) in needed]

    if isinstance(source, gpd.GeoDataFrame):
        found = [from_frame(source, columns)]
    else:
        found = read_layers(source, options, columns, log, open_lines)
    return as_rows(found, options, log, open_lines)


def as_rows(found: list[Table], options: ReadOptions, log: ReadLog, open_lines: bool) -> Rows:
    """The tables that were read, as one table of rows in one CRS."""
    tables = with_outlines(found, log, open_lines)
    check_all_add(found, tables, log)
    log.provenance.files = sorted({table.origin.file for table in tables} - {""})
    if len(tables) > 1:
        log.choices["input"] += f" ({counted(len(tables), 'layer')})"
    rows = concat(in_one_crs(tables, options.crs, log), log)
    return without_rock(filtered(rows, options, log), log)


def label_rows(
    rows: Rows,
    options: ReadOptions,
    track: bool | None,
    accuracy_field: str | None,
    log: ReadLog,
    reader: TimeReader | None = None,
    placeholders: pd.Series | None = None,
    is_whole: bool = True,
) -> pd.DataFrame:
    """The rows of the period, as object, time, source, [accuracy], the kept fields and geometry.

    The geometry is as it was found. A part of an input is given the `reader` of times and the
    `placeholders` for no date that were decided for all of it. Only an input that `is_whole` can
    show whether its ids recur in several classes.
    """
    if rows.is_stfx:
        options = replace(options, time_format=options.time_format or "number")
    if set(rows.all_fields) >= MARKS_OF_STGEO:
        own_id = options.id if track or options.id is not None else "object"
        options = replace(options, time=options.time or "time", id=own_id)
        if options.by is None and set(rows.all_fields) >= {*RASTER_FIELDS, LEVEL}:
            options = replace(options, by=LEVEL)
    values = rows.fields[options.time] if reader else time_values(rows, options, log)
    reader = reader or decide_reader(values, options, log)
    times = read_times(values, reader, rows, options, log, placeholders)
    rows, times = rows.take(times.notna().to_numpy()), times.dropna()
    undated = without_dates(rows, values)
    ids = None if track else find_ids(undated, times, options.id, log)
    classes = class_values(rows, options.by)
    if classes is not None and ids is not None and is_whole:
        ids = ids_within(ids, classes)
        # That one outline comes at a time does not make each class one object.
        ids = None if options.id is None and ids.name == classes.name else ids
    inside = in_period(times, reader, options, log)

    kept = [rows.column(name, "field to keep") for name in split_names(options.keep)]
    if track and options.id:
        kept += id_parts(undated, options.id, log)
    kept += [] if classes is None else [classes]
    names = output_names([str(values.name) for values in kept], log)
    if classes is not None:
        log.choices["by"], log.provenance.class_field = str(classes.name), names[str(classes.name)]
    id_fields = [] if ids is None else rows.names_in(ids.name)
    note_guessed_text([*id_fields, *names], rows, log)
    table = pd.DataFrame(
        {
            "object": None,
            "time": times.array,
            "source": rows.fields.index,
            **_known_fields(rows, accuracy_field, log),
            **{names[str(values.name)]: values.array for values in kept},
            "geometry": rows.geometry,
        }
    )
    if ids is None:
        return table[inside]
    table = table.assign(object=ids.array)[inside]
    log.note_id(None if ids.name is None else str(ids.name))
    blank = table["object"].isna()
    fate = "Left {count} to tracking" if track is None else "Skipped {count}"
    log.note_rows("no_id", f"{fate}, for a blank {ids.name}", table["source"][blank])
    return table if track is None else table[~blank]


def _known_fields(rows: Rows, accuracy_field: str | None, log: ReadLog) -> dict[str, Any]:
    """The accuracy, and the `RASTER_FIELDS` of outlines that stgeo traced and saved earlier."""
    fields: dict[str, Any] = {}
    if accuracy_field is not None:
        fields["accuracy"] = read_accuracy(rows.column(accuracy_field, "accuracy field"), log)
    if set(rows.all_fields) >= {*MARKS_OF_STGEO, *RASTER_FIELDS}:
        fields |= read_raster_fields(rows.fields[list(RASTER_FIELDS)], log)
        stated = VALUE_FIELDS if set(rows.fields) >= set(VALUE_FIELDS) else ()
        fields |= {name: numbers_of(pd.Index(rows.fields[name])) for name in stated}
        fields[VIEW] = rows.fields.reindex(columns=[VIEW])[VIEW].array
    return fields


def to_outlines(
    table: pd.DataFrame, rows: Rows, options: ReadOptions, track: bool | None, log: ReadLog
) -> Reading:
    """Turn labelled rows into valid polygons, merge those of one object and time, and sort them."""
    polygons = to_polygons(table["geometry"].to_numpy(), pd.Index(table["source"]), rows.crs, log)
    table = table.assign(geometry=polygons)[shapely.is_geometry(polygons)]
    if table.empty:
        why = "; ".join(map(str, log.notices))
        raise NothingLeft(f"{log.input}: no outline is left. {why}. Give polygons or closed lines.")
    for name in ("object", "time"):
        if table[name].dtype == "Int64" and table[name].notna().all():
            table = table.astype({name: np.int64})
    check_names_agree(table, rows, options, log)
    table, merges = dissolve_classes(table, Cylinder.of(rows.crs), log.provenance)
    log.notices += merges
    outlines = gpd.GeoDataFrame(with_default_object(table, track, log), crs=rows.crs)
    anchor = default_anchor(outlines.geometry.iloc[0]) if rows.is_stfx else None
    return Reading(outlines, log.notices, log.choices, anchor, log.paths, provenance=log.provenance)


def wanted_columns(options: ReadOptions, track: bool | None, accuracy_field: str | None) -> Picker:
    """A picker of the fields that the options name, or that could be the time, id or class."""
    given = filter(None, (options.time, options.id, options.by, options.keep, accuracy_field))
    named = {folded(name) for option in given for name in (option, *split_names(option))}

    def pick(head: pd.DataFrame) -> list[str]:
        wanted = {name for name in head if folded(name) in named}
        if set(head) >= MARKS_OF_STGEO:
            wanted |= {*RASTER_FIELDS, *VALUE_FIELDS, VIEW, LEVEL}
        if options.time is None:
            wanted |= time_parts(head, options.time_format)
        if options.id is None and not track:
            wanted |= {name for name in head if id_rank(head[name])}
        # Outlines whose ids are plain to see will not be tracked, and need no field of classes.
        has_ids = any(id_rank(head[n]) > 1 and not head[n].is_unique for n in wanted & {*head})
        if options.by is None and (track or (track is None and options.id is None and not has_ids)):
            wanted |= {name for name in head if could_be_class(head[name])}
        return [name for name in head if name in wanted]

    return pick

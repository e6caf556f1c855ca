"""Reads dated lines, such as shorelines, through the same stages as outlines."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from ...core.notices import listed
from ...core.runner import Runner
from ...core.timestamps import format_time
from ...errors import StgeoError
from ...geometry.antimeridian import Cylinder
from ...geometry.plane import as_complex, as_xy
from ...geometry.point_lines import paths_through
from ...geometry.projection import ground_of
from ...geometry.repair import simple_parts
from ...options import ReadOptions
from ..log import NothingLeft, ReadLog, Undecided
from ..provenance import Provenance
from ..rows import Rows, folded, split_names
from .crs import in_one_crs, within_the_map
from .inputs import opened_input
from .limits import within_limits
from .outlines import Reading, as_rows, label_rows, read_rows, wanted_columns
from .plain_tables import numbers_in, plain_tables, with_points
from .polygons import flattened, to_polygons
from .position_tables import with_ticks
from .readers import File, is_plain_table
from .table import Picker, from_frame
from .tides import is_tide_table, levels_at, plausible

# Lines that were drawn from a table of positions have this field, which is true.
TABLED = "tabled"


class LineSources(NamedTuple):
    """What reading lines takes beside the options that outlines have too."""

    accuracy_field: str | None = None
    tide: Any = None  # the name of a field, or a table of times and levels
    # Given transects, indexed by their ids. A table of positions is measured along them, and
    # `keep` may name their fields.
    transects: gpd.GeoDataFrame | None = None
    measure_crs: Any = None


def read_lines(
    source: Any, options: ReadOptions, beside: LineSources, earlier: Provenance | None = None
) -> Reading:
    """As `read_outlines`, but sorted by time, and with no id unless one is named.

    Rows of lines are not merged, since the parts of one survey may differ in accuracy. They are all
    polygons where all are closed, and otherwise all lines. Points are joined into lines. Rasters
    give lines that have their inside on the left, and the field `clipped`. With a tide, the lines
    have the field `tide`. `earlier` is the provenance of a result that the lines are to join.
    """
    options = replace(options, id=options.id or False)
    log = ReadLog(skip_unreadable=bool(options.skip_unreadable))
    log.earlier_files = earlier.files if earlier else []
    tide_field = None if is_tide_table(beside.tide) else beside.tide
    with opened_input(source, options, log, or_tables=True) as (vectors, rasters):
        if rasters:
            from ..raster.scenes import Scenes
            from ..raster.series import check_options, trace_scenes

            check_options(options, beside.accuracy_field)
            if tide_field is not None:
                raise StgeoError(
                    "Rasters have no fields. Give tide as a table of times and levels."
                )
            with Scenes.opened(rasters, options, log) as scenes:
                table = trace_scenes(scenes, False, Runner(), as_lines=True).table
            crs = scenes.rows.crs
        else:
            picking = replace(
                options, keep=(*split_names(options.keep), *split_names([tide_field or ""]))
            )
            pick = wanted_columns(picking, False, beside.accuracy_field)
            rows, are_ticks = line_rows(vectors, options, pick, beside, log)
            table, crs = drawn_lines(rows, are_ticks, options, beside, log), rows.crs
    if beside.tide is not None:
        table = _with_tide(table, beside.tide, options, log)
    return _by_time(table, crs, log)


def line_rows(
    source: pd.DataFrame | list[File],
    options: ReadOptions,
    pick: Picker,
    beside: LineSources,
    log: ReadLog,
) -> tuple[Rows, bool]:
    """The input's rows with their shapes, and whether those are ticks from a table of positions."""
    if not are_plain_tables(source):
        return read_rows(source, options, pick, log, open_lines=True), False
    tables, transects = plain_tables(source, options, log), beside.transects
    if transects is not None and (transects.geom_type == "LineString").all():
        crs = in_one_crs([from_frame(transects, lambda _: [])], options.crs, ReadLog())[0].crs
        guide = gpd.GeoSeries(transects.geometry.to_numpy(), transects.index, crs)
        ticked = [with_ticks(table, guide, beside.measure_crs, log) for table in tables]
        if any(ticked):
            others = [t.origin.name for t, ticks in zip(tables, ticked, strict=True) if not ticks]
            if others:
                log.note("ignored", f"No transect is named in {listed(others, most=20)}")
            return as_rows([*filter(None, ticked)], options, log, True), True
    if points := [*filter(None, (with_points(table, log) for table in tables))]:
        return as_rows(points, options, log, True), False
    columns = listed(tables[0].all_fields, most=8) if tables else "none"
    if transects is None:
        raise Undecided(
            f"{log.input} has no geometry. If it holds positions along transects, give those to "
            f"rates with --transects. Otherwise it needs WKT, or x and y. It has {columns}."
        )
    raise StgeoError(
        f"{log.input} names none of the transects ({listed([*transects.index])}). Give it a column "
        f"for each of them, or one with their names. Its columns are {columns}."
    )


def are_plain_tables(source: pd.DataFrame | list[File]) -> bool:
    """Whether an opened input has no geometry of its own."""
    if isinstance(source, pd.DataFrame):
        return not isinstance(source, gpd.GeoDataFrame)
    return all(is_plain_table(file.path) for file in source)


def drawn_lines(
    rows: Rows, are_ticks: bool, options: ReadOptions, beside: LineSources, log: ReadLog
) -> pd.DataFrame:
    """The rows of the period with their time and object, each as a line or a polygon."""
    table = _labelled(rows, options, beside, log)
    shapes = cleaned(table["geometry"].to_numpy(), pd.Index(table["source"]), rows.crs, log)
    table = table.assign(geometry=shapes)[shapely.is_geometry(shapes)]
    if are_ticks:
        table = _gathered(table, shapely.multilinestrings).assign(**{TABLED: True})
    elif (is_point := shapely.get_dimensions(table["geometry"].to_numpy()) == 0).any():
        dotted = _gathered(table[is_point], shapely.multipoints)
        dotted["geometry"] = _through_points(dotted["geometry"].to_numpy(), rows.crs)
        table = pd.concat([each for each in (table[~is_point], dotted) if len(each)])
    shapes, ids = table["geometry"].to_numpy(), pd.Index(table["source"])
    is_drawn = shapely.length(shapes) > 0
    log.note_rows("points", "Skipped {count} with no length", ids[~is_drawn])
    table, shapes, ids = table[is_drawn], shapes[is_drawn], ids[is_drawn]
    if table.empty:
        why = "; ".join(map(str, log.notices))
        raise NothingLeft(
            f"{log.input}: no line is left. {why}. Give lines, polygons, or several points for "
            "each time."
        )
    if (shapely.get_dimensions(shapes) == 2).all():
        shapes = to_polygons(shapes, ids, rows.crs, log)
    else:
        shapes = as_lines(shapes, rows.crs)
    return table.assign(geometry=shapes)[shapely.is_geometry(shapes)]


def _labelled(rows: Rows, options: ReadOptions, beside: LineSources, log: ReadLog) -> pd.DataFrame:
    """`label_rows`, with the tide of a field, and without the kept fields of the transects."""
    theirs = set(map(folded, () if beside.transects is None else beside.transects.columns))
    theirs -= set(map(folded, rows.all_fields))
    keep = [name for name in split_names(options.keep) if folded(name) not in theirs]
    if beside.tide is not None:
        keep = [name for name in keep if folded(name) != "tide"]
    if beside.tide is not None and not is_tide_table(beside.tide):
        levels = numbers_in(rows.column(beside.tide, "tide field"), log.input, log)
        others = [name for name in rows.all_fields if folded(name) != "tide"]
        rows = replace(rows, fields=rows.fields.assign(tide=levels), all_fields=[*others, "tide"])
        keep.append("tide")
    return label_rows(rows, replace(options, keep=tuple(keep)), False, beside.accuracy_field, log)


def _gathered(table: pd.DataFrame, collect: Callable[..., np.ndarray]) -> pd.DataFrame:
    """One row for each object, time and file, whose shape has the parts of all those rows.

    Its accuracy and tide are their medians, and its other fields those of the first.
    """
    files = table["source"].str.rpartition(":")[0]
    group = table.groupby(["object", "time", files], sort=False).ngroup().to_numpy()
    parts, row = shapely.get_parts(table["geometry"].to_numpy(), return_index=True)
    order = np.argsort(group[row], kind="stable")
    measured = table[table.columns.intersection(["accuracy", "tide"])]
    medians = measured.select_dtypes("number").groupby(group).median()
    return table.iloc[np.unique(group, return_index=True)[1]].assign(
        geometry=collect(parts[order], indices=group[row][order]),
        **{name: values.to_numpy() for name, values in medians.items()},
    )


def _through_points(clouds: np.ndarray, crs: CRS | None) -> np.ndarray:
    """The lines through each set of points, which are empty where no two are neighbours."""
    flat = ground_of(gpd.GeoSeries(clouds, crs=crs)).in_own_planes(clouds)[0]
    lines = shapely.empty(len(clouds))
    for row, (cloud, measured) in enumerate(zip(clouds, flat, strict=True)):
        points, first = np.unique(as_complex(shapely.get_coordinates(measured)), return_index=True)
        xy = shapely.get_coordinates(cloud)[first]
        lines[row] = shapely.MultiLineString([xy[path] for path in paths_through(points)])
    return lines


def _with_tide(table: pd.DataFrame, tide: Any, options: ReadOptions, log: ReadLog) -> pd.DataFrame:
    """The lines with their tide. One that has none cannot be compared with the others."""
    if is_tide_table(tide):
        table = table.assign(tide=levels_at(table["time"], tide, options, log))
    is_known = np.isfinite(plausible(table["tide"].to_numpy(float)))
    times = listed([*map(format_time, table["time"][~is_known].drop_duplicates())], most=3)
    fault = f"tide gives no level in metres for {times}"
    if not is_known.any():
        raise log.refusal(fault, (), "Check its times, and give a level at least every hour.")
    log.unreadable(fault, table["source"][~is_known], "Add those levels")
    return table[is_known]


def _by_time(table: pd.DataFrame, crs: CRS | None, log: ReadLog) -> Reading:
    whole = [name for name in ("object", "time") if table[name].dtype == "Int64"]
    table = table.astype(dict.fromkeys(whole, np.int64))
    table = table.sort_values("time", kind="stable", ignore_index=True)
    lines = gpd.GeoDataFrame(table, geometry="geometry", crs=crs)
    return Reading(lines, log.notices, log.choices, paths=log.paths, provenance=log.provenance)


def cleaned(shapes: np.ndarray, ids: pd.Index, crs: CRS | None, log: ReadLog) -> np.ndarray:
    """The shapes in two dimensions, with None for any that is malformed or off the map."""
    return within_the_map(flattened(within_limits(shapes, ids, log), ids, log), ids, crs, log)


def as_lines(shapes: np.ndarray, crs: CRS | None) -> np.ndarray:
    """Turn polygons into their edges, and unwrap lines that cross the antimeridian, in place."""
    kinds = (shapely.GeometryType.LINESTRING, shapely.GeometryType.MULTILINESTRING)
    for row in np.flatnonzero(~np.isin(shapely.get_type_id(shapes), kinds)):
        parts = simple_parts(shapes[row])
        parts = np.where(shapely.get_dimensions(parts) == 2, shapely.boundary(parts), parts)
        shapes[row] = shapely.multilinestrings(simple_parts(parts[shapely.length(parts) > 0]))
    if cylinder := Cylinder.of(crs):
        for row in np.flatnonzero(cylinder.is_wide(shapes)):
            points = as_complex(shapely.get_coordinates(shapes[row]))
            points.real = np.unwrap(points.real, period=cylinder.period)
            shapes[row] = shapely.set_coordinates(shapes[[row]], as_xy(points))[0]
    return shapes

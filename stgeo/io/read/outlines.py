"""From the user's input to clean outlines: one row for each object and time."""

from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from ...geometry.antimeridian import Cylinder
from ...notices import Notice
from ...options import ReadOptions
from ..ledger import Ledger, NothingLeft
from ..time.columns import Dating, choose_time
from . import stfx
from .attributes import output_names, read_accuracy
from .concat import OWN_FIELDS, Rows, gather
from .crs import off_the_map
from .dissolve import merge_rows
from .fields import folded, id_rank, split_names, time_parts
from .ids import find_ids, settle_objects, without_strays
from .readers import Picker
from .repair import repair


@dataclass(frozen=True)
class Reading:
    """`outlines` has object, time, source, [accuracy], the kept fields and geometry.

    It is sorted by object and time. The object is null in rows that need tracking.
    """

    outlines: gpd.GeoDataFrame
    notices: list[Notice]
    choices: dict[str, str]
    anchor: tuple[float, float] | None = None
    paths: tuple[str, ...] = ()  # as they were given; none for a GeoDataFrame


def read_outlines(
    source: Any,
    options: ReadOptions,
    *,
    track: bool | None = None,
    accuracy_field: str | None = None,
) -> Reading:
    """Read a path, folder, glob, zip, list of those, or GeoDataFrame, which is left as it is."""
    ledger = Ledger(skip_unreadable=bool(options.skip_unreadable))
    rows = gather(source, options, wanted_columns(options, track, accuracy_field), ledger)
    return read_rows(rows, options, ledger, track=track, accuracy_field=accuracy_field)


def read_rows(
    rows: Rows,
    options: ReadOptions,
    ledger: Ledger,
    *,
    track: bool | None = None,
    accuracy_field: str | None = None,
    dating: Dating | None = None,
) -> Reading:
    """Date, name and clean the rows that were gathered.

    A part of an input, which must hold whole objects, is given the `dating` decided for all of it.
    """
    if rows.is_stfx:
        options = replace(options, time_format=options.time_format or "number")
    if set(rows.all_fields) >= OWN_FIELDS:
        own_id = options.id if track or options.id is not None else "object"
        options = replace(options, time=options.time or "time", id=own_id)
    dating = dating or choose_time(rows, options, ledger)
    times = dating.read(rows, ledger)
    rows, times = rows.take(times.notna().to_numpy()), times.dropna()
    ids = find_ids(rows, times, options.id, track, ledger)
    inside = dating.reader.within(times, options.since, options.until)
    if not inside.any():
        fault = f"since and until leave out all the times, {times.min()} to {times.max()}"
        raise NothingLeft(f"{ledger.input}: {fault}. Widen the period.")

    kept = [rows.column(name, "field to keep") for name in split_names(options.keep)]
    kept += [ids] if track and ids is not None and options.id is not False else []
    names = output_names([str(values.name) for values in kept], ledger)
    table = pd.DataFrame({"object": None, "time": times.array, "source": rows.fields.index})
    if ids is not None and not track:
        table["object"] = ids.array
    if accuracy_field is not None:
        table["accuracy"] = read_accuracy(rows.column(accuracy_field, "accuracy field"), ledger)
    for values in kept:
        table[names[str(values.name)]] = values.array
    table = table.assign(geometry=rows.geometry)[inside]
    if ids is not None and not track:
        table = without_strays(table, str(ids.name), track, ledger)

    outlines = clean(table, rows.crs, ledger)
    if outlines.empty:
        why = "; ".join(map(str, ledger.notices))
        raise NothingLeft(
            f"{ledger.input}: no outline is left. {why}. Give polygons or closed lines."
        )
    outlines, how = settle_objects(outlines, ids, track, ledger)
    anchor = stfx.default_anchor(outlines.geometry.iloc[0]) if rows.is_stfx else None
    choices = {**rows.choices, "time": str(dating), "id": how}
    return Reading(outlines, ledger.notices, choices, anchor, ledger.paths)


def clean(table: pd.DataFrame, crs: CRS | None, ledger: Ledger) -> gpd.GeoDataFrame:
    """Repair, merge and sort rows of object, time, source, any attributes, and geometry."""
    cylinder, features = Cylinder.of(crs), pd.Index(table["source"])
    geometry = repair(table["geometry"].to_numpy(), features, cylinder, ledger)
    lost = off_the_map(geometry, crs)
    ledger.unreadable("coordinates lie off the map of the CRS", features[lost], "Correct the CRS")
    table = pd.DataFrame(table).assign(geometry=geometry)[shapely.is_geometry(geometry) & ~lost]
    for name in ("object", "time"):
        if table[name].dtype == "Int64" and table[name].notna().all():
            table = table.astype({name: np.int64})
    merged = merge_rows(table, cylinder, ledger) if len(table) else table
    return gpd.GeoDataFrame(merged, geometry="geometry", crs=crs)


def wanted_columns(options: ReadOptions, track: bool | None, accuracy_field: str | None) -> Picker:
    """Picks the fields that the options name, and the candidates for those they leave open."""
    given = filter(None, (options.time, options.id, options.keep, accuracy_field))
    named = {folded(name) for option in given for name in (option, *split_names(option))}

    def pick(head: pd.DataFrame) -> list[str]:
        wanted = {name for name in head if folded(name) in named}
        if options.time is None:
            wanted |= time_parts(head, options.time_format)
        if options.id is None and not track:
            wanted |= {name for name in head if id_rank(head[name])}
        return [name for name in head if name in wanted]

    return pick

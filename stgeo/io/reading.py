"""From the user's input to clean outlines: one row for each object and time."""

from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from ..notices import Notice
from ..options import ReadOptions
from . import stfx
from .attributes import output_names, read_accuracy
from .dating import FILE_NAME, Dating, choose_time, split_names
from .fields import calendar_fields, could_be_clock, could_be_time, folded, id_rank, match_field
from .gathering import Rows, gather
from .ids import choose_id, read_ids
from .ledger import Ledger, listed
from .merging import merge_rows
from .names import without_time
from .repair import repair
from .seams import Cylinder
from .spellings import spelt
from .tables import Picker

# The id of the object in input that holds only one.
ONLY_OBJECT = 1


@dataclass(frozen=True)
class Reading:
    """`outlines` has object, time, source, [accuracy], the kept fields and geometry.

    It is sorted by object and time. The object is null in rows that need tracking.
    """

    outlines: gpd.GeoDataFrame
    notices: list[Notice]
    choices: dict[str, str]
    anchor: tuple[float, float] | None = None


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


def wanted_columns(
    options: ReadOptions, track: bool | None = None, accuracy_field: str | None = None
) -> Picker:
    """Picks the fields that the options name, and the candidates for those that they leave open."""
    given = (options.time, options.id, options.keep, accuracy_field)
    named = {folded(name) for option in given for name in (option, *split_names(option))}
    by_pattern = "%" in str(options.time_format)

    def pick(head: pd.DataFrame) -> list[str]:
        calendar = calendar_fields(head)
        return [
            name
            for name, values in head.items()
            if folded(name) in named
            or (options.id is None and not track and id_rank(values))
            or (
                options.time is None
                and (
                    by_pattern
                    or name in calendar
                    or could_be_time(values)
                    or could_be_clock(values)
                )
            )
        ]

    return pick


def read_rows(
    rows: Rows,
    options: ReadOptions,
    ledger: Ledger,
    *,
    track: bool | None = None,
    accuracy_field: str | None = None,
) -> Reading:
    """Date, name and clean the rows that were gathered."""
    drawn = shapely.is_geometry(rows.geometry) & ~shapely.is_empty(rows.geometry)
    ledger.note_rows("empty", "Skipped {rows} with no geometry", rows.fields.index[~drawn])
    if not drawn.any():
        raise ledger.refusal("no row has a geometry", (), "Give a layer that holds outlines.")
    dating = choose_time(rows.take(drawn), options, ledger)
    times = _times(dating, rows.take(drawn), ledger)
    fields = rows.take(drawn).fields
    rows = rows.take(drawn)
    ids = _ids(rows, dating, times, options, track, ledger)

    kept = [
        match_field(name, rows.all_fields, "field to keep") for name in split_names(options.keep)
    ]
    if track and ids is not None and ids.name in fields:
        kept.append(str(ids.name))
    table = pd.DataFrame(
        {
            "object": None if ids is None or track else ids.array,
            "time": times.array,
            "source": fields.index,
        }
    )
    if accuracy_field is not None:
        name = match_field(accuracy_field, rows.all_fields, "accuracy field")
        table["accuracy"] = read_accuracy(fields.reindex(columns=[name])[name], ledger)
    for field, name in output_names(kept, ledger).items():
        table[name] = fields[field].array if field in fields else None
    table["geometry"] = rows.geometry

    table = _in_period(table[times.notna().to_numpy()], dating, options, ledger)
    if options.id is False and not track:
        table = table.assign(object=ONLY_OBJECT)
    if ids is not None and not track:
        table = _without_strays(table, str(ids.name), track, ledger)
    outlines = clean(table, rows.crs, ledger)
    if outlines.empty:
        why = "; ".join(map(str, ledger.notices))
        raise ledger.refusal(f"no outline is left. {why}", (), "Give polygons or closed lines.")
    how = _settle_objects(outlines, ids, options, track, ledger)
    choices = {**rows.choices, "time": str(dating), "id": how}
    anchor = (
        stfx.default_anchor(outlines.geometry.iloc[0])
        if rows.is_stfx and len(rows.origins) == 1
        else None
    )
    return Reading(outlines, ledger.notices, choices, anchor)


def clean(table: pd.DataFrame, crs: CRS | None, ledger: Ledger) -> gpd.GeoDataFrame:
    """Repair, merge and sort rows of object, time, source, any attributes, and geometry.

    Parts of an input can be cleaned apart, so long as each holds whole objects.
    """
    cylinder = Cylinder.of(crs)
    geometry = repair(table["geometry"].to_numpy(), pd.Index(table["source"]), cylinder, ledger)
    table = pd.DataFrame(table).assign(geometry=geometry)[shapely.is_geometry(geometry)]
    table = table.astype(
        {
            name: np.int64
            for name in ("object", "time")
            if table[name].dtype == "Int64" and table[name].notna().all()
        }
    )
    return gpd.GeoDataFrame(
        merge_rows(table, cylinder, ledger) if len(table) else table, geometry="geometry", crs=crs
    )


def _times(dating: Dating, rows: Rows, ledger: Ledger) -> pd.Series:
    values = dating.values
    times = dating.reader.read(values)
    missing = times.isna().to_numpy()
    texts = values[missing].map(spelt, na_action="ignore").astype(object).fillna("")
    bad = texts[texts != ""]
    shown = listed([repr(text) for text in bad.unique()])
    hint = " (or a time that the zone skips or repeats)" * bool(dating.reader.timezone)
    fault = f"{values.name} holds {shown}{hint}, which cannot be read as {dating.reader}"
    ledger.unreadable(fault, bad.index, "Correct that, give --time-format")
    if missing.all():
        raise ledger.refusal(
            f"{values.name} holds no time at all", (), "Choose another with --time."
        )
    undated = [
        rows.origins[each] for each in np.setdiff1d(rows.origin, rows.origin[values.notna()])
    ]
    if asked := [origin.name for origin in undated if origin.asked]:
        fault = f"neither a field nor the name gives a time for {listed(asked)}"
        ledger.unreadable(
            fault,
            texts.index[np.isin(rows.origin[missing], [rows.origins.index(o) for o in undated])],
            "Add one",
        )
    ledger.note_rows("no_time", "Skipped {rows} with no time", texts.index[texts == ""])
    return times


def _ids(
    rows: Rows,
    dating: Dating,
    times: pd.Series,
    options: ReadOptions,
    track: bool | None,
    ledger: Ledger,
) -> pd.Series | None:
    if options.id is False or (options.id is None and track):
        return None
    if options.id is None:
        timed = times.notna().to_numpy()
        others = rows.fields.drop(columns=list(dating.fields), errors="ignore")[timed]
        others = others[[name for name in others if not could_be_time(others[name])]]
        name = choose_id(others, times[timed], rows.origin[timed], ledger)
        return None if name is None else read_ids(rows.fields[name], ledger)
    if folded(options.id) == FILE_NAME and FILE_NAME not in map(folded, rows.all_fields):
        names = np.array([without_time(origin.stem) for origin in rows.origins], dtype=object)
        return read_ids(pd.Series(names[rows.origin], rows.fields.index, name=FILE_NAME), ledger)
    name = match_field(options.id, rows.all_fields, "id field")
    return read_ids(rows.fields.reindex(columns=[name])[name], ledger)


def _in_period(
    table: pd.DataFrame, dating: Dating, options: ReadOptions, ledger: Ledger
) -> pd.DataFrame:
    inside = dating.reader.within(table["time"], options.since, options.until)
    if not inside.any():
        span = f"{table['time'].min()} to {table['time'].max()}"
        raise ledger.refusal(
            f"no outline lies between since and until; the times run from {span}",
            (),
            "Widen the period.",
        )
    return table[inside]


def _without_strays(
    table: pd.DataFrame, field: str, track: bool | None, ledger: Ledger
) -> pd.DataFrame:
    stray = table["object"].isna()
    if track is None:
        ledger.note_rows(
            "no_id", f"{field} is blank in {{rows}}, left to tracking", table["source"][stray]
        )
        return table
    ledger.note_rows("no_id", f"Skipped {{rows}} in which {field} is blank", table["source"][stray])
    return table[~stray]


def _settle_objects(
    outlines: gpd.GeoDataFrame,
    ids: pd.Series | None,
    options: ReadOptions,
    track: bool | None,
    ledger: Ledger,
) -> str:
    """Names the object of input that has no id and holds only one. Returns the choice in words."""
    if track:
        return "by tracking"
    if ids is not None:
        return str(ids.name)
    crowded = outlines["time"].duplicated(keep=False)
    if not crowded.any():
        outlines["object"] = ONLY_OBJECT
        return "none (one object)"
    if track is False:
        raise ledger.refusal(
            "several outlines share a time, and no field says which object each is",
            outlines["source"][crowded],
            "Name one with --id, say that all are one object with id=False, or allow --track.",
        )
    return "none (by tracking)"

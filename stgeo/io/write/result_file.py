"""What a GeoPackage records of a result, and reading it back as it was written."""

import json
import os
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ... import __version__
from ...config.layers import ADDED_LAYERS, FRAMES_LAYER, STACK_LAYER
from ...errors import StgeoError
from . import geopackage, manifests
from .fields import MILLISECONDS, stored_names
from .plain_tables import read_small_table

RECORD_TABLE = "stgeo_record"

# Raised whenever an older stgeo would misread the file.
FORMAT_VERSION = 3

# GDAL clears room for a whole batch of rows, however few a layer has.
READ_ROWS = 2048

# The layers that hold the input. What the user changes in them is measured.
HELD_LAYERS = ("outlines", "lines")
# What no row of these layers can do without.
NEVER_NULL = {
    **dict.fromkeys(HELD_LAYERS, ("geometry", "time")),
    "events": ("type", "t_start", "t_end"),
}


def describe(layers: Mapping[str, pd.DataFrame], record: Mapping[str, Any]) -> dict[str, Any]:
    """All that is kept beside the layers: versions, the run's record, and what GDAL forgets."""
    return {
        "format_version": FORMAT_VERSION,
        "stgeo_version": __version__,
        "record": record,
        "layers": {name: _schema(layer) for name, layer in layers.items()},
    }


def record_table(description: Mapping[str, Any]) -> pd.DataFrame:
    values = [json.dumps(value) for value in description.values()]
    return pd.DataFrame({"name": list(description), "json": values})


def read_saved(path: str | os.PathLike[str]) -> tuple[dict[str, gpd.GeoDataFrame], dict[str, Any]]:
    """The layers, tables and record of a GeoPackage that stgeo wrote, but for any deleted since.

    The record gains the file's `format_version`. The index of the `HELD_LAYERS` is each row's
    place when written, so that rows which the user has deleted or added since can be told.
    """
    from pyogrio.errors import DataLayerError, DataSourceError

    path = Path(path).expanduser()
    if not path.is_file():
        raise StgeoError(f"There is no file {path}.")
    try:
        with geopackage.opened(path) as database:
            description, names = description_in(database), result_tables(database)
            _check_version(path, description)
            schemas = {name: each for name, each in description["layers"].items() if name in names}
            plain = (name for name, schema in schemas.items() if "crs" not in schema)
            small = {name: read_small_table(database, name) for name in plain}
        # GDAL may have a SQLite of its own, which must not meet this one in the file.
        layers = {n: _read_layer(path, n, schema, small.get(n)) for n, schema in schemas.items()}
        for name, layer in layers.items():
            _check_filled(path, name, layer)
        return layers, description["record"] | {"format_version": description["format_version"]}
    except (sqlite3.Error, DataSourceError, DataLayerError, KeyError, TypeError, ValueError) as why:
        raise StgeoError(
            f"Cannot load {path} ({why}). Give a GeoPackage as 'stgeo detect' wrote it."
        ) from why


def own_layers(path: str | os.PathLike[str], *, derived: bool = False) -> set[str]:
    """The layers of a file that belong to a result of stgeo's, or were `derived` from one."""
    path = Path(path)
    if not path.is_file():
        return set()
    if path.suffix.lower() != ".gpkg":
        return {path.stem} if manifests.is_result_file(path) else set()
    try:
        with geopackage.opened(path) as database:
            lone = {FRAMES_LAYER, STACK_LAYER, *ADDED_LAYERS} if derived else set()
            return result_tables(database) | lone.intersection(geopackage.marked_tables(database))
    except sqlite3.Error:
        return set()


def saved_record(path: Path) -> dict[str, Any]:
    """Of the result that a GeoPackage holds, or that a loose file is a layer of."""
    if path.suffix.lower() != ".gpkg":
        return json.loads(manifests.of_layer(path).read_bytes())["record"]
    with geopackage.opened(path) as database:
        return description_in(database).get("record", {})


def result_tables(database: sqlite3.Connection) -> set[str]:
    """The tables that are both marked and recorded: a renamed copy is the user's."""
    listed = description_in(database).get("layers", ())
    return {RECORD_TABLE, *listed}.intersection(geopackage.marked_tables(database))


def description_in(database: sqlite3.Connection, schema: str = "main") -> dict[str, Any]:
    if RECORD_TABLE not in geopackage.marked_tables(database, schema):
        return {}
    rows = geopackage.run(database, 'SELECT name, json FROM "%w".stgeo_record', schema)
    try:
        return {name: json.loads(value) for name, value in rows}
    except (TypeError, ValueError) as fault:
        raise sqlite3.DataError(f"its table {RECORD_TABLE} is damaged") from fault


def _check_version(path: Path, description: Mapping[str, Any]) -> None:
    if not description:
        raise StgeoError(f"{path} holds no stgeo result. Make one with 'stgeo detect'.")
    if description["format_version"] > FORMAT_VERSION:
        version = description["stgeo_version"]
        raise StgeoError(f"{path} is from the newer stgeo {version}. Upgrade stgeo to read it.")


def _check_filled(path: Path, name: str, layer: pd.DataFrame) -> None:
    for field in layer.columns.intersection(NEVER_NULL.get(name, ())):
        values = layer[field].array
        blank = values.isna() | (field == "geometry" and shapely.is_empty(values))
        if blank.any():
            raise StgeoError(
                f"Cannot load {path}. Row {layer.index[blank.argmax()] + 1} of its layer {name} "
                f"has lost its {field}. Fill that in, or delete the row."
            )


def _schema(layer: pd.DataFrame) -> dict[str, Any]:
    stored = stored_names(layer)
    fields = [[name, stored[name], str(dtype)] for name, dtype in layer.dtypes.items()]
    if not isinstance(layer, gpd.GeoDataFrame):
        return {"fields": fields}
    return {
        "fields": fields,
        "crs": layer.crs and layer.crs.to_wkt(),
        "promoted": len(np.unique(shapely.get_type_id(layer.geometry.dropna().values))) > 1,
    }


def _read_layer(
    path: Path, name: str, schema: Mapping[str, Any], stored: dict[str, Any] | None
) -> gpd.GeoDataFrame:
    """`stored` has the fields of a table that was read already."""
    if "crs" not in schema:
        stored = stored or _through_gdal(path, name)[0]
        return pd.DataFrame(
            {f: _restored(stored[as_], dtype) for f, as_, dtype in schema["fields"]}
        )
    stored, wkb, features = _through_gdal(path, name)
    shapes = shapely.from_wkb(np.asarray(wkb))
    if schema["promoted"]:
        lone = shapely.get_num_geometries(shapes) == 1
        shapes[lone] = shapely.get_geometry(shapes[lone], 0)
    shapes = gpd.array.from_shapely(shapes, crs=schema["crs"])
    columns = {
        field: shapes if field == "geometry" else _restored(stored[stored_name], dtype)
        for field, stored_name, dtype in schema["fields"]
    }
    layer = gpd.GeoDataFrame(columns)
    places = np.asarray(features) - 1
    is_edited = name in HELD_LAYERS and (places != layer.index).any()
    return layer.set_axis(places) if is_edited else layer


def _through_gdal(path: Path, name: str) -> tuple[dict[str, Any], Any, Any]:
    """A layer's fields, its shapes as WKB, and the ids of its features."""
    from pyogrio import raw

    from .drivers import has_arrow

    # Not read_dataframe, which under pandas 2 cannot parse a year before 1678.
    if not has_arrow():
        meta, features, wkb, values = raw.read(path, layer=name, return_fids=True)
        return dict(zip(meta["fields"], values, strict=True)), wkb, features
    meta, table = raw.read_arrow(path, layer=name, return_fids=True, batch_size=READ_ROWS)
    stored = dict(zip(table.column_names, map(_unpacked, table.columns), strict=True))
    return stored, stored.get(meta["geometry_name"]), stored[meta["fid_column"]]


def _unpacked(column: Any) -> Any:
    """Through NumPy, unless that is slow, as for text, or rounds integers beside a null."""
    if str(column.type) == "string" or (column.null_count and "int" in str(column.type)):
        return column.to_pandas(integer_object_nulls=True).values
    return column.to_numpy()


def _restored(values: Any, dtype: str) -> Any:
    if dtype != "object" and str(values.dtype) == dtype:
        return values
    column = pd.Series(values)
    if dtype.startswith("datetime64"):
        times = pd.DatetimeIndex(column.to_numpy(MILLISECONDS))
        zone = getattr(pd.api.types.pandas_dtype(dtype), "tz", None)
        return (times.tz_localize("UTC") if zone else times).astype(dtype).array
    if dtype == "geometry":
        return gpd.GeoSeries.from_wkt(column.astype(object).where(column.notna(), None))
    if dtype in ("object", "str"):
        # Under pandas 2, "str" would spell the nulls out.
        return column.astype(dtype).where(column.notna(), None)
    # A row that the user added has left stgeo's fields empty.
    if dtype == "bool":
        return column.eq(True)
    return column.astype("Int64" if dtype.startswith("int") and column.hasnans else dtype)

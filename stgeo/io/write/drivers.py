"""One table into one file, in the way that each format keeps it whole."""

import logging
import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from shapely import GeometryType

from ...runner import chunks

log = logging.getLogger(__name__)

# By suffix: the format's name, which is also its GDAL driver's.
FORMATS = {
    ".gpkg": "GPKG",
    ".shp": "ESRI Shapefile",
    ".geojson": "GeoJSON",
    ".fgb": "FlatGeobuf",
    ".parquet": "GeoParquet",
    ".csv": "CSV",
}

CREATION_OPTIONS: dict[str, dict[str, Any]] = {
    # GDAL before 3.7 warns of the newest version.
    ".gpkg": {"dataset_options": {"VERSION": "1.3"}},
    ".shp": {"encoding": "UTF-8"},
    # The byte-order mark tells spreadsheets the encoding; the .csvt tells GIS the field types.
    ".csv": {"CREATE_CSVT": "YES", "WRITE_BOM": "YES"},
}

MILLISECONDS = "datetime64[ms]"

BATCH_ROWS = 8192

LINE_LAYERS = ("steps", "tracks", "fronts")

# Text that a spreadsheet would run as a formula. A signed number is harmless.
FORMULA = r"^(?![+-][\d.]+$)(?=\s*[=+\-@]|[\t\r])"


def has_arrow() -> bool:
    """Whether pyogrio can pass whole columns to and from GDAL, which is several times as fast."""
    return (
        hasattr(pyogrio, "write_arrow")
        and pyogrio.__gdal_version__ >= (3, 8)
        and find_spec("pyarrow") is not None
    )


def write_table(path: Path, name: str, table: pd.DataFrame, **options: str) -> None:
    """Write a layer to a file of its own, or add it to a GeoPackage. `options` are GDAL's."""
    suffix = path.suffix.lower()
    table = storable(table)
    if suffix == ".parquet":
        table.to_parquet(path, index=False)
        return
    if suffix in (".shp", ".csv"):
        table = _with_times_as_text(table)
    if suffix == ".csv":
        table = _with_wkt(spreadsheet_safe(table), path.with_suffix(".prj"))
    if suffix == ".geojson" and table.crs is not None and table.crs.to_epsg() is None:
        table = table.to_crs(4326)  # GeoJSON can name a CRS only by its code
    if suffix == ".fgb" and len(table):
        options["SPATIAL_INDEX"] = "NO"  # it would reorder the rows
    geometry_type = None
    if isinstance(table, gpd.GeoDataFrame):
        table, geometry_type = with_one_geometry_type(name, table)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.filterwarnings("ignore", "'crs' was not provided")
        write = _stream if has_arrow() and not _has_early_fractions(table) else _write_rows
        write(
            table,
            path,
            layer=name if suffix == ".gpkg" else path.stem,
            driver=FORMATS[suffix],
            geometry_type=geometry_type,
            **CREATION_OPTIONS.get(suffix, {}),
            **options,
        )
    for warning in caught[:1]:
        log.warning("%s: %s", path.name, warning.message)


def _write_rows(table: pd.DataFrame, path: Path, **settings: Any) -> None:
    pyogrio.write_dataframe(table, path, promote_to_multi=False, **settings)


def _stream(table: pd.DataFrame, path: Path, **settings: Any) -> None:
    """Through Arrow, a batch at a time: all the geometry as bytes would triple the memory."""
    import pyarrow as pa

    if not isinstance(table, gpd.GeoDataFrame):
        pyogrio.write_arrow(pa.Table.from_pandas(table, preserve_index=False), path, **settings)
        return
    column, shapes = table.geometry.name, table.geometry.to_numpy()
    fields = pa.Table.from_pandas(pd.DataFrame(table).drop(columns=column), preserve_index=False)
    schema = fields.schema.append(pa.field(column, pa.binary()))

    def batches() -> Iterator[Any]:
        for rows in chunks(shapely.get_num_coordinates(shapes), BATCH_ROWS):
            wkb = pa.array(shapely.to_wkb(shapes[rows]), pa.binary())
            yield from fields[rows].append_column(column, wkb).to_batches()

    # GDAL knows a CRS best by its code.
    code = table.crs and table.crs.to_epsg(100)
    crs = f"EPSG:{code}" if code else table.crs and table.crs.to_wkt()
    reader = pa.RecordBatchReader.from_batches(schema, batches())
    pyogrio.write_arrow(reader, path, geometry_name=column, crs=crs, **settings)


def storable(table: pd.DataFrame) -> pd.DataFrame:
    """The table with only numbers, flags, times and text, under names that differ in any case."""
    table = table.copy(deep=False)
    for name, dtype in table.dtypes.items():
        if dtype.name != "geometry" and dtype.kind not in "biufM":
            table[name] = _typed(table[name])
        if isinstance(table[name].dtype, pd.DatetimeTZDtype):
            table[name] = table[name].dt.tz_convert("UTC")
    return table.rename(columns=stored_names(table))


def stored_names(table: pd.DataFrame) -> dict[str, str]:
    """Each field's name in a file, where 'Area' beside 'area' would be the same field."""
    names: dict[str, str] = {}
    for name in table.columns:
        names[name] = free_name(str(name), list(names.values()))
    return names


def free_name(name: str, taken: list[str]) -> str:
    """
    >>> free_name("fid", ["FID", "name"])
    'fid_'
    """
    folded = {str(each).casefold() for each in taken}
    while name.casefold() in folded:
        name += "_"
    return name


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    """The table with an apostrophe before any text that a spreadsheet would run.

    >>> spreadsheet_safe(pd.DataFrame({"id": ["=1+1", "-7", "A68"]}))["id"].tolist()
    ["'=1+1", '-7', 'A68']
    """
    table = table.copy(deep=False)
    for name, dtype in table.dtypes.items():
        if pd.api.types.is_string_dtype(dtype):
            table[name] = _defused(table[name])
    return table.rename(columns=dict(zip(table, _defused(table.columns), strict=True)))


def with_one_geometry_type(name: str, layer: gpd.GeoDataFrame) -> tuple[gpd.GeoDataFrame, str]:
    """The layer and its geometry type, with every shape multi-part if any is."""
    kind, single, collect = (
        ("LineString", GeometryType.LINESTRING, shapely.multilinestrings)
        if name in LINE_LAYERS
        else ("Polygon", GeometryType.POLYGON, shapely.multipolygons)
    )
    shapes = np.array(layer.geometry.values)
    is_single = shapely.get_type_id(shapes) == single
    if (is_single | shapely.is_missing(shapes)).all():
        return layer, kind
    shapes[is_single] = collect(shapes[is_single, np.newaxis])
    layer = layer.copy(deep=False)
    layer[layer.geometry.name] = gpd.array.from_shapely(shapes, crs=layer.crs)
    return layer, f"Multi{kind}"


def _typed(column: pd.Series) -> pd.Series:
    """A column of Python objects as the one type that they share, or else as text."""
    if isinstance(column.dtype, pd.StringDtype):
        return column
    if pd.api.types.infer_dtype(column) == "bytes":
        column = column.map(bytes.hex, na_action="ignore")
    typed = column.astype(object).convert_dtypes()
    is_typed = typed.dtype.kind in "biufM" and column.notna().any()
    return typed if is_typed else typed.astype("string")


def _has_early_fractions(table: pd.DataFrame) -> bool:
    """Whether a time before 1970 has a fraction of a second, which GDAL's Arrow writer garbles."""
    columns = (
        table[name].to_numpy(MILLISECONDS)
        for name, dtype in table.dtypes.items()
        if dtype.kind == "M"
    )
    return any(
        ((times < np.datetime64("1970")) & (times != times.astype("datetime64[s]"))).any()
        for times in columns
    )


def _defused(text: pd.Series | pd.Index) -> pd.Series | pd.Index:
    return text.astype("string[python]").str.replace(FORMULA, "'", regex=True)


def _with_wkt(table: pd.DataFrame, prj: Path) -> pd.DataFrame:
    """Geometry as text, which GEOS spells five times as fast as GDAL, and its CRS in `prj`."""
    if not isinstance(table, gpd.GeoDataFrame):
        return table
    if table.crs is not None:
        prj.write_text(table.crs.to_wkt("WKT1_GDAL") or table.crs.to_wkt(), encoding="utf-8")
    fields = pd.DataFrame(table.drop(columns=table.geometry.name))
    fields.insert(0, "WKT", shapely.to_wkt(table.geometry.to_numpy(), rounding_precision=-1))
    return fields


def _with_times_as_text(table: pd.DataFrame) -> pd.DataFrame:
    """ISO 8601, where GDAL would drop the time of day or spell it in its own way."""
    table = table.copy(deep=False)
    for name, dtype in table.dtypes.items():
        if dtype.kind == "M":
            times = table[name]
            zone: Literal["naive", "UTC"] = "naive" if times.dt.tz is None else "UTC"
            text = np.datetime_as_string(times.to_numpy(MILLISECONDS), timezone=zone)
            table[name] = pd.Series(text, times.index, dtype="string").where(times.notna())
    return table

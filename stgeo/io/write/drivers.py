"""One table into one file, in the way that each format keeps it whole."""

import logging
import warnings
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from threading import Event
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataSourceError
from pyproj import CRS
from pyproj.exceptions import CRSError
from shapely import GeometryType

from ...core.chunks import chunks
from ..caught import caught_warnings
from . import geojson
from .fields import MILLISECONDS, free_name, spreadsheet_safe, storable, with_times_as_text
from .gdal_options import gdal_option
from .interrupts import ctrl_c_held
from .plain_tables import add_plain_table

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

# These formats cannot hold a table that has no geometry.
NEED_GEOMETRY = (".shp", ".geojson", ".fgb")

CREATION_OPTIONS: dict[str, dict[str, Any]] = {
    # GDAL before 3.7 warns of the newest version.
    ".gpkg": {"dataset_options": {"VERSION": "1.3"}},
    ".shp": {"encoding": "UTF-8"},
    # The byte-order mark tells spreadsheets the encoding; the .csvt tells GIS the field types.
    ".csv": {"CREATE_CSVT": "YES", "WRITE_BOM": "YES", "encoding": "UTF-8"},
}

BATCH_ROWS = 8192
# SQLite's usual page holds one outline of 100 to 250 vertices, and wastes the rest. Larger pages
# make a large file a fifth smaller and quicker to write, and a small one larger.
LARGE_PAGES, LARGE_ROWS = "page_size=16384", 1000
# A small layer would spend most of its time waiting for the disk, and a file is put there anyway
# once it is whole.
NO_WAITING = "synchronous=OFF"

LINE_LAYERS = ("steps", "tracks", "fronts", "transects", "callouts", "totals")
POINT_LAYERS = ("positions", "expected")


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
    if suffix == ".gpkg" and path.exists() and not isinstance(table, gpd.GeoDataFrame):
        add_plain_table(path, name, table, options["FID"], options.get("DESCRIPTION", ""))
        return
    crs = table.crs if isinstance(table, gpd.GeoDataFrame) else None
    if suffix in (".shp", ".csv"):
        table = with_times_as_text(table)
    if suffix == ".shp" and crs and not _spelt(crs, "WKT1_ESRI") and geojson.is_on_earth(crs):
        table = table.to_crs(crs := CRS(4326))
    if suffix == ".csv":
        table = _with_wkt(spreadsheet_safe(table))
    if suffix == ".csv" and crs:
        # Every GIS reads the first version of WKT, but not every CRS has such a form.
        path.with_suffix(".prj").write_text(_spelt(crs, "WKT1_GDAL") or crs.to_wkt(), "utf-8")
    if suffix == ".fgb" and len(table):
        options["SPATIAL_INDEX"] = "NO"  # it would reorder the rows
    if suffix == ".gpkg" and crs is None and pyogrio.__gdal_version__ < (3, 9):
        crs = CRS(geojson.NO_CRS)  # or the layer would be marked as in degrees

    if suffix != ".geojson":
        _through_gdal(path, name, table, crs, options)
    elif geojson.is_on_earth(crs):
        with geojson.east_first():
            _through_gdal(path, name, geojson.within_a_lap(table), crs, geojson.RFC_7946)
    else:
        _through_gdal(path, name, table, None, options)
        geojson.name_crs(path, crs)


class _ExactCRS(CRS):
    """pyogrio would take a code that only resembles a CRS, or its WKT1, which many lack."""

    def to_epsg(self, min_confidence: int = 100) -> int | None:
        return super().to_epsg(min_confidence)

    def to_wkt(self, *_: Any, **__: Any) -> str:
        return super().to_wkt()


def _through_gdal(
    path: Path, name: str, table: pd.DataFrame, crs: CRS | None, options: dict[str, Any]
) -> None:
    suffix, geometry_type = path.suffix.lower(), None
    if isinstance(table, gpd.GeoDataFrame):
        shapes = gpd.array.from_shapely(table.geometry.to_numpy(), crs=crs and _ExactCRS(crs))
        table, geometry_type = table.copy(deep=False), _geometry_type(name, table)
        table[table.geometry.name] = shapes
    tuned = gdal_option("OGR_SQLITE_PRAGMA", LARGE_PAGES if len(table) > LARGE_ROWS else NO_WAITING)
    with caught_warnings() as caught, tuned, ctrl_c_held() as stop:
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.filterwarnings("ignore", "'crs' was not provided")
        is_quick = has_arrow() and not _has_early_fractions(table)
        write = partial(_stream, stop=stop) if is_quick else _write_rows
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
    if isinstance(table, gpd.GeoDataFrame):
        shapes = _of_type(table.geometry.to_numpy(), settings["geometry_type"])
        table = table.set_geometry(gpd.array.from_shapely(shapes, crs=table.crs))
    try:
        pyogrio.write_dataframe(table, path, promote_to_multi=False, **settings)
    except DataSourceError as fault:
        # With the file whole and closed, pyogrio 0.7 raises GDAL's remark that a CRS has no WKT1.
        if "proj_as_wkt" not in str(fault) or not str(fault).startswith("Failed to write features"):
            raise


def _stream(table: pd.DataFrame, path: Path, stop: Event, **settings: Any) -> None:
    """Through Arrow, a batch at a time: all the geometry as bytes would triple the memory."""
    import pyarrow as pa

    if not isinstance(table, gpd.GeoDataFrame):
        pyogrio.write_arrow(pa.Table.from_pandas(table, preserve_index=False), path, **settings)
        return
    column, shapes = table.geometry.name, table.geometry.to_numpy()
    named = {name: values for name, values in pd.DataFrame(table).items() if name != column}
    fields = pa.table({name: pa.array(values) for name, values in named.items()})
    schema = fields.schema.append(pa.field(column, pa.binary()))

    def batches() -> Iterator[Any]:
        for rows in chunks(shapely.get_num_coordinates(shapes), BATCH_ROWS):
            if stop.is_set():
                return
            wkb = shapely.to_wkb(_of_type(shapes[rows], settings["geometry_type"]))
            yield from fields[rows].append_column(column, pa.array(wkb, pa.binary())).to_batches()

    # GDAL knows a CRS best by its code.
    code = table.crs and table.crs.to_epsg()
    crs = f"EPSG:{code}" if code else table.crs and table.crs.to_wkt()
    reader = pa.RecordBatchReader.from_batches(schema, batches())
    pyogrio.write_arrow(reader, path, geometry_name=column, crs=crs, **settings)


def are_stretches(layer: pd.DataFrame) -> bool:
    """Whether events are those of `rates`, which are stretches of coast."""
    return {"from_tr", "to_tr", "n_transect"} <= set(layer)


def dimension_of(name: str, layer: pd.DataFrame) -> int:
    """0 for a layer of points, 1 for lines and 2 for polygons."""
    if name in POINT_LAYERS:
        return 0
    if name in ("lines", "visits") and len(layer):
        return int(shapely.get_dimensions(layer["geometry"].iloc[0]))
    # The forecast of objects has an area, and that of a coast is a line.
    is_shore = are_stretches(layer) or (name == "forecast" and "area" not in layer)
    return 1 if name in LINE_LAYERS or is_shore else 2


def _geometry_type(name: str, layer: gpd.GeoDataFrame) -> str:
    """A layer is multi-part if any of its shapes is."""
    kind = ("Point", "LineString", "Polygon")[dimension_of(name, layer)]
    allowed = [GeometryType[kind.upper()], GeometryType.MISSING]
    is_single = np.isin(shapely.get_type_id(layer.geometry.to_numpy()), allowed).all()
    return kind if is_single else f"Multi{kind}"


def _of_type(shapes: np.ndarray, geometry_type: str) -> np.ndarray:
    if not geometry_type.startswith("Multi"):
        return shapes
    collect, shapes = getattr(shapely, f"{geometry_type.lower()}s"), shapes.copy()
    is_single = (
        shapely.get_type_id(shapes) == GeometryType[geometry_type.removeprefix("Multi").upper()]
    )
    shapes[is_single] = collect(shapes[is_single, np.newaxis])
    return shapes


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


def _with_wkt(table: pd.DataFrame) -> pd.DataFrame:
    """Geometry as text, which GEOS spells five times as fast as GDAL."""
    if not isinstance(table, gpd.GeoDataFrame):
        return table
    fields = pd.DataFrame(table.drop(columns=table.geometry.name))
    fields = fields.rename(columns=lambda name: free_name(name, ["WKT"]))
    fields.insert(0, "WKT", shapely.to_wkt(table.geometry.to_numpy(), rounding_precision=-1))
    return fields


def _spelt(crs: CRS, dialect: str) -> str | None:
    try:
        return crs.to_wkt(dialect)
    except CRSError:
        return None

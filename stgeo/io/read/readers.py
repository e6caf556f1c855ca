"""One layer of one file, or a GeoDataFrame, as fields and geometry. GDAL does the decoding."""

import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio.errors
import pyogrio.raw
import shapely
from pandas.api.types import infer_dtype, is_scalar
from pyproj import CRS
from pyproj.exceptions import CRSError

from ...errors import StgeoError, require
from ..time.parse import TimeReader
from . import csv as spreadsheets
from . import stfx
from .discovery import File
from .limits import check_rows

# Given a table's first rows, the columns that are worth reading.
Picker = Callable[[pd.DataFrame], list[str]]
HEAD_ROWS = 200

_PARQUET = {".parquet", ".geoparquet"}
# Formats whose first rows can be had without parsing the rest.
_INDEXED = {".gpkg", ".shp", ".fgb", ".gdb", ".sqlite"}
# Choosing among the columns of a smaller file costs more than keeping them all.
_SMALL_FILE = 2**20
# Closing an unclosed ring needs shapely 2.1; before it, such a row is reported as undecodable.
_ON_INVALID = "ignore" if shapely.__version__.startswith("2.0.") else "fix"
_GDAL_ERRORS = (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError)


@dataclass(frozen=True)
class Table:
    """`fields` is indexed by feature id, and holds those of `all_fields` that were picked."""

    fields: pd.DataFrame
    geometry: np.ndarray
    crs: CRS | None
    all_fields: tuple[str, ...]
    planar: bool = False


# Stands in for a geometry that could not be decoded, until its row is refused or skipped.
UNDECODED = shapely.from_wkt("POLYGON ((0 0, 0 0, 0 inf, 0 0))")


def list_layers(file: File) -> dict[str, str]:
    """The names of the layers that have geometry, with its declared type."""
    single = _PARQUET | spreadsheets.SUFFIXES | {".shp", ".json", ".geojson", ".fgb"}
    if file.suffix in single:
        return {file.path.stem: "Unknown"}
    with _decoding():
        return {name: kind for name, kind in pyogrio.list_layers(file.gdal_path()) if kind}


def read_head(file: File, layer: str | None) -> pd.DataFrame:
    with _decoding():
        _, fields, _ = _through_gdal(file, layer, max_features=HEAD_ROWS, read_geometry=False)
        return fields


def read_table(file: File, layer: str | None, pick: Picker) -> Table:
    """Refuses with the bare cause, to which the caller adds the file's name."""
    if file.suffix == ".shp" and not file.sidecar(".shx"):
        raise StgeoError("its .shx file is missing")
    with _decoding():
        if not size_of(file.path):
            raise StgeoError("it is empty")
        if file.is_stfx():
            return from_frame(stfx.read_dataset(file.path), pick, planar=True)
        if file.suffix in _PARQUET:
            return _from_parquet(file.path, pick)
        return _from_gdal(file, layer, pick)


def from_frame(frame: gpd.GeoDataFrame, pick: Picker, *, planar: bool = False) -> Table:
    try:
        geometry = frame.geometry
    except (AttributeError, ValueError):
        raise StgeoError("The GeoDataFrame has no one active geometry. Use set_geometry.") from None
    fields = pd.DataFrame(frame).drop(columns=geometry.name).rename(columns=str)
    if fields.columns.has_duplicates:
        twice = fields.columns[fields.columns.duplicated()][0]
        raise StgeoError(f"The GeoDataFrame has two columns named {twice!r}. Rename one.")
    # A named index, as set_index("date") leaves it, is a field too.
    for name in filter(None, fields.index.names):
        if str(name) not in fields:
            fields[str(name)] = fields.index.get_level_values(name)
    picked = fields[pick(fields.head(HEAD_ROWS))]
    return Table(_hashable(picked), np.array(geometry.array), geometry.crs, tuple(fields), planar)


def _hashable(fields: pd.DataFrame) -> pd.DataFrame:
    """Lists and other nested values become text."""
    nested = [
        name
        for name, values in fields.items()
        if values.dtype == object and infer_dtype(values).startswith(("mixed", "unknown"))
    ]
    return fields.assign(
        **{name: fields[name].map(lambda v: v if is_scalar(v) else str(v)) for name in nested}
    )


@contextmanager
def _decoding() -> Iterator[None]:
    """GDAL's warnings are hushed, since what they warn of is found and reported row by row."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except UnicodeError as error:
        raise StgeoError("its text is not in the encoding it declares. Save it as UTF-8") from error
    except (*_GDAL_ERRORS, CRSError, OSError, ValueError, NotImplementedError) as error:
        raise StgeoError(str(error).split("; It might help")[0].rstrip(".")) from error


def _from_parquet(path: Path, pick: Picker) -> Table:
    require("pyarrow", "Reading GeoParquet")
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as parquet:
        check_rows(path.name, parquet.metadata.num_rows)
        described = json.loads((parquet.schema_arrow.metadata or {}).get(b"geo", "{}"))
        if "primary_column" not in described:
            raise StgeoError("it is plain Parquet, with no geometry. Save it as GeoParquet")
        names = [name for name in parquet.schema_arrow.names if name not in described["columns"]]
        batches = parquet.iter_batches(HEAD_ROWS, columns=names)
        head = next((batch.to_pandas(ignore_metadata=True) for batch in batches), pd.DataFrame())
    columns = [*pick(head), described["primary_column"]]
    table = from_frame(gpd.read_parquet(path, columns=columns), list)
    return Table(table.fields, table.geometry, table.crs, tuple(names))


def _from_gdal(file: File, layer: str | None, pick: Picker) -> Table:
    head, large = None, size_of(file.path) > _SMALL_FILE
    if large and file.suffix in _INDEXED:
        check_rows(file.name, pyogrio.read_info(file.gdal_path(), layer)["features"])
        head = read_head(file, layer)
    columns = None if head is None else pick(head)
    crs, fields, wkb = _through_gdal(file, layer, columns=columns)
    geometry = None if wkb is None else decoded_wkb(wkb)
    if geometry is None or file.suffix in spreadsheets.SUFFIXES:
        ids = fields.index
        fields, wkt, srid = spreadsheets.split_wkt(fields)
        known = (
            geometry[ids.isin(wkt.index)]
            if geometry is not None and str(wkt.name).upper() == "WKT"
            else None
        )
        geometry, crs = _from_wkt(wkt, known), crs or srid
    if head is None:
        head = fields.head(HEAD_ROWS)
        fields = fields[pick(head)] if large else fields
    return Table(_hashable(fields), geometry, _crs_of(crs), tuple(head))


def _through_gdal(file: File, layer: str | None, **reading: Any) -> tuple[Any, pd.DataFrame, Any]:
    # Left to itself, GDAL reads 01/02/03 in GeoJSON as a day of 2001.
    meta, ids, wkb, columns = pyogrio.raw.read(
        file.gdal_path(),
        layer,
        return_fids=True,
        datetime_as_string=True,
        DATE_AS_STRING="YES",
        # A CSV names no encoding, and pyogrio would take the computer's.
        encoding="UTF-8" if file.suffix in spreadsheets.SUFFIXES else None,
        **reading,
    )
    named: dict[str, np.ndarray] = {}
    for name, values in zip(meta["fields"], columns, strict=True):
        if not pd.Series(named.setdefault(name, values)).equals(pd.Series(values)) and name.strip():
            raise StgeoError(f"it has two columns named {name!r} that differ. Rename one")
    fields = pd.DataFrame(named, index=ids)
    for name, declared in zip(meta["fields"], meta.get("dtypes", ()), strict=False):
        if str(declared) == "datetime64[ms]":
            fields[name] = _typed(fields[name])
    return meta["crs"], fields, wkb


def _typed(texts: pd.Series) -> pd.Series:
    """A datetime field as such, unless only some of its values have a zone."""
    zoned = texts.dropna().astype(str).str.contains(r"(?:Z|:[\d.]+[+-][\d:]+)$")
    times = TimeReader().read(texts)
    if (times.isna() != texts.isna()).any() or zoned.nunique() > 1:
        return texts
    return times if zoned.any() else times.dt.tz_localize(None)


def decoded_wkb(wkb: np.ndarray) -> np.ndarray:
    """Decodes in place and in blocks, so that bytes and geometries are never both held whole."""
    block = 16_384
    for start in range(0, len(wkb), block):
        cells = wkb[start : start + block]
        geometry = shapely.from_wkb(cells, on_invalid=_ON_INVALID)
        geometry[shapely.is_missing(geometry) & pd.notna(cells)] = UNDECODED
        cells[:] = geometry
    return wkb


def _from_wkt(wkt: pd.Series, decoded: np.ndarray | None) -> np.ndarray:
    """GDAL has `decoded` a column called WKT, curves and all. Any other is decoded here."""
    geometry = np.full(len(wkt), None) if decoded is None else decoded
    rest = shapely.is_missing(geometry) & wkt.str.contains("(", regex=False).to_numpy(dtype=bool)
    parsed = shapely.from_wkt(wkt[rest].to_numpy(dtype=object), on_invalid=_ON_INVALID)
    geometry[rest] = np.where(shapely.is_missing(parsed), np.array([UNDECODED]), parsed)
    return geometry


def _crs_of(declared: str | None) -> CRS | None:
    """None also for the placeholders that a GeoPackage holds for an unknown CRS."""
    crs = CRS.from_user_input(declared) if declared else None
    return None if crs is None or crs.name.startswith("Undefined") else crs


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))

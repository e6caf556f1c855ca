"""One layer of one file, or a GeoDataFrame, as fields and geometry. GDAL does the decoding."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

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
from ..caught import caught_warnings
from ..rows import Origin
from ..time.parse import TimeReader
from . import csv, stfx
from .limits import UNDECODED, check_rows

# Given a table's first rows, the columns that are worth reading.
Picker = Callable[[pd.DataFrame], list[str]]

_HEAD_ROWS = 200
_OPENING_BYTES = 65_536
# Choosing among the columns of a smaller file costs more than keeping them all.
_SMALL_FILE = 2**20
# Closing an unclosed ring needs shapely 2.1; before it, such a row is reported as undecodable.
_ON_INVALID = "ignore" if shapely.__version__.startswith("2.0.") else "fix"
_GDAL_ERRORS = (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError)
_JSON_GEOMETRY = rb'"(?:Feature|FeatureCollection|Topology|coordinates|rings)"'
_STFX = rb'"dataset"\s*:\s*\['


class File(NamedTuple):
    """`name` is for messages and feature ids. `asked` says that the user named this very file."""

    path: Path
    name: str
    asked: bool


@dataclass(frozen=True)
class Table:
    """`fields` is indexed by feature id, and holds those of `all_fields` that were picked."""

    fields: pd.DataFrame
    geometry: np.ndarray
    crs: CRS | None
    all_fields: list[str]
    origin: Origin = Origin("the GeoDataFrame")  # noqa: RUF009 (immutable)
    why_no_crs: str = "no CRS is recorded"
    is_stfx: bool = False


def holds_outlines(path: Path) -> bool:
    """Whether to take a file from a folder. One that is named may be anything that GDAL reads."""
    found = FORMATS.get(path.suffix.lower())
    return found is not None and (not found.mark or bool(re.search(found.mark, _opening(path))))


def list_layers(path: Path) -> dict[str, str]:
    """The names of the layers that have geometry, with its declared type."""
    if not _format(path).has_layers:
        return {path.stem: "Unknown"}
    with _decoding():
        return {name: kind for name, kind in pyogrio.list_layers(_gdal_path(path)) if kind}


def read_head(path: Path, layer: str | None) -> pd.DataFrame:
    with _decoding():
        return _through_gdal(path, layer, max_features=_HEAD_ROWS, read_geometry=False)[1]


def read_table(path: Path, layer: str | None, pick: Picker) -> Table:
    """Refuses with the bare cause, to which the caller adds the file's name."""
    with _decoding():
        if not size_of(path):
            raise StgeoError("it is empty")
        return _format(path).read(path, layer, pick)


def from_frame(frame: gpd.GeoDataFrame, pick: Picker) -> Table:
    try:
        geometry = frame.geometry
    except (AttributeError, ValueError):
        raise StgeoError("The GeoDataFrame has no one active geometry. Use set_geometry.") from None
    fields = pd.DataFrame(frame).drop(columns=geometry.name).rename(columns=str)
    if fields.columns.has_duplicates:
        twice = fields.columns[fields.columns.duplicated()][0]
        raise StgeoError(f"The GeoDataFrame has two columns named {twice!r}. Rename one.")
    check_rows("the GeoDataFrame", len(fields))
    # A named index, as set_index("date") leaves it, is a field too.
    for name in filter(None, fields.index.names):
        if str(name) not in fields:
            fields[str(name)] = fields.index.get_level_values(name)
    picked = fields[pick(fields.head(_HEAD_ROWS))]
    return Table(_hashable(picked), np.array(geometry.array), geometry.crs, list(fields))


def _hashable(fields: pd.DataFrame) -> pd.DataFrame:
    """Lists and other nested values become text."""
    fields = fields.copy(deep=False)
    for name, values in fields.items():
        if values.dtype == object and infer_dtype(values).startswith(("mixed", "unknown")):
            fields[name] = values.map(lambda value: value if is_scalar(value) else str(value))
    return fields


@contextmanager
def _decoding() -> Iterator[None]:
    """GDAL's warnings are hushed, since what they warn of is found and reported row by row."""
    try:
        with caught_warnings():
            yield
    except UnicodeError as error:
        raise StgeoError("its text is not in the encoding it declares. Save it as UTF-8") from error
    except (*_GDAL_ERRORS, CRSError, OSError, ValueError, NotImplementedError) as error:
        raise StgeoError(str(error).split("; It might help")[0].rstrip(".")) from error


def _read_parquet(path: Path, layer: str | None, pick: Picker) -> Table:
    require("pyarrow", "Reading GeoParquet")
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as parquet:
        check_rows(path.name, parquet.metadata.num_rows)
        described = json.loads((parquet.schema_arrow.metadata or {}).get(b"geo", "{}"))
        if "primary_column" not in described:
            raise StgeoError("it is plain Parquet, with no geometry. Save it as GeoParquet")
        names = [name for name in parquet.schema_arrow.names if name not in described["columns"]]
        batches = parquet.iter_batches(_HEAD_ROWS, columns=names)
        head = next((batch.to_pandas(ignore_metadata=True) for batch in batches), pd.DataFrame())
    columns = [*pick(head), described["primary_column"]]
    return replace(from_frame(gpd.read_parquet(path, columns=columns), list), all_fields=names)


def _read_json(path: Path, layer: str | None, pick: Picker) -> Table:
    if re.search(_STFX, _opening(path)) and not re.search(_JSON_GEOMETRY, _opening(path)):
        return replace(from_frame(stfx.read_dataset(path), pick), is_stfx=True)
    return _read_whole(path, layer, pick)


def _read_shapefile(path: Path, layer: str | None, pick: Picker) -> Table:
    def has(suffix: str) -> bool:
        return any(path.with_suffix(case).exists() for case in (suffix, suffix.upper()))

    if not has(".shx"):
        raise StgeoError("its .shx file is missing")
    why = "the .prj file " + ("cannot be read" if has(".prj") else "is missing")
    return replace(_read_indexed(path, layer, pick), why_no_crs=why)


def _read_indexed(path: Path, layer: str | None, pick: Picker) -> Table:
    """For formats whose first rows can be had without parsing the rest."""
    if size_of(path) <= _SMALL_FILE:
        return _read_whole(path, layer, pick)
    check_rows(path.name, pyogrio.read_info(_gdal_path(path), layer)["features"])
    head = read_head(path, layer)
    return replace(_read_whole(path, layer, list, columns=pick(head)), all_fields=list(head))


def _read_csv(path: Path, layer: str | None, pick: Picker) -> Table:
    # A CSV names no encoding, and pyogrio would take the computer's.
    return _read_whole(path, layer, pick, encoding="UTF-8")


def _read_whole(path: Path, layer: str | None, pick: Picker, **reading: Any) -> Table:
    crs, fields, wkb = _through_gdal(path, layer, **reading)
    geometry = None if wkb is None else decoded_wkb(wkb)
    if geometry is None or _format(path).read is _read_csv:
        ids = fields.index
        fields, wkt, srid = csv.split_wkt(fields)
        known = geometry is not None and str(wkt.name).upper() == "WKT"
        geometry = _from_wkt(wkt, geometry[ids.isin(wkt.index)] if known else None)  # type: ignore[index]
        crs = crs or srid
    picked = fields[pick(fields.head(_HEAD_ROWS))] if size_of(path) > _SMALL_FILE else fields
    return Table(_hashable(picked), geometry, _crs_of(crs), list(fields))


class Format(NamedTuple):
    read: Callable[[Path, str | None, Picker], Table] = _read_whole
    has_layers: bool = True
    # JSON and CSV hold all sorts of things, so in a folder their opening must show geometry.
    mark: bytes | None = None


FORMATS = {
    suffix: found
    for suffixes, found in {
        ".gpkg .gdb": Format(_read_indexed),
        ".fgb": Format(_read_indexed, has_layers=False),
        ".shp": Format(_read_shapefile, has_layers=False),
        ".geojson": Format(has_layers=False),
        ".json": Format(_read_json, has_layers=False, mark=_JSON_GEOMETRY + b"|" + _STFX),
        ".csv .tsv": Format(_read_csv, has_layers=False, mark=csv.WKT.encode()),
        ".parquet .geoparquet": Format(_read_parquet, has_layers=False),
        ".sqlite": Format(_read_indexed, mark=b"(?!)"),
        ".geojsonl .geojsons .topojson .kml .kmz .gml .tab .mif": Format(),
    }.items()
    for suffix in suffixes.split()
}


def _format(path: Path) -> Format:
    return FORMATS.get(path.suffix.lower(), Format())


def _opening(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as stream:
        return stream.read(_OPENING_BYTES)


def _gdal_path(path: Path) -> str:
    """The path for GDAL, which for a CSV starts at its header."""
    offset = csv.header_offset(_opening(path)) if _format(path).read is _read_csv else 0
    # pyogrio takes a path with these marks for a URL, unless it starts with /vsi.
    marked = re.search("[!;]", str(path))
    return f"/vsisubfile/{offset},{path.absolute()}" if offset or marked else str(path)


def _through_gdal(path: Path, layer: str | None, **reading: Any) -> tuple[Any, pd.DataFrame, Any]:
    # Left to itself, GDAL reads 01/02/03 in GeoJSON as a day of 2001.
    reading |= {"return_fids": True, "datetime_as_string": True, "DATE_AS_STRING": "YES"}
    meta, ids, wkb, columns = pyogrio.raw.read(_gdal_path(path), layer, **reading)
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

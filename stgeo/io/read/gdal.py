"""Reads any layer that GDAL can, through pyogrio, which is loaded only when one is read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pyproj import CRS
from pyproj.exceptions import CRSError

from ...errors import StgeoError
from ..caught import caught_warnings
from ..time.parse import TimeReader
from .table import Table, decoded_wkb

# This encoding maps each byte to one character, so text read with it can be decoded later.
_BYTES = "ISO-8859-1"


def layer_types(path: Path) -> dict[str, str | None]:
    """Each layer's declared type of geometry, if it has any."""
    with _opening() as pyogrio:
        return dict(pyogrio.list_layers(_gdal_path(path)))


def count_rows(path: Path, layer: str | None) -> int:
    with _opening() as pyogrio:
        return pyogrio.read_info(_gdal_path(path), layer, encoding=_BYTES)["features"]


def read_layer(
    path: Path, layer: str | None, encoding: str | None, offset: int = 0, **reading: Any
) -> Table:
    """Read a layer, with its text in `encoding` if one is given.

    `offset` skips bytes at the start of the file, such as the title above a table. `reading` has
    further keywords for pyogrio. Fields whose text cannot be decoded are named in `undecoded`.
    """
    # Left to itself, GDAL reads 01/02/03 in GeoJSON as a day of 2001.
    reading |= {"return_fids": True, "datetime_as_string": True, "DATE_AS_STRING": "YES"}
    with _opening() as pyogrio:
        source = _gdal_path(path, offset)
        # GDAL recodes a shapefile by its .cpg file, which would spoil the user's encoding. This
        # option prevents that, and pyogrio sets it itself after version 0.7.
        if path.suffix.lower() == ".shp" and encoding and pyogrio.__version__.startswith("0.7."):
            reading["ENCODING"] = ""
        if encoding in (None, "utf-8"):
            with suppress(UnicodeError):
                return _assembled(*pyogrio.raw.read(source, layer, encoding=encoding, **reading))
        # pyogrio stops at the first bad byte, even in a field that nothing uses. So the bytes are
        # read as they are, and decoded here.
        encoding = encoding or "utf-8"
        if "columns" in reading:
            names = pyogrio.read_info(source, layer, encoding=_BYTES)["fields"]
            reading["columns"] = [n for n in names if _decoded(n, encoding) in reading["columns"]]
        meta, ids, wkb, columns = pyogrio.raw.read(source, layer, encoding=_BYTES, **reading)
        meta["fields"] = [_decoded(name, encoding) for name in meta["fields"]]
        decode = np.frompyfunc(_decoded, 2, 1)
        columns = [decode(each, encoding) if each.dtype == object else each for each in columns]
        undecoded = frozenset(
            name.strip()
            for name, values in zip(meta["fields"], columns, strict=True)
            if values.dtype == object and any("\N{REPLACEMENT CHARACTER}" in str(v) for v in values)
        )
        return replace(_assembled(meta, ids, wkb, columns), undecoded=undecoded)


def _decoded(value: Any, encoding: str) -> Any:
    """Decode a cell that was read one byte to a character. Numbers and ASCII need nothing."""
    is_bytes = isinstance(value, str) and not value.isascii()
    return value.encode(_BYTES).decode(encoding, "replace") if is_bytes else value


@contextmanager
def _opening() -> Iterator[Any]:
    """Give pyogrio, turn GDAL's errors into refusals, and hide its warnings.

    The faults that it warns of are found later, and are then reported with their rows.
    """
    import pyogrio.errors
    import pyogrio.raw

    try:
        with caught_warnings():
            yield pyogrio
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, CRSError) as error:
        raise StgeoError(str(error).split("; It might help")[0].rstrip(".")) from error


def _gdal_path(path: Path, offset: int = 0) -> str:
    # pyogrio takes a path with ! or ; in it for a URL, unless the path starts with /vsi.
    marked = re.search("[!;]", str(path))
    source = f"/vsisubfile/{offset},{path.absolute()}" if offset or marked else str(path)
    # GDAL tells a sequence from a single feature by its first keys, whose order JSON leaves free.
    return f"GeoJSONSeq:{source}" if path.suffix.lower() in (".geojsonl", ".geojsons") else source


def _assembled(meta: dict[str, Any], ids: np.ndarray, wkb: Any, arrays: list[np.ndarray]) -> Table:
    """Make a table of what `pyogrio.raw.read` returns."""
    columns: dict[str, Any] = {}
    names = [name if name.strip() else f"Field{n}" for n, name in enumerate(meta["fields"], 1)]
    declared = dict(zip(names, map(str, meta.get("dtypes", ())), strict=False))
    for name, values in zip(names, arrays, strict=True):
        typed = _typed(values) if declared.get(name) == "datetime64[ms]" else values
        if name in columns and not pd.Series(columns[name]).equals(pd.Series(typed)):
            raise StgeoError(f"it has two columns named {name!r} that differ. Rename one")
        columns[name] = typed
    geometry = None if wkb is None else decoded_wkb(wkb)
    return Table(columns, pd.Index(ids), geometry, _crs(meta["crs"]), list(columns))


def _crs(text: str | None) -> CRS | None:
    crs = CRS.from_user_input(text) if text else None
    # A GeoPackage holds a placeholder for an unknown CRS.
    return None if crs is None or crs.name.startswith("Undefined") else crs


def _typed(values: np.ndarray) -> Any:
    """Turn the text of a datetime field into datetimes.

    It stays text if a value is unreadable, or if only some values have a zone. The reader of times
    then deals with each value.
    """
    texts = pd.Series(values)
    zoned = texts.dropna().astype(str).str.contains(r"(?:Z|:[\d.]+[+-][\d:]+)$")
    times = TimeReader().read(texts)
    if (times.isna() != texts.isna()).any() or zoned.nunique() > 1:
        return values
    return (times if zoned.any() else times.dt.tz_localize(None)).array

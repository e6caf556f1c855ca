"""One layer as every reader returns it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pandas.api.types import infer_dtype, is_scalar
from pyproj import CRS

from ...errors import StgeoError
from ..rows import Origin
from .limits import UNDECODED, check_rows

# Given a table's first rows, the columns that are worth reading.
Picker = Callable[[pd.DataFrame], list[str]]

HEAD_ROWS = 200
# Closing an unclosed ring needs shapely 2.1; before it, such a row is reported as undecodable.
ON_INVALID = "ignore" if shapely.__version__.startswith("2.0.") else "fix"


@dataclass(frozen=True)
class Table:
    """`fields` is indexed by feature id, and holds those of `all_fields` that were picked."""

    fields: pd.DataFrame
    geometry: np.ndarray
    crs: CRS | None
    all_fields: list[str]
    origin: Origin = Origin("the GeoDataFrame")  # noqa: RUF009 (immutable)
    inputs: tuple[Path, ...] = ()  # those that led to it
    why_no_crs: str = "no CRS is recorded"
    is_stfx: bool = False
    time_field: str | None = None  # where the format itself says which field that is
    undecoded: frozenset[str] = frozenset()  # fields whose bytes are no text in the encoding
    guessed_encoding: bool = False
    incomplete: str = ""  # what shows that rows are missing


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
    head = fields.head(HEAD_ROWS)
    # A further geometry is read only by name: it is no time and no id.
    further = [name for name in head if head[name].dtype.name == "geometry"]
    picked = fields[pick(head.assign(**dict.fromkeys(further)))]
    return Table(plain_values(picked), np.array(geometry.array), geometry.crs, list(fields))


def plain_values(fields: pd.DataFrame) -> pd.DataFrame:
    """Lists and other nested values become text, and geometries WKT."""
    fields = fields.copy(deep=False)
    for name, values in fields.items():
        if values.dtype.name == "geometry":
            fields[name] = shapely.to_wkt(np.array(values.array), rounding_precision=-1)
        elif values.dtype == object and infer_dtype(values).startswith(("mixed", "unknown")):
            fields[name] = values.map(lambda value: value if is_scalar(value) else str(value))
    return fields


def decoded_wkb(wkb: np.ndarray) -> np.ndarray:
    """Decodes in place and in blocks, so that bytes and geometries are never both held whole."""
    block = 16_384
    for start in range(0, len(wkb), block):
        cells = wkb[start : start + block]
        geometry = shapely.from_wkb(cells, on_invalid=ON_INVALID)
        geometry[shapely.is_missing(geometry) & pd.notna(cells)] = UNDECODED
        cells[:] = geometry
    return wkb

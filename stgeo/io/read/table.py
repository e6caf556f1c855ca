"""One layer, in the form in which the reader of every format returns it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from ...errors import StgeoError
from ..rows import Origin
from .limits import UNDECODED, check_rows

# A function that is given a table's first rows, and names the columns that are worth reading.
Picker = Callable[[pd.DataFrame], list[str]]

HEAD_ROWS = 200
# Shapes are decoded so many at a time, so that their bytes need not all be kept meanwhile.
DECODED_ROWS = 4096
# Closing an unclosed ring needs shapely 2.1; before it, such a row is reported as undecodable.
ON_INVALID = "ignore" if shapely.__version__.startswith("2.0.") else "fix"


@dataclass(frozen=True)
class Table:
    """The rows of one layer.

    `all_fields` names all its fields, `columns` has an array for each that was picked, and `ids`
    has the feature ids. The columns are not yet a DataFrame, because making one for each of many
    small files is slow.
    """

    columns: dict[str, Any]
    ids: pd.Index
    geometry: Any  # an array, or None until it is found among a spreadsheet's columns
    crs: CRS | None
    all_fields: list[str]
    origin: Origin = Origin("the GeoDataFrame")  # noqa: RUF009 (immutable)
    inputs: tuple[Path, ...] = ()  # the user's paths under which it was found
    why_no_crs: str = "no CRS is recorded"
    is_stfx: bool = False
    time_field: str | None = None  # set if the format fixes which field holds the time
    undecoded: frozenset[str] = frozenset()  # fields whose text is in another encoding
    guessed_encoding: bool = False
    incomplete: str = ""  # if rows seem to be missing, the words of a notice that says so

    @classmethod
    def of(cls, fields: pd.DataFrame, geometry: Any, crs: CRS | None, **others: Any) -> Self:
        if fields.columns.has_duplicates:
            fields = fields.loc[:, ~fields.columns.duplicated()]
        columns = {str(name): values.array for name, values in fields.items()}
        return cls(columns, fields.index, geometry, crs, list(columns), **others)

    def fields(self, rows: int | None = None) -> pd.DataFrame:
        """The columns as a DataFrame, with all the rows or only so many of the first."""
        columns = {name: values[:rows] for name, values in self.columns.items()}
        return pd.DataFrame(columns, self.ids[:rows])

    def only(self, names: list[str]) -> Self:
        return replace(self, columns={name: self.columns[name] for name in names})


def from_frame(frame: gpd.GeoDataFrame, pick: Picker) -> Table:
    """The table of a GeoDataFrame, with the columns that `pick` wants. The frame is unchanged."""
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
    # Other geometry columns are shown to `pick` as blank, so only one that is named is taken.
    further = [name for name in head if head[name].dtype.name == "geometry"]
    # The plugin names the file of a layer that it hands over whole, for an update to know it by.
    origin = Origin("the GeoDataFrame", file=frame.attrs.get("stgeo_file", ""))
    table = Table.of(fields, np.array(geometry.array), geometry.crs, origin=origin)
    return table.only(pick(head.assign(**dict.fromkeys(further))))


def decoded_wkb(wkb: np.ndarray) -> np.ndarray:
    """Turn an array of WKB into shapes, with `UNDECODED` for each that is malformed.

    It works in place, so the shapes take the memory that the bytes free.
    """
    for start in range(0, len(wkb), DECODED_ROWS):
        cells = wkb[start : start + DECODED_ROWS]
        geometry = shapely.from_wkb(cells, on_invalid=ON_INVALID)
        geometry[shapely.is_missing(geometry) & pd.notna(cells)] = UNDECODED
        cells[:] = geometry
    return wkb

"""Tables without geometry go into a GeoPackage through SQLite itself.

GDAL takes three times as long for each row, and a coast can have fifty million positions. The
tables are as GDAL would have made them. Small ones are read back in the same way.
"""

import sqlite3
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...core.chunks import chunks
from .fields import MILLISECONDS, times_as_text
from .geopackage import opened, run, spelt

# By the kind of a column's values. Any other is text.
FIELD_TYPES = {"b": "BOOLEAN", "i": "INTEGER", "u": "INTEGER", "f": "REAL", "M": "DATETIME"}
# A statement with many rows is several times as quick as one for each. Every version of SQLite
# takes this many values in one.
MOST_VALUES = 999
# So many values are held as Python's objects at a time.
VALUES_AT_ONCE = 100_000
# Up to so many rows, SQLite has read a table before GDAL has opened the file.
SMALL_TABLE = 500

_COUNTING = (
    'CREATE TRIGGER "trigger_{edit}_feature_count_%w" AFTER {edit} ON "%w" BEGIN'
    " UPDATE gpkg_ogr_contents SET feature_count = feature_count {sign} 1"
    " WHERE lower(table_name) = lower(%Q); END"
)


def add_plain_table(path: Path, name: str, table: pd.DataFrame, key: str, description: str) -> None:
    """Add a `storable` table to a GeoPackage that is being staged. `key` numbers its rows."""
    with opened(path) as database:
        # The whole file is put on the disk once it is complete, or else thrown away.
        database.execute("PRAGMA synchronous = OFF")
        database.execute("PRAGMA journal_mode = MEMORY")
        database.execute("BEGIN")
        fields = ", ".join(
            spelt(database, '"%w" %s', field, FIELD_TYPES.get(dtype.kind, "TEXT"))
            for field, dtype in zip(table.columns, table.dtypes, strict=True)
        )
        create = 'CREATE TABLE "%w" ("%w" INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, %s)'
        run(database, create, name, key, fields)
        _fill(database, name, table)
        database.execute(
            "INSERT INTO gpkg_contents (table_name, data_type, identifier, description, srs_id)"
            " VALUES (?, 'attributes', ?, ?, 0)",
            [name, name, description],
        )
        # GDAL keeps a count of each table's rows, which these triggers hold true through edits.
        database.execute("INSERT INTO gpkg_ogr_contents VALUES (?, ?)", [name, len(table)])
        for edit, sign in (("insert", "+"), ("delete", "-")):
            run(database, _COUNTING.format(edit=edit, sign=sign), name, name, name)
        database.execute("COMMIT")


def read_small_table(database: sqlite3.Connection, name: str) -> dict[str, np.ndarray] | None:
    """The columns of a table without geometry, or None if it has more than `SMALL_TABLE` rows."""
    rows = run(database, 'SELECT * FROM "%w" LIMIT ?', name, given=[SMALL_TABLE + 1])
    if len(rows) > SMALL_TABLE:
        return None
    fields = database.execute("SELECT name, type FROM pragma_table_info(?)", [name]).fetchall()
    columns = np.array(rows, object).reshape(-1, len(fields)).T
    return {
        field: _as_array(column, kind)
        for (field, kind), column in zip(fields, columns, strict=True)
    }


def _as_array(objects: np.ndarray, field_type: str) -> np.ndarray:
    if field_type == FIELD_TYPES["M"]:
        return np.array([text and text.removesuffix("Z") for text in objects], MILLISECONDS)
    return objects.astype(float) if field_type == FIELD_TYPES["f"] else objects


def _fill(database: sqlite3.Connection, name: str, table: pd.DataFrame) -> None:
    columns = [column.array for _, column in table.items()]
    width, row = len(columns), f"(NULL{',?' * len(columns)})"
    insert = spelt(database, 'INSERT INTO "%w" VALUES ', name)
    step = max(MOST_VALUES // width, 1) * width
    for rows in chunks(len(table), VALUES_AT_ONCE // width):
        values: list[Any] = [None] * ((rows.stop - rows.start) * width)
        for place, column in enumerate(columns):
            values[place::width] = _as_objects(column[rows])
        for start in range(0, len(values), step):
            some = values[start : start + step]
            database.execute(insert + ",".join([row] * (len(some) // width)), some)


def _as_objects(column: Any) -> list[Any]:
    """The values in the types that SQLite takes most quickly. It stores NaN as null."""
    if column.dtype.kind == "M":
        return times_as_text(column).tolist()
    if (values := np.asarray(column)).dtype == bool:
        return values.astype(int).tolist()
    if column.dtype.kind == "u" and (column.to_numpy(float, na_value=0) >= 2.0**63).any():
        return column.to_numpy(float, na_value=np.nan).tolist()  # SQLite has no larger integer
    is_plain = values.dtype.kind == column.dtype.kind != "O"
    return (values if is_plain else column.to_numpy(object, na_value=None)).tolist()

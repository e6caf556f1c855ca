"""Fields that the user added to a result's layers, such as remarks, go with their rows."""

import re
import sqlite3

from ..rows import as_text
from .fields import free_name
from .geopackage import marked_tables, run
from .result_file import description_in

# What makes a row the same one after an update. In other layers, it is its shape and time.
_KEYS = {
    "outlines": ("object", "time"),
    "steps": ("object", "t_start"),
    "events": ("object", "type", "t_start"),
    "timeline": ("object", "t_start"),
    "tracks": ("object",),
    "positions": ("transect", "time"),
}
# The triggers of a spatial index name these, but call them only when a shape or a key changes.
_GDAL_FUNCTIONS = ("ST_IsEmpty", "ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY")


def carry_user_fields(database: sqlite3.Connection) -> None:
    """From the result in the schema `main` to its revision in `staged`."""
    for name in _GDAL_FUNCTIONS:
        database.create_function(name, 1, lambda _: None)
    recorded = description_in(database)["layers"]
    for table in recorded.keys() & marked_tables(database) & {*marked_tables(database, "staged")}:
        old, new = (_fields(database, schema, table) for schema in ("main", "staged"))
        ours = {stored for _, stored, _ in recorded[table]["fields"]} | _shapes(database, table)
        keys = [key for key in _KEYS.get(table, ("geom", "t_start")) if key in old and key in new]
        for field in (field for field in old if field not in ours and keys):
            _carry(database, table, field, old[field], keys)


def _shapes(database: sqlite3.Connection, table: str) -> set[str]:
    query = "SELECT column_name FROM main.gpkg_geometry_columns WHERE table_name = ?"
    return {name for (name,) in database.execute(query, [table])}


def _fields(database: sqlite3.Connection, schema: str, table: str) -> dict[str, str]:
    query = "SELECT name, type FROM pragma_table_info(?, ?) WHERE NOT pk"
    return dict(database.execute(query, [table, schema]).fetchall())


def _carry(
    database: sqlite3.Connection, table: str, field: str, type_: str, keys: list[str]
) -> None:
    def column(schema: str, name: str) -> list[object]:
        query = 'SELECT "%w" FROM "%w"."%w" ORDER BY rowid'
        return [value for (value,) in run(database, query, name, schema, table)]

    def rows(schema: str) -> list[tuple[object, ...]]:
        return list(zip(*(map(_plain, column(schema, key)) for key in keys), strict=True))

    values = dict(zip(rows("main"), column("main", field), strict=True))
    name = free_name(field, list(_fields(database, "staged", table)))
    run(database, 'ALTER TABLE staged."%w" ADD COLUMN "%w" %s', table, name, _checked(type_))
    for number, key in zip(column("staged", "rowid"), rows("staged"), strict=True):
        if (value := values.pop(key, None)) is not None:
            change = 'UPDATE staged."%w" SET "%w" = ? WHERE rowid = ?'
            run(database, change, table, name, given=[value, number])
    for key, value in values.items():
        if value is not None:
            row = "/".join(part for part in key if isinstance(part, str))
            _keep_orphan(database, [table, row, field, str(value)])


def _keep_orphan(database: sqlite3.Connection, entry: list[str]) -> None:
    """A value whose row is gone. The table is the user's own, and no later result replaces it."""
    database.execute(
        "CREATE TABLE IF NOT EXISTS main.stgeo_orphans (fid INTEGER PRIMARY KEY AUTOINCREMENT"
        " NOT NULL, layer TEXT, feature TEXT, field TEXT, value TEXT)"
    )
    database.execute(
        "INSERT OR IGNORE INTO main.gpkg_contents (table_name, data_type)"
        " VALUES ('stgeo_orphans', 'attributes')"
    )
    database.execute(
        "INSERT INTO main.stgeo_orphans (layer, feature, field, value) VALUES (?, ?, ?, ?)", entry
    )


def _plain(value: object) -> object:
    """Without what differs between two files: a shape's header, and the spelling of a value."""
    if isinstance(value, bytes):
        return value[8:]
    return as_text(value).replace(".000Z", "Z")


def _checked(type_: str) -> str:
    return type_ if re.fullmatch(r"[A-Za-z]+(?:\(\d+\))?", type_) else ""

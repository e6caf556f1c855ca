"""GeoParquet, through pyarrow, which is imported only when such a file is read."""

import json
from dataclasses import replace
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
from pyproj import CRS

from ...errors import StgeoError, require
from .limits import check_rows
from .table import DECODED_ROWS, HEAD_ROWS, Picker, Table, from_frame

# Without a buffer, pyarrow reads a whole column of a row group at once.
_BUFFER_BYTES = 2**20


def read_parquet(path: Path, pick: Picker) -> Table:
    require("pyarrow", "Reading GeoParquet")
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file:
        check_rows(path.name, file.metadata.num_rows)
        described = json.loads((file.schema_arrow.metadata or {}).get(b"geo", "{}"))
        if not (primary := described.get("primary_column")):
            raise StgeoError("it is plain Parquet, with no geometry. Save it as GeoParquet")
        plain = [name for name in file.schema_arrow.names if name not in described["columns"]]
        further = [name for name in described["columns"] if name != primary]
        batches = file.iter_batches(HEAD_ROWS, columns=plain)
        head = next((batch.to_pandas(ignore_metadata=True) for batch in batches), pd.DataFrame())
        picked = pick(head.assign(**dict.fromkeys(further)))
        fields = file.read([name for name in picked if name in plain], use_pandas_metadata=True)
        shapes = _shapes(file, [primary, *(name for name in picked if name in further)], described)
    columns = {name: values.array for name, values in shapes.items()}
    frame = gpd.GeoDataFrame(fields.to_pandas().assign(**columns), geometry=primary)
    return replace(from_frame(frame, list), all_fields=plain + further)


def is_plain(path: Path) -> bool:
    """Whether a Parquet file describes no column of geometry."""
    require("pyarrow", "Reading Parquet")
    from pyarrow.parquet import read_schema

    return b"geo" not in (read_schema(path).metadata or {})


def _shapes(file: Any, columns: list[str], described: dict[str, Any]) -> pd.DataFrame:
    """Decode the geometry columns in batches.

    `gpd.read_parquet` would take three times the memory of the shapes. Each batch is passed to
    geopandas as a Feather file, so that it still decodes the geometry and the CRS.
    """
    import pyarrow as pa

    for column in described["columns"].values():
        if isinstance(column.get("crs"), dict):
            column["crs"] = _shortest_name(json.dumps(column["crs"]))

    def decoded(batch: Any) -> gpd.GeoDataFrame:
        batch, feather = batch.replace_schema_metadata({"geo": json.dumps(described)}), BytesIO()
        with pa.ipc.new_file(feather, batch.schema) as writer:
            writer.write(batch)
        return gpd.read_feather(BytesIO(feather.getvalue()))

    batches = [*map(decoded, file.iter_batches(DECODED_ROWS, columns=columns))]
    return pd.concat(batches) if batches else decoded(file.read(columns))


@lru_cache(maxsize=16)
def _shortest_name(projjson: str) -> str:
    """The code of a CRS, if it has one. PROJ is slow to parse the JSON, which each file repeats."""
    code = CRS(projjson).to_authority(min_confidence=100)
    return ":".join(code) if code else projjson

"""Writing results so that nothing is ever lost: neither the user's files nor a finished run."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
from pyogrio.util import vsi_path

from ...errors import StgeoError, require, unknown
from .atomic import Destination
from .destinations import GeoPackage, LooseFiles
from .drivers import FORMATS

PathLike = str | os.PathLike[str]


def check_destination(path: PathLike, layers: Iterable[str], overwrite: bool) -> None:
    """Refuse, before any work, a place where `write_layers` would fail."""
    _destination(path, layers, overwrite).check()


def write_layers(
    path: PathLike,
    layers: Mapping[str, gpd.GeoDataFrame],
    record: Mapping[str, Any],
    *,
    overwrite: bool = False,
    tables: Mapping[str, pd.DataFrame] | None = None,
) -> list[Path]:
    """Write styled layers and their record in the format that the suffix names.

    `tables` have no geometry, and only a GeoPackage holds them. `TRACKED_LAYER` alone is no
    result but input like any other. Returns the GeoPackage, or else the file of each layer.
    """
    destination = _destination(path, layers, overwrite)
    destination.write(lambda folder: destination.stage(folder, layers, record, tables or {}))
    return destination.files


def check_report(path: PathLike, overwrite: bool) -> Path:
    """Refuse, before any work, a place that is not for a report."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise StgeoError(f"A report is a web page: give {path} the suffix .html.")
    return check_file(path, overwrite)


def check_file(path: PathLike, overwrite: bool) -> Path:
    """Refuse, before any work, a place where `write_file` would fail."""
    file = _resolved(path)
    if file.suffix.lower() in FORMATS.keys() - {".csv"}:
        raise StgeoError(f"{file} is a name for map layers. Give this file another suffix.")
    Destination(file, overwrite).check()
    return file


def write_file(path: PathLike, data: bytes, *, overwrite: bool = False) -> Path:
    """Write a report, a threshold file or a table: wholly, or not at all."""
    file = check_file(path, overwrite)
    Destination(file, overwrite).write(lambda folder: (folder / file.name).write_bytes(data))
    return file


def _destination(path: PathLike, layers: Iterable[str], overwrite: bool) -> GeoPackage | LooseFiles:
    path = _resolved(path)
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise StgeoError(f"Cannot write {path}. {unknown('suffix', path.suffix, FORMATS)}")
    if vsi_path(str(path)) != str(path):
        raise StgeoError(
            f"GDAL would take {path} for an address. Choose a path without ! # ; or ?."
        )
    if suffix == ".parquet":
        require("pyarrow", "GeoParquet")
    return (GeoPackage if suffix == ".gpkg" else LooseFiles)(path, overwrite, tuple(layers))


def _resolved(path: PathLike) -> Path:
    """A link is written through, not replaced."""
    path = Path(path).expanduser()
    return Path(os.path.realpath(path)) if os.path.islink(path) else path  # noqa: PTH114

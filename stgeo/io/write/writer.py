"""Writing results so that nothing is ever lost: neither the user's files nor a finished run."""

import os
import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
from pyogrio.util import vsi_path

from ...errors import StgeoError, require, unknown
from . import geopackage, manifests
from . import result_file as saved
from .atomic import check_place, exists_already, write_safely
from .destinations import Destination, InFiles, InGeoPackage
from .drivers import FORMATS
from .styles import style_of

PathLike = str | os.PathLike[str]

# The name in a GeoPackage of what `stgeo track` writes.
TRACKED_LAYER = "tracked"


def check_destination(path: PathLike, layer_names: Iterable[str], overwrite: bool) -> None:
    """Refuse, before any work, a place where `write_layers` would fail."""
    _result_at(path, layer_names, overwrite).check(lock=True)


def check_outlines_destination(path: PathLike, overwrite: bool) -> None:
    """Refuse, before any work, a place where `write_outlines` would fail."""
    _outlines_at(path, overwrite).check(lock=True)


def check_file(path: PathLike, overwrite: bool) -> Path:
    """Refuse, before any work, a place where `write_file` would fail."""
    path = _resolved(path)
    if path.suffix.lower() in FORMATS.keys() - {".csv"}:
        raise StgeoError(f"{path} is a name for map layers. Give this file another suffix.")
    check_place(path)
    if path.exists() and not overwrite:
        raise exists_already(path)
    return path


def check_report(path: PathLike, overwrite: bool) -> Path:
    """Refuse, before any work, a place that is not for a report."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise StgeoError(f"A report is a web page: give {path} the suffix .html.")
    return check_file(path, overwrite)


def write_layers(
    path: PathLike,
    layers: Mapping[str, gpd.GeoDataFrame],
    record: Mapping[str, Any],
    *,
    overwrite: bool = False,
    tables: Mapping[str, pd.DataFrame] | None = None,
) -> list[Path]:
    """Write styled layers and their record in the format that the suffix names.

    `tables` have no geometry, and only a GeoPackage holds them. Returns the GeoPackage, or for
    other formats the file of each layer.
    """
    styles = {name: style_of(name, layer) for name, layer in layers.items()}
    if tables and _layer_path(path).suffix.lower() == ".gpkg":
        layers = {**layers, **tables}
    destination = _result_at(path, layers, overwrite)
    return _write(destination, layers, styles, saved.describe(layers, record))


def write_outlines(path: PathLike, frame: gpd.GeoDataFrame, *, overwrite: bool = False) -> Path:
    """Write one plain layer, which is input like any other."""
    return _write(_outlines_at(path, overwrite), {TRACKED_LAYER: frame}, {}, {})[0]


def write_file(path: PathLike, data: bytes, *, overwrite: bool = False) -> Path:
    """Write a report, a threshold file or a table: wholly, or not at all."""
    file = check_file(path, overwrite)
    write_safely(
        file,
        stage=lambda folder: (folder / file.name).write_bytes(data),
        publish=lambda folder: (folder / file.name).replace(file),
    )
    return file


def _write(
    destination: Destination,
    layers: Mapping[str, gpd.GeoDataFrame],
    styles: Mapping[str, str],
    description: Mapping[str, Any],
) -> list[Path]:
    # A lock is left for the last step to meet, so that the result is kept.
    destination.check(lock=False)
    write_safely(
        destination.path,
        stage=lambda folder: destination.stage(folder, layers, styles, description),
        publish=destination.publish,
    )
    return destination.files


def _result_at(path: PathLike, layer_names: Iterable[str], overwrite: bool) -> Destination:
    path, names = _layer_path(path), list(layer_names)
    if path.suffix.lower() == ".gpkg":
        return InGeoPackage(path, [*names, saved.RECORD_TABLE], saved.result_tables, overwrite)
    files = [manifests.layer_file(path, name) for name in names]
    return InFiles(path, files, manifests.of_result(path), overwrite)


def _outlines_at(path: PathLike, overwrite: bool) -> Destination:
    path = _layer_path(path)
    if path.suffix.lower() == ".gpkg":
        return InGeoPackage(path, [TRACKED_LAYER], _tracked_tables, overwrite)
    file = path.with_suffix(path.suffix.lower())
    return InFiles(path, [file], manifests.of_outlines(file), overwrite)


def _tracked_tables(database: sqlite3.Connection) -> set[str]:
    return geopackage.marked_tables(database) & {TRACKED_LAYER}


def _layer_path(path: PathLike) -> Path:
    path = _resolved(path)
    if path.suffix.lower() not in FORMATS:
        raise StgeoError(f"Cannot write {path}. {unknown('suffix', path.suffix, FORMATS)}")
    if vsi_path(str(path)) != str(path):
        raise StgeoError(
            f"GDAL would take {path} for an address. Choose a path without ! # ; or ?."
        )
    if path.suffix.lower() == ".parquet":
        require("pyarrow", "GeoParquet")
    return path


def _resolved(path: PathLike) -> Path:
    """A link is written through, not replaced."""
    path = Path(path).expanduser()
    return Path(os.path.realpath(path)) if os.path.islink(path) else path  # noqa: PTH114

"""Writing results so that nothing is ever lost: neither the user's files nor a finished run."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import geopandas as gpd
import pandas as pd
from pyogrio.util import vsi_path

from ...errors import Cancelled, StgeoError, require, unknown
from .atomic import Destination, NotWritten
from .destinations import GeoPackage, LooseFiles
from .drivers import FORMATS
from .history import check_history

PathLike = str | os.PathLike[str]


def check_destination(
    path: PathLike, layers: Iterable[str], overwrite: bool, record: Mapping[str, Any] | None = None
) -> None:
    """Refuse, before any work, a place where `write_layers` would fail.

    Of the `record` to come, the `paths` of the input and the `options` matter.
    """
    _destination(path, layers, overwrite, record or {}).check()


def write_layers(
    path: PathLike,
    layers: Mapping[str, gpd.GeoDataFrame],
    record: Mapping[str, Any],
    *,
    overwrite: bool = False,
    tables: Mapping[str, pd.DataFrame] | None = None,
) -> list[Path]:
    """Write styled layers and their record in the format that the suffix names.

    `tables` have no geometry, and only a GeoPackage holds them. One of `LONE_LAYERS` is no
    result, and leaves any in its file alone. Returns the GeoPackage, or each layer's file.
    """
    destination = _destination(path, layers, overwrite, record)
    # A GeoPackage holds all that another format might fail on, and can be loaded again.
    spare = GeoPackage(destination.path.with_suffix(".gpkg"), False, destination.names)
    content: dict[str, Any] = {"layers": layers, "record": record, "tables": tables or {}}
    destination.write(partial(destination.stage, **content), partial(spare.stage, **content))
    return destination.files


def write_or_keep(write: Callable[..., list[Path]], path: PathLike, **options: Any) -> list[Path]:
    """`write(path, **options)`, for a run that would end with its caller.

    A place that has been taken or has gone since it was checked, or a layer that cannot be drawn,
    sends the usual layers to the temporary folder.
    """
    try:
        return write(path, **options)
    except (NotWritten, Cancelled):
        raise
    except Exception as fault:
        (kept,) = write(Path(mkdtemp(prefix="stgeo-"), "result.gpkg"))
        raise NotWritten(f"{str(fault).rstrip('.')}. The result is kept in {kept}.") from fault


def check_report(path: PathLike, overwrite: bool) -> Path:
    """Refuse, before any work, a place that is not for a report."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise StgeoError(f"A report is a web page: give {path} the suffix .html.")
    return check_file(path, overwrite)


def check_file(path: PathLike, overwrite: bool, *, lock: bool = True) -> Path:
    """Refuse, before any work, a place where `write_file` would fail."""
    file = _resolved(path)
    if file.suffix.lower() in FORMATS.keys() - {".csv"}:
        raise StgeoError(f"{file} is a name for map layers. Give this file another suffix.")
    Destination(file, overwrite).check(lock=lock)
    return file


def write_file(path: PathLike, data: bytes, *, overwrite: bool = False) -> Path:
    """Write a report, a threshold file or a table: wholly, or not at all."""
    file = check_file(path, overwrite, lock=False)
    Destination(file, overwrite).write(lambda folder: (folder / file.name).write_bytes(data))
    return file


def _destination(
    path: PathLike, layers: Iterable[str], overwrite: bool, record: Mapping[str, Any]
) -> GeoPackage | LooseFiles:
    path = _resolved(path)
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise StgeoError(f"Cannot write {path}. {unknown('suffix', path.suffix, FORMATS)}")
    if vsi_path(str(path)) != str(path):
        raise StgeoError(
            f"GDAL would take {path} for an address. Choose a path without ! # ; or ?."
        )
    if suffix == ".parquet":
        require("pyarrow", "GeoParquet")
    destination = (GeoPackage if suffix == ".gpkg" else LooseFiles)(path, overwrite, tuple(layers))
    for file in destination.files if record.get("paths") else ():
        check_history(file, record)
    return destination


def _resolved(path: PathLike) -> Path:
    """A link is written through, not replaced."""
    path = Path(path).expanduser()
    return Path(os.path.realpath(path)) if os.path.islink(path) else path  # noqa: PTH114

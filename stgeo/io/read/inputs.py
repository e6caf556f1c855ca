"""Finds out whether an input is a GeoDataFrame, files of outlines, or rasters."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import geopandas as gpd
import pandas as pd

from ...core.notices import listed
from ...errors import StgeoError
from ...options import RASTER_OPTIONS, ReadOptions
from ..log import ReadLog
from ..paths import paths_of
from ..raster.formats import DRIVERS, is_raster
from ..raster.sources import Source, array_sources, file_sources
from ..write.result_file import own_layers
from .discovery import files_in, find_files, meant_inputs
from .readers import File, holds_outlines, is_plain_table


class Input(NamedTuple):
    """An opened input. It is either vectors or rasters, and the other is empty."""

    vectors: pd.DataFrame | list[File]
    rasters: list[Source]


@contextmanager
def opened_input(
    source: Any, options: ReadOptions, log: ReadLog, or_tables: bool = False
) -> Iterator[Input]:
    """Open a path, folder, glob, zip, list of those, GeoDataFrame or xarray object.

    Zips stay unpacked in a temporary folder until the context ends. With `or_tables`, a plain
    DataFrame is taken too, and so is a folder that holds only tables with no geometry.
    """
    items = list(source) if isinstance(source, list | tuple | set | Iterator) else [source]
    if isinstance(source, pd.DataFrame if or_tables else gpd.GeoDataFrame):
        log.name_input("GeoDataFrame" if isinstance(source, gpd.GeoDataFrame) else "DataFrame")
        _refuse_raster_options(options)
        yield Input(source, [])
    elif items and all(type(each).__module__.startswith("xarray") for each in items):
        log.name_input(type(items[0]).__name__)
        yield Input([], array_sources(items))
    else:
        paths = paths_of(items)
        log.name_input(listed(paths, most=2))
        log.paths = tuple(map(str, paths))
        with TemporaryDirectory(prefix="stgeo-") as scratch:
            yield _files(paths, Path(scratch), options, log, or_tables)


def _files(
    paths: list[Path], scratch: Path, options: ReadOptions, log: ReadLog, or_tables: bool
) -> Input:
    if _may_be_rasters(paths, scratch, options) and (rasters := file_sources(paths, scratch, log)):
        return Input([], rasters)
    _refuse_raster_options(options)
    if or_tables and not files_in(paths, scratch, ReadLog(skip_unreadable=True)):
        return Input(
            files_in(paths, scratch, log, is_plain_table) or find_files(paths, scratch, log), []
        )
    return Input(find_files(paths, scratch, log), [])


def _may_be_rasters(paths: list[Path], scratch: Path, options: ReadOptions) -> bool:
    """Whether to look for rasters under the paths.

    If a folder holds both outlines and rasters, the outlines are meant, unless an option for
    rasters is set.
    """
    named = meant_inputs(paths)
    outlines = sorted(path.name for path in named if holds_outlines(path))
    if any(map(is_raster, named)):
        if outlines:
            raise StgeoError(
                f"{listed(outlines)} is no raster. Give rasters or outlines, not both."
            )
        return True
    if _raster_options(options):
        return True
    if outlines:
        return False
    found = files_in(paths, scratch, ReadLog(skip_unreadable=True))
    return all(own_layers(file.path) for file in found)


def _raster_options(options: ReadOptions) -> list[str]:
    given = {name: getattr(options, name) for name in RASTER_OPTIONS}
    return [name for name, value in given.items() if value is not None and value is not False]


def _refuse_raster_options(options: ReadOptions) -> None:
    if names := _raster_options(options):
        fault = f"{names[0]} is for rasters, and the input holds none ({', '.join(DRIVERS)})"
        raise StgeoError(f"{fault}. Leave it out.")

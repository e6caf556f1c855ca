"""Whether an input is rasters, and which: files, or arrays of xarray's."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import geopandas as gpd

from ...errors import StgeoError
from ...notices import listed
from ...options import RASTER_OPTIONS, ReadOptions
from ..log import ReadLog, Undecided
from ..paths import paths_of
from ..read.discovery import files_in, meant_inputs
from ..read.readers import File, holds_outlines
from ..rows import Origin
from ..write.result_file import own_layers
from .cf import bands_of, cf_raster, variables_of
from .formats import DRIVERS, OPENERS, is_raster
from .images import Image, image_raster
from .raster import Raster


class Source(NamedTuple):
    origin: Origin
    opener: Callable[[], AbstractContextManager[Any]]

    @contextmanager
    def opened(self, options: ReadOptions, log: ReadLog) -> Iterator[Raster]:
        """What goes wrong with it meanwhile is refused under its name."""
        try:
            with self.opener() as content:
                is_image = isinstance(content, Image)
                bands = content.bands if is_image else bands_of(content)
                log.bands += [band for band in bands if band not in log.bands]
                yield (image_raster if is_image else cf_raster)(content, options)
        except Undecided as question:
            raise Undecided(f"{self.origin.name}: {str(question).rstrip('.')}.") from None
        except (StgeoError, OSError, RuntimeError, ValueError) as fault:
            why = str(fault.__cause__ if isinstance(fault, OSError) and fault.__cause__ else fault)
            raise Unreadable(f"Cannot read {self.origin.name}: {why.rstrip('.')}.") from fault


class Unreadable(StgeoError):
    """One raster of the input cannot be read."""


@contextmanager
def rasters_in(source: Any, options: ReadOptions, log: ReadLog) -> Iterator[list[Source]]:
    """The rasters of an input, or none if it is one of outlines. Zips stay unpacked meanwhile."""
    arrays = source if isinstance(source, list | tuple) else [source]
    with TemporaryDirectory(prefix="stgeo-") as scratch:
        if isinstance(source, gpd.GeoDataFrame):
            found = []
        elif arrays and all(type(each).__module__.startswith("xarray") for each in arrays):
            log.input = log.choices["input"] = type(arrays[0]).__name__
            names = [f"array {number}" for number in range(1, len(arrays) + 1)]
            found = [
                Source(Origin(name), partial(nullcontext, variables_of(array)))
                for name, array in zip(names, arrays, strict=True)
            ]
        else:
            found = _files(paths_of(source), Path(scratch), options, log)
        if not found and (name := _raster_option(options)):
            raise StgeoError(f"{name} is for rasters, and the input holds none. Leave it out.")
        yield found


def rasters_under(folder: Path) -> list[Path]:
    """The rasters that a folder stands for, but for any in zips."""
    with TemporaryDirectory(prefix="stgeo-") as scratch:
        files = _raster_files([folder], Path(scratch), ReadLog(skip_unreadable=True))
    return [file.path for file in files if folder in file.path.parents and file.path.exists()]


def _raster_files(paths: list[Path], scratch: Path, log: ReadLog) -> list[File]:
    """Pictures beside other rasters are previews or figures, unless they are named."""
    named = meant_inputs(paths)
    files = [file for file in files_in(paths, scratch, log, is_raster) if is_raster(file.path)]
    return [f for f in files if f.path in named or f.path.suffix.lower() != ".png"] or files


def _raster_option(options: ReadOptions) -> str | None:
    given = {name: getattr(options, name) for name in RASTER_OPTIONS}
    return next((name for name, v in given.items() if v is not None and v is not False), None)


def _files(paths: list[Path], scratch: Path, options: ReadOptions, log: ReadLog) -> list[Source]:
    """Where a folder holds both, its outlines are meant, unless an option for rasters is set."""
    named = meant_inputs(paths)
    if any(map(is_raster, named)):
        if others := sorted(path.name for path in named if holds_outlines(path)):
            raise StgeoError(f"{listed(others)} is no raster. Give rasters or outlines, not both.")
    elif not _raster_option(options):
        if any(map(holds_outlines, named)):
            return []
        beside = files_in(paths, scratch, ReadLog(skip_unreadable=True))
        if not all(own_layers(file.path) for file in beside):
            return []
    own = ReadLog(skip_unreadable=log.skip_unreadable)
    if files := _raster_files(paths, scratch, own):
        log.input = log.choices["input"] = listed(paths, most=2)
        log.paths, log.notices[:] = tuple(map(str, paths)), own.notices
        log.provenance.files = sorted({file.path.name for file in files})
    return [
        Source(
            Origin(file.name, file.name.removesuffix(file.path.suffix), file.asked),
            partial(OPENERS[DRIVERS[file.path.suffix.lower()]], file.path.absolute()),
        )
        for file in files
    ]

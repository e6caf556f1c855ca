"""The rasters of an input, ready to be opened: files, or arrays of xarray's."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ...errors import StgeoError
from ...options import ReadOptions
from ..log import ReadLog, Undecided
from ..read.discovery import files_in, meant_inputs
from ..read.readers import File
from ..rows import Origin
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


def array_sources(arrays: list[Any]) -> list[Source]:
    return [
        Source(Origin(f"array {number}"), partial(nullcontext, variables_of(array)))
        for number, array in enumerate(arrays, 1)
    ]


def file_sources(paths: list[Path], scratch: Path, log: ReadLog) -> list[Source]:
    """The rasters among these paths. If there is none, nothing is noted."""
    own = ReadLog(skip_unreadable=log.skip_unreadable)
    if files := _raster_files(paths, scratch, own):
        log.notices += own.notices
        log.provenance.files = sorted({file.path.name for file in files})
    return [
        Source(
            Origin(file.name, file.stem, file.asked),
            partial(OPENERS[DRIVERS[file.path.suffix.lower()]], file.path.absolute()),
        )
        for file in files
    ]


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

"""The rasters of an input, ready to be opened: files, or arrays of xarray's."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ...errors import StgeoError
from ...options import ReadOptions
from ..log import ReadLog, Undecided
from ..read.discovery import files_in, meant_inputs
from ..read.readers import File, holds_outlines
from ..rows import Origin
from .cf import bands_of, cf_raster
from .formats import DRIVERS, OPENERS, OTHER_FORMATS, is_raster
from .images import Image, band_names, image_raster
from .raster import Raster
from .variables import from_xarray

# Opening a small raster takes longer than reading it, so up to this many are opened only once.
# macOS allows a process 256 open files.
MOST_OPEN = 64
# An open raster may hold on to the cells that were read from it, so together they have no more.
MOST_OPEN_CELLS = 2**24


class Source(NamedTuple):
    """`opener` gives an `Image`, a `Dataset`, or a `Raster` that was made from other sources."""

    origin: Origin
    opener: Callable[[], AbstractContextManager[Any]]

    @contextmanager
    def opened(self, options: ReadOptions, log: ReadLog) -> Iterator[Raster]:
        """The open raster. Whatever goes wrong while it is open is refused under its name."""
        try:
            with self.opener() as content:
                if isinstance(content, Raster):
                    yield content
                    return
                is_image = isinstance(content, Image)
                bands = band_names(content, options) if is_image else bands_of(content)
                log.bands += [band for band in bands if band not in log.bands]
                yield (image_raster if is_image else cf_raster)(content, options)
        except Unreadable:
            raise
        except Undecided as question:
            raise Undecided(f"{self.origin.name}: {str(question).rstrip('.')}.") from None
        except (StgeoError, OSError, RuntimeError, ValueError) as fault:
            why = str(fault.__cause__ if isinstance(fault, OSError) and fault.__cause__ else fault)
            raise Unreadable(f"Cannot read {self.origin.name}: {why.rstrip('.')}.") from fault


class Unreadable(StgeoError):
    """One raster of the input cannot be read."""


class OpenRasters:
    """The first small rasters of an input, which stay open from their listing until `close`."""

    def __init__(self) -> None:
        self._files, self._cells = ExitStack(), list[int]()

    @contextmanager
    def opened(
        self, source: Source, options: ReadOptions, log: ReadLog
    ) -> Iterator[tuple[Raster, Source]]:
        """As `Source.opened`, together with the source from which to read the raster later."""
        with ExitStack() as file:
            raster = file.enter_context(source.opened(options, log))
            cells = [*self._cells, raster.scenes * prod(raster.shape)]
            if len(cells) > MOST_OPEN or sum(cells) > MOST_OPEN_CELLS:
                yield raster, source
                return
            yield raster, Source(source.origin, partial(nullcontext, raster))
            self._files.push(file.pop_all())
            self._cells = cells

    def close(self) -> None:
        self._files.close()


def array_sources(arrays: list[Any]) -> list[Source]:
    return [
        Source(Origin(f"array {number}"), partial(nullcontext, from_xarray(array)))
        for number, array in enumerate(arrays, 1)
    ]


def file_sources(paths: list[Path], scratch: Path, log: ReadLog) -> list[Source]:
    """The rasters among these paths. If there is none, `log` is left for a search for outlines."""
    own = ReadLog(skip_unreadable=log.skip_unreadable)
    if files := _raster_files(paths, scratch, own):
        log.notices += own.notices
        log.provenance.files = sorted({file.path.name for file in files})
    else:
        _refuse_other_formats(paths, scratch)
    return [
        Source(
            Origin(file.name, file.stem, file.asked),
            partial(OPENERS[DRIVERS[file.path.suffix.lower()]], file.path.absolute()),
        )
        for file in files
    ]


def _refuse_other_formats(paths: list[Path], scratch: Path) -> None:
    """Refuse an input that holds rasters of a format that is not read, and no outlines."""

    def is_wanted(path: Path) -> bool:
        return path.suffix.lower() in OTHER_FORMATS or holds_outlines(path)

    files = files_in(paths, scratch, ReadLog(skip_unreadable=True), is_wanted)
    if files and all(formats := [OTHER_FORMATS.get(file.path.suffix.lower()) for file in files]):
        raise StgeoError(
            f"{files[0].name} is a raster in the {formats[0]} format, which stgeo does not read. "
            "Convert it to GeoTIFF or NetCDF, as with gdal_translate, or open it with xarray."
        )


def rasters_under(folder: Path) -> list[Path]:
    """The raster files that reading this folder would take, except those inside zips."""
    with TemporaryDirectory(prefix="stgeo-") as scratch:
        files = _raster_files([folder], Path(scratch), ReadLog(skip_unreadable=True))
    return [file.path for file in files if folder in file.path.parents and file.path.exists()]


def _raster_files(paths: list[Path], scratch: Path, log: ReadLog) -> list[File]:
    """The rasters among these paths. A PNG beside others is a preview, unless the user named it."""
    named = meant_inputs(paths)
    files = [file for file in files_in(paths, scratch, log, is_raster) if is_raster(file.path)]
    return [f for f in files if f.path in named or f.path.suffix.lower() != ".png"] or files

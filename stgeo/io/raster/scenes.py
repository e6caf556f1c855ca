"""The scenes of some rasters, each with its time and CRS, found before any cell is read."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from ...core.notices import counted
from ...options import ReadOptions
from ..log import NothingLeft, ReadLog, Undecided
from ..provenance import Provenance
from ..read.concat import concat
from ..read.crs import PLANAR, in_one_crs
from ..read.limits import check_rows
from ..read.table import Table
from ..rows import Rows, folded
from ..time.dating import decide_reader, in_period, read_times
from ..time.filenames import holds_time
from ..time.sources import time_values
from .arrival import as_scenes
from .globe import on_the_globe
from .raster import MODEL_DAY, VALUE, Cells, Grid
from .sources import OpenRasters, Source, Unreadable

# Each file of a series states the same CRS, which is slow to parse.
_crs_named = lru_cache(maxsize=16)(CRS)


class Scene(NamedTuple):
    name: str
    time: Any
    cells: Cells
    grid: Grid
    crs: CRS | None  # its own, which the grid is in


@dataclass(frozen=True)
class Scenes:
    """`rows` has one for each scene of the period, in the CRS that all outlines will share."""

    sources: list[Source]
    crss: list[CRS | None]
    rows: Rows
    times: pd.Series
    options: ReadOptions
    log: ReadLog

    @classmethod
    @contextmanager
    def opened(
        cls,
        sources: list[Source],
        options: ReadOptions,
        log: ReadLog,
        earlier: Provenance | None = None,
    ) -> Iterator[Self]:
        """`earlier` is the provenance of a result that the scenes are to join."""
        if folded(options.time) == VALUE:
            sources, options = as_scenes(sources, options, log, earlier)
        with closing(OpenRasters()) as files:
            listed = (_listed(source, files, options, log) for source in sources)
            yield cls._dated(list(filter(None, listed)), options, log)

    @classmethod
    def _dated(cls, listed: list[tuple[Source, Table]], options: ReadOptions, log: ReadLog) -> Self:
        sources, tables = [source for source, _ in listed], [table for _, table in listed]
        if not tables:
            raise NothingLeft(f"{log.input}: no scene is left. {' '.join(map(str, log.notices))}")
        rows = concat(in_one_crs(tables, options.crs, log), log)
        crss = [(table.crs or CRS(options.crs)) if rows.crs else None for table in tables]

        stems = [origin.stem for origin in rows.origins]
        stated = {table.time_field for table in tables}
        if options.time is None and len(stated) == 1 and (name := stated.pop()):
            is_copied = len(tables) > 1 and rows.fields[name].nunique() == 1
            options = options if is_copied else replace(options, time=name)
        if MODEL_DAY in rows.fields:
            options = _by_model_days(rows, options, log)
        if not (rows.all_fields or options.time_format or any(map(holds_time, stems))):
            raise Undecided(
                f"{log.input}: no scene has a time. Put dates in the files' names, or give them a "
                "time coordinate. If the names hold frame numbers, give --time-format number. "
                "If the values are times, give --time value."
            )
        values = time_values(rows, options, log)
        reader = decide_reader(values, options, log)
        times = read_times(values, reader, rows, options, log)
        wanted = times.notna().to_numpy().copy()
        wanted[wanted] = in_period(times[wanted], reader, options, log)
        log.choices["input"] += f" ({counted(int(wanted.sum()), 'scene')})"
        return cls(sources, crss, rows.take(wanted), times[wanted], options, log)

    def __len__(self) -> int:
        return len(self.times)

    def read(self, stride: int = 1) -> Iterator[Scene]:
        """One at a time, in the order of the files."""
        origin, position = self.rows.origin, np.asarray(self.rows.position)
        chosen = np.arange(0, len(self), stride)
        for rows in np.split(chosen, np.flatnonzero(np.diff(origin[chosen])) + 1):
            source, crs = self.sources[origin[rows[0]]], self.crss[origin[rows[0]]]
            try:
                with source.opened(self.options, self.log) as found:
                    raster, crs = on_the_globe(found, crs and _crs_named(found.crs or crs.srs))
                    for row in rows:
                        time, place = self.times.iloc[row], int(position[row])
                        name = source.origin.name + (f"/{place + 1}" if raster.scenes > 1 else "")
                        yield Scene(name, time, raster.read(place), raster.grid, crs)
            except Unreadable as fault:
                _pass_over(fault, self.log)


def _listed(
    source: Source, files: OpenRasters, options: ReadOptions, log: ReadLog
) -> tuple[Source, Table] | None:
    """The source, and a table of its scenes whose geometry is the raster's middle; or None."""
    try:
        with files.opened(source, options, log) as (raster, source):
            check_rows(source.origin.name, raster.scenes)
            stated = None if folded(options.crs) == PLANAR else raster.crs
            raster, crs = on_the_globe(raster, None if stated is None else _crs_named(stated))
            times, middle = raster.times(), raster.grid(np.array([raster.shape[::-1]]) / 2)
            # With no CRS, it takes a corner to tell that the coordinates are no degrees.
            corners = raster.grid(np.array([(0, 0), raster.shape[::-1]]) - 0.5)
    except Unreadable as fault:
        _pass_over(fault, log)
        return None
    log.choices.setdefault("band", raster.band)
    log.provenance.value_unit = log.provenance.value_unit or raster.units
    log.choices.setdefault("cells", "{1:,} by {0:,}".format(*raster.shape))
    fields = pd.DataFrame(times, np.arange(raster.scenes) + 1)
    places = np.full(raster.scenes, shapely.multipoints(middle if crs else corners))
    table = Table.of(fields, places, crs, origin=source.origin, why_no_crs=raster.why_no_crs)
    return (source, replace(table, time_field=next(iter(fields), None))) if raster.scenes else None


def _by_model_days(rows: Rows, options: ReadOptions, log: ReadLog) -> ReadOptions:
    """The options for a model's calendar, whose scenes are counted in days unless all have dates.

    To squeeze 30 February in among real dates would give false speeds.
    """
    fields = rows.fields
    dates = fields.get(options.time, pd.Series()) if options.time in rows.all_fields else None
    if dates is not None and dates.count() < fields[MODEL_DAY].count():
        fault = "Some scenes of the model have no real date, such as 30 February or its year 1"
        log.note("time", f"{fault}. So times are plain numbers: its days since the year 1 began")
        options = replace(options, time=MODEL_DAY)
    return replace(options, time_format="number") if options.time == MODEL_DAY else options


def _pass_over(fault: Unreadable, log: ReadLog) -> None:
    if not log.skip_unreadable:
        raise fault
    if str(fault) not in map(str, log.notices):
        log.note("unreadable", str(fault))

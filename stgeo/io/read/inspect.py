"""What an input holds and how it would be read, found without measuring anything."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pandas as pd
import shapely

from ...core.notices import Notice
from ...core.runner import Runner
from ...options import ReadOptions
from ..log import ReadLog, Undecided
from ..raster.meaning import describe_values
from ..raster.scenes import Scenes
from ..raster.series import check_options
from ..raster.sources import Source
from ..rows import sample_of
from ..time.columns import could_be_time, time_candidates
from .ids import id_rank
from .inputs import opened_input
from .lines import LineSources, are_plain_tables, drawn_lines, line_rows
from .outlines import Reading, label_rows, read_rows, read_scenes, to_outlines


@dataclass
class Survey:
    """What `stgeo info` shows of an input.

    If the user has yet to choose something, `undecided` is the question, and all that depends on
    the answer is left empty.
    """

    layers: list[str]
    bands: list[str] = field(default_factory=list)
    values: str | None = None  # of rasters: their range, or their classes
    fields: list[str] = field(default_factory=list)
    time_candidates: list[str] = field(default_factory=list)
    id_candidates: list[str] = field(default_factory=list)
    choices: dict[str, str] = field(default_factory=dict)
    noun: str = "outline"  # or "line", if they are open and so are for `rates`
    outlines: int | None = None
    vertices: int | None = None
    # The number of outlines of each object. Outlines that have yet to be tracked are not counted.
    objects: dict[str, int] = field(default_factory=dict)
    times: list[Any] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    undecided: str | None = None


def survey(source: Any, options: ReadOptions, *, track: bool | None = None) -> Survey:
    """Read a path, or a list of them, as far as the options allow."""
    log = ReadLog(skip_unreadable=bool(options.skip_unreadable))
    found = Survey(log.layers, log.bands, choices=log.choices, notices=log.notices)
    try:
        with opened_input(source, options, log, or_tables=True) as (vectors, rasters):
            if rasters:
                table = _of_rasters(rasters, options, track, log, found).outlines
            else:
                table = _of_vectors(vectors, options, track, log, found)
    except Undecided as question:
        found.undecided = str(question)
        return found
    found.outlines = len(table)
    found.vertices = int(shapely.get_num_coordinates(table["geometry"].to_numpy()).sum())
    found.objects = {str(name): int(n) for name, n in table.groupby("object").size().items()}
    found.times = found.times or _distinct(table["time"])
    return found


def _of_vectors(
    source: Any, options: ReadOptions, track: bool | None, log: ReadLog, found: Survey
) -> pd.DataFrame:
    """The outlines that `detect` would read. If there are none, the lines that `rates` would."""
    if are_plain_tables(source):
        rows, _ = line_rows(source, options, list, LineSources(), log)
    else:
        rows = read_rows(source, options, list, log)
    found.fields, found.id_candidates = rows.all_fields, propose_fields(rows.fields).id
    found.time_candidates = [str(values.name) for values in time_candidates(rows.fields)]
    # Among many open lines a few may be closed, as the shores of islets are.
    is_closed = (shapely.get_dimensions(rows.geometry) == 2) | shapely.is_closed(rows.geometry)
    if is_closed.mean() < 0.5:
        found.noun, options = "line", replace(options, id=options.id or False)
        return drawn_lines(rows, False, options, LineSources(), log)
    table = label_rows(rows, options, track, None, log)
    return to_outlines(table, rows, options, track, log).outlines


def _of_rasters(
    rasters: list[Source], options: ReadOptions, track: bool | None, log: ReadLog, found: Survey
) -> Reading:
    check_options(options, None)
    with Scenes.opened(rasters, options, log) as scenes:
        found.time_candidates, found.times = scenes.rows.all_fields, _distinct(scenes.times)
        found.values = describe_values(scenes)
        return read_scenes(scenes, track, Runner())


def _distinct(times: pd.Series) -> list[Any]:
    ordered = times.drop_duplicates().sort_values().tolist()
    return [time.isoformat() if isinstance(time, pd.Timestamp) else time for time in ordered]


class Proposal(NamedTuple):
    """The names of the fields that could be the time and the id, with the likeliest first."""

    time: list[str]
    id: list[str]


def propose_fields(frame: pd.DataFrame) -> Proposal:
    """The fields to offer as time and id. A table's first rows are enough.

    >>> propose_fields(pd.DataFrame({"seen": ["3 May 2024"], "Name": ["A68"], "area": [2.5]}))
    Proposal(time=['seen'], id=['Name'])
    """
    times = [name for name in frame if could_be_time(frame[name])]
    ranks = {name: id_rank(frame[name]) for name in frame if name not in times}
    return Proposal(
        sorted(times, key=lambda name: -len(set(sample_of(frame[name])))),
        sorted((name for name in ranks if ranks[name]), key=lambda name: -ranks[name]),
    )

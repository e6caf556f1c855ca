"""What an input holds and how it would be read, found without measuring anything."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import shapely

from ...errors import StgeoError
from ...notices import Notice
from ...options import ReadOptions
from ..ledger import Ledger, Undecided, listed
from ..time.columns import time_candidates
from .concat import gather
from .discovery import find_files, paths_of
from .fields import propose_fields
from .outlines import read_rows
from .readers import list_layers


@dataclass(frozen=True)
class Survey:
    """`undecided` says what the user has yet to choose; what depends on that is left empty."""

    layers: list[str]
    fields: list[str] = field(default_factory=list)
    time_candidates: list[str] = field(default_factory=list)
    id_candidates: list[str] = field(default_factory=list)
    choices: dict[str, str] = field(default_factory=dict)
    outlines: int | None = None
    vertices: int | None = None
    # Outlines by object; those that tracking has yet to link are not among them.
    objects: dict[str, int] = field(default_factory=dict)
    times: list[Any] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    undecided: str | None = None


def survey(source: Any, options: ReadOptions, *, track: bool | None = None) -> Survey:
    """Read a path, or a list of them, as far as the options allow."""
    ledger = Ledger(skip_unreadable=bool(options.skip_unreadable))
    found = Survey(_layers(source), notices=ledger.notices)
    try:
        rows = gather(source, options, list, ledger)
        found = replace(
            found,
            fields=rows.all_fields,
            time_candidates=[str(values.name) for values in time_candidates(rows.fields)],
            id_candidates=propose_fields(rows.fields).id,
            choices=rows.choices,
        )
        reading = read_rows(rows, options, ledger, track=track)
    except Undecided as question:
        return replace(found, undecided=str(question))
    outlines = reading.outlines
    times = outlines["time"].drop_duplicates().sort_values()
    return replace(
        found,
        choices=reading.choices,
        outlines=len(outlines),
        vertices=int(shapely.get_num_coordinates(outlines.geometry.to_numpy()).sum()),
        objects={str(name): int(n) for name, n in outlines.groupby("object").size().items()},
        times=[time.isoformat() if isinstance(time, pd.Timestamp) else time for time in times],
    )


def _layers(source: Any) -> list[str]:
    """Every layer with geometry, whether or not it would be read."""
    names = []
    with TemporaryDirectory(prefix="stgeo-") as scratch:
        files = find_files(paths_of(source), Path(scratch), Ledger(listed(paths_of(source)), True))
        for file in files:
            with suppress(StgeoError):  # the reading itself says what is wrong with a file
                layers = list(list_layers(file))
                if len(files) > 1:
                    layers = [f"{file.name}/{n}" for n in layers] if layers[1:] else [file.name]
                names += layers
    return names

"""All the layers that make up an input, gathered into one table of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from ...errors import StgeoError, unknown
from ...notices import counted
from ...options import ReadOptions
from ..ledger import Ledger, Undecided, listed
from ..time.filenames import holds_time
from ..write.result_file import own_layers
from .crs import place
from .discovery import File, find_files, paths_of
from .fields import folded, match_field, propose_fields
from .limits import check_bytes, check_rows
from .readers import Picker, Table, from_frame, list_layers, read_head, read_table, size_of

# Stands for the names of files and layers, wherever a field is asked for.
FILE_NAME = "filename"
# Outlines that stgeo has read or tracked before say themselves what their time and id are.
OWN_FIELDS = {"object", "time", "source"}
_FRAME = "the GeoDataFrame"
# Every broken file is named, up to a screenful.
_FAULTS_SHOWN = 20


@dataclass(frozen=True)
class Origin:
    """One layer of the input. `stem` is the part of its name that may hold a date."""

    name: str
    stem: str
    asked: bool = True


@dataclass(frozen=True)
class Rows:
    """The input as it was found. `fields` is indexed by feature id; `origin` indexes `origins`."""

    fields: pd.DataFrame
    geometry: np.ndarray
    origin: np.ndarray
    origins: list[Origin]
    all_fields: list[str]
    crs: CRS | None
    choices: dict[str, str]
    is_stfx: bool

    def take(self, chosen: np.ndarray) -> "Rows":
        if chosen.all():
            return self
        return replace(
            self,
            fields=self.fields[chosen],
            geometry=self.geometry[chosen],
            origin=self.origin[chosen],
        )

    def column(self, name: object, what: str) -> pd.Series:
        """The field that the user calls `name`."""
        field = match_field(name, self.all_fields, what)
        return self.fields.reindex(columns=[field])[field]

    def means_file_name(self, name: object) -> bool:
        return folded(name) == FILE_NAME and FILE_NAME not in map(folded, self.all_fields)

    def by_origin(self, from_names: Sequence[str | None]) -> pd.Series:
        """What each layer's name says, for each of its rows."""
        values = np.array(from_names, dtype=object)[self.origin]
        return pd.Series(values, self.fields.index, name=FILE_NAME)


def gather(source: Any, options: ReadOptions, pick: Picker, ledger: Ledger) -> Rows:
    """Read every layer of `source`, and of each the columns that `pick` wants."""
    causes: dict[str, str] = {}
    if isinstance(source, gpd.GeoDataFrame):
        ledger.input, choices = "GeoDataFrame", {}
        tables = {Origin(_FRAME, ""): from_frame(source, pick)}
        check_rows(_FRAME, len(source))
    else:
        paths = paths_of(source)
        ledger.input, ledger.paths = listed(paths, most=2), tuple(map(str, paths))
        with TemporaryDirectory(prefix="stgeo-") as scratch:
            files = find_files(paths, Path(scratch), ledger)
            tables, layers = _read_files(files, options, pick, ledger)
            causes = {file.name: _why_no_crs(file) for file in files if file.suffix == ".shp"}
        choices = {"layer": listed(layers)} if layers else {}
    tables = _with_outlines(tables, ledger)
    _refuse_tracked_beside_input(tables, ledger)
    placed = place({o.name: table for o, table in tables.items()}, causes, options.crs, ledger)
    several = f" ({counted(len(tables), 'layer')})" * (len(tables) > 1)
    spelling = {folded(f): f for table in reversed(tables.values()) for f in table.all_fields}
    rows = Rows(
        fields=_stacked(tables, spelling),
        geometry=np.concatenate(placed.geometries),
        origin=np.repeat(np.arange(len(tables)), [len(each) for each in placed.geometries]),
        origins=list(tables),
        all_fields=list(spelling.values() if several else next(iter(tables.values())).all_fields),
        crs=placed.crs,
        choices={"input": ledger.input + several, **choices, "crs": placed.words},
        is_stfx=not several and next(iter(tables.values())).planar,
    )
    drawn = _is_drawn(rows.geometry)
    ledger.note_rows("empty", "Skipped {rows} with no readable geometry", rows.fields.index[~drawn])
    return rows.take(drawn)


def _read_files(
    files: list[File], options: ReadOptions, pick: Picker, ledger: Ledger
) -> tuple[dict[Origin, Table], list[str]]:
    """The tables, and the names of those that were chosen among several in a file."""
    check_bytes(ledger.input, sum(size_of(file.path) for file in files if file.path.exists()))
    tables, picked, offered, faults = {}, [], {}, {}
    for file in files:
        try:
            layers = offered[file] = list_layers(file)
        except StgeoError as error:
            faults[file.name] = error
            continue
        chosen = _choose_layers(file, layers, options)
        picked += chosen if len(layers) > 1 else []
        for layer in chosen:
            stem = file.name.removesuffix(file.path.suffix)
            origin = Origin(file.name, stem, file.asked)
            if len(chosen) > 1 or (holds_time(layer) and not holds_time(stem)):
                origin = Origin(f"{file.name}/{layer}", f"{stem}/{layer}", file.asked)
            try:
                tables[origin] = read_table(file, layer if len(layers) > 1 else None, pick)
            except StgeoError as error:
                faults[origin.name] = error
    _report(faults, bool(tables), ledger)
    if not tables and options.layer is not None:
        raise unknown("layer", options.layer, {name for each in offered.values() for name in each})
    if not tables:
        raise ledger.refusal(
            "there is no layer of outlines, other than results of stgeo's",
            (),
            "Name one with --layer.",
        )
    check_rows(ledger.input, sum(len(table.geometry) for table in tables.values()))
    return tables, list(dict.fromkeys(picked))


def _choose_layers(file: File, layers: dict[str, str], options: ReadOptions) -> list[str]:
    if options.layer is not None:
        wanted = str(options.layer)
        patterns = [folded(pattern) for pattern in wanted.split(",")]
        named = [name for name in layers if folded(name) == folded(wanted)]
        return named or [n for n in layers if any(fnmatchcase(folded(n), p) for p in patterns)]
    own = own_layers(file.path)
    names = [name for name in layers if name not in own]
    if len(names) < 2:
        return names
    names = [
        name for name in names if not layers[name].startswith(("Point", "MultiPoint"))
    ] or names
    dated = [name for name in names if holds_time(name)]
    timed = [name for name in names if name not in dated and _has_time(file, name, options)]
    fitting = dated + timed or names
    fitting = [name for name in fitting if "Line" not in layers[name]] or fitting
    if len(fitting) == 1 or set(fitting) <= set(dated):
        return fitting
    raise Undecided(
        f"{file.name} has several layers that could be the input: {listed(fitting, most=30)}. "
        "Choose with --layer, which also takes 'a,b' or a pattern such as 'ice_*'."
    )


def _has_time(file: File, layer: str, options: ReadOptions) -> bool:
    head = read_head(file, layer)
    if isinstance(options.time, str) and "," not in options.time:
        return folded(options.time) in map(folded, head)
    return bool(propose_fields(head).time)


def _report(faults: dict[str, StgeoError], others: bool, ledger: Ledger) -> None:
    lines = [f"{name}: {error}" for name, error in faults.items()]
    if ledger.skip_unreadable and others:
        for line in lines:
            ledger.note("unreadable", f"Skipped {line}")
    elif len(lines) == 1 and not others:
        raise StgeoError(f"Cannot read {lines[0]}.")
    elif lines:
        shown = "".join(f"\n  {line}" for line in lines[:_FAULTS_SHOWN])
        remedy = "Mend or remove them" + ", or go on without them with --skip-unreadable" * others
        raise StgeoError(
            f"Cannot read {counted(len(lines), 'file')} of {ledger.input}:{shown}\n{remedy}."
        )


def _refuse_tracked_beside_input(tables: dict[Origin, Table], ledger: Ledger) -> None:
    tracked = [o.name for o, table in tables.items() if set(table.all_fields) >= OWN_FIELDS]
    if 0 < len(tracked) < len(tables):
        raise Undecided(
            f"{ledger.input} holds outlines that stgeo tracked ({listed(tracked)}) beside others, "
            "so each might count twice. Name the one or the other."
        )


def _why_no_crs(shapefile: File) -> str:
    return (
        "the .prj file cannot be read" if shapefile.sidecar(".prj") else "the .prj file is missing"
    )


def _with_outlines(tables: dict[Origin, Table], ledger: Ledger) -> dict[Origin, Table]:
    """Leaves out layers that merely lie beside the outlines: sites, roads, empty files."""
    wanted = {
        origin: table
        for origin, table in tables.items()
        if len(tables) == 1 or _encloses(table.geometry)
    }
    if not any(_is_drawn(table.geometry).any() for table in tables.values()):
        raise ledger.refusal(
            "no row has a readable geometry", (), "Give a layer that holds outlines."
        )
    if wanted and len(wanted) < len(tables):
        ignored = [origin.name for origin in tables if origin not in wanted]
        ledger.note("ignored", f"No outlines in {listed(ignored, most=_FAULTS_SHOWN)}")
    return wanted or tables


def _is_drawn(geometry: np.ndarray) -> np.ndarray:
    return shapely.is_geometry(geometry) & ~shapely.is_empty(geometry)


def _encloses(geometry: np.ndarray) -> bool:
    dimensions = shapely.get_dimensions(geometry)
    return bool((dimensions == 2).any() or shapely.is_closed(geometry[dimensions == 1]).any())


def _stacked(tables: dict[Origin, Table], spelling: dict[str, str]) -> pd.DataFrame:
    """The fields of all tables, matched by name whatever its case."""
    frames = []
    for origin, table in tables.items():
        features = pd.Index(table.fields.index.to_flat_index().astype(str))
        if len(tables) == 1:
            return table.fields.set_axis(features)
        fields = table.fields.rename(columns=lambda name: spelling[folded(name)])
        fields = fields.loc[:, ~fields.columns.duplicated()].dropna(axis="columns", how="all")
        frames.append(fields.set_axis(f"{origin.name}:" + features))
    return pd.concat(frames)

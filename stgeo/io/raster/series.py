"""From dated scenes to a row for each outline, and the ground that was in view at each time."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from ...config.units import Units
from ...core.notices import counted, counting
from ...core.runner import Runner
from ...errors import StgeoError, unknown
from ...geometry.cells import SPECK_CELLS
from ...geometry.cuts import across_gaps, across_seams, round_the_globe, shores, united
from ...geometry.field_values import united_values
from ...geometry.tracing import trace_mask
from ...options import ReadOptions
from ..log import NothingLeft, ReadLog
from ..provenance import Provenance
from ..read.ids import ONLY_OBJECT
from ..read.limits import MAX_TOTAL_VERTICES
from ..rows import folded, split_names
from .cell_values import values_within, without_idle_values
from .meaning import Meaning, describe_values
from .passes import check_one_product, pass_times
from .placing import cell_areas, check_no_belt, is_mirrored, on_map, poles_of_globe
from .raster import VALUE, Grid
from .scenes import Scene, Scenes

LABEL = "label"

Columns = dict[str, np.ndarray]


class Blank(NothingLeft):
    """The scenes hold no outline, which to an earlier result is news."""

    views: gpd.GeoDataFrame


class Traced(NamedTuple):
    """`table` has object, time, source, cell, clipped, subcell, [label], [val_*] and geometry."""

    table: pd.DataFrame
    views: gpd.GeoDataFrame


def check_options(options: ReadOptions, accuracy_field: str | None) -> None:
    for name in ("layer", "where", "encoding"):
        if getattr(options, name) is not None:
            raise StgeoError(f"{name} is for outlines. Of rasters, choose with band and inside.")
    if options.labels and options.inside is not None:
        raise StgeoError("With labels, each value but 0 is an outline. Leave out inside or labels.")
    fields = [LABEL] if options.labels else []
    for what, given in {"id": options.id, "keep": options.keep, "accuracy": accuracy_field}.items():
        if wrong := [name for name in split_names(given) if folded(name) not in fields]:
            raise unknown(f"field of rasters, for {what}:", wrong[0], fields)


def trace_scenes(
    scenes: Scenes,
    track: bool | None,
    runner: Runner,
    as_lines: bool = False,
    earlier: Provenance | None = None,
) -> Traced:
    """`as_lines` gives each outline's boundary without its cuts, with the inside on the left."""
    options, log, crs = scenes.options, scenes.log, scenes.rows.crs
    least = Units(crs is not None, False).area(options.min_area or 0, "min_area")
    tracer = _Tracer(options, Meaning(scenes, earlier), crs, least, as_lines)
    tables, vertices = [], 0
    views: list[tuple[object, str, shapely.Geometry]] = []
    tracer.meaning.decide()
    for scene in scenes.read():
        columns, view = tracer.traced(scene)
        tables.append(columns | {"scene": np.full(len(columns["source"]), len(views))})
        views.append((scene.time, scene.name, view))
        del scene
        vertices += int(shapely.get_num_coordinates(columns["geometry"]).sum())
        if vertices > MAX_TOTAL_VERTICES:
            raise log.refusal("the outlines are too many to hold", (), "Raise --min-area.")
        runner.report(len(views) / len(scenes), "Tracing")
    tracer.note(log)
    log.provenance.outlines_lows = [sign[0] for sign, _ in tracer.meaning.inside.bounds] == ["<"]
    shown = pd.DataFrame(views, columns=["time", "name", "geometry"])
    shown = shown.astype({"time": getattr(scenes.times.dtype, "numpy_dtype", scenes.times.dtype)})
    names = shown.pop("name")
    shown["time"] = pass_times(shown["time"], shown["geometry"].to_numpy())
    if not (tables := [each for each in tables if len(each["source"])]):
        fault = f"no outline was found. The values are {describe_values(scenes)}"
        blank = Blank(f"{log.input}: {fault}. Change --inside or --min-area.")
        blank.views = gpd.GeoDataFrame(shown, crs=crs)
        raise blank

    table = pd.DataFrame({name: np.hstack([each[name] for each in tables]) for name in tables[0]})
    table.insert(0, "time", shown["time"].array[table["scene"]])
    table = without_idle_values(table, log.provenance, earlier)
    if not as_lines:
        check_one_product(table, shown.assign(name=names), log)
        table, shown = _mosaicked(table, shown)
        message = "Marked {count} as clipped, by no data or the image's edge"
        log.notices += counting("clipped", message, "outline", table["source"][table["clipped"]])
    table.insert(0, "object", _objects(table, len(shown), options, track, log))
    return Traced(table.drop(columns="scene"), gpd.GeoDataFrame(shown, crs=crs))


class _View(NamedTuple):
    hidden: tuple[tuple[int, ...], bytes]  # the shape of a scene, and which cells have no data
    grid: Grid
    in_cells: shapely.Geometry
    on_map: shapely.Geometry


@dataclass
class _Tracer:
    """Turns one scene after another into rows, and counts what it drops and doubts."""

    options: ReadOptions
    meaning: Meaning
    crs: CRS | None
    least_area: float
    as_lines: bool
    dropped: Counter[str] = field(default_factory=Counter)
    specks: int = 0
    last_view: _View | None = None

    def traced(self, scene: Scene) -> tuple[Columns, shapely.Geometry]:
        """The scene's outlines, and the ground that it shows."""
        rings, inside, hidden, is_field, labels = self.meaning.traced(scene)
        if self.least_area:
            rings, *dropped = rings.from_size(self.least_area, partial(cell_areas, scene))
            self.dropped += Counter(dict(zip(("patch", "hole"), dropped, strict=True)))
        view, mapped_view = self._view_of(scene, hidden)

        patches, clipped = rings.polygons(), rings.clipped
        self.specks += int(np.sum((shapely.area(patches) < SPECK_CELLS) & ~clipped))
        is_by_patch = labels is None and self.options.id is not False
        group = across_gaps(patches, clipped, view) if is_by_patch else np.arange(len(patches))
        if (poles := poles_of_globe(scene)) is not None:
            check_no_belt(scene, patches)
            group, clipped = round_the_globe(patches, group, view, _frame(hidden), poles)
        group = group if is_by_patch else rings.rows[rings.is_shell]
        distinct, outline = np.unique(group, return_inverse=True)
        outlines = united(patches, outline)

        names = np.arange(len(outlines)) + 1 if labels is None else labels[distinct]
        middles = shapely.bounds(outlines).reshape(-1, 2, 2).mean(axis=1)
        shapes = shores(outlines, view, is_mirrored(scene)) if self.as_lines else outlines
        table = {
            "source": np.array([f"{scene.name}:{name}" for name in names], object),
            "cell": np.sqrt(cell_areas(scene, middles)),
            "clipped": np.bincount(outline, clipped, len(outlines)) > 0,
            "subcell": np.full(len(outlines), is_field),
            **({} if labels is None else {LABEL: names}),
            **self._values(scene, outlines, inside),
            "geometry": on_map(scene, shapes, self.crs),
        }
        is_drawn = shapely.is_geometry(shapes)
        return {name: column[is_drawn] for name, column in table.items()}, mapped_view

    def _view_of(self, scene: Scene, hidden: np.ndarray) -> tuple[shapely.Geometry, ...]:
        """The ground that a scene shows, in cells and on the map.

        Most scenes hide what the last one did, such as the land, which is then not traced again.
        """
        last, key = self.last_view, (hidden.shape, np.packbits(hidden).tobytes())
        if last and last.hidden == key:
            view = last.in_cells
        elif hidden.any():
            view = shapely.MultiPolygon(list(trace_mask(~hidden, hidden).polygons()))
        else:
            view = _frame(hidden)
        if not last or view is not last.in_cells or scene.grid is not last.grid:
            last = _View(key, scene.grid, view, on_map(scene, np.array([view]), self.crs)[0])
        self.last_view = last
        return view, last.on_map

    def _values(self, scene: Scene, outlines: np.ndarray, inside: np.ndarray) -> Columns:
        """Only a level outlines a field. Classes, labels and times have no mean to give."""
        bounds, options = self.meaning.inside.bounds, self.options
        if not bounds or options.labels or options.time == VALUE or self.as_lines:
            return {}
        return values_within(outlines, scene.cells.values, inside, partial(cell_areas, scene))

    def note(self, log: ReadLog) -> None:
        if self.dropped:
            patches, holes = self.dropped["patch"], self.dropped["hole"]
            told = [f"{patches:,} patch{'es' * (patches != 1)}"] if patches else []
            what = " and ".join(told + ([counted(holes, "hole")] if holes else []))
            log.note("min_area", f"Dropped {what} smaller than {self.options.min_area}")
        if self.specks and not self.least_area:
            fault = f"Kept {counted(self.specks, 'speck')} of at most {int(SPECK_CELLS)} cells"
            log.note(
                "specks", f"{fault}, which give no events. To save time, drop them with --min-area"
            )


def _frame(cells: np.ndarray) -> shapely.Polygon:
    return shapely.box(-0.5, -0.5, *np.subtract(cells.shape[::-1], 0.5))


def _mosaicked(table: pd.DataFrame, views: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """With the scenes of one time as one, and the outlines that cross their seams joined."""
    is_tile = views["time"].duplicated(keep=False)
    tables, wholes = [table[~is_tile.to_numpy()[table["scene"]]]], [views[~is_tile]]
    by_time = dict(iter(table[is_tile.to_numpy()[table["scene"]]].groupby("time")))
    for time, tiles in views[is_tile].groupby("time"):
        rows = by_time.get(time, table[:0])
        parts = rows["geometry"].to_numpy(), rows["scene"].to_numpy(), rows["clipped"].to_numpy()
        first, outlines, clipped, view = across_seams(*parts, tiles["geometry"].to_numpy())
        values = united_values(rows, outlines)
        tables.append(rows.iloc[first].assign(geometry=outlines, clipped=clipped, **values))
        wholes.append(tiles[:1].assign(geometry=[view]))
    table = pd.concat([each for each in tables if len(each)], ignore_index=True)
    return table, pd.concat(wholes).sort_values("time", ignore_index=True)


def _objects(
    table: pd.DataFrame, dates: int, options: ReadOptions, track: bool | None, log: ReadLog
) -> pd.Series | int | None:
    """With no id, only an outline that is alone and whole at every date needs no tracking."""
    is_alone = len(table) == dates and table["time"].is_unique and not table["clipped"].any()
    if options.id and not track:
        log.note_id(LABEL)
        return table[LABEL]
    if not track and (options.id is False or is_alone):
        log.note_id(None)
        return ONLY_OBJECT
    if track is not False:
        log.choices["id"] = "by tracking"
    return None

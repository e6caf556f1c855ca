"""From dated scenes to a row for each outline, and the ground that was in view at each time."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import Transformer

from ...errors import StgeoError, unknown
from ...geometry.cells import SPECK_CELLS
from ...geometry.cuts import across_gaps, across_seams, round_the_globe, shores, united
from ...geometry.tracing import Rings, trace_field, trace_labels, trace_mask
from ...notices import counted, counting, listed
from ...options import ReadOptions
from ...runner import Runner
from ...units import Units
from ..log import NothingLeft, ReadLog, Undecided
from ..read.ids import ALL_ONE, ONLY_OBJECT
from ..read.limits import MAX_TOTAL_VERTICES
from ..rows import folded, split_names
from .inside import Inside, few_values
from .raster import Cells
from .scenes import Scene, Scenes

LABEL = "label"
# The range of a long series is told from so many of its scenes, and its classes up to so many.
SURVEYED_SCENES, LISTED_VALUES = 50, 12
# In cells: no side is longer, so that it bends with the grid when it is projected.
LONGEST_SIDE = 32
# A scene whose rows cross a boundary more often than this is noise, and would fill the memory.
MAX_CROSSINGS = 20_000_000
# Labels up to this can serve as places in a list.
_SMALL_LABEL = 2**20
_EARTH_CENTRED = "+proj=geocent +ellps=WGS84"


class Blank(NothingLeft):
    """The scenes hold no outline, which to an earlier result is news."""

    views: gpd.GeoDataFrame


class Traced(NamedTuple):
    """`table` has object, time, source, cell, clipped, subcell, [label] and geometry."""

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
    scenes: Scenes, track: bool | None, runner: Runner, as_lines: bool = False
) -> Traced:
    """`as_lines` gives each outline's boundary without its cuts, with the inside on the left."""
    options, log, crs = scenes.options, scenes.log, scenes.rows.crs
    least = Units(crs is not None, False).area(options.min_area or 0, "min_area")
    tracer, tables, vertices = _Tracer(scenes, least, as_lines), [], 0
    views: list[tuple[object, shapely.Geometry]] = []
    if not options.labels:
        log.choices["inside"] = str(options.inside or f"all but {tracer.inside.classes[0]:g}")
    for scene in scenes.read():
        table, view = tracer.traced(scene)
        tables.append(table.assign(scene=len(views)))
        views.append((scene.time, view))
        del scene
        vertices += int(shapely.get_num_coordinates(table["geometry"].to_numpy()).sum())
        if vertices > MAX_TOTAL_VERTICES:
            raise log.refusal("the outlines are too many to hold", (), "Raise --min-area.")
        runner.report(len(views) / len(scenes), "Tracing")
    tracer.note(log)
    shown = pd.DataFrame(views, columns=["time", "geometry"])
    shown = shown.astype({"time": getattr(scenes.times.dtype, "numpy_dtype", scenes.times.dtype)})
    if not any(map(len, tables)):
        fault = f"no outline was found. The values are {describe_values(scenes)}"
        blank = Blank(f"{log.input}: {fault}. Change --inside or --min-area.")
        blank.views = gpd.GeoDataFrame(shown, crs=crs)
        raise blank

    table = pd.concat([each for each in tables if len(each)], ignore_index=True)
    table.insert(0, "time", shown["time"].array[table["scene"]])
    table, shown = (table, shown) if as_lines else _mosaicked(table, shown)
    if not as_lines:
        message = "Marked {count} as clipped, by no data or the image's edge"
        log.notices += counting("clipped", message, "outline", table["source"][table["clipped"]])
    table.insert(0, "object", _objects(table, len(shown), options, track, log))
    return Traced(table.drop(columns="scene"), gpd.GeoDataFrame(shown, crs=crs))


def describe_values(scenes: Scenes) -> str:
    """Such as "0, 1, 2" or "from 0 to 41.5"."""
    stride, ends = -(-len(scenes) // SURVEYED_SCENES), []
    values: set[float] = set()
    for seen in (scene.cells.seen for scene in scenes.read(stride)):
        ends += [seen.min(), seen.max()] if seen.size else []
        if len(values) <= LISTED_VALUES:
            values.update(pd.unique(seen.ravel())[: LISTED_VALUES + 1].tolist())
    text = ", ".join(f"{value:g}" for value in sorted(values)) or "all missing"
    text = text if len(values) <= LISTED_VALUES else f"from {min(ends):g} to {max(ends):g}"
    return text + f", in one scene of every {stride}" * (stride > 1)


@dataclass
class _Tracer:
    scenes: Scenes
    least_area: float
    as_lines: bool
    dropped: Counter[str] = field(default_factory=Counter)
    specks: int = 0
    backgrounds: list[str] = field(default_factory=list)  # scenes in which no data is outside
    projections: dict[tuple[str, str], Transformer] = field(default_factory=dict)

    @cached_property
    def inside(self) -> Inside:
        """Of a mask, all but its lower value. That is 0 if no scene shows two."""
        if self.scenes.options.inside is not None:
            return Inside.of(self.scenes.options.inside)
        for values in (few_values(scene.cells) for scene in self.scenes.read()):
            if values is None:
                raise self._question()
            if len(values) == 2:
                return Inside(classes=(values[0],), is_opposite=True)
        return Inside(classes=(0,), is_opposite=True)

    def traced(self, scene: Scene) -> tuple[pd.DataFrame, shapely.Geometry]:
        """The scene's outlines, and the ground that it shows."""
        options = self.scenes.options
        rings, hidden, labels, is_field = self._rings(scene)
        if self.least_area:
            rings, *dropped = rings.from_size(self.least_area, partial(self._cell_areas, scene))
            self.dropped += Counter(dict(zip(("patch", "hole"), dropped, strict=True)))
        view = frame = shapely.box(-0.5, -0.5, *np.subtract(hidden.shape[::-1], 0.5))
        patches, clipped, group = rings.polygons(), rings.clipped, rings.label[rings.is_shell]
        if hidden.any():
            view = shapely.MultiPolygon(list(trace_mask(~hidden, hidden).polygons()))
        is_by_patch = not options.labels and options.id is not False
        apart = across_gaps(patches, clipped, view) if is_by_patch else np.arange(len(patches))
        if (poles := _poles_of_globe(scene)) is not None:
            _check_no_belt(scene, patches)
            apart, clipped = round_the_globe(patches, apart, view, frame, poles)
        group = apart if is_by_patch else group
        self.specks += int(np.sum((shapely.area(patches) < SPECK_CELLS) & ~clipped))
        distinct, outline = np.unique(group, return_inverse=True)
        outlines = united(patches, outline)
        names = np.arange(len(outlines)) + 1 if labels is None else labels[distinct]
        middles = shapely.bounds(outlines).reshape(-1, 2, 2).mean(axis=1)
        if self.as_lines:
            origin, right, below = scene.grid(np.array([(0, 0), (1, 0), (0, 1)]))
            outlines = shores(outlines, view, np.linalg.det([right - origin, below - origin]) < 0)
        table = {
            "source": [f"{scene.name}:{name}" for name in names],
            "cell": np.sqrt(self._cell_areas(scene, middles)),
            "clipped": np.bincount(outline, clipped, len(outlines)) > 0,
            "subcell": is_field,
            **({} if labels is None else {LABEL: names}),
            "geometry": self._on_map(scene, outlines),
        }
        drawn = shapely.is_geometry(outlines)
        return pd.DataFrame(table)[drawn], self._on_map(scene, np.array([view]))[0]

    def note(self, log: ReadLog) -> None:
        if self.dropped:
            patches, holes = self.dropped["patch"], self.dropped["hole"]
            what = f"{patches:,} patch{'es' * (patches != 1)} and {counted(holes, 'hole')}"
            log.note("min_area", f"Dropped {what} smaller than {self.scenes.options.min_area}")
        if self.specks and not self.least_area:
            fault = f"Kept {counted(self.specks, 'speck')} of at most {int(SPECK_CELLS)} cells"
            log.note("specks", f"{fault}. If they are noise, drop them with --min-area")
        if self.backgrounds:
            names = listed(self.backgrounds, most=3)
            log.note("no_data", f"No data was read as outside, since nothing else is, in {names}")

    def _rings(self, scene: Scene) -> tuple[Rings, np.ndarray, np.ndarray | None, bool]:
        """With what is hidden, what the rings' labels stand for, and whether it is a field."""
        cells, options = scene.cells, self.scenes.options
        if options.labels:
            codes, labels = _coded(cells, scene.name)
            return trace_labels(codes, hidden := self._hidden(scene, codes)), hidden, labels, False
        values = few_values(cells) if self.inside.bounds or options.inside is None else []
        if options.inside is None and (values is None or len({*values, *self.inside.classes}) > 2):
            raise self._question()
        if values is None:
            depth = self.inside.depth(cells.values)
            hidden = self._hidden(scene, inside := (depth > 0) & ~cells.hidden)
            if hidden is cells.hidden:
                return trace_field(depth, hidden), hidden, None, True
        else:
            hidden = self._hidden(scene, inside := self.inside.mask(cells))
        return trace_mask(inside, hidden), hidden, None, False

    def _hidden(self, scene: Scene, inside: np.ndarray) -> np.ndarray:
        """Many masks have no data for their background. It then hides nothing."""
        if np.count_nonzero(inside[:, 1:] != inside[:, :-1]) > MAX_CROSSINGS:
            raise StgeoError(f"{scene.name} is mostly speckle. Smooth it, or change --inside.")
        hidden, count = scene.cells.hidden, np.count_nonzero(inside)
        if 0 < count == hidden.size - np.count_nonzero(hidden) < hidden.size:
            self.backgrounds.append(scene.name)
            return np.zeros_like(hidden)
        return hidden

    def _question(self) -> Undecided:
        return Undecided(
            f"{self.scenes.log.input} is no mask: its values are {describe_values(self.scenes)}. "
            "Say what is inside with --inside, as a level such as '>20' or classes such as '3,4'. "
            "If each value is an outline, give --labels."
        )

    def _cell_areas(self, scene: Scene, cells: np.ndarray) -> np.ndarray:
        """On the ground, at these places."""
        steps = np.array([(0, 0), (0.5, 0), (0, 0.5)])[:, None]
        xy = scene.grid((cells + steps).reshape(-1, 2))
        if scene.crs is None or scene.crs.geodetic_crs is None:
            unit = 1 if scene.crs is None else scene.crs.axis_info[0].unit_conversion_factor
            space = np.pad(xy * unit, ((0, 0), (0, 1)))
        else:
            space = self._projected(xy, scene.crs.srs, _EARTH_CENTRED, 3)
        here, right, below = space.reshape(3, -1, 3)
        return 4 * np.linalg.norm(np.cross(right - here, below - here), axis=1)

    def _on_map(self, scene: Scene, shapes: np.ndarray) -> np.ndarray:
        common = self.scenes.rows.crs
        shapes = shapely.transform(shapely.segmentize(shapes, LONGEST_SIDE), scene.grid)
        if scene.crs is None or common is None or scene.crs.srs == common.srs:
            return shapes
        return shapely.transform(shapes, lambda xy: self._projected(xy, scene.crs.srs, common.srs))

    def _projected(self, xy: np.ndarray, source: str, target: str, axes: int = 2) -> np.ndarray:
        if (source, target) not in self.projections:
            self.projections[source, target] = Transformer.from_crs(source, target, always_xy=True)
        columns = np.pad(xy, ((0, 0), (0, axes - 2))).T.copy()
        return np.column_stack(self.projections[source, target].transform(*columns))


def _poles_of_globe(scene: Scene) -> np.ndarray | None:
    """Whether its first and last rows end at poles, if the scene goes right round the globe."""
    if scene.crs is None or not scene.crs.is_geographic:
        return None
    corners = scene.grid(np.array([(0, 0), scene.cells.hidden.shape[::-1]]) - 0.5)
    is_round = np.isclose(np.ptp(corners[:, 0]), 360, rtol=0, atol=1e-3)
    return np.isclose(np.abs(corners[:, 1]), 90) if is_round else None


def _check_no_belt(scene: Scene, patches: np.ndarray) -> None:
    """What holds places on opposite sides of the Earth can be laid in no plane."""
    west, south, east, north = shapely.bounds(shapely.transform(patches, scene.grid)).T
    if ((east - west > 359) & (south < 0) & (north > 0)).any():
        fault = "has an outline that goes right round the globe, on both sides of the equator"
        raise StgeoError(f"{scene.name} {fault}. Crop it to a region, or change --inside.")


def _coded(cells: Cells, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Labels as small whole numbers, with 0 for none, and the label that each stands for."""
    values = np.where(cells.hidden, 0, cells.values) if cells.hidden.any() else cells.values
    if values.dtype.kind != "f" and values.min() >= 0 and values.max() < _SMALL_LABEL:
        return values.astype(np.int32), np.arange(int(values.max()) + 1)
    is_labelled, codes = values > 0, np.zeros(values.shape, np.int32)
    labels, places = np.unique(values[is_labelled], return_inverse=True)
    if (labels % 1).any():
        fraction = labels[labels % 1 > 0][0]
        raise StgeoError(
            f"{name} holds {fraction:g}, which is no label. For a field, use --inside."
        )
    codes[is_labelled] = places + 1
    return codes, np.append(0, labels.astype(np.int64))


def _mosaicked(table: pd.DataFrame, views: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """With the scenes of one time as one, and the outlines that cross their seams joined."""
    is_tile = views["time"].duplicated(keep=False)
    tables, wholes = [table[~is_tile.to_numpy()[table["scene"]]]], [views[~is_tile]]
    by_time = dict(iter(table[is_tile.to_numpy()[table["scene"]]].groupby("time")))
    for time, tiles in views[is_tile].groupby("time"):
        rows = by_time.get(time, table[:0])
        parts = rows["geometry"].to_numpy(), rows["scene"].to_numpy(), rows["clipped"].to_numpy()
        first, outlines, clipped, view = across_seams(*parts, tiles["geometry"].to_numpy())
        tables.append(rows.iloc[first].assign(geometry=outlines, clipped=clipped))
        wholes.append(tiles[:1].assign(geometry=[view]))
    table = pd.concat([each for each in tables if len(each)], ignore_index=True)
    return table, pd.concat(wholes).sort_values("time", ignore_index=True)


def _objects(
    table: pd.DataFrame, dates: int, options: ReadOptions, track: bool | None, log: ReadLog
) -> pd.Series | int | None:
    """With no id, only an outline that is alone and whole at every date needs no tracking."""
    is_alone = len(table) == dates and table["time"].is_unique and not table["clipped"].any()
    if options.id and not track:
        log.choices["id"] = LABEL
        return table[LABEL]
    if not track and (options.id is False or is_alone):
        log.choices["id"] = ALL_ONE
        return ONLY_OBJECT
    if track is not False:
        log.choices["id"] = "by tracking"
    return None

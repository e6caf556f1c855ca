"""Where objects are expected to be, and how large.

An object's centroid and its radius are two series, which `series/forecast.py` carries forward.
Its last outline is moved to the one, and grown or shrunk evenly to the other.
"""

from dataclasses import dataclass
from typing import Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..analysis.object_outcome import ObjectOutcome
from ..config.kinds import TRAVELLING
from ..core.groups import bounds, changes
from ..core.timestamps import ticks_of, times_of
from ..geometry.local import Local, Rigid
from ..geometry.plane import centroids
from ..geometry.projection import Ground
from ..geometry.repair import valid
from ..series.forecast import Backtest, Histories
from .contacts import swept
from .horizon import DRAWN_STAGES, Horizon, NoForecast

# Objects of no stated kind are waning, as glaciers do, if they shrink in over this share of steps.
WANING = 0.5
# An object that is expected to shrink away is drawn at this share of its radius.
LEAST_RADIUS = 0.1
# Newton's steps to the width by which an outline is grown to its expected area.
NEWTON_STEPS = 3


def still_there(result: ObjectOutcome) -> np.ndarray:
    """The last rows of the objects that have not ended, and are still shown at the latest date."""
    outlines, events, views = result.outlines, result.events, result.overview.views
    last = outlines.iloc[bounds(changes(outlines["object"].array))[1]]
    now = max(each["time"].max() for each in (outlines, views) if each is not None)
    ended = events[events["rule"] == "lineage"].merge(last[["object", "time"]])
    gone = ended["object"][ended["t_end"] > ended["time"]]
    return last.index[(last["t_end"] > now) & ~last["object"].isin(gone)].to_numpy()


def histories_of(result: ObjectOutcome) -> tuple[np.ndarray, Histories, Histories]:
    """The rows of the outlines that are not suspect, and the series of their centroids and radii.

    A centroid is in metres east and north of its object's last.
    """
    outlines, ground = result.analysis.measured, result.ground
    rows = np.flatnonzero(~outlines["suspect"])
    outlines = outlines.iloc[rows]
    flat, origins = ground.in_own_planes(outlines.geometry.to_numpy())
    points, opens = ground.lift(shapely.centroid(flat), origins), changes(outlines["object"].array)
    number, last = np.cumsum(opens) - 1, bounds(opens)[1]
    place = centroids(Local.of(points[last], ground)[number].of_others(points, ground))
    radius, time = np.sqrt(outlines["area"].to_numpy() / np.pi), ticks_of(outlines["time"])
    of_place, of_radius = (
        Histories(number, time, each, origins, number) for each in (place, radius)
    )
    return rows, of_place, of_radius


@dataclass(frozen=True)
class Outlook:
    """An entry for each object that is still there."""

    rows: np.ndarray  # of its last outline that is not suspect
    ticks: np.ndarray  # of that outline
    local: Local
    shift: np.ndarray  # over the whole horizon, in metres east and north
    swelling: np.ndarray  # how far its edge moves outward
    error: np.ndarray  # (objects, DRAWN_STAGES)
    horizon: Horizon
    ground: Ground
    backtest: Backtest  # of the centroid

    @classmethod
    def of(cls, result: ObjectOutcome, horizon: Horizon) -> Self:
        _refuse_what_spreads(result)
        rows, *histories = histories_of(result)
        place, radius = map(horizon.forecast, histories)
        outlines, last = result.analysis.measured, rows[place.last]
        there = outlines["object"].iloc[still_there(result)]
        is_there = outlines["object"].iloc[last].isin(there).to_numpy()
        if not is_there.any():
            raise NoForecast("No forecast: no object is still there at the latest date.")
        outlines = outlines.iloc[last[is_there]]
        local = Local.of(outlines.geometry.to_numpy(), result.ground)
        growth = 1 + (radius.change / histories[1].value[radius.last])[is_there]
        area = shapely.area(local.shapes) * np.maximum(growth, LEAST_RADIUS) ** 2
        return cls(
            rows=last[is_there],
            ticks=ticks_of(outlines["time"]),
            local=local,
            shift=place.change[is_there],
            swelling=_swelling(valid(local.shapes), area),
            error=place.error[is_there],
            horizon=horizon,
            ground=result.ground,
            backtest=place.backtest,
        )

    @property
    def north_turn(self) -> np.ndarray:
        """The angle in radians by which each object's straight way bends on a map."""
        end = self.local.centroid + self.shift / self.local.north
        return np.abs(
            np.angle(self.ground.to_true_north(end, self.local.origins) / self.local.north)
        )

    def ticks_at(self, share: float) -> np.ndarray:
        return self.horizon.after(self.ticks, share)

    def drawn(self, objects: np.ndarray, share: np.ndarray) -> np.ndarray:
        """These of the objects on the map, each when its `share` of the horizon has passed."""
        return self.local[objects].lift(self._flat(objects, share), self.ground)

    def layers(self, result: ObjectOutcome) -> dict[str, gpd.GeoDataFrame]:
        """`forecast`, with each object at each stage; and `band`, the cone that holds them all."""
        count, dated, crs = len(self.rows), result.units.dated, result.outlines.crs
        objects, stage = (
            np.arange(count).repeat(DRAWN_STAGES),
            np.tile(np.arange(DRAWN_STAGES) + 1, count),
        )
        flat, ids = (
            self._flat(objects, stage / DRAWN_STAGES),
            result.outlines["object"].array[self.rows],
        )
        ticks = np.column_stack(
            [self.ticks_at(each / DRAWN_STAGES) for each in range(DRAWN_STAGES + 2)]
        )
        fields = {
            "object": ids[objects],
            "time": times_of(ticks[objects, stage], dated),
            "error": self.error.ravel(),
            "area": shapely.area(flat),
            "final": stage == DRAWN_STAGES,
            "t_start": times_of(ticks[objects, stage], dated),
            "t_end": times_of(ticks[objects, stage + 1], dated),
        }
        period = {"t_start": times_of(ticks[:, 0], dated), "t_end": times_of(ticks[:, -1], dated)}
        cones = self.local.lift(self._cones(flat.reshape(count, DRAWN_STAGES)), self.ground)
        shapes = self.local[objects].lift(flat, self.ground)
        return {
            "forecast": gpd.GeoDataFrame(fields, geometry=shapes, crs=crs),
            "band": gpd.GeoDataFrame(
                pd.DataFrame({"object": ids, **period}), geometry=cones, crs=crs
            ),
        }

    def _flat(self, objects: np.ndarray, share: np.ndarray) -> np.ndarray:
        shapes = _swollen(valid(self.local.shapes[objects]), share * self.swelling[objects])
        shift = share * self.shift[objects] - centroids(shapes)
        return Rigid(np.ones(len(shift)), shift).apply(shapes)

    def _cones(self, stages: np.ndarray) -> np.ndarray:
        """All the ground that each object would cover, were its centroid off by up to its error."""
        wide = shapely.buffer(shapely.simplify(stages, self.error / 20), self.error)
        wide = np.column_stack([valid(self.local.shapes), wide])
        # Where an object moves farther in a stage than its error, the stages are joined up.
        leaps = np.abs(self.shift) / DRAWN_STAGES > self.error[:, 0]
        ways = swept(wide[leaps, :-1].ravel(), wide[leaps, 1:].ravel(), np.zeros(1))
        wide[leaps, 1:] = ways.reshape(-1, DRAWN_STAGES)
        return shapely.union_all(wide, axis=1)


def _refuse_what_spreads(result: ObjectOutcome) -> None:
    kind, steps = result.kind, result.analysis.steps
    why = "Wind, fuel and terrain decide where it goes, its past does not, and lives may rest on it"
    if kind.spreads:
        raise NoForecast(f"No forecast for a {kind.noun}. {why}. Its visits and totals are known.")
    # A fire may be mapped smaller or aside now and then, but not in step after step.
    known = steps[["trend_dx", "trend_dy", "trend_area"]].dropna(subset="trend_area")
    travels = (known["trend_dx"].abs() + known["trend_dy"].abs() > 0).mean() >= TRAVELLING
    wanes = (known["trend_area"] < 0).mean() > WANING
    if kind.spreads is None and len(steps) and not (travels or wanes):
        raise NoForecast(
            "No forecast: these outlines seldom travel, and shrink in at most half of their steps, "
            f"as a fire or a lava flow does. {why}. If they are something else, run detect with "
            "their kind, such as lake or iceberg."
        )


def _swollen(shapes: np.ndarray, width: np.ndarray) -> np.ndarray:
    """Each shape with its edge moved outward by a width, unless nothing would be left of it."""
    rows, swollen = np.flatnonzero(width), shapes.copy()
    swollen[rows] = shapely.buffer(shapes[rows], width[rows], quad_segs=3)
    return np.where(shapely.is_empty(swollen), shapes, swollen)


def _swelling(shapes: np.ndarray, area: np.ndarray) -> np.ndarray:
    """The width by which each shape is `_swollen` to an area."""
    width, swollen = np.zeros(len(shapes)), shapes
    for _ in range(NEWTON_STEPS):
        width = width + (area - shapely.area(swollen)) / shapely.length(swollen)
        swollen = _swollen(shapes, width)
    return width

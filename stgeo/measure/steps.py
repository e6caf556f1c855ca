"""The steps table: each outline measured against the next."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..errors import StgeoError
from ..geometry.projection import Ground
from ..notices import Notice, counting
from ..options import Options
from ..runner import Runner, chunks
from ..units import Units
from .anchor import at_anchor, offsets
from .fits import fit_steps
from .history import decided
from .motion import motion_columns, with_centroid_shifts
from .outlines import connected, describe_outlines
from .shape import measure_shapes, shape_columns
from .uncertainty import stated_accuracy, with_precision
from .verdicts import Verdict

COLUMNS = (
    *("object", "t_start", "t_end", "duration", "motion"),
    *("dx", "dy", "distance", "bearing", "speed", "accel", "turn", "rotation", "scale"),
    *("rmse", "fit", "sigma", "se_dx", "se_dy", "se_rot", "se_scale", "se_area"),
    *("radius", "area", "d_area", "area_rate", "gained", "lost", "deform"),
    *("advance", "adv_rate", "adv_bear", "adv_mean", "adv_mrate"),
    *("retreat", "ret_rate", "ret_bear", "ret_mean", "ret_mrate"),
    *("trend_dx", "trend_dy", "trend_rot", "trend_scl", "trend_turn"),
    *("trend_area", "trend_adv", "trend_ret", "trend_def"),
    *("body_dx", "body_dy", "body_rot", "outline"),
)


@dataclass(frozen=True)
class Measured:
    outlines: gpd.GeoDataFrame
    steps: gpd.GeoDataFrame
    notices: list[Notice]


def measure_steps(
    outlines: gpd.GeoDataFrame,
    ground: Ground,
    units: Units,
    options: Options,
    runner: Runner,
    *,
    starts: pd.Series | None = None,
    strays: np.ndarray | None = None,
    anchor: shapely.Point | None = None,
) -> Measured:
    """Measure sorted outlines.

    `starts` holds, by row, geometry that the step from that row is measured from in its place.
    `strays` marks rows that seem mislabelled.
    """
    if anchor is not None and outlines["object"].nunique() > 1:
        raise StgeoError("anchor names a point of one object, and the input holds several.")
    accuracy = stated_accuracy(outlines, units, options.measure.accuracy)
    ends = np.flatnonzero(connected(outlines, units, options.track.max_gap))
    observed = outlines.geometry.to_numpy()[ends - 1]
    before, after = step_geometries(outlines, ends, starts)

    def fitted(first: np.ndarray, second: np.ndarray, stage: str) -> pd.DataFrame:
        return in_chunks(fit_steps, ground, first, second, options.fit, runner, stage)

    steps = _intervals(outlines, ends, units).join(fitted(before, after, "Registering"))
    steps["doubted"] = False if strays is None else strays[ends] | strays[ends - 1]
    steps = decided(
        steps,
        options.measure.motion,
        lambda first, last: fitted(observed[first], after[last], "Weighing histories"),
    )
    steps = with_precision(with_centroid_shifts(steps), accuracy[ends - 1], accuracy[ends])
    steps["centroid_travel"] = steps["travel"]
    if anchor is not None and len(steps):
        offset = offsets(ground, observed[:1], np.array([anchor]))[0]
        steps = at_anchor(steps, offset, offsets(ground, observed, before))
    steps = steps.join(motion_columns(steps))
    steps = steps.join(in_chunks(measure_shapes, ground, before, after, steps, runner, "Comparing"))
    steps = steps.join(shape_columns(steps))

    described, lines = describe_outlines(outlines, ends, ground, units, runner)
    layer = gpd.GeoDataFrame(steps[list(COLUMNS)], geometry=lines, crs=outlines.crs)
    return Measured(described, layer, _notices(steps, outlines["source"].to_numpy()[ends]))


def step_geometries(
    outlines: gpd.GeoDataFrame, ends: np.ndarray, starts: pd.Series | None
) -> tuple[np.ndarray, np.ndarray]:
    """What the steps that end at these rows are measured from, and to."""
    shapes = outlines.geometry.to_numpy()
    departures = shapes.copy()
    if starts is not None:
        departures[starts.index.to_numpy(int)] = starts.to_numpy()
    return departures[ends - 1], shapes[ends]


def in_chunks(
    function: Callable[..., pd.DataFrame],
    ground: Ground,
    before: np.ndarray,
    after: np.ndarray,
    extra: Any,
    runner: Runner,
    stage: str,
) -> pd.DataFrame:
    """`function` on bounded chunks of steps. A table as `extra` is cut with them."""
    vertices = shapely.get_num_coordinates(before) + shapely.get_num_coordinates(after)
    tasks = [
        (
            ground,
            before[rows],
            after[rows],
            extra[rows] if isinstance(extra, pd.DataFrame) else extra,
        )
        for rows in chunks(vertices)
    ]
    return pd.concat(runner.map(function, tasks, stage), ignore_index=True)


def _intervals(outlines: gpd.GeoDataFrame, ends: np.ndarray, units: Units) -> pd.DataFrame:
    """A `series` is an object's steps that follow one another without a gap."""
    t_start, t_end = outlines["time"].array[ends - 1], outlines["time"].array[ends]
    return pd.DataFrame(
        {
            "object": outlines["object"].array[ends],
            "t_start": t_start,
            "t_end": t_end,
            "duration": units.elapsed(pd.Series(t_start), pd.Series(t_end)),
            "outline": ends,
            "series": ends - np.arange(len(ends)),
        }
    )


def _notices(steps: pd.DataFrame, features: np.ndarray) -> list[Notice]:
    leaps, failed = steps["unknown"] & ~steps["doubted"], steps["verdict"] == Verdict.FAILED
    doubts = {
        "uncertain": (leaps, "jumped to an unlike outline and gave no event: check the ids"),
        "failed": (failed, "could not be registered and gave no motion"),
    }
    return [
        notice
        for kind, (rows, what) in doubts.items()
        for notice in counting(kind, "{count} " + what, "step", features[rows])
    ]

"""The `changes` and `fronts` layers, drawn where each step ends."""

import geopandas as gpd
import numpy as np
import pandas as pd

from ..geometry.projection import Ground
from ..runner import Runner
from .fronts.arrows import front_arrows
from .fronts.spread import changed_ground
from .shape import laid_together, true_bearings
from .steps import in_chunks, step_geometries


def change_layer(
    name: str,
    steps: gpd.GeoDataFrame,
    outlines: gpd.GeoDataFrame,
    starts: pd.Series | None,
    ground: Ground,
    runner: Runner,
) -> gpd.GeoDataFrame:
    """The layer "changes" or "fronts". A step that tells nothing about its object is left out."""
    steps = steps[steps["trend_area"].notna()]
    before, after = step_geometries(outlines, steps["outline"].to_numpy(), starts)
    draw = {"changes": _changes, "fronts": _fronts}[name]
    table = in_chunks(draw, ground, before, after, steps, runner, f"Drawing {name}")
    return gpd.GeoDataFrame(table, geometry="geometry", crs=outlines.crs)


def _changes(
    ground: Ground, before: np.ndarray, after: np.ndarray, steps: pd.DataFrame
) -> pd.DataFrame:
    sources, targets, origins = laid_together(ground, before, after, steps)
    pieces = changed_ground(sources, targets, steps["sigma"].to_numpy())
    return _dated(pieces, steps, ground, origins)


def _fronts(
    ground: Ground, before: np.ndarray, after: np.ndarray, steps: pd.DataFrame
) -> pd.DataFrame:
    sources, targets, origins = laid_together(ground, before, after, steps)
    arrows = front_arrows(sources, targets, steps["sigma"].to_numpy())
    pair = arrows["pair"].to_numpy(int)
    arrows["bearing"] = true_bearings(ground, arrows["bearing"], targets[pair], origins[pair])
    arrows.insert(3, "rate", arrows["distance"] / steps["duration"].to_numpy()[pair])
    return _dated(arrows, steps, ground, origins)


def _dated(
    table: pd.DataFrame, steps: pd.DataFrame, ground: Ground, origins: np.ndarray
) -> pd.DataFrame:
    pair = table["pair"].to_numpy(int)
    when = steps[["object", "t_start", "t_end"]].iloc[pair].reset_index(drop=True)
    geometry = ground.lift(table["geometry"].to_numpy(object), origins[pair])
    return when.join(table.drop(columns="pair").assign(geometry=geometry))

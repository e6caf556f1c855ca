"""What changed about each outline once its motion as a body is taken out."""

import numpy as np
import pandas as pd
import shapely

from ..geometry.plane import as_complex, as_xy, centroids
from ..geometry.projection import Ground
from .changepoints import SURE, trend
from .fronts.spread import measure_spread
from .verdicts import shared_area

# The deepest gap that redrawing leaves where it cuts a sharp corner: in sigmas, and in strides.
CUT_CORNER, CUT_STRIDES = 15, 1.0
# Redrawing alone leaves a band of 0.8 sigma between two boundaries. This much is deformation.
DEFORMED_BAND = 2.5


def laid_together(
    ground: Ground, before: np.ndarray, after: np.ndarray, steps: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The earlier outline after its motion as a body, the later one, and their planes' origins."""
    targets, sources, origins = ground.pair(after, before)
    return _as_bodies(ground, sources, origins, steps), targets, origins


def measure_shapes(
    ground: Ground, before: np.ndarray, after: np.ndarray, steps: pd.DataFrame
) -> pd.DataFrame:
    """Gain, loss, fronts and `deform` for one chunk of steps."""
    targets, sources, origins = ground.pair(after, before)
    laid = _as_bodies(ground, sources, origins, steps)
    table = measure_spread(laid, targets, steps["sigma"].to_numpy())
    for name in ("adv_bear", "ret_bear"):
        table[name] = true_bearings(ground, table[name], targets, origins)

    shared = shapely.area(targets) - table["gained"].to_numpy()
    scaled = np.flatnonzero(np.abs(steps["trend_scl"] - 1) > 0)
    fit = steps.iloc[scaled]
    motion = fit["centroid_travel"], fit["rotation"].fillna(0), fit["scale"]
    laid[scaled] = _carried(ground, sources[scaled], origins[scaled], *motion)
    shared[scaled] = shared_area(laid[scaled], targets[scaled])
    union = shapely.area(laid) + shapely.area(targets) - shared
    return table.assign(deform=np.clip(1 - shared / union, 0, 1))


def true_bearings(
    ground: Ground, bearings: pd.Series, places: np.ndarray, origins: np.ndarray
) -> pd.Series:
    """Bearings from a plane's y axis, as bearings from true north at each place."""
    return (bearings - np.angle(ground.to_true_north(centroids(places), origins), deg=True)) % 360


def shape_columns(steps: pd.DataFrame) -> pd.DataFrame:
    """The rates and trends of area, fronts and deformation."""
    unknown = steps["unknown"]
    change, duration = steps["area"] - steps["area_from"], steps["duration"]
    series = steps["series"].to_numpy()
    known_change, errors = change.mask(unknown).to_numpy(), steps["se_area"].to_numpy()
    area, _ = trend(known_change, errors, duration.to_numpy(), series)
    band = steps["deform"] * np.maximum(steps["area"], steps["area_from"]) / steps["perimeter"]
    deformed = band > DEFORMED_BAND * steps["slip"]
    columns = {
        "trend_area": area,
        "trend_adv": _front_trend(steps, "advance", area),
        "trend_ret": _front_trend(steps, "retreat", -area),
        "trend_def": steps["deform"].where(deformed, 0),
    }
    return (
        pd.DataFrame(columns)
        .mask(unknown, axis=0)
        .assign(
            d_area=change,
            area_rate=change / duration,
            adv_rate=steps["advance"] / duration,
            ret_rate=steps["retreat"] / duration,
            adv_mrate=steps["adv_mean"] / duration,
            ret_mrate=steps["ret_mean"] / duration,
        )
    )


def _front_trend(steps: pd.DataFrame, name: str, growth: np.ndarray) -> np.ndarray:
    """A front that redrawing cannot explain, or else the creep that the area's trend implies."""
    cut = np.maximum(CUT_CORNER * steps["sigma"], CUT_STRIDES * steps["stride"])
    creep = np.minimum(np.maximum(growth, 0) / steps["perimeter"], steps[name])
    return np.where(steps[name] > cut.mask(growth > 0, SURE * steps["sigma"]), steps[name], creep)


def _as_bodies(
    ground: Ground, sources: np.ndarray, origins: np.ndarray, steps: pd.DataFrame
) -> np.ndarray:
    moved = np.flatnonzero(steps[["body_dx", "body_dy", "body_rot"]].any(axis=1))
    body, laid = steps.iloc[moved], sources.copy()
    travel = body["body_dx"] + 1j * body["body_dy"]
    laid[moved] = _carried(ground, sources[moved], origins[moved], travel, body["body_rot"])
    return laid


def _carried(
    ground: Ground,
    polygons: np.ndarray,
    origins: np.ndarray,
    travel: pd.Series,
    rotation: pd.Series,
    scale: pd.Series | float = 1.0,
) -> np.ndarray:
    """The polygons turned and scaled about their centroids, then shifted by east + i north."""
    xy, row = shapely.get_coordinates(polygons, return_index=True)
    centre = centroids(polygons)
    landing = centre + travel.to_numpy() / ground.to_true_north(centre, origins)
    linear = (scale * np.exp(1j * np.radians(rotation))).to_numpy()
    points = (as_complex(xy) - centre[row]) * linear[row] + landing[row]
    return shapely.set_coordinates(polygons.copy(), as_xy(points))

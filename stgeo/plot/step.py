"""One step's two outlines and its fit, to judge a registration by eye."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from shapely import affinity

from ..colours import EVENT_COLOURS, FAINT, INK
from ..errors import StgeoError
from ..geometry.plane import centroids
from ..units import Units
from . import style
from .canvas import Canvas
from .frame import frame_map, map_size
from .maps import add_heads, add_polygons
from .selection import Selection
from .wording import Calendar, typeset

FIT_COLOUR = EVENT_COLOURS["growth"]
BEFORE_COLOUR = EVENT_COLOURS["translation"]
VERDICTS = {
    "moved": "Moved",
    "in_place": "In place, so this\nfit is not counted",
    "uncertain": "Uncertain",
}
# A shift below this share of the radius is too short for an arrow.
SHORTEST_ARROW = 0.15


def draw_step(shown: Selection, number: int | None, ax: Axes | None) -> Axes:
    result, step = shown.result, _chosen(shown.steps, number)
    pair = result.analysis.intervals[result.steps.index == step.name]
    before, after, origins = result.ground.pair(pair.before, pair.after)
    centre = centroids(before)
    # The plane is turned so that true north is up, as it is for dx and dy.
    north = result.ground.to_true_north(centre, origins)[0]
    before, after = (_moved(each[0], centre[0], north, 0) for each in (before, after))
    fit = result.analysis.fit_of(step)
    shift, linear = fit.travel[0], fit.linear[0]
    fits = [_moved(before, 0, linear, shift)] if np.isfinite(shift) else []

    shapes, canvas = np.array([after, before, *fits]), Canvas("local")
    _, height = map_size(canvas, shapely.total_bounds(shapes))
    ax = ax or style.new_figure(style.WIDTH, min(height, 5)).add_subplot()
    looks: list[dict[str, Any]] = [
        {"label": "after", "facecolor": FAINT, "edgecolor": INK, "linewidth": 0.7},
        {"label": "before", "facecolor": "none", "edgecolor": BEFORE_COLOUR, "linewidth": 1},
        {"label": "before, fitted", "facecolor": "none", "edgecolor": FIT_COLOUR, "linewidth": 1.2},
    ]
    looks[2]["linestyle"] = "--"
    keys: list[Any] = []
    for shape, look in zip(shapes, looks, strict=False):
        add_polygons(ax, np.array([shape]), **look)
        keys.append(Patch(**look))
    if abs(shift) > SHORTEST_ARROW * step["radius"]:
        way = np.array([[shift.real, shift.imag]])
        ax.add_line(Line2D([0, shift.real], [0, shift.imag], color=INK, linewidth=0.8))
        add_heads(ax, way, way, INK)

    first, last = Calendar.of(result.outlines["time"]).span(step["t_start"], step["t_end"])
    title = f"{style.subject([step['object']])}, {first} to {last}"
    frame_map(ax, canvas, shapes, result.units, title)
    style.legend_beside(ax, [keys[1], keys[0], *keys[2:]])
    beside: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
    look = {"size": style.SMALL_TEXT, "color": INK, "linespacing": 1.6, "va": "top"}
    ax.annotate(_figures(step, result.units), (1, 1), (7, -54), **beside, **look)
    return ax


def _chosen(steps: pd.DataFrame, number: int | None) -> pd.Series:
    if steps.empty:
        raise StgeoError("There is no step to draw: that takes two outlines of one object.")
    if number is None:
        return steps.iloc[np.argmin(steps["fit"].fillna(0))]
    if not isinstance(number, Integral) or not -len(steps) <= number < len(steps):
        raise StgeoError(f"The step is a number from 0 to {len(steps) - 1}, not {number!r}.")
    return steps.iloc[number]


def _moved(shape: shapely.Geometry, pivot: complex, linear: complex, to: complex) -> Any:
    """The shape scaled and turned about `pivot`, which is then carried to `to`."""
    offset = to - linear * pivot
    matrix = [linear.real, -linear.imag, linear.imag, linear.real, offset.real, offset.imag]
    return affinity.affine_transform(shape, matrix)


def _figures(step: pd.Series, units: Units) -> str:
    lines = [
        VERDICTS[step["motion"]],
        f"shift {units.show(np.hypot(step['dx'], step['dy']), 'length')}",
        f"bearing {units.show(step['bearing'], 'angle')}",
        f"rotation {units.show(step['rotation'], 'angle')}",
        f"scale {units.show(step['scale'], 'factor')}",
        f"rmse {units.show(step['rmse'], 'length')}",
        f"fit {units.show(step['fit'], 'share')}",
    ]
    return typeset("\n".join(lines))

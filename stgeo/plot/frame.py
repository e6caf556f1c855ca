"""What stands around and over a map: its axes, its scale bar, its colour bar and its labels."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.patheffects import withStroke
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from ..config.colours import FAINT, INK
from ..config.units import Units
from ..findings.axes import scale_for
from ..findings.where import degrees_in_words
from ..geometry.map_plane import MapPlane
from . import style
from .graticule import Graticule, NorthArrow

# Inches: the tallest and the narrowest map, and the room for labels and the date bar.
TALLEST_MAP, NARROWEST_MAP, BESIDE, AROUND = 6.0, 3.6, 1.6, 0.9
MAP_MARGIN = 0.07
# The scale bar takes up to this share of the map's width.
BAR_SHARE = 0.25
CORNERS = {"lower left": (0, 0), "lower right": (1, 0), "upper left": (0, 1), "upper right": (1, 1)}
# With more objects than this, names would hide the map.
MOST_NAMES = 16
# Pixels between a label and the frame.
INSET = 4


def map_size(plane: MapPlane, bounds: np.ndarray) -> tuple[float, float]:
    """A figure's width and height, to suit the shape of the data."""
    across, up = bounds[2:] - bounds[:2]
    tallness = up * plane.aspect(bounds) / across
    width = np.clip(TALLEST_MAP / tallness, NARROWEST_MAP, style.WIDTH - BESIDE)
    return width + BESIDE, np.clip(width * tallness, NARROWEST_MAP / 1.5, TALLEST_MAP) + AROUND


def frame_map(ax: Axes, plane: MapPlane, shapes: np.ndarray, units: Units, title: str) -> None:
    """Fit the axes around the shapes, label them, and add a scale bar, a graticule and north."""
    bounds = shapely.total_bounds(shapes)
    ax.update_datalim(bounds.reshape(2, 2))
    ax.margins(MAP_MARGIN)
    shared = ax.get_shared_x_axes().get_siblings(ax) + ax.get_shared_y_axes().get_siblings(ax)
    ax.set_aspect(plane.aspect(bounds), adjustable="box" if len(shared) > 2 else "datalim")
    style.label_axes(ax, title, *_axis_labels(ax, plane, bounds, units))
    emptiest, second = _corners_by_room(shapes)[:2]
    _add_scale_bar(ax, plane, bounds, units, emptiest)
    if units.metric and plane.kind != "planar":
        ax.add_artist(Graticule(ax, plane))
        ax.add_artist(NorthArrow(ax, plane, CORNERS[second]))


def _axis_labels(ax: Axes, plane: MapPlane, bounds: np.ndarray, units: Units) -> tuple[str, str]:
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    if plane.kind == "degrees":
        ax.xaxis.set_major_formatter(lambda x, _: degrees_in_words((x + 180) % 360 - 180, "WE"))
        ax.yaxis.set_major_formatter(lambda y, _: degrees_in_words(y, "SN") if abs(y) <= 90 else "")
        ax.grid(color=FAINT, linewidth=0.6)
        ax.set_axisbelow(True)
        return "Longitude", "Latitude"
    unit, size = "m" if units.metric and plane.kind != "planar" else "", 1
    if plane.kind == "projected":
        unit = plane.crs.axis_info[0].unit_name.replace("metre", "m")
    if unit == "m" and max(np.abs(bounds)) > 5000:
        unit, size = "km", 1000
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(lambda value, _: f"{round(value / size, 9) + 0:,.10g}")
    if not unit:
        return "x", "y"
    if plane.kind == "local":
        return f"East ({unit})", f"North ({unit})"
    if plane.kind == "polar":
        return f"x from the pole ({unit})", f"y from the pole ({unit})"
    code = plane.crs.to_authority(min_confidence=100)
    return f"Easting ({unit}{', ' + ':'.join(code) if code else ''})", f"Northing ({unit})"


def _add_scale_bar(
    ax: Axes, plane: MapPlane, bounds: np.ndarray, units: Units, corner: str
) -> None:
    """The bar's length is true at the map's middle."""
    per_unit, size = plane.ground_per_unit(bounds), bounds[2:] - bounds[:2]
    longest = BAR_SHARE * per_unit * max(size[0], size[1] * plane.aspect(bounds) * 0.6)
    if not np.isfinite(longest):
        return
    decade = 10 ** np.floor(np.log10(longest))
    length = decade * max(digit for digit in (1, 2, 5) if digit * decade <= longest)
    scale = scale_for(length, "length", units)
    bar = AnchoredSizeBar(
        ax.transData,
        length / per_unit,
        f"{length / scale.size:,.10g} {scale.symbol}",
        corner,
        pad=0.4,
        borderpad=0.5,
        sep=3,
        color=INK,
        label_top=True,
        fontproperties={"size": style.SMALL_TEXT},
    )
    bar.patch.set(edgecolor="none", alpha=0.75)
    bar.size_bar.get_children()[0].set_linewidth(2)
    ax.add_artist(bar)


def _corners_by_room(shapes: np.ndarray) -> list[str]:
    """The corners of the map, by their room for something three times as wide as it is tall."""
    xy = shapely.get_coordinates(shapes)
    xy = (xy - xy.min(axis=0)) / np.ptp(xy, axis=0)
    return sorted(CORNERS, key=lambda name: -np.hypot(*((xy - CORNERS[name]) * [1, 3]).T).min())


def add_colour_bar(ax: Axes, scale: ScalarMappable, label: str, extend: str = "neither") -> Axes:
    size: dict[str, Any] = {"fraction": 0.04, "pad": 0.02, "aspect": 28, "shrink": 0.85}
    bar: Any = ax.figure.colorbar(scale, ax=ax, extend=extend, **size)
    style.label_axes(bar.ax, ylabel=label)
    bar.outline.set_visible(False)
    return bar.ax


class Labels:
    """Puts labels on a finished map, inside its frame and clear of each other and the scale bar."""

    def __init__(self, ax: Axes, **look: Any) -> None:
        ax.figure.figure.draw_without_rendering()  # the whole figure, where ax is in a subfigure
        self._ax, self._taken = ax, [each.get_window_extent() for each in ax.artists]
        self._look = look
        self._look.update(size=style.SMALL_TEXT, color=INK, zorder=6, ha="center")

    def add(self, words: str, place: Any, lift: float = 0, va: str = "center") -> bool:
        """Put a label `lift` points above a place if there is room, and say whether there was."""
        ax, frame = self._ax, self._ax.bbox
        text = ax.annotate(words, place, (0, lift), textcoords="offset points", va=va, **self._look)
        text.set_in_layout(False)
        box = text.get_window_extent()
        slide = max(frame.x0 + INSET - box.x0, 0) + min(frame.x1 - INSET - box.x1, 0)
        text.set_x(slide * 72 / ax.figure.dpi)
        box = box.translated(slide, 0).padded(1)
        if box.count_overlaps(self._taken) or box.y0 < frame.y0 or box.y1 > frame.y1:
            text.remove()
            return False
        self._taken.append(box)
        return True


def add_names(ax: Axes, objects: pd.Series, shapes: np.ndarray) -> None:
    """Name each object beside its last outline, the largest first, where there is room."""
    last = ~objects.duplicated(keep="last").to_numpy()
    if last.sum() > MOST_NAMES:
        return
    names, shapes = objects.to_numpy()[last], shapes[last]
    labels = Labels(ax, path_effects=[withStroke(linewidth=2.5, foreground="white")])
    for row in np.argsort(-shapely.area(shapes)):
        xy = shapely.get_coordinates(max(shapely.get_parts(shapes[row]), key=shapely.area))
        top, foot = xy[xy[:, 1].argmax()], xy[xy[:, 1].argmin()]
        for place, lift, va in ((top, 3, "bottom"), (foot, -4, "top"), (top, 13, "bottom")):
            if labels.add(style.escaped(names[row]), place, lift, va):
                break

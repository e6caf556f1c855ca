"""Meridians, parallels and an arrow to north, on a map in any projection."""

from abc import abstractmethod
from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke
from matplotlib.text import Annotation

from ..config.colours import FAINT, INK
from ..findings.axes import round_values
from ..findings.where import MappedBody, degrees_in_words
from ..geometry.map_plane import MapPlane
from . import style

# The lines are traced through a mesh of so many points each way, and cut it into so many parts.
MESH, PARTS = 48, 4
# In points: the arrow's length, and how far its middle is from the two sides of its corner.
ARROW, ARROW_INSET = 20, 26
HALO = [withStroke(linewidth=2, foreground="white")]


class _TracedWhenDrawn(Artist):
    """What depends on a map's limits, which are not known until it is drawn."""

    def __init__(self, ax: Axes, plane: MapPlane) -> None:
        super().__init__()
        self._ax, self._plane = ax, plane
        self._globe = MappedBody.of(plane.crs)
        self._traced: tuple[Any, list[Artist]] = (None, [])
        self.set_in_layout(False)

    def parts(self) -> list[Artist]:
        """What is drawn for the map's present limits."""
        ax = self._ax
        if self._traced[0] != (view := (ax.viewLim.bounds, ax.bbox.bounds)):
            parts = self._trace()
            for part in parts:
                part.set_figure(ax.figure)
                part.axes = ax
            self._traced = view, parts
        return self._traced[1]

    def draw(self, renderer: Any) -> None:
        for part in self.parts():
            part.draw(renderer)

    @abstractmethod
    def _trace(self) -> list[Artist]: ...

    def _degrees(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The longitudes and the latitudes of places on the map."""
        globe: Any = self._globe
        degrees = globe.to_degrees(self._plane.lift(np.column_stack([x.ravel(), y.ravel()])))
        return np.where(np.isfinite(degrees), degrees, np.nan).T.reshape(2, *x.shape)


class Graticule(_TracedWhenDrawn):
    """The lines and their labels. A local plane has none, and in degrees the axes' grid serves."""

    zorder = 0.5

    def _trace(self) -> list[Artist]:
        if not self._globe or self._plane.kind == "degrees":
            return []
        ax = self._ax
        x, y = np.meshgrid(np.linspace(*ax.get_xlim(), MESH), np.linspace(*ax.get_ylim(), MESH))
        longitude, latitude = self._degrees(x, y)
        if np.isnan(middle := longitude[MESH // 2, MESH // 2]):
            return []
        around = middle + (longitude - middle + 180) % 360 - 180
        fields = {
            degrees_in_words(level, "SN"): (latitude - level, 0)
            for level in round_values(np.nanmin(latitude), np.nanmax(latitude), PARTS)
        }
        for level in round_values(np.nanmin(around), np.nanmax(around), PARTS):
            # Only the near half of the great circle is this meridian.
            off = np.radians(longitude - level)
            name = degrees_in_words((level + 180) % 360 - 180, "WE")
            fields[name] = np.where(np.cos(off) > 0, np.sin(off), np.nan), 1
        lines: list[Any] = []
        labels: list[Artist] = []
        for name, (field, axis) in fields.items():
            traced: Any = contour_generator(x, y, np.ma.masked_invalid(field)).lines(0)
            if traced:
                lines += traced
                labels += self._name_at_end(name, np.concatenate(traced), axis)
        drawn = LineCollection(lines, colors=FAINT, linewidths=0.6, transform=ax.transData)
        return [drawn, *labels]

    def _name_at_end(self, name: str, line: np.ndarray, axis: int) -> list[Artist]:
        """At a parallel's right end or a meridian's top end, unless that is in a corner."""
        end = self._ax.transLimits.transform(line[line[:, axis].argmax()])
        if not (end[axis] > 0.5 and 0.08 < end[1 - axis] < 0.92):
            return []
        look: dict[str, Any] = {"ha": ("right", "center")[axis], "va": ("center", "top")[axis]}
        look |= {"size": style.SMALL_TEXT - 1.5, "color": "#636B73", "path_effects": HALO}
        shift = ((-2, 0), (0, -2))[axis]
        return [Annotation(name, tuple(end), shift, "axes fraction", "offset points", **look)]


class NorthArrow(_TracedWhenDrawn):
    """It stands over the data, in the `corner` of the axes whose x and y are each 0 or 1."""

    zorder = 5

    def __init__(self, ax: Axes, plane: MapPlane, corner: tuple[int, int]) -> None:
        super().__init__(ax, plane)
        self._corner = corner

    def _trace(self) -> list[Artist]:
        ax, corner, per_point = self._ax, np.array(self._corner), self._ax.figure.dpi / 72
        spot = ax.transAxes.transform(corner) + (1 - 2 * corner) * ARROW_INSET * per_point
        north = np.array([0.0, 1.0])
        if self._globe:  # it is the way in which the latitude rises
            x, y = ax.transData.inverted().transform(spot + np.array([[0, 0], [1, 0], [0, 1]])).T
            latitude = self._degrees(x, y)[1]
            north = np.nan_to_num((rise := latitude[1:] - latitude[0]) / np.hypot(*rise))
        tail = ax.transAxes.inverted().transform(spot - north * ARROW / 2 * per_point)
        shaft = {"arrowstyle": "<|-", "color": INK, "linewidth": 0.9, "shrinkA": 0, "shrinkB": 0}
        look: dict[str, Any] = {"ha": "center", "va": "center", "size": style.SMALL_TEXT}
        look |= {"color": INK, "path_effects": HALO}
        head = north * (ARROW + 5)
        return [Annotation("N", tuple(tail), head, "axes fraction", "offset points", shaft, **look)]

"""One transect's positions against time, with the fit, its interval and the events."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPen, QPolygonF

from ..dialog.chart import SHADE, STRIP_HEIGHT, Painter
from ..stgeo.frontend import COAST_COLOURS, format_tick, ticks_of

# In pixels: the radius of a dot among few, and among many.
DOTS = (2.6, 1.5)


@dataclass(frozen=True)
class Series:
    table: pd.DataFrame  # of `Rates.series`
    events: pd.DataFrame
    units: Any
    confidence: float

    @property
    def span(self) -> tuple[float, float]:
        moments = ticks_of(self.table["time"])
        return moments.min(), max(moments.max(), moments.min() + 1e-3)

    def draw(self, painter: Any, area: Any, ink: Any, frame: tuple[float, float] | None) -> None:
        _SeriesPainter(painter, self, area, ink).draw(frame)

    def at(self, time: float) -> str:
        """The position nearest to a time, in words."""
        moments = ticks_of(self.table["time"])
        row = np.abs(moments - time).argmin()
        position = self.units.show(self.table["position"].iloc[row], "length")
        return f"{format_tick(moments[row], self.units.dated)}: {position} along the transect"


class _SeriesPainter(Painter):
    def draw(self, frame: tuple[float, float] | None) -> None:
        painter, plot, area = self.painter, self.plot, self.area
        values = plot.table[["position", "fit", "low", "high"]].to_numpy().T
        low, high = np.nanmin(values), np.nanmax(values)
        strip = area.bottom() - self.line - STRIP_HEIGHT
        top, bottom = area.top() + self.line + 2 * DOTS[0], strip - 2 * DOTS[0]
        x = self._x(ticks_of(plot.table["time"]))
        position, fit, lower, upper = bottom - (values - low) / (high - low or 1) * (bottom - top)
        has_fit, shade = np.isfinite(fit).all(), QColor(self.ink)
        shade.setAlphaF(SHADE / 1.5)

        band = f", {100 * plot.confidence:g}% band" * bool(has_fit)
        self._text(area, f"position, up is outward{band}", Qt.AlignmentFlag.AlignLeft)
        ranged = plot.units.show(np.ptp(values[0]), "length")
        self._text(area, f"range {ranged}", Qt.AlignmentFlag.AlignRight)
        self._time_axis()
        edges = (self._x(ticks_of(plot.events[name])) for name in ("t_start", "t_end"))
        for kind, left, right in zip(plot.events["type"], *edges, strict=True):
            box = QRectF(left, strip, max(right - left - 1, 1), STRIP_HEIGHT)
            painter.fillRect(box, QColor(COAST_COLOURS[kind]))
        self._frame(frame)

        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        if has_fit:
            painter.setBrush(shade)
            painter.drawPolygon(_points(np.append(x, x[::-1]), np.append(lower, upper[::-1])))
        painter.setBrush(self.ink)
        radius = DOTS[len(x) > 60]
        for point in _points(x, position):
            painter.drawEllipse(point, radius, radius)
        if has_fit:
            painter.setPen(QPen(self.ink, 1))
            painter.drawPolyline(_points(x, fit))


def _points(x: np.ndarray, y: np.ndarray) -> Any:
    return QPolygonF([QPointF(*point) for point in zip(x.tolist(), y.tolist(), strict=True)])

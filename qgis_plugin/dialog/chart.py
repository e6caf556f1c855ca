"""One object's measures against time. Drawn with Qt, since not every QGIS has matplotlib."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from qgis.PyQt.QtCore import QEvent, QLineF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QPainter, QPen
from qgis.PyQt.QtWidgets import QToolTip, QWidget

from ..stgeo.frontend import (
    EVENT_COLOURS,
    EVENT_TYPES,
    MS_PER_DAY,
    QUANTITIES,
    RULE_MEASURES,
    curves_of,
    format_tick,
    ticks_of,
    typeset,
)

MARGIN = 6
STRIP_HEIGHT = 4
SHADE = 0.2
# A threshold far above the data would flatten it, so the scale shows at most this much more.
HEADROOM = 4


@dataclass(frozen=True)
class Plot:
    """One object's steps and events, and the series of one quantity."""

    key: str
    steps: pd.DataFrame
    series: list[Any]  # of `rule_series`
    rule: str | None  # the one that is being tuned, if any
    events: pd.DataFrame
    units: Any

    @property
    def span(self) -> tuple[float, float]:
        measured = self.steps.dropna(subset="trend_area")  # a suspect outline may lie weeks apart
        both = np.hstack([_bounds(measured if len(measured) else self.steps), _bounds(self.events)])
        return both.min(), both.max()

    def shown(self, value: float, kind: str) -> str:
        return typeset(self.units.show(value + (kind == "factor"), kind))

    def draw(self, painter: Any, area: Any, ink: Any, frame: tuple[float, float] | None) -> None:
        _StepsPainter(painter, self, area, ink).draw(frame)

    def at(self, time: float) -> str:
        """The step that holds a time, in words."""
        start, end = _bounds(self.steps)
        row = min(np.searchsorted(end, time), len(end) - 1)
        period = " to ".join(format_tick(each[row], self.units.dated) for each in (start, end))
        names = (f"{each.types[0]} " * (len(self.series) > 1) for each in self.series)
        changes = (self.shown(each.table["change"][row], each.kind) for each in self.series)
        return f"{period}: {', '.join(map(str.__add__, names, changes))}"


class Chart(QWidget):
    """Shows a plot, which has a `span`, can `draw` itself and say what it has `at` a time."""

    time_clicked = pyqtSignal(float)  # the time under a click or a drag

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(130)
        self.plot: Any = None
        self._message = ""
        self._frame: tuple[float, float] | None = None

    def show_plot(self, plot: Any, message: str = "") -> None:
        self.plot, self._message = plot, message
        self.update()

    def show_frame(self, frame: tuple[float, float] | None) -> None:
        self._frame = frame
        self.update()

    def mousePressEvent(self, event: Any) -> None:
        if self.plot is not None:
            self.time_clicked.emit(self._time_under(event))

    mouseMoveEvent = mousePressEvent

    def event(self, event: Any) -> bool:
        if event.type() == QEvent.Type.ToolTip and self.plot is not None:
            value = self.plot.at(self._time_under(event))
            QToolTip.showText(event.globalPos(), f"{value}\nClick or drag to move the map in time.")
            return True
        return super().event(event)

    def _time_under(self, event: Any) -> float:
        return float(np.interp(event.pos().x(), (MARGIN, self.width() - MARGIN), self.plot.span))

    def paintEvent(self, event: Any) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            area = QRectF(self.rect()).adjusted(MARGIN, 2, -MARGIN, -2)
            if self.plot is None:
                painter.drawText(area, _CENTRED, self._message)
            else:
                ink = self.palette().text().color()
                self.plot.draw(painter, area, ink, self._frame)


_CENTRED = int(Qt.AlignmentFlag.AlignCenter) | int(Qt.TextFlag.TextWordWrap)


class Painter:
    """What every chart against time has. Its plot has a `span` and `units`."""

    def __init__(self, painter: Any, plot: Any, area: Any, ink: Any) -> None:
        self.painter, self.plot, self.area, self.ink = painter, plot, area, ink
        font = painter.font()
        font.setPointSizeF(0.85 * painter.fontInfo().pointSizeF())
        painter.setFont(font)
        self.line = painter.fontMetrics().height()
        self.span: tuple[float, float] = plot.span

    def _frame(self, frame: tuple[float, float] | None) -> None:
        area = self.area
        if frame is not None and frame[0] < self.span[1] and frame[1] > self.span[0]:
            left, right = self._x(np.array(frame))
            top, shade = area.top() + self.line, QColor(self.ink)
            shade.setAlphaF(SHADE)
            box = QRectF(left, top, max(right - left, 1), area.bottom() - self.line - top)
            self.painter.fillRect(box, shade)

    def _time_axis(self) -> None:
        axis = QRectF(self.area)
        axis.setTop(axis.bottom() - self.line)
        clock = self.span[1] - self.span[0] < 4 * MS_PER_DAY
        places = (
            Qt.AlignmentFlag.AlignLeft,
            Qt.AlignmentFlag.AlignHCenter,
            Qt.AlignmentFlag.AlignRight,
        )
        for time, place in zip(np.linspace(*self.span, len(places)), places, strict=True):
            self._text(axis, format_tick(time, self.plot.units.dated, clock=clock), place)

    def _text(self, box: Any, text: str, alignment: Any) -> None:
        self.painter.setPen(self.ink)
        self.painter.drawText(box, int(alignment), text)

    def _x(self, moments: np.ndarray) -> np.ndarray:
        return np.interp(moments, self.span, (self.area.left(), self.area.right()))


class _StepsPainter(Painter):
    """Two lanes, and a strip for each type of event."""

    def draw(self, frame: tuple[float, float] | None) -> None:
        self.start, self.end = self._x(_bounds(self.plot.series[0].table))
        self.event_edges = self._x(_bounds(self.plot.events)).T
        area, present = self.area, set(self.plot.events["type"])
        kinds = [kind for kind in EVENT_TYPES if kind in present]
        strips = area.bottom() - self.line - STRIP_HEIGHT * len(kinds)
        height = (strips - area.top() - 2) / 2
        lanes = (self._changes, self._rule) if self.plot.rule else (self._totals, self._changes)
        for row, lane in enumerate(lanes):
            lane(QRectF(area.left(), area.top() + row * height, area.width(), height))
        for row, kind in enumerate(kinds):
            self._events(kind, strips + row * STRIP_HEIGHT, STRIP_HEIGHT - 1, 1.0)
        self._time_axis()
        self._frame(frame)

    def _totals(self, lane: Any) -> None:
        plot, known = self.plot, self.plot.steps["trend_area"].notna().to_numpy()
        curves = list(curves_of(plot.steps, plot.key))
        values = [np.nan_to_num(curve.values[known]) for curve in curves]
        ends = [each[-1, 1] for each in values if len(each)]
        if plot.key == "area" and ends:
            ends.insert(0, values[0][0, 0])
        words = [plot.shown(end, plot.series[0].kind) for end in ends]
        note = " to ".join(words) if plot.key == "area" else ", ".join(words)
        low, high = np.min(values, initial=0), np.max(values, initial=0)
        y = self._lane(lane, QUANTITIES[plot.key].title, note, low, high)
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for curve, each in zip(curves, values, strict=True):
            self.painter.setPen(QPen(_colour(curve.types[0]) if curves[1:] else self.ink, 1.5))
            start, end = y(each).T
            self._lines(self.start[known], start, self.end[known], end)
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _lines(self, *coordinates: np.ndarray) -> None:
        if segments := np.column_stack(coordinates).tolist():
            self.painter.drawLines([QLineF(*segment) for segment in segments])

    def _changes(self, lane: Any) -> None:
        series = self.plot.series
        # Of two opposed series, the second points down.
        changes = [np.nan_to_num(s.table["change"]) * (-1) ** n for n, s in enumerate(series)]
        low, high = min(np.min(changes), 0), max(np.max(changes), 0)
        largest = self.plot.shown(high if high >= -low else low, series[0].kind)
        title = f"{QUANTITIES[self.plot.key].noun.capitalize()} in each step"
        y = self._lane(lane, title, f"largest {largest}", low, high)
        for each, change in zip(series, changes, strict=True):
            for kind, chosen in ((each.types[0], change > 0), (each.types[-1], change < 0)):
                bars = np.column_stack([self.start, self.end, y(change)])[chosen]
                colour, zero = _colour(kind), float(y(0))
                for left, right, tip in bars.tolist():
                    bar = QRectF(left, zero, max(right - left - 1, 1), tip - zero)
                    self.painter.fillRect(bar.normalized(), colour)

    def _rule(self, lane: Any) -> None:
        series, rule = self.plot.series, self.plot.rule
        sizes = [np.nan_to_num(each.table[rule]) for each in series]
        limit, high = series[0].limits.get(rule), np.max(sizes)
        kind = limit.kind if limit else series[0].kind
        per = f"/{self.plot.units.symbol('duration')}" if rule == "rate" else ""
        title = f"{RULE_MEASURES[rule].capitalize()}, up to {self.plot.shown(high, kind)}{per}"
        note = f"{rule}: " + (f"{self.plot.shown(limit.value, kind)}{per}" if limit else "not set")
        if limit:
            high = max(high, min(limit.value, HEADROOM * high or np.inf))
        y = self._lane(lane, title, note, 0, high)
        for each, size in zip(series, sizes, strict=True):
            colour = _colour(each.types[0]) if len(series) > 1 else self.ink
            # Level over each step, and joined to the next.
            xs, ys = np.column_stack([self.start, self.end]).ravel(), np.repeat(y(size), 2)
            self.painter.setPen(QPen(colour, 1))
            self._lines(xs[:-1], ys[:-1], xs[1:], ys[1:])
        if limit and limit.value <= high:
            self._level(float(y(limit.value)), QPen(self.ink, 1, Qt.PenStyle.DashLine))

    def _lane(self, lane: Any, title: str, note: str, low: float, high: float) -> Any:
        """Title a lane and shade its events. Returns its scale, from values to pixels."""
        self._text(lane, title, Qt.AlignmentFlag.AlignLeft)
        self._text(lane, note, Qt.AlignmentFlag.AlignRight)
        top, bottom = lane.top() + self.line + 1, lane.bottom() - 2
        for kind in {kind for each in self.plot.series for kind in each.types}:
            self._events(kind, top, bottom - top, SHADE)

        def y(values: Any) -> Any:
            return bottom - (values - low) / (high - low or 1) * (bottom - top)

        self._level(y(0.0), QPen(_colour("immutability"), 1))
        return y

    def _events(self, kind: str, top: float, height: float, opacity: float) -> None:
        colour = _colour(kind, opacity)
        for left, right in self.event_edges[(self.plot.events["type"] == kind).to_numpy()].tolist():
            self.painter.fillRect(QRectF(left, top, max(right - left - 1, 1), height), colour)

    def _level(self, y: float, pen: Any) -> None:
        self.painter.setPen(pen)
        self.painter.drawLine(QLineF(self.area.left(), y, self.area.right(), y))


def _bounds(table: pd.DataFrame) -> np.ndarray:
    return np.array([ticks_of(table[name]) for name in ("t_start", "t_end")])


def _colour(kind: str, opacity: float = 1.0) -> Any:
    colour = QColor(EVENT_COLOURS[kind])
    colour.setAlphaF(opacity)
    return colour

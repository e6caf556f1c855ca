"""The second tab: one transect's positions, the thresholds, and the events."""

from typing import Any

import numpy as np
import shapely
from qgis.core import Qgis, QgsExpression
from qgis.PyQt.QtCore import Qt, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import (
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from .. import stgeo
from ..dialog.editors import editor_of
from ..dialog.events_page import TYPING_PAUSE_MS, apply_typed, visit
from ..dialog.tables import STRETCHES, Table
from ..stgeo.frontend import COAST_COLOURS, RATE_THRESHOLDS
from .chart import Series, SeriesChart
from .map_button import MapButton


class ThresholdsForm(QWidget):
    edited = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        self.editors: dict[str, Any] = {}
        self._extent: dict[str, str] = {}
        for setting in (each for each in RATE_THRESHOLDS if not each.choices):
            editor = self.editors[setting.name] = editor_of(setting)
            editor.setPlaceholderText("Automatic while both are blank")
            editor.textEdited.connect(self.edited)
            form.addRow(setting.label, editor)

    def thresholds(self) -> Any:
        typed = {name: editor.value() for name, editor in self.editors.items()}
        return stgeo.Thresholds.of(typed | self._extent)

    def set_thresholds(self, thresholds: Any) -> None:
        rules = ",".join(f"{rule}={value}" for rule, value in thresholds.rules("front").items())
        self.editors["front"].set_value(rules)
        self.editors["immutability"].set_value(thresholds.immutability)
        self._extent = {"extent": thresholds.extent}


class TransectsPage(QWidget):
    mistyped = pyqtSignal(object)
    fed_back = pyqtSignal()

    def __init__(self, session: Any) -> None:
        super().__init__()
        self.session, self._canvas = session, session.iface.mapCanvas()
        self.transect: Any = None
        self._is_fed_back = False
        self.grid, self.chart = ThresholdsForm(), SeriesChart()
        self.table = Table(COAST_COLOURS)
        self.caption = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.pick = MapButton(self._canvas, "/mActionIdentify.svg", "Click a transect to plot it.")
        self.again = QToolButton(text="Use edits")
        self.again.setToolTip("Measure again on the layer of transects, as you have edited it.")
        self._lay_out()

        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self.apply)
        self.grid.edited.connect(self._pause.start)
        self.pick.tool.canvasClicked.connect(self._pick)
        self.again.clicked.connect(self._feed_back)
        self.table.chosen.connect(self._visit)
        session.measured.connect(self._show_measures)
        session.retuned.connect(self._show_events)
        self._show_measures()

    @property
    def layer(self) -> Any:
        """The result's transects on the map, unless they have been removed."""
        return self.session.group.layers.get("transects") if self.session.group else None

    def apply(self) -> None:
        apply_typed(self)

    def _lay_out(self) -> None:
        bar = QHBoxLayout()
        bar.addWidget(self.pick)
        bar.addWidget(self.caption, 1)
        bar.addWidget(self.again)
        views = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        for view in (self.chart, self.table):
            views.addWidget(view)
        views.setSizes([1100, 900])
        column = QVBoxLayout(self)
        column.setContentsMargins(6, 3, 6, 3)
        column.setSpacing(4)
        column.addLayout(bar)
        column.addWidget(views, 1)
        column.addWidget(self.grid)

    def _show_measures(self) -> None:
        result, layer = self.session.result, self.layer
        self.pick.setEnabled(result is not None)
        self.again.setEnabled(layer is not None and result.boxes is None)
        # Transects that are fed back keep their names, and the user is looking at one of them.
        stays = self._is_fed_back and result and self.transect in set(result.transects["transect"])
        self.transect = self.transect if stays else result and result.fastest
        self._is_fed_back = False
        if layer is not None:
            layer.selectionChanged.connect(self._follow_selection)
            selection = layer.selectionProperties()  # QGIS's yellow is lost on a thin line
            selection.setSelectionRenderingMode(Qgis.SelectionRenderingMode.CustomColor)
            selection.setSelectionColor(QColor("magenta"))
        self.pick.setChecked(result is not None)
        if result is not None and not self.session.is_retuning:
            self.grid.set_thresholds(result.thresholds)
        self._show_events()

    def _feed_back(self) -> None:
        self._is_fed_back = True
        self.fed_back.emit()

    def _show_events(self) -> None:
        result = self.session.result
        self.table.fill(result and result.events, STRETCHES, result and result.units)
        self._plot()

    def _plot(self) -> None:
        result, name = self.session.result, self.transect
        if result is None:
            self.caption.clear()
            self.chart.show_plot(None, "Run once, then click a transect on the map.")
            return
        self.caption.setText(f"Transect {name}: {result.describe(name)}")
        series = result.series(name)
        confidence = result.options.transects.confidence
        plot = Series(series, result.events_on(name), result.units, confidence)
        self.chart.show_plot(plot if len(series) else None, "It has no positions.")

    def _pick(self, point: Any) -> None:
        if (layer := self.layer) is not None:
            point = self.pick.tool.toLayerCoordinates(layer, point)
            transects = self.session.result.transects
            away = shapely.distance(
                transects.geometry.to_numpy(), shapely.Point(point.x(), point.y())
            )
            self._select(transects["transect"].tolist()[np.argmin(away)])

    def _select(self, name: Any) -> None:
        self.transect = name
        self._plot()
        if (layer := self.layer) is not None:
            rule = QgsExpression.createFieldEqualityExpression("transect", name)
            layer.selectByExpression(rule, Qgis.SelectBehavior.SetSelection)

    def _follow_selection(self) -> None:
        """QGIS's own tools and the attribute table choose a transect too."""
        layer, result = self.layer, self.session.result
        if layer is not None and layer.selectedFeatureCount() == 1:
            name = layer.selectedFeatures()[0]["transect"]
            if name != self.transect and name in result.transects["transect"].tolist():
                self.transect = name
                self._plot()

    def _visit(self, events: Any) -> None:
        result = self.session.result
        shape = events["geometry"].iloc[0]
        middle = shapely.get_point(shape, shapely.get_num_points(shape) // 2)
        row = np.argmin(shapely.distance(result.transects.geometry.to_numpy(), middle))
        self._select(result.transects["transect"].tolist()[row])
        bounds = shapely.total_bounds([shape, result.transects.geometry.iloc[row]])
        visit(self.session, events, bounds, COAST_COLOURS)

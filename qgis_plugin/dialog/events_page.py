"""The second tab: tuning thresholds by eye."""

from pathlib import Path
from typing import Any

import shapely
from qgis.core import QgsApplication, QgsRectangle
from qgis.PyQt.QtCore import Qt, QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QFileDialog,
    QHBoxLayout,
    QLabel,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from .. import canvas, stgeo, times
from ..settings import THRESHOLD_FILES
from ..stgeo.frontend import QUANTITIES, RULES, rule_series, suggested_thresholds, write_file
from .chart import Chart, Plot
from .editors import Choice
from .events_table import EventsTable
from .session import Session
from .thresholds_grid import ThresholdsGrid

# Joins a burst of keystrokes, and is too short to feel like waiting.
TYPING_PAUSE_MS = 100


class EventsPage(QWidget):
    mistyped = pyqtSignal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self._rule = session, "directed"
        self._objects: list[Any] = []
        self.grid, self.chart, self.table = ThresholdsGrid(), Chart(), EventsTable()
        self.object = Choice({})
        self.object.setToolTip("The object to plot.")
        self.quantity = Choice({key: key for key in QUANTITIES})
        self.quantity.setToolTip("The quantity to plot.")
        self.suggest = self._button("Suggest", "Fill in thresholds that suit this object.")
        self.clear = self._button("Auto", "Clear all, so that each object gets its own thresholds.")
        self.load = self._button("", "Load thresholds from a file.", "/mActionFileOpen.svg")
        self.save = self._button(
            "", "Save thresholds, for here or the command line.", "/mActionFileSave.svg"
        )
        self._lay_out()

        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self.apply)
        self.grid.edited.connect(self._pause.start)
        self.grid.entered.connect(self._plot_rule)
        self.object.activated.connect(self._plot)
        self.quantity.activated.connect(lambda: self._plot_rule(self.quantity.value(), "directed"))
        self.suggest.clicked.connect(lambda: self.use(self._suggested()))
        self.clear.clicked.connect(lambda: self.use(stgeo.Thresholds()))
        self.load.clicked.connect(self._load)
        self.save.clicked.connect(self._save)
        self.table.selectionModel().currentRowChanged.connect(self._visit)
        self.table.clicked.connect(self._visit)
        session.measured.connect(self._show_measures)
        session.retuned.connect(self._show_events)
        self._show_measures()

    def use(self, thresholds: Any) -> None:
        self.grid.set_thresholds(thresholds)
        self.apply()

    def apply(self) -> None:
        apply_typed(self)

    def _lay_out(self) -> None:
        bar = QHBoxLayout()
        bar.setSpacing(3)
        bar.addWidget(QLabel("Plot"))
        bar.addWidget(self.object, 1)
        bar.addWidget(self.quantity, 1)
        for button in (self.suggest, self.clear, self.load, self.save):
            bar.addWidget(button)
        views = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        for view in (self.chart, self.table):
            views.addWidget(view)
        views.setSizes([1100, 900])
        views.setMinimumHeight(self.chart.minimumHeight() + self.table.minimumHeight() + 6)
        column = QVBoxLayout(self)
        column.setContentsMargins(6, 3, 6, 3)
        column.setSpacing(4)
        column.addWidget(self.grid)
        column.addLayout(bar)
        column.addWidget(views, 1)

    def _button(self, text: str, help: str, icon: str | None = None) -> Any:
        button = QToolButton(text=text, toolTip=help)
        if icon:
            button.setIcon(QgsApplication.getThemeIcon(icon))
        return button

    def _show_measures(self) -> None:
        result = self.session.result
        self._objects = [] if result is None else result.steps["object"].unique().tolist()
        self.object.clear()
        self.object.addItems([str(name) for name in self._objects])
        self.suggest.setEnabled(bool(self._objects))
        self.grid.name_units(result and result.units)
        if result is not None:
            self._choose_the_liveliest(result.events)
        self._show_events()

    def _choose_the_liveliest(self, events: Any) -> None:
        """Start on the object with the most events, and on the quantity that fills most of them."""
        measured = events[events["type"].map(_quantity_of).notna()]
        if len(measured):
            own = measured[measured["object"] == measured["object"].mode().iloc[0]]
            self._choose(own["object"].iloc[0], own.groupby("type")["duration"].sum().idxmax())

    def _choose(self, name: Any, kind: str) -> None:
        if name in self._objects:
            self.object.setCurrentIndex(self._objects.index(name))
        self.quantity.set_value(_quantity_of(kind) or self.quantity.value())

    def _show_events(self) -> None:
        result = self.session.result
        self.table.show_events(result and result.events, result and result.units)
        self._plot()

    def _plot_rule(self, key: str, rule: str) -> None:
        self.quantity.set_value(key)
        self._rule = rule
        self._plot()

    def _plot(self) -> None:
        result, key = self.session.result, self.quantity.value()
        automatic = bool(self._objects) and result.thresholds.uses_defaults
        self.grid.hint(self._suggested() if automatic else None)
        if not self._objects:
            before = "Leave the thresholds blank at first. Run once, then tune them here by eye."
            self.chart.show_plot(None, "No object has two outlines." if result else before)
            return
        name = self._objects[self.object.currentIndex()]
        series = rule_series(
            result.steps, result.thresholds, result.units, name, key, result.analysis.ends
        )
        events = result.events[result.events["object"] == name]
        self.chart.show_plot(Plot(series, self._rule, QUANTITIES[key].noun, events, result.units))

    def _suggested(self) -> Any:
        name = self._objects[self.object.currentIndex()]
        return suggested_thresholds(self.session.result.steps, name)

    def _visit(self, index: Any) -> None:
        if not index.isValid():
            return
        result, events = self.session.result, self.table.rows.events.iloc[[index.row()]]
        event = events.iloc[0]
        self._choose(event["object"], event["type"])
        self._plot_rule(self.quantity.value(), _rule_of(event["rule"]))
        own = result.outlines[result.outlines["object"] == event["object"]]
        during = own.geometry[own["time"].between(event["t_start"], event["t_end"])]
        bounds = shapely.total_bounds([*during, event["geometry"]])
        map_canvas = self.session.iface.mapCanvas()
        canvas.zoom(map_canvas, QgsRectangle(*bounds), canvas.crs_of(result.outlines))
        if result.units.dated:
            canvas.show_moment(map_canvas, times.as_numbers(events["t_start"])[0])

    def _load(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Load thresholds", "", THRESHOLD_FILES)
        if name:
            with self.session.reporting():
                self.use(stgeo.Thresholds.of(name))

    def _save(self) -> None:
        with self.session.reporting():
            thresholds = self.grid.thresholds()
            if thresholds.uses_defaults:
                raise stgeo.StgeoError("No threshold is set. Type some, or press Suggest.")
            name, _ = QFileDialog.getSaveFileName(
                self, "Save thresholds", "thresholds.toml", THRESHOLD_FILES
            )
            if name:
                text = thresholds.to_text(Path(name).suffix)
                write_file(name, text.encode(), overwrite=True)  # the file dialog has asked


def apply_typed(page: Any) -> None:
    """Find the events under the thresholds in a page's grid, or say what is mistyped."""
    try:
        thresholds = page.grid.thresholds()
        if page.session.result is not None:
            thresholds.check(page.session.result.units)
    except stgeo.StgeoError as fault:
        page.mistyped.emit(fault)
    else:
        page.mistyped.emit(None)
        page.session.retune(thresholds)


def _quantity_of(kind: str) -> str | None:
    return next((key for key, quantity in QUANTITIES.items() if kind in quantity.types), None)


def _rule_of(rule: str) -> str:
    return rule if rule in RULES else "directed"

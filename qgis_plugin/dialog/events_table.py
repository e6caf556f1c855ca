"""The events as a sortable table, which spells out only the rows in view."""

from typing import Any

import numpy as np
import pandas as pd
from qgis.PyQt.QtCore import QAbstractTableModel, Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QAbstractItemView, QTableView

from .. import times
from ..stgeo.frontend import EVENT_COLOURS, QUANTITIES

COLUMNS = ("object", "type", "t_start", "duration", "amount")
HEADINGS = {"t_start": "start", "from_tr": "from", "to_tr": "to"}
WIDEST_COLUMN = 130

_KIND_OF_TYPE = {name: each.kind for each in QUANTITIES.values() for name in each.types}


class EventsModel(QAbstractTableModel):
    def __init__(self, parent: Any, columns: tuple[str, ...], colours: dict[str, str]) -> None:
        super().__init__(parent)
        self.columns, self._colours = columns, colours
        self.events = pd.DataFrame(columns=columns)
        self._units: Any = None
        self._order: tuple[int, Any] = (-1, Qt.SortOrder.AscendingOrder)

    def set_events(self, events: pd.DataFrame, units: Any) -> None:
        self.beginResetModel()
        self.events, self._units = pd.DataFrame(events), units
        column, order = self._order
        if column >= 0:
            ascending = order == Qt.SortOrder.AscendingOrder
            self.events = self.events.sort_values(
                self.columns[column], ascending=ascending, kind="stable"
            )
        self._cells = {name: self.events[name].array for name in self.columns}
        self._cells["t_start"] = times.as_numbers(self.events["t_start"])
        self.endResetModel()

    def sort(self, column: int, order: Any = Qt.SortOrder.AscendingOrder) -> None:
        self._order = column, order
        self.set_events(self.events, self._units)

    def rowCount(self, parent: Any = None) -> int:
        return len(self.events)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.columns)

    def headerData(
        self, section: int, orientation: Any, role: Any = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal:
            return HEADINGS.get(self.columns[section], self.columns[section])
        return None

    def data(self, index: Any, role: Any = Qt.ItemDataRole.DisplayRole) -> Any:
        name, row = self.columns[index.column()], index.row()
        if role == Qt.ItemDataRole.DisplayRole:
            return self._text(name, row)
        if role == Qt.ItemDataRole.ToolTipRole:
            return self._tip(self.events.iloc[[row]])
        if role == Qt.ItemDataRole.DecorationRole and name == "type":
            return QColor(self._colours[self._cells["type"][row]])
        return None

    def _tip(self, event: Any) -> str:
        start, end = (
            times.spelt(times.as_numbers(event[name])[0], self._units.dated)
            for name in ("t_start", "t_end")
        )
        return f"From {start} to {end}, by the rule {event['rule'].iloc[0]}. Click to go there."

    def _text(self, name: str, row: int) -> str:
        value, units = self._cells[name][row], self._units
        if name not in ("t_start", "duration", "amount"):
            return str(value)
        if name == "t_start":
            return times.spelt(value, units.dated, clock=False)
        kind = name if name == "duration" else _KIND_OF_TYPE.get(self._cells["type"][row])
        return units.show(value, kind) if kind and np.isfinite(value) else ""


class EventsTable(QTableView):
    def __init__(self, shown: tuple[str, ...] = COLUMNS, colours: Any = EVENT_COLOURS) -> None:
        super().__init__()
        self.rows = EventsModel(self, shown, colours)
        self.setModel(self.rows)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setMinimumHeight(90)
        rows, columns = self.verticalHeader(), self.horizontalHeader()
        rows.hide()
        rows.setMinimumSectionSize(0)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 3)
        columns.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        columns.setHighlightSections(False)
        columns.setResizeContentsPrecision(30)
        columns.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)

    def show_events(self, events: pd.DataFrame | None, units: Any) -> None:
        self.rows.set_events(self.rows.events[:0] if events is None else events, units)
        for column in range(self.rows.columnCount()):
            self.resizeColumnToContents(column)
            self.setColumnWidth(column, min(self.columnWidth(column), WIDEST_COLUMN))

"""Events and objects as sortable tables, which spell out only the rows in view."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd
from qgis.PyQt.QtCore import QAbstractTableModel, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QAbstractItemView, QTableView

from ..stgeo.frontend import EVENT_COLOURS, KIND_OF, Amounts, format_tick, ticks_of

WIDEST_COLUMN = 140

_Role = Qt.ItemDataRole


class Column(NamedTuple):
    field: str
    heading: str
    kind: str | None = None  # of unit; or "time", "change" for a signed share, or "own" by type
    help: str = ""
    is_rate: bool = False


EVENTS = (
    Column("object", "object"),
    Column("type", "type"),
    Column("amount", "amount", "own", "From its first outline to its last. Sorts by type."),
    Column("t_start", "start", "time", "In UTC."),
    Column("duration", "lasted", "duration"),
    Column("share", "share", "change", "Of the area at its start."),
    Column("peak_rate", "peak", "own", "The rate of its fastest step. Sorts by type.", True),
)
STRETCHES = (
    EVENTS[1],
    Column("amount", "amount", "own", "The mean over its transects. Sorts by type."),
    *EVENTS[3:5],
    Column("length", "coast", "length", "The length of the stretch."),
    Column("from_tr", "from", help="Its first transect."),
    Column("to_tr", "to", help="Its last transect."),
)
_CHANGE = Column("area_share", "change", "change", "Of area, from its first outline to its last.")
_AREAS = (
    EVENTS[0],
    Column("area_last", "last area", "area"),
    _CHANGE,
    Column("area_trend", "trend", "area", "The least-squares slope of its area.", True),
    Column("area_first", "first area", "area"),
)
_TRAVELS = (
    EVENTS[0],
    Column("path", "travelled", "length"),
    Column("mean_speed", "speed", "length", "The mean over all its steps.", True),
    Column("net_turn", "turned", "angle", "Counter-clockwise."),
    Column("at_rest", "at rest", "duration"),
    _CHANGE,
    Column("max_speed", "top speed", "length", "In its fastest step.", True),
)
# By map: the columns, the field that they are sorted by at first, and whether it ascends.
OBJECTS = {
    "drift": (_TRAVELS, "path", False),
    "progression": (_AREAS, "area_last", False),
    "retreat": (_AREAS, "area_share", True),
}


class Rows(QAbstractTableModel):
    def __init__(self, parent: Any, colours: Mapping[str, str]) -> None:
        super().__init__(parent)
        self.columns: list[Column] = []
        self.frame, self._colours = pd.DataFrame(), colours
        self._units: Any = None
        self._order: tuple[int, Any] = (-1, Qt.SortOrder.AscendingOrder)

    def fill(self, frame: pd.DataFrame, columns: Sequence[Column], units: Any) -> None:
        self.beginResetModel()
        self.frame, self._units = pd.DataFrame(frame), units
        self.columns = [column for column in columns if column.field in frame]
        place, order = self._order
        if 0 <= place < len(self.columns):
            self.frame = _sorted(self.frame, self.columns[place], order)
        self.endResetModel()

    def sort(self, column: int, order: Any = Qt.SortOrder.AscendingOrder) -> None:
        self._order = column, order
        self.fill(self.frame, self.columns, self._units)

    def rowCount(self, parent: Any = None) -> int:
        return len(self.frame)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Any, role: Any = _Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        column = self.columns[section]
        return {_Role.DisplayRole: column.heading, _Role.ToolTipRole: column.help}.get(role)

    def data(self, index: Any, role: Any = _Role.DisplayRole) -> Any:
        column, row = self.columns[index.column()], index.row()
        if role == _Role.DisplayRole:
            return self._text(column, row)
        if role == _Role.ToolTipRole and "rule" in self.frame:
            start, end = (self._time(name, row, clock=True) for name in ("t_start", "t_end"))
            rule = self.frame["rule"].array[row]
            return f"From {start} to {end}, by the rule {rule}. Click to go there."
        if role == _Role.DecorationRole and column.field == "type":
            return QColor(self._colours[self.frame["type"].array[row]])
        return None

    def _text(self, column: Column, row: int) -> str:
        value, kind, units = self.frame[column.field].array[row], column.kind, self._units
        if pd.isna(value):
            return ""
        if kind is None:
            return str(value)
        if kind == "time":
            return self._time(column.field, row, clock=units.rate_unit[0] == "hour")
        amounts = Amounts(units)
        if kind == "change":
            return amounts.change(round(value, 3) + 0)
        kind = KIND_OF[self.frame["type"].array[row]] if kind == "own" else kind
        return (amounts.rate if column.is_rate else amounts.show)(value, kind)

    def _time(self, field: str, row: int, clock: bool) -> str:
        (time,) = ticks_of(self.frame[field].iloc[[row]])
        return format_tick(time, self._units.dated, clock=clock)


def _sorted(frame: pd.DataFrame, column: Column, order: Any) -> pd.DataFrame:
    """Amounts of different types have different units, so each type is sorted by its own sizes."""
    ascending = order == Qt.SortOrder.AscendingOrder
    if column.kind != "own":
        return frame.sort_values(column.field, ascending=ascending, kind="stable")
    sizes = frame[column.field].abs()
    keys = pd.DataFrame({"blank": sizes.isna(), "type": frame["type"], "size": sizes})
    return frame.loc[keys.sort_values([*keys], ascending=[True, True, ascending]).index]


class Table(QTableView):
    chosen = pyqtSignal(object)  # a frame of the one row, by click or by key

    def __init__(self, colours: Mapping[str, str] = EVENT_COLOURS) -> None:
        super().__init__()
        self.rows = Rows(self, colours)
        self.setModel(self.rows)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setMinimumHeight(70)
        rows, columns = self.verticalHeader(), self.horizontalHeader()
        rows.hide()
        rows.setMinimumSectionSize(0)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 3)
        columns.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        columns.setHighlightSections(False)
        columns.setResizeContentsPrecision(30)
        columns.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        self.selectionModel().selectionChanged.connect(self._choose)
        self.clicked.connect(self._choose)
        self.rows.modelReset.connect(self._fit_columns)

    def fill(self, frame: pd.DataFrame | None, columns: Sequence[Column], units: Any) -> None:
        self.rows.fill(pd.DataFrame() if frame is None else frame, columns, units)

    def sort_by(self, field: str, ascending: bool) -> None:
        fields = [column.field for column in self.rows.columns]
        order = Qt.SortOrder.AscendingOrder if ascending else Qt.SortOrder.DescendingOrder
        self.sortByColumn(fields.index(field) if field in fields else -1, order)

    def _fit_columns(self) -> None:
        """Only the sorted column has room for an arrow, since the dock is narrow."""
        metrics, by = self.fontMetrics(), self.horizontalHeader().sortIndicatorSection()
        for place, column in enumerate(self.rows.columns):
            heading = metrics.horizontalAdvance(column.heading) + metrics.height() * (place == by)
            width = max(self.sizeHintForColumn(place), heading) + metrics.height() // 2
            self.setColumnWidth(place, min(width, WIDEST_COLUMN))

    def _choose(self) -> None:
        for index in self.selectionModel().selectedRows():
            self.chosen.emit(self.rows.frame.iloc[[index.row()]])

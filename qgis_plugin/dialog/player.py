"""Play and pause in the dock, since the Temporal Controller is too wide for small screens."""

from typing import Any

from qgis.core import Qgis, QgsApplication
from qgis.PyQt.QtCore import pyqtSignal, pyqtSlot
from qgis.PyQt.QtWidgets import QHBoxLayout, QLabel, QToolButton, QWidget

from .. import canvas
from ..stgeo.frontend import format_tick

_Mode = Qgis.TemporalNavigationMode


class Player(QWidget):
    frame_changed = pyqtSignal(object)  # its start and end, or None while all times are shown

    def __init__(self, map_canvas: Any) -> None:
        super().__init__()
        self._canvas, self._controller = map_canvas, map_canvas.temporalController()
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        self.timed = self._toggle("/propertyicons/temporal.svg", "Show one frame, or all times.")
        self.play = self._toggle("/temporal_navigation/forward.svg", "Play or pause.")
        self.date = QLabel(toolTip="The start of the frame on the map, in UTC.")
        self.timed.clicked.connect(self._set_timed)
        self.play.clicked.connect(self._set_playing)
        self._controller.stateChanged.connect(self.follow)
        self._controller.navigationModeChanged.connect(self.follow)
        self._controller.updateTemporalRange.connect(self.follow)

    def seek(self, time: float) -> None:
        if self.isEnabled():
            canvas.show_moment(self._canvas, time)

    def _toggle(self, icon: str, help: str) -> Any:
        button = QToolButton(icon=QgsApplication.getThemeIcon(icon), toolTip=help, checkable=True)
        self.layout().addWidget(button)
        return button

    def _set_timed(self, timed: bool) -> None:
        self._controller.pause()
        self._controller.setNavigationMode(_Mode.Animated if timed else _Mode.Disabled)

    def _set_playing(self, playing: bool) -> None:
        self._set_timed(True)
        if playing:
            self._controller.playForward()

    @pyqtSlot()  # without the signals' arguments, one of which PyQt5 cannot convert
    def follow(self) -> None:
        controller = self._controller
        timed = controller.navigationMode() == _Mode.Animated
        self.timed.setChecked(timed)
        self.play.setChecked(controller.animationState() == Qgis.AnimationState.Forward)
        frame = controller.dateTimeRangeForFrameNumber(controller.currentFrameNumber())
        ends = frame.begin().toMSecsSinceEpoch(), frame.end().toMSecsSinceEpoch()
        is_framed = timed and self.isEnabled()
        self.date.setText(format_tick(ends[0], True) if is_framed else "")
        self.frame_changed.emit(ends if is_framed else None)

"""What QGIS loads. It imports nothing heavy, so QGIS starts as fast, and without the libraries."""

from typing import Any

from qgis.core import QgsApplication, QgsProject
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from . import canvas, storage
from .installation import ICON, what_is_missing
from .messages import warn
from .toolbox.provider import Provider


class Plugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Provider | None = None
        self.action: Any = None
        self.dock: Any = None
        self.rates_action: Any = None
        self.rates_dock: Any = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        QgsProject.instance().writeProject.connect(storage.before_saving)
        QgsProject.instance().readProject.connect(self._after_reading)
        self.action = QAction(QIcon(str(ICON)), "Detect Change Events…", self.iface.mainWindow())
        self.action.triggered.connect(lambda: self.show_dock())
        self.iface.addPluginToVectorMenu("stgeo", self.action)
        self.iface.addToolBarIcon(self.action)
        self.rates_action = QAction(
            QIcon(str(ICON)), "Rates along Transects…", self.iface.mainWindow()
        )
        self.rates_action.triggered.connect(lambda: self.show_rates_dock())
        self.iface.addPluginToVectorMenu("stgeo", self.rates_action)

    def show_dock(self) -> None:
        if self._can_run():
            from .dialog.dock import Dock

            self.dock = self._shown(self.dock, Dock, beside=self.rates_dock)

    def show_rates_dock(self) -> None:
        if self._can_run():
            from .rates.dock import RatesDock

            self.rates_dock = self._shown(self.rates_dock, RatesDock, beside=self.dock)

    def _after_reading(self) -> None:
        canvas.restore_all_times(self.iface.mapCanvas())

    def _can_run(self) -> bool:
        if advice := what_is_missing():
            warn(self.iface, advice)
        return not advice

    def _shown(self, dock: Any, kind: Any, beside: Any) -> Any:
        if dock is None:
            dock = kind(self.iface)
            self.iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
            if beside is not None:
                self.iface.mainWindow().tabifyDockWidget(beside, dock)
        dock.setUserVisible(True)
        return dock

    def unload(self) -> None:
        for dock in filter(None, (self.dock, self.rates_dock)):
            dock.session.close()
            self.iface.removeDockWidget(dock)
            dock.deleteLater()
        if self.action is not None:
            QgsProject.instance().writeProject.disconnect(storage.before_saving)
            QgsProject.instance().readProject.disconnect(self._after_reading)
            self.iface.removeToolBarIcon(self.action)
            for action in (self.action, self.rates_action):
                self.iface.removePluginVectorMenu("stgeo", action)
                action.deleteLater()
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
        self.provider = self.action = self.dock = self.rates_action = self.rates_dock = None

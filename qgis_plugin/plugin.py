"""What QGIS loads. It imports nothing heavy, so QGIS starts as fast, and without the libraries."""

from typing import Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from .installation import ICON, what_is_missing
from .messages import warn
from .toolbox.provider import Provider


class Plugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Provider | None = None
        self.action: Any = None
        self.dock: Any = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        self.action = QAction(QIcon(str(ICON)), "Detect Change Events…", self.iface.mainWindow())
        self.action.triggered.connect(lambda: self.show_dock())
        self.iface.addPluginToVectorMenu("stgeo", self.action)
        self.iface.addToolBarIcon(self.action)

    def show_dock(self) -> None:
        if advice := what_is_missing():
            warn(self.iface, advice)
            return
        if self.dock is None:
            from .dialog.dock import Dock

            self.dock = Dock(self.iface)
            self.iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        self.dock.setUserVisible(True)

    def unload(self) -> None:
        if self.dock is not None:
            self.dock.session.close()
            self.iface.removeDockWidget(self.dock)
            self.dock.deleteLater()
        if self.action is not None:
            self.iface.removePluginVectorMenu("stgeo", self.action)
            self.iface.removeToolBarIcon(self.action)
            self.action.deleteLater()
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
        self.provider = self.action = self.dock = None

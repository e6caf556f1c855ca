"""For scripts that the QGIS desktop runs with `--code`: they act as a user would, and then quit."""

import os
import sys
import traceback

import qgis.utils
from qgis.core import QgsApplication, QgsProject
from qgis.PyQt.QtCore import QTimer

timer = QTimer(interval=300)


def drive(script):
    """Run a generator, which yields to wait until no task runs and the map is drawn."""

    def step():
        if QgsApplication.taskManager().count() or qgis.utils.iface.mapCanvas().isDrawing():
            return
        try:
            next(script)
        except StopIteration:
            timer.stop()
            QgsProject.instance().setDirty(False)
            qgis.utils.iface.actionExit().trigger()

    def fail(*error):
        traceback.print_exception(*error, file=sys.__stderr__)
        os._exit(1)

    sys.excepthook = fail
    timer.timeout.connect(step)
    timer.start()


def panel(action):
    """Open a dock from the menu."""
    plugin = qgis.utils.plugins["stgeo_qgis"]
    getattr(plugin, action).trigger()
    return getattr(plugin, action.replace("action", "dock"))

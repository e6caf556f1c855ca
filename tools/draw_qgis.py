"""Takes the pictures of QGIS in docs/images, from the samples. From the repository root:

QT_QPA_PLATFORM=xcb xvfb-run -s "-screen 0 1440x900x24" .ci/qgis qgis --code tools/draw_qgis.py
"""

from collections.abc import Iterator

from qgis.PyQt.QtWidgets import QDockWidget
from qgis.utils import iface

from tests.in_qgis.desktop import drive, panel


def take(name: str) -> Iterator[None]:
    yield
    yield
    iface.messageBar().clearWidgets()
    iface.mainWindow().grab().save(f"docs/images/qgis-{name}.png")
    iface.newProject(False)
    yield


def pictures() -> Iterator[None]:
    iface.mainWindow().setGeometry(0, 0, 1366, 768)
    iface.mainWindow().findChild(QDockWidget, "Browser").hide()
    dock = panel("action")
    yield
    dock.sample.click()
    yield from take("dialog")

    next(each for each in dock.sample.menu().actions() if each.text() == "wildfire").trigger()
    yield
    dock.input.editors["kind"].set_value("fire")
    dock.run.click()
    yield
    dock.events.tuning.click()
    yield from take("fire")

    dock.hide()
    panel("rates_action").sample.click()
    yield from take("rates")


drive(pictures())

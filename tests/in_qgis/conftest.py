"""These tests run inside QGIS, against the built zip in a clean profile: see .ci/qgis."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
import qgis.utils
from pandas.testing import assert_frame_equal
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsDateTimeRange,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProject,
    QgsRenderedFeatureHandlerInterface,
    QgsTemporalNavigationObject,
    QgsVectorLayer,
)
from qgis.gui import QgsMessageBar
from qgis.PyQt.QtCore import QCoreApplication, QDateTime, QEvent, QSize
from qgis.PyQt.QtWidgets import QFileDialog

PLUGIN = "stgeo_qgis"
sys.path.append(os.environ["QGIS_PLUGINPATH"])


@pytest.fixture(scope="session")
def iface(qgis_iface, qgis_canvas, qgis_processing):
    bar = QgsMessageBar()
    qgis_iface.messageBar = lambda: bar
    qgis_iface.controller = QgsTemporalNavigationObject()
    qgis_canvas.setTemporalController(qgis_iface.controller)
    qgis.utils.plugin_paths = [os.environ["QGIS_PLUGINPATH"]]
    qgis.utils.updateAvailablePlugins()
    assert qgis.utils.loadPlugin(PLUGIN)
    assert qgis.utils.startPlugin(PLUGIN)
    yield qgis_iface
    qgis.utils.unloadPlugin(PLUGIN)


@pytest.fixture(autouse=True)
def no_error_in_a_slot(monkeypatch):
    """Qt only prints an exception that a slot raises."""
    escaped = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: escaped.append(error))
    yield
    for error in escaped:
        raise error


@pytest.fixture
def project(iface):
    QgsProject.instance().clear()
    iface.messageBar().clearWidgets()
    return QgsProject.instance()


@pytest.fixture
def warnings(iface):
    """Those in the message bar now."""
    bar = iface.messageBar()
    return lambda: [
        item.text() for item in bar.items() if item.level() == Qgis.MessageLevel.Warning
    ]


@pytest.fixture
def library(iface):
    """The library as the plugin bundles it."""
    from stgeo_qgis import stgeo

    return stgeo


@pytest.fixture(scope="session")
def assert_same_layer():
    def check(found, expected):
        """Equal in all, but that QGIS makes every polygon of a shapefile multi-part."""
        assert found.geom_equals(expected.geometry).all()
        assert found.crs.equals(expected.crs)
        assert_frame_equal(*(each.drop(columns="geometry") for each in (found, expected)))

    return check


@pytest.fixture
def dock(project, settle):
    plugin = qgis.utils.plugins[PLUGIN]
    plugin.action.trigger()
    yield plugin.dock
    settle()


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            QCoreApplication.processEvents()
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            time.sleep(0.005)

    return wait


@pytest.fixture(scope="session")
def settle(wait_until):
    """Wait for every background task to end."""
    return lambda: wait_until(lambda: not QgsApplication.taskManager().count())


@pytest.fixture
def add_layer(project, tmp_path):
    def add(path):
        """A copy, since QGIS may write beside a file that it opens."""
        for file in path.parent.glob(f"{path.stem}.*"):
            (tmp_path / file.name).write_bytes(file.read_bytes())
        return project.addMapLayer(QgsVectorLayer(str(tmp_path / path.name), path.stem))

    return add


@pytest.fixture
def icebergs(add_layer, sample_data):
    return add_layer(sample_data / "icebergs.gpkg")


@pytest.fixture(scope="session")
def from_command_line(tmp_path_factory, sample_data):
    """The icebergs' result with every layer, as `stgeo detect` writes it."""
    path = tmp_path_factory.mktemp("command") / "events.gpkg"
    detect = ["detect", sample_data / "icebergs.gpkg", "-o", path, "--layers", "all"]
    subprocess.run(
        [sys.executable, "-m", "stgeo", *detect], check=True, cwd=Path(__file__).parents[2]
    )
    return path


@pytest.fixture
def run(dock, settle):
    def press(layer, **options):
        dock.input.layer.setLayer(layer)
        for name, value in options.items():
            dock.input.editors[name].set_value(value)
        dock.run.click()
        settle()
        return dock.session.result

    return press


@pytest.fixture
def add(settle):
    """Choose from a dock's Add menu."""

    def choose(dock, words):
        dock.add.menu().aboutToShow.emit()
        next(action for action in dock.add.menu().actions() if words in action.text()).trigger()
        settle()

    return choose


@pytest.fixture
def choose_file(monkeypatch):
    def choose(path):
        for question in ("getSaveFileName", "getOpenFileName"):
            monkeypatch.setattr(QFileDialog, question, lambda *args, **kwargs: (str(path), ""))

    return choose


@pytest.fixture
def panel(project, settle):
    plugin = qgis.utils.plugins["stgeo_qgis"]
    plugin.rates_action.trigger()
    yield plugin.rates_dock
    settle()


@pytest.fixture
def measured(panel, wait_until):
    """Do something that starts a job, and wait for its result."""

    def after(start):
        before = panel.session.result
        start()
        wait_until(lambda: panel.session.job is None)
        assert panel.session.result is not before, panel.status.text()
        return panel.session.result

    return after


class Witness(QgsRenderedFeatureHandlerInterface):
    def __init__(self):
        super().__init__()
        self.drawn = set()

    def handleRenderedFeature(self, feature, bounds, context):
        self.drawn.add(feature.id())


def features_drawn(layer, frame=None):
    """The ids of the features that QGIS really draws, in a frame or at all times."""
    settings, witness = QgsMapSettings(), Witness()
    settings.setLayers([layer])
    settings.setExtent(layer.extent().scaled(1.1))
    settings.setOutputSize(QSize(200, 200))
    settings.addRenderedFeatureHandler(witness)
    if frame:
        ends = (QDateTime.fromSecsSinceEpoch(int(end.timestamp())).toUTC() for end in frame)
        settings.setIsTemporal(True)
        settings.setTemporalRange(QgsDateTimeRange(*ends, True, False))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    return witness.drawn


@pytest.fixture
def drawn():
    return features_drawn

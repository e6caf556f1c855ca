"""Two visits to the QGIS desktop, for test_projects.py. Each writes down what it saw."""

import json
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtTest import QTest
from qgis.utils import iface

from .desktop import panel


def work_and_save(folder):
    objects, coast = panel("action"), panel("rates_action")
    for dock, cell, text in (
        (objects, objects.events.grid.cells["rotation", "directed"], "100"),
        (coast, coast.events.grid.editors["front"], "50 m"),
    ):
        dock.sample.click()
        yield
        QTest.keyClicks(cell, text)
        yield
        yield
    assert QgsProject.instance().write(str(Path(folder, "work.qgz")))
    _write_down(Path(folder, "saved.json"), objects, coast)


def reopen_and_tune(folder):
    assert iface.addProject(str(Path(folder, "work.qgz")))
    yield
    objects, coast = panel("action"), panel("rates_action")
    yield
    _write_down(Path(folder, "reopened.json"), objects, coast)
    objects.events.clear.click()
    yield
    _write_down(Path(folder, "retuned.json"), objects, coast)


def _write_down(path, *docks):
    nodes = QgsProject.instance().layerTreeRoot().findLayers()
    seen = {
        "layers": {f"{node.parent().name()}/{node.name()}": _state(node) for node in nodes},
        "events": [dock.session.result.events["event_id"].tolist() for dock in docks],
        "drawn": [
            [row["event_id"] for row in dock.session.group.layers["events"].getFeatures()]
            for dock in docks
        ],
        "typed": [dock.events.grid.thresholds().to_mapping() for dock in docks],
        "inputs": [dock.input.layer.currentLayer().name() for dock in docks],
        "shows_one_frame": iface.mapCanvas().mapSettings().isTemporal(),
        "is_dirty": QgsProject.instance().isDirty(),
    }
    path.write_text(json.dumps(seen))


def _state(node):
    layer = node.layer()
    return {
        "rows": len(list(layer.getFeatures())),
        "is_on": node.isVisible(),
        "is_temporary": layer.isTemporary(),
        "symbols": layer.renderer() and layer.renderer().dump(),
    }

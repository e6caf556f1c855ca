"""Times the plugin inside QGIS, and prints JSON.

.ci/qgis python benchmarks/in_qgis.py redraw [FILE time=FIELD id=FIELD]
.ci/qgis python benchmarks/in_qgis.py detect FILE [TIME_FIELD=date ...]
"""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from qgis.core import QgsApplication, QgsProject, QgsTemporalNavigationObject, QgsVectorLayer
from qgis.gui import QgsLayerTreeMapCanvasBridge, QgsMapCanvas, QgsMessageBar
from qgis.PyQt.QtCore import QEventLoop, Qt
from qgis.PyQt.QtWidgets import QMainWindow

sys.path.append(os.environ["QGIS_PLUGINPATH"])

from stgeo_qgis.dialog.dock import Dock
from stgeo_qgis.stgeo.evaluation.shapes import moved, random_shape, redrawn
from stgeo_qgis.toolbox.provider import Provider

RADIUS = 1000.0


def timed(action: Callable[[], object]) -> dict[str, float]:
    wall, processor = time.perf_counter(), time.process_time()
    action()
    return {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - processor}


def wanderers(objects: int, steps: int) -> gpd.GeoDataFrame:
    """Simulated bodies that walk and spin at random, so that nearly every step can be an event."""
    rng, rows = np.random.default_rng(0), []
    dates = pd.date_range("2020-01-01", periods=steps + 1)
    for number in range(objects):
        shape, home = random_shape(rng, RADIUS), 20 * RADIUS * complex(*divmod(number, 10))
        path = home + np.cumsum(rng.normal(0, RADIUS / 3, (len(dates), 2)) @ [1, 1j])
        turns = np.cumsum(rng.normal(0, 8, len(dates)))
        for date, shift, turn in zip(dates, path, turns, strict=True):
            rows.append((number, date, moved(redrawn(shape, rng), shift, turn)))
    return gpd.GeoDataFrame(rows, columns=["id", "date", "geometry"], crs="EPSG:6931")


def redraw(
    folder: Path, file: str | None, options: list[str], objects: int, steps: int
) -> dict[str, object]:
    """From a keystroke in a threshold's cell until the plot, the table and the map are painted.

    It is timed on the map that the result opens on, and again with the layer of events on.
    `run` is the time before that, from the button Run until the first map is painted.
    """
    window, canvas, bar = QMainWindow(), QgsMapCanvas(), QgsMessageBar()
    controller, project = QgsTemporalNavigationObject(), QgsProject.instance()
    canvas.setTemporalController(controller)
    canvas.setCachingEnabled(True)  # as in the desktop
    bridge = QgsLayerTreeMapCanvasBridge(project.layerTreeRoot(), canvas, window)
    dock = Dock(
        SimpleNamespace(mainWindow=lambda: window, mapCanvas=lambda: canvas, messageBar=lambda: bar)
    )
    window.setCentralWidget(canvas)
    window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
    window.resize(1366, 768)
    window.show()

    def until(signal: Any, action: Callable[[], object] = lambda: None) -> None:
        loop = QEventLoop()
        signal.connect(loop.quit)
        action()
        loop.exec()

    def after(action: Callable[[], object], finished: Any) -> None:
        until(finished, action)
        until(canvas.mapCanvasRefreshed)
        dock.repaint()

    if file is None:
        wanderers(objects, steps).to_file(file := str(folder / "input.gpkg"))
    project.addMapLayer(QgsVectorLayer(file))
    dock.input.restore({"options": dict(each.split("=", 1) for each in options)})
    dock.session.failed.connect(sys.exit)
    first = timed(lambda: after(dock.run.click, dock.session.measured))
    dock.events.tuning.setChecked(True)
    cells = dock.events.grid.cells
    cells["rotation", "directed"].setText("10")
    cells["area", "directed"].setText("5%")
    found: dict[str, object] = {"steps": len(dock.session.result.steps), "run": first}
    events = project.layerTreeRoot().findLayer(dock.session.group.layers["events"])
    for name in ("opening_map", "with_events"):
        events.setItemVisibilityChecked(name == "with_events")
        bridge.setCanvasLayers()
        until(canvas.mapCanvasRefreshed, canvas.refresh)
        runs = []
        for metres in (300, 400, 500, 600, 700):
            for key in ("translation", "front"):
                cells[key, "directed"].setText(str(metres))
            run = timed(lambda: after(dock.events.grid.edited.emit, dock.session.retuned))
            runs.append(run | {"events": len(dock.session.result.events)})
        typical = {key: median(run[key] for run in runs) for key in runs[0]}
        found[name] = typical | {"most_cpu_seconds": max(run["cpu_seconds"] for run in runs)}
    return found


def detect(folder: Path, file: str, parameters: list[str]) -> dict[str, object]:
    """`stgeo:detect` from opening the layer to the written file, with QGIS already running."""
    import processing

    provider, outputs = Provider(), {}
    QgsApplication.processingRegistry().addProvider(provider)
    given = dict(each.split("=", 1) for each in parameters)
    given |= {"INPUT": file, "OUTPUT": str(folder / "result.gpkg")}
    run = timed(lambda: outputs.update(processing.run("stgeo:detect", given)))
    return run | {"events": outputs["EVENT_COUNT"]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("redraw", help=redraw.__doc__)
    command.add_argument("file", nargs="?", help="without one, simulated bodies")
    command.add_argument("options", nargs="*", metavar="NAME=VALUE")
    command.add_argument("--objects", type=int, default=100)
    command.add_argument("--steps", type=int, default=100, help="of each object")
    command.set_defaults(benchmark=redraw)
    command = commands.add_parser("detect", help=detect.__doc__)
    command.add_argument("file")
    command.add_argument("parameters", nargs="*", metavar="NAME=VALUE")
    command.set_defaults(benchmark=detect)
    arguments = vars(parser.parse_args())

    application = QgsApplication([], True)
    application.initQgis()
    with TemporaryDirectory() as scratch:
        print(json.dumps(arguments.pop("benchmark")(Path(scratch), **arguments)), flush=True)
        QgsProject.instance().clear()
    application.exitQgis()

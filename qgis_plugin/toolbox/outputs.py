"""Loading an algorithm's layers into the project, as the dialog would show them."""

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
)
from qgis.utils import iface

from .. import canvas, groups, storage

# Processing calls these after the algorithm is gone, and keeps no Python reference itself.
_waiting: set["Finisher"] = set()


class Arrival:
    """One result's layers, which Processing hands over one at a time."""

    def __init__(self, drawing: Any) -> None:
        self.files, self.shown, self.period = drawing.files, drawing.shown, drawing.period
        self._group, self._attached = groups.Group(), dict[Path, Path]()

    def receive(self, layer: Any, name: str) -> None:
        self._group.enrol(layer, name)
        groups.present(layer, name in self.shown)
        if storage.is_scratch(file := self.files[name]):
            if file not in self._attached:
                self._attached[file] = storage.attach(file)
            storage.move(layer, self._attached[file])
        if self.period and iface and iface.mapCanvas().temporalController():
            canvas.prepare_to_play(iface.mapCanvas(), *self.period)


class Finisher(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, arrival: Arrival, name: str) -> None:
        super().__init__()
        self.arrival, self.name = arrival, name
        _waiting.add(self)

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        self.arrival.receive(layer, self.name)


def load_later(context: Any, source: str, name: str) -> Any:
    details = QgsProcessingContext.LayerDetails(
        name, context.project(), name.upper(), QgsProcessingUtils.LayerHint.Vector
    )
    details.forceName = True
    context.addLayerToLoadOnCompletion(source, details)
    return context.layerToLoadOnCompletionDetails(source)


def load_result_later(context: Any, title: str, drawing: Any) -> None:
    arrival = Arrival(drawing)
    for name, file in drawing.files.items():
        details = load_later(context, canvas.layer_source(file, name), name)
        details.groupName = f"stgeo: {title}"
        details.layerSortKey = len(groups.DRAWING_ORDER) - groups.DRAWING_ORDER.index(name)
        details.setPostProcessor(Finisher(arrival, name))

"""Loading an algorithm's layers into the project, styled and ready to play."""

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
)
from qgis.utils import iface

from .. import canvas

# Processing calls these after the algorithm is gone, and keeps no Python reference itself.
_waiting: set["Finisher"] = set()


class Finisher(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, name: str, period: tuple[float, float, float] | None) -> None:
        super().__init__()
        self.name, self.period = name, period
        _waiting.add(self)

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        canvas.dress(layer, self.name)
        if self.period and iface and iface.mapCanvas().temporalController():
            canvas.animate(iface, *self.period)


def load_later(context: Any, source: str, name: str) -> Any:
    details = QgsProcessingContext.LayerDetails(
        name, context.project(), name.upper(), QgsProcessingUtils.LayerHint.Vector
    )
    details.forceName = True
    context.addLayerToLoadOnCompletion(source, details)
    return context.layerToLoadOnCompletionDetails(source)


def load_result_later(
    context: Any, path: Path, names: set[str], period: tuple[float, float, float] | None
) -> None:
    for name in names - set(canvas.HIDDEN):
        details = load_later(context, canvas.layer_source(path, name), name)
        details.groupName = f"stgeo: {path.stem}"
        details.layerSortKey = len(canvas.DRAWING_ORDER) - canvas.DRAWING_ORDER.index(name)
        details.setPostProcessor(Finisher(name, period))

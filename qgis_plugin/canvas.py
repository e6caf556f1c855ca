"""Results on the map: their layers, the view and the Temporal Controller."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsDataProvider,
    QgsDateTimeRange,
    QgsInterval,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDateTime, Qt, QTimeZone
from qgis.PyQt.QtWidgets import QDockWidget

# Drawn from the top down. The timeline repeats the events, so it starts switched off.
DRAWING_ORDER = (
    *("fronts", "steps", "tracks", "events", "changes", "outlines", "timeline"),
    *("transects", "boxes", "lines", "positions"),
)
HIDDEN = ("timeline",)

# Marks a layer as a result, which is then not offered as input.
RESULT_PROPERTY = "stgeo/layer"

# More frames than the slider has pixels could not be told apart.
MOST_FRAMES = 1000
MARGIN = 1.2

_Unit = Qgis.TemporalUnit
_FRAME_UNITS = (_Unit.Years, _Unit.Days, _Unit.Hours, _Unit.Minutes, _Unit.Seconds)


def layer_source(path: Path | str, name: str) -> str:
    return f"{path}|layername={name}"


def open_layer(source: str, name: str) -> Any:
    options = QgsVectorLayer.LayerOptions()
    options.skipCrsValidation = True
    return QgsVectorLayer(source, name, "ogr", options)


def dress(layer: Any, name: str) -> None:
    """Give a result's layer the style that its file holds."""
    layer.loadDefaultStyle()
    layer.setCustomProperty(RESULT_PROPERTY, name)
    layer.triggerRepaint()


class Group:
    """One result's layers in the project. The user may remove any of them at any time."""

    def __init__(self, title: str, path: Path, names: list[str]) -> None:
        self.title, self._ids = title, {}
        project = QgsProject.instance()
        group = project.layerTreeRoot().insertGroup(0, title)
        for name in sorted(names, key=DRAWING_ORDER.index):
            layer = open_layer(layer_source(path, name), name)
            dress(layer, name)
            self._ids[name] = project.addMapLayer(layer, addToLegend=False).id()
            node = group.addLayer(layer)
            node.setItemVisibilityChecked(name not in HIDDEN)
            node.setExpanded(name in ("events", "transects"))

    @property
    def layers(self) -> dict[str, Any]:
        found = {name: QgsProject.instance().mapLayer(key) for name, key in self._ids.items()}
        return {name: layer for name, layer in found.items() if layer is not None}

    @property
    def is_temporary(self) -> bool:
        folder = QgsProcessingUtils.tempFolder()
        return all(Path(layer.source()).is_relative_to(folder) for layer in self.layers.values())

    def point_at(self, path: Path, names: Collection[str]) -> None:
        """Show these layers from another file, where they stand in the legend."""
        for name, layer in self.layers.items():
            if name in names:
                options = QgsDataProvider.ProviderOptions()
                layer.setDataSource(layer_source(path, name), layer.name(), "ogr", options)
                layer.reload()
                dress(layer, name)

    def remove(self) -> None:
        project = QgsProject.instance()
        project.removeMapLayers([layer.id() for layer in self.layers.values()])
        group = project.layerTreeRoot().findGroup(self.title)
        if group is not None and not group.children():
            group.parent().removeChildNode(group)


def crs_of(frame: Any) -> Any:
    return QgsCoordinateReferenceSystem.fromWkt(frame.crs.to_wkt() if frame.crs else "")


def zoom(canvas: Any, extent: Any, crs: Any) -> None:
    view = canvas.mapSettings().destinationCrs()
    try:
        extent = QgsCoordinateTransform(crs, view, QgsProject.instance()).transformBoundingBox(
            extent
        )
    except QgsCsException:
        return  # the place does not exist in the map's projection
    canvas.setExtent(extent.scaled(MARGIN))
    canvas.refresh()


def animate(iface: Any, first: float, last: float, step: float) -> None:
    """Set the Temporal Controller to play a period. Times are in milliseconds since 1970."""
    period = QgsDateTimeRange(_moment(first), _moment(last))
    QgsProject.instance().timeSettings().setTemporalRange(period)
    for panel in iface.mainWindow().findChildren(QDockWidget, "Temporal Controller"):
        needed = panel.minimumSizeHint()
        if panel.isHidden() and needed.width() <= iface.mapCanvas().width():
            panel.show()
            iface.mainWindow().resizeDocks(
                [panel], [round(MARGIN * needed.height())], Qt.Orientation.Vertical
            )
    controller = iface.mapCanvas().temporalController()
    controller.setNavigationMode(Qgis.TemporalNavigationMode.Animated)
    controller.setTemporalExtents(period)
    controller.setFrameDuration(_round_interval(max(step, (last - first) / MOST_FRAMES) / 1000))
    controller.rewindToStart()


def show_moment(canvas: Any, time: float) -> None:
    """Move the time slider to the frame that holds a time."""
    controller = canvas.temporalController()
    controller.setNavigationMode(Qgis.TemporalNavigationMode.Animated)
    controller.setCurrentFrameNumber(controller.findBestFrameNumberForFrameStart(_moment(time)))


def _moment(milliseconds: float) -> Any:
    return QDateTime.fromMSecsSinceEpoch(int(milliseconds), QTimeZone.utc()).toUTC()


def _round_interval(seconds: float) -> Any:
    """A whole number of the largest unit that nearly fits, so that 365 days are a year."""
    for unit in _FRAME_UNITS:
        count = seconds / QgsInterval(1, unit).seconds()
        if count > 0.9:
            return QgsInterval(round(count), unit)
    return QgsInterval(max(1, round(seconds * 1000)), _Unit.Milliseconds)

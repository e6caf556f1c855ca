"""The map itself: its view, its marks and the Temporal Controller."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsDateTimeRange,
    QgsGeometry,
    QgsInterval,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgsRubberBand
from qgis.PyQt.QtCore import QDateTime, Qt, QTimeZone
from qgis.PyQt.QtGui import QColor

if TYPE_CHECKING:
    from .times import Period

# Marks a layer as a result, which is then not offered as input.
RESULT_PROPERTY = "stgeo/layer"

# More frames than the slider has pixels could not be told apart.
MOST_FRAMES = 1000
MARGIN = 1.2
# In degrees: the widest map that one UTM zone draws well, and where the zones end.
UTM_WIDTH, UTM_LATITUDE = 20, 80

_Unit = Qgis.TemporalUnit
_FRAME_UNITS = (_Unit.Years, _Unit.Days, _Unit.Hours, _Unit.Minutes, _Unit.Seconds)


def layer_source(path: Path | str, name: str) -> str:
    return f"{path}|layername={name}"


def open_layer(source: str, name: str) -> Any:
    options = QgsVectorLayer.LayerOptions()
    options.skipCrsValidation = True
    return QgsVectorLayer(source, name, "ogr", options)


def style_as_result(layer: Any, name: str) -> None:
    layer.loadDefaultStyle()
    layer.setCustomProperty(RESULT_PROPERTY, name)


class Mark:
    """One shape, dashed over the map."""

    def __init__(self, canvas: Any) -> None:
        self._canvas = canvas
        self.band: Any = None

    def show(self, shape: Any, crs: Any, colour: str) -> None:
        self.clear()
        self.band = QgsRubberBand(self._canvas)
        self.band.setToGeometry(QgsGeometry.fromWkt(shape.wkt), crs)
        self.band.setStrokeColor(QColor(colour))
        self.band.setSecondaryStrokeColor(QColor("white"))
        self.band.setFillColor(QColor("transparent"))
        self.band.setLineStyle(Qt.PenStyle.DashLine)
        self.band.setWidth(2)

    def clear(self) -> None:
        if self.band is not None:
            self._canvas.scene().removeItem(self.band)
        self.band = None


def crs_of(frame: Any) -> Any:
    return QgsCoordinateReferenceSystem.fromWkt(frame.crs.to_wkt() if frame.crs else "")


def keep_labels_whole() -> None:
    settings = QgsProject.instance().labelingEngineSettings()
    settings.setFlag(Qgis.LabelingFlag.UsePartialCandidates, False)
    QgsProject.instance().setLabelingEngineSettings(settings)


def use_utm_if_local(canvas: Any, layer: Any) -> None:
    """A map in degrees stretches shapes and their turns, so project it, if the data are local."""
    extent = layer.extent()
    is_in_degrees = canvas.mapSettings().destinationCrs().isGeographic()
    is_on_earth = layer.crs().isGeographic() and layer.crs().celestialBodyName() == "Earth"
    if is_in_degrees and is_on_earth and extent.width() <= UTM_WIDTH:
        longitude, latitude = extent.center().x(), extent.center().y()
        zone = int((longitude + 180) % 360 // 6) + 1 if abs(latitude) < UTM_LATITUDE else 61  # UPS
        crs = QgsCoordinateReferenceSystem.fromEpsgId((32600 if latitude >= 0 else 32700) + zone)
        QgsProject.instance().setCrs(crs)


def zoom(canvas: Any, bounds: Any, crs: Any) -> None:
    view = canvas.mapSettings().destinationCrs()
    to_view = QgsCoordinateTransform(crs, view, QgsProject.instance())
    try:
        extent = to_view.transformBoundingBox(QgsRectangle(*bounds))
    except QgsCsException:
        return  # the place does not exist in the map's projection
    canvas.setExtent(extent.scaled(MARGIN))
    canvas.refresh()


def prepare_to_play(canvas: Any, period: "Period | None", *, rewind: bool = False) -> None:
    """Set the Temporal Controller to a period. Show all times, or with `rewind` the first frame."""
    if period is None:
        return
    first, last, step = period
    extents = QgsDateTimeRange(_moment(first), _moment(last))
    QgsProject.instance().timeSettings().setTemporalRange(extents)
    controller = canvas.temporalController()
    controller.pause()
    # Animated first, since the map drops its last frame only when the mode changes.
    controller.setNavigationMode(Qgis.TemporalNavigationMode.Animated)
    controller.setTemporalExtents(extents)
    controller.setFrameDuration(_round_interval(max(step, (last - first) / MOST_FRAMES) / 1000))
    controller.rewindToStart()
    controller.setNavigationMode(Qgis.TemporalNavigationMode.Disabled)
    if rewind:
        show_moment(canvas, first)


def restore_all_times(canvas: Any) -> None:
    """QGIS reopens a project that was saved with all times shown on one frame of it."""
    layers = QgsProject.instance().mapLayers().values()
    has_result = any(layer.customProperty(RESULT_PROPERTY) for layer in layers)
    mode = canvas.temporalController().navigationMode()
    if has_result and mode == Qgis.TemporalNavigationMode.Disabled:
        canvas.setTemporalRange(QgsDateTimeRange(QDateTime(), QDateTime()))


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

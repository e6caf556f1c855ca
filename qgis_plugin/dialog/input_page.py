"""The first tab: which outlines, and how to read and measure them."""

from typing import Any, NamedTuple

from qgis.core import Qgis, QgsFeatureRequest, QgsProject
from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsMapLayerComboBox
from qgis.PyQt.QtWidgets import QCheckBox, QFormLayout, QHBoxLayout, QVBoxLayout, QWidget

from ..canvas import RESULT_PROPERTY
from ..inputs import Features
from ..installation import why_unavailable
from ..settings import MAIN, SETTINGS
from ..stgeo.frontend import (
    DEFAULT_LAYERS,
    LAYERS,
    METHODS,
    RASTER_OPTIONS,
    propose_fields,
    settings,
)
from ..summer_time import StoredTimes
from .editors import Field, Several, editor_of
from .raster_chooser import RasterChooser
from .time_chooser import TimeChooser, rivals_in

GROUP_TITLES = {
    "read": "Reading",
    "track": "Tracking",
    "fit": "Measuring",
    "measure": "Measuring",
    "run": "Computing",
}

# Enough features to tell what each field holds.
SAMPLE_SIZE = 500
# What rasters offer in the place of fields.
RASTER_FIELDS = {"time": ["filename", "band"], "id": ["label"]}


class InputPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.layer = QgsMapLayerComboBox()
        kinds = Qgis.LayerFilter.PolygonLayer | Qgis.LayerFilter.LineLayer
        self.layer.setFilters(Qgis.LayerFilters(kinds))
        self.layer.setToolTip("Polygons or closed lines. Filters and unsaved edits count.")
        self.selected = QCheckBox("Selected features only")
        self.rasters = RasterChooser()
        self.editors = {setting.name: editor_of(setting) for setting in SETTINGS}
        self.time_chooser = TimeChooser(self.editors["time"])
        self.extras = {name: QCheckBox(name) for name in LAYERS if name not in DEFAULT_LAYERS}
        self._lay_out()

        for method in METHODS:
            self.editors["method"].forbid(method, why_unavailable(method))
        self.editors["method"].currentIndexChanged.connect(self._offer_models)
        self.layer.layerChanged.connect(self._offer_fields)
        self.rasters.changed.connect(self._offer_fields)
        QgsProject.instance().layersAdded.connect(self._hide_results)
        self._hide_results()
        self._offer_models()
        self._offer_fields()

    def options(self) -> dict[str, Any]:
        unused = () if self.rasters.is_used else RASTER_OPTIONS
        return {name: editor.value() for name, editor in self.editors.items() if name not in unused}

    def layer_names(self) -> list[str]:
        return [*DEFAULT_LAYERS, *(name for name, box in self.extras.items() if box.isChecked())]

    def state(self) -> dict[str, Any]:
        layer = self.layer.currentLayer()
        return {
            "layer": layer.id() if layer is not None else "",
            "selected": self.selected.isChecked(),
            "rasters": self.rasters.state(),
            "options": self.options(),
            "layers": self.layer_names(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        if (layer := QgsProject.instance().mapLayer(state.get("layer", ""))) is not None:
            self.layer.setLayer(layer)
        self.selected.setChecked(state.get("selected", False))
        self.rasters.restore(state.get("rasters", {}))
        for setting in SETTINGS:
            value = state.get("options", {}).get(setting.name, setting.default)
            self.editors[setting.name].set_value(value)
        for name, box in self.extras.items():
            box.setChecked(name in state.get("layers", ()))

    def _lay_out(self) -> None:
        column, main = QVBoxLayout(self), QFormLayout()
        column.addLayout(main)
        main.addRow("Outlines", self.layer)
        main.addRow("", self.selected)
        main.addRow(self.rasters)
        forms: dict[str, Any] = {"Rasters": self.rasters.form}
        places = {name: place for place, name in enumerate(MAIN)}
        for setting in sorted(SETTINGS, key=lambda each: places.get(each.name, len(MAIN))):
            title = GROUP_TITLES.get(setting.group, setting.group.capitalize())
            title = "Rasters" if setting.name in RASTER_OPTIONS else title
            if setting.name not in MAIN and title not in forms:
                box = QgsCollapsibleGroupBoxBasic(title)
                forms[title] = QFormLayout(box)
                column.addWidget(box)
            form = main if setting.name in MAIN else forms[title]
            form.addRow(setting.label, self.editors[setting.name])
            if setting.name == "time":
                form.addRow(self.time_chooser)
        for form in forms.values():
            form.parentWidget().setCollapsed(True)
        extras = QHBoxLayout()
        for name, box in self.extras.items():
            box.setToolTip(LAYERS[name])
            extras.addWidget(box)
        extras.addStretch()
        main.addRow("Also draw", extras)
        column.addStretch()

    def _hide_results(self) -> None:
        layers = QgsProject.instance().mapLayers().values()
        self.layer.setExceptedLayerList([x for x in layers if x.customProperty(RESULT_PROPERTY)])

    def _offer_models(self) -> None:
        method, models = self.editors["method"].value(), self.editors["model"]
        for model in settings("model")[0].choices:
            models.forbid(model, None if model in METHODS[method].models else f"not in {method}")

    def _offer_fields(self) -> None:
        for widget in (self.layer, self.selected):
            widget.setEnabled(not self.rasters.is_used)
        found = LikelyFields.of(None if self.rasters.is_used else self.layer.currentLayer())
        for name, editor in self.editors.items():
            if isinstance(editor, Field):
                extra = {"None: all features are one object": False} if name == "id" else {}
                names = RASTER_FIELDS[name] if self.rasters.is_used else found.names
                editor.offer_fields(names, found.likely.get(name, []), extra)
            elif isinstance(editor, Several):
                editor.offer(found.names)
        self.time_chooser.offer(found.rivals, found.sampled)


class LikelyFields(NamedTuple):
    names: list[str]
    likely: dict[str, list[str]]  # by option
    rivals: list[Any]  # for the time
    sampled: int | None  # the number of features that this rests on, if not all

    @classmethod
    def of(cls, layer: Any) -> "LikelyFields":
        if layer is None or not layer.isValid():
            return cls([], {}, [], None)
        request = QgsFeatureRequest().setLimit(SAMPLE_SIZE)
        rows = layer.getFeatures(request.setFlags(Qgis.FeatureRequestFlag.NoGeometry))
        table = Features.read(rows, layer.fields(), layer.crs(), StoredTimes(None)).table()
        rivals, sampled = rivals_in(table), SAMPLE_SIZE if len(table) == SAMPLE_SIZE else None
        # In a layer that was seen whole, a field that never repeats only numbers the rows.
        ids = [name for name in propose_fields(table).id if sampled or not table[name].is_unique]
        likely = {"time": [choice.field for choice in rivals], "id": ids}
        return cls(layer.fields().names(), likely, rivals, sampled)

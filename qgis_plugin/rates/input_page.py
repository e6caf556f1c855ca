"""The first tab: which lines, where the water is, and where the transects lie."""

from typing import Any

from qgis.core import Qgis, QgsProject
from qgis.gui import (
    QgsCollapsibleGroupBoxBasic,
    QgsFileWidget,
    QgsMapLayerComboBox,
)
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QVBoxLayout,
    QWidget,
)

from .. import stgeo
from ..canvas import RESULT_PROPERTY
from ..dialog.editors import Choice, Field, Several, editor_of
from ..dialog.input_page import LikelyFields
from ..dialog.time_chooser import TimeChooser
from ..settings import RATE_MAIN, RATE_OPTIONS
from ..stgeo.frontend import COMPASS_POINTS, GUIDE_OPTIONS, SIDE_WORDS
from .map_button import MapButton

_Filter = Qgis.LayerFilter
GROUP_TITLES = {"read": "Reading", "transects": "Measuring"}
# The options that only some guides take.
TAKEN_BY = {"width": ("centreline",)} | dict.fromkeys(
    ("spacing", "reach", "smoothing"), (None, "baseline")
)


class Outward(QComboBox):
    """A side to choose, or a bearing or points to type."""

    def __init__(self) -> None:
        super().__init__(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.lineEdit().setPlaceholderText("Where the water is")

    def offer(self, guide: str | None) -> None:
        words = [word for word, guides in SIDE_WORDS.items() if guide in guides]
        typed = self.value()
        self.clear()
        self.addItems([*words, *COMPASS_POINTS])
        self.set_value(None if typed in SIDE_WORDS and typed not in words else typed)

    def value(self) -> str | None:
        return self.currentText().strip() or None

    def set_value(self, value: Any) -> None:
        self.setCurrentIndex(-1)
        self.setEditText(value or "")


class Name(Field):
    """A field, chosen or typed: that of files is known only once they are read."""

    def __init__(self) -> None:
        super().__init__()
        self.setEditable(True)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)

    def value(self) -> Any:
        row = self.findText(self.currentText())
        return self.itemData(row) if row >= 0 else self.currentText().strip() or None

    def set_value(self, value: Any) -> None:
        super().set_value(value)
        if self.value() != value and isinstance(value, str):
            self.setEditText(value)


class RatesInputPage(QWidget):
    def __init__(self, map_canvas: Any) -> None:
        super().__init__()
        self._canvas, self._follows_result = map_canvas, False
        self.layer, self.guide_layer = QgsMapLayerComboBox(), QgsMapLayerComboBox()
        self.layer.setFilters(Qgis.LayerFilters(_Filter.LineLayer | _Filter.PolygonLayer))
        self.layer.setToolTip("Dated lines or polygons. Filters and unsaved edits count.")
        self.selected = QCheckBox("Selected features only")
        self.files = QgsFileWidget(toolTip="Several files, or one a date, in place of the layer.")
        self.files.setStorageMode(QgsFileWidget.StorageMode.GetMultipleFiles)
        labels = {f"Given {name}": name for name in GUIDE_OPTIONS}
        self.guide = Choice({"Cast from the lines": None} | labels)
        self.editors = {setting.name: editor_of(setting) for setting in RATE_OPTIONS}
        own: dict[str, Any] = {"outward": Outward(), "time": Name(), "id": Name()}
        for name, editor in own.items():
            editor.setToolTip(self.editors[name].toolTip())
            self.editors[name] = editor
        self.editors["accuracy"].setPlaceholderText("A field, or such as 5 m")
        self.time_chooser = TimeChooser(self.editors["time"])
        self.point = MapButton(map_canvas, "/mActionCapturePoint.svg", "Click in the water.")
        self._lay_out()

        self.point.tool.canvasClicked.connect(self._add_point)
        self.guide.currentIndexChanged.connect(self._fit_to_guide)
        self.guide_layer.activated.connect(self._stop_following)
        self.layer.layerChanged.connect(self._offer_fields)
        self.files.fileChanged.connect(self._offer_fields)
        QgsProject.instance().layersAdded.connect(self._hide_results)
        self._hide_results()
        self._offer_fields()
        self._fit_to_guide()

    def source(self) -> Any:
        """The files, if any are chosen, or else the layer."""
        if chosen := self._chosen_files():
            return chosen
        layer = self.layer.currentLayer()
        if layer is None or not layer.isValid():
            raise stgeo.StgeoError("Choose a layer of dated lines or some files, or press Sample.")
        if self.selected.isChecked() and not layer.selectedFeatureCount():
            raise stgeo.StgeoError("No feature is selected. Select some, or untick the box.")
        return layer

    def guides(self) -> dict[str, Any]:
        kind, layer = self.guide.value(), self.guide_layer.currentLayer()
        if kind is not None and layer is None:
            raise stgeo.StgeoError(f"Choose the layer that holds the {kind}.")
        return {} if kind is None else {kind: layer}

    def options(self) -> dict[str, Any]:
        return {name: each.value() for name, each in self.editors.items() if each.isEnabled()}

    def use_transects(self, layer: Any) -> None:
        """Take a result's transects, which know their outward side."""
        self.guide.set_value("transects")
        self.guide_layer.setLayer(layer)
        self._follows_result = True
        if self.editors["outward"].value() in SIDE_WORDS:
            self.editors["outward"].set_value(None)

    def follow(self, transects: Any) -> None:
        """A run has replaced the transects that were fed back to it."""
        if self._follows_result and transects is not None and self.guide.value() == "transects":
            self.guide_layer.setLayer(transects)

    def state(self) -> dict[str, Any]:
        boxes = {"layer": self.layer, "guide_layer": self.guide_layer}
        layers = {name: box.currentLayer() for name, box in boxes.items()}
        return {name: "" if layer is None else layer.id() for name, layer in layers.items()} | {
            "selected": self.selected.isChecked(),
            "files": self.files.filePath(),
            "guide": self.guide.value(),
            "options": self.options(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.files.setFilePath(state.get("files", ""))
        self.guide.set_value(state.get("guide"))
        for name, box in {"layer": self.layer, "guide_layer": self.guide_layer}.items():
            if (layer := QgsProject.instance().mapLayer(state.get(name, ""))) is not None:
                box.setLayer(layer)
        self.selected.setChecked(state.get("selected", False))
        for setting in RATE_OPTIONS:
            value = state.get("options", {}).get(setting.name, setting.default)
            self.editors[setting.name].set_value(value)

    def _lay_out(self) -> None:
        column, main, outward = QVBoxLayout(self), QFormLayout(), QHBoxLayout()
        column.addLayout(main)
        outward.addWidget(self.editors["outward"], 1)
        outward.addWidget(self.point)
        for label, field in (
            ("Lines", self.layer),
            ("", self.selected),
            ("Or files", self.files),
            ("Transects", self.guide),
            ("", self.guide_layer),
            ("Outward", outward),
        ):
            main.addRow(label, field)
        boxes = {group: QgsCollapsibleGroupBoxBasic(title) for group, title in GROUP_TITLES.items()}
        forms = {group: QFormLayout(box) for group, box in boxes.items()}
        for setting in (each for each in RATE_OPTIONS if each.name != "outward"):
            form = main if setting.name in RATE_MAIN else forms[setting.group]
            form.addRow(setting.label, self.editors[setting.name])
            if setting.name == "time":
                form.addRow(self.time_chooser)
        for box in boxes.values():
            column.addWidget(box)
            box.setCollapsed(True)
        column.addStretch()

    def _fit_to_guide(self) -> None:
        kind = self.guide.value()
        self.guide_layer.setEnabled(kind is not None)
        self.guide_layer.setAllowEmptyLayer(kind is None)
        shapes = _Filter.PolygonLayer if kind == "box" else _Filter.LineLayer
        self.guide_layer.setFilters(Qgis.LayerFilters(shapes))
        if kind is None:
            self.guide_layer.setLayer(None)
        self.editors["outward"].offer(kind)
        for name, kinds in TAKEN_BY.items():
            self.editors[name].setEnabled(kind in kinds)

    def _stop_following(self) -> None:
        self._follows_result = False

    def _chosen_files(self) -> list[str]:
        return [name for name in QgsFileWidget.splitFilePaths(self.files.filePath()) if name]

    def _add_point(self, point: Any) -> None:
        """With the map's CRS, since that of files is not yet known."""
        outward, crs = self.editors["outward"], self._canvas.mapSettings().destinationCrs()
        places, _, named = (outward.value() or "").partition(" in ")
        earlier = f"{places}; " if "," in places and named == crs.authid() else ""
        where = f" in {crs.authid()}" if crs.authid() else ""
        outward.set_value(f"{earlier}{point.x():.8g},{point.y():.8g}{where}")

    def _hide_results(self) -> None:
        layers = QgsProject.instance().mapLayers().values()
        roles = {layer: layer.customProperty(RESULT_PROPERTY) for layer in layers}
        self.layer.setExceptedLayerList([layer for layer, role in roles.items() if role])
        guides = (None, "transects", "boxes")
        self.guide_layer.setExceptedLayerList(
            [x for x, role in roles.items() if role not in guides]
        )

    def _offer_fields(self) -> None:
        layer, has_files = self.layer.currentLayer(), bool(self._chosen_files())
        for widget in (self.layer, self.selected):
            widget.setEnabled(not has_files)
        found = LikelyFields.of(None if has_files else layer)
        names, likely = found.names, found.likely.get("time", [])
        for name, editor in self.editors.items():
            if isinstance(editor, Name):
                typed = editor.value() if has_files or editor.value() in names else None
                editor.offer_fields(names, likely if name == "time" else [], {})
                if name == "id":
                    editor.setItemText(0, "None: all are one coast")
                editor.set_value(typed)
            elif isinstance(editor, Several):
                editor.offer(names)
        self.time_chooser.offer(found.rivals, found.sampled)

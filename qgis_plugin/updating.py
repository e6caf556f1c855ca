"""Updating a result's file while the project shows it."""

from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsProviderRegistry
from qgis.PyQt.QtCore import QObject, pyqtSignal

from . import stgeo, storage
from .groups import Group
from .stgeo import frontend


class _Notifier(QObject):
    revised = pyqtSignal(str)  # the key of a group whose file has changed


notifier = _Notifier()


def edited_layers(file: Path) -> list[str]:
    return [layer.name() for layer in _result_layers(file) if layer.isModified()]


def refuse_edits(names: list[str]) -> None:
    """An update numbers the rows anew, so unsaved edits would land on the wrong ones."""
    if names:
        raise stgeo.StgeoError(f"The layer {names[0]} has unsaved edits. Save or discard them.")


def show_revised(file: Path, extra: dict[str, Path]) -> list[Group]:
    """Have the project show the file as it now is. `extra` has the layers that it lacks."""
    names = frontend.own_layers(file)
    groups = [group for group in Group.in_project() if group.file and _are_same(group.file, file)]
    for layer in _result_layers(file):
        layer.reload()
        layer.triggerRepaint()
    for group in groups:
        group.point_at(dict.fromkeys(names, file) | extra, None, are_new=True)
    return groups


def _result_layers(file: Path) -> list[Any]:
    names, registry = frontend.own_layers(file), QgsProviderRegistry.instance()
    return [
        layer
        for layer in QgsProject.instance().mapLayers().values()
        if layer.providerType() == "ogr"
        and _are_same(storage.file_of(layer), file)
        and registry.decodeUri("ogr", layer.source())["layerName"] in names
    ]


def _are_same(file: Path, other: Path) -> bool:
    return file.resolve() == other.resolve()

"""Rates along transects, as an algorithm."""

from typing import Any

from qgis.core import Qgis, QgsProcessingParameterFeatureSource, QgsProcessingParameterFile

from .. import stgeo
from ..background import Progress
from ..settings import RATE_MAIN, RATE_OPTIONS
from ..stgeo.frontend import GUIDE_OPTIONS, RATE_LAYERS, RATE_SETTINGS, RATE_THRESHOLDS
from . import parameters
from .algorithms import ResultAlgorithm
from .parameters import described

_Type = Qgis.ProcessingSourceType


class Rates(ResultAlgorithm):
    """Finds how fast shorelines, calving fronts or banks moved, where, and since when.

    Say where the water is under Outward. Transects are cast from the lines themselves, unless you
    give transects, a baseline, a box or a centreline. The rates have the names that they have in
    DSAS, and positive is outward.
    """

    title = "Rates along transects"
    offered, thresholds = RATE_LAYERS, RATE_THRESHOLDS

    def tags(self) -> list[str]:
        return ["shoreline", "coast", "erosion", "dsas", "transect", "glacier", "terminus", "front"]

    def initAlgorithm(self, config: Any = None) -> None:
        help = "Lines or polygons, each with its time."
        self._add_source("INPUT", "Lines", help, _Type.VectorLine, _Type.VectorPolygon)
        folder = QgsProcessingParameterFile(
            "FOLDER", "Or a folder", Qgis.ProcessingFileParameterBehavior.Folder, optional=True
        )
        self.addParameter(described(folder, "Of several files, or one a date, in place of Lines."))
        self.addParameter(parameters.raster_layers())
        for setting in RATE_SETTINGS:
            if setting.name in GUIDE_OPTIONS:
                shapes = _Type.VectorPolygon if setting.name == "box" else _Type.VectorLine
                self._add_source(_name(setting.name), setting.label, setting.help, shapes)
            elif setting in RATE_OPTIONS:
                self.addParameter(parameters.parameter_of(setting, RATE_MAIN))
            if setting.name == "outward":
                help = "In place of Outward."
                self._add_source("WATER", "Or points in the water", help, _Type.VectorPoint)
        self.add_result()

    def work(self, given: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        from ..inputs import rates_of

        options = parameters.values_of(RATE_OPTIONS, self, given, context)
        layers = {}
        for option, name in {"lines": "INPUT", "outward": "WATER"}.items() | {
            (option, _name(option)) for option in GUIDE_OPTIONS
        }:
            if given.get(name):
                features = self.features(given, context, feedback, name)
                layers[option] = self.parameterAsSource(given, name, context).sourceName(), features
        folder = self.parameterAsFile(given, "FOLDER", context)
        rasters = self.rasters(given, context)
        if bool(folder) + bool(rasters) + ("lines" in layers) != 1:
            raise stgeo.StgeoError("Give a layer of lines or a folder or rasters, and only one.")
        if rasters:
            title, lines, options = rasters.name, rasters.paths, rasters.implied | options
        else:
            title, lines = (folder, [folder]) if folder else layers.pop("lines")

        def rates(thresholds: Any, progress: Progress) -> Any:
            return rates_of(
                lines, title, layers, thresholds=thresholds, progress=progress, **options
            )

        return self.deliver(rates, given, context, feedback)

    def _add_source(self, name: str, label: str, help: str, *types: Any) -> None:
        source = QgsProcessingParameterFeatureSource(name, label, list(types), optional=True)
        self.addParameter(described(source, help))


def _name(guide: str) -> str:
    """TRANSECTS names an output."""
    return "OWN_TRANSECTS" if guide == "transects" else guide.upper()

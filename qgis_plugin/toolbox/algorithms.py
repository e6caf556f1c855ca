"""The algorithms: each gathers its parameters, calls the library and names its outputs."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsProcessingAlgorithm,
    QgsProcessingException,
    QgsProcessingOutputNumber,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
)
from qgis.PyQt.QtGui import QIcon

from .. import canvas, messages, stgeo, storage
from ..background import Progress, in_python_thread
from ..installation import ICON, what_is_missing
from ..settings import SETTINGS
from ..stgeo import frontend
from ..stgeo.frontend import DEFAULT_LAYERS, LAYERS, TRACKED_LAYER, TRACKING, settings
from . import outputs, parameters
from .parameters import described, flag

GEOPACKAGE = "GeoPackage (*.gpkg)"

TRACK_SETTINGS = settings(*TRACKING, without=("layer",))


class Algorithm(QgsProcessingAlgorithm):
    """A subclass's name and docstring are the algorithm's id and help."""

    title: str

    def name(self) -> str:
        return type(self).__name__.lower()

    def displayName(self) -> str:
        return self.title

    def shortHelpString(self) -> str:
        paragraphs = (type(self).__doc__ or "").split("\n\n")
        return "\n".join(" ".join(each.split()) for each in paragraphs)

    def tags(self) -> list[str]:
        return ["change", "temporal", "motion", "outline", "fire", "iceberg", "glacier"]

    def icon(self) -> Any:
        return QIcon(str(ICON))

    def createInstance(self) -> "Algorithm":
        return type(self)()

    def canExecute(self) -> tuple[bool, str]:
        advice = what_is_missing()
        return advice is None, advice or ""

    def processAlgorithm(self, given: dict[str, Any], context: Any, feedback: Any) -> dict:
        try:
            return self.work(given, context, feedback)
        except stgeo.StgeoError as error:
            refusal = messages.explain(error)
        # Raised out here, since Processing would print the traceback of its cause.
        raise QgsProcessingException(refusal)

    def work(self, given: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        raise NotImplementedError

    def add_destination(self, label: str) -> None:
        help = "Replaces only what stgeo wrote. Your own layers in the file are never touched."
        self.addParameter(flag("OVERWRITE", messages.OVERWRITE_LABEL, help))
        help = "Add the output to the project. Switch it off inside a model."
        self.addParameter(flag("LOAD", "Open the layers afterwards", help, default=True))
        output = QgsProcessingParameterFileDestination("OUTPUT", label, GEOPACKAGE)
        self.addParameter(described(output, "A new GeoPackage, or one to add the layers to."))

    def destination(self, given: dict[str, Any], context: Any) -> tuple[Path, bool]:
        path = Path(self.parameterAsFileOutput(given, "OUTPUT", context))
        if path.suffix.lower() != ".gpkg":
            raise stgeo.StgeoError(f"{path} is no GeoPackage. Give a name that ends in .gpkg.")
        return path, self.parameterAsBoolean(given, "OVERWRITE", context)

    def loads(self, given: dict[str, Any], context: Any) -> bool:
        return context.project() is not None and self.parameterAsBoolean(given, "LOAD", context)

    def rasters(self, given: dict[str, Any], context: Any, folder: str = "") -> Any:
        """They come before the layer of outlines, which QGIS's dialog fills in by itself."""
        from ..rasters import Rasters

        return Rasters.chosen(self.parameterAsLayerList(given, "RASTERS", context), folder)

    def outlines(self, given: dict[str, Any], context: Any, feedback: Any) -> Any:
        """The rasters, or else the features."""
        if rasters := self.rasters(given, context, self.parameterAsFile(given, "FOLDER", context)):
            return rasters
        if not given.get("INPUT"):
            raise stgeo.StgeoError(
                "Give a layer of outlines, raster layers or a folder of rasters."
            )
        return self.features(given, context, feedback)

    def features(self, given: dict, context: Any, feedback: Any, name: str = "INPUT") -> Any:
        from ..encoding import Reopened
        from ..inputs import Features
        from ..summer_time import StoredTimes

        source = self.parameterAsSource(given, name, context)
        if source is None:
            raise QgsProcessingException(self.invalidSourceError(given, name))
        # Invalid outlines are repaired, and reported, by the library.
        unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        rows = source.getFeatures(QgsFeatureRequest(), unchecked)
        layer = self.parameterAsVectorLayer(given, name, context)
        text = Reopened(layer, self.parameterAsString(given, "ENCODING", context).strip())
        times = StoredTimes(layer)
        features = Features.read(rows, source.fields(), source.sourceCrs(), times, feedback)
        text.mend(features)
        return replace(features, name=source.sourceName())


class ResultAlgorithm(Algorithm):
    """Takes thresholds, and writes a result."""

    offered, thresholds = LAYERS, parameters.THRESHOLDS

    def add_result(self) -> None:
        for parameter in parameters.thresholds(self.thresholds):
            self.addParameter(parameter)
        layers = QgsProcessingParameterEnum(
            "LAYERS", "Layers to write", list(self.offered), True, None, True, True
        )
        self.addParameter(described(layers, " ".join(f"{k}: {v}" for k, v in self.offered.items())))
        self.add_destination("Result")
        report = QgsProcessingParameterFileDestination(
            "REPORT", "Report", "HTML files (*.html)", optional=True, createByDefault=False
        )
        self.addParameter(described(report, "One self-contained page with a map and charts."))
        for name in self.offered:
            self.addOutput(QgsProcessingOutputVectorLayer(name.upper(), name.capitalize()))
        self.addOutput(QgsProcessingOutputNumber("EVENT_COUNT", "Number of events"))

    def layers(self, given: dict[str, Any], context: Any) -> list[str] | None:
        return (
            given.get("LAYERS") and self.parameterAsEnumStrings(given, "LAYERS", context)
        ) or None

    def deliver(self, make: Any, given: dict[str, Any], context: Any, feedback: Any) -> dict:
        """Write the result of `make(thresholds, progress)`."""
        from .. import drawing

        path, overwrite = self.destination(given, context)
        report = self.parameterAsFileOutput(given, "REPORT", context)
        chosen = self.layers(given, context)
        file = self.parameterAsFile(given, "THRESHOLDS", context)
        typed = parameters.values_of(self.thresholds, self, given, context)

        folder = storage.scratch_folder() if self.loads(given, context) else None

        def work(progress: Progress) -> tuple[str, int, Any]:
            frontend.check_destination(path, chosen or DEFAULT_LAYERS, overwrite)
            if report:
                frontend.check_report(report, overwrite)
            thresholds = stgeo.Thresholds.of(file or None).merged(typed)
            result = make(thresholds, drawing.while_measuring(progress))
            if not progress(drawing.MEASURING, "Writing the layers"):
                raise stgeo.Cancelled("The run was cancelled.")
            frontend.write_or_keep(result.write, path, layers=chosen, overwrite=overwrite)
            if report:
                result.report(report, overwrite=overwrite)
            drawn = folder and drawing.draw_saved(result, path, folder)
            return str(result.summary()), len(result.events), drawn

        summary, count, drawn = in_python_thread(work, feedback)
        feedback.pushConsoleInfo(summary)
        if drawn:
            outputs.load_result_later(context, path.stem, drawn)
        sources = {
            name.upper(): canvas.layer_source(path, name) for name in drawing.layers_in(path)
        }
        files = {"OUTPUT": str(path)} | ({"REPORT": report} if report else {})
        return files | sources | {"EVENT_COUNT": count}


class Detect(ResultAlgorithm):
    """Finds what happened to dated outlines, when and by how much: drift, spin, growth, advancing
    fronts, rest, splits and merges.

    Each outline is registered on the next and measured in ground metres. The layers are written
    to one GeoPackage, styled and ready for the Temporal Controller.
    """

    title = "Detect change events"

    def initAlgorithm(self, config: Any = None) -> None:
        for parameter in parameters.outlines():
            self.addParameter(parameter)
        for setting in SETTINGS:
            self.addParameter(parameters.parameter_of(setting))
        help = "Take all features of one time as parts of one outline, whatever their fields."
        self.addParameter(flag("ONE_OBJECT", "All features are one object", help, advanced=True))
        help = "Of labelled rasters: a label names the same object at every date."
        self.addParameter(flag("LABEL_IDS", "Labels are ids", help, advanced=True))
        self.add_result()

    def work(self, given: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        options = parameters.values_of(SETTINGS, self, given, context)
        if self.parameterAsBoolean(given, "ONE_OBJECT", context):
            options["id"] = False
        if self.parameterAsBoolean(given, "LABEL_IDS", context):
            options |= {"labels": True, "id": "label"}
        source = self.outlines(given, context, feedback)

        def detect(thresholds: Any, progress: Progress) -> Any:
            return source.run(stgeo.detect, thresholds=thresholds, progress=progress, **options)

        return self.deliver(detect, given, context, feedback)


class Events(ResultAlgorithm):
    """Finds the events of a saved result anew, under other thresholds.

    Nothing is registered again, so it is quick. The layers are those of the saved result unless
    you choose others.
    """

    title = "Events under new thresholds"

    def initAlgorithm(self, config: Any = None) -> None:
        saved = QgsProcessingParameterFile("INPUT", "Saved result", fileFilter=GEOPACKAGE)
        self.addParameter(described(saved, "A GeoPackage from this plugin or 'stgeo detect'."))
        self.add_result()

    def work(self, given: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        from ..inputs import load_result

        path = Path(self.parameterAsFile(given, "INPUT", context))
        output, _ = self.destination(given, context)
        frontend.check_in_place(path, output, self.layers(given, context))
        return self.deliver(
            lambda thresholds, _: load_result(path).rethreshold(thresholds),
            given,
            context,
            feedback,
        )


class Track(Algorithm):
    """Gives outlines ids by their shape and position.

    Correct any link by editing the field 'object', then detect events on the output. The field
    'link' says how sure each link is, from 0 to 1.
    """

    title = "Track outlines"

    def initAlgorithm(self, config: Any = None) -> None:
        for parameter in parameters.outlines():
            self.addParameter(parameter)
        for setting in TRACK_SETTINGS:
            self.addParameter(parameters.parameter_of(setting))
        self.add_destination("Outlines with ids")
        self.addOutput(QgsProcessingOutputVectorLayer("TRACKED", "Tracked outlines"))

    def work(self, given: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        path, overwrite = self.destination(given, context)
        frontend.check_destination(path, [TRACKED_LAYER], overwrite)
        options = parameters.values_of(TRACK_SETTINGS, self, given, context)
        given_outlines = self.outlines(given, context, feedback)

        def work(progress: Progress) -> list[str]:
            outlines = given_outlines.run(stgeo.track, progress=progress, **options)
            notices = outlines.attrs.pop("notices")
            write = partial(frontend.write_layers, layers={TRACKED_LAYER: outlines}, record={})
            frontend.write_or_keep(write, path, overwrite=overwrite)
            return notices

        for notice in in_python_thread(work, feedback):
            feedback.pushWarning(notice)
        source = canvas.layer_source(path, TRACKED_LAYER)
        if self.loads(given, context):
            outputs.load_later(context, source, TRACKED_LAYER)
        return {"OUTPUT": str(path), "TRACKED": source}

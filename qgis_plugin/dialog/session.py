"""The dialog's state, without its widgets: one result, its layers, and the job in hand."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsFeatureRequest,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorLayerFeatureSource,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal

from .. import canvas, messages, stgeo, times
from ..background import Job, Progress, in_python_thread
from ..encoding import Reopened
from ..inputs import Features, load_result
from ..stgeo.frontend import LAYERS, own_layers, write_layers
from ..summer_time import StoredTimes

RETUNING = "Finding events"


class Session(QObject):
    """The map shows temporary GeoPackages, a new one for each change: none is rewritten in use."""

    job_changed = pyqtSignal()
    measured = pyqtSignal()  # another result, or none
    retuned = pyqtSignal()  # the same measures under other thresholds
    failed = pyqtSignal(object)

    result_type, offered, dated_layer = "Result", LAYERS, "outlines"
    retuned_layers: tuple[str, ...] = ("events", "timeline")  # they follow from the thresholds

    def __init__(self, iface: Any, parent: Any) -> None:
        super().__init__(parent)
        self.iface = iface
        self.result: Any = None
        self.group: canvas.Group | None = None
        self.layer_names: list[str] = []
        self.job: Job | None = None
        self._running: set[Job] = set()  # cancelled ones too, until they stop
        self._wanted: Any = None  # thresholds that wait for the job in hand
        self._retuned_file: Path | None = None

    @property
    def is_busy(self) -> bool:
        """Whether a job is worth a progress bar. One at each keystroke would flicker."""
        return self.job is not None and self.job.description() != RETUNING

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn a refusal in the dialog's own thread into a message, like those of jobs."""
        try:
            yield
        except stgeo.StgeoError as error:
            self.failed.emit(error)

    def reader_of(self, layer: Any, selected: bool, keywords: dict) -> Callable[[Job], Features]:
        """Reads a snapshot of the layer, with its filter and unsaved edits, in any thread."""
        source, fields, crs = QgsVectorLayerFeatureSource(layer), layer.fields(), layer.crs()
        request = QgsFeatureRequest()
        stored, text = StoredTimes(layer), Reopened(layer, keywords.get("encoding"))
        if selected:
            request.setFilterFids(layer.selectedFeatureIds())

        def read(job: Job) -> Features:
            features = Features.read(source.getFeatures(request), fields, crs, stored, job)
            text.mend(features)
            return features

        return read

    def hide_input(self, key: str | None) -> None:
        """The input, which has all its dates at once, would hide the animation."""
        if node := QgsProject.instance().layerTreeRoot().findLayer(key or ""):
            node.setItemVisibilityChecked(False)

    def detect(self, layer: Any, selected: bool, keywords: dict, names: list[str]) -> None:
        read = self.reader_of(layer, selected, keywords)
        title, key, path = layer.name(), layer.id(), new_file()

        def work(job: Job) -> Any:
            features = read(job)

            def analyse(progress: Progress) -> Any:
                result = features.detect(title, progress=progress, **keywords)
                if progress(1.0, "Drawing the layers"):
                    result.write(path, layers=names)
                return result

            return in_python_thread(analyse, job)

        def show(result: Any) -> None:
            self.hide_input(key)
            self._show(result, title, path, names)

        self._start("Detecting events", work, show)

    def open(self, path: Path, take_thresholds: Callable[[Any], None]) -> None:
        def show(result: Any) -> None:
            if type(result).__name__ != self.result_type:
                fault = (
                    f"{path.name} is from stgeo's other panel, in the Vector menu. Open it there."
                )
                self.failed.emit(stgeo.StgeoError(fault))
                return
            take_thresholds(result.thresholds)
            self._show(result, path.stem, path, sorted(own_layers(path) & self.offered.keys()))

        self._call("Opening the result", lambda: load_result(path), show)

    def retune(self, thresholds: Any) -> None:
        """Find the events anew, at once or when the job in hand ends. The last request wins."""
        self._wanted = thresholds if self.job else None
        if self.job or self.result is None or thresholds == self.result.thresholds:
            return
        measured, path = self.result, new_file()

        def work() -> Any:
            result = measured.rethreshold(thresholds)
            write_layers(path, {name: getattr(result, name) for name in self.retuned_layers}, {})
            return result

        def show(result: Any) -> None:
            self.result = result
            if self.group:
                self.group.point_at(path, self.retuned_layers)
            if self._retuned_file:
                with suppress(OSError):  # still being drawn; QGIS clears its folder on leaving
                    self._retuned_file.unlink()
            self._retuned_file = path
            self.retuned.emit()

        self._call(RETUNING, work, show)

    def export(self, path: Path, overwrite: bool) -> None:
        result, names = self.result, self.layer_names

        def show(files: list[Path]) -> None:
            if self.group and path.suffix.lower() == ".gpkg":
                self.group.point_at(path, names)  # so that a saved project keeps them
            more = f" and {len(files) - 1} more" if len(files) > 1 else ""
            messages.confirm(self.iface, f"Wrote {files[0]}{more}.")

        self._call("Writing", lambda: result.write(path, layers=names, overwrite=overwrite), show)

    def report(self, path: Path, overwrite: bool) -> None:
        result = self.result
        self._call(
            "Writing the report",
            lambda: result.report(path, overwrite=overwrite),
            lambda file: messages.confirm(self.iface, f"Wrote {file}."),
        )

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def forget(self) -> None:
        self.cancel()
        self.result = self.group = self._wanted = None
        self.measured.emit()

    def close(self) -> None:
        """Stop all work, since its code is about to be unloaded."""
        for job in list(self._running):
            job.cancel()
            job.waitForFinished(0)

    def _show(self, result: Any, name: str, path: Path, names: list[str]) -> None:
        title = f"stgeo: {name}"
        again = self.group is not None and self.group.title == title
        if self.group and again and self.group.is_temporary:
            self.group.remove()
        self.result, self.layer_names, self._retuned_file = result, names, None
        self.group = canvas.Group(title, path, names)
        self.measured.emit()
        if not again:
            outlines = self.group.layers[self.dated_layer]
            canvas.zoom(self.iface.mapCanvas(), outlines.extent(), outlines.crs())
        if result.units.dated:
            canvas.animate(self.iface, *times.period(getattr(result, self.dated_layer)))

    def _call(self, title: str, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        self._start(title, lambda job: in_python_thread(lambda _: work(), job), then)

    def _start(self, title: str, work: Callable[[Job], Any], then: Callable[[Any], None]) -> None:
        self.cancel()
        self.job = job = Job(title, work)
        self._running.add(job)
        job.succeeded.connect(then)
        job.failed.connect(self.failed)
        for signal in (job.succeeded, job.failed, job.cancelled):
            signal.connect(lambda *_: self._end(job))
        job.stopped.connect(lambda: self._running.discard(job))
        self.job_changed.emit()
        QgsApplication.taskManager().addTask(job)

    def _end(self, job: Job) -> None:
        if self.job is job:
            self.job = None
            self.job_changed.emit()
            if self._wanted is not None and not job.isCanceled():
                self.retune(self._wanted)
            self._wanted = None


def new_file() -> Path:
    return Path(QgsProcessingUtils.generateTempFilename("result.gpkg"))

"""The dock's Add button: new outlines to the result, and layers that are drawn from it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QInputDialog, QMenu, QToolButton

from .. import canvas, drawing, stgeo, storage, times, updating
from ..background import Job, Progress, in_python_thread
from ..drawing import Drawing
from ..stgeo.frontend import FRAMES_LAYER, STACK_LAYER
from .session import Session

# The Input tab's source: its name, the ids of its layers, and how to read it in a job.
Source = tuple[str, list[str], Callable[[Job], Any]]


class AddButton(QToolButton):
    def __init__(self, session: Session, source: Callable[[], Source | None]) -> None:
        super().__init__(text="Add", toolTip="Add new input to this result, or a layer to the map.")
        self._session, self._source = session, source
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self._list)

    def _list(self) -> None:
        menu, session, source = self.menu(), self._session, None
        menu.clear()
        with session.reporting():
            source = self._source()
        file = _users_file(session)
        what = f"New {session.dated_layer} from “{source[0] if source else 'Input'}”"
        what += f", saved into {file.name}" if file else ""
        update = menu.addAction(what.replace("&", "&&"), lambda: self._update(source))
        update.setEnabled(source is not None)
        if not drawing.is_rates(session.result):
            menu.addSeparator()
            menu.addAction("Outlines between the dates…", self._add_frames)
            menu.addAction("Outlines stacked on the first", self._add_stack)

    def _update(self, source: Any) -> None:
        session, (_, keys, read) = self._session, source
        if file := _users_file(session):
            with session.reporting():
                updating.refuse_edits(updating.edited_layers(file))
                self._update_file(file, read)
            return
        earlier, name = (
            session.result,
            session.group.title.removeprefix("stgeo: ") if session.group else "",
        )

        def measure(given: Any, progress: Progress) -> Any:
            return updating.updated(earlier.update, given, progress=progress)

        session.run("Updating", name, keys, read, measure, session.layer_names)

    def _update_file(self, file: Path, read: Callable[[Job], Any]) -> None:
        session, folder = self._session, storage.scratch_folder()

        def update(given: Any, progress: Progress) -> Drawing:
            result = updating.updated(partial(stgeo.update, file), given, progress=progress)
            return drawing.refresh(result, folder, is_tuned=False)

        def show(drawn: Drawing) -> None:
            updating.show_revised(file, drawn.files)
            if session.group:
                session.take(drawn.result, session.group, session.layer_names)
            if drawn.period:
                canvas.prepare_to_play(session.iface.mapCanvas(), *drawn.period)

        session.start(
            "Updating", lambda job: in_python_thread(partial(update, read(job)), job), show, folder
        )

    def _add_frames(self) -> None:
        question = "Draw the outlines every (such as 6 h; blank suits the data):"
        every, is_given = QInputDialog.getText(self, "stgeo", question)
        if is_given:
            at = partial(self._session.result.at, every=every.strip() or None)
            self._add_layer(FRAMES_LAYER, lambda progress: at(progress=progress))

    def _add_stack(self) -> None:
        result = self._session.result
        self._add_layer(STACK_LAYER, lambda _: result.body_frame())

    def _add_layer(self, name: str, make: Callable[[Progress], Any]) -> None:
        session, result = self._session, self._session.result
        file = storage.scratch_folder() / f"{name}.gpkg"

        def write(progress: Progress) -> Any:
            result.write_frames(file, rows := make(progress))
            return times.period_of(rows) if name == FRAMES_LAYER else None

        def show(period: Any) -> None:
            layer = canvas.open_layer(canvas.layer_source(storage.attach(file), name), name)
            layer.loadDefaultStyle()
            layer.setCustomProperty(canvas.RESULT_PROPERTY, name)
            project = QgsProject.instance()
            project.layerTreeRoot().insertLayer(0, project.addMapLayer(layer, addToLegend=False))
            if session.group:
                session.group.hide()  # its outlines would lie under these, where they were seen
            if period:
                canvas.prepare_to_play(session.iface.mapCanvas(), *period)
                canvas.show_moment(session.iface.mapCanvas(), period[0])

        session.start("Drawing outlines", partial(in_python_thread, write), show, file.parent)


def _users_file(session: Session) -> Path | None:
    group = session.group
    return None if group is None or group.is_the_projects else group.file

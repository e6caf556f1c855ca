"""The dock and the session of `detect`, with the pages and the layers of rates."""

from pathlib import Path
from typing import Any

from qgis.core import QgsFeatureRequest

from .. import stgeo
from ..background import Progress
from ..dialog import files
from ..dialog.additions import Source
from ..dialog.dock import Dock
from ..dialog.session import Session
from ..inputs import Features, rates_of
from ..summer_time import StoredTimes
from .input_page import RatesInputPage
from .transects_page import TransectsPage


class RatesSession(Session):
    dated_layer = "lines"

    def rates(self, source: Any, selected: bool, guides: dict[str, Any], keywords: dict) -> None:
        """`source` is a layer or a list of files, and `guides` has a layer for an option's name."""
        are_files = isinstance(source, list)
        title = Path(source[0]).parent.name if are_files else source.name()
        keys = [layer.id() for layer in (*guides.values(), *([] if are_files else [source]))]
        read = (lambda _: source) if are_files else self.reader_of(source, selected, keywords)
        own = self.group.layers.values() if self.group else ()
        uses_edits = any(layer in own for layer in guides.values())
        # Now, since the guide may be a layer of the result that this run replaces.
        guides = {name: (layer.name(), _features(layer)) for name, layer in guides.items()}

        def measure(lines: Any, progress: Progress) -> Any:
            return rates_of(lines, title, guides, progress=progress, **keywords)

        self.run("Measuring rates", f"rates of {title}", keys, read, measure, [], uses_edits)


def _features(layer: Any) -> Features:
    rows = layer.getFeatures(QgsFeatureRequest())
    return Features.read(rows, layer.fields(), layer.crs(), StoredTimes(None))


class RatesDock(Dock):
    title, entry, tab_titles = "stgeo rates", "rates", ("Input", "Transects")
    session_type = RatesSession
    input: RatesInputPage
    session: RatesSession

    def _pages(self) -> tuple[Any, Any]:
        given, found = RatesInputPage(self.iface.mapCanvas()), TransectsPage(self.session)
        found.fed_back.connect(self._feed_back)
        self.session.measured.connect(lambda: given.follow(found.layer))
        return given, found

    def _samples(self) -> list[Path]:
        return [files.COAST]

    def _try_sample(self, sample: Path) -> None:
        options = {"outward": "east", "accuracy": "accuracy"}
        self.input.restore({"layer": files.add_sample(sample).id(), "options": options})
        self.events.grid.set_thresholds(stgeo.Thresholds())
        self._run()

    def _run(self) -> None:
        with self.session.reporting():
            keywords = self.input.options() | {"thresholds": self.events.grid.thresholds()}
            self._remember()
            source, selected = self.input.source(), self.input.selected.isChecked()
            self.session.rates(source, selected, self.input.guides(), keywords)

    def _source(self) -> Source | None:
        return self._layer_source(self.input.layer.currentLayer())

    def _feed_back(self) -> None:
        self.input.use_transects(self.events.layer)
        self._run()

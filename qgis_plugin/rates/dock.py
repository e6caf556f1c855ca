"""The dock of `detect`, with the pages and the layers of rates."""

from functools import partial
from pathlib import Path
from typing import Any

from .. import inputs
from ..dialog import files
from ..dialog.dock import Dock
from ..dialog.source import Source
from ..features import Reader
from .lines_page import LinesPage
from .transects_page import TransectsPage


class RatesDock(Dock):
    title, entry, tab_titles = "stgeo rates", "rates", ("Input", "Transects")
    dated_layer = "lines"

    def _pages(self) -> tuple[Any, Any]:
        given, found = LinesPage(self.iface.mapCanvas()), TransectsPage(self.session)
        found.edits_chosen.connect(self._use_edits)
        self.session.measured.connect(lambda: given.follow(found.layer))
        return given, found

    def _samples(self) -> list[Path]:
        return [files.COAST]

    def _sample_state(self, sample: Path) -> dict[str, Any]:
        options = {"outward": "east", "accuracy": "accuracy"}
        return super()._sample_state(sample) | {"options": options}

    def _measure(self, source: Source, keywords: dict[str, Any]) -> None:
        layers, group = self.input.guides(), self.session.group
        uses_edits = group is not None and any(x in group.layers.values() for x in layers.values())
        # Read now, since the guide may be a layer of the result that this run replaces.
        guides = {option: Reader(x).read(x.getFeatures()) for option, x in layers.items()}
        source = source._replace(layer_ids=[*source.layer_ids, *(x.id() for x in layers.values())])
        measure = partial(inputs.rates, guides=guides, **keywords)
        name = f"rates of {source.name}"
        self.session.run("Measuring rates", name, source, measure, [], uses_edits)

    def _use_edits(self) -> None:
        self.input.use_transects(self.events.layer)
        self._run()

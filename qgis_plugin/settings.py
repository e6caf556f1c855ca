"""The options that QGIS offers: the library's own table, and what belongs to the run."""

from typing import Any, NamedTuple

from .stgeo.options import Options

# Shown first; the rest are advanced.
MAIN = ("time", "id", "method", "model")

THRESHOLD_FILES = "Thresholds (*.toml *.json)"


class Setting(NamedTuple):
    name: str
    group: str
    default: Any
    label: str
    help: str
    kind: str
    choices: tuple[str, ...] = ()


SETTINGS = [
    *(
        Setting(option.name, group, option.default, **option.metadata)
        for group, option in Options.declared()
        if option.name != "layer"  # QGIS has opened the layer already
    ),
    Setting("workers", "run", None, "Threads", "How many to use. One a core if unset.", "count"),
]

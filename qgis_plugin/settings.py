"""The options that QGIS offers: the library's own table, and what belongs to the run."""

from .stgeo.frontend import DETECTING, settings

# Shown first; the rest are advanced.
MAIN = ("time", "id", "method", "model")

THRESHOLD_FILES = "Thresholds (*.toml *.json)"

SETTINGS = settings(*DETECTING, without=("layer",))  # QGIS has opened the layer already

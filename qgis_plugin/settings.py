"""The options that QGIS offers: the library's own table, and what belongs to the run."""

from .stgeo.frontend import DETECTING, GUIDE_OPTIONS, RATE_SETTINGS, settings

# Shown first; the rest are advanced.
MAIN = ("time", "id", "kind", "method", "model")

GEOPACKAGES = "GeoPackage (*.gpkg)"
THRESHOLD_FILES = "Thresholds (*.toml *.json)"

SETTINGS = settings(*DETECTING, without=("layer",))  # QGIS has opened the layer already

# Of rates. The guides are layers, and have widgets of their own.
RATE_MAIN = ("outward", "time", "id", "accuracy", "width", "spacing")
RATE_OPTIONS = [each for each in RATE_SETTINGS if each.name not in ("layer", *GUIDE_OPTIONS)]

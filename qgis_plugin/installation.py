"""What this installation has: the plugin's own files, and the libraries that it stands on."""

import sys
from importlib.metadata import distributions
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

from .stgeo.frontend import METHODS

FOLDER = Path(__file__).parent
ICON = FOLDER / "icon.svg"
SAMPLES = FOLDER / "sample_data"

LIBRARIES = ("numpy", "scipy", "pandas", "shapely", "pyproj", "geopandas", "pyogrio", "jinja2")


def what_is_missing() -> str | None:
    """What to install, and how on this platform; None if stgeo can run."""
    missing = [name for name in LIBRARIES if find_spec(name) is None]
    if missing:
        return f"stgeo needs {', '.join(missing)}: {_how_to_install(missing)}, then restart QGIS."
    if any(each.version.startswith("1.") for each in islice(distributions(name="shapely"), 1)):
        return "stgeo needs shapely 2, and this QGIS has shapely 1: upgrade it, then restart QGIS."
    return None


def why_unavailable(method: str) -> str | None:
    package = METHODS[method].needs
    if package is None or find_spec(package) is not None:
        return None
    return f"needs {package}, which QGIS's Python lacks"


def _how_to_install(names: list[str]) -> str:
    plain, packaged = " ".join(names), " ".join(f"python3-{name}" for name in names)
    if (Path(sys.prefix) / "conda-meta").is_dir():
        return f"run 'conda install -c conda-forge {plain}' in QGIS's environment"
    if sys.platform == "win32":
        return f"choose {packaged} in OSGeo4W Setup, or use QGIS's full installer"
    if sys.platform == "darwin":
        return "install the current QGIS for macOS, which includes them"
    return f"install your system's packages, as with 'sudo apt install {packaged}'"

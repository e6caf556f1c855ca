"""Asking where to write, and opening the sample data."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QFileDialog, QMessageBox

from .. import canvas, stgeo, storage
from ..installation import SAMPLES
from ..stgeo.frontend import FORMATS

# The sample for rates, and the folder of rasters.
COAST, SCENES = SAMPLES / "coast.gpkg", SAMPLES / "scenes"


def ask_destination(
    parent: Any, kind: str, suffix: str, check: Callable[[Path, bool], object]
) -> tuple[Path, bool] | None:
    """A path that passes `check(path, overwrite)`, and whether the user let it be overwritten."""
    # The dialog's own question would be wrong: a GeoPackage is added to, and other formats
    # write files under other names.
    name, _ = QFileDialog.getSaveFileName(
        parent,
        f"Export as {kind}",
        str(Path(QgsProject.instance().homePath() or Path.home()) / f"result{suffix}"),
        f"{kind} (*{suffix})",
        options=QFileDialog.Option.DontConfirmOverwrite,
    )
    if not name:
        return None
    path = Path(name if name.lower().endswith(suffix) else name + suffix)
    check(path, True)
    try:
        check(path, False)
    except stgeo.StgeoError:
        answer = QMessageBox.question(parent, "stgeo", "Replace the earlier result of that name?")
        return (path, True) if answer == QMessageBox.StandardButton.Yes else None
    return path, False


def samples() -> list[Path]:
    """The simulated samples. The first, which has ids and needs no setting, is the icebergs."""
    files = [file for file in SAMPLES.iterdir() if file.suffix in FORMATS and file != COAST]
    return sorted([*files, SCENES], key=lambda file: (file.stem != "icebergs", file.stem))


def add_sample(sample: Path) -> Any:
    """Add a copy of a sample to the project, so that edits never reach the plugin's own."""
    copy = storage.scratch_folder() / "sample.gpkg"
    gdal.VectorTranslate(str(copy), str(sample), geometryType="PROMOTE_TO_MULTI")
    layer = canvas.open_layer(str(storage.attach(copy)), f"{sample.stem} (simulated)")
    QgsProject.instance().addMapLayer(layer)
    return layer

"""From QGIS to the library. Layers are read through QGIS, so filters and unsaved edits count."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from qgis.core import Qgis, QgsWkbTypes
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime, QVariant

from . import stgeo
from .raster_files import use_qgis_gdal
from .stgeo.frontend import decoded_wkb, own_layers
from .summer_time import StoredTimes

use_qgis_gdal()


@dataclass(frozen=True)
class Features:
    """A layer's features as plain Python values, which any thread may use."""

    names: list[str]
    ids: list[int]
    rows: list[list[object]]
    shapes: list[bytes | None]
    crs: str | None
    name: str = ""

    @classmethod
    def read(
        cls,
        features: Iterable[Any],
        fields: Any,
        crs: Any,
        times: StoredTimes,
        feedback: Any = None,
    ) -> "Features":
        read = cls(fields.names(), [], [], [], crs_text(crs))
        for feature in features:
            if feedback is not None and feedback.isCanceled():
                raise stgeo.Cancelled("The run was cancelled.")
            read.ids.append(feature.id())
            cells = zip(feature.attributes(), read.names, strict=True)
            read.rows.append([_plain(times.unmoved(v, feature.id(), name)) for v, name in cells])
            read.shapes.append(_wkb(feature.geometry()))
        return read

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows, index=self.ids, columns=self.names)

    def run(self, function: Any, **keywords: Any) -> Any:
        """`function` is `stgeo.detect` or its like."""
        found = function(self.frame(), **keywords)
        if hasattr(found, "choices"):
            found.choices["input"] = self.name
        return found

    def detect(self, name: str, **keywords: Any) -> Any:
        return replace(self, name=name).run(stgeo.detect, **keywords)

    def frame(self) -> gpd.GeoDataFrame:
        shapes = decoded_wkb(np.array(self.shapes, dtype=object))
        name = "geometry"
        while name in map(str.casefold, self.names):
            name += "_"
        return gpd.GeoDataFrame(self.table().assign(**{name: shapes}), geometry=name, crs=self.crs)


def rates_of(
    lines: Features | list[str], name: str, guides: dict[str, tuple[str, Features]], **keywords: Any
) -> Any:
    """Rates of a layer's features, or of files. By option, `guides` has a name and features."""
    if not isinstance(lines, Features):
        # pyogrio's own GDAL can harm a GeoPackage that QGIS has open.
        logs = [
            log for path in map(Path, lines) for log in (Path(f"{path}-wal"), *path.glob("*-wal"))
        ]
        if in_use := [str(log).removesuffix("-wal") for log in logs if log.exists()]:
            raise stgeo.StgeoError(f"{in_use[0]} is open. Choose its layer, or close it first.")
    frames = {option: features.frame() for option, (_, features) in guides.items()}
    result = stgeo.rates(
        lines.frame() if isinstance(lines, Features) else lines, **keywords | frames
    )
    if isinstance(lines, Features):
        result.choices["input"] = name
    for title, _ in (guides[option] for option in guides.keys() - {"outward"}):
        result.choices["transects"] = result.choices["transects"].replace("the GeoDataFrame", title)
    return result


def load_result(path: Path) -> Any:
    """A saved result, read from a copy: pyogrio's own GDAL can harm a file that QGIS has open."""
    if not own_layers(path):
        raise stgeo.StgeoError(
            f"{path} holds no stgeo result. Choose a GeoPackage that stgeo wrote."
        )
    with TemporaryDirectory() as folder:
        copy = Path(folder) / path.name
        with closing(sqlite3.connect(path)) as original, closing(sqlite3.connect(copy)) as target:
            original.backup(target)
        return stgeo.load(copy)


def crs_text(crs: Any) -> str | None:
    if crs.authid().startswith("EPSG:"):
        return crs.authid()
    return crs.toWkt(Qgis.CrsWktVariant.Preferred) if crs.isValid() else None


def _plain(value: Any) -> object:
    """Times become ISO text, with a zone only if they had one: QGIS would assume the computer's."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, QDateTime):
        zoned = value.timeSpec() != Qt.TimeSpec.LocalTime
        moment = value.toUTC() if zoned else value
        day, clock = _plain(moment.date()), _plain(moment.time())
        return day and f"{day}T{clock}{'Z' if zoned else ''}"
    if isinstance(value, QDate | QTime):
        return value.toString(Qt.DateFormat.ISODateWithMs) or None
    return None if isinstance(value, QVariant) else str(value)


def _wkb(geometry: Any) -> bytes | None:
    if geometry.isNull():
        return None
    if QgsWkbTypes.coordDimensions(geometry.wkbType()) > 2:
        geometry.get().dropZValue()
        geometry.get().dropMValue()
    if geometry.requiresConversionToStraightSegments():
        geometry.convertToStraightSegment()
    return geometry.asWkb().data()

"""Times that the computer's clock skips when summer time begins.

Qt takes a time with no zone for a local one, and Qt 6 moves a skipped 02:30 to 03:30 before the
plugin sees it. Only the file can tell that from a true 03:30, so such values are read again.
"""

from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from osgeo import gdal
from qgis.core import QgsProviderRegistry
from qgis.PyQt.QtCore import QDateTime, Qt

# No clock is put forward by more.
LARGEST_CHANGE_SECONDS = 2 * 3600


class StoredTimes:
    """Made in QGIS's own thread, for use in any one other."""

    def __init__(self, layer: Any) -> None:
        is_file = layer is not None and layer.providerType() == "ogr"
        self._uri = (
            QgsProviderRegistry.instance().decodeUri("ogr", layer.source()) if is_file else {}
        )

    def as_stored(self, value: Any, feature: int, field: str) -> Any:
        """The value, or as ISO text the time in the file that Qt has moved to it."""
        if not (isinstance(value, QDateTime) and self._uri):
            return value
        if not (change := _clock_change_before(value)):
            return value
        skipped = value.toPyDateTime() - timedelta(seconds=change)
        # An unsaved edit differs from the file in some other way, and stands.
        is_moved = self._stored(feature, field) == skipped.replace(microsecond=0)
        return skipped.isoformat(timespec="milliseconds") if is_moved else value

    @cached_property
    def _dataset(self) -> Any:
        # QGIS's own GDAL, which shares the file safely.
        path = self._uri.get("vsiPrefix", "") + self._uri["path"] + self._uri.get("vsiSuffix", "")
        with gdal.ExceptionMgr(useExceptions=True):
            return gdal.OpenEx(path, gdal.OF_VECTOR, open_options=self._uri.get("openOptions", []))

    def _stored(self, feature: int, field: str) -> datetime | None:
        name = self._uri.get("layerName") or self._uri.get("layerId") or 0
        row = self._dataset.GetLayer(name).GetFeature(feature) if feature >= 0 else None
        if row is None or row.GetFieldIndex(field) < 0 or not row.IsFieldSetAndNotNull(field):
            return None
        year, month, day, hour, minute, second, _ = row.GetFieldAsDateTime(field)
        return datetime(year, month, day, hour, minute, int(second))


def _clock_change_before(value: Any) -> int:
    """The seconds by which the clock has just been put forward, for a time with no zone."""
    if value.timeSpec() != Qt.TimeSpec.LocalTime or not value.isValid():
        return 0
    return max(value.offsetFromUtc() - value.addSecs(-LARGEST_CHANGE_SECONDS).offsetFromUtc(), 0)

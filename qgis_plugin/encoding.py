"""The `encoding` option, for a layer that QGIS has opened in another encoding."""

import codecs
from contextlib import suppress
from typing import Any

from qgis.core import Qgis, QgsFeatureRequest, QgsVectorDataProvider, QgsVectorLayer
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from . import stgeo

_DELIMITED = "delimitedtext"


class Recoder:
    """Made in the layer's own thread, and then used in any. The user's layer is left as it is."""

    def __init__(self, layer: Any, encoding: str | None) -> None:
        self.encoding = encoding and _can_choose(layer) and _as_qgis_names(encoding)
        if not self.encoding:
            return
        if layer.isModified():
            raise stgeo.StgeoError(
                "An encoding applies to the saved file. Save the layer's edits, or clear it."
            )
        self.source, self.provider = layer.source(), layer.providerType()

    def recode(self, features: Any) -> None:
        """Give these `Features` their text and their fields' names, read again in the encoding."""
        if not self.encoding:
            return
        layer = QgsVectorLayer(self._uri(), "", self.provider)
        layer.setProviderEncoding(self.encoding)
        layer.setSubsetString("")
        features.fields[: layer.fields().count()] = layer.fields().names()
        rows = dict(zip(features.ids, features.rows, strict=True))
        request = QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry)
        for feature in layer.getFeatures(request):
            for place, value in enumerate(feature.attributes() if feature.id() in rows else ()):
                if isinstance(value, str):
                    rows[feature.id()][place] = value

    def _uri(self) -> str:
        if self.provider != _DELIMITED:
            return self.source
        url = QUrl.fromEncoded(self.source.encode())
        query = QUrlQuery(url)
        query.removeAllQueryItems("encoding")
        query.addQueryItem("encoding", self.encoding)
        url.setQuery(query)
        return bytes(url.toEncoded()).decode()


def _can_choose(layer: Any) -> bool:
    """GeoPackages, databases and the like have one encoding only."""
    if layer is None:
        return False
    choosing = layer.dataProvider().capabilities() & Qgis.VectorProviderCapability.SelectEncoding
    return bool(choosing) or layer.providerType() == _DELIMITED


def _as_qgis_names(encoding: str) -> str:
    """Given a name that it does not know, QGIS would use the computer's encoding in silence."""
    for name in QgsVectorDataProvider.availableEncodings():
        with suppress(LookupError):
            if codecs.lookup(name).name == codecs.lookup(encoding).name:
                return name
    raise stgeo.StgeoError(f"QGIS has no encoding {encoding!r}. Give one such as utf-8 or cp1252.")

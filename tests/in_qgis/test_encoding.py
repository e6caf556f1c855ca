"""`encoding` and `where`, on layers that QGIS reads."""

import geopandas as gpd
import pytest
import shapely
from qgis.core import QgsVectorLayer

NAMES = ["Ñuble"] * 2 + ["Rhône"] * 2
OPTIONS = {"encoding": "cp1252", "where": "name = 'Ñuble'"}


@pytest.fixture(params=["shp", "csv"])
def garbled(request, project, tmp_path):
    """A layer in cp1252 that QGIS has opened as UTF-8."""
    shapes = [shapely.box(5e5 + 300 * i, 5e6, 5e5 + 300 * i + 90, 5e6 + 50) for i in range(4)]
    fields = {"name": NAMES, "date": ["2024-03-05", "2024-03-18"] * 2}
    frame, path = gpd.GeoDataFrame(fields, geometry=shapes, crs=32633), tmp_path / "a.csv"
    if request.param == "csv":
        frame.to_csv(path, index=False, encoding="cp1252")
        uri = f"{path.as_uri()}?type=csv&wktField=geometry&crs=EPSG:32633&encoding=UTF-8"
        layer = QgsVectorLayer(uri, "ice", "delimitedtext")
    else:
        frame.assign(name=["?uble"] * 2 + ["Rhone"] * 2).to_file(path := path.with_suffix(".shp"))
        table = path.with_suffix(".dbf")
        table.write_bytes(table.read_bytes().replace(b"?uble", NAMES[0].encode("cp1252")))
        path.with_suffix(".cpg").write_text("UTF-8")
        layer = QgsVectorLayer(str(path), "ice")
    project.addMapLayer(layer)
    assert next(layer.getFeatures())["name"] != NAMES[0]
    yield layer
    assert next(layer.getFeatures())["name"] != NAMES[0]


def test_the_dialog_takes_an_encoding_and_a_condition(dock, run, add, garbled):
    assert run(garbled, **OPTIONS).outlines["object"].tolist() == NAMES[:2]
    add(dock, "New outlines")
    assert "2 outlines known already" in dock.status.text()


def test_processing_takes_an_encoding_and_a_condition(garbled, library, tmp_path):
    import processing

    given = {name.upper(): value for name, value in OPTIONS.items()}
    path = tmp_path / "out.gpkg"
    processing.run("stgeo:detect", {"INPUT": garbled, "OUTPUT": str(path), "LOAD": False, **given})
    assert library.load(path).outlines["object"].tolist() == NAMES[:2]

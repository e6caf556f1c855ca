"""GeoPackages against the validator that comes with GDAL, and edited by QGIS's own GDAL."""

import geopandas as gpd
import pytest
import shapely
from osgeo import gdal, ogr, osr
from osgeo_utils.samples import validate_gpkg

SYSTEMS = ["EPSG:4326", "EPSG:4979", "+proj=laea +lat_0=50", "+proj=eqearth +lon_0=20", None]


def users_package(path, version):
    dataset = ogr.GetDriverByName("GPKG").CreateDataSource(str(path), [f"VERSION={version}"])
    crs = osr.SpatialReference()
    crs.ImportFromProj4("+proj=laea +lat_0=12 +datum=WGS84")
    dataset.CreateLayer("survey", crs, ogr.wkbPolygon)
    dataset.Close()


def result_in(library, crs):
    shapes = [shapely.Polygon([(x, 0), (x + 2, 0), (x, 1)]) for x in (0, 1, 2)]
    years = {"date": ["2001-01-01", "2002-01-01", "2003-01-01"]}
    return library.detect(gpd.GeoDataFrame(years, geometry=shapes), crs=crs or "planar")


@pytest.mark.parametrize("crs", SYSTEMS)
@pytest.mark.parametrize("version", [None, "1.2", "1.3", "1.4"])
def test_new_and_merged_files_are_valid(library, tmp_path, version, crs):
    path, result = tmp_path / "out.gpkg", result_in(library, crs)
    if version:
        users_package(path, version)
    for _ in range(2):
        result.write(path, layers="all", overwrite=True)
        assert validate_gpkg.check(str(path), abort_at_first_error=False, extra_checks=True) == []
    assert gpd.read_file(path, layer="events").crs == result.outlines.crs


def test_the_index_of_a_layer_in_version_1_4_follows_every_edit(library, tmp_path):
    users_package(path := tmp_path / "out.gpkg", "1.4")
    result_in(library, "EPSG:4326").write(path)
    with gdal.OpenEx(str(path), gdal.OF_UPDATE) as dataset:
        for edit in (
            "geom = (SELECT geom FROM outlines WHERE fid = 3) WHERE fid = 1",
            "geom = NULL WHERE fid = 2",
            "geom = (SELECT geom FROM outlines WHERE fid = 3) WHERE fid = 2",
            "fid = 9 WHERE fid = 3",
        ):
            dataset.ExecuteSQL(f"UPDATE outlines SET {edit}")
        with dataset.ExecuteSQL("SELECT id + 0, minx, maxx FROM rtree_outlines_geom") as index:
            rows = sorted([*row.items().values()] for row in index)
    assert rows == [[1, 2, 4], [2, 2, 4], [9, 2, 4]]

import csv
import json
from datetime import datetime

import fiona
import geopandas as gpd
import pyarrow.parquet as pq
import pyproj
import pytest
import shapely

from stgeo.io.write.writer import write_layers

CUSTOM = "+proj=laea +lat_0=50 +lon_0=10 +datum=WGS84"


def opened(file, name):
    return fiona.open(file, layer=name if file.suffix == ".gpkg" else None)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson", ".fgb", ".csv"])
def test_fiona_reads_back_every_row(tmp_path, layers, suffix, either_way):
    files = write_layers(tmp_path / f"out{suffix}", layers, {})
    for file, (name, layer) in zip(files * len(layers), layers.items(), strict=False):
        with opened(file, name) as source:
            rows = list(source)
            assert pyproj.CRS(source.crs_wkt).to_epsg() == 3413
        assert [row.properties["object"] for row in rows] == list(layer["object"])
        times = [datetime.fromisoformat(row.properties["t_start"]) for row in rows]
        assert times == [time.to_pydatetime() for time in layer["t_start"]]
        shapes = [shapely.geometry.shape(row.geometry) for row in rows]
        assert shapely.equals(shapes, list(layer.geometry)).all()
        if name == "steps":
            assert [row.properties["rotation"] for row in rows] == [-3.5, None, 0]
        if name == "outlines":
            assert [row.properties["area"] for row in rows] == [1.5, 2.25e13, 1e-3]


def test_pyarrow_reads_back_geoparquet(tmp_path, layers):
    write_layers(tmp_path / "out.parquet", layers, {})
    table = pq.read_table(tmp_path / "out_steps.parquet")
    assert table["rotation"].to_pylist() == [-3.5, None, 0]
    assert table["t_start"][0].as_py() == datetime.fromisoformat("1500-03-01T01:02:03Z")
    assert shapely.from_wkb(table["geometry"].to_pylist()).tolist() == list(
        layers["steps"].geometry
    )
    geo = json.loads(table.schema.metadata[b"geo"])
    assert geo["columns"]["geometry"]["crs"]["id"]["code"] == 3413


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".fgb"])
@pytest.mark.parametrize(("name", "kind"), [("events", "Polygon"), ("steps", "LineString")])
def test_an_empty_layer_keeps_its_fields_and_geometry_type(tmp_path, layers, suffix, name, kind):
    (file,) = write_layers(tmp_path / f"out{suffix}", {name: layers[name][:0]}, {})
    with opened(file, name) as source:
        assert source.schema["geometry"] == kind
        assert [*source.schema["properties"], "geometry"] == list(layers[name])


def test_writing_leaves_the_callers_frames_alone(tmp_path, layers, make_layers):
    write_layers(tmp_path / "out.csv", layers, {})
    assert all(layers[name].equals(fresh) for name, fresh in make_layers().items())


def test_geojson_is_in_degrees_where_it_cannot_name_the_crs(tmp_path, make_layers):
    (file,) = write_layers(tmp_path / "out.geojson", {"steps": make_layers(CUSTOM)["steps"]}, {})
    assert gpd.read_file(file).total_bounds == pytest.approx([10, 50, 10, 50], abs=1e-3)


def test_a_spreadsheet_finds_no_formula_in_a_csv(tmp_path, make_layers):
    steps = make_layers(objects=("=cmd|' /C calc'!A0", " @SUM(1)", "-12"))["steps"]
    (file,) = write_layers(tmp_path / "out.csv", {"steps": steps.assign(**{"+x": "-1+2"})}, {})
    with file.open(encoding="utf-8-sig", newline="") as text:
        rows = list(csv.DictReader(text))
    assert [row["object"] for row in rows] == ["'=cmd|' /C calc'!A0", "' @SUM(1)", "-12"]
    assert (rows[0]["'+x"], rows[0]["rotation"]) == ("'-1+2", "-3.5")


def test_a_csv_leaves_a_shapefiles_crs_alone(tmp_path, layers, make_layers):
    write_layers(tmp_path / "out.shp", layers, {})
    write_layers(tmp_path / "out.csv", make_layers("EPSG:3031"), {})
    assert gpd.read_file(tmp_path / "out_events.shp").crs == "EPSG:3413"

import csv
import json
from datetime import datetime

import fiona
import geopandas as gpd
import pandas as pd
import pyarrow.parquet as pq
import pyogrio
import pyproj
import pytest
import shapely

import stgeo
from stgeo.io.write.drivers import FORMATS
from stgeo.io.write.writer import write_layers

SYSTEMS = {
    "degrees": "EPSG:4326",
    "heights": "EPSG:4979",
    "north first": "EPSG:3035",
    "custom": "+proj=laea +lat_0=50 +lon_0=10 +datum=WGS84",
    "like a code": "+proj=utm +zone=11 +datum=WGS84",
    "no WKT1": "+proj=eqearth +lon_0=20 +datum=WGS84",
    "no Esri WKT": "+proj=ob_tran +o_proj=longlat +o_lat_p=39 +lon_0=18 +datum=WGS84",
    "Mars": "+proj=sinu +R=3396190",
    "none": None,
}


def opened(file, name):
    text = {"encoding": "UTF-8"} if file.suffix == ".csv" else {}
    return fiona.open(file, layer=name if file.suffix == ".gpkg" else None, **text)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson", ".fgb", ".csv"])
def test_fiona_reads_back_every_row(tmp_path, make_layers, suffix, either_way):
    layers = make_layers("EPSG:4326")
    files = write_layers(tmp_path / f"out{suffix}", layers, {})
    for file, (name, layer) in zip(files * len(layers), layers.items(), strict=False):
        with opened(file, name) as source:
            rows = list(source)
            assert pyproj.CRS(source.crs_wkt).to_epsg() == 4326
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


def read_back(file):
    if file.suffix == ".parquet":
        return gpd.read_parquet(file)
    return pyogrio.read_dataframe(file, layer="outlines" if file.suffix == ".gpkg" else None)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("crs", SYSTEMS.values(), ids=SYSTEMS)
def test_every_format_is_read_back_in_place(tmp_path, make_layers, crs, suffix, either_way):
    outlines = make_layers(crs, times=[1, 2, 3, 4])["outlines"]
    (file,) = write_layers(tmp_path / f"out{suffix}", {"outlines": outlines}, {})
    found = read_back(file)
    if crs is None:
        assert found.crs is None or found.crs.name == "Undefined Cartesian SRS"
    else:
        found = found.to_crs(crs)
    # In metres, PROJ's own way there and back can miss by millimetres.
    near = 1e-7 if crs and pyproj.CRS(crs).is_geographic else 0.01
    assert found.bounds.to_numpy() == pytest.approx(outlines.bounds.to_numpy(), abs=near)


@pytest.mark.parametrize("crs", [None, SYSTEMS["Mars"]])
def test_geojson_off_the_earth_measures_as_its_source(tmp_path, make_layers, crs):
    outlines = make_layers(crs, [1, 2, 3, 4], "aaa")["outlines"][["time", "geometry"]]
    (file,) = write_layers(tmp_path / "out.geojson", {"tracked": outlines}, {})
    found, expected = (
        stgeo.detect(each, crs=None if crs else "planar").outlines["area"]
        for each in (file, outlines)
    )
    assert list(found) == pytest.approx(list(expected))


def geojson_of(tmp_path, name, shape, crs=4326):
    layer = gpd.GeoDataFrame({"t_start": [1]}, geometry=[shape], crs=crs)
    content = json.loads(write_layers(tmp_path / "a.geojson", {name: layer}, {})[0].read_bytes())
    assert "crs" not in content
    return shapely.get_parts(shapely.geometry.shape(content["features"][0]["geometry"]))


def test_geojson_has_degrees_and_rings_wound_by_the_right_hand(tmp_path, either_way):
    hole = shapely.box(500_100, 100, 500_200, 200).exterior
    ring = shapely.Polygon(shapely.box(500_000, 0, 501_000, 1000, ccw=False).exterior, [hole])
    (found,) = geojson_of(tmp_path, "outlines", ring, SYSTEMS["like a code"])
    assert found.bounds[:2] == pytest.approx((-117, 0))
    assert (found.exterior.is_ccw, found.interiors[0].is_ccw) == (True, False)


@pytest.mark.parametrize("west", [179, -181, 539])
def test_geojson_is_cut_at_the_antimeridian(tmp_path, either_way, west):
    parts = geojson_of(tmp_path, "outlines", shapely.box(west, 0, west + 3, 1))
    assert sorted(part.bounds for part in parts) == [(-180, 0, -178, 1), (179, 0, 180, 1)]


def test_a_track_that_circles_the_pole_is_whole_in_geojson(tmp_path, either_way):
    parts = geojson_of(
        tmp_path, "tracks", shapely.LineString([(x, -60) for x in range(5, 700, 20)])
    )
    assert shapely.length(parts).tolist() == [175, 360, 145]
    assert shapely.total_bounds(parts).tolist() == [-180, -60, 180, -60]


def test_a_csv_is_utf_8_whatever_the_computers_code_page(tmp_path, make_layers, either_way):
    steps = make_layers(objects=("Łódź", "été", "氷山"))["steps"].assign(WKT="kept")
    (file,) = write_layers(tmp_path / "out.csv", {"steps": steps}, {})
    table = pd.read_csv(file, encoding="utf-8-sig")
    assert list(table["object"]) == ["Łódź", "été", "氷山"]
    assert set(table["WKT_"]) == {"kept"}


@pytest.mark.parametrize("suffix", FORMATS)
def test_any_value_in_a_field_is_written(tmp_path, make_layers, suffix):
    outlines = make_layers(times=[1, 2, 3, 4])["outlines"]
    outlines["name"] = pd.Series(["a\udce9", "b", "c"], dtype=object)
    outlines["middle"] = outlines.centroid
    record = {"paths": ["a\udce9.shp"]}
    found = read_back(*write_layers(tmp_path / f"out{suffix}", {"outlines": outlines}, record))
    assert (found["name"][0], found["middle"][0]) == ("a?", "POINT (0.5 0.5)")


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

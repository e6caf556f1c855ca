import sqlite3
from contextlib import closing

import fiona
import geopandas as gpd
import pandas as pd
import pyogrio
import pytest

from stgeo import StgeoError
from stgeo.io.write.result_file import read_saved
from stgeo.io.write.writer import check_destination, write_layers


def test_the_users_layers_and_styles_stay_as_they_were(users_package, layers, sql):
    queries = ["SELECT * FROM survey", "SELECT * FROM layer_styles WHERE styleName = 'my'"]
    before = [sql(users_package, query) for query in queries]
    write_layers(users_package, layers, {"run": 1})
    write_layers(users_package, layers, {"run": 2}, overwrite=True)
    assert [sql(users_package, query) for query in queries] == before
    assert sql(users_package, "SELECT count(*) FROM layer_styles") == [(1 + len(layers),)]
    assert sql(users_package, "PRAGMA integrity_check") == [("ok",)]
    assert sql(users_package, "PRAGMA foreign_key_check") == []
    read, record = read_saved(users_package)
    pd.testing.assert_frame_equal(read["events"], layers["events"])
    assert record["run"] == 2


def test_a_copied_layer_has_a_live_spatial_index(users_package, layers):
    write_layers(users_package, layers, {})
    again = layers["timeline"].loc[[1], ["object", "geometry"]]
    pyogrio.write_dataframe(again, users_package, layer="timeline", append=True)
    with fiona.open(users_package, layer="timeline") as source:
        found = [row.properties["object"] for row in source.filter(bbox=(2.4, 0, 2.6, 1))]
    assert found == ["007", "007"]
    assert pyogrio.read_info(users_package, layer="timeline")["features"] == 4


def test_two_crss_without_a_code_are_kept_apart(users_package, make_layers, sql):
    theirs = gpd.read_file(users_package, layer="survey").crs
    layers = make_layers("+proj=laea +lat_0=-60 +lon_0=5 +datum=WGS84")
    for _ in range(2):
        write_layers(users_package, layers, {}, overwrite=True)
    assert gpd.read_file(users_package, layer="survey").crs == theirs
    assert gpd.read_file(users_package, layer="steps").crs == layers["steps"].crs
    ((srs, blob),) = sql(
        users_package, "SELECT srs_id, geom FROM gpkg_contents, steps WHERE table_name = 'steps'"
    )[:1]
    assert int.from_bytes(blob[4:8], "little") == srs
    assert sql(users_package, "SELECT count(*) FROM gpkg_spatial_ref_sys WHERE srs_id > 99999") == [
        (2,)
    ]


def test_crss_that_only_wkt2_can_spell_are_kept_and_kept_apart(users_package, make_layers):
    theirs = gpd.read_file(users_package, layer="survey").crs
    systems = {"tracked": "+proj=eqearth +lon_0=20", "outlines": "+proj=eqearth +lon_0=-70"}
    for name, crs in systems.items():
        write_layers(users_package, {name: make_layers(crs, [1, 2, 3, 4])["outlines"]}, {})
    for name, crs in (systems | {"survey": theirs}).items():
        assert pyogrio.read_dataframe(users_package, layer=name).crs == crs


@pytest.mark.parametrize("name", ["events", "Events", "stgeo_record"])
def test_a_users_layer_is_never_replaced(users_package, layers, name):
    pyogrio.write_dataframe(layers["tracks"], users_package, layer=name)
    before = users_package.read_bytes()
    with pytest.raises(StgeoError, match="did not write"):
        write_layers(users_package, layers, {}, overwrite=True)
    assert users_package.read_bytes() == before


def test_a_layer_that_the_user_put_in_the_place_of_ours_is_theirs(tmp_path, layers):
    (path,) = write_layers(tmp_path / "out.gpkg", layers, {})
    pyogrio.write_dataframe(layers["tracks"], path, layer="events")
    with pytest.raises(StgeoError, match="'events' that stgeo did not write"):
        check_destination(path, layers, overwrite=True)


def test_overwriting_leaves_nothing_of_a_stale_layer(tmp_path, layers, sql):
    (path,) = write_layers(tmp_path / "out.gpkg", layers, {})
    write_layers(path, {"events": layers["events"]}, {}, overwrite=True)
    assert set(fiona.listlayers(path)) == {"events", "layer_styles", "stgeo_record"}
    assert sql(path, "SELECT name FROM sqlite_master WHERE name LIKE '%steps%'") == []
    assert sql(path, "SELECT f_table_name FROM layer_styles") == [("events",)]


def test_the_users_default_style_for_our_layer_stays_the_default(users_package, layers, sql):
    write_layers(users_package, layers, {})
    sql(users_package, "UPDATE layer_styles SET f_table_name = 'events' WHERE styleName = 'my'")
    write_layers(users_package, layers, {}, overwrite=True)
    query = "SELECT styleName FROM layer_styles WHERE f_table_name = 'events' AND useAsDefault"
    assert sql(users_package, query) == [("my",)]


def test_a_program_that_has_the_file_open_keeps_its_edits(users_package, layers):
    with closing(sqlite3.connect(users_package, isolation_level=None)) as editor:
        editor.execute("PRAGMA journal_mode = WAL")
        editor.execute("CREATE TABLE notes AS SELECT 'only in the log so far'")
        write_layers(users_package, layers, {})
        assert editor.execute("SELECT count(*) FROM notes, events").fetchone() == (3,)

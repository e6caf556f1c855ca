import datetime

import numpy as np
import pandas as pd
import pytest
import shapely

from stgeo import StgeoError
from stgeo.io.write.result_file import own_layers, read_saved
from stgeo.io.write.writer import write_layers

RECORD = {"options": {"id": "l'été\"; DROP TABLE events"}, "thresholds": None}


def assert_round_trip(path, layers):
    write_layers(path, layers, RECORD)
    read, record = read_saved(path)
    assert (list(read), record) == (list(layers), RECORD | {"format_version": 3})
    for name, layer in layers.items():
        pd.testing.assert_frame_equal(read[name], layer, check_exact=True)
        assert read[name].crs == layer.crs
        assert list(read[name].geom_type) == list(layer.geom_type)


@pytest.mark.parametrize(
    "variant",
    [
        {},
        {"crs": None, "times": [1, 2, 3, 4], "objects": [3, 1, 2**60 + 1]},
        {"crs": "+proj=laea +lat_0=1 +datum=WGS84", "times": [0.1, 0.2, 0.3, 1e9]},
        {"times": ["1500-01-01T00:00:00.456", "1969-12-31T23:59:59.9", "1970", "9999"]},
    ],
)
def test_a_result_comes_back_as_it_was_written(tmp_path, make_layers, variant, either_way):
    assert_round_trip(tmp_path / "out.gpkg", make_layers(**variant))


def test_empty_layers_come_back_with_their_types(tmp_path, layers, either_way):
    assert_round_trip(tmp_path / "out.gpkg", {name: each[:0] for name, each in layers.items()})


def test_kept_fields_come_back_whatever_their_names_and_types(tmp_path, layers, either_way):
    kept = {
        "fid": pd.array([7, None, 7], "Int64"),
        "geom": pd.array([True, None, False], "boolean"),
        "Area": pd.Series([None, None, None], dtype=object),
        'say "when"': pd.Categorical(["a", None, "b"]),
        "seen": pd.to_datetime(["2020-01-01", None, "2021-01-01"]),
    }
    assert_round_trip(tmp_path / "out.gpkg", {"outlines": layers["outlines"].assign(**kept)})


@pytest.mark.parametrize(("rows", "small"), [(3, 3), (3, 2), (0, 3)])
def test_plain_tables_are_kept_in_a_geopackage_alone(
    tmp_path, layers, sql, either_way, monkeypatch, rows, small
):
    monkeypatch.setattr("stgeo.io.write.plain_tables.SMALL_TABLE", small)
    layers = {"steps": layers["steps"]}
    fits = pd.DataFrame(layers["steps"].drop(columns="geometry"))[:rows].assign(
        dx=np.array([1 / 3, np.inf, 5e-324])[:rows], sure=True, n=2**60 + 1
    )
    (path,) = write_layers(tmp_path / "out.gpkg", layers, {}, tables={"stgeo_fits": fits[:1]})
    write_layers(path, layers, {}, overwrite=True, tables={"stgeo_fits": fits})
    pd.testing.assert_frame_equal(read_saved(path)[0]["stgeo_fits"], fits, check_exact=True)
    assert sql(path, "SELECT 1 FROM layer_styles WHERE f_table_name = 'stgeo_fits'") == []
    write_layers(path, layers, {}, overwrite=True)
    assert sql(path, "SELECT 1 FROM sqlite_master WHERE name = 'stgeo_fits'") == []
    files = write_layers(tmp_path / "out.csv", layers, {}, tables={"stgeo_fits": fits})
    assert len(files) == len(layers)


def test_values_that_no_format_holds_become_text(tmp_path, layers):
    outlines = layers["outlines"].assign(odd=[datetime.date(2020, 1, 2), None, 5])
    write_layers(tmp_path / "out.gpkg", {"outlines": outlines}, {})
    assert list(read_saved(tmp_path / "out.gpkg")[0]["outlines"]["odd"]) == [
        "2020-01-02",
        None,
        "5",
    ]


def test_other_files_are_refused_and_have_no_layers_of_ours(tmp_path, users_package):
    (tmp_path / "text.gpkg").write_text("not a database, whatever its name")
    for path in (users_package, tmp_path / "text.gpkg", tmp_path / "absent.gpkg", tmp_path):
        with pytest.raises(StgeoError, match=path.name):
            read_saved(path)
        assert own_layers(path) == set()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("UPDATE stgeo_record SET json = '99' WHERE name = 'format_version'", "newer stgeo"),
        ("UPDATE stgeo_record SET json = '{' WHERE name = 'record'", "damaged"),
        ("ALTER TABLE steps RENAME COLUMN motion TO other", "motion"),
    ],
)
def test_a_newer_or_altered_result_is_refused(tmp_path, layers, sql, damage, message):
    (path,) = write_layers(tmp_path / "out.gpkg", layers, {})
    sql(path, damage)
    with pytest.raises(StgeoError, match=message):
        read_saved(path)


@pytest.mark.parametrize(
    ("name", "field", "blank"),
    [
        ("outlines", "geometry", None),
        ("outlines", "geometry", shapely.Polygon()),
        ("outlines", "time", pd.NaT),
        ("events", "type", None),
    ],
)
def test_a_row_that_was_emptied_is_refused_by_number(tmp_path, layers, name, field, blank):
    layers[name].loc[1, field] = blank
    (path,) = write_layers(tmp_path / "out.gpkg", layers, {})
    with pytest.raises(StgeoError, match=f"Row 2 of its layer {name} has lost its {field}"):
        read_saved(path)


def test_our_layers_are_told_from_the_users(tmp_path, users_package, layers):
    write_layers(users_package, {"events": layers["events"]}, {})
    assert own_layers(users_package) == {"events", "stgeo_record"}
    (file,) = write_layers(tmp_path / "out.shp", {"events": layers["events"]}, {})
    assert own_layers(file) == {"out_events"}

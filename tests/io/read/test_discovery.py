import json
import shutil
import zipfile

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest
import shapely

from stgeo.errors import StgeoError

DAYS = ["2024-03-05", "2024-03-18", "2024-04-02"]


@pytest.fixture
def folder(layer, tmp_path):
    """A shapefile a date, among other things."""
    folder = tmp_path / "Kīlauea [2024]"
    folder.mkdir()
    for day in DAYS:
        layer(size=[1]).to_file(folder / f"Ep61g_{day.replace('-', '')}_é.shp")
    (folder / "README.txt").write_text("notes")
    (folder / "areas.csv").write_text("year,area\n2024,1\n")
    (folder / "thresholds.json").write_text("{}")
    layer([shapely.Point(5e5, 6e6)], name=["vent"]).to_file(folder / "vents.gpkg")
    return folder


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "fgb", "parquet"])
def test_every_format_gives_the_same_outlines(read, layer, tmp_path, suffix):
    frame, path = layer(date=DAYS * 2, name=["007"] * 3 + ["Bérg"] * 3), tmp_path / f"a.{suffix}"
    frame.to_parquet(path) if suffix == "parquet" else frame.to_file(path)
    outlines, expected = read(path).outlines, read(frame).outlines
    assert outlines[["object", "time"]].equals(expected[["object", "time"]])
    assert outlines.geom_equals(expected).all()


def test_geoparquet_in_batches_keeps_its_index_and_crs(read, layer, tmp_path, monkeypatch):
    monkeypatch.setattr("stgeo.io.read.parquet.DECODED_ROWS", 2)
    frame = layer(date=["2024-01-01", *DAYS])[1:]
    for given in (frame, frame.set_axis([7, 3, 5]), frame.set_index("date")):
        given.to_parquet(tmp_path / "a.parquet")
        pd.testing.assert_frame_equal(read(tmp_path / "a.parquet").outlines, read(given).outlines)
        assert read(tmp_path / "a.parquet").outlines.crs == frame.crs


def test_a_folder_glob_list_or_zip_gives_the_same_series(read, days, folder, tmp_path, monkeypatch):
    archive = shutil.make_archive(tmp_path / "all", "zip", tmp_path, folder.name)
    monkeypatch.chdir(folder)
    for source in (folder, "*.shp", "*", list(folder.iterdir()), [folder, folder], archive):
        assert days(read(source)) == DAYS


def test_a_folder_of_zips_or_subfolders_is_opened(read, layer, days, tmp_path):
    for day in DAYS:
        (tmp_path / "dirs" / day).mkdir(parents=True)
        layer(size=[1]).to_file(tmp_path / "dirs" / day / "flow.shp")
        shutil.make_archive(tmp_path / "zips" / day, "zip", tmp_path / "dirs" / day)
    assert days(read(tmp_path / "dirs")) == days(read(tmp_path / "zips")) == DAYS


def test_a_zip_of_zips_is_unpacked_once_and_no_deeper(read, layer, days, tmp_path, monkeypatch):
    layer(date=DAYS).to_file(inner := tmp_path / "a.gpkg")
    for depth in (1, 2, 3):
        with zipfile.ZipFile(tmp_path / f"{depth}.zip", "w") as archive:
            archive.write(inner, inner.name)
        inner = tmp_path / f"{depth}.zip"
    unpacked, extract = [], zipfile.ZipFile.extractall
    monkeypatch.setattr(zipfile.ZipFile, "extractall", lambda *a: unpacked.append(extract(*a)))
    assert days(read(tmp_path / "2.zip")) == DAYS
    assert len(unpacked) == 2
    with pytest.raises(StgeoError, match="no file of outlines"):
        read(inner)


def test_upper_case_extensions(read, days, folder):
    for path in folder.glob("Ep*"):
        path.rename(path.with_suffix(path.suffix.upper()))
    assert days(read(folder)) == DAYS


def test_broken_files_are_named_and_can_be_skipped(read, days, folder):
    (folder / "Ep61g_20240305_é.shx").unlink()
    (folder / "Ep61g_20240318_é.shp").unlink()
    (folder / "Ep61g_20240501_é.gpkg").write_text("not a database")
    with pytest.raises(StgeoError, match=r"(?s)2 files.*0305_é.shp: its .shx .*0501_é.gpkg"):
        read(folder)
    reading = read(folder, skip_unreadable=True)
    assert days(reading) == DAYS[2:]
    assert "no .shp, exist of Ep61g_20240318_é" in str(reading.notices[0])


def test_a_shapefile_cut_short_never_loses_rows_in_silence(read, layer, noted, tmp_path):
    layer(date=DAYS).to_file(path := tmp_path / "a.shp")
    path.write_bytes(path.read_bytes()[:-40])
    assert noted(read(path), "empty") == ["2"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent.gpkg", "no such file"),
        (".", "no file of outlines"),
        ("bad.zip", "cannot be unpacked"),
    ],
)
def test_input_that_is_not_there(read, tmp_path, name, message):
    if name == "bad.zip":
        (tmp_path / name).write_text("no zip")
    with pytest.raises(StgeoError, match=message):
        read(tmp_path / name)


@pytest.mark.parametrize("source", [None, 5, [], pd.DataFrame({"a": [1]}), gpd.GeoDataFrame()])
def test_what_is_no_input_is_refused(read, source):
    with pytest.raises(StgeoError):
        read(source)


def test_a_zip_cannot_write_outside_its_folder(read, layer, tmp_path):
    layer(date=DAYS).to_file(tmp_path / "a.gpkg")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../a.gpkg", (tmp_path / "a.gpkg").read_bytes())
    assert len(read(tmp_path / "a.zip").outlines) == 3


def test_a_layer_per_date_is_one_series(read, layer, days, tmp_path):
    for name in (*DAYS, "study_area"):
        layer(size=[1]).to_file(tmp_path / "a.gpkg", layer=f"ice_{name}")
    assert days(read(tmp_path / "a.gpkg")) == DAYS


def test_rival_layers_are_listed_and_others_passed_over(read, layer, tmp_path):
    layer(date=DAYS).to_file(path := tmp_path / "a.gpkg", layer="ice")
    layer(size=[1]).to_file(path, layer="coast")
    pyogrio.write_dataframe(pd.DataFrame({"date": DAYS}), path, layer="log")
    assert read(path).choices["layer"] == "ice"
    layer(date=["2025-01-01"]).to_file(path, layer="Ice2")
    with pytest.raises(StgeoError, match=r"ice, Ice2.*--layer"):
        read(path)
    assert [len(read(path, layer=name).outlines) for name in ("ICE2", "ice*", "ice,ice2")] == [
        1,
        4,
        4,
    ]
    with pytest.raises(StgeoError, match="Did you mean 'coast'"):
        read(path, layer="cost")


def test_results_of_stgeo_are_input_only_by_name(read, layer, tmp_path):
    from stgeo import detect

    layer(date=DAYS).to_file(path := tmp_path / "a.gpkg", layer="ice")
    detect(path).write(path)
    assert read(path).choices["layer"] == "ice"
    assert len(read(path, layer="outlines").outlines) == 3


def test_a_large_file_is_read_only_in_the_columns_that_matter(read, layer, tmp_path, monkeypatch):
    layer(date=DAYS, name=list("aaa"), depth=[0.5] * 3, mass=[1] * 3).to_file(tmp_path / "a.gpkg")
    monkeypatch.setattr("stgeo.io.read.readers._SMALL_FILE", 0)
    asked, real = [], pyogrio.raw.read
    monkeypatch.setattr(
        "pyogrio.raw.read", lambda *a, **k: asked.append(k.get("columns")) or real(*a, **k)
    )
    assert read(tmp_path / "a.gpkg", keep="MASS").outlines["mass"].tolist() == [1] * 3
    assert asked[-1] == ["date", "name", "mass"]


def geojson(path, dates, ring):
    geometry = {"type": "Polygon", "coordinates": [ring]}
    features = [{"type": "Feature", "properties": {"date": d}, "geometry": geometry} for d in dates]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def test_dates_in_geojson_are_not_guessed_and_keep_their_zones(read, tmp_path):
    ring = [[0, 0], [1, 0], [1, 1], [0, 0]]
    with pytest.raises(StgeoError, match="could be day first"):
        read(geojson(tmp_path / "a.json", ["01/02/03"], ring))
    path = geojson(tmp_path / "a.json", ["2024-01-01T12:00:00+02:00", "2024-01-02T12:00:00"], ring)
    assert read(path, timezone="America/Denver").outlines["time"].dt.hour.tolist() == [10, 19]


def test_stfx_has_plain_times_planar_units_and_its_own_anchor(read, tmp_path):
    def dataset(rings, period=2):
        metadata = {"startTime": 1990, "timePeriod": period}
        (tmp_path / "dataset.json").write_text(json.dumps({"metadata": metadata, "dataset": rings}))
        return read(tmp_path)

    around, beside = ([[x, -1], [x + 2, -1], [x + 1, 1], [x, -1]] for x in (-1, 5))
    reading = dataset([around, beside])
    assert reading.outlines["time"].tolist() == [1990, 1992]
    assert (reading.outlines.crs, reading.anchor, reading.notices) == (None, (0, 0), [])
    assert dataset([beside, around]).anchor is None
    for rings, period in (([[[0, 0]]], 1), ([around], 0), ([["a"]], 1)):
        with pytest.raises(StgeoError, match=r"dataset\.json.*stfX"):
            dataset(rings, period)


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_a_path_is_never_taken_for_a_url(read, layer, days, tmp_path, suffix):
    (tmp_path / "plain").mkdir()
    layer(date=DAYS).to_file(tmp_path / "plain" / f"a.{suffix}")
    assert days(read((tmp_path / "plain").rename(tmp_path / "new! 1;2"))) == DAYS


def test_datetime_fields_keep_their_zone_or_their_lack_of_one(read, layer, tmp_path):
    noon = pd.to_datetime(["2024-01-01 12:00:00.068"])
    layer(seen=noon).to_file(tmp_path / "a.gpkg")
    layer(seen=noon.tz_localize("Asia/Tokyo")).to_file(tmp_path / "b.gpkg")
    times = read(tmp_path, timezone="America/Denver").outlines["time"]
    assert times.dt.strftime("%H:%M %f").tolist() == ["03:00 068000", "19:00 068000"]


def test_an_input_that_adds_nothing_is_refused_by_name(read, layer, days, folder):
    from stgeo import detect

    layer(date=DAYS).to_file(new := folder / "new.gpkg")
    detect(new).write(old := folder / "old.gpkg")
    with pytest.raises(StgeoError, match=r"old\.gpkg is a result"):
        read([old, new], skip_unreadable=True)
    (folder / "none").mkdir()
    for idle in ("vents.gpkg", "none", "README.txt"):
        with pytest.raises(StgeoError, match=idle):
            read([folder / idle, new])
        assert days(read([folder / idle, new], skip_unreadable=True)) == DAYS


def test_sidecars_and_empty_layers_may_be_named_too(read, layer, days, folder):
    layer(date=DAYS)[:0].to_file(empty := folder / "cloudy.gpkg")
    (folder / "Ep61g_20240305_é.shp.xml").touch()
    reading = read([*folder.glob("Ep61g*"), empty])
    assert days(reading) == DAYS and "cloudy.gpkg" in str(reading.notices[0])


@pytest.mark.parametrize("saved", [False, True])
def test_a_second_geometry_is_kept_as_text(read, layer, tmp_path, saved):
    frame = layer(date=DAYS)
    frame["centre"] = frame.centroid
    frame.to_parquet(tmp_path / "a.parquet")
    kept = read(tmp_path if saved else frame, keep="centre").outlines["centre"]
    assert kept[0] == "POINT (500050 6000050)"

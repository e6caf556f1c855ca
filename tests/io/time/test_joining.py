"""Times spread over several fields, and values that could pass for something else."""

import geopandas as gpd
import pandas as pd
import pytest
import shapely

import stgeo


def times_of(fields, **options):
    count = len(next(iter(fields.values())))
    frame = gpd.GeoDataFrame(fields, geometry=[shapely.box(0, 0, 9, 9)] * count, crs=32633)
    return stgeo.read(frame, id=False, **options)["time"].dt.tz_localize(None).tolist()


DAY = ["2024-03-01"] * 2
YMD = {"year": [2024] * 2, "month": [3] * 2, "day": [1] * 2}


@pytest.mark.parametrize(
    ("fields", "time", "expected"),
    [
        ({"year": [2024] * 2, "doy": [1, 61]}, "year,doy", ["2024-01-01", "2024-03-01"]),
        (
            {"y": [2024] * 2, "doy": [2, 2], "h": [6, 18]},
            "y,doy,h",
            ["2024-01-02 06:00", "2024-01-02 18:00"],
        ),
        ({"date": DAY, "hour": [6, 6], "minute": [0, 30]}, None, ["06:00", "06:30"]),
        (
            {"date": DAY, "at": ["3:15"] * 2, "half": ["AM", "PM"]},
            "date,at,half",
            ["03:15", "15:15"],
        ),
        ({**YMD, "time": ["06:30", "18:00"]}, None, ["06:30", "18:00"]),
        ({"date": DAY, "time": [6, 18]}, "date,time", ["06:00", "18:00"]),
        ({"date": DAY, "time": [5, 1830]}, "date,time", ["00:05", "18:30"]),
        ({"date": DAY, "time": [1530, 120000]}, "date,time", ["00:15:30", "12:00"]),
        ({"date": ["11.2024", "01.2025"]}, None, ["2024-11-01", "2025-01-01"]),
    ],
)
def test_times_are_read_whole(fields, time, expected):
    expected = [text if "-" in text else f"{DAY[0]} {text}" for text in expected]
    assert times_of(fields, time=time) == list(map(pd.Timestamp, expected))


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ([20240330, 20240331, 20240431], "20240431"),
        ([2024033012, 2024033112, 2024040124], "2024040124"),
        ([1995, 2005, -9999], "-9999"),
        (["2024.01", "2024.10"], "month or a fraction"),
    ],
)
def test_one_bad_value_does_not_change_how_the_rest_are_read(values, named):
    with pytest.raises(stgeo.StgeoError, match=named):
        times_of({"date": values}, time="date")


def test_a_year_and_its_day_in_a_name_make_a_date(tmp_path):
    for name in ("ice_2023_350", "ice_2024_005"):
        gpd.GeoSeries([shapely.box(0, 0, 9, 9)], crs=32633).to_file(tmp_path / f"{name}.shp")
    assert stgeo.read(tmp_path)["time"].dt.strftime("%F").tolist() == ["2023-12-16", "2024-01-05"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('date,date,WKT\n2024-01-01,2024-02-01,"{0}"\n', "two columns named 'date'"),
        ('date,WKT\n2024-01-01,"SRID=32633;{0}"\n2024-01-02,"SRID=32634;{0}"\n', "several CRSs"),
    ],
)
def test_a_table_that_contradicts_itself_is_refused(tmp_path, text, message):
    (tmp_path / "ice.csv").write_text(text.format(shapely.box(0, 0, 9, 9).wkt))
    with pytest.raises(stgeo.StgeoError, match=message):
        stgeo.read(tmp_path / "ice.csv", crs=32633)

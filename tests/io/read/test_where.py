import pandas as pd
import pytest

from stgeo.errors import StgeoError

DAYS = ["2024-03-05", "2024-03-18", "2024-04-02"]


@pytest.fixture
def frame(layer):
    fields = {"Fire {0} name": ["Pine", "O'Neil", "ÉTANG"], "code": ["007", "7", "x"]}
    return layer(date=pd.to_datetime(DAYS), acres=[9.5, 100, None], **fields)


@pytest.mark.parametrize("suffix", [None, "gpkg", "parquet", "csv"])
def test_a_condition_means_the_same_for_every_source(read, days, frame, tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    if suffix == "csv":
        frame.to_csv(path, index=False, sep=";", decimal=",")
    elif suffix:
        frame.to_parquet(path) if suffix == "parquet" else frame.to_file(path)
    for where, rows in {
        "ACRES > 10": [1],
        "acres IS NULL OR acres BETWEEN 9 AND 10": [0, 2],
        "\"fire {0} name\" = 'O''Neil'": [1],
        "lower(\"Fire {0} name\") IN ('étang', 'acres')": [2],
        "\"Fire {0} name\" ILIKE 'p%'": [0],
        "code = '007'": [0],
        "code = '7'": [1],
        "date >= '2024-03-18'": [1, 2],
    }.items():
        reading = read(path if suffix else frame, where=where, crs=32633, id=False)
        assert days(reading) == [DAYS[row] for row in rows], where


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ('"acers" != 5', "Did you mean 'acres'"),
        ("code = x", "Text goes in single quotes"),
        ("acres >", "cannot be read"),
        ("acres > 1e9", "no row meets"),
        ("1; ATTACH 'other.db' AS other", "cannot be read"),
        ("(WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT max(1) FROM n)", "read"),
        ("@frame.to_csv('x')", "cannot be read"),
        (5, "where is text"),
    ],
)
def test_what_is_no_condition_is_refused(read, frame, where, message):
    with pytest.raises(StgeoError, match=message):
        read(frame, where=where)


def test_row_numbers_stay_row_numbers_when_rows_are_left_out(read, layer, tmp_path):
    for year in (2023, 2024):
        layer(id=[1, 2, 3], size=[5, 0, 5]).to_file(tmp_path / f"ice_{year}.gpkg")
    assert read(tmp_path, where="size > 0").outlines["object"].isna().all()

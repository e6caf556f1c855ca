import math

import pytest

from stgeo.errors import StgeoError

WKT = "POLYGON ((0 0, 1 0, 1 1, 0 0))"
PLAIN = f'id,date,error,WKT\n007,2024-03-05,1.5,"{WKT}"\n007,2024-03-18,1.5,"{WKT}"\n'
EUROPEAN = f"ID;Date;Error;shape\n007;05.03.2024;1,5;{WKT}\n007;18.03.2024;1,5;{WKT}\n"


@pytest.fixture
def read_csv(read, tmp_path):
    def run(text, encoding="utf-8", crs="planar", **options):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return read(tmp_path / "a.csv", crs=crs, **options)

    return run


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        EUROPEAN,
        EUROPEAN.replace(";", "\t"),
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\n\n,,,\n"),
        "sep=;\n" + EUROPEAN,
        "Ice survey, spring;;;\n;;;\n" + EUROPEAN,
        PLAIN.replace(",", ", ", 3).replace("POLYGON", "polygon"),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(read_csv, days, text):
    reading = read_csv(text, accuracy_field="error")
    assert days(reading) == ["2024-03-05", "2024-03-18"]
    assert reading.outlines[["object", "accuracy"]].values.tolist() == [["007", 1.5]] * 2
    assert reading.outlines.area.tolist() == [0.5, 0.5]
    assert not reading.notices


def test_na_is_no_id(read_csv, noted):
    assert noted(read_csv(PLAIN + f'NA,2024-03-05,1,"{WKT}"'), "no_id") == ["3"]


def test_wkt_may_name_its_crs(read_csv):
    assert (
        read_csv(
            EUROPEAN.replace("POLY", "SRID=3413;POLY").replace(
                ";SRID=3413;" + WKT, f';"SRID=3413;{WKT}"'
            ),
            crs=None,
        ).outlines.crs
        == 3413
    )


def test_curves_become_polygons(read_csv):
    circle = "CURVEPOLYGON (CIRCULARSTRING (0 0, 2 0, 0 0))"
    assert read_csv(PLAIN.replace(WKT, circle)).outlines.area[0] == pytest.approx(math.pi, 2e-3)


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (PLAIN.removesuffix('1, 0 0))"\n') + '"', "utf-8", r"cut short.*feature 2"),
        (PLAIN.replace("007", "Bérg"), "cp1252", "UTF-8"),
        ("x,y\n1,2\n", "utf-8", "one column of WKT"),
        ("", "utf-8", "is empty"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(read_csv, text, encoding, message):
    with pytest.raises(StgeoError, match=message):
        read_csv(text, encoding)

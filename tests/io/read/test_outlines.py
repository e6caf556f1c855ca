from datetime import UTC

import numpy as np
import pandas as pd
import pytest
import shapely
from geopandas.testing import assert_geodataframe_equal
from hypothesis import given, settings
from hypothesis import strategies as st

from stgeo.errors import StgeoError

DAYS = ["2024-03-05", "2024-03-18", "2024-04-02"]


def test_outlines_are_sorted_and_the_input_is_left_alone(read, layer):
    frame = layer(date=DAYS[::-1], id=[2, 1, 2]).set_axis(list("xyz")).rename_geometry("shape")
    before = frame.copy()
    outlines = read(frame).outlines
    assert_geodataframe_equal(frame, before)
    assert list(outlines) == ["object", "time", "source", "geometry"]
    assert outlines["source"].to_dict() == {0: "y", 1: "z", 2: "x"}
    assert (outlines["object"].dtype, outlines["time"].dtype) == ("int64", "datetime64[ms, UTC]")


def test_a_named_index_is_a_field_too(read, layer, days):
    assert days(read(layer(date=DAYS, id=list("aaa")).set_index(["id", "date"]))) == DAYS


def test_since_and_until_choose_the_period(read, layer, days):
    assert days(read(layer(date=DAYS), since="2024-03-06", until="2 April 2024")) == DAYS[1:]
    with pytest.raises(StgeoError, match="leave out all the times, 2024-03-05"):
        read(layer(date=DAYS), since="2025")


def test_kept_fields_lose_nothing_to_a_clash_of_names(read, layer):
    fields = {
        name: [i]
        for i, name in enumerate(["AREA", "AREA_1", "time", "thickness_min", "thickness_max"])
    }
    outlines = read(layer(**fields), keep=",".join(fields)).outlines
    kept = outlines.columns[3:-1]
    assert outlines[kept].values.tolist() == [[0, 1, 2, 3, 4]]
    assert len({name[:10].lower() for name in [*outlines, "area"]}) == outlines.shape[1] + 1


def test_accuracy_is_a_length_or_blank(read, layer):
    outlines = read(layer(date=DAYS, error=["30 m", "1,5", None]), accuracy_field="Error").outlines
    np.testing.assert_array_equal(outlines["accuracy"], [30, 1.5, np.nan])
    with pytest.raises(StgeoError, match=r"'-9999'.*feature 1"):
        read(layer(date=DAYS, error=[1, -9999, 1]), accuracy_field="error")


NIFC = {"time": "poly_DateCurrent", "id": "poly_IncidentName"}


@pytest.mark.parametrize(
    ("folder", "options", "objects", "outlines"),
    [
        ("icebergs_greenland", {}, 511, 1009),
        ("icebergs_greenland/raw_folder", {"skip_unreadable": True}, 0, 29),
        ("icebergs_ross", {}, 2, 20),
        ("floes", {"time": "passtime"}, 24, 56),
        ("glaciers_montana", {}, 39, 156),
        ("lava_kilauea", {}, 1, 14),
        ("hurricane_katrina", {}, 1, 33),
    ],
)
def test_real_folders_read_as_they_are(read, reference_data, folder, options, objects, outlines):
    found = read(reference_data / "real" / folder, **options).outlines
    assert (found["object"].nunique(), len(found)) == (objects, outlines)
    assert found.is_valid.all()


@pytest.mark.parametrize(("folder", "fires"), [("fire_hermits_peak", 2), ("fire_los_angeles", 5)])
def test_real_fires_keep_the_acres_that_their_makers_computed(read, reference_data, folder, fires):
    found = read(reference_data / "real" / folder, keep="poly_Acres_AutoCalc", **NIFC).outlines
    assert found["object"].nunique() == fires
    np.testing.assert_allclose(
        found.to_crs(6933).area / 4046.856, found["poly_Acres_AutoCalc"], 2e-3
    )
    assert found.groupby("object")["time"].diff().min() > pd.Timedelta("1min")


def built(make):
    def build(*arguments):
        with np.errstate(all="ignore"):
            return make(*arguments)

    return build


coordinates = st.integers(-3, 3) | st.sampled_from([-180, -179, -90, 85, 89.9, 90, 179, 180])
points = st.tuples(coordinates, coordinates.filter(lambda y: abs(y) <= 90))
rings = st.lists(points, min_size=4, max_size=8)
wild = st.lists(st.tuples(st.floats(), st.floats()), min_size=3, max_size=5)
polygons = st.builds(built(shapely.Polygon), rings, st.lists(rings, max_size=2))
shapes = st.one_of(
    polygons,
    st.lists(polygons, max_size=3).map(shapely.MultiPolygon),
    st.recursive(
        polygons | rings.map(shapely.LinearRing) | points.map(shapely.Point),
        lambda parts: st.lists(parts, max_size=3).map(shapely.GeometryCollection),
        max_leaves=3,
    ),
    wild.map(built(lambda ring: shapely.Polygon([(0, 0), *ring]))),
    rings.map(shapely.LineString) | st.none(),
)
moments = st.one_of(
    st.none(),
    st.integers(),
    st.floats(),
    st.text("0123456789-/:., TZ+apmMay", max_size=20),
    st.datetimes(timezones=st.sampled_from([None, UTC])),
    st.datetimes().map(str),
    st.dates().map(lambda day: f"{day.day}/{day.month}/{day.year}"),
)


def check_reading_or_refusal(read, frame, **options):
    try:
        outlines = read(frame, **options).outlines
    except StgeoError:
        return
    assert len(outlines) and outlines["time"].notna().all()
    assert (
        outlines.geom_type.isin(["Polygon", "MultiPolygon"]).all() and not outlines.is_empty.any()
    )
    assert not outlines.dropna(subset="object").duplicated(["object", "time"]).any()
    assert outlines.crs == 4326 or outlines.is_valid.all()


@settings(max_examples=60)
@given(
    st.lists(st.tuples(shapes, st.integers(0, 1)), min_size=1, max_size=4),
    st.sampled_from([4326, 3031]),
    st.sampled_from([None, False]),
)
def test_any_geometry_gives_outlines_or_a_refusal(read, layer, rows, crs, one_object):
    geometry, frames = zip(*rows, strict=True)
    frame = layer(geometry, crs, frame=frames)
    check_reading_or_refusal(read, frame, id=one_object, skip_unreadable=True)


@settings(max_examples=60)
@given(
    st.lists(st.tuples(moments, moments), min_size=1, max_size=4),
    st.fixed_dictionaries(
        {},
        optional={
            "time": st.sampled_from(["date", "date,id"]),
            "time_format": st.sampled_from(
                ["year", "epoch_s", "number", "day_first", "%d/%m/%Y", "%"]
            ),
            "timezone": st.just("America/Sao_Paulo"),
            "until": moments,
            "skip_unreadable": st.just(True),
        },
    ),
)
def test_any_times_and_ids_give_outlines_or_a_refusal(read, layer, rows, options):
    date, ids = (pd.Series(values, dtype=object) for values in zip(*rows, strict=True))
    check_reading_or_refusal(read, layer(date=date, id=ids), **options)

import geopandas as gpd
import pandas as pd
import pytest
import shapely

import stgeo
from stgeo.api.base import outcome_of
from stgeo.evaluation.shapes import moved

WEDGE = shapely.Polygon([(0, 0), (3000, 0), (2500, 1200), (200, 2000)])
PATCH = shapely.box(0, -800, 1500, 0)


def detect(shapes, step="D", **options):
    dates = pd.date_range("2000-01-01", periods=len(shapes), freq=step)
    placed = [shapely.affinity.translate(shape, 5e5, 4e6) for shape in shapes]
    return stgeo.detect(gpd.GeoDataFrame({"date": dates}, geometry=placed, crs=32633), **options)


def types(result):
    return set(result.events["type"])


def test_a_fire_never_moves_unless_motion_says_so():
    shifted = [WEDGE, moved(WEDGE, 900)]
    assert "translation" in types(detect(shifted))
    assert "translation" not in types(detect(shifted, kind="fire", thresholds={"translation": 1}))
    told = detect(shifted, kind="fire", motion="drifting", thresholds={"translation": 1})
    assert types(told) == {"translation"}


@pytest.mark.parametrize("thresholds", [None, {"area": "1%", "front": 10}])
def test_ground_that_a_fire_gives_back_is_a_notice(thresholds):
    shapes = [WEDGE, WEDGE | PATCH, WEDGE]
    fire, lake = (detect(shapes, kind=kind, thresholds=thresholds) for kind in ("fire", "lake"))
    assert (types(fire), types(lake) - types(fire)) == (
        {"growth", "advance"},
        {"shrinkage", "retreat"},
    )
    assert [(notice.kind, notice.features) for notice in fire.notices] == [("given_back", ("2",))]
    assert not lake.notices


def test_a_small_shift_is_motion_for_a_kind_that_travels():
    shapes = [WEDGE, moved(WEDGE, 35)]
    assert [detect(shapes, kind=k).steps["motion"][0] for k in ("auto", "iceberg")] == [
        "in_place",
        "moved",
    ]


def test_a_kind_brings_its_layers_words_and_units(tmp_path):
    result = detect([WEDGE, WEDGE | PATCH], kind="fire", area_unit="acres")
    assert "in 1 fire," in repr(result)
    assert (
        result.summary().largest[0]
        == "Fire 1 burned 297 acres (28.7%) from 2000-01-01 to 2000-01-02"
    )
    assert {"translation", "shrinkage"} <= set(result.summary().not_looked_for)
    result.write(tmp_path / "fire.gpkg")
    assert set(outcome_of(stgeo.load(tmp_path / "fire.gpkg")).analysis.drawn) == {
        "changes",
        "fronts",
    }


def test_a_series_that_spans_years_is_told_in_years():
    units = detect([WEDGE] * 3, step="3653D").units
    assert (units.show(7305, "duration"), units.show(0.01, "speed")) == ("20 years", "3.65 m/year")


def test_a_fire_crew_can_set_its_threshold_in_chains_an_hour():
    shapes = [WEDGE, WEDGE | PATCH]  # 800 m in an hour, which is 39.8 chains
    fired = [
        len(detect(shapes, "h", thresholds={"front": {"rate": r}}).events)
        for r in ("39 chains/h", "40 ch/h")
    ]
    assert fired == [1, 0]


def test_the_summary_says_which_quantities_were_not_looked_for():
    summary = detect([WEDGE, WEDGE | PATCH], thresholds={"rotation": 5}).summary()
    assert not summary.events
    assert "area" in summary.not_looked_for
    assert "rotation" not in summary.not_looked_for
    discs = [shapely.Point(900 * day, 0).buffer(500) for day in range(3)]
    assert detect(discs).summary().not_looked_for == [
        "rotation of object 1 from 2000-01-01 to 2000-01-03"
    ]

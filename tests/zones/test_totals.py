import geopandas as gpd
import numpy as np
import pytest
import shapely
from scipy.signal import lfilter
from scipy.stats import linregress, t

import stgeo
from simulators.coasts import surveyed
from stgeo import StgeoError
from stgeo.api.base import outcome_of


@pytest.fixture(scope="module")
def overlapping():
    shapes = [shapely.box(0, 0, 10, 10), shapely.box(5, 0, 20, 10), shapely.box(0, 0, 12, 10)]
    outlines = gpd.GeoDataFrame({"id": [1, 2, 1], "time": [0, 0, 1]}, geometry=shapes)
    return stgeo.detect(outlines, crs="planar")


def test_overlaps_are_counted_once(overlapping):
    totals = overlapping.totals()
    assert totals[["time", "count", "area"]].to_numpy().tolist() == [[0, 2, 200], [1, 1, 120]]
    assert totals["seen"].isna().all()


def test_each_zone_has_a_row_at_each_time(overlapping):
    zones = [shapely.box(6, 0, 8, 99), shapely.box(20, 0, 30, 10), shapely.Point(15, 5)]
    totals = overlapping.totals(zones)
    assert totals["zone"].tolist() == [1, 2, 3] * 2
    assert totals["count"].tolist() == [2, 0, 1, 1, 0, 0]
    assert totals["area"].tolist() == [20, 0, 0, 20, 0, 0]
    assert "1 object covered 20 units2 in zone 1" in totals.attrs["summary"]


def test_totals_equal_an_overlay_on_an_equal_area_map(sample_data):
    bergs = stgeo.detect(sample_data / "icebergs.gpkg")
    west, south, east, north = bergs.outlines.total_bounds
    x = np.linspace(west, east, 6)
    zones = gpd.GeoDataFrame(
        {"zone": range(1, 6)}, geometry=shapely.box(x[:-1], south, x[1:], north)
    )
    zones = zones.set_crs(4326)
    pieces = bergs.outlines.overlay(zones).dissolve(["time", "zone"])
    expected = pieces.segmentize(0.01).to_crs("+proj=cea").area
    totals = bergs.totals(zones).set_index(["time", "zone"])["area"]
    assert totals[totals > 0].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-3, abs=1e3)


def test_seen_is_the_share_of_a_zone_that_a_scene_showed(sample_data):
    ice = stgeo.detect(sample_data / "scenes", inside=">50", min_area="1 km2")
    west, south, east, north = ice.outlines.total_bounds
    small, large = (
        shapely.box(west, south, east, north),
        shapely.box(west, south, east + 1e7, north),
    )
    seen = ice.totals([small, large]).pivot(index="time", columns="zone", values="seen")
    assert 0.3 < seen[1].min() < 0.99 < seen[1].max() <= 1
    assert seen[2].max() < 0.05
    assert ice.totals()["seen"].corr(seen[1].reset_index(drop=True)) > 0.9


def test_views_that_fold_over_themselves_still_have_totals(sample_data):
    ice = stgeo.detect(sample_data / "scenes", inside=">50", min_area="1 km2")
    views = outcome_of(ice).overview.views
    west, south, east, north = views.total_bounds
    folded = shapely.Polygon([(west, south), (east, north), (east, south), (west, north)])
    views.loc[0, "geometry"] = folded
    assert ice.totals()["seen"][0] == pytest.approx(0.5, abs=0.01)


def bay(story, **more):
    shore = 3000 * np.exp(1j * np.linspace(0, 2, 200))
    return surveyed(shore, story, **more), {"outward": [shapely.Point(486_000, 4_003_000)]}


def test_areas_are_those_between_the_first_line_and_the_last():
    lines, outward = bay(lambda along, year: 25 * year * np.sin(along / 500), years=5)
    rates = stgeo.rates(lines, spacing="50 m", **outward)
    centre = [(480_000, 4_000_000)]
    first, last = (shapely.Polygon([*centre, *lines.geometry[row].coords]) for row in (0, 4))
    zone = shapely.box(481_000, 4_000_500, 490_000, 4_010_000)
    totals = rates.totals([zone]).squeeze()
    assert totals["lost"] == pytest.approx(((first - last) & zone).area, rel=0.02)
    assert totals["gained"] == pytest.approx(((last - first) & zone).area, rel=0.02)


def test_the_interval_is_that_of_the_mean_position_when_surveys_err_alike():
    errors = np.random.default_rng(0).normal(0, 5, 10)
    lines, outward = bay(lambda along, year: 0 * along - 2 * year + errors[year], years=10)
    totals = stgeo.rates(lines, spacing="200 m", confidence=0.95, **outward).totals().squeeze()
    fit = linregress(range(10), errors - 2 * np.arange(10))
    assert totals["rate"] == pytest.approx(fit.slope, rel=1e-3)
    assert totals["rate_ci"] == pytest.approx(t.ppf(0.975, 8) * fit.stderr, rel=1e-3)


def test_errors_that_linger_in_time_widen_the_interval():
    errors = lfilter([3], [1, -0.8], np.random.default_rng(0).normal(size=60))
    lines, outward = bay(lambda along, year: 0 * along + errors[year], years=60, noise=0.5)
    totals = stgeo.rates(lines, spacing="500 m", confidence=0.95, **outward).totals().squeeze()
    assert totals["rate_ci"] > 1.8 * t.ppf(0.975, 58) * linregress(range(60), errors).stderr


def test_a_coast_may_be_cut_by_a_field_or_by_lines_and_points(coast):
    by_trend = coast.totals("trend").set_index("zone")
    assert by_trend.loc["retreat", ["retreat", "advance"]].tolist() == pytest.approx([1, 0])
    assert by_trend["length"].sum() == pytest.approx(coast.totals()["length"][0])
    across = coast.transects.geometry
    road = shapely.LineString([each.centroid for each in across[10:20]])
    totals = coast.totals([across[30].centroid, road, shapely.Point(0, 0)])
    assert totals["n_transect"].tolist() == [1, 10, 0]
    assert totals["rate"][0] == pytest.approx(coast.transects["lrr"][30])
    assert totals.loc[2, ["rate", "lost"]].isna().all()
    with pytest.raises(StgeoError, match="Did you mean 'trend'"):
        coast.totals("trnd")

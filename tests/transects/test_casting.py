import operator

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import stgeo
from simulators.coasts import ORIGIN, river, surveyed
from stgeo.geometry.projection import MapGrid
from stgeo.transects import casting, layout
from stgeo.transects.plane import Plane

ARC = np.exp(1j * np.linspace(-1.2, 1.2, 40))
MAINLAND = shapely.box(-9000, -9000, 0, 9000)
LANDS = {
    "bay": MAINLAND.difference(shapely.Point(150, 0).buffer(900, 64)),
    "inlet": MAINLAND.difference(shapely.LineString([(0, 0), (-1500, 300)]).buffer(200, 64)),
    "spit": MAINLAND.union(
        shapely.LineString([(-99, -900), (500, -500), (600, 900)]).buffer(110, 64)
    ),
    "hook": shapely.LineString(np.column_stack([900 * ARC.real, 900 * ARC.imag])).buffer(110, 64),
    "island": shapely.affinity.scale(shapely.Point(0, 0).buffer(500, 64), 1, 3),
    "islands": shapely.MultiPoint([(0, -450), (0, 450)]).buffer(350, 64),
}


def shores(name, rate, layer, years=range(0, 25, 4)):
    """A land with rounded corners, whose whole shore moves outward at `rate`."""
    land = LANDS[name].buffer(100, 64).buffer(-200, 64).buffer(100, 64)
    lines = [land.buffer(rate * year, 64).boundary for year in years]
    frame = shapely.box(-3000, -2000, 3000, 2000)
    return layer(*shapely.intersection(lines, frame), year=[2000 + year for year in years])


def cross(transects):
    one, other = transects.sindex.query(transects.geometry, "intersects")
    return (one != other).any()


@pytest.mark.parametrize("rate", [-3, 3])
@pytest.mark.parametrize("name", LANDS)
def test_transects_do_not_cross_and_find_the_true_rate(name, rate, layer):
    lines = shores(name, rate, layer)
    transects = stgeo.rates(lines, outward="east").transects
    assert not cross(transects)
    assert (transects["n_dates"] == len(lines)).all()
    np.testing.assert_allclose(transects["lrr"], rate, rtol=0.05)
    samples = shapely.points(shapely.get_coordinates(shapely.segmentize(lines.geometry[3], 20)))
    assert shapely.distance(samples, shapely.union_all(transects.geometry.array)).max() < 50


def test_parts_their_order_and_their_direction_change_nothing(layer):
    lines, rng, rows = shores("bay", -3, layer), np.random.default_rng(0), []
    for year, line in zip(lines["year"], shapely.line_merge(lines.geometry.array), strict=True):
        points = shapely.get_coordinates(line)
        cuts = [0, *sorted(rng.choice(np.arange(1, len(points) - 1), 6, False)), len(points)]
        for start, end in zip(cuts, cuts[1:], strict=False):  # noqa: RUF007
            rows.append((year, shapely.LineString(points[start : end + 1][:: rng.choice([1, -1])])))
    parts = gpd.GeoDataFrame(rows, columns=["year", "geometry"], crs=lines.crs).sample(
        frac=1, random_state=0
    )
    whole, broken = (stgeo.rates(each, outward="east").transects for each in (lines, parts))
    assert shapely.hausdorff_distance(whole.geometry.array, broken.geometry.array).max() < 1e-3


def test_a_line_that_was_drawn_twice_is_one_shore(beach):
    once, twice = (
        stgeo.rates(x, outward="east", spacing=50).transects
        for x in (beach, pd.concat([beach] * 2))
    )
    assert abs(len(twice) - len(once)) <= 1
    np.testing.assert_allclose(twice["lrr"], -2)


def test_a_coast_that_no_survey_covers_is_pieced_together(layer):
    spans = [(0, 1100), (900, 2100), (1900, 3000)] * 3
    lines = layer(
        *([(-2 * i, a), (-2 * i, b)] for i, (a, b) in enumerate(spans)), year=range(2000, 2009)
    )
    rates = stgeo.rates(lines, outward="east", spacing=50)
    assert np.diff(rates.transects["along"]).max() < 100
    assert rates.transects["along"].max() > 2900
    np.testing.assert_allclose(rates.transects["lrr"], -2)


def test_a_transect_stops_short_of_the_other_shore(layer):
    """In 2004 only the back of the island was surveyed."""
    lines = shores("island", -3, layer)
    lines.loc[1, "geometry"] = lines.geometry[1].intersection(
        layer(shapely.box(-999, -900, 0, 900)).geometry[0]
    )
    transects = stgeo.rates(lines, outward="east").transects
    assert set(transects["n_dates"]) == {6, 7}
    np.testing.assert_allclose(transects["lrr"], -3, rtol=0.05)


def test_a_front_may_retreat_farther_than_it_is_wide(layer):
    lines = layer(
        *([(x, 0), (x + 90, 500), (x, 1000)] for x in (0, 100, 4000, 4200)), year=range(2000, 2004)
    )
    np.testing.assert_allclose(
        stgeo.rates(lines, outward="west").transects["nsm"].median(), -4200, rtol=0.01
    )


def test_a_bar_in_front_of_the_shore_is_its_outermost_line(beach, layer):
    bar = layer([(30, 900), (30, 1000)], date=beach["date"][5:].tolist())
    transects = stgeo.rates(pd.concat([beach, bar]), outward="east", spacing=50).transects
    assert transects["nsm"].round().value_counts().to_dict() == {-10: 38, 30: 2}


def test_spacing_reach_and_smoothing_are_kept_to():
    north = np.linspace(0, 4000, 401)
    lines = surveyed(
        1j * north + 40 * np.sin(north / 60), lambda along, year: 0 * along + year**3, 4
    )
    rough, smooth = (
        stgeo.rates(lines, outward=90, spacing="0.1 km", smoothing=each).transects
        for each in (0, "2 km")
    )
    assert len(rough) == len(smooth) == 44
    assert smooth["bearing"].std() < 3 < 15 < rough["bearing"].std()
    assert stgeo.rates(lines, outward=90, reach=12).transects["n_dates"].max() == 3


@pytest.mark.parametrize(("east", "outward"), [(-300, "right"), (300, "right"), (0, "east")])
def test_a_baseline_may_lie_on_land_at_sea_or_between(beach, layer, east, outward):
    baseline = layer([(east, 500), (east, 1500)])
    transects = stgeo.rates(beach, baseline=baseline, outward=outward, spacing=100).transects
    np.testing.assert_allclose(transects["lrr"], np.full(10, -2))


def test_the_left_of_a_baseline_is_its_other_side(beach, layer):
    transects = stgeo.rates(beach, baseline=layer([(99, 0), (99, 900)]), outward="left").transects
    np.testing.assert_allclose(transects["lrr"], 2)


def test_polygons_grow_outward_and_into_their_holes(layer):
    lake = shapely.Point(0, 0).buffer(900, 64).difference(shapely.Point(0, 0).buffer(300, 64))
    lakes = layer(
        *(shapely.reverse(lake.buffer(4 * i, 64)) for i in range(4)), year=range(2000, 2004)
    )
    rates = stgeo.rates(lakes)
    np.testing.assert_allclose(rates.transects["lrr"], 4, rtol=0.01)
    assert rates.events["type"].tolist() == ["advance", "advance"]
    assert rates.events["length"].sum() == pytest.approx(2 * np.pi * 1200, rel=0.02)


def test_each_object_has_transects_of_its_own(layer):
    banks = [
        [(x + rate * i, 0), (x + rate * i, 900)] for x, rate in ((0, 1), (40, -2)) for i in range(3)
    ]
    lines = layer(*banks, year=[2000, 2001, 2002] * 2, bank=[*"aaabbb"])
    transects = stgeo.rates(lines, id="bank", outward="east").transects
    assert transects.groupby("object")["lrr"].agg(["min", "max"]).round(6).to_numpy().tolist() == [
        [1, 1],
        [-2, -2],
    ]
    assert transects["transect"].is_unique


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"spacing": "1 mm"}, "too many transects"),
        ({"spacing": 0}, "more than zero"),
        ({"spacing": "90 km"}, "smaller spacing"),
    ],
)
def test_a_spacing_that_cannot_work_is_refused(beach, options, cause):
    with pytest.raises(stgeo.StgeoError, match=cause):
        stgeo.rates(beach, outward="east", **options)


def test_transects_that_are_cast_from_some_dates_reach_them_all(monkeypatch):
    monkeypatch.setattr(layout, "ENOUGH_STATIONS", 0)
    lines = surveyed(
        1j * np.linspace(0, 2000, 41), lambda along, year: 0 * along + 90 * np.sin(year**2) ** 9, 90
    )
    assert (stgeo.rates(lines, outward="east").transects["n_dates"] == 90).all()


def test_the_back_of_a_hook_is_not_measured_against_a_later_beach(layer):
    """The island of 2000 curls back at its north end. By 2010 the beach lies behind it."""
    hook = [(0, 0), (0, 3000), (-100, 3100), (-300, 3100), (-400, 3000), (-400, 2000)]
    lines = layer(hook, [(-600, 0), (-600, 3100)], year=[2000, 2010])
    assert (stgeo.rates(lines, outward="east").transects["nsm"] < 0).all()


@pytest.mark.parametrize("way", [1, -1])
def test_polygons_show_a_baseline_its_side(layer, way):
    lakes = layer(*(shapely.box(-900, -900, 5 * i, 900) for i in range(3)), year=range(2000, 2003))
    rates = stgeo.rates(lakes, baseline=layer([(99, -500), (99, 500)][::way]))
    np.testing.assert_allclose(rates.transects["lrr"], 5)


def test_an_object_with_one_date_gets_a_notice_and_no_transects(beach):
    rates = stgeo.rates(beach.assign(name=[*"aaaaab"]), id="name", outward="east")
    assert set(rates.transects["object"]) == {"a"}
    assert [notice.features for notice in rates.notices] == [("5",)]


def test_surveys_of_different_places_are_refused(layer):
    lines = layer([(0, 0), (0, 900)], [(0, 5000), (0, 5900)], year=[2000, 2001])
    with pytest.raises(stgeo.StgeoError, match="lines of two dates"):
        stgeo.rates(lines, outward="east")


def test_a_transect_through_a_gap_in_the_beach_stops_short_of_the_bay_shore(layer):
    """Only the survey of 2010 also shows the back of the island."""
    beaches = [[(x, 0), (x, 3000)] for x in (0, 200, 400)]
    gapped = [[(600, 0), (600, 1470)], [(600, 1530), (600, 3000)], [(-90, 1300), (-90, 1700)]]
    lines = layer(*beaches, *gapped, year=[1980, 1990, 2000, 2010, 2010, 2010])
    transects = stgeo.rates(lines, outward="east", spacing=50).transects
    assert set(transects["n_dates"]) == {3, 4}
    np.testing.assert_allclose(transects["lrr"], 20, rtol=0.01)


def far_from_transects(rates, line, spacing):
    """The share of a line that lies over two spacings from every transect."""
    points = shapely.line_interpolate_point(line, np.linspace(0, 1, 300), normalized=True)
    transects = shapely.multilinestrings(rates.transects.geometry.array)
    return np.mean(shapely.distance(points, transects) > 2 * spacing)


@pytest.mark.parametrize("first_until", [None, 2004])
def test_the_tips_of_growing_meanders_are_measured(first_until):
    north = np.linspace(0, 6000, 241)
    centres = [1j * north + (500 + 70 * year) * np.sin(north / 640) for year in range(16)]
    banks = river(centres, 200)
    rates = stgeo.rates(banks, kind="river", spacing=50, until=first_until).update(banks)
    assert max(far_from_transects(rates, line, 50) for line in rates.lines.geometry[::5]) < 0.05
    tip = shapely.Point(ORIGIN.real + 1600, ORIGIN.imag + 640 * np.pi / 2)
    assert rates.transects["lrr"][rates.transects.distance(tip).idxmin()] == pytest.approx(
        -70, rel=0.15
    )


@pytest.mark.parametrize("as_lines", [False, True])
def test_the_trunk_of_a_retreating_glacier_is_measured(layer, as_lines):
    ice = [
        shapely.LineString([(0, 0), (6000 - 400 * n, 0)]).buffer(500 - 10 * n) for n in range(10)
    ]
    ice = shapely.boundary(ice) if as_lines else ice
    rates = stgeo.rates(
        layer(*ice, year=range(2000, 2010)), spacing=50, outward="east" if as_lines else None
    )
    assert not cross(rates.transects)
    assert (
        max(
            far_from_transects(rates, line, 50)
            for line in shapely.boundary(layer(*shapely.convex_hull(ice)).geometry)
        )
        < 0.05
    )
    assert rates.transects["lrr"].min() == pytest.approx(-410, rel=0.1)
    assert rates.transects["lrr"].max() < 0


def test_shore_that_stays_without_transects_gets_a_notice(beach, layer):
    spit = layer([(0, 2000), (0, 2900)], date=beach["date"][5:].tolist())
    (notice,) = stgeo.rates(pd.concat([beach, spit], ignore_index=True), outward="east").notices
    assert (notice.kind, notice.features) == ("uncovered", ("6",))
    assert "up to 880 m" in notice.message


def test_no_transect_runs_along_the_side_of_a_headland(layer):
    """With much smoothing, the coast's direction is not that of the headland's sides."""
    rng, north = np.random.default_rng(0), np.linspace(0, 3000, 601)
    shore = 1j * north + 500 * np.clip(2.5 - np.abs(north - 1500) / 80, 0, 1)
    lines = [shore + 1j * rng.normal(0, 4) for _ in range(6)]
    lines = layer(
        *(shapely.linestrings(each.real, each.imag) for each in lines), year=range(2000, 2006)
    )
    transects = stgeo.rates(lines, outward="east", spacing=20, smoothing=2000).transects
    assert transects["sce"].max() < 20


@pytest.mark.parametrize("east", [[0, 0, 0, 800, 800, 800], [0, 800] * 3])
def test_two_still_shores_that_never_share_a_date_are_not_one_that_leaps(east):
    lines = surveyed(1j * np.linspace(0, 2000, 41), lambda along, n: 0 * along + east[n], 6, 3, 6)
    rates = stgeo.rates(lines, outward="east")
    assert rates.transects["sce"].max() < 30
    assert "two_shores" in [notice.kind for notice in rates.notices]
    for options in ({"reach": "2 km"}, {"kind": "glacier"}):
        assert stgeo.rates(lines, outward="east", **options).transects["sce"].median() > 750


def test_the_spacing_follows_the_detail_of_coarse_lines():
    north = np.linspace(0, 4e6, 161)
    edge = surveyed(1j * (north - 2e6), lambda along, n: 0 * along - 2e4 * n, 3, noise=9000)
    assert stgeo.rates(edge, outward="east").choices["transects"].endswith("10 km apart")


@pytest.mark.parametrize("name", ["hook", "islands"])
def test_the_bound_that_spares_a_search_gives_what_the_search_would(name, layer, monkeypatch):
    is_own, agree = casting._Shores._is_own, []

    def checked(self, found, is_area):
        own = is_own(self, found, is_area)
        agree.append((own == self._is_own_by_nearest(found, is_area)).all())
        return own

    monkeypatch.setattr(casting._Shores, "_is_own", checked)
    stgeo.rates(shores(name, 4, layer), outward="east", spacing=10)
    assert agree and all(agree)


def test_lines_that_lie_in_their_plane_are_not_copied():
    lines = shapely.linestrings([[(0, 0), (9, 1)], [(0, 2), (9, 4)]])
    _, flat = Plane.holding(lines, MapGrid(None, None))
    assert flat is not lines
    assert all(map(operator.is_, flat, lines))

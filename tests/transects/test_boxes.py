import numpy as np
import pytest
import shapely

import stgeo

BOX = shapely.box(0, 0, 1000, 400)
STRAIGHT = [(800, -50), (800, 450)]


@pytest.fixture
def areas(layer):
    def measure(*fronts, box=BOX, outward="east"):
        lines = layer(STRAIGHT, *fronts, year=2000 + np.arange(len(fronts) + 1))
        return stgeo.rates(lines, box=layer(box), outward=outward)

    return measure


def test_the_position_is_the_area_behind_the_front_over_the_width(areas):
    slanted = [(700, 400), (500, 0)]
    positions = areas(slanted).positions
    assert positions["area"].tolist() == pytest.approx([320_000, 240_000])
    assert positions["position"].tolist() == pytest.approx([800, 600])
    assert areas(slanted, outward="west").positions["position"].tolist() == pytest.approx(
        [200, 400]
    )


def test_a_front_may_cut_the_box_into_more_than_two_pieces(areas):
    tongue = [(500, -50), (500, 450), (600, 450), (600, 300), (700, 300), (700, 450)]
    assert areas(tongue).positions["area"][1] == pytest.approx(500 * 400 + 100 * 100)


@pytest.mark.parametrize(
    ("front", "why"),
    [
        ([(500, -50), (500, 390)], "does not span"),
        ([(500, -50), (550, 300), (600, -50)], "does not span"),
        ([(900, -50), (1200, 200), (900, 450)], "does not span"),
        ([(1500, -50), (1500, 450)], "outside"),
    ],
)
def test_a_front_that_does_not_span_its_box_is_null_with_the_reason(areas, front, why):
    rates = areas(front, [(700, -50), (700, 450)])
    assert rates.positions["position"].isna().tolist() == [False, True, False]
    assert why in rates.positions["why"][1]
    assert rates.transects["epr"][0] == pytest.approx(-50)
    assert [notice.features for notice in rates.notices] == [("1",)]


@pytest.mark.parametrize("width", [None, 300])
def test_a_centreline_measures_round_a_bend(layer, width):
    arc = 1000 * np.exp(1j * np.linspace(0, np.pi, 200))
    ways = np.exp(1j * np.array([2.5, 2.0, 1.5]))
    fronts = layer(
        *([(r * w.real, r * w.imag) for r in (700, 1300)] for w in ways), year=[2000, 2001, 2002]
    )
    centreline = layer([*zip(arc.real, arc.imag, strict=True)])
    rates = stgeo.rates(fronts, centreline=centreline, width=width, outward="end")
    assert rates.positions["position"].tolist() == pytest.approx([2500, 2000, 1500], rel=1e-3)
    if width:
        again = stgeo.rates(fronts, box=rates.boxes, outward="west")
        assert again.transects["lrr"][0] == pytest.approx(-500, rel=2e-3)


def test_each_box_takes_its_own_glaciers_fronts(layer):
    fronts = [
        [(x, y - 50), (x, y + 450)] for y, xs in ((0, (800, 700)), (900, (300, 600))) for x in xs
    ]
    lines = layer(*fronts, year=[2000, 2001, 2003, 2006])
    boxes = layer(BOX, shapely.box(0, 900, 1000, 1300), id=["north", "south"][::-1])
    rates = stgeo.rates(lines, box=boxes, outward="east")
    assert rates.transects.set_index("transect")["epr"].to_dict() == pytest.approx(
        {"south": -100, "north": 100}
    )
    assert len(rates.positions) == 4


def test_polygons_need_no_side(layer):
    glaciers = layer(*(shapely.box(x, -99, 2000, 499) for x in (200, 300)), year=[2000, 2001])
    assert stgeo.rates(glaciers, box=layer(BOX)).positions["position"].tolist() == pytest.approx(
        [800, 700]
    )


def test_a_triangle_is_no_box(areas):
    with pytest.raises(stgeo.StgeoError, match="four corners"):
        areas(STRAIGHT, box=shapely.Polygon([(0, 0), (1000, 200), (0, 400)]))

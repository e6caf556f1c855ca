import runpy
from pathlib import Path

import numpy as np
import pytest
import shapely
from shapely import LineString, Point, affinity, box

from stgeo.fronts import spread
from stgeo.fronts.arrows import MOST_ARROWS, front_arrows
from stgeo.fronts.ground import Overlays
from stgeo.fronts.region import Region, Wanted
from stgeo.fronts.slivers import without_slivers
from stgeo.fronts.spread import changed_ground, measure_spread
from stgeo.geometry.queries import feet_on

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
SQUARE = box(0, 0, 100, 100)
DISC = Point(0, 0).buffer(100, 64)


def run(*corners, width=2):
    return LineString(corners).buffer(width / 2, cap_style="flat", join_style="mitre")


# name: before, after, advance, its bearing (None where many are equal)
ON_PAPER = {
    "buffered disc": (DISC, DISC.buffer(20, 64), 20, None),
    "buffered square": (SQUARE, SQUARE.buffer(7, 32), 7, None),
    "larger square": (SQUARE, box(0, 0, 130, 140), 50, np.degrees(np.arctan2(30, 40))),
    "ellipse": (DISC, affinity.translate(affinity.scale(DISC, 3, 1.6), 150), 350, 90),
    "narrow run": (SQUARE, SQUARE | run((50, 0), (50, -300), width=0.5), 300, 180),
    # Out 49 to the inner corner, 32 between the two inner corners, 39 back and 2 across.
    "run that turns back": (
        SQUARE,
        SQUARE | run((100, 20), (150, 20), (150, 54), (110, 54)),
        49 + 32 + np.hypot(39, 2),
        None,
    ),
    "thin hairpin": (
        SQUARE,
        SQUARE | run((100, 20), (300, 20), (300, 23), (140, 23)),
        199 + 1 + np.hypot(159, 2),
        None,
    ),
    # Along the inner wall: 150 down, 60 across, and up the far arm to its outer corner.
    "U-shaped burn": (
        box(0, 170, 20, 200),
        box(0, 0, 100, 200) - box(20, 20, 80, 200),
        150 + 60 + np.hypot(180, 20),
        None,
    ),
    "round hole closes": (DISC - Point(20, 10).buffer(30, 64), DISC, 30, None),
    "oblong hole closes": (SQUARE - box(10, 10, 83, 47), SQUARE, 18.5, None),
    "thin ring fills": (DISC - Point(0, 0).buffer(99, 64), DISC, 99, None),
    "bay fills": (SQUARE - box(33, 80, 71, 100), SQUARE, 19, None),
    "crack fills": (SQUARE - box(50, 20, 51, 100), SQUARE, 0.5, None),
    # The mouth is one edge, whose middle lies farther from the old ground than any other point.
    "notch fills": (SQUARE - shapely.Polygon([(30, 100), (50, 85), (70, 100)]), SQUARE, 12, None),
    "slit closes": (SQUARE - box(10, 50, 90, 50.2), SQUARE, 0.1, None),
    "flask fills": (SQUARE - box(20, 20, 80, 80) - box(48, 80, 52, 100), SQUARE, 30, None),
    "two parts join": (box(0, 0, 30, 100) | box(77, 0, 100, 100), SQUARE, 23.5, None),
    # Two fronts meet on the outer wall of a loop, each after 49 out and round an inner corner.
    "fronts meet out of sight": (
        SQUARE,
        SQUARE | run((100, 20), (150, 20), (150, 87), (100, 87)),
        49 + np.hypot(32.5, 2),
        None,
    ),
    # The nearest old ground lies across the gap beside the run, and is no way into it.
    "run beside an island": (
        SQUARE | box(150, 60, 300, 70),
        SQUARE | box(150, 60, 300, 70) | box(100, 20, 290, 50),
        190,
        90,
    ),
}
DRAWINGS = {
    "as drawn": lambda shape: shape,
    "dense": lambda shape: shapely.segmentize(shape, shape.length / 700),
    "very dense": lambda shape: shapely.segmentize(shape, shape.length / 2500),
    "in UTM, reversed": lambda shape: affinity.translate(shape.reverse(), 512_345.6, 7_654_321.1),
}


@pytest.fixture
def routed(monkeypatch):
    """No pair is left to the quick measure."""
    monkeypatch.setattr(spread, "SURVEY_VERTICES", 0)


def step(before, after, sigma=0.0):
    return measure_spread(Overlays([before], [after], [sigma])).iloc[0]


def redrawn(random, count, noise=0.5):
    """Pairs of drawings of one lobed shape of radius 100, with different vertices."""
    turn = (np.arange(160) + random.uniform(size=(2, count, 1))) * 2 * np.pi / 160
    lobes = random.normal(size=(3, count, 1)) * 8
    radius = 100 + sum(size * np.cos(k * turn + k) for k, size in enumerate(lobes, 2))
    xy = np.stack([radius * np.cos(turn), radius * np.sin(turn)], axis=-1)
    return shapely.buffer(shapely.polygons(xy + random.normal(size=xy.shape) * noise), 0)


@pytest.mark.parametrize("drawing", DRAWINGS)
@pytest.mark.parametrize("case", ON_PAPER)
def test_fronts_match_cases_worked_out_on_paper(case, drawing):
    before, after, advance, bearing = ON_PAPER[case]
    before, after = DRAWINGS[drawing](before), DRAWINGS[drawing](after)
    grown, shrunk = measure_spread(Overlays([before, after], [after, before], [0, 0])).itertuples()
    assert grown.advance == pytest.approx(advance, rel=0.003)
    assert shrunk.retreat == pytest.approx(advance, rel=0.003)
    assert grown.gained == pytest.approx(after.area - before.area, rel=1e-6)
    assert grown.lost == pytest.approx(0, abs=1e-6)
    assert (grown.retreat, grown.ret_mean) == (0, 0)
    assert np.isnan(grown.ret_bear)
    if bearing is not None:
        assert grown.adv_bear == pytest.approx(bearing, abs=1)
        assert shrunk.ret_bear == pytest.approx((bearing + 180) % 360, abs=1)


@pytest.mark.parametrize("case", ON_PAPER)
def test_arrows_keep_to_the_burnt_ground_and_the_longest_is_the_advance(case):
    before, after, advance, _ = ON_PAPER[case]
    arrows = front_arrows(Overlays([before], [after], [0]))
    lines = arrows.geometry.to_numpy()
    assert 1 <= len(arrows) <= MOST_ARROWS
    assert set(arrows.change) == {"advance"}
    assert arrows.distance.iloc[0] == pytest.approx(advance, rel=0.003)
    assert shapely.covers((after - before).buffer(0.01), lines).all()
    assert shapely.distance(before, shapely.get_point(lines, 0)).max() < 1e-6


def test_a_retreat_arrow_runs_from_the_old_boundary_inward():
    arrow = front_arrows(Overlays([SQUARE | run((50, 0), (50, -300))], [SQUARE], [0])).iloc[0]
    assert (arrow.change, arrow.bearing) == ("retreat", pytest.approx(0, abs=1e-6))
    assert [y for _, y in arrow.geometry.coords] == pytest.approx([-300, 0])


@pytest.mark.parametrize("shape", [DISC, SQUARE])
def test_a_buffer_has_its_width_as_the_mean(shape):
    assert step(shape, shape.buffer(12, 64)).adv_mean == pytest.approx(12, rel=1e-3)
    assert step(shape.buffer(12, 64), shape).ret_mean == pytest.approx(12, rel=1e-3)


def test_a_spot_fire_is_gained_ground_but_not_spread():
    grown = SQUARE.buffer(5, 32)
    pair = [SQUARE], [grown | box(400, 0, 420, 20)], [0.1]
    measured = measure_spread(Overlays(*pair)).iloc[0]
    assert measured.gained == pytest.approx(grown.area - SQUARE.area + 400)
    assert (measured.advance, measured.adv_mean) == pytest.approx((5, 5), rel=1e-3)
    assert changed_ground(Overlays(*pair)).query("spot").area.tolist() == [400]
    leap = front_arrows(Overlays(*pair)).query("spot")
    assert leap[["distance", "bearing"]].to_numpy().tolist() == [[300, 90]]


def test_outlines_that_do_not_meet_have_no_front():
    measured = step(SQUARE, box(200, 0, 250, 50))
    assert measured.iloc[:6].tolist() == pytest.approx([2500, 10_000, 0, 0, 0, 0])


def test_an_unchanged_outline_has_no_change_at_all():
    assert step(DISC, DISC).iloc[:6].tolist() == [0] * 6
    assert changed_ground(Overlays([DISC], [DISC], [0])).empty
    assert front_arrows(Overlays([DISC], [DISC], [0])).empty


def test_areas_agree_with_geos_where_edges_coincide_and_parts_touch():
    random = np.random.default_rng(1)
    x, y = random.integers(0, 7, size=(2, 2, 60, 25))
    before, after = shapely.union_all(shapely.box(x, y, x + 1, y + 1), axis=2)
    measured = measure_spread(Overlays(before, after, np.full(60, 1.0)))
    assert measured.gained.tolist() == pytest.approx(shapely.area(after - before), abs=1e-6)
    change = shapely.area(after) - shapely.area(before)
    assert (measured.gained - measured.lost).tolist() == pytest.approx(change, abs=1e-12)


def test_the_quick_measure_agrees_with_following_the_routes(monkeypatch):
    before, after = redrawn(np.random.default_rng(2), 24)
    after[:8] -= box(60, -200, 200, 200)
    after[8:16] -= Point(95, 0).buffer(35)
    after[16:] = np.roll(after[16:], 1)
    sigma = np.full(24, 0.5)
    quick = measure_spread(Overlays(before, after, sigma))
    monkeypatch.setattr(spread, "SURVEY_VERTICES", 0)
    slow = measure_spread(Overlays(before, after, sigma))
    np.testing.assert_allclose(quick[["gained", "lost"]], slow[["gained", "lost"]], rtol=1e-6)
    np.testing.assert_allclose(quick.iloc[:, 2:6], slow.iloc[:, 2:6], atol=0.5)


def test_a_run_that_leans_no_more_than_noise_does_is_measured_along_its_length():
    square, tip = box(0, 0, 1000, 1000), 500 + 1000j + 400j * np.exp(np.radians(-25) * 1j)
    spur = shapely.Polygon([(498, 1000), (502, 1000), (tip.real, tip.imag)])
    found = measure_spread(Overlays([square], [square | spur], [12])).iloc[0]
    assert found["advance"] == pytest.approx(400, abs=4)


def test_a_front_across_a_bay_is_deepest_midway_between_its_headlands():
    # The front passes 140 from the head of a bay with a right angle. A rival run is 97 long.
    bay = shapely.Polygon([(-80, 0), (0, 80), (80, 0)])
    front = shapely.Polygon([(-200, 0), (-110, -60), (110, -60), (200, 0)])
    old, rival = box(-2000, 0, 2000, 300) - bay, shapely.Polygon([(0, 300), (90, 397), (180, 300)])
    found = measure_spread(Overlays([old], [old | bay | front | rival], [0])).iloc[0]
    assert found["advance"] == pytest.approx(140 / 2**0.5, rel=0.002)


def test_redrawing_leaves_no_changes_and_no_arrows_but_calving_does():
    before, after = redrawn(np.random.default_rng(3), 12)
    after[5] -= box(60, -200, 200, 200)
    sigma = np.full(12, 0.5)
    assert changed_ground(Overlays(before, after, sigma))[["pair", "change"]].values.tolist() == [
        [5, "lost"]
    ]
    arrows = front_arrows(Overlays(before, after, sigma))
    assert set(zip(arrows.pair, arrows.change, strict=True)) == {(5, "retreat")}


def test_a_pair_is_measured_alike_alone_and_among_others():
    before, after, *_ = zip(*ON_PAPER.values(), strict=True)
    together = measure_spread(Overlays(before, after, np.zeros(len(before))))
    alone = [step(*pair) for pair in zip(before, after, strict=True)]
    np.testing.assert_allclose(together.iloc[:, :6], np.array(alone)[:, :6], rtol=1e-9)


def test_a_front_passes_a_gap_that_is_under_the_precision():
    after = SQUARE | run((100, 20), (150, 20), (150, 54), (100.5, 54))
    assert step(SQUARE, after, sigma=0.1).advance == pytest.approx(49 + 32 + 48.5, rel=0.003)
    # Each way round is then about half as long.
    assert step(SQUARE, after, sigma=1).advance == pytest.approx(49 + 16, abs=1)


def test_a_front_crosses_a_gap_as_far_along_as_it_is_under_the_precision(routed):
    # The run leaves the square at a slope of 1 in 20, so that it is within 1 of it for 20.
    after = SQUARE | shapely.Polygon([(100, 10), (102, 50), (100.5, 5), (100, 5)])
    assert step(SQUARE, after, sigma=0).advance == pytest.approx(np.hypot(2, 40), rel=0.003)
    assert step(SQUARE, after, sigma=1).advance == pytest.approx(1 + np.hypot(1, 20), abs=0.5)


def test_a_front_crosses_a_gap_beside_a_border_on_the_same_long_edge(routed):
    # The run's left side leaves the square at (100, 90), and passes the island's corner by 0.5.
    before = SQUARE | shapely.Polygon([(130, 90.5), (125, 99), (135, 99)])
    after = before | box(100, 89, 300, 90)
    assert step(before, after, sigma=0.1).advance == pytest.approx(200, rel=0.003)
    assert step(before, after, sigma=1).advance == pytest.approx(170, abs=1)


def test_fronts_of_ragged_shapes_match_a_plain_visibility_graph(routed):
    longest_way = runpy.run_path(BENCHMARKS / "geodesic.py")["longest_way"]
    random = np.random.default_rng(4)
    walks = np.cumsum(random.normal(size=(2, 40, 9, 2)) * 20, axis=2)
    walks[1] += walks[0, :, 4:5] - walks[1, :, :1]
    before, runs = (shapely.buffer(shapely.linestrings(w), 7, quad_segs=1) for w in walks)
    after, sigma = before | runs, np.resize([0.01, 0.5], 40)
    advance = measure_spread(Overlays(before, after, sigma)).advance
    reference = np.array(list(map(longest_way, before, after, sigma)))
    assert (np.abs(advance - reference) <= np.maximum(sigma, 0.005 * reference)).all()


def test_a_run_far_shallower_than_the_outline_is_long_is_measured_at_its_deepest():
    bay = shapely.Polygon([(300, 1000), (310, 990), (317, 1000)])
    square = box(0, 0, 1000, 1000)
    after = square | shapely.Polygon([(700, 0), (800, -1), (900, 0)])
    # The mouth's point that is equally far from both sides: twice the area over their lengths.
    assert step(square - bay, after).advance == pytest.approx(
        170 / (np.hypot(10, 10) + np.hypot(7, 10)), rel=0.003
    )


def test_a_front_also_starts_where_cells_touch_at_a_corner():
    before = box(0, 0, 1, 1) | box(9, 1, 10, 2)
    assert step(before, before | box(1, 0, 9, 1)).advance == pytest.approx(4.0625, rel=0.003)


def test_a_speck_within_the_precision_is_no_spot_and_no_run():
    measured = step(DISC, DISC | box(104, 0, 104.1, 0.1), sigma=5)
    assert measured.gained == pytest.approx(0.01)
    assert 0 < measured.advance < 5


@pytest.mark.parametrize("place", [0, 333, 500, 994])
def test_one_wide_place_keeps_a_long_staircase(place):
    x = np.arange(1000)
    stairs = shapely.union_all(shapely.box(x, x, x + 3, x + 1))
    swollen = stairs | Point(place, place).buffer(2.6)
    assert without_slivers(np.array([stairs, swollen]), 1).tolist() == [swollen]


def test_a_pair_that_geos_cannot_overlay_is_unknown_and_spares_the_rest(monkeypatch):
    def fail(*_):
        raise shapely.errors.GEOSException("TopologyException")

    monkeypatch.setattr(shapely, "polygonize", fail)
    monkeypatch.setattr(shapely, "symmetric_difference", fail)
    huge = shapely.segmentize(DISC, 0.1)
    measured = measure_spread(Overlays([huge, SQUARE], [SQUARE, box(0, 0, 110, 100)], [0, 0]))
    assert measured.iloc[0].isna().all()
    assert measured.advance[1] == pytest.approx(10)


@pytest.mark.parametrize("measure", [measure_spread, changed_ground, front_arrows])
def test_no_pairs_give_an_empty_table_with_its_columns(measure):
    nothing = np.array([], object)
    empty, full = measure(Overlays(nothing, nothing, [])), measure(Overlays([DISC], [SQUARE], [0]))
    assert empty.empty
    assert list(empty) == list(full)


@pytest.mark.parametrize("longest_edge", [1000, 7, 0.5])
def test_a_notch_that_fills_under_a_straight_edge_has_its_depth_in_a_loose_pair(longest_edge):
    whole = shapely.box(0, 0, 200, 100)
    notched = whole - shapely.box(60, 73, 140, 100)
    before, after = shapely.segmentize([notched, whole], longest_edge)
    spread = measure_spread(Overlays([before, after], [after, before], [0.1] * 2), is_loose=True)
    assert [spread["advance"][0], spread["retreat"][1]] == pytest.approx([27, 27], rel=2e-3)


def test_a_loose_pair_reaches_its_farthest_vertex_with_few_measurements(monkeypatch):
    angle = np.linspace(0, 2 * np.pi, 900, endpoint=False)
    radius = 130 + 40 * np.sin(3 * angle) + np.random.default_rng(0).uniform(0, 3, len(angle))
    lobed = shapely.Polygon(np.column_stack([np.cos(angle), np.sin(angle)]) * radius[:, None])
    disc, asked = Point(0, 0).buffer(80), []
    counted = lambda shapes, points: asked.extend(points) or feet_on(shapes, points)  # noqa: E731
    monkeypatch.setattr("stgeo.fronts.samples.feet_on", counted)
    measured = measure_spread(Overlays([disc], [lobed], [0]), is_loose=True)
    farthest = shapely.distance(disc, shapely.points(lobed.exterior.coords)).max()
    assert measured["advance"].item() == pytest.approx(farthest)
    assert len(asked) < len(angle) / 2


@pytest.mark.parametrize(("step", "is_simplified"), [(1, False), (1e-3, True)])
def test_a_dense_piece_is_simplified_only_if_vertices_could_go(step, is_simplified):
    x = np.arange(2000)
    teeth = np.column_stack([x, 100 + step * (x % 2)])
    pairs = Overlays([box(0, -9, 1999, 0)], [shapely.Polygon([*teeth, (1999, -9), (0, -9)])], [0])
    region = Region(pairs, pairs.new_ground(np.array([0])), Wanted())
    assert (region.shape[0] is not region.pieces.shape[0]) == is_simplified

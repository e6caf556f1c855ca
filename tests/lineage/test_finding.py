import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from shapely import box

import stgeo
from simulators.floes import floe_sample
from simulators.histories import cracked, floe_history, storm_history
from simulators.links import summed, tally_events
from stgeo.evaluation.shapes import calved, largest_part, moved, redrawn
from stgeo.registration.partial_matching import Pose

# The parent's travel in the step in which it breaks.
CARRIED = Pose(np.exp(1j * np.radians(70)), 500 + 60j)
FIRE = {"time": "poly_DateCurrent", "id": "poly_IncidentName"}


def kinship(found):
    events = found.events[found.events["role"] == "whole"]
    return events[["type", "t_start", "t_end", "parents", "children"]].to_numpy().tolist()


def mismatch(first, second):
    return first.symmetric_difference(second).area / second.area


@pytest.fixture
def apart(halves):
    return CARRIED.apply(halves[0]), moved(CARRIED.apply(halves[1]), 90 + 60j, -25)


def test_simulated_splits_and_merges_are_found(track, lineage):
    runs = []
    for seed in range(3):
        outlines, true = floe_history(np.random.default_rng(seed))
        outlines = track(outlines).outlines
        runs.append((outlines, lineage(outlines).events, true))
    for kind in ("split", "merge"):
        tally = summed([tally_events(*run, kind) for run in runs])
        assert min(tally.precision, tally.recall) >= 0.95


@pytest.mark.parametrize(
    ("kind", "parents", "children"), [("merge", "A,B", "A"), ("split", "A", "A,B")]
)
def test_a_crowd_of_bits_does_not_hide_a_large_piece(lineage, kind, parents, children):
    west, east, whole = box(0, 0, 100, 100), box(105, 0, 180, 100), box(0, 0, 180, 100)
    bits = [(f"bit {x}", 0, box(x, 101, x + 2, 103)) for x in range(20, 110, 3)]
    rows = [("A", 0, west), ("B", 0, east), *bits, ("A", 1, whole)]
    rows = [(name, abs(date - (kind == "split")), shape) for name, date, shape in rows]
    assert [kind, 0, 1, parents, children] in kinship(lineage(rows, kind="lake"))


def test_a_step_through_a_split_starts_from_the_piece_that_stays(lineage, floes, halves, apart):
    found = lineage([("A", 0, floes[0]), ("A", 1, apart[0]), ("B", 1, apart[1])])
    assert kinship(found) == [["split", 0, 1, "A", "A,B"]]
    parties = found.events[["object", "role", "outline"]].to_numpy().tolist()
    assert parties == [["A", "whole", 0], ["B", "piece", 2]]
    assert len(found.starts) == 1
    assert mismatch(found.starts[0], halves[0]) < 0.01


def test_a_step_through_a_merge_starts_from_the_pieces_joined(lineage, floes, apart):
    found = lineage([("A", 0, apart[0]), ("A", 1, floes[0]), ("B", 0, apart[1])])
    assert kinship(found) == [["merge", 0, 1, "A,B", "A"]]
    assert mismatch(found.starts[0], CARRIED.apply(floes[0])) < 0.01


def test_area_that_left_by_a_split_is_not_shrinkage_or_motion():
    shapes = [box(0, 0, 1000, 400), box(0, 0, 600, 400), box(650, 0, 1050, 400)]
    outlines = gpd.GeoDataFrame({"t": [0, 1, 1]}, geometry=shapes)
    result = stgeo.detect(outlines, crs="planar")
    assert set(result.events["type"]) - {"immutability"} == {"split"}
    assert result.steps[["dx", "dy", "d_area"]].to_numpy() == pytest.approx(0, abs=1)


def test_three_pieces_are_one_split(lineage, floes, halves, apart):
    first, second = cracked(halves[0], np.random.default_rng(0), 0.35)
    pieces = [moved(first, 400, -20), apart[1], moved(second, 500 + 300j, 100)]
    found = lineage([("A", 0, floes[0]), *zip("ABC", [1, 1, 1], pieces, strict=True)])
    assert kinship(found) == [["split", 0, 1, "A", "A,B,C"]]


def test_pieces_may_all_have_new_ids(lineage, floes, apart):
    found = lineage(
        [("P", 0, floes[0]), ("P", 1, floes[0]), ("a", 2, apart[0]), ("b", 2, apart[1])]
    )
    assert kinship(found) == [["split", 1, 2, "P", "a,b"]]
    assert found.starts.empty


@pytest.mark.parametrize(("share", "splits"), [(0.08, 0), (0.12, 1)])
def test_a_bit_under_a_tenth_is_loss(lineage, share, splits):
    cut = 1000 * (1 - share)
    rows = [("A", 0, box(0, 0, 1000, 400)), ("A", 1, box(0, 0, cut, 400))]
    assert len(kinship(lineage([*rows, ("B", 1, box(cut + 20, 0, 1020, 400))]))) == splits


def test_a_stranger_of_the_right_size_is_no_piece(lineage, floes, halves, apart):
    stranger = moved(floes[1], 900, scale=np.sqrt(halves[1].area / floes[1].area))
    assert kinship(lineage([("A", 0, floes[0]), ("A", 1, apart[0]), ("B", 1, stranger)])) == []


def test_a_piece_that_is_missed_for_a_date_is_still_recognised(lineage, floes, apart):
    rows = [("A", 0, floes[0]), ("A", 1, apart[0]), ("A", 2, apart[0]), ("B", 2, apart[1])]
    assert kinship(lineage(rows)) == [["split", 0, 1, "A", "A,B"]]
    assert kinship(lineage(rows, max_gap=1)) == []


def test_a_drifting_cell_splits_without_a_shape_to_be_known_by(lineage):
    cell, larger, smaller = shapely.buffer(shapely.points([0, 300, 450], 0), [100, 80, 60])
    found = lineage([("A", 0, cell), ("A", 1, larger), ("B", 1, smaller)])
    assert kinship(found) == [["split", 0, 1, "A", "A,B"]]
    assert found.starts[0].area == pytest.approx(larger.area, rel=0.05)


@pytest.mark.parametrize("lag", [0, 0.5])
def test_two_ids_that_carry_one_merged_outline_merge_once(lineage, lag):
    west, east = box(0, 0, 600, 400), box(700, 0, 1100, 400)
    both = [box(-50, -50, 1200, 450), box(-200, -200, 1500, 700)]
    rows = [("A", t, shape) for t, shape in enumerate([west, *both])]
    found = lineage(rows + [("B", t + lag, shape) for t, shape in enumerate([east, *both])])
    assert kinship(found) == [["merge", 0, 1, "A,B", "A"]]
    assert found.starts.index.tolist() == [0, 3]
    assert all(start.covers(west | east) for start in found.starts)


def test_a_fire_merges_with_a_small_one_whose_mapping_stopped_long_before(lineage):
    small = [("B", 0, box(2000, 0, 2050, 50)), ("B", 1, box(2000, 0, 2100, 100))]
    large = [("A", t, box(0, -100, 300 + 100 * t, 400)) for t in range(8)]
    found = lineage([*small, *large, ("A", 8, box(0, -100, 2200, 400))])
    assert found.events["type"].tolist() == ["merge", "merge"]
    assert kinship(found) == [["merge", 7, 8, "A,B", "A"]]


def test_a_lake_that_rises_over_the_bed_of_one_long_drained_does_not_merge_with_it(lineage):
    small = [("B", t, box(2000, 0, 2100 - t, 100)) for t in (0, 1)]
    large = [("A", t, box(0, -100, 1500 - t, 400)) for t in range(8)]
    found = lineage([*small, *large, ("A", 8, box(0, -100, 2200, 400))])
    assert found.events["type"].tolist() == ["disappearance"]


@pytest.mark.parametrize("small", [40, 400], ids=["a bit", "a piece"])
@pytest.mark.parametrize("dates_merged", [1, 3])
def test_bodies_that_merge_and_split_again_give_both_and_keep_their_ids(
    track, lineage, small, dates_merged
):
    west, east, again = box(0, 0, 600, 400), box(650, 0, 650 + small, 400), 2 + dates_merged
    rows = [(t, shape.buffer(-t)) for t in (0, 1, again, again + 1) for shape in (west, east)]
    rows += [(t, (west | east).envelope.buffer(-t)) for t in range(2, again)]
    found = lineage(track(rows).outlines)
    assert kinship(found) == [["merge", 1, 2, "1,2", "1"], ["split", again - 1, again, "1", "1,2"]]
    assert found.events["role"].tolist() == ["whole", "whole", "piece", "piece"]


def test_the_rim_that_one_piece_lost_is_no_retreat_of_the_other():
    west, east = shapely.Point(0, 0).buffer(500), shapely.Point(950, 0).buffer(400)
    shapes = [(west | east).buffer(40)] * 2 + [west, east] * 2
    frame = gpd.GeoDataFrame({"time": [0, 1, 2, 2, 3, 3]}, geometry=shapes)
    result = stgeo.detect(frame, crs="planar")
    assert "split" in set(result.events["type"])
    assert result.steps["retreat"].max() < 150


def test_real_glaciers_that_join_and_part_again_give_both(track, lineage, reference_data):
    """The parts of each glacier without ids, with the dates out of order so that they rejoin."""
    glaciers = stgeo.read(
        reference_data / "real/glaciers_montana/*.json", time="Year", id="GLACNAME"
    )
    order = glaciers["time"].dt.year.map({1998: 0, 1966: 1, 2005: 2})
    parts = glaciers.assign(name=glaciers["object"], object=None, time=order).dropna(subset="time")
    outlines = track(parts.explode(index_parts=False)).outlines
    assert (outlines.groupby("object")["name"].nunique() == 1).all()
    events = lineage(outlines).events.query("role == 'whole'")
    told = events.groupby(outlines["name"].to_numpy()[events["outline"]])["type"].agg(list)
    both = {
        f"{name} Glacier": ["merge", "split"]
        for name in ("Agassiz", "Harris", "Kintla", "Whitecrow")
    }
    # What joins Harrison is under a tenth of it.
    assert told.to_dict() == both | {"Harrison Glacier": ["split"]}


@pytest.mark.parametrize(("inside", "merges"), [(0.42, 0), (0.6, 1)])
def test_a_fire_merges_with_one_that_it_covers_by_over_half(lineage, inside, merges):
    rows = [("B", t, box(2000, 0, 2100, 50 + 50 * t)) for t in (0, 1)]
    rows += [
        ("A", t, box(0, -100, east, 400)) for t, east in enumerate([900, 1500, 2000 + 100 * inside])
    ]
    assert len(kinship(lineage(rows))) == merges


@pytest.mark.parametrize(("kind", "splits"), [("auto", 1), ("glacier", 1), ("fire", 0)])
def test_a_fire_does_not_split(lineage, kind, splits):
    rows = [("A", 0, box(0, 0, 1000, 400)), ("A", 1, box(0, 0, 600, 400))]
    assert len(kinship(lineage([*rows, ("B", 1, box(650, 0, 1000, 400))], kind=kind))) == splits


@pytest.mark.parametrize(("stride", "merges"), [(0, 0), (100, 1)], ids=["lakes", "cells"])
def test_a_neighbour_that_ends_has_merged_only_among_things_that_drift(lineage, stride, merges):
    radii = [100, 110, 100, 110, 100, 110]
    rows = [("A", t, shapely.Point(stride * t, 0).buffer(radius)) for t, radius in enumerate(radii)]
    rows += [("B", t, shapely.Point(stride * t, 155).buffer(40)) for t in range(5)]
    assert len(kinship(lineage(rows))) == merges


def test_a_floe_that_passes_where_a_small_one_melted_does_not_merge_with_it(lineage):
    rows = [("A", t, shapely.Point(90 * t, 0).buffer(100 + 4 * (t == 3))) for t in range(4)]
    assert kinship(lineage(rows + [("B", t, box(310, 0, 330, 20)) for t in range(3)])) == []


@pytest.mark.parametrize(
    ("melt", "worn"),
    [
        pytest.param(0, lambda part, rng: redrawn(part, rng, 0.02), id="roughly drawn"),
        pytest.param(3, lambda part, _: largest_part(part.buffer(-3)), id="melting"),
        pytest.param(0, lambda part, rng: calved(part, rng, 0.08), id="crumbling"),
    ],
)
def test_worn_pieces_are_fitted_together_and_strangers_of_their_size_are_not(
    lineage, floes, melt, worn
):
    rng, true, false = np.random.default_rng(0), 0, 0
    for floe, other in zip(floes[:10], floes[10:], strict=False):
        kept, piece = (worn(part, rng).buffer(0) for part in cracked(floe, rng, 0.3))
        rows = [("A", t, floe.buffer(melt * (4 - t))) for t in range(5)]
        rows.append(("A", 5, moved(kept, 50, 40)))
        stranger = moved(other, 500, scale=np.sqrt(piece.area / other.area))
        true += len(kinship(lineage([*rows, ("B", 5, moved(piece, 500, 100))])))
        false += len(kinship(lineage([*rows, ("B", 5, stranger)])))
    assert true >= 9
    assert false <= 1


def test_no_rigid_pose_is_sought_among_things_that_swell(lineage, monkeypatch):
    monkeypatch.delattr("stgeo.lineage.rigid.place")
    cells = storm_history(np.random.default_rng(1), dates=4).outlines.query("truth >= 0")
    assert kinship(lineage(cells.assign(object=cells["truth"])))


def test_later_outlines_leave_earlier_events_as_they_were(lineage):
    floes = floe_history(np.random.default_rng(5), floes=25, dates=9, missed=0).outlines
    floes = floes.assign(object=floes["truth"]).query("truth >= 0")
    final = lineage(floes).events.drop(columns="outline")
    assert final.loc[final["t_end"] <= 5, "type"].nunique() == 4
    for date in (2, 5, 7):
        so_far = lineage(floes[floes["time"] <= date]).events.drop(columns="outline")
        told, due = (
            set(each.to_csv(index=False).split())
            for each in (so_far, final[final["t_end"] <= date])
        )
        # Nothing is withdrawn. Only an absence may have to wait until it is sure.
        assert told <= due and all("appearance" in row for row in due - told)


def test_ignored_rows_take_no_part(lineage, floes, apart):
    rows = [
        ("A", 0, floes[0]),
        ("A", 1, apart[0]),
        ("B", 1, apart[1]),
        ("C", 0, box(9e4, 0, 1e5, 9)),
    ]
    assert kinship(lineage(rows, ignored=np.array([False, False, True, False]))) == []


def test_starts_are_in_the_inputs_crs(lineage, floes, halves, apart):
    shapes = gpd.GeoSeries([floes[0], *apart, halves[0]], crs="+proj=laea +lat_0=-70 +lon_0=20")
    *degrees, stays = shapes.to_crs(4326)
    found = lineage(list(zip("AAB", (0, 1, 1), degrees, strict=True)), crs=4326)
    assert mismatch(found.starts[0], stays) < 0.01


def test_the_sample_shows_one_event_of_each_kind_and_again_when_fed_back():
    sample = floe_sample()
    tracked, again = (stgeo.detect(rows).events for rows in (sample, stgeo.track(sample)))
    existence = tracked.loc[tracked["rule"] == "lineage", "type"]
    assert sorted(existence) == ["appearance", "disappearance", *["merge"] * 2, *["split"] * 2]
    pd.testing.assert_frame_equal(again, tracked)


def test_the_fires_of_hermits_peak_merge_once_and_neither_grows_by_the_other(reference_data):
    result = stgeo.detect(reference_data / "real/fire_hermits_peak", **FIRE)
    merge, other = result.events[result.events["rule"] == "lineage"].itertuples()
    assert (merge.role, other.role, other.object) == ("whole", "piece", "Hermits Peak")
    assert (merge.type, merge.parents) == ("merge", "Calf Canyon,Hermits Peak")
    assert (merge.t_start.day, merge.t_end.day) == (22, 23)
    steps = result.steps[result.steps["t_end"].dt.day == 23].groupby("object").first()
    acres = steps["d_area"] / 4046.86
    # From 31,010 and 7,562 acres to 42,340.
    assert acres.to_dict() == pytest.approx({"Calf Canyon": 3768, "Hermits Peak": 0}, abs=100)


@pytest.mark.parametrize(
    ("folder", "options"),
    [
        ("fire_los_angeles", FIRE),
        ("glaciers_montana/*.json", {"time": "Year", "id": "GLACNAME"}),
        ("floes", {"time": "passtime", "id": "ID", "crs": "planar"}),
    ],
)
def test_nothing_is_invented_in_real_data(lineage, reference_data, folder, options):
    assert lineage(stgeo.read(reference_data / "real" / folder, **options)).events.empty


def test_no_fire_of_new_south_wales_disappears_or_splits(lineage, reference_data):
    fires = stgeo.read(reference_data / "real/fires_nsw/fires.gpkg", time="time", id="fire")
    # On that date the feed gave this fire the outline of another.
    events = lineage(fires, ignored=(fires["object"] == 358245).to_numpy()).events
    assert set(events["type"]) == {"appearance", "merge"}
    assert "363473,363457" in set(events["parents"])


def test_of_greenlands_icebergs_only_those_without_a_second_outline_go(lineage, reference_data):
    path = reference_data / "real/icebergs_greenland/icebergs.gpkg"
    outlines = stgeo.read(path, time="date", id="id")
    events = lineage(outlines).events
    assert set(events["type"]) == {"disappearance"}
    assert (outlines["object"].value_counts()[events["object"]] == 1).all()


def test_no_two_floes_of_the_sample_overlap():
    sample = floe_sample()
    assert sample.dissolve("date").area.sum() == pytest.approx(sample.area.sum())


def test_cells_that_swell_and_shrink_split_and_merge(track, lineage):
    outlines, true = storm_history(np.random.default_rng(0), cells=16, eventful=0.06)
    outlines = track(outlines).outlines
    events = lineage(outlines).events
    tally = summed([tally_events(outlines, events, true, kind) for kind in ("split", "merge")])
    assert min(tally.precision, tally.recall) >= 0.9


def test_pieces_too_roughly_drawn_to_fit_give_a_notice_and_no_appearance(lineage, floes, halves):
    rng = np.random.default_rng(0)
    rows = [(f"{n}", t, moved(floes[n], 900j * n)) for n in range(1, 5) for t in range(6)]
    rough = [redrawn(half, rng, 0.12).buffer(0) for half in halves]
    rows += [("A", t, floes[0] if t < 3 else moved(rough[0], 50, 40)) for t in range(6)]
    found = lineage(rows + [("B", t, moved(rough[1], 300, 100)) for t in range(3, 6)])
    assert found.events.empty and found.gaps["is_unsure"].sum() == 1


def test_plumes_that_were_never_seen_together_do_not_merge(lineage):
    """Most plumes last one date, so one that is missing at a date has most likely ended."""
    brief = [(f"{t}.{n}", t, box(0, 0, 90, 90)) for t, n in np.ndindex(6, 8)]
    brief = [(name, t, moved(it, 3000 + 500j * i)) for i, (name, t, it) in enumerate(brief)]
    rows = [("A", t, box(0, 0, east, 400)) for t, east in enumerate([300, 500, 400, 600, 1100])]
    for date, merges in ((3, 1), (2, 0)):
        found = lineage([*brief, *rows, ("B", date, box(700, 0, 1000, 400))], kind="lake")
        assert len(kinship(found)) == merges


def test_a_missed_piece_is_not_shown_at_the_date_that_missed_it(lineage, floes, apart):
    rows = [(f"{n}", t, moved(floes[n], 900j * n)) for n in range(1, 5) for t in range(4)]
    rows += [("A", t, apart[0] if t < 3 else floes[0]) for t in range(4)]
    found = lineage([*rows, ("B", 0, apart[1]), ("B", 1, apart[1])])
    assert len(kinship(found)) == 1 and found.until.iloc[-1] == 2

"""Filled, seen empty and unseen: from simulated scenes to what is restored, told and shown."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import stgeo
from simulators.absences import feed_history, seasonal_history
from simulators.rasters import bloom_history, coast, mask_of
from stgeo.api.base import outcome_of
from stgeo.evaluation.shapes import moved, random_shape
from stgeo.io.write.styles import styles_of
from stgeo.presence import following

xr = pytest.importorskip("xarray")

X, Y = np.arange(-50.0, 50), np.arange(-35.0, 35)
EAST, NORTH = np.meshgrid(X, Y)
NOTHING = shapely.Polygon()


def body(seed=0, radius=10, at=0):
    return moved(random_shape(np.random.default_rng(seed), radius), at)


def stack(values):
    return xr.DataArray(values, {"time": np.arange(len(values)), "y": Y, "x": X})


def masks(shapes, hidden=False):
    return stack(np.where(hidden, np.nan, [mask_of(shape, X, Y) for shape in shapes]))


def detect(scenes, **options):
    return stgeo.detect(scenes, crs="planar", **{"inside": ">0"} | options)


def told(result):
    return result.events["type"].tolist()


def on_the_map(result, time):
    outlines = result.outlines
    return sorted(outlines["object"][(outlines["t_start"] <= time) & (time < outlines["t_end"])])


@pytest.mark.parametrize("degrees", [0, 17, 45, 110, 200, 333])
def test_a_bloom_along_a_coast_is_what_was_seen_and_goes_nowhere(degrees):
    lengths = np.array([6, 6, 10, 17, 28, 17, 10, 6, 6.0])
    result = detect(stack(bloom_history(coast(X, Y, 0.3 + 0.2j, degrees), lengths, 7)))
    assert result.outlines["area"].to_numpy() == pytest.approx(result.outlines.area.to_numpy())
    assert {"growth", "shrinkage"} <= set(told(result))
    assert set(told(result)) <= {"growth", "shrinkage", "advance", "retreat"}


@pytest.mark.parametrize("degrees", [17, 45, 200])
def test_a_bloom_that_fades_against_a_coast_disappears(degrees):
    fields = bloom_history(coast(X, Y, 0.3 + 0.2j, degrees), np.array([20.0, 15, 10, 9, 9]), 5)
    fields[3:] -= 2
    gone = detect(stack(fields)).events.query("type == 'disappearance'")
    assert gone[["t_start", "t_end"]].to_numpy().tolist() == [[2, 3]]


def test_nothing_is_restored_on_cells_that_were_seen_empty():
    rng = np.random.default_rng(0)
    lakes = [body(1, 14).buffer(-date) for date in range(8)]
    clouds = [coast(X, Y, 0, angle).imag > 2 for angle in rng.uniform(0, 360, 8)]
    scenes = masks(lakes, np.array(clouds))
    wholes = outcome_of(detect(scenes, id=False)).analysis.measured.geometry
    for whole, values, lake in zip(wholes, scenes.to_numpy(), lakes, strict=True):
        assert not (mask_of(whole, X, Y) & (values == 0)).any()
        assert whole.area > 0.8 * lake.area


def test_a_floe_that_creeps_out_of_the_image_keeps_its_size():
    result = detect(masks([moved(body(2, 11), 34 + date, date / 2) for date in range(18)]))
    assert result.outlines.area.iloc[-1] < 0.6 * result.outlines.area.iloc[0]
    assert result.outlines["area"].to_numpy() == pytest.approx(body(2, 11).area, rel=0.04)


@pytest.mark.parametrize("shift", [2, 2.4, -3])
def test_a_half_hidden_disc_that_moves_between_two_scenes_keeps_its_area(shift):
    discs = [shapely.Point(x, 0).buffer(8) for x in (-3, shift - 3)]
    assert set(told(detect(masks(discs, EAST > 0), id=False))) <= {"translation"}


def test_a_storm_that_leaves_the_range_neither_shrinks_away_nor_disappears():
    cells = [body(3, 8).buffer(2) | body(date, 7) for date in range(12)]
    cells = [moved(cell, 5 * date - 5) for date, cell in enumerate(cells)]
    result = detect(masks(cells, np.hypot(EAST, NORTH) > 33), min_area=10)
    assert "translation" in told(result) and "disappearance" not in told(result)
    assert result.outlines["area"].min() > 0.8 * cells[0].area
    assert on_the_map(result, result.outlines["time"].max() + 1) == []


def is_unsure_of_a_part(result):
    has_notice = "unsure_part" in [notice.kind for notice in result.notices]
    assert has_notice == result.steps["doubt"].isin(["hidden"]).any()
    return has_notice


@pytest.mark.parametrize(("seed", "radius", "dates"), [(4, 12, 7), (2, 7, 4)])
def test_a_floe_that_is_never_seen_whole_is_followed_out_of_the_image(seed, radius, dates):
    floe = body(seed, radius, 53 - 0.85 * radius)
    result = detect(masks([moved(floe, 2 * date) for date in range(dates)]), id=False)
    assert told(result) == ["translation"] and not is_unsure_of_a_part(result)


@pytest.mark.parametrize(
    "island", [np.hypot(EAST - 20, NORTH) < 24, (EAST > -4) & (abs(NORTH) < 24)]
)
def test_a_patch_that_keeps_its_shape_as_it_spreads_from_land_did_not_come_from_there(island):
    result = detect(masks([body(4, 12, 2 - 2 * date) for date in range(6)], island), id=False)
    assert result.outlines["area"].to_numpy() == pytest.approx(result.outlines.area.to_numpy())
    assert "translation" not in told(result) and is_unsure_of_a_part(result)


def test_a_body_that_is_never_seen_whole_is_followed_out_of_a_round_range():
    bodies = [body(4, 12, 26 + 2 * date) for date in range(7)]
    result = detect(masks(bodies, np.hypot(EAST, NORTH) > 33), id=False)
    assert told(result) == ["translation"] and not is_unsure_of_a_part(result)


def test_an_edge_too_short_to_prove_its_travel_gives_a_notice_and_no_loss():
    result = detect(masks([moved(body(4, 4), 47 + date) for date in range(4)]), id=False)
    assert is_unsure_of_a_part(result) and not {"shrinkage", "retreat"} & set(told(result))


def test_a_cell_that_grows_as_it_leaves_gives_a_notice_and_no_loss():
    cells = [moved(body(1, 12), 10 + 6 * date, scale=0.7 * 1.13**date) for date in range(9)]
    result = detect(masks(cells), id=False)
    assert is_unsure_of_a_part(result) and sorted(told(result)) == [
        "advance",
        "growth",
        "translation",
    ]


@pytest.mark.parametrize("seed", range(2))
def test_a_guess_at_a_deforming_traveller_adds_no_area(seed):
    lobes = [body(seed, 6, 6 * np.exp(2j * date)) for date in range(9)]
    cells = [moved(body(date, 9) | lobe, 5 * date + 12) for date, lobe in enumerate(lobes)]
    result = detect(masks(cells), id=False)
    assert is_unsure_of_a_part(result)
    guessed = result.outlines.iloc[result.steps["outline"][result.steps["doubt"] == "hidden"]]
    assert guessed["area"].to_numpy() == pytest.approx(guessed.area.to_numpy())


def test_one_step_in_full_view_does_not_make_travellers_of_patches_at_a_coast():
    lengths = np.resize([6.0, 10, 17, 28, 17, 10], 30)
    fields = bloom_history(coast(X, Y, 0.3 + 0.2j, 17), lengths, 7)
    alone = detect(stack(fields))
    row, column = np.argwhere(np.isfinite(fields[0, 9:-9, 9:-9]))[-1] + 9
    for date in (0, 1):
        fields[date][mask_of(body(1, 4, X[column] + 1j * Y[row] + 2 * date), X, Y) > 0] = 1
    result = detect(stack(fields))
    assert len(result.steps) == len(alone.steps) + 1
    assert not is_unsure_of_a_part(result)
    assert told(result).count("shrinkage") == told(alone).count("shrinkage") > 0


def test_a_slick_that_dwindles_at_a_coast_is_not_told_to_travel_inland():
    slicks = [body(date, 8, 6 * date - 34) for date in range(5)]
    slicks += [body(date, radius, -3) for date, radius in enumerate([6, 4.5, 3.5])]
    result = detect(masks(slicks, EAST > -3), id=False)
    assert is_unsure_of_a_part(result)
    assert result.events.query("type == 'translation'")["t_end"].max() <= 5


def test_the_errors_of_a_step_allow_for_its_hidden_part():
    lakes = [body(1, 14).buffer(date) for date in range(4)]
    clear = detect(masks(lakes)).steps
    cloudy = detect(masks(lakes, np.array([(EAST > 0) & (date == 3) for date in range(4)]))).steps
    assert cloudy["se_area"][0] == pytest.approx(clear["se_area"][0])
    unseen_growth = clear["d_area"][2] - cloudy["d_area"][2]
    assert 2 * clear["se_area"][2] < unseen_growth < 2.5 * cloudy["se_area"][2]


@pytest.fixture(scope="module")
def seasons():
    """A lake, and a pan that holds water at three dates in every eight."""
    pan = body(1, 8, 25)
    return masks([body(at=-25) | (pan if date % 8 < 3 else NOTHING) for date in range(22)])


def test_a_pan_dries_and_refills_under_one_id(seasons):
    result = detect(seasons)
    assert result.outlines["object"].nunique() == 2
    events = result.events.query("object == 2 and type != 'immutability'")
    assert events["type"].tolist() == ["disappearance", "appearance"] * 2 + ["disappearance"]
    assert events["t_end"].tolist() == [3, 8, 11, 16, 19] and (events["duration"] == 1).all()
    assert result.steps["duration"].max() == 1
    assert result.events.query("object == 2")["duration"].max() <= 2


def test_the_map_and_at_show_exactly_what_each_scene_showed(seasons, tmp_path):
    detect(seasons).write(path := tmp_path / "pan.gpkg")
    result, times = stgeo.load(path), np.arange(0, 21, 0.5)
    frames = result.at(times)
    for time in times:
        there = [1, 2] if time % 8 < 3 else [1]
        assert (
            on_the_map(result, time) == frames["object"][frames["time"] == time].tolist() == there
        )


def test_a_map_of_lakes_does_not_build_up_if_one_dries(seasons):
    layers = {"outlines": (result := detect(seasons)).outlines, "events": result.events}
    record = {"options": {"kind": "glacier"}}
    assert "9999" not in styles_of(layers, record)["outlines"]
    assert "9999" in styles_of(layers | {"events": result.events[:0]}, record)["outlines"]


def test_an_update_finds_the_same_absences(seasons):
    result, fields = detect(seasons[:4]), ["object", "type", "t_start", "t_end"]
    for dates in (slice(4, 9), slice(9, 22)):
        result = result.update(seasons[dates])
    fresh = detect(seasons)
    assert result.events[fields].equals(fresh.events[fields])
    assert result.outlines["t_end"].equals(fresh.outlines["t_end"])


def test_an_update_lays_only_its_new_outlines_on_their_keys(monkeypatch, tmp_path):
    scenes = masks([moved(body(2, 11), 25 + 4 * date) for date in range(7)])
    detect(scenes[:6], id=False).write(path := tmp_path / "floe.gpkg")
    laid, lay = [], following.lay
    monkeypatch.setattr(following, "lay", lambda *given: laid.append(len(given[0])) or lay(*given))
    stgeo.update(path, scenes[6:])
    assert laid == [1]


def test_one_empty_scene_is_a_miss_but_shows_no_lake():
    result = detect(masks([NOTHING if date == 3 else body() for date in range(8)]))
    assert told(result) == ["immutability"]
    assert on_the_map(result, 3) == [] and result.at([2, 3, 4])["time"].tolist() == [2, 4]


@pytest.mark.parametrize("lakes", [1, 3])
def test_scenes_that_go_blank_for_a_while_may_be_cloud_and_give_a_notice(lakes):
    shore = shapely.union_all([body(n, 8, 30 * n - 30) for n in range(lakes)])
    result = detect(masks([NOTHING if 4 <= date < 7 else shore for date in range(11)]))
    assert set(told(result)) == {"immutability"} and result.steps["duration"].max() == 1
    assert "unsure_end" in [notice.kind for notice in result.notices]


def test_after_a_miss_an_empty_last_scene_is_unsure():
    result = detect(masks([NOTHING if date in (3, 7) else body() for date in range(8)]))
    assert told(result) == ["immutability"]
    assert "unsure_end" in [notice.kind for notice in result.notices]


def test_a_lake_stays_on_the_map_under_a_cloud_that_lasts_to_the_end():
    cloud = np.array([(EAST < 20) & (date > 3) for date in range(8)])
    result = detect(masks([body()] * 8, cloud))
    assert on_the_map(result, 7) == result.at(7)["object"].tolist() == [1]


def test_a_cell_that_was_seen_once_is_shown_until_the_next_scan():
    times = pd.date_range("2024-05-01", periods=6, freq="2min")
    rows = [("long", time, body()) for time in times] + [("brief", times[2], body(1, 5, 40))]
    rows += [("far", times[1], body(2, 5, 1e6)), ("late", times[5], body(3, 5, -40))]
    frame = gpd.GeoDataFrame(rows, columns=["name", "time", "geometry"])
    outlines = stgeo.detect(frame, id="name", crs="planar").outlines
    assert (outlines["t_end"] - outlines["t_start"] == pd.Timedelta("2min")).all()


@pytest.mark.parametrize("seed", range(2))
def test_outlines_of_pans_are_shown_and_measured_only_while_they_are_wet(seed):
    lakes = seasonal_history(np.random.default_rng(seed))
    result = stgeo.detect(lakes, id="truth", crs="planar")
    for time, there in lakes.groupby("time")["truth"]:
        assert on_the_map(result, time) == sorted(there)
    assert result.steps["duration"].max() == 1
    comings = result.events[result.events["type"].str.endswith("appearance")]
    assert set(comings["object"]) == {22, 23, 24} and (comings["duration"] == 1).all()


def test_a_run_by_partitions_finds_the_same_absences(tmp_path):
    lakes = seasonal_history(np.random.default_rng(0), lakes=9, pans=2, dates=14)
    files = [tmp_path / f"{part}.parquet" for part in range(6)]
    for part, file in enumerate(files):
        lakes[part::6].to_parquet(file)
    options = {"id": "truth", "time": "time", "crs": "planar"}
    stgeo.detect_partitioned(files, tmp_path / "o.parquet", layers="events,outlines", **options)
    local = stgeo.detect(lakes, **options)
    assert {"appearance", "disappearance"} <= set(told(local))
    for name in ("events", "outlines"):
        found, fields = (
            gpd.read_parquet(tmp_path / f"o_{name}.parquet"),
            ["object", "t_start", "t_end"],
        )
        assert sorted(found[fields].values.tolist()) == sorted(
            getattr(local, name)[fields].values.tolist()
        )


def test_fires_that_leave_a_feed_stay_on_the_map():
    result = stgeo.detect(feed_history(np.random.default_rng(0)), id="truth", crs="planar")
    assert "disappearance" not in told(result) and on_the_map(result, 11) == [*range(25)]


def test_specks_give_no_events():
    scenes = masks([body(1, 16).buffer(-date) for date in range(8)])
    specks = (np.random.default_rng(0).random(scenes.shape) < 1e-3) | (EAST == 45) & (NORTH == 0)
    result = detect(scenes.where(~specks, 1))
    assert result.outlines["object"].nunique() > 20
    assert sorted(told(result)) == ["retreat", "shrinkage"]


@pytest.mark.parametrize("unseen", [64, "64,32", ">1,<100"])
@pytest.mark.parametrize("options", [{"inside": 128}, {"inside": None}, {"labels": True}])
@pytest.mark.parametrize("background", [0, np.nan])
def test_values_that_mean_cloud_hide_what_is_there(unseen, options, background):
    values = np.where(masks([body()] * 4), 128.0, background)
    values[2, NORTH > 0] = 64
    result = stgeo.detect(stack(values), crs="planar", unseen=unseen, **options)
    assert told(result) == ["immutability"] and result.outlines["area"].nunique() == 1


def test_a_bad_unseen_is_refused_by_name():
    with pytest.raises(stgeo.StgeoError, match="unseen is a level"):
        detect(masks([body()] * 2), unseen="cloud")


def tile(shape, time, rows=slice(None)):
    return masks([shape]).assign_coords(time=[pd.Timestamp(time)])[:, rows]


def passes(days):
    halves = {"08:45:01": slice(0, 40), "08:45:25": slice(32, 70)}
    return [
        tile(body(), f"2020-04-{day} {clock}", rows)
        for day in days
        for clock, rows in halves.items()
    ]


def test_the_tiles_of_one_pass_are_one_scene():
    outlines = detect(passes([11, 14, 17])).outlines
    assert outlines["area"].tolist() == [mask_of(body(), X, Y).sum()] * 3
    assert set(outlines["time"].dt.second) == {1} and not outlines["clipped"].any()


def test_a_tile_that_arrives_late_joins_its_pass():
    tiles = passes([11, 14, 17])
    later = detect(tiles[:-1]).update(tiles[-1:]).outlines
    assert later["time"].equals(detect(tiles).outlines["time"]) and not later["clipped"].any()


def test_the_same_ground_seconds_later_is_a_new_scene():
    frames = [tile(moved(body(), 3 * step), f"2020-04-11 08:45:{step}0") for step in range(4)]
    assert len(detect(frames).steps) == 3


def test_two_products_of_one_date_are_not_united():
    scenes = [tile(body(), "2020-04-11"), tile(body(), "2020-04-14")]
    assert len(detect([*scenes, tile(body(), "2020-04-14")]).outlines) == 2
    with pytest.raises(stgeo.StgeoError, match="same ground at the same time"):
        detect([*scenes, tile(body(1, 20), "2020-04-14")])


@pytest.mark.parametrize("degrees", [0, 30, 200])
def test_a_slick_that_flattens_against_a_coast_is_not_carried_onto_the_land(degrees):
    inland = (EAST + 1j * NORTH) * np.exp(-1j * np.radians(degrees))
    slicks = []
    for front, depth in [(-16, 7), (-11, 7), (-6, 7), (-1, 7), (1, 6), (1, 4.6), (1, 3.6), (1, 3)]:
        across, along = (inland.real - front + depth) / depth, inland.imag * depth / 49
        slicks.append(np.where(inland.real > 0, np.nan, 1.0 * (np.hypot(across, along) < 1)))
    result = detect(stack(np.array(slicks)))
    assert result.outlines["object"].nunique() == 1 and result.outlines["clipped"].iloc[-1]
    assert (result.outlines["area"] < 1.1 * result.outlines.area).all()
    assert "translation" in told(result) and "growth" not in told(result)


def test_a_floe_under_cloud_does_not_disappear_once_its_scenes_are_lost(sample_data):
    tracked = stgeo.track(sample_data / "scenes", inside=">50")
    tracked.attrs = {}  # as a layer that has passed through another program
    events = stgeo.detect(tracked).events
    assert events.query("rule == 'lineage'")["type"].tolist() == ["disappearance"]

import multiprocessing
import sqlite3
import warnings
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely
from geopandas.testing import assert_geodataframe_equal
from hypothesis import example, given
from hypothesis import strategies as st

import stgeo
from stgeo.api.base import outcome_of
from stgeo.config.layers import LAYERS


@pytest.fixture(scope="module")
def bergs(sample_data):
    return gpd.read_file(sample_data / "icebergs.gpkg")


@pytest.fixture(scope="module")
def result(bergs):
    return stgeo.detect(bergs, keep="origin")


def assert_same(found, expected, layers=LAYERS):
    for name in layers:
        assert_geodataframe_equal(getattr(found, name), getattr(expected, name))


def test_the_sample_tells_the_story_that_was_simulated(result):
    story = result.events.groupby("object")["type"].agg(list).to_dict()
    drifts = ["translation", "rotation"]
    assert story == {
        "SIM-A": [*drifts, "split"],
        "SIM-A2": ["split", *drifts],
        "SIM-B": [*drifts, "immutability", "stop", "shrinkage", "retreat", "immutability", *drifts],
        "SIM-C": drifts,
        "SIM-D": ["immutability"],
    }


@pytest.mark.parametrize("name", LAYERS)
def test_layers_keep_the_contract(result, bergs, name):
    layer = getattr(result, name)
    assert layer.crs == bergs.crs
    assert len(layer)
    assert (layer["t_start"] < layer["t_end"]).all()
    assert max(map(len, layer.columns)) <= 10


def test_row_order_changes_nothing(result, bergs):
    shuffled = bergs.sample(frac=1, random_state=0)
    untouched = shuffled.copy()
    assert_same(stgeo.detect(shuffled, keep="origin"), result)
    assert_geodataframe_equal(shuffled, untouched)


def test_adding_an_object_changes_no_others_events(result, bergs):
    alone = stgeo.detect(bergs.query("name == 'SIM-B'"), id="name", keep="origin").events
    among = result.events.query("object == 'SIM-B'").reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.DataFrame(alone), pd.DataFrame(among))


def test_workers_and_executors_change_nothing(result, bergs, monkeypatch):
    monkeypatch.setattr("stgeo.core.chunks.CHUNK_VERTICES", 5000)
    one = stgeo.detect(bergs, workers=1)
    assert_same(stgeo.detect(bergs, workers=3), one)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_same(stgeo.detect(bergs, executor=pool), one)


def test_a_saved_result_opens_whole(result, tmp_path):
    result.write(tmp_path / "all.gpkg", layers="all")
    result.write(tmp_path / "plain.gpkg")
    for name in ("all.gpkg", "plain.gpkg"):
        loaded = stgeo.load(tmp_path / name)
        assert_same(loaded, result)
        assert repr(loaded) == repr(result)


def test_the_fits_are_saved_and_a_loaded_result_needs_no_registration(
    result, tmp_path, monkeypatch
):
    result.write(tmp_path / "out.gpkg")
    monkeypatch.delattr("stgeo.analysis.part.Stages")
    loaded, limits = stgeo.load(tmp_path / "out.gpkg"), {"rotation": 20}
    pd.testing.assert_frame_equal(
        outcome_of(loaded).analysis.fits.to_frame(), outcome_of(result).analysis.fits.to_frame()
    )
    assert_same(loaded.rethreshold(limits), result.rethreshold(limits), ["events"])
    with pytest.raises(ValueError, match="read-only"):
        outcome_of(loaded).analysis.fits.travel[0] = 0


def test_a_saved_event_stands_whatever_the_rules_would_make_of_it(result, tmp_path, monkeypatch):
    result.write(tmp_path / "out.gpkg")
    monkeypatch.setattr("stgeo.events.defaults.RESTING_STEPS", 1)
    loaded = stgeo.load(tmp_path / "out.gpkg")
    assert_same(loaded, result, ["events", "timeline"])
    assert not loaded.rethreshold().events["t_trigger"].equals(result.events["t_trigger"])


def test_options_of_any_type_are_saved(bergs, tmp_path):
    options = {
        "since": pd.Timestamp("2024-02-01"),
        "max_gap": timedelta(days=5),
        "measure_crs": pyproj.CRS(3031),
        "keep": ["origin"],
        "accuracy": np.float32(20),
        "time_unit": "hour",
    }
    first = stgeo.detect(bergs, **options)
    first.write(tmp_path / "out.gpkg")
    again = stgeo.detect(bergs, **stgeo.load(tmp_path / "out.gpkg").options.keywords())
    assert_same(again, first, ["steps", "events"])


def test_rethresholding_equals_a_new_run(result, bergs):
    limits = {"translation": {"directed": "150 km"}, "rotation": {"rate": 3}}
    assert_same(result.rethreshold(limits), stgeo.detect(bergs, keep="origin", thresholds=limits))
    assert "immutability" in set(result.events["type"])


def test_a_result_without_its_steps_is_refused_and_an_edited_one_measured(result, tmp_path):
    result.write(tmp_path / "events.gpkg", layers=["events"])
    with pytest.raises(stgeo.StgeoError, match="lacks the layer outlines and steps"):
        stgeo.load(tmp_path / "events.gpkg")
    result.write(tmp_path / "edited.gpkg")
    with sqlite3.connect(tmp_path / "edited.gpkg") as database:
        database.execute("DELETE FROM outlines WHERE fid = 3")
    assert len(stgeo.load(tmp_path / "edited.gpkg").steps) == len(result.steps) - 1


def test_progress_is_reported_and_can_cancel(bergs):
    seen = []
    stgeo.detect(bergs, progress=lambda fraction, stage: seen.append((stage, fraction)))
    assert {("Reading", 0), ("Registering", 1)} <= set(seen)
    with pytest.raises(stgeo.Cancelled):
        stgeo.detect(bergs, progress=lambda fraction, stage: stage != "Registering")


def test_a_misspelt_option_names_the_right_one(bergs):
    with pytest.raises(stgeo.StgeoError, match="Did you mean 'max_gap'"):
        stgeo.detect(bergs, maxgap=3)


def test_one_outline_gives_empty_layers_with_their_fields(result, bergs, tmp_path):
    single = stgeo.detect(bergs[:1], id="name", keep="origin")
    single.write(tmp_path / "one.gpkg", layers="all")
    for name in ("steps", "events", "timeline", "changes", "fronts"):
        layer = getattr(stgeo.load(tmp_path / "one.gpkg"), name)
        assert layer.empty
        assert list(layer) == list(getattr(result, name))
    assert "no object has two outlines" in repr(single)


coordinates = st.integers(-4, 4).map(float) | st.floats(-80, 80, width=32)
rings = st.lists(st.tuples(coordinates, coordinates), min_size=3, max_size=7).map(shapely.Polygon)
rows = st.tuples(st.sampled_from("ab"), st.integers(0, 4), rings)


@example(
    [("a", 0, shapely.box(0, 0, 9, 9)), ("a", 1, shapely.Polygon([(0, 0), (0, 1e-7), (49, 80)]))],
    "planar",
    {"id": "name"},
)
@given(
    st.lists(rows, min_size=1, max_size=7),
    st.sampled_from([4326, 32633, "planar"]),
    st.sampled_from([{"id": "name"}, {"track": True}, {"id": "name", "cumulative": True}]),
)
def test_any_outlines_give_a_result_or_a_refusal(rows, crs, options):
    frame = gpd.GeoDataFrame(rows, columns=["name", "frame", "geometry"])
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", category=RuntimeWarning, module="stgeo|numpy|pandas")
            found = stgeo.detect(frame, time="frame", crs=crs, **options)
            layers = [getattr(found, name) for name in LAYERS]
    except stgeo.StgeoError:
        return
    assert all((layer["t_start"] < layer["t_end"]).all() for layer in layers)
    assert len(found.steps) <= len(found.outlines) - found.summary().objects


def test_a_blank_id_takes_that_of_the_object_it_continues(result, bergs):
    blanked = bergs.assign(name=bergs["name"].mask(bergs.index.isin([0, 41])))
    assert_same(stgeo.detect(blanked, id="name", keep="origin"), result, ["events"])


def test_a_repeat_without_ids_is_no_new_object(bergs):
    early = bergs[bergs["date"] < "2024-01-20"].drop(columns="name")
    again = early[early["date"] == early["date"].max()]
    again = again.assign(date=again["date"] + pd.Timedelta("68ms"), geometry=again.translate(1e-4))
    assert stgeo.track(pd.concat([early, again], ignore_index=True))["object"].nunique() == 4


@pytest.mark.parametrize("bad", [{"progress": True}, {"executor": "dask"}, {"time_format": -1}])
def test_an_option_of_the_wrong_kind_is_refused(bergs, bad):
    with pytest.raises(stgeo.StgeoError, match=next(iter(bad))):
        stgeo.detect(bergs, **bad)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_kept_bytes_and_zoned_times_are_saved(bergs, tmp_path):
    seen = pd.Timestamp("2020-01-01 12:00", tz="Europe/Oslo")
    frame = bergs[:8].assign(seen=seen, blob=b"\xff")
    stgeo.detect(frame, time="date", keep=frame.columns[-2:]).write(tmp_path / "out.gpkg")
    assert stgeo.load(tmp_path / "out.gpkg").outlines[["seen", "blob"]].iloc[0].tolist() == [
        seen,
        "ff",
    ]


def test_steps_are_drawn_only_when_asked_for_and_end_on_their_tracks(bergs, tmp_path):
    result = stgeo.detect(bergs)
    result.write(tmp_path / "out.gpkg")
    assert "step_layer" not in vars(outcome_of(result).analysis)
    assert outcome_of(result).analysis.steps.geometry.isna().all()
    tracks = result.tracks.set_index("object").geometry[result.steps["object"]].to_numpy()
    for end in (0, 1):
        points = shapely.get_point(result.steps.geometry.to_numpy(), end)
        assert shapely.distance(points, tracks).max() < 1e-6


def test_every_field_of_the_steps_can_be_edited_by_itself(bergs):
    result = stgeo.detect(bergs)
    steps, before, fits = (
        result.steps,
        result.steps.copy(),
        outcome_of(result).analysis.fits.to_frame().copy(),
    )
    names = list(steps.select_dtypes("number"))
    for done, name in enumerate(names, 1):
        steps.loc[0, name] = -7
        assert steps[names[done:]].equals(before[names[done:]])
    assert outcome_of(result).analysis.fits.to_frame().equals(fits)

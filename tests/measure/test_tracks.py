import geopandas as gpd
import numpy as np
import pytest
import scipy.stats
import shapely

import stgeo
from stgeo.evaluation.shapes import moved


def tracks_of(rows, crs=None):
    outlines = gpd.GeoDataFrame(rows, columns=["name", "t", "geometry"], crs=crs)
    result = stgeo.detect(outlines, time="t", id="name", crs=None if crs else "planar")
    return result.tracks.set_index("object")


def test_a_track_sums_up_a_life(floes):
    poses = [(0, 0, 0, 1), (2, 300, 30, 1), (5, 300 + 400j, 10, 1.1)]
    track = tracks_of([("A", t, moved(floes[0], *pose)) for t, *pose in poses]).loc["A"]
    assert (track["t_start"], track["lifetime"], track["outlines"]) == (0, 5, 3)
    figures = track[["path", "net_turn", "area_min", "area_max"]].tolist()
    assert figures == pytest.approx([700, 10, np.pi * 100**2, np.pi * 110**2])
    corners = shapely.get_coordinates(track.geometry)
    assert corners == pytest.approx(np.array([[0, 0], [300, 0], [300, 400]]), abs=1e-6)


def test_an_object_seen_once_has_a_row(floes):
    rows = [("A", 0, floes[0]), ("A", 1, floes[0]), ("B", 1, moved(floes[1], 900))]
    track = tracks_of(rows).loc["B"]
    assert (track["lifetime"], track["path"], track["outlines"]) == (0, 0, 1)
    assert track["t_start"] < track["t_end"]
    assert track.geometry.bounds == pytest.approx((900, 0, 900, 0), abs=1e-6)


def test_a_travelling_circle_has_no_known_turn():
    track = tracks_of([("A", t, shapely.Point(300 * t, 0).buffer(100)) for t in range(3)]).loc["A"]
    assert track["path"] == pytest.approx(600)
    assert np.isnan(track["net_turn"])


def test_a_piece_names_its_parent_though_ids_hold_commas(floes, halves):
    rows = [("Ice, old", 0, floes[0]), ("Ice, old", 1, halves[0]), ("Ice, new", 1, halves[1])]
    assert tracks_of(rows)["parents"].dropna().to_dict() == {"Ice, new": "Ice, old"}


def test_a_line_across_the_antimeridian_does_not_go_round_the_world(floes):
    shapes = [moved(floes[0], east) for east in (-3000, -1000, 1000, 3000)]
    degrees = gpd.GeoSeries(shapes, crs="+proj=laea +lat_0=-70 +lon_0=180").to_crs(4326)
    rows = [("A", t, shape) for t, shape in enumerate(degrees)]
    assert tracks_of(rows, 4326).geometry["A"].length < 0.2


def test_a_track_is_a_row_for_a_paper(floes):
    poses = [(0, 0, 0, 1), (1, 300, 0, 1), (3, 300, 0, 0.9), (4, 300 + 400j, 0, 0.8)]
    track = tracks_of([("A", t, moved(floes[0], *pose)) for t, *pose in poses]).loc["A"]
    travel = track[["t_last", "net_dist", "mean_speed", "max_speed", "at_rest"]].tolist()
    assert travel == pytest.approx([4, 500, 175, 400, 2])
    assert track["net_bear"] == pytest.approx(np.degrees(np.arctan2(3, 4)))
    areas = np.pi * np.array([100, 100, 90, 80]) ** 2
    line = scipy.stats.linregress([0, 1, 3, 4], areas)
    assert track[["area_first", "area_last", "area_share"]].tolist() == pytest.approx(
        [areas[0], areas[3], -0.36]
    )
    assert track[["area_trend", "area_ci"]].tolist() == pytest.approx(
        [line.slope, 4.3027 * line.stderr], rel=1e-4
    )


def test_a_mislabelled_first_row_is_not_the_first_area(floes):
    rows = [("A", 0, moved(floes[1], 9000, 0, 5)), *[("A", t, floes[0]) for t in range(1, 6)]]
    track = tracks_of(rows).loc["A"]
    assert track[["area_first", "area_max"]].tolist() == pytest.approx([floes[0].area] * 2)
    assert track["area_share"] == 0


def test_a_body_that_falls_into_parts_shows_them(halves):
    frame = gpd.GeoDataFrame({"t": [0, 1]}, geometry=[halves[0], halves[0] | moved(halves[1], 900)])
    assert stgeo.detect(frame, time="t", crs="planar").outlines["parts"].tolist() == [1, 2]

import geopandas as gpd
import numpy as np
import pyproj
import pytest
import shapely

import stgeo
from stgeo.evaluation.shapes import moved, random_shape

GEOD = pyproj.Geod(ellps="WGS84")
BERG = random_shape(np.random.default_rng(0), 3000)


def on_earth(shapes, longitude, latitude, crs):
    plane = f"+proj=aeqd +lon_0={longitude} +lat_0={latitude} +datum=WGS84"
    frame = gpd.GeoDataFrame({"day": range(len(shapes))}, geometry=shapes, crs=plane)
    return frame.to_crs(crs)


@pytest.mark.parametrize(
    ("longitude", "latitude", "crs"),
    [
        *((-38, -54, crs) for crs in (4326, 3857, 3031, 6933, 32724)),
        *((179.99, -70, crs) for crs in (4326, 3857, 3031, 6933)),
        *((20, latitude, crs) for latitude in (-89.9, -89.99) for crs in (4326, 3031, 6933)),
        (-160, 89.99, 4326),
        (-74, 40.7, 2263),  # US survey feet
        (-3, 54, 27700),
        (18.3, 60, 32633),  # grid north is 2.9 degrees off true north
        (2.3, 48.8, 4807),  # grads from Paris
    ],
)
def test_one_true_motion_reads_alike_in_every_crs(longitude, latitude, crs):
    frame = on_earth([BERG, moved(BERG, 3000 + 4000j, 30)], longitude, latitude, crs)
    result = stgeo.detect(frame, time="day")
    step = result.steps.iloc[0]
    assert step["distance"] == pytest.approx(5000, rel=0.002)
    assert step["rotation"] == pytest.approx(30, abs=0.1)
    assert step["bearing"] == pytest.approx(np.degrees(np.arctan2(3, 4)), abs=0.1)
    assert step["scale"] == pytest.approx(1, abs=1e-3)
    assert result.outlines["area"].tolist() == pytest.approx([BERG.area] * 2, rel=0.002)
    assert result.outlines["perimeter"].tolist() == pytest.approx([BERG.length] * 2, rel=0.002)
    assert step["gained"] < 1e-3 * BERG.area
    assert result.steps.crs == result.events.crs == frame.crs


def test_a_shape_cut_at_the_antimeridian_is_one_shape():
    frame = on_earth([BERG, moved(BERG, 900j, 30)], 180, -70, 4326)
    whole = shapely.transform(frame.geometry.to_numpy(), lambda xy: np.c_[xy[:, 0] % 360, xy[:, 1]])
    west = shapely.transform(whole & shapely.box(180, -90, 360, 90), lambda xy: xy - [360, 0])
    frame.geometry = west | (whole & shapely.box(0, -90, 180, 90))
    result = stgeo.detect(frame, time="day")
    assert result.steps[["dy", "rotation", "fit"]].iloc[0].tolist() == pytest.approx(
        [900, 30, 1], abs=0.01
    )
    assert result.outlines["perimeter"][0] == pytest.approx(BERG.length, rel=1e-4)
    assert result.steps.geometry[0].length < 1


def test_a_body_carried_along_a_great_circle_neither_spins_nor_turns():
    frames, place, heading = [], (10.0, 70.0), 60.0
    for _ in range(4):
        frames.append(on_earth([moved(BERG, 0, -heading)], *place, 4326).geometry[0])
        *place, back = GEOD.fwd(*place, heading, 900_000)
        heading = back + 180
    steps = stgeo.detect(gpd.GeoDataFrame({"day": range(4)}, geometry=frames, crs=4326)).steps
    assert steps["distance"].tolist() == pytest.approx([900_000] * 3, rel=1e-4)
    assert steps["rotation"].abs().max() < 0.02
    assert steps["turn"].abs().max() < 0.02
    assert steps["bearing"].diff().abs().max() > 10


def test_a_vast_outline_has_its_geodesic_area():
    frame = on_earth([random_shape(np.random.default_rng(1), 1.5e6)], 40, 35, 4326)
    area = abs(GEOD.geometry_area_perimeter(frame.geometry[0])[0])
    assert stgeo.detect(frame, time="day").outlines["area"][0] == pytest.approx(area, rel=2e-4)


def test_measure_crs_measures_in_that_plane():
    frame = on_earth([BERG, moved(BERG, 5000)], 0, 60, 4326)
    steps = stgeo.detect(frame, time="day", measure_crs=3857).steps
    assert steps["distance"][0] == pytest.approx(10_000, rel=0.005)
    with pytest.raises(stgeo.StgeoError, match="projected"):
        stgeo.detect(frame, time="day", measure_crs=4326)

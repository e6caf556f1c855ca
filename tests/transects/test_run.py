"""Lines and guides as they come."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely

import stgeo


def rates_of(source, **options):
    return stgeo.rates(source, **{"outward": "east"} | options).transects["lrr"]


@pytest.mark.parametrize("crs", [4326, 3857, 3413, "+proj=utm +zone=25 +datum=WGS84 +units=us-ft"])
def test_rates_are_ground_metres_in_any_crs(beach, crs):
    np.testing.assert_allclose(rates_of(beach.to_crs(crs)), -2, rtol=1e-3)


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_coast_may_cross_the_antimeridian(is_cut):
    lines = []
    for year in range(3):
        south = pyproj.Geod(ellps="WGS84").fwd(180, -17, 180, 5 * year)[1]
        halves = [
            [(x, south) for x in np.linspace(*ends, 9)] for ends in ((179.98, 180), (-180, -179.98))
        ]
        lines.append(
            shapely.MultiLineString(halves)
            if is_cut
            else shapely.LineString(halves[0] + halves[1][1:])
        )
    frame = gpd.GeoDataFrame({"year": [2000, 2001, 2002]}, geometry=lines, crs=4326)
    rates = stgeo.rates(frame, outward="south")
    np.testing.assert_allclose(rates.transects["lrr"], 5, rtol=1e-4)
    (event,) = rates.rethreshold({"front": 5}).events.itertuples()
    assert event.length == pytest.approx(4260, rel=0.02)
    assert max(event.geometry.length, *shapely.length(rates.lines.geometry.array)) < 0.05


def test_a_file_a_date_with_heights_and_a_baseline_among_them(beach, layer, tmp_path):
    for row in beach.itertuples():
        raised = gpd.GeoSeries([shapely.force_3d(row.geometry, 2)], crs=beach.crs)
        raised.to_file(tmp_path / f"shore_{row.date:%Y%m%d}.shp")
    layer([(90, 0), (90, 2000)]).to_file(tmp_path / "baseline.shp")
    layer(shapely.box(-90, 0, 90, 2000)).to_file(tmp_path / "study_area.shp")
    np.testing.assert_allclose(rates_of(tmp_path, baseline=tmp_path / "baseline.shp"), -2)


def test_the_year_beside_a_date_is_no_second_time(beach):
    lines = beach.assign(date=beach["date"] + pd.Timedelta(days=200), year=beach["date"].dt.year)
    assert stgeo.rates(lines, outward="east").choices["time"].startswith("date")


def test_planar_input_with_numbered_times(beach):
    lines = beach.drop(columns="date").assign(frame=range(6))
    rates = stgeo.rates(lines, crs="planar", outward="east", time="frame", time_format="number")
    np.testing.assert_allclose(rates.transects["lrr"], -2)
    assert rates.events[["t_start", "t_end", "unit"]].to_numpy().tolist() == [[0, 5, "units"]]


def test_the_callers_frames_are_left_alone(beach, layer):
    across = layer([(50, 500), (-50, 500)])
    before = beach.copy(), across.copy()
    stgeo.rates(beach, transects=across, outward="start")
    assert beach.equals(before[0])
    assert across.equals(before[1])


def test_transects_keep_their_ids(beach, layer):
    across = layer(*([(50, y), (-50, y)] for y in (900, 300)), TransectId=[71, 40])
    rates = stgeo.rates(beach, transects=across.to_crs(4326), outward="start")
    assert (
        rates.transects["transect"].tolist()
        == rates.positions["transect"].unique().tolist()
        == [71, 40]
    )


def test_a_layer_of_a_geopackage_is_named_as_in_qgis(beach, layer, tmp_path):
    for name, y in (("a", 100), ("b", 5000)):
        layer([(50, y), (-50, y)]).to_file(tmp_path / "both.gpkg", layer=name)
    with pytest.raises(stgeo.StgeoError, match=r"both.gpkg\|layername=a"):
        rates_of(beach, transects=tmp_path / "both.gpkg")
    assert rates_of(beach, transects=f"{tmp_path / 'both.gpkg'}|layername=a")[0] == pytest.approx(
        -2
    )
    with pytest.raises(stgeo.StgeoError, match="No line crosses"):
        rates_of(beach, transects=f"{tmp_path / 'both.gpkg'}|layername=b")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"transects": shapely.box(0, 0, 1, 1)}, "takes lines"),
        ({"box": shapely.LineString([(0, 0), (1, 1)])}, "takes polygons"),
        ({"transects": shapely.MultiLineString([[(0, 0), (1, 0)], [(0, 5), (1, 5)]])}, "one piece"),
        ({"transects": "nowhere.shp"}, "no such file"),
        ({"transects": 7}, "a path or a GeoDataFrame"),
        ({"transects": "a.shp", "box": "b.shp"}, "one of transects and box"),
        ({"transects": "a.shp", "spacing": 5}, "spacing is for casting"),
        ({"width": "3 km"}, "centreline"),
        ({"confidence": 0.05}, "a share such as"),
        ({"method": "cpd"}, "rates does not use method"),
        ({"until": "2000-06-01"}, "a rate needs two"),
    ],
)
def test_what_cannot_work_is_refused(beach, options, cause):
    with pytest.raises(stgeo.StgeoError, match=cause):
        rates_of(beach, **options)


def test_detect_points_open_lines_to_rates(beach):
    with pytest.raises(stgeo.StgeoError, match="use rates"):
        stgeo.detect(beach)


def test_a_run_can_be_cancelled(beach):
    with pytest.raises(stgeo.Cancelled):
        rates_of(beach, progress=lambda _, stage: stage != "Crossing")

import geopandas as gpd
import numpy as np
import pyproj
import pytest
import shapely

import stgeo


@pytest.mark.parametrize(
    ("longitude", "crs", "turn"), [(-68, 3413, 23), (180, 3995, 180), (9, 4326, 0)]
)
def test_a_map_has_true_meridians_and_an_arrow_to_north(longitude, crs, turn):
    local = f"+proj=aeqd +lon_0={longitude} +lat_0=76.5"
    discs = [shapely.Point(0, 0).buffer(radius) for radius in (2000, 3000)]
    frame = gpd.GeoDataFrame({"date": ["2020-01-01", "2020-02-01"]}, geometry=discs, crs=local)
    ax = stgeo.detect(frame.to_crs(crs)).plot()
    ax.figure.draw_without_rendering()
    graticule, [arrow] = (each.parts() for each in ax.artists[1:3])
    assert ax.artists[2].zorder > max(each.zorder for each in ax.collections)
    assert abs(np.degrees(np.arctan2(*arrow.xyann))) == pytest.approx(turn, abs=1)
    if crs == 4326:  # its axes are the graticule
        assert ax.xaxis.get_gridlines()[0].get_visible()
        return
    lines, *labels = graticule
    to_degrees = pyproj.Transformer.from_crs(crs, 4326).transform
    levels = []
    for line in lines.get_segments():
        latitudes, longitudes = to_degrees(*line.T)
        steady = min(latitudes, np.abs(longitudes), key=np.ptp)
        assert np.ptp(steady) < 1e-4
        levels.append(round(steady[0], 3))
    assert len(labels) >= 3
    assert {float(each.get_text().split("°")[0]) for each in labels} <= set(levels)

import geopandas as gpd
import numpy as np
import pytest
import shapely
from matplotlib.collections import LineCollection, QuadMesh

import stgeo


@pytest.fixture(scope="module")
def coast(sample_data):
    return gpd.read_file(sample_data / "coast.gpkg")


@pytest.fixture(scope="module")
def rates(coast):
    return stgeo.rates(coast, outward="east")


def test_the_map_is_red_where_the_shore_retreats_and_blue_where_it_advances(rates):
    _, drawn = (each for each in rates.plot().collections if isinstance(each, LineCollection))
    middles = shapely.centroid(shapely.linestrings(drawn.get_segments()))
    trend = rates.transects["trend"].to_numpy()[
        shapely.STRtree(rates.transects.geometry.array).nearest(middles)
    ]
    blueness = drawn.get_colors()[:, 2] - drawn.get_colors()[:, 0]
    assert blueness[trend == "retreat"].max() < 0 < blueness[trend == "advance"].min()
    assert np.abs(blueness[trend == "stable"]).max() < 0.01


def test_the_charts_show_the_tables(rates):
    np.testing.assert_allclose(rates.plot.along().lines[0].get_ydata(), rates.transects["lrr"])
    np.testing.assert_allclose(
        rates.plot.series(60).lines[1].get_ydata(), rates.series(60)["position"]
    )
    (mesh,) = (each for each in rates.plot.positions().collections if isinstance(each, QuadMesh))
    last = mesh.get_array().reshape(-1, len(rates.transects) + 2)[-1, 1:-1]
    np.testing.assert_allclose(last, rates.transects["nsm"])


def test_an_unknown_transect_or_object_is_refused(rates):
    with pytest.raises(stgeo.StgeoError, match="no transect 0"):
        rates.plot.series(0)
    with pytest.raises(stgeo.StgeoError, match="no transects"):
        rates.plot.map("x")

import geopandas as gpd
import numpy as np
import pytest
import shapely

from stgeo import StgeoError
from stgeo.options import ReadOptions
from stgeo.training.layers import read_shapes


def test_shapes_need_no_time_and_come_in_their_ground_proportions():
    square_at_60_north = shapely.box(10, 59.995, 10.02, 60.005)
    layer = gpd.GeoDataFrame(geometry=[square_at_60_north, None], crs=4326)
    (shape,), _ = read_shapes(layer, ReadOptions())
    np.testing.assert_allclose(np.ptp(shapely.get_coordinates(shape), axis=0), 1115, rtol=0.01)


def test_a_layer_without_outlines_is_refused():
    layer = gpd.GeoDataFrame(geometry=[shapely.Point(0, 0)], crs=3413)
    with pytest.raises(StgeoError, match="no outline"):
        read_shapes(layer, ReadOptions())

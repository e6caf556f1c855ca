import geopandas as gpd
import pytest
import shapely
from matplotlib.figure import Figure
from shapely import affinity

import stgeo


def test_the_fit_of_a_copy_that_swelled_off_centre_lies_on_it():
    wedge = shapely.Polygon([(0, 0), (900, 0), (200, 500)])
    shapes = [wedge, affinity.scale(wedge, 2, 2, origin=(100, 50))]
    result = stgeo.detect(gpd.GeoDataFrame({"frame": [0, 1]}, geometry=shapes), crs="planar")
    ax = result.plot.step(0, ax=Figure().add_subplot())
    drawn = {each.get_label(): each.get_paths() for each in ax.collections}
    after, fitted = (drawn[name][0].get_extents().bounds for name in ("after", "before, fitted"))
    assert fitted == pytest.approx(after, abs=0.01)

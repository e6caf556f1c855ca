import geopandas as gpd
import matplotlib
import pandas as pd
import pytest
from matplotlib import pyplot
from shapely import Polygon, affinity

import stgeo

matplotlib.use("agg")

FLOE = Polygon([(0, 0), (900, -100), (1200, 400), (600, 500), (200, 900)])


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="session")
def icebergs(sample_data):
    return stgeo.detect(sample_data / "icebergs.gpkg")


@pytest.fixture(scope="session")
def wildfire(sample_data):
    return stgeo.detect(sample_data / "wildfire.shp")


@pytest.fixture(scope="session")
def drifters():
    """Floes in UTM that each go 3 km east, 3 km north and 20 degrees clockwise a day."""

    def make(names, days=4, speed=3000):
        rows = [
            {
                "name": name,
                "date": pd.Timestamp("2021-03-03") + pd.Timedelta(days=day),
                "geometry": affinity.translate(
                    affinity.rotate(FLOE, -day * speed / 150, "centroid"),
                    495_000 + day * speed,
                    7_000_000 + day * speed + row * 2000,
                ),
            }
            for row, name in enumerate(names)
            for day in range(days)
        ]
        return gpd.GeoDataFrame(rows, crs=32622)

    return make

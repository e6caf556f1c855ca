import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

from stgeo.evaluation.shapes import random_shape


@pytest.fixture
def rng():
    return np.random.default_rng(11)


@pytest.fixture
def berg(rng):
    """A simulated shape with a radius of 1,000."""
    return random_shape(rng, 1000)


@pytest.fixture
def daily():
    """Makes one object's planar outlines, a day apart."""

    def frame(shapes, **fields):
        dates = pd.date_range("2020-01-01", periods=len(shapes))
        return gpd.GeoDataFrame({"date": dates, **fields}, geometry=list(shapes))

    return frame

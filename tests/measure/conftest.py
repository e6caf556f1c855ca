from dataclasses import fields

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import stgeo
from stgeo.evaluation.shapes import random_shape
from stgeo.measure.fits import Fits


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


@pytest.fixture
def detect(daily):
    return lambda shapes, **options: stgeo.detect(daily(shapes), crs="planar", **options)


@pytest.fixture
def fits():
    """Makes the fits of steps of a body with a radius of 1,000, drawn to within 5, at rest.

    `grown` is the factor on its area, and `turnover` the share of its change on the lesser side.
    """

    def make(grown=1.0, turnover=1.0, **given):
        area = np.pi * 1000**2
        gained = np.abs(np.asarray(grown) - 1) * area
        lesser = np.where(
            gained > 0, gained * turnover / np.maximum(2 - 2 * turnover, 1e-9), 0.01 * area
        )
        values = dict.fromkeys([field.name for field in fields(Fits)], 0.0) | {
            **dict.fromkeys(("sigma", "noise", "rmse", "churn"), 5.0),
            **dict.fromkeys(("se_dx", "se_dy"), 0.7),
            **{"se_rot": 0.1, "se_scale": 0.001, "se_area": 0.001 * area, "stretches": 60.0},
            **{"body_odds": 100.0, "stay_odds": 100.0, "rival_rot": 180.0, "scale": 1.0},
            **{"travel": 0j, "shift": given.get("travel", 0j), "transport": 1 + 0j},
            "area_from": area,
            "area": grown * area,
            "shared": np.minimum(grown, 1) * area - lesser,
        }
        values |= given
        arrays = np.broadcast_arrays(*map(np.atleast_1d, values.values()))
        return Fits(**{name: each.copy() for name, each in zip(values, arrays, strict=True)})

    return make

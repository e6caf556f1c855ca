import numpy as np
import shapely
from pyproj import CRS

from stgeo.geometry.antimeridian import Cylinder


def test_a_ring_round_the_pole_is_closed_near_the_map():
    longitude = np.arange(170.0, 530, 10)
    ring = shapely.Polygon(zip((longitude + 180) % 360 - 180, longitude / 50 + 70, strict=True))
    west, _, east, _ = Cylinder.of(CRS(4326)).unwrapped(ring).bounds
    assert east - west == 360 and east <= 540

import geopandas as gpd
import pytest
import shapely

from stgeo.io.read.outlines import read_outlines
from stgeo.options import ReadOptions


@pytest.fixture(scope="session")
def layer():
    """Makes a layer with these fields: squares of 100 m in a row."""

    def make(geometry=None, crs=32633, **fields):
        count = len(geometry) if geometry is not None else max(map(len, fields.values()), default=3)
        if geometry is None:
            geometry = [
                shapely.box(5e5 + 200 * i, 6e6, 5e5 + 200 * i + 100, 6e6 + 100)
                for i in range(count)
            ]
        return gpd.GeoDataFrame(fields, geometry=list(geometry), crs=crs)

    return make


@pytest.fixture(scope="session")
def read():
    def run(source, track=None, accuracy_field=None, **options):
        return read_outlines(
            source, ReadOptions(**options), track=track, accuracy_field=accuracy_field
        )

    return run


@pytest.fixture(scope="session")
def noted():
    """The features of a reading's notices of one kind."""
    return lambda reading, kind: [f for n in reading.notices if n.kind == kind for f in n.features]


@pytest.fixture(scope="session")
def days():
    """The times of a reading, as dates."""
    return lambda reading: [time.isoformat()[:10] for time in reading.outlines["time"]]

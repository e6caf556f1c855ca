import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import pytest
from geopandas.testing import assert_geodataframe_equal

import stgeo
from stgeo.config.layers import LAYERS


@pytest.fixture(scope="session")
def bergs(sample_data):
    """Eight dates of the simulated bergs, over which one calves and one splits."""
    rows = gpd.read_file(sample_data / "icebergs.gpkg")
    return rows[rows["date"].rank(method="dense").between(14, 21) & (rows["name"] != "SIM-C")]


@pytest.fixture(scope="session")
def whole(bergs):
    return stgeo.detect(bergs, keep="origin")


@pytest.fixture(scope="session")
def fire(sample_data):
    return gpd.read_file(sample_data / "wildfire.shp")


@pytest.fixture(scope="session")
def assert_same():
    def check(found, expected, layers=LAYERS):
        for name in layers:
            frames = (getattr(each, name) for each in (found, expected))
            assert_geodataframe_equal(
                *(frame.drop(columns="source", errors="ignore") for frame in frames),
                check_less_precise=True,
            )

    return check


class SavedFile:
    """A result's GeoPackage, which a test edits as a user would in QGIS."""

    def __init__(self, path):
        self.path, self.layers_read = path, {}

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.path, isolation_level=None)) as database:
            for name in ("IsEmpty", "MinX", "MaxX", "MinY", "MaxY"):
                database.create_function(f"ST_{name}", 1, lambda _: 0)
            return database.execute(statement, values).fetchall()

    def blob(self, layer, shape):
        """A shape as the layer stores it, with no envelope."""
        [(srs,)] = self.sql("SELECT srs_id FROM gpkg_contents WHERE table_name = ?", layer)
        return b"GP\0\1" + srs.to_bytes(4, "little", signed=True) + shape.wkb

    def reshape(self, layer, feature, shape):
        self.sql(f"UPDATE {layer} SET geom = ? WHERE fid = ?", self.blob(layer, shape), feature)

    def layer(self, name):
        """GDAL is slow to open a file, so it is asked again only once the bytes have changed."""
        if (key := (name, hash(self.path.read_bytes()))) not in self.layers_read:
            options = {"layer": name, "fid_as_index": True, "engine": "pyogrio"}
            self.layers_read[key] = gpd.read_file(self.path, **options)
        return self.layers_read[key].copy()

    def orphans(self):
        if not self.sql("SELECT 1 FROM sqlite_master WHERE name = 'stgeo_orphans'"):
            return []
        return self.sql("SELECT layer, feature, field, value, place FROM stgeo_orphans")


@pytest.fixture
def save(tmp_path):
    """Writes a result, or copies a released one of that name, and gives its `SavedFile`."""

    def saved(result):
        if isinstance(result, str):
            released = Path(__file__).parents[1] / "released" / result
            return SavedFile(Path(shutil.copy(released, tmp_path)))
        return SavedFile(result.write(tmp_path / "result.gpkg")[0])

    return saved

import sqlite3
from contextlib import closing

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from stgeo.io.write import drivers

TIMES = ["1500-03-01T01:02:03", "1969-12-31T23:59:59", "2024-05-06T07:08:09.068", "2024-06-01"]


@pytest.fixture(params=["arrow if there is one", "rows"])
def either_way(request, monkeypatch):
    if request.param == "rows":
        monkeypatch.setattr(drivers, "has_arrow", lambda: False)


@pytest.fixture
def make_layers():
    """Three rows in each of the seven layers."""

    def make(crs="EPSG:3413", times=TIMES, objects=("B9", "007", "Sermeq Kujalleq é")):
        if isinstance(times[0], str):
            times = pd.Series(np.array(times, "datetime64[ms]")).dt.tz_localize("UTC")
        times = pd.Series(times)
        start, end = times[:3], times[1:].reset_index(drop=True)
        boxes = shapely.box([0, 2, 4], 0, [1, 3, 5], 1)
        areas = [boxes[0], shapely.MultiPolygon(list(boxes[1:])), boxes[2]]
        lines = shapely.linestrings([[(0, 0), (n, 1)] for n in range(3)])

        def layer(shapes, **fields):
            columns = {"object": list(objects), "t_start": start, "t_end": end, **fields}
            return gpd.GeoDataFrame(columns, geometry=list(shapes), crs=crs)

        return {
            "outlines": layer(areas, time=start, area=[1.5, 2.25e13, 1e-3]),
            "steps": layer(
                lines, motion=["moved", "in_place", "uncertain"], rotation=[-3.5, np.nan, 0.0]
            ),
            "events": layer(
                areas,
                type=["growth", "split", "rotation"],
                t_trigger=end.where(end != end[1]),
                parents=[None, "B9", None],
            ),
            "timeline": layer(boxes, types=["growth,rotation", "", "split"]),
            "tracks": layer(lines, outlines=[2, 3, 4]),
            "changes": layer(boxes, change=["gained", "lost", "gained"], spot=[False, False, True]),
            "fronts": layer(lines, change=["advance", "retreat", "advance"], spot=False),
        }

    return make


@pytest.fixture
def layers(make_layers):
    return make_layers()


@pytest.fixture
def sql():
    def run(path, statement, *given):
        with closing(sqlite3.connect(path)) as database, database:
            return database.execute(statement, given).fetchall()

    return run


@pytest.fixture
def users_package(tmp_path, sql):
    """A GeoPackage with a user's layer, in a CRS that has no code, and their style for it."""
    path = tmp_path / "mine.gpkg"
    crs = "+proj=laea +lat_0=12 +lon_0=34 +datum=WGS84"
    survey = gpd.GeoDataFrame({"name": ["a"]}, geometry=[shapely.box(0, 0, 9, 9)], crs=crs)
    survey.to_file(path, layer="survey", engine="pyogrio")
    sql(
        path,
        "CREATE TABLE layer_styles (id INTEGER PRIMARY KEY, f_table_catalog, f_table_schema,"
        " f_table_name, f_geometry_column, styleName, styleQML, useAsDefault)",
    )
    sql(path, "INSERT INTO layer_styles VALUES (1, '', '', 'survey', 'geom', 'my', '<qgis/>', 1)")
    return path


@pytest.fixture
def snapshot():
    return lambda folder: {f.name: f.read_bytes() for f in folder.iterdir() if f.is_file()}

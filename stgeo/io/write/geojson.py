"""GeoJSON as RFC 7946 has it, or where the ground is not the Earth's, with its CRS named."""

import json
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import geopandas as gpd
import numpy as np
import pyogrio
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError
from shapely.affinity import translate

from .gdal_options import gdal_option

# GDAL turns the shapes into degrees, winds their rings and cuts them at the antimeridian. Nine
# decimals are a tenth of a millimetre, so that tracked outlines measure as they did.
RFC_7946 = {"RFC7946": "YES", "COORDINATE_PRECISION": "9"}

# A file that names no CRS is in degrees. This is GDAL's own name for an unknown plane.
NO_CRS = 'LOCAL_CS["Undefined Cartesian SRS",UNIT["metre",1]]'


def is_on_earth(crs: CRS | None) -> bool:
    """
    >>> is_on_earth(CRS("EPSG:3413")), is_on_earth(CRS("IAU_2015:49900")), is_on_earth(None)
    (True, False, False)
    """
    try:
        return crs is not None and bool(Transformer.from_crs(crs, 4326))
    except ProjError:
        return False


def within_a_lap(layer: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """GDAL drops what lies beyond 360 degrees, such as a track that circles the pole."""
    if not layer.crs.is_geographic:
        return layer
    shapes = np.array(layer.geometry.values)
    west, _, east, _ = shapely.bounds(shapes).T
    for row in np.flatnonzero((west < -360) | (east > 360)):
        first, last = (round(edge / 360) for edge in (west[row], east[row]))
        moved = [translate(shapes[row], -360 * lap) for lap in range(first, last + 1)]
        parts = shapely.get_parts(shapely.clip_by_rect(moved, -180, -91, 180, 91))
        is_area = shapely.get_dimensions(shapes[row]) == 2
        collect = shapely.multipolygons if is_area else shapely.multilinestrings
        shapes[row] = collect(parts) if first < last else moved[0]
    return layer.set_geometry(gpd.array.from_shapely(shapes, crs=layer.crs))


def east_first() -> AbstractContextManager[None]:
    """Old versions of pyogrio let GDAL take x for the latitude when it reprojects."""
    if tuple(map(int, pyogrio.__version__.split(".")[:2])) >= (0, 10):
        return nullcontext()
    return gdal_option("OSR_DEFAULT_AXIS_MAPPING_STRATEGY", "TRADITIONAL_GIS_ORDER")


def name_crs(path: Path, crs: CRS | None) -> None:
    """Give a file that has none the `crs` member of 2008, which GDAL writes only for a code."""
    member = {"type": "name", "properties": {"name": NO_CRS if crs is None else crs.to_wkt()}}
    head, kind, rest = path.read_bytes().partition(b'"FeatureCollection",')
    with path.open("wb") as file:
        file.writelines([head, kind, f'\n"crs": {json.dumps(member)},'.encode(), rest])

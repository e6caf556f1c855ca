"""Where the cells of a NetCDF or xarray variable lie: its axes, and its grid mapping."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyproj
from pyproj.exceptions import CRSError

from ...errors import StgeoError
from .curved_grids import interpolated, on_a_map
from .raster import Grid, affine_grid
from .variables import Dataset, Variable

# What marks an axis: its attributes `axis` and `standard_name`, its units, or its name.
_AXES = {
    "x": r"x|x?lon(g|gitude)?|(nav|grid)_lon\w*|easting|projection_x_\w+|degrees?_?e(ast)?",
    "y": r"y|x?lat(itude)?|(nav|grid)_lat\w*|northing|projection_y_\w+|degrees?_?n(orth)?",
}
DEGREES = r"x?(lon|long|longitude|lat|latitude)|nav_\w+|degrees?_?(e|east|n|north)"
# In cells: an axis that is this close to even is meant to be, and only lacks precision.
_EVEN = 0.02
# In cells: rounding to a few decimals can explain this much unevenness, and no more.
_ROUNDED = 0.25
# How NetCDF files spell units, and how PROJ's list does.
_SPELLINGS = {"meter": "metre", "feet": "foot", "_": " ", "^[uµμ]rad$": "microradian", "s$": ""}


class Axes(NamedTuple):
    grid: Grid
    metres: float | None = None  # in one unit of the grid's x and y, where the axes say


def plane_of(data: Variable, dataset: Dataset) -> tuple[str, str]:
    """The dimensions of the rows and the columns.

    They are those marked y and x, else those of the longitudes and latitudes, else the last two.
    """
    y, x = ([d for d in data.dimensions if dataset.is_marked(d, _AXES[axis])] for axis in "yx")
    if y and x:
        return y[0], x[0]
    spanned = mesh[0].dimensions[-2:] if (mesh := _mesh_of(data, dataset)) else data.dimensions
    return spanned[-2], spanned[-1]


def placement(data: Variable, dataset: Dataset, rows: str, columns: str) -> tuple[Axes, str | None]:
    """The grid of a variable, and the CRS that it is in."""
    across, down = _named_axis(columns, "x", dataset), _named_axis(rows, "y", dataset)
    variables, mapping = dataset.variables, _grid_mapping(data, dataset, across)
    has_axes = across in variables and down in variables
    in_degrees = has_axes and dataset.is_marked(across, DEGREES)
    # A mapping that only gives the datum of longitudes says nothing of axes that are not those.
    is_mapped = mapping and mapping.get("grid_mapping_name") != "latitude_longitude"
    if not (has_axes and (is_mapped or in_degrees)) and (mesh := _mesh_of(data, dataset)):
        return _by_mesh(mesh, rows, columns)
    if not has_axes:
        return Axes(affine_grid(None)), None
    x, y = (_coordinates(name, variables[name]) for name in (across, down))
    x, y = _centred(x, y, data.attributes.get("transform"))
    metres = _metres_in(variables[across].text("units"), mapping)
    axes = Axes(_between(_axis(across, x), _axis(down, y)), metres)
    if not mapping:
        return axes, "EPSG:4326" if in_degrees else None
    mapping |= _false_origin(mapping, x.mean(), y.mean(), metres or 1)
    return axes, _crs_of(json.dumps(mapping, default=lambda value: np.asarray(value).tolist()))


def _named_axis(dimension: str, axis: str, dataset: Dataset) -> str:
    """The variable with a dimension's coordinates: its namesake, or such as `lat(latitude)`."""
    along = (name for name, each in dataset.variables.items() if each.dimensions == (dimension,))
    marked = (name for name in along if dataset.is_marked(name, _AXES[axis]))
    return dimension if dimension in dataset.variables else next(marked, dimension)


def _grid_mapping(data: Variable, dataset: Dataset, columns: str) -> dict[str, Any]:
    """The attributes that describe the CRS, in the form that `pyproj.CRS.from_cf` takes."""
    stated = data.text("grid_mapping")
    # The long form lists several, each with its coordinates: "osgb: x y wgs84: lat lon".
    listed = re.findall(r"(\w+):((?:\s*\w+\b(?!:))*)", stated)
    names = [name for name, axes in listed if columns in axes.split()] + [stated.partition(":")[0]]
    for name in filter(dataset.variables.__contains__, (*names, "spatial_ref", "crs")):
        attributes = dataset.variables[name].attributes
        if attributes.keys() & {"grid_mapping_name", "crs_wkt", "spatial_ref"}:
            return {key: value for key, value in attributes.items() if key != "dtype"}
    text = data.text("crs") or data.text("gdal_projection")
    text = text or dataset.attributes.get("gdal_projection", "")
    return {"crs_wkt": text} if text else {}


def _false_origin(mapping: dict[str, Any], x: float, y: float, metres: float) -> dict[str, float]:
    """The false easting and northing in metres, which is how pyproj reads them.

    CF gives them in the unit of the axes, yet many files give metres beside axes in km. The
    reading that puts the grid's middle, at (x, y), nearer to the projection's origin is taken.
    """
    names = [name for name in ("false_easting", "false_northing") if name in mapping]
    middle = metres * np.array([x if name == "false_easting" else y for name in names])
    stated = np.array([float(mapping[name]) for name in names])
    origin = min(stated * metres, stated, key=lambda each: float(np.linalg.norm(middle - each)))
    return dict(zip(names, origin, strict=True))


@lru_cache(maxsize=16)
def _crs_of(mapping: str) -> str:
    """The WKT of a grid mapping in JSON. It is cached, since each file of a series has the same."""
    stated = json.loads(mapping)
    if not any("meridian_name" in key or "datum" in key for key in stated):
        # Without this, PROJ searches for Greenwich by name, which is slow.
        stated.setdefault("longitude_of_prime_meridian", 0)
    try:
        return pyproj.CRS.from_cf(stated).to_wkt()
    except (CRSError, KeyError) as fault:
        raise StgeoError(f"its grid mapping is not understood ({fault})") from fault


def _metres_in(units: str, mapping: dict[str, Any]) -> float | None:
    """The metres in one of an axis's units, such as "km" or "100 km"; None if it is no length.

    A geostationary satellite's axes are angles of scan, which PROJ takes times its height.
    """
    if not (parts := re.fullmatch(r"(\d+(?:\.\d+)? +)?(.+)", units.lower())):
        return None
    name = parts[2]
    for spelt, listed in _SPELLINGS.items():
        name = re.sub(spelt, listed, name)
    if (unit := _units().get(name)) is None:
        return None
    size = float(parts[1] or 1) * unit.conv_factor
    if unit.category == "linear":
        return size
    height = mapping.get("perspective_point_height")
    if not height and (found := re.search(r"\+h=([\d.]+)", str(mapping.get("crs_wkt")))):
        height = found[1]
    return size * float(height) if height else None


@lru_cache(maxsize=1)
def _units() -> dict[str, Any]:
    """PROJ's lengths and angles, by their long and short names."""
    units = pyproj.database.get_units_map().values()
    wanted = [unit for unit in units if unit.category in ("linear", "angular")]
    return {
        str(name).lower(): unit for unit in wanted for name in (unit.name, unit.proj_short_name)
    }


def _coordinates(name: str, variable: Variable) -> np.ndarray:
    values, hidden = variable.cells()
    if hidden.any():
        raise StgeoError(f"its axis {name} has gaps. Fill them")
    return values.astype(float)


def _centred(x: np.ndarray, y: np.ndarray, transform: Any) -> tuple[np.ndarray, np.ndarray]:
    """The coordinates of the cells' centres, where a stated transform shows them to be corners.

    stackstac labels each cell by its top left corner, and gives its transform as an attribute.
    """
    if not isinstance(transform, str) and np.size(transform) in (6, 9) and min(len(x), len(y)) > 1:
        width, _, left, _, height, top = tuple(transform)[:6]
        first = np.array([(x[0] - left) / width, (y[0] - top) / height])
        steps = np.abs([(x[1] - x[0]) / width, (y[1] - y[0]) / height])
        if np.abs([first - first.round(), steps - 1]).max() < _EVEN:
            return x + width / 2, y + height / 2
    return x, y


def _axis(name: str, values: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """From positions in cells to the coordinates of an axis, which need not be evenly spaced."""
    steps = np.diff(values)
    if not len(steps) or not ((steps > 0).all() or (steps < 0).all()):
        raise StgeoError(f"its axis {name} neither rises nor falls throughout. Sort it")
    step = abs(steps.mean())
    even = values[0] + np.arange(len(values)) * steps.mean()
    # Coordinates that were written with few decimals are off by up to one in the last of them.
    shifted = values * 10.0 ** np.arange(1, 4)[:, None]
    has_decimals = np.abs(shifted - shifted.round()).max(axis=1) < _EVEN
    last_decimal = 0.1 ** (1 + has_decimals.argmax()) if has_decimals.any() else 0
    rounding = 1.01 * last_decimal if last_decimal < _ROUNDED * step else 0
    values = even if np.abs(values - even).max() < max(_EVEN * step, rounding) else values
    extended = np.pad(values, 2, "reflect", reflect_type="odd")
    return lambda cells: np.interp(cells + 2, np.arange(len(extended)), extended)


def _between(x: Callable[..., np.ndarray], y: Callable[..., np.ndarray]) -> Grid:
    return lambda cells: np.column_stack([x(cells[:, 0]), y(cells[:, 1])])


def _mesh_of(data: Variable, dataset: Dataset) -> list[Variable]:
    """The variables that give the longitude and the latitude of each cell, if there are both."""
    named = data.text("coordinates").split()
    found = {
        axis: each
        for name, each in sorted(dataset.variables.items(), key=lambda item: item[0] in named)
        for axis, pattern in _AXES.items()
        if len(each.dimensions) > 1
        and set(each.dimensions[-2:]) <= set(data.dimensions)
        and dataset.is_marked(name, DEGREES)
        and dataset.is_marked(name, pattern)
    }
    return [found["x"], found["y"]] if len(found) == 2 else []


def _by_mesh(mesh: list[Variable], rows: str, columns: str) -> tuple[Axes, str]:
    """The grid of a model or of a satellite's swath."""
    planes = []
    for each in mesh:
        values, hidden = each.cells(dict.fromkeys(set(each.dimensions) - {rows, columns}, 0))
        if hidden.any():
            raise StgeoError("some of its cells have no longitude or latitude. Regrid it")
        is_turned = each.dimensions.index(rows) > each.dimensions.index(columns)
        planes.append(values.T if is_turned else values)
    longitude, latitude = planes
    if (longitude == longitude[:1]).all() and (latitude == latitude[:, :1]).all():
        east, north = (
            np.unwrap(longitude[0].astype(float), period=360),
            latitude[:, 0].astype(float),
        )
        return Axes(_between(_axis(columns, east), _axis(rows, north))), "EPSG:4326"
    grid, crs = on_a_map(interpolated(longitude, latitude), longitude.shape)
    return Axes(grid), crs

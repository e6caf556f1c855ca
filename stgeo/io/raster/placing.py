"""From a scene's cells to the map and the ground."""

import numpy as np
import shapely
from pyproj import CRS

from ...errors import StgeoError
from ...geometry.antimeridian import Cylinder
from ...geometry.plane import as_complex
from .curved_grids import projected, transformer
from .raster import Grid, lattice
from .scenes import Scene

# In cells: no side is longer, so that it bends with the grid when it is projected.
LONGEST_SIDE = 32
# In cells: where the grid itself is curved, sides are so short that they stray no farther from it.
_STRAY = 0.01
# The areas of many cells are measured at one in so many, but at no fewer than this,
_ONE_IN, _FEWEST_MEASURED = 16, 64
# and the others are taken from a quadratic surface if that fits all of those to this share.
_AREA_ERROR = 1e-5
_EARTH_CENTRED = "+proj=geocent +ellps=WGS84"


def cell_areas(scene: Scene, cells: np.ndarray) -> np.ndarray:
    """The ground area of a cell at each of these (column, row) positions."""
    if len(cells) > 4 * _FEWEST_MEASURED:
        some = slice(None, None, min(_ONE_IN, len(cells) // _FEWEST_MEASURED))
        x, y = (cells / scene.cells.hidden.shape[::-1]).T
        terms = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
        measured = _measured_areas(scene, cells[some])
        if np.isfinite(measured).all():
            weights, _, rank, _ = np.linalg.lstsq(terms[some], measured, rcond=None)
            areas = np.einsum("ij,j->i", terms, weights)
            if rank == len(weights) and np.allclose(areas[some], measured, _AREA_ERROR, 0):
                return areas
    return _measured_areas(scene, cells)


def _measured_areas(scene: Scene, cells: np.ndarray) -> np.ndarray:
    steps = np.array([(0, 0), (0.5, 0), (0, 0.5)])[:, None]
    x, y = scene.grid((cells + steps).reshape(-1, 2)).T.copy()
    space = np.array([x, y, np.zeros_like(x)])
    if scene.crs is not None and scene.crs.geodetic_crs is None:
        space *= scene.crs.axis_info[0].unit_conversion_factor
    elif scene.crs is not None:
        space = np.array(transformer(scene.crs.srs, _EARTH_CENTRED).transform(*space))
    here, right, below = space.T.reshape(3, -1, 3)
    return 4 * np.linalg.norm(np.cross(right - here, below - here), axis=1)


def on_map(scene: Scene, shapes: np.ndarray, crs: CRS | None) -> np.ndarray:
    """Shapes that are in the scene's cells, in the `crs` that all outlines share."""
    grid = scene.grid
    if scene.crs is not None and crs is not None and scene.crs.srs != crs.srs:
        grid = projected(grid, scene.crs.srs, crs.srs)
    longest, shapes = _longest_side(scene.grid, scene.cells.hidden.shape), shapes.copy()
    # GEOS validates each polygon that it segmentizes, so it gets only those with a long side.
    xy, row = shapely.get_coordinates(shapes, return_index=True)
    long = np.unique(row[1:][(np.abs(np.diff(as_complex(xy))) > longest) & (np.diff(row) == 0)])
    shapes[long] = shapely.segmentize(shapes[long], longest)
    return shapely.transform(shapes, grid)


def _longest_side(grid: Grid, shape: tuple[int, ...]) -> float:
    """The length, in cells, up to which a straight side follows the grid's rows and columns."""
    steps = np.multiply.outer([-0.5, 0, 0.5], np.eye(2))[:, :, None]
    probes = lattice(shape, 5).reshape(-1, 2) + steps
    before, here, after = as_complex(grid(probes.reshape(-1, 2))).reshape(3, -1)
    bend = 2 * np.abs(np.angle((after - here) * (here - before).conj())).max()
    # A chord strays from an arc by its length squared, times the bend in radians a cell, over 8.
    return float(np.clip(np.sqrt(8 * _STRAY / bend), 1, LONGEST_SIDE)) if bend else LONGEST_SIDE


def poles_of_globe(scene: Scene) -> np.ndarray | None:
    """For a global scene, whether its first and its last row end at a pole. None for any other."""
    if (cylinder := Cylinder.of(scene.crs)) is None:
        return None
    corners = scene.grid(np.array([(0, 0), scene.cells.hidden.shape[::-1]]) - 0.5)
    if not np.isclose(np.ptp(corners[:, 0]), cylinder.period, rtol=3e-6):
        return None
    return np.isclose(corners[:, 1], cylinder.south) | np.isclose(corners[:, 1], cylinder.north)


def check_no_belt(scene: Scene, patches: np.ndarray) -> None:
    """Refuse a patch of a global scene that circles the Earth, since no plane can hold it."""
    west, _, east, _ = shapely.bounds(patches).T
    _, south, _, north = shapely.bounds(shapely.transform(patches, scene.grid)).T
    if ((east - west > scene.cells.hidden.shape[1] - 0.5) & (south < 0) & (north > 0)).any():
        fault = "has an outline that goes right round the globe, on both sides of the equator"
        raise StgeoError(f"{scene.name} {fault}. Crop it to a region, or change --inside.")


def is_mirrored(scene: Scene) -> bool:
    """Whether a ring that runs anticlockwise in (column, row) runs clockwise on the map."""
    origin, right, below = scene.grid(np.array([(0, 0), (1, 0), (0, 1)]))
    return bool(np.linalg.det([right - origin, below - origin]) < 0)

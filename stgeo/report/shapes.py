"""Geometry for the page's map, within a size that can be sent by mail."""

from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from ..plot.canvas import Canvas, detail_of, simplified
from .tables import rounded

# Shapes are drawn finer than for print, since the map can be zoomed.
FINER = 4
# They are halved in detail to fit, but no more often than leaves them recognisable.
COARSENINGS = 6


def on_one_plane(*layers: gpd.GeoSeries) -> list[np.ndarray]:
    """In ground units, with one unit across and up, from the first layer's south-west corner."""
    canvas = Canvas.of(layers[0])
    placed = [canvas.place(layer) for layer in layers]
    bounds = shapely.total_bounds(placed[0])
    per_unit = np.nan_to_num(canvas.ground_per_unit(bounds), nan=1)
    stretch = np.array([1, canvas.aspect(bounds)]) * per_unit
    return [shapely.transform(each, lambda xy: (xy - bounds[:2]) * stretch) for each in placed]


def encoded(shapes: np.ndarray, most_vertices: int, detail: Any = None) -> dict[str, Any]:
    """Each shape's `paths`, which are its rings or its lines, in cells of its own `grid`."""
    detail = detail_of(shapes) / FINER if detail is None else detail
    simple = simplified(shapes, detail)
    for _ in range(COARSENINGS):
        if shapely.get_num_coordinates(simple).sum() > most_vertices:
            detail = detail * 2
            simple = simplified(simple, detail)
    grid = rounded(np.where(detail > 0, detail / 2, 1), 1)
    edges = np.where(shapely.get_dimensions(simple) == 2, shapely.boundary(simple), simple)
    paths: list[list[list[int]]] = [[] for _ in shapes]
    for line, row in zip(*shapely.get_parts(edges, return_index=True), strict=True):
        paths[row].append(_steps_of(shapely.get_coordinates(line), grid[row]))
    return {"grid": grid, "paths": paths}


def _steps_of(xy: np.ndarray, grid: float) -> list[int]:
    """The first vertex and then each step to the next, in whole grid cells: x, y, x, y, ..."""
    return np.diff(np.round(xy / grid).astype(np.int64), axis=0, prepend=0).ravel().tolist()

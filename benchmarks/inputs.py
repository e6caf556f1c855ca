"""Simulated inputs of several shapes and any size, in degrees. No two outlines are the same."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from stgeo.evaluation.shapes import calved, random_shape
from stgeo.registration.boundaries import Boundaries

RADIUS = 1000.0
METRES_PER_DEGREE = 111_200
POOL = 200
TRACED_POINTS = 1024


class Shape(NamedTuple):
    objects: int
    dates: int
    vertices: int
    grows: str  # the field that "ten times the size" multiplies

    def times(self, factor: float) -> "Shape":
        return self._replace(**{self.grows: max(2, round(getattr(self, self.grows) * factor))})


SHAPES = {
    "tiny": Shape(1, 10, 160, "dates"),
    "many": Shape(2000, 11, 160, "objects"),
    "series": Shape(1, 100_001, 100, "dates"),
    "huge": Shape(1, 6, 40_000, "vertices"),
}


def write_input(path: Path, shape: Shape, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    for frame in _spreading(shape, rng) if shape.grows == "vertices" else _drifting(shape, rng):
        frame.to_file(path, append=path.exists(), engine="pyogrio", spatial_index=False)


def _drifting(shape: Shape, rng: np.random.Generator) -> Iterator[gpd.GeoDataFrame]:
    """Bodies that rest, creep, leap, spin and now and then calve, redrawn at every date."""
    whole = [random_shape(rng) for _ in range(min(shape.objects, POOL))]
    pool = Boundaries(
        np.array(whole + [calved(each, rng, 0.15) for each in whole]), np.ones(2 * len(whole))
    )
    traced = pool.sample(TRACED_POINTS).points + pool.centroid[:, None]

    size = (shape.objects, shape.dates)
    pace = rng.choice([0, 0.2, 3], size)
    path = np.cumsum(pace * np.exp(2j * np.pi * rng.random(size)), axis=1)
    # Long series circle their home and do not wander off the Earth.
    path /= np.maximum(1, np.abs(path).max(axis=1, keepdims=True) / 300)
    home = 40 * np.dot([1, 1j], np.divmod(np.arange(shape.objects), int(shape.objects**0.5) + 1))
    place = (path + home[:, None] - home.mean()).ravel()
    turn = np.exp(1j * np.cumsum(pace * rng.uniform(-1, 1, size), axis=1)).ravel()
    objects, dates = np.indices(size).reshape(2, -1)
    drawing = objects % len(whole) + len(whole) * ((dates + objects) // 5 % 2)

    for rows in np.array_split(np.arange(len(place)), -(-len(place) // 20_000)):
        along = np.arange(shape.vertices) + rng.uniform(-0.3, 0.3, (len(rows), shape.vertices))
        along = (along / shape.vertices + rng.random((len(rows), 1))) % 1
        rings = traced[drawing[rows, None], (along * TRACED_POINTS).astype(int)]
        rings += rng.normal(scale=0.005, size=(*rings.shape, 2)) @ [1, 1j]
        yield _frame(objects[rows], dates[rows], rings * turn[rows, None], place[rows])


def _spreading(shape: Shape, rng: np.random.Generator) -> Iterator[gpd.GeoDataFrame]:
    """A rough flow that breaks out at one place each date, and keeps the rest of its boundary."""
    waves = np.arange(shape.vertices // 2 + 1)
    relief = rng.normal(size=(len(waves), 2)) @ [1, 1j] * (waves > 1) / np.maximum(waves, 1) ** 1.4
    reach = np.exp(0.1 * shape.vertices * np.fft.irfft(relief, shape.vertices))
    around = np.exp(2j * np.pi * np.arange(shape.vertices) / shape.vertices)
    facing = np.exp(2j * np.pi * rng.random((shape.dates, 1)))
    lobes = np.maximum((around / facing).real - 0.8, 0) * 2
    rings = around * (reach + np.cumsum(lobes, axis=0))
    yield _frame(np.zeros(shape.dates, int), np.arange(shape.dates), rings, np.zeros(shape.dates))


def traced_growth(side: int, flipped: float, seed: int = 0) -> gpd.GeoDataFrame:
    """A lens of 10 m cells, `side` wide, that creeps outward and then leaps.

    This share of the cells within five of its edge is `flipped`, anew at each date.
    """
    rng, x = np.random.default_rng(seed), np.arange(side)
    shapes = []
    for growth in (0, 1.2, 2.5, 4, 24):
        half = np.round(side / 3 * np.sin(np.pi * (x + 0.5) / side) + 1 + growth)
        top = np.column_stack([np.repeat(np.arange(side + 1), 2)[1:-1], np.repeat(half, 2)])
        lens = shapely.simplify(shapely.Polygon(np.vstack([top, top[::-1] * [1, -1]])), 0)
        y = np.concatenate([sign * half + np.arange(-5, 5)[:, None] for sign in (1, -1)])
        row, column = np.nonzero(rng.random(y.shape) < flipped)
        cells = shapely.box(column, y[row, column], column + 1, y[row, column] + 1)
        shapes.append(lens ^ shapely.union_all(cells))
    shapes = shapely.transform(np.array(shapes), lambda xy: xy * 10 + [400_000, 5_000_000])
    dates = pd.date_range("1980-01-01", periods=len(shapes))
    return gpd.GeoDataFrame({"name": "lens", "date": dates}, geometry=shapes, crs=32633)


def _frame(
    objects: np.ndarray, hours: np.ndarray, rings: np.ndarray, places: np.ndarray
) -> gpd.GeoDataFrame:
    """Rings and places, in radii, as outlines about the equator."""
    degrees = RADIUS / METRES_PER_DEGREE
    latitude = (places.imag[:, None] + rings.imag) * degrees
    longitude = (places.real[:, None] + rings.real / np.cos(np.radians(latitude))) * degrees
    return gpd.GeoDataFrame(
        {"name": objects, "date": pd.Timestamp("1980-01-01") + pd.to_timedelta(hours, "h")},
        geometry=shapely.polygons(np.stack([longitude, latitude], axis=-1)),
        crs=4326,
    )

"""The outlines that the benchmarks draw on: real ones where present, simulated ones otherwise."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pyogrio
import shapely

from stgeo.evaluation.shapes import centred, largest_part, random_shape

REFERENCE_DATA = Path(
    os.environ.get("STGEO_REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data")
)
REAL = {
    "icebergs": ["icebergs_greenland/icebergs.gpkg"],
    "others": ["icebergs_ross/icebergs.gpkg", "floes/floes.gpkg", "glaciers_montana/polys66.json"],
}
ID_FIELDS = {"floes/floes.gpkg": "ID", "glaciers_montana/polys66.json": "GLACNAME"}
# Fewer vertices than this, and a ring is a digitising slip.
LEAST_VERTICES = 8


def real_shapes(group: str, one_each: bool = False) -> list[shapely.Polygon]:
    """The shell of each outline's largest part, with radius 1; or of each object's first."""
    shapes = []
    for name in REAL[group]:
        frame = pyogrio.read_dataframe(REFERENCE_DATA / "real" / name)
        if one_each:
            frame = frame.drop_duplicates(ID_FIELDS.get(name, "id"))
        if frame.crs is not None and frame.crs.is_geographic:
            frame = frame.to_crs(frame.estimate_utm_crs())
        parts = [largest_part(shape) for shape in frame.geometry.make_valid()]
        shapes += [
            centred(shapely.Polygon(part.exterior))
            for part in parts
            if part.area > 0 and shapely.get_num_coordinates(part) > LEAST_VERTICES
        ]
    return shapes


@cache
def half_of_shapes(held_out: bool) -> tuple[list[shapely.Polygon], str]:
    """The shapes to tune on, or those held out. No object is in both."""
    if not (REFERENCE_DATA / "real").is_dir():
        return draw_shapes(250, np.random.default_rng(int(held_out)))
    shapes = [shape for group in REAL for shape in real_shapes(group, one_each=True)]
    return [shape.simplify(0.001) for shape in shapes[held_out::2]], "real"


def draw_shapes(count: int, rng: np.random.Generator) -> tuple[list[shapely.Polygon], str]:
    """`count` shapes of radius 1, and a word on where they come from."""
    if not (REFERENCE_DATA / "real").is_dir():
        return [random_shape(rng) for _ in range(count)], "simulated"
    shapes = [shape for group in REAL for shape in real_shapes(group)]
    return [shapes[index] for index in np.resize(rng.permutation(len(shapes)), count)], "real"

"""Processor time of `detect` on real outlines, against the script that people write today.

python benchmarks/real.py [--sets lava,staircases,...] [--repeats 3]

The script reads the files, reprojects, makes valid and takes two differences a step, which gives
only gain and loss. The real sets are in the folder that STGEO_REFERENCE_DATA names. Staircases and
speckle are simulated, each also with ten times the vertices.
"""

import argparse
import gc
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from inputs import traced_growth

import stgeo

PERIMETERS = {"time": "poly_DateCurrent", "id": "poly_IncidentName"}
REAL = {
    "fire_hermits_peak": PERIMETERS,
    "fire_los_angeles": PERIMETERS,
    "fires_nsw": {"time": "time", "id": "fire"},
    "glaciers_montana": {"id": "GLACNAME"},
    "lava_kilauea": {},
}
SUFFIXES = (".gpkg", ".geojson", ".json", ".shp")
# The raster's side in cells, and the share of cells near the edge that are flipped.
TRACED = {
    "staircases": (2500, 0),
    "staircases x10": (25_000, 0),
    "speckle": (300, 0.2),
    "speckle x10": (3000, 0.2),
}


def timed(action: Callable[[], Any]) -> tuple[float, Any]:
    gc.collect()
    start, value = process_time(), action()
    return process_time() - start, value


def script(outlines: gpd.GeoDataFrame) -> list[np.ndarray]:
    shapes = shapely.make_valid(outlines.to_crs(outlines.estimate_utm_crs()).geometry.to_numpy())
    steps = np.flatnonzero(outlines["object"].eq(outlines["object"].shift(-1)))
    before, after = shapes[steps], shapes[steps + 1]
    return [shapely.area(after - before), shapely.area(before - after)]


def measure(source: Path, options: dict[str, str], repeats: int) -> pd.Series:
    """The script is given each date's outline as one valid shape, as stgeo reads it."""
    outlines, runs = stgeo.read(source, **options), []
    files = [file for file in source.rglob("*") if file.suffix in SUFFIXES]
    for _ in range(repeats):
        took = {"read": timed(lambda: [gpd.read_file(file) for file in files])[0]}
        took["script"] = took["read"] + timed(lambda: script(outlines))[0]
        took["detect"], result = timed(lambda: stgeo.detect(source, **options, workers=1))
        took["layers"] = timed(lambda: (result.changes, result.fronts))[0]  # noqa: B023
        runs.append(took)
    size = {
        "steps": len(result.steps),
        "vertices": shapely.get_num_coordinates(outlines.geometry).sum(),
    }
    return pd.concat([pd.Series(size), pd.DataFrame(runs).min()])


def sources(names: list[str], scratch: Path) -> Iterator[tuple[str, Path, dict[str, str]]]:
    for name in names:
        if name in REAL:
            yield name, Path(os.environ["STGEO_REFERENCE_DATA"], "real", name), REAL[name]
        else:
            (folder := scratch / name).mkdir()
            traced_growth(*TRACED[name]).to_file(folder / "outlines.gpkg")
            yield name, folder, {"id": "name"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", default=",".join([*REAL, *TRACED]))
    parser.add_argument("--repeats", type=int, default=3, help="the least time of these counts")
    given = parser.parse_args()

    warm = stgeo.detect(traced_growth(20, 0.2), id="name")  # imports are no part of either time
    _ = warm.fronts
    with TemporaryDirectory() as scratch:
        sets = sources(given.sets.split(","), Path(scratch))
        rows = {name: measure(source, options, given.repeats) for name, source, options in sets}
    table = pd.DataFrame(rows).T
    if (is_real := table.index.isin(REAL)).any():
        table.loc["all real"] = table[is_real].sum()
    table["detect / script"] = table["detect"] / table["script"]
    table["layers / detect"] = table["layers"] / table["detect"]
    print(table.astype({"steps": int, "vertices": int}).round(2).to_string())


if __name__ == "__main__":
    main()

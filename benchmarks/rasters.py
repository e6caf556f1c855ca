"""How fast, how small and how truly rasters are read and measured.

python benchmarks/rasters.py [labels] [drift] [radar] [values] [eddies] [thwaites] [memory]
[scaling]

`--tobac PYTHON` names one that has tobac and netCDF4, which are best kept in an environment apart.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import pandas as pd
import rasterio
import rasterio.features
import shapely
import xarray as xr
from real_sets import REAL, REAL_SETS
from shapes import half_of_shapes

import stgeo
from simulators.rasters import field_of, mask_of
from stgeo.evaluation.shapes import centred, moved, random_shape
from stgeo.geometry.field_values import VALUE_FIELDS
from stgeo.io.raster.cell_values import values_within

RUNS = 7

# Both take the folder. 40 cells of 500 m are 10 km2.
STGEO = """
import sys, stgeo
result = stgeo.detect(sys.argv[1], inside=">3.33", min_area="10 km2")
tracks = result.outlines["object"].nunique()
print(len(result.outlines), "outlines,", tracks, "tracks,", len(result.events), "events")
"""
# This stops where tobac does: at outlines with their tracks.
STGEO_TRACK = """
import sys, stgeo
outlines = stgeo.track(sys.argv[1], inside=">3.33", min_area="10 km2")
print(len(outlines), "outlines,", outlines["object"].nunique(), "tracks")
"""
TOBAC = """
import glob, sys, tobac, xarray as xr
scenes = map(xr.open_dataset, sorted(glob.glob(sys.argv[1] + "/*.nc")))
rain = xr.concat([s.precipitation.expand_dims(time=[s.valid_time.values]) for s in scenes], "time")
rain = rain.fillna(0)
found = tobac.feature_detection_multithreshold(rain, 500, threshold=[3.33], n_min_threshold=40)
_, found = tobac.segmentation_2D(found, rain, 500, threshold=3.33)
linked = tobac.linking_trackpy(found, None, 600, 500, v_max=30, method_linking="predict")
print(len(found), "outlines,", linked["cell"].nunique(), "tracks")
"""
# Each segment's statistics, and the place of its wettest cell, as a table.
TOBAC_VALUES = (
    TOBAC.partition("_, found =")[0]
    + """
import numpy as np
statistics = {"val_min": np.min, "val_max": np.max, "val_mean": np.mean, "val_total": np.sum}
mask, found = tobac.segmentation_2D(found, rain, 500, threshold=3.33, statistic=statistics)
found = found[found["ncells"] > 0].assign(val_total=lambda rows: rows["val_total"] * 500**2)
for row, feature in found.iterrows():
    own = rain[feature["frame"]].where(mask[feature["frame"]] == feature["feature"])
    wettest = own[own.argmax(...)]
    found.loc[row, ["x", "y"]] = 1000 * float(wettest.x), 1000 * float(wettest.y)
found[["time", "x", "y", *statistics]].to_csv(sys.argv[2])
"""
)
# The peak bytes of reading a folder, and then of the whole run. Linux alone tells them so.
PEAKS = """
import json, re, sys, stgeo
for verb in (stgeo.read, stgeo.detect):
    verb(sys.argv[1], **json.loads(sys.argv[2]))
    print(1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
"""


def run(*command: object) -> tuple[float, list[str]]:
    """The processor seconds and the lines of output of a process of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*map(str, command)], **pipes) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(output)
    return usage.ru_utime + usage.ru_stime, output.splitlines()


def fastest(*tasks: Callable[[], object], turns: int = 2) -> np.ndarray:
    """The least processor seconds of each task, over some turns at all of them."""
    seconds = np.empty((turns, len(tasks)))
    for turn, number in np.ndindex(seconds.shape):
        start, _ = time.process_time(), tasks[number]()
        seconds[turn, number] = time.process_time() - start
    return seconds.min(axis=0)


def labels(_: argparse.Namespace) -> None:
    print("Labelled floes, against their publisher's tables")
    for image in sorted((REAL / "labels_floes").glob("*.tif")):
        table = pd.read_csv(str(image).replace("final.tif", "props.csv"), index_col="label")
        found = stgeo.read(image, labels=True).set_index("label").loc[table.index]
        with rasterio.open(image) as file:
            grid = file.transform
        column, row = ~grid * (found.centroid.x, found.centroid.y)
        area = (found.area / abs(grid.determinant) / table["area"] - 1).abs().max()
        off = np.hypot(column - 0.5 - table["col_centroid"], row - 0.5 - table["row_centroid"])
        print(f"  {len(table)} floes: areas within {area:.4%}, centroids {off.max():.4f} cells")


def drift(_: argparse.Namespace) -> None:
    shapes, origin = half_of_shapes(held_out=True)
    print(f"A tenth of a cell a step, 10 steps, on fields of 40 {origin} shapes of 8 to 20 cells")
    for noise in (0, 0.01):
        rng, axis, steps, events = np.random.default_rng(0), np.arange(-60.0, 60), [], []
        for number in rng.choice(len(shapes), 40, replace=False):
            shape, way = centred(shapes[number], rng.uniform(8, 20)), np.exp(7j * rng.random()) / 10
            fields = np.array([field_of(moved(shape, way * n), axis, axis) for n in range(11)])
            fields += rng.normal(0, noise, fields.shape)
            scenes = xr.DataArray(fields, {"time": np.arange(11), "y": axis, "x": axis})
            result = stgeo.detect(scenes, inside=">0.5", crs="planar", id=False)
            steps += [*np.abs((result.steps["dx"] + 1j * result.steps["dy"]) / way - 1)]
            told = result.events[result.events["type"] == "translation"]
            events.append(abs(complex(told["dx"].sum(), told["dy"].sum()) / way / 10 - 1))
        shares = [f"{np.mean(np.less(errors, 0.1)):.1%}" for errors in (steps, events)]
        print(f"  noise {noise:.0%}: within 10% in {shares[0]} of steps and {shares[1]} of events")


def radar(given: argparse.Namespace) -> None:
    print(f"Brisbane's radar from files, with start-up: the median of {RUNS} runs, taken in turn")
    programs = {"stgeo.detect": (sys.executable, STGEO)}
    programs |= {"stgeo.track": (sys.executable, STGEO_TRACK)}
    programs |= {"tobac": (given.tobac, TOBAC)} if given.tobac else {}
    commands = [(python, "-c", code, REAL / "radar_brisbane") for python, code in programs.values()]
    # A first turn, which is not counted, compiles the modules of both, however they were installed.
    with TemporaryDirectory() as cache:
        compiling = {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        with mock.patch.dict(os.environ, compiling):
            _, *runs = ([run(*command) for command in commands] for _ in range(1 + RUNS))
    seconds = np.median([[each[0] for each in turn] for turn in runs], axis=0)
    for name, usual, (*_, lines) in zip(programs, seconds, runs[0], strict=True):
        print(f"  {name:<14}{usual:.2f} s ({usual / seconds[-1]:.2f}): {lines[-1]}")


def values(given: argparse.Namespace) -> None:
    print("The values inside Brisbane's storms")
    (folder,), options = REAL_SETS["radar"].paths, REAL_SETS["radar"].options
    outlines, spent = stgeo.detect(folder, **options).outlines, []

    def timed_values(*arguments: object) -> dict[str, np.ndarray]:
        start, found = time.process_time(), values_within(*arguments)
        spent.append(time.process_time() - start)
        return found

    with mock.patch("stgeo.io.raster.series.values_within", timed_values):
        start, _ = time.process_time(), stgeo.detect(folder, **options).events
        whole = time.process_time() - start
    print(f"  they add {sum(spent) / (whole - sum(spent)):.1%} to {whole - sum(spent):.2f} s")
    if not given.tobac:
        return
    with TemporaryDirectory() as scratch:
        run(given.tobac, "-c", TOBAC_VALUES, folder, Path(scratch, "tobac.csv"))
        theirs = pd.read_csv(Path(scratch, "tobac.csv"))
    wettest = shapely.points(theirs[["x", "y"]])
    segment, row = shapely.STRtree(outlines.geometry).query(wettest, "within")
    times = pd.to_datetime(theirs["time"], utc=True).array[segment], outlines["time"].array[row]
    segment, row = segment[times[0] == times[1]], row[times[0] == times[1]]
    is_single = np.bincount(row)[row] == 1
    ours = outlines[list(VALUE_FIELDS)].to_numpy()[row[is_single]]
    off = np.abs(ours / theirs[list(VALUE_FIELDS)].to_numpy()[segment[is_single]] - 1)
    print(f"  {len(off)} of {len(outlines)} outlines hold just one of tobac's {len(theirs)}")
    for name, errors in zip(VALUE_FIELDS, off.T, strict=True):
        usual, share = np.median(errors), np.mean(errors < 0.01)
        print(f"  {name:<10}median {usual:.3%}, worst {errors.max():.2%}, {share:.1%} within 1%")


def eddies(_: argparse.Namespace) -> None:
    real = REAL_SETS["eddies"]
    steps = len(real.run().steps)
    reading, whole = fastest(partial(stgeo.read, real.paths, **real.options), real.run)
    print(f"The eddies: {1000 * whole / steps:.2f} ms a step, {reading / whole:.0%} of it reading")


def thwaites(_: argparse.Namespace) -> None:
    print("Thwaites's 7 masks of 18 million cells: the better of two runs")
    real = REAL_SETS["thwaites"]

    def shapes() -> None:
        for path in real.paths[0].glob("*.tif"):
            with rasterio.open(path) as file:
                mask = file.read(1)
                list(rasterio.features.shapes(mask, mask > 0, transform=file.transform))

    tasks = {
        "rasterio's shapes": shapes,
        "stgeo.read": partial(stgeo.read, real.paths, **real.options),
        "stgeo.detect": partial(real.run, workers=1),
    }
    seconds = fastest(*tasks.values())
    for name, each in zip(tasks, seconds, strict=True):
        print(f"  {name:<19}{each:5.2f} s ({each / seconds[0]:.2f})")


def memory(_: argparse.Namespace) -> None:
    print("Two simulated scenes of 36 million bytes: the peak bytes a cell, over that of tiny ones")
    cases = {
        "a mask": (lambda field: field > 170, {}),
        "a mask with no data": (lambda field: np.where(field < 20, 255, field > 170), {}),
        "a field": (lambda field: field, {"inside": ">170"}),
        "a field, mostly inside": (lambda field: field, {"inside": ">30"}),
    }

    def peaks(side: int, draw: Callable[..., np.ndarray], options: dict[str, str]) -> np.ndarray:
        grid = rasterio.Affine(10, 0, 500_000, 0, -10, 5_000_000)
        with TemporaryDirectory() as folder:
            for day in (1, 2):
                waves = np.sin((np.arange(side, dtype=np.float32) + 9 * day) / 150)
                cells = draw((100 + 100 * np.outer(waves, waves)).astype(np.uint8))
                layout = side, side, 1, "EPSG:32631", grid, "uint8", 255
                with rasterio.open(f"{folder}/2024-01-0{day}.tif", "w", "GTiff", *layout) as file:
                    file.write(cells.astype(np.uint8), 1)
            return np.array(run(sys.executable, "-c", PEAKS, folder, json.dumps(options))[1], int)

    tiny = peaks(400, *cases["a field"])
    for name, case in cases.items():
        reading, whole = (peaks(6000, *case) - tiny) / 6000**2
        print(f"  {name:<24}read {reading:4.1f}, detect {whole:4.1f}", flush=True)


def speckled(side: int, dates: int) -> xr.DataArray:
    """Simulated floes that circle, one to 80 by 80 cells, with a speck in every 5,000 cells."""
    rng, near = np.random.default_rng(0), np.arange(80.0)
    masks = np.zeros((dates, side, side), np.uint8)
    for row, column in 80 * np.array([*np.ndindex(side // 80, side // 80)]):
        floe = shapely.make_valid(random_shape(rng, rng.uniform(8, 14)))
        for date in range(dates):
            shape = moved(floe, 40 + 40j + 10 * np.exp(0.4j * date), 3 * date)
            masks[date, row : row + 80, column : column + 80] = mask_of(shape, near, near)
    masks ^= rng.random(masks.shape, np.float32) < 2e-4
    axes = {"time": np.arange(dates), "y": np.arange(side), "x": np.arange(side)}
    return xr.DataArray(masks, axes)


def scaling(_: argparse.Namespace) -> None:
    print("Simulated floes with speckle: the better of two runs, and its ratio to the first")
    stgeo.detect(speckled(160, 3), crs="planar")  # so that no import is timed
    base = speckled(480, 20)
    finer = np.arange(0, 480, 10**-0.5)
    cases = {
        "480 by 480 cells, 20 dates": base,
        "10 times the dates": speckled(480, 200),
        "10 times the cells, more ground": speckled(1520, 20),
        "10 times the cells, finer": base[:, finer.astype(int), finer.astype(int)].assign_coords(
            y=finer, x=finer
        ),
    }
    for least in (0, 10):
        detect = partial(stgeo.detect, crs="planar", min_area=least, workers=1)
        seconds = fastest(*(partial(detect, masks) for masks in cases.values()))
        for name, each in zip(cases, seconds, strict=True):
            print(f"  min_area {least:<3}{name:<33}{each:6.2f} s {each / seconds[0]:5.1f}")


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (labels, drift, radar, values, eddies, thwaites, memory, scaling)
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--tobac", metavar="PYTHON")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments)

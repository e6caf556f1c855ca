"""How near a drawn outline comes to the real one that was left out.

python benchmarks/interpolation.py [--sets katrina,glaciers,lava]

Each outline but an object's first and last is left out in turn, and drawn from its two neighbours
alone. The figure is the area between it and the drawn one, over that between it and the neighbour
that is nearer in time, both summed over the set. Needs the reference data.
"""

import argparse
import time

import numpy as np
import shapely
from shapes import REFERENCE_DATA

import stgeo

SETS = {
    "katrina": ("hurricane_katrina", {}),
    "glaciers": ("glaciers_montana", {"id": "GLACNAME"}),
    "lava": ("lava_kilauea", {}),
    "storms": ("storms_probsevere", {"id": "ID"}),
    "ross": ("icebergs_ross", {}),
    "los_angeles": ("fire_los_angeles", {"time": "poly_DateCurrent", "id": "poly_IncidentName"}),
}
# Of a larger set, this many are left out.
MOST = 100


def left_out(name: str) -> tuple[np.ndarray, float]:
    """The two areas for each outline, and the processor seconds that drawing one took."""
    folder, options = SETS[name]
    outlines = stgeo.read(REFERENCE_DATA / "real" / folder, **options)
    objects, areas, took = outlines["object"], [], 0.0
    inner = np.flatnonzero(objects.duplicated() & objects.duplicated(keep="last"))
    for row in inner[:: -(-len(inner) // MOST)]:
        before, truth, after = (outlines.iloc[each] for each in (row - 1, row, row + 1))
        result = stgeo.detect(outlines.iloc[[row - 1, row + 1]], workers=1)
        start = time.process_time()
        (drawn,) = result.at(truth.time).geometry
        took += time.process_time() - start
        assert drawn.is_valid
        nearer = before if truth.time - before.time <= after.time - truth.time else after
        shapes = np.array([truth.geometry, drawn, nearer.geometry])
        origins = result.ground.centres(shapes[[0, 0, 0]])
        real, *others = shapely.make_valid(result.ground.flatten(shapes, origins))
        areas.append(shapely.area(shapely.symmetric_difference(real, others)))
    return np.array(areas), took / len(areas)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", default=",".join(SETS))
    for name in parser.parse_args().sets.split(","):
        areas, took = left_out(name)
        drawn, nearer = areas[areas[:, 1] > 0].T
        print(
            f"{name}: {areas[:, 0].sum() / nearer.sum():.2f} over {len(areas)} outlines (median "
            f"{np.median(drawn / nearer):.2f}, mean {np.mean(drawn / nearer):.2f}), "
            f"{took:.3f} s each",
            flush=True,
        )


if __name__ == "__main__":
    main()

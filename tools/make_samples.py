"""Write sample_data/ again from the seeded simulators: python tools/make_samples.py"""

from pathlib import Path

from stgeo.evaluation.coasts import coast_sample
from stgeo.evaluation.floes import floe_sample
from stgeo.evaluation.samples import iceberg_sample, wildfire_sample

FOLDER = Path(__file__).parents[1] / "sample_data"
SAMPLES = {
    "icebergs.gpkg": iceberg_sample,
    "wildfire.shp": wildfire_sample,
    "floes.gpkg": floe_sample,
    "coast.gpkg": coast_sample,
}

if __name__ == "__main__":
    for name, simulate in SAMPLES.items():
        (FOLDER / name).unlink(missing_ok=True)
        simulate().to_file(FOLDER / name, engine="pyogrio")
        print(FOLDER / name)

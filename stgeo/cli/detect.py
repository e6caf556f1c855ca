"""`stgeo detect`."""

from typing import Any

import click

import stgeo

from ..frontend import DETECTING
from .cluster import detect_on_cluster
from .flags import RULES_EPILOG, option_flags, result_flags, take_thresholds, threshold_flags
from .output import Delivery, progress_bar


@click.command(epilog=RULES_EPILOG)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@result_flags
@option_flags(*DETECTING)
@threshold_flags
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run on this Dask cluster, from partitioned GeoParquet with ids to -o NAME.parquet.",
)
def detect(inputs: tuple[str, ...], scheduler: str | None, **flags: Any) -> None:
    """Find what happened to dated outlines, when and by how much.

    INPUT is a GeoPackage, a shapefile or any other vector file; a folder, a glob or a zip of
    them; rasters in GeoTIFF or NetCDF; or stfX's dataset.json.
    """
    delivery, thresholds = Delivery.take(flags), take_thresholds(flags)
    if scheduler:
        detect_on_cluster(scheduler, inputs, delivery, thresholds, flags)
        return
    delivery.check(inputs, flags["layer"])
    with progress_bar() as progress:
        result = stgeo.detect(list(inputs), thresholds=thresholds, progress=progress, **flags)
    delivery.deliver(result)

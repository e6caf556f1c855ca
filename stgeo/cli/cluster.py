"""`stgeo detect --scheduler`."""

from dataclasses import asdict
from typing import Any

import stgeo

from .. import StgeoError
from ..frontend import require
from .output import Delivery, announce, progress_bar

CONNECT_SECONDS = 10


def detect_on_cluster(
    address: str,
    inputs: tuple[str, ...],
    delivery: Delivery,
    thresholds: "stgeo.Thresholds",
    options: dict[str, Any],
) -> None:
    if options.pop("workers") or delivery.report:
        raise StgeoError("--workers and --report are for runs on one machine. Leave them out.")
    require("distributed", "--scheduler")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StgeoError(f"No Dask scheduler answers at {address}: {error}") from error
    with client, progress_bar() as progress:
        try:
            summary, folders = stgeo.detect_partitioned(
                list(inputs),
                delivery.output,
                executor=client.get_executor(pure=False),
                thresholds=thresholds,
                layers=delivery.layers,
                overwrite=delivery.overwrite,
                progress=progress,
                **options,
            )
        except KilledWorker as error:
            raise StgeoError("Workers died again and again. Give each more memory.") from error
    announce(str(summary), asdict(summary), folders, delivery.as_json)

"""`stgeo events`."""

from typing import Any

import click

import stgeo

from .. import frontend
from .flags import RULES_EPILOG, result_flags, take_thresholds, threshold_flags
from .output import Delivery


@click.command(epilog=RULES_EPILOG)
@click.argument("result", metavar="RESULT.gpkg")
@result_flags
@threshold_flags
def events(result: str, **flags: Any) -> None:
    """Apply new thresholds to a saved result, with no new registration.

    They replace all the thresholds that the result was made with.
    """
    delivery, thresholds = Delivery.take(flags), take_thresholds(flags)
    loaded = stgeo.load(result)
    delivery.check(rates=isinstance(loaded, stgeo.Rates))
    frontend.check_in_place(result, delivery.output, delivery.layers)
    delivery.deliver(loaded.rethreshold(thresholds))

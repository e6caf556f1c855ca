"""`stgeo track`."""

from functools import partial
from typing import Any

import click

import stgeo

from .. import frontend
from ..frontend import TRACKED_LAYER, TRACKING, counted
from .flags import layer_file_flags, option_flags
from .output import announce, progress_bar


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@layer_file_flags
@option_flags(*TRACKING)
def track(
    inputs: tuple[str, ...], output: str, overwrite: bool, as_json: bool, **flags: Any
) -> None:
    """Give outlines ids by their shape and position.

    Correct any link by editing the field `object`, then run detect on the output.
    """
    frontend.check_destination(output, [TRACKED_LAYER], overwrite)
    with progress_bar() as progress:
        outlines = stgeo.track(list(inputs), progress=progress, **flags)
    notices = outlines.attrs.pop("notices")
    write = partial(frontend.write_layers, layers={TRACKED_LAYER: outlines}, record={})
    files = frontend.write_or_keep(write, output, overwrite=overwrite)
    objects = outlines["object"].nunique()
    headline = f"{counted(objects, 'object')} in {counted(len(outlines), 'outline')}"
    text = "\n".join([headline, *(f"  notice  {notice}" for notice in notices)])
    facts = {"objects": objects, "outlines": len(outlines), "notices": notices}
    announce(text, facts, files, as_json)

"""`stgeo track`."""

from typing import Any

import click

from ..notices import counted
from .flags import option_flags, output_flags, workers_flag
from .output import announce, progress_bar


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@output_flags
@option_flags("read", "track", without=("track",))
@option_flags("measure", without=("motion", "cumulative", "accuracy", "anchor"))
@workers_flag
def track(
    inputs: tuple[str, ...], output: str, overwrite: bool, as_json: bool, **flags: Any
) -> None:
    """Give outlines ids by their shape and position.

    Correct any link by editing the field `object`, then run detect on the output.
    """
    from .. import pipeline
    from ..io.write.writer import check_outlines_destination, write_outlines

    check_outlines_destination(output, overwrite)
    with progress_bar() as progress:
        outlines = pipeline.track(list(inputs), progress=progress, **flags)
    notices = outlines.attrs.pop("notices")
    file = write_outlines(output, outlines, overwrite=overwrite)
    objects = outlines["object"].nunique()
    headline = f"{counted(objects, 'object')} in {counted(len(outlines), 'outline')}"
    text = "\n".join([headline, *(f"  notice  {notice}" for notice in notices)])
    facts = {"objects": objects, "outlines": len(outlines), "notices": notices}
    announce(text, facts, [file], as_json)

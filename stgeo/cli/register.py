"""`stgeo register`."""

import json
from typing import Any, BinaryIO

import click

from .. import StgeoError, frontend
from .flags import given, option_flags, output_flags


@click.command()
@click.argument("pairs", type=click.File("rb"), default="-")
@output_flags("Write here, not to stdout.", required=False)
@option_flags("fit", "run")
def register(pairs: BinaryIO, output: str | None, overwrite: bool, **flags: Any) -> None:
    """Register pairs of vertex lists, JSON in and JSON out.

    PAIRS is a file, or standard input, that holds [{"x": [[0, 1], [1, 0], [0, 0]], "y": [...]},
    ...]. The answer is [{"translation": [4, 4], "rotation": 0, "scale": 1}, ...]: scaling x and
    turning it counter-clockwise about the origin, then translating it, lays it on y. What is
    unknown is null.
    """
    if output:
        frontend.check_file(output, overwrite)
    try:
        document = json.load(pairs)
    except (ValueError, RecursionError) as error:
        raise StgeoError(f"The pairs are not JSON: {error}.") from error
    answers = frontend.register_pairs(document, **given(flags))
    text = "[" + ",".join(f"\n  {json.dumps(answer)}" for answer in answers) + "\n]\n"
    if output:
        frontend.write_file(output, text.encode(), overwrite=overwrite)
    else:
        click.echo(text, nl=False)

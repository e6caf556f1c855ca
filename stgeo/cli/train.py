"""`stgeo train`."""

from pathlib import Path
from typing import Any

import click

from .. import frontend
from ..frontend import Options, counted, require
from .flags import json_flag, option_flags, output_flags
from .output import announce, progress_bar


@click.command()
@click.argument("method", metavar="{prnet|dcp}")
@click.argument("inputs", metavar="[INPUT...]", nargs=-1)
@output_flags("The weights, a .npz file.")
@click.option("--steps", type=int, metavar="N", help="Default: as many as the shipped weights had.")
@click.option("--seed", type=int, default=0, metavar="N", help="The random seed. Default: 0.")
@option_flags("layer", "crs", "skip_unreadable")
@json_flag
def train(method: str, inputs: tuple[str, ...], output: str, as_json: bool, **flags: Any) -> None:
    """Train a learned method, for use with --weights.

    It learns from simulated shapes and, if INPUT is given, from your outlines in equal measure.
    They need no times or ids. A GPU is used if there is one.
    """
    require("torch", "Training")
    training = {name: flags.pop(name) for name in ("steps", "seed", "overwrite")}
    reading = Options.from_keywords(flags).read
    shapes, notices = frontend.read_shapes(list(inputs), reading) if inputs else ([], [])
    with progress_bar() as progress:
        run = frontend.train(method, output, shapes=shapes, progress=progress, **training)
    own = f" and {counted(len(shapes), 'outline')} of yours" if shapes else ""
    headline = (
        f"Trained {method} on the {run.device} with {counted(run.pairs, 'pair')} "
        f"made from simulated shapes{own}. Final loss: {run.loss:.3f}"
    )
    text = "\n".join([headline, *(f"  notice  {notice}" for notice in notices)])
    facts = {"method": method, "seed": training["seed"], "outlines": len(shapes), **run._asdict()}
    announce(text, {**facts, "notices": list(map(str, notices))}, [Path(output)], as_json)

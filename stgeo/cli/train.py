"""`stgeo train`."""

from pathlib import Path
from typing import Any

import click

from ..errors import require
from ..notices import counted
from .output import announce, progress_bar


@click.command()
@click.argument("method", metavar="{prnet|dcp}")
@click.argument("inputs", metavar="[INPUT...]", nargs=-1)
@click.option("-o", "--output", required=True, metavar="FILE", help="The weights, a .npz file.")
@click.option("--overwrite", is_flag=True, help="Replace that file if it exists.")
@click.option("--steps", type=int, metavar="N", help="Default: as many as the shipped weights had.")
@click.option("--seed", type=int, default=0, metavar="N", help="Of all that is random. Default: 0.")
@click.option("--layer", help="The layer to read, where a file holds several.")
@click.option("--crs", metavar="CRS", help="The CRS of input that has none, or 'planar'.")
@click.option("--skip-unreadable", is_flag=True, help="Go on past files that cannot be read.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def train(
    method: str,
    inputs: tuple[str, ...],
    output: str,
    overwrite: bool,
    steps: int | None,
    seed: int,
    as_json: bool,
    **reading: Any,
) -> None:
    """Train a learned method, for use with --weights.

    It learns from simulated shapes and, if INPUT is given, from your outlines in equal measure.
    They need no times or ids. A GPU is used if there is one.
    """
    require("torch", "Training")
    from ..options import ReadOptions
    from ..training import trainer
    from ..training.layers import read_shapes

    shapes, notices = read_shapes(list(inputs), ReadOptions(**reading)) if inputs else ([], [])
    with progress_bar() as progress:
        run = trainer.train(
            method,
            output,
            shapes=shapes,
            steps=steps,
            seed=seed,
            overwrite=overwrite,
            progress=progress,
        )
    own = f" and {counted(len(shapes), 'outline')} of yours" if shapes else ""
    headline = (
        f"Trained {method} on the {run.device} with {counted(run.pairs, 'pair')} "
        f"made from simulated shapes{own}. Final loss: {run.loss:.3f}"
    )
    text = "\n".join([headline, *(f"  notice  {notice}" for notice in notices)])
    facts = {"method": method, "seed": seed, "outlines": len(shapes), **run._asdict()}
    announce(text, {**facts, "notices": list(map(str, notices))}, [Path(output)], as_json)

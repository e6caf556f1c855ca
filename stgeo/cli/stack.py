"""`stgeo stack`."""

from io import BytesIO
from pathlib import Path
from typing import Any

import click

import stgeo

from .. import frontend
from ..frontend import STACK_LAYER, counted
from .flags import json_flag, object_flag, output_flags
from .output import announce

PICTURES = (".png", ".pdf", ".svg")


@click.command()
@click.argument("result", metavar="RESULT.gpkg")
@output_flags("A .gpkg or other file of layers; or a .png, .pdf or .svg of one object.")
@object_flag
@json_flag
def stack(
    result: str, output: str, overwrite: bool, objects: tuple[str, ...], as_json: bool
) -> None:
    """Lay each outline back on its object's first, to see what broke off."""
    suffix = Path(output).suffix.lower()
    if suffix in PICTURES:
        frontend.check_file(output, overwrite)
    else:
        frontend.check_destination(output, [STACK_LAYER], overwrite)
    loaded = frontend.with_outlines(stgeo.load(result), result)
    if suffix in PICTURES:
        title, picture = _picture(loaded, objects or None, suffix)
        files = [frontend.write_file(output, picture, overwrite=overwrite)]
        announce(title, {"title": title}, files, as_json)
        return
    layer = loaded.body_frame(objects or None)
    files = [loaded.write_frames(output, layer, overwrite=overwrite)]
    facts = {"outlines": len(layer), "objects": layer["object"].nunique()}
    text = f"{counted(len(layer), 'outline')} of {counted(facts['objects'], 'object')}"
    announce(text, facts, files, as_json)


def _picture(result: Any, objects: Any, suffix: str) -> tuple[str, bytes]:
    plot, picture = result.plot, BytesIO()
    import matplotlib

    matplotlib.use("agg")
    ax = plot.stack(objects)
    ax.figure.savefig(picture, format=suffix[1:], dpi=200)
    return ax.get_title(loc="left"), picture.getvalue()

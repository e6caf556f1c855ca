"""`stgeo at`."""

import click

import stgeo

from .. import frontend
from ..frontend import FRAMES_LAYER, counted
from .flags import json_flag, object_flag, output_flags
from .output import announce, progress_bar


@click.command()
@click.argument("result", metavar="RESULT.gpkg")
@output_flags("A .gpkg, which may be the result's own; or .shp, .geojson, .fgb, .parquet or .csv.")
@click.option("--time", "times", metavar="TIME", multiple=True, help="A time. May be repeated.")
@click.option(
    "--every", metavar="DURATION", help="Such as '6 h' or '1 year'. From the data if unset."
)
@object_flag
@json_flag
def at(
    result: str,
    output: str,
    overwrite: bool,
    times: tuple[str, ...],
    every: str | None,
    objects: tuple[str, ...],
    as_json: bool,
) -> None:
    """Draw each object at given times, or as the frames of a film.

    A body is carried along the ground at a steady spin, and a front moves through the ground that
    it gained. The layer is styled to play in QGIS, with drawn outlines dashed.
    """
    frontend.check_destination(output, [FRAMES_LAYER], overwrite)
    loaded = frontend.with_outlines(stgeo.load(result), result)
    with progress_bar() as progress:
        frames = loaded.at(times or None, every=every, object=objects or None, progress=progress)
    frontend.check_frames(frames, loaded.outlines)
    files = [loaded.write_frames(output, frames, overwrite=overwrite)]
    facts = {
        "outlines": len(frames),
        "observed": int(frames["observed"].sum()),
        "objects": frames["object"].nunique(),
        "times": frames["time"].nunique(),
    }
    text = (
        f"{counted(len(frames), 'outline')} of {counted(facts['objects'], 'object')} at "
        f"{counted(facts['times'], 'time')}: {facts['observed']:,} observed, "
        f"{len(frames) - facts['observed']:,} drawn"
    )
    announce(text, facts, files, as_json)

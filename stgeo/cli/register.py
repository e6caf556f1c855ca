"""stgeo register: the registration service of the thesis's figure 4.1, as a command."""

import cmath
import json
import math
from typing import Any, BinaryIO

import click

import stgeo

from .. import StgeoError, frontend
from .flags import option_flags, output_flags

# Far finer than any fit, and coarse enough that a shift of 4 prints as 4.0.
DECIMALS = 9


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
    sources, targets = _read_pairs(pairs)
    options = {name: value for name, value in flags.items() if value is not None}
    fits = stgeo.register(sources, targets, **options)
    answers = map(
        _answer, fits.itertuples(), (complex(*each.centroid.coords[0]) for each in sources)
    )
    text = "[" + ",".join(f"\n  {json.dumps(answer)}" for answer in answers) + "\n]\n"
    if output:
        frontend.write_file(output, text.encode(), overwrite=overwrite)
    else:
        click.echo(text, nl=False)


def _read_pairs(file: BinaryIO) -> tuple[Any, Any]:
    try:
        pairs = json.load(file)
    except (ValueError, RecursionError) as error:
        raise StgeoError(f"The pairs are not JSON: {error}.") from error
    if not isinstance(pairs, list):
        raise StgeoError('The pairs must be a list, as in [{"x": [...], "y": [...]}].')
    numbered = list(enumerate(pairs, start=1))
    return [_outline(*each, "x") for each in numbered], [_outline(*each, "y") for each in numbered]


def _outline(number: int, pair: Any, side: str) -> Any:
    import numpy as np
    import shapely

    refusal = StgeoError(f"Pair {number} needs {side!r}: three or more [x, y] of finite numbers.")
    try:
        vertices = np.array(pair[side], float)
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise refusal from error
    if vertices.shape[1:] != (2,) or len(vertices) < 3 or not np.isfinite(vertices).all():
        raise refusal
    return shapely.Polygon(vertices)


def _answer(fit: Any, centroid: complex) -> dict[str, Any]:
    # This format's translation is the offset of the matrix, not the travel of the centroid.
    turn = 0.0 if math.isnan(fit.rotation) else math.radians(fit.rotation)
    offset = centroid + complex(fit.dx, fit.dy) - fit.scale * cmath.exp(1j * turn) * centroid
    x, y, rotation, scale = (
        None if math.isnan(value) else round(float(value), DECIMALS) + 0.0
        for value in (offset.real, offset.imag, fit.rotation, fit.scale)
    )
    return {"translation": None if x is None else [x, y], "rotation": rotation, "scale": scale}

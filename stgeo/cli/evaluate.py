"""`stgeo evaluate`."""

from pathlib import Path
from typing import Any

import click

from .. import StgeoError, frontend
from ..frontend import ALL_STUDIES, METHODS, choose, settings
from .flags import given, json_flag, option_flags, output_flags
from .output import announce, progress_bar

DEFAULT_METHOD = settings("method")[0].default


@click.command()
@click.argument("folder", required=False)
@click.option(
    "--method",
    default=DEFAULT_METHOD,
    metavar="NAME,...",
    help=f"Of {', '.join(METHODS)}; or all. Default: {DEFAULT_METHOD}.",
)
@option_flags("fit", without=("method",))
@click.option(
    "--study",
    default=ALL_STUDIES[0],
    metavar="NAME,...",
    help=f"Of {', '.join(ALL_STUDIES)}; or all. Default: {ALL_STUDIES[0]}.",
)
@output_flags("Write CSV and M1 pictures here.", required=False, metavar="FOLDER")
@json_flag
def evaluate(
    folder: str | None,
    method: str,
    study: str,
    output: str | None,
    overwrite: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Score methods by M1 and M2 on the thesis's tests.

    Runs eleven simulated scenarios, or the stfX experiments in FOLDER. Both scores are 1 at best.
    """
    methods, studies = choose("method", method, METHODS), choose("study", study, ALL_STUDIES)
    options = given(flags)
    experiments = frontend.read_experiments(folder) if folder else None
    paths = [Path(output, name) for name in frontend.file_names(methods, studies)] if output else []
    for path in paths:
        _make_folder(path.parent)
        frontend.check_file(path, overwrite)
    with progress_bar() as progress:
        comparison = frontend.Comparison.run(methods, studies, experiments, progress, **options)
    files = [
        frontend.write_file(path, comparison.file(path.name), overwrite=overwrite) for path in paths
    ]
    announce(str(comparison), comparison.records(), files, as_json)


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StgeoError(f"Cannot make the folder {folder}: {error.strerror}.") from error

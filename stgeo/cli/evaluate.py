"""stgeo evaluate: the thesis's protocol and studies, as tables, CSV and pictures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ..errors import StgeoError, unknown
from ..evaluation.studies import IMMUTABILITY_STUDY, STUDIES
from ..methods import METHODS
from ..options import FitOptions
from .flags import option_flags
from .output import announce, progress_bar

ALL_STUDIES = (*STUDIES, IMMUTABILITY_STUDY)


@click.command()
@click.argument("folder", required=False)
@click.option(
    "--method",
    default=FitOptions.method,
    metavar="NAME,...",
    help=f"Of {', '.join(METHODS)}; or all. Default: {FitOptions.method}.",
)
@option_flags("fit", without=("method",))
@click.option(
    "--study",
    default=ALL_STUDIES[0],
    metavar="NAME,...",
    help=f"Of {', '.join(ALL_STUDIES)}; or all. Default: {ALL_STUDIES[0]}.",
)
@click.option("-o", "--output", type=Path, metavar="FOLDER", help="Write CSV and M1 pictures here.")
@click.option("--overwrite", is_flag=True, help="Replace earlier files in that folder.")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
def evaluate(
    folder: str | None,
    method: str,
    study: str,
    output: Path | None,
    overwrite: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Score methods by M1 and M2 on the thesis's tests.

    Runs eleven simulated scenarios, or the stfX experiments in FOLDER. Both scores are 1 at best.
    """
    from ..evaluation.comparison import Comparison, file_names
    from ..evaluation.experiments import read_experiments
    from ..io.write.writer import check_file, write_file

    methods, studies = _names(method, "method", tuple(METHODS)), _names(study, "study", ALL_STUDIES)
    options = {name: value for name, value in flags.items() if value is not None}
    experiments = read_experiments(folder) if folder else None
    paths = [output / name for name in file_names(methods, studies)] if output else []
    for path in paths:
        _make_folder(path.parent)
        check_file(path, overwrite)
    with progress_bar() as progress:
        comparison = Comparison.run(methods, studies, experiments, progress, **options)
    files = [write_file(path, comparison.file(path.name), overwrite=overwrite) for path in paths]
    announce(str(comparison), comparison.records(), files, as_json)


def _names(text: str, what: str, known: Sequence[str]) -> list[str]:
    names = [name.strip().lower() for name in text.split(",")]
    for name in names:
        if name not in (*known, "all"):
            raise unknown(what, name, (*known, "all"))
    return list(known if "all" in names else dict.fromkeys(names))


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StgeoError(f"Cannot make the folder {folder}: {error.strerror}.") from error

"""Flags built from the library's own tables, so that the command line has every option."""

from collections.abc import Callable, Mapping
from dataclasses import Field
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ..events.quantities import EXTENT_HELP, EXTENTS, IMMUTABILITY_HELP, QUANTITIES
from ..layers import DEFAULT_LAYERS, DRAWN_LAYERS
from ..options import Options

if TYPE_CHECKING:
    from ..events.thresholds import Thresholds

Command = TypeVar("Command", bound=Callable[..., Any])

THRESHOLD_KEYS = (*QUANTITIES, "immutability", "extent")
RULES_EPILOG = (
    "RULES are delta, directed, absolute, rate and noise, as in "
    "--translation directed=5km,noise=200m. A value alone is directed. "
    "With no thresholds at all, each object gets its own from its size and precision."
)
_METAVARS = {"field": "FIELD", "fields": "FIELD,...", "crs": "CRS", "file": "FILE"}


def _stacked(*flags: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return decorate


def option_flags(*groups: str, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """A flag for each option of these groups. One that is not given arrives as None."""
    return _stacked(
        *(
            _flag(option)
            for group, option in Options.declared()
            if group in groups and option.name not in without
        )
    )


def _flag(option: Field[Any]) -> Callable[[Command], Command]:
    name, about = option.name.replace("_", "-"), option.metadata
    settings: dict[str, Any] = {"default": None, "help": about["help"]}
    if about["kind"] == "flag":
        opposite = f"/--no-{name}" if option.default is None else ""
        return click.option(f"--{name}{opposite}", is_flag=True, **settings)
    if about["choices"]:
        settings["help"] += f" Default: {option.default}."
        return click.option(f"--{name}", metavar=f"[{'|'.join(about['choices'])}]", **settings)
    if option.name == "id":
        settings["help"] += " 'false' says that all rows are one object."
        settings["callback"] = lambda _, __, text: False if str(text).lower() == "false" else text
    return click.option(f"--{name}", metavar=_METAVARS.get(about["kind"]), **settings)


def threshold_flags(command: Command) -> Command:
    return _stacked(
        click.option(
            "--thresholds", metavar="FILE", help="A TOML or JSON file. The flags below amend it."
        ),
        *(
            click.option(f"--{key}", metavar="RULES", help=quantity.help)
            for key, quantity in QUANTITIES.items()
        ),
        click.option("--immutability", metavar="DURATION", help=IMMUTABILITY_HELP),
        click.option("--extent", metavar=f"[{'|'.join(EXTENTS)}]", help=EXTENT_HELP),
    )(command)


def take_thresholds(flags: dict[str, Any]) -> "Thresholds":
    """The thresholds that `threshold_flags` gathered, which leave `flags`."""
    from ..events.thresholds import Thresholds

    changes: Mapping[str, Any] = {key: flags.pop(key) for key in THRESHOLD_KEYS}
    return Thresholds.of(flags.pop("thresholds")).merged(changes)


def output_flags(command: Command) -> Command:
    return _stacked(
        click.option(
            "-o",
            "--output",
            required=True,
            metavar="FILE",
            help="A .gpkg; or .shp, .geojson, .fgb, .parquet or .csv, for a file a layer.",
        ),
        click.option("--overwrite", is_flag=True, help="Replace an earlier result."),
        click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON."),
    )(command)


def result_flags(command: Command) -> Command:
    return _stacked(
        output_flags,
        click.option(
            "--layers",
            metavar="NAME,...",
            help=f"Of {', '.join(DEFAULT_LAYERS)} (default), {', '.join(DRAWN_LAYERS)}; or all.",
        ),
        click.option("--report", metavar="FILE", help="Also write this HTML report."),
    )(command)


workers_flag = click.option(
    "--workers", type=click.IntRange(1), metavar="N", help="Threads. Default: all cores."
)

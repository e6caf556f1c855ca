"""The `stgeo` command, and the one place where a refusal becomes a message."""

import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

from .. import StgeoError, __version__
from ..frontend import unknown

# Each is a module here that holds a command of its name.
COMMANDS = (
    "detect",
    "rates",
    "update",
    "events",
    "totals",
    "visits",
    "forecast",
    "at",
    "stack",
    "report",
    "info",
    "track",
    "register",
    "serve",
    "evaluate",
    "train",
)


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows a pipe has the local code page, which cannot spell every name.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, TextIOWrapper):
                encoding = stream.encoding if stream.isatty() else "utf-8"
                stream.reconfigure(encoding=encoding, errors="backslashreplace")
        return super().main(*args, **options)

    def list_commands(self, context: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, context: click.Context, name: str) -> click.Command:
        if name not in COMMANDS:
            raise unknown("command", name, COMMANDS)
        return getattr(import_module(f".{name}", __package__), name)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except StgeoError as error:
            raise Refusal(str(error)) from error


@click.command(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="stgeo")
def main() -> None:
    """What happened to an outline, when and by how much.

    Start with: stgeo detect icebergs.gpkg -o events.gpkg
    """

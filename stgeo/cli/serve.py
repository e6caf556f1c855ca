"""`stgeo serve`."""

from typing import Any

import click

from .. import frontend
from .flags import given, option_flags


@click.command()
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Where to listen. There are no accounts: all who reach the port can use it.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8080,
    show_default=True,
    metavar="N",
    help="0 is any free port.",
)
@option_flags("fit", "run")
def serve(host: str, port: int, **flags: Any) -> None:
    """Answer stfX's HTTP API, until Ctrl-C.

    Storyboards are under /stfx, and /cpd-all answers as `stgeo register` does. Storyboards are
    kept in memory, and are gone when the server stops.
    """
    for package in ("flask", "waitress"):
        frontend.require(package, "stgeo serve")
    server = frontend.Server(host, port, **given(flags))
    if not server.local:
        click.echo("There are no accounts or encryption: trust all who reach this port.", err=True)
    click.echo(f"Serving {server.url}/stfx and {server.url}/cpd-all until Ctrl-C.")
    server.run()

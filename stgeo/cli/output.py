"""What the commands that make a result share: progress, checking the destination, delivery."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import click

from .. import frontend
from ..frontend import DEFAULT_LAYERS, LAYERS, RATE_LAYERS, choose


@contextmanager
def progress_bar() -> Iterator[Any]:
    """A callback that draws on stderr, if that is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda fraction, stage: bar.update(task, completed=fraction, description=stage)


@dataclass(frozen=True)
class Delivery:
    """Where a result goes. Made before the work, so that a bad destination is refused first."""

    output: str
    layers: str | None
    report: str | None
    overwrite: bool
    as_json: bool

    @classmethod
    def take(cls, flags: dict[str, Any]) -> Self:
        """Remove from `flags` what `result_flags` gathered."""
        return cls(**{name: flags.pop(name) for name in cls.__dataclass_fields__})

    def check(
        self, inputs: Sequence[str] = (), layer: str | None = None, rates: bool = False
    ) -> None:
        offered, usual = (RATE_LAYERS, RATE_LAYERS) if rates else (LAYERS, DEFAULT_LAYERS)
        names = choose("layer", self.layers or usual, offered)
        run = {"paths": inputs, "options": {"layer": layer or ""}}
        frontend.check_destination(self.output, names, self.overwrite, run)
        if self.report:
            frontend.check_report(self.report, self.overwrite)

    def deliver(self, result: Any) -> None:
        files = frontend.write_or_keep(
            result.write, self.output, layers=self.layers, overwrite=self.overwrite
        )
        if self.report:
            files.append(result.report(self.report, overwrite=self.overwrite))
        summary = result.summary()
        announce(str(summary), asdict(summary), files, self.as_json)


def announce(text: str, facts: dict[str, Any], files: Sequence[Path], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps({**facts, "files": files}, indent=2, default=str))
    else:
        click.echo("\n".join([text, *(f"Wrote {file}" for file in files)]))

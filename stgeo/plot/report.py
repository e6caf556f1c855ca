"""The report: one HTML page that holds all its own data, style and script."""

import shlex
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import __version__
from ..io.write.writer import check_report, write_file
from ..notices import counted
from ..record import plain_options
from ..templates import render
from .report_data import page_data
from .wording import called, period, typeset

if TYPE_CHECKING:
    from ..result import Result

# The stories of this many objects stand at the top; any other's shows when it is chosen.
STORIES_SHOWN = 6


def write_report(result: "Result", path: str | PathLike[str], *, overwrite: bool = False) -> Path:
    check_report(path, overwrite)
    return write_file(path, page_of(result).encode(errors="replace"), overwrite=overwrite)


def page_of(result: "Result") -> str:
    summary, data = result.summary(), page_data(result)
    stories = [each["story"] for each in data["objects"][:STORIES_SHOWN]]
    if (untold := summary.objects - len(stories)) > 0:
        rest = f"Choose an object below for the story of any of the other {untold:,}."
        stories = [data["census"], *stories, rest]
    if summary.why_no_events:
        stories.append(f"No threshold was reached: {typeset(summary.why_no_events)}.")
    subject = counted(summary.objects, "object")
    if summary.objects == 1:
        subject = called(result.outlines["object"].iloc[0])
    return render(
        "plot/page/report.html",
        title=f"{subject}, {period(result.outlines['time'])}",
        sizes=f"{counted(summary.outlines, 'outline')}, {counted(summary.steps, 'step')}"
        f" and {counted(len(result.events), 'event')}",
        stories=stories,
        omissions=data.pop("omissions"),
        summary=summary,
        command=as_command("detect", result.analysis.paths, result),
        python=as_python("detect", result.analysis.paths, result),
        version=__version__,
        data=data,
    )


def as_command(verb: str, paths: tuple[str, ...], result: Any) -> str:
    output = "events" if verb == "detect" else verb
    lines = [f"stgeo {verb} {shlex.join(paths) or 'INPUT'} -o {output}.gpkg"]
    for name, value in (plain_options(result.options) | result.thresholds.to_mapping()).items():
        flag = name.replace("_", "-")
        if isinstance(value, bool) and name != "id":
            lines.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            lines.append(f"--{flag} {shlex.quote(_as_flag(value))}")
    return " \\\n  ".join(lines)


def _as_flag(value: Any) -> str:
    if isinstance(value, dict):
        return ",".join(f"{rule}={limit}" for rule, limit in value.items())
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def as_python(verb: str, paths: tuple[str, ...], result: Any) -> str:
    keywords = plain_options(result.options)
    if thresholds := result.thresholds.to_mapping():
        keywords["thresholds"] = thresholds
    source = repr(paths[0] if len(paths) == 1 else list(paths)) if paths else "outlines"
    arguments = [source, *(f"{name}={value!r}" for name, value in keywords.items())]
    if not keywords:
        return f"stgeo.{verb}({arguments[0]})"
    return f"stgeo.{verb}(\n" + "".join(f"    {each},\n" for each in arguments) + ")"

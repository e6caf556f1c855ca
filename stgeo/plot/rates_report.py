"""The report on rates: one HTML page with its figures inside, which prints as it shows."""

from base64 import b64encode
from collections.abc import Iterator
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import __version__
from ..colours import COAST_COLOURS
from ..io.write.writer import check_report, write_file
from ..notices import counted
from ..templates import render
from ..transects.statistics import best_rates
from .rates import RatePlots
from .report import as_command, as_python
from .wording import Calendar, period

if TYPE_CHECKING:
    from ..rates_result import Rates

# The events that moved most ground are told in sentences, and more of them listed.
EVENTS_TOLD, EVENTS_LISTED = 3, 100
DOTS_PER_INCH = 150


def write_rates_report(rates: "Rates", path: str | PathLike[str], *, overwrite: bool) -> Path:
    check_report(path, overwrite)
    events = rates.events.assign(swept=rates.events["amount"] * rates.events["length"])
    events = events.sort_values(["swept", "length"], ascending=False)[:EVENTS_LISTED]
    rows = [_in_words(event, rates) for event in events.itertuples()]
    page = render(
        "plot/page/rates.html",
        title=f"Rates of change, {period(rates.lines['time'])}",
        summary=rates.summary(),
        overview=_overview(rates),
        events=rows,
        told=[row for row in rows if row["amount"]][:EVENTS_TOLD],
        unlisted=len(rates.events) - len(rows),
        figures=dict(_figures(rates)),
        colours=COAST_COLOURS,
        command=as_command("rates", rates.run.paths, rates),
        python=as_python("rates", rates.run.paths, rates),
        version=__version__,
    )
    return write_file(path, page.encode(errors="replace"), overwrite=overwrite)


def _overview(rates: "Rates") -> str:
    transects, summary = rates.transects, rates.summary()
    if len(transects) == 1:
        return f"On its one transect: {rates.describe(transects['transect'].iloc[0])}."
    words = {"retreat": "retreated", "advance": "advanced", "stable": "showed no sure trend"}
    parts = [f"{summary.trends[key]:,} {words[key]}" for key in words if key in summary.trends]
    if unknown := sum(summary.no_trend.values()):
        parts.append(f"{unknown:,} could be given no trend")
    told = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    median = f" The median rate is {summary.rates['median']}." if summary.rates else ""
    return f"Of {counted(len(transects), 'transect')}, {told}.{median}"


def _in_words(event: Any, rates: "Rates") -> dict[str, Any]:
    units, is_move = rates.units, pd.notna(event.amount)
    start, end = Calendar.of(rates.lines["time"].drop_duplicates()).span(event.t_start, event.t_end)
    return {
        "type": event.type,
        "transects": " to ".join(dict.fromkeys(map(str, (event.from_tr, event.to_tr)))),
        "length": units.show(event.length, "length"),
        "start": start,
        "end": end,
        "ongoing": event.ongoing,
        "amount": units.show(event.amount, "length") if is_move else "",
        "largest": units.show(event.largest, "length") if is_move else "",
        "rate": units.show(event.rate, "speed") if is_move else "",
    }


def _figures(rates: "Rates") -> Iterator[tuple[str, str]]:
    """By their descriptions. They are made without pyplot, so that any thread may."""
    plots = RatePlots(rates, lambda *size: Figure(size, layout="constrained"))
    yield "The transects, coloured by rate", _png(plots.map())
    if len(rates.transects) > 1 and len(rates.positions):
        yield "The rate along the coast", _png(plots.along())
        yield "Position by place and time", _png(plots.positions())
    speeds = best_rates(rates.transects)
    # The extremes of all are mostly those with fewest dates, so those with a trend come first.
    has_trend = rates.transects["trend"].isin(["advance", "retreat"]).to_numpy()
    speeds = np.where(has_trend | ~has_trend.any(), speeds, np.nan)
    if np.isfinite(speeds).any():
        for name in (
            rates.transects["transect"].iloc[[np.nanargmin(speeds), np.nanargmax(speeds)]].unique()
        ):
            yield f"The positions on transect {name}", _png(plots.series(name))


def _png(ax: Axes) -> str:
    picture, figure = BytesIO(), ax.figure.figure
    figure.savefig(picture, format="png", dpi=DOTS_PER_INCH)
    return b64encode(picture.getvalue()).decode()

"""How each layer looks in QGIS."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...colours import (
    CHANGE_COLOURS,
    COAST_COLOURS,
    EVENT_COLOURS,
    FAINT,
    INK,
    MOTION_COLOURS,
    RATE_RAMP,
    TIME_RAMP,
)
from ...templates import render
from .drivers import are_stretches, is_linear
from .fields import MILLISECONDS

# A legend longer than this hides the other layers' legends.
MOST_PERIODS = 8

# Events that happen together share one outline. Dashes over a solid line let both be seen.
DASHES = {
    "dash": ("rotation", "advance", "retreat", "split", "merge"),
    "dot": ("scale", "turn", "deformation"),
}


class Entry(NamedTuple):
    """A line of a legend, and its symbol. Sizes are in millimetres."""

    match: str  # a category's value, or a rule's expression; none, for a layer of one symbol
    label: str
    colour: str
    width: float
    dashes: str = "solid"
    level: int = 1  # its line is drawn over all those of a lower level
    fill: float = 0  # the opacity of an area; a line has none
    pattern: str = "solid"
    head: float = 0  # the size of an arrowhead
    casing: str | None = None  # the colour of an edge along a line


def style_of(name: str, layer: pd.DataFrame) -> str:
    """The QML of one of stgeo's layers: its symbols and, for dated rows, temporal settings."""
    field, legend = LEGENDS["stretches" if are_stretches(layer) else name]
    animated = "t_start" in layer and _is_dated(layer["t_start"])
    values = {"field": field, "legend": legend(layer), "animated": animated}
    return render("io/write/style.qml", rgba=_rgba, **values)


def _outlines(layer: pd.DataFrame) -> list[Entry]:
    return [Entry(*period, 0.3, fill=0.12) for period in _periods(layer["t_start"])]


def _steps(layer: pd.DataFrame) -> list[Entry]:
    return [
        Entry("moved", "moved", MOTION_COLOURS["moved"], 0.35, head=3),
        Entry("in_place", "in place", MOTION_COLOURS["in_place"], 0.25),
        Entry("uncertain", "uncertain", MOTION_COLOURS["uncertain"], 0.35, "dash", head=3),
    ]


def _events(layer: pd.DataFrame) -> list[Entry]:
    return [_event(kind, kind) for kind in _in_order(set(layer["type"].unique())) or EVENT_COLOURS]


def _timeline(layer: pd.DataFrame) -> list[Entry]:
    kinds = _in_order(set(",".join(layer["types"].dropna().unique()).split(",")))
    active = [_event(f"array_contains(string_to_array(types), '{kind}')", kind) for kind in kinds]
    return [*active, Entry("ELSE", "no event", FAINT, 0.3, fill=0.3)]


def _changes(layer: pd.DataFrame) -> list[Entry]:
    gained = [
        Entry(f"change = 'gained' AND {rule}", f"gained {label}", colour, 0, fill=1)
        for rule, label, colour in _periods(layer["t_end"])
    ]
    lost = CHANGE_COLOURS["lost"]
    return [*gained, Entry("change = 'lost'", "lost", lost, 0.25, fill=1, pattern="b_diagonal")]


def _fronts(layer: pd.DataFrame) -> list[Entry]:
    arrows = [
        Entry(f"change = '{change}' AND NOT spot", change, CHANGE_COLOURS[change], 0.35)
        for change in ("advance", "retreat")
    ]
    arrows.append(Entry("ELSE", "spot", INK, 0.35, "dot"))
    # A pale edge, since these arrows cross the darkest colours of the changes.
    return [arrow._replace(head=3.4, casing=FAINT) for arrow in arrows]


def _transects(layer: pd.DataFrame) -> list[Entry]:
    """Three classes to each side of zero. An arrowhead points outward, where that is known."""
    rate, middle = "coalesce(lrr, epr)", len(RATE_RAMP) // 2
    limit = rate_limit(layer["lrr"].fillna(layer["epr"]).to_numpy(float))
    low, high = (_one_figure(limit * share) for share in (0.15, 0.5))
    classes = {f"over {high:g}": (high, np.inf), f"{low:g} to {high:g}": (low, high)}
    classes[f"under {low:g}"] = (0, low)
    entries = []
    for word, sign, colours in (("retreat", "-", RATE_RAMP), ("advance", "", RATE_RAMP[::-1])):
        side = []
        for (label, (least, most)), colour in zip(classes.items(), colours, strict=False):
            rule = f"trend IS NOT 'stable' AND {sign}{rate} > {least:g}"
            rule += f" AND {sign}{rate} <= {most:g}" * (most < np.inf)
            side.append(Entry(rule, f"{word} {label}", colour, 0.35, head=2.4))
        entries.append(side)
    stable = Entry(f"trend = 'stable' OR {rate} = 0", "stable", RATE_RAMP[middle], 0.2, head=1.6)
    return [
        *entries[0],
        stable,
        *entries[1][::-1],
        Entry("ELSE", "no rate: see why", INK, 0.2, "dot"),
    ]


def _stretches(layer: pd.DataFrame) -> list[Entry]:
    return [
        Entry(kind, kind, colour, 0.4 if kind == "immutability" else 0.8, casing="#FFFFFF")
        for kind, colour in COAST_COLOURS.items()
    ]


def _lines(layer: pd.DataFrame) -> list[Entry]:
    fill = 0 if is_linear("lines", layer) else 0.06
    return [Entry(*period, 0.3, fill=fill) for period in _periods(layer["t_start"])]


def rate_limit(rates: np.ndarray) -> float:
    """Where a scale of colours about zero ends. The few most extreme rates lie beyond it."""
    sizes = np.abs(rates[np.isfinite(rates)])
    return float((np.quantile(sizes, 0.95) or sizes.max()) if len(sizes) else 0) or 1.0


def _one_figure(number: float) -> float:
    return float(f"{number:.1g}")


# By layer: the field whose values the entries match, unless they match by rule, and the entries.
LEGENDS: dict[str, tuple[str | None, Callable[[pd.DataFrame], list[Entry]]]] = {
    "outlines": (None, _outlines),
    "steps": ("motion", _steps),
    "events": ("type", _events),
    "timeline": (None, _timeline),
    "tracks": (None, lambda _: [Entry("", "", INK, 0.2, head=2.4)]),
    "changes": (None, _changes),
    "fronts": (None, _fronts),
    "transects": (None, _transects),
    "stretches": ("type", _stretches),
    "lines": (None, _lines),
    "boxes": (None, lambda _: [Entry("", "", INK, 0.4, fill=0.03)]),
}


def _event(match: str, kind: str) -> Entry:
    dashed = [(name, level) for level, name in enumerate(DASHES, 2) if kind in DASHES[name]]
    dashes, level = dashed[0] if dashed else ("solid", 1)
    return Entry(match, kind, EVENT_COLOURS[kind], 0.7, dashes, level, fill=0.06)


def _rgba(colour: str, opacity: float = 1.0) -> str:
    return ",".join(map(str, [*bytes.fromhex(colour[1:]), round(255 * opacity)]))


def _in_order(kinds: set[str]) -> list[str]:
    return [kind for kind in EVENT_COLOURS if kind in kinds]


def _is_dated(times: pd.Series) -> bool:
    return pd.api.types.is_datetime64_any_dtype(times)


def _periods(times: pd.Series) -> Iterator[tuple[str, str, str]]:
    """Cut a time field into a few periods: the expression, label and colour of each."""
    distinct = np.unique(times.dropna().to_numpy(MILLISECONDS if _is_dated(times) else float))
    if not len(distinct):
        return
    if _is_dated(times):
        field = f"epoch(to_datetime({times.name}))"
        numbers, labels = distinct.astype(np.int64), _dates(distinct)
    else:
        field, numbers, labels = str(times.name), distinct, [f"{each:.10g}" for each in distinct]
    periods = np.array_split(np.arange(len(distinct)), min(len(distinct), MOST_PERIODS))
    # Cuts lie between the times, so that a format that rounds them loses no row.
    cuts = [f"{(numbers[each[0] - 1] + numbers[each[0]]) / 2:f}" for each in periods[1:]]
    for number, period in enumerate(periods):
        after = [f"{field} >= {cuts[number - 1]}"] if number else []
        before = [f"{field} < {cut}" for cut in cuts[number : number + 1]]
        label = " to ".join(dict.fromkeys([labels[period[0]], labels[period[-1]]]))
        yield " AND ".join(after + before) or "TRUE", label, _ramp(number / len(periods))


def _dates(times: np.ndarray) -> list[str]:
    """Labels no finer than the times' span calls for."""
    days = (times[-1] - times[0]) / np.timedelta64(1, "D")
    text = np.datetime_as_string(times, unit="D" if days >= MOST_PERIODS else "m")
    return np.char.replace(text, "T", " ").tolist()


def _ramp(share: float) -> str:
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in TIME_RAMP])
    places = np.linspace(0, 1, len(stops))
    return "#" + bytes(round(np.interp(share, places, band)) for band in stops.T).hex()

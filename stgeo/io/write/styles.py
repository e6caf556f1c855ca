"""How each layer looks in QGIS."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from ...colours import CHANGE_COLOURS, EVENT_COLOURS, FAINT, INK, MOTION_COLOURS, TIME_RAMP
from . import qml
from .drivers import MILLISECONDS
from .qml import Entry, Symbol

# A legend longer than this hides the other layers' legends.
MOST_PERIODS = 8

# Events that happen together share one outline. Dashes over a solid line let both be seen.
DASHES = {
    "dash": ("rotation", "advance", "retreat", "split", "merge"),
    "dot": ("scale", "turn", "deformation"),
}


def style_of(name: str, layer: pd.DataFrame) -> str:
    """The QML of one of stgeo's layers: its symbols and, for dated rows, temporal settings."""
    return qml.document(RENDERERS[name](layer), animated=_is_dated(layer["t_start"]))


def _outlines(layer: pd.DataFrame) -> str:
    return qml.ruled(
        [
            Entry(rule, label, Symbol("fill", (qml.fill(colour, 0.12), qml.stroke(colour, 0.3))))
            for rule, label, colour in _periods(layer["t_start"])
        ]
    )


def _steps(layer: pd.DataFrame) -> str:
    symbols = {motion: _arrow(colour) for motion, colour in MOTION_COLOURS.items()}
    symbols["in_place"] = Symbol("line", (qml.stroke(MOTION_COLOURS["in_place"], 0.25),))
    symbols["uncertain"] = _arrow(MOTION_COLOURS["uncertain"], "dash")
    entries = [Entry(motion, motion.replace("_", " "), each) for motion, each in symbols.items()]
    return qml.categorised("motion", entries)


def _events(layer: pd.DataFrame) -> str:
    kinds = _in_order(set(layer["type"].unique())) or list(EVENT_COLOURS)
    return qml.categorised("type", [Entry(kind, kind, _event(kind)) for kind in kinds])


def _timeline(layer: pd.DataFrame) -> str:
    kinds = _in_order(set(",".join(layer["types"].dropna().unique()).split(",")))
    active = [
        Entry(f"array_contains(string_to_array(types), '{kind}')", kind, _event(kind))
        for kind in kinds
    ]
    quiet = Symbol("fill", (qml.fill(FAINT, 0.3), qml.stroke(FAINT, 0.3)))
    return qml.ruled([*active, Entry("ELSE", "no event", quiet)])


def _tracks(layer: pd.DataFrame) -> str:
    return qml.single(Symbol("line", (qml.stroke(INK, 0.2), qml.arrowhead(INK, 2.4))))


def _changes(layer: pd.DataFrame) -> str:
    gained = [
        Entry(f"change = 'gained' AND {rule}", f"gained {label}", Symbol("fill", (qml.fill(c, 1),)))
        for rule, label, c in _periods(layer["t_end"])
    ]
    colour = CHANGE_COLOURS["lost"]
    lost = Symbol("fill", (qml.fill(colour, 1, "b_diagonal"), qml.stroke(colour, 0.25)))
    return qml.ruled([*gained, Entry("change = 'lost'", "lost", lost)])


def _fronts(layer: pd.DataFrame) -> str:
    def cased(colour: str, dashes: str = "solid") -> Symbol:
        # A pale edge, since these arrows cross the darkest colours of the changes.
        shaft = qml.stroke(FAINT, 0.7, level=0), qml.stroke(colour, 0.35, dashes)
        return Symbol("line", (*shaft, qml.arrowhead(colour, 3.4, edge=FAINT)))

    entries = [
        Entry(f"change = '{change}' AND NOT spot", change, cased(CHANGE_COLOURS[change]))
        for change in ("advance", "retreat")
    ]
    return qml.ruled([*entries, Entry("ELSE", "spot", cased(INK, "dot"))])


RENDERERS: dict[str, Callable[[pd.DataFrame], str]] = {
    "outlines": _outlines,
    "steps": _steps,
    "events": _events,
    "timeline": _timeline,
    "tracks": _tracks,
    "changes": _changes,
    "fronts": _fronts,
}


def _event(kind: str) -> Symbol:
    colour = EVENT_COLOURS[kind]
    level, dashes = next(
        ((level, name) for level, name in enumerate(DASHES, 2) if kind in DASHES[name]),
        (1, "solid"),
    )
    return Symbol("fill", (qml.fill(colour, 0.06), qml.stroke(colour, 0.7, dashes, level)))


def _arrow(colour: str, dashes: str = "solid") -> Symbol:
    return Symbol("line", (qml.stroke(colour, 0.35, dashes), qml.arrowhead(colour, 3)))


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

"""From steps and thresholds to the `events` and `timeline` layers."""

from collections.abc import Iterable, Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from ..geometry.plane import bearing_of
from ..units import Units
from .channels import Channel
from .quantities import EVENT_TYPES, FIRING_RULES, QUANTITIES, Quantity
from .rules import Rulebook, Spans, Tally
from .thresholds import Thresholds
from .timeline import timeline_of

_RULES = (*FIRING_RULES, "duration", "lineage")
_MEASURES = ("amount", "total", "dx", "dy", "bearing")

Columns = dict[str, np.ndarray]


def find_events(
    steps: pd.DataFrame,
    outlines: gpd.GeoDataFrame,
    thresholds: Thresholds | None,
    units: Units,
    existence: pd.DataFrame | None = None,
    keep: Sequence[str] = (),
) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
    """The events, sorted by object and time, and the timeline.

    `existence` holds the appearances, disappearances, splits and merges that tracking found:
    object, type, t_start, t_end, outline, parents, children, role. `keep` names columns of
    `outlines` to carry into the events, from the outline at each one's end.
    """
    book = Rulebook(steps, thresholds, units)
    found = [_columns(book.immutable_spans(), EVENT_TYPES.index("immutability"), "duration")]
    for key in filter(book.can_fire, QUANTITIES):
        found += [
            _measured(channel, tally, QUANTITIES[key]) for channel, tally in book.tallies(key)
        ]

    # Steps and lineage are both intervals with an outline at their end; events are runs of them.
    intervals = pd.DataFrame(
        {name: steps[name] for name in ("object", "t_start", "t_end", "outline")}
    )
    family = pd.DataFrame({"parents": [], "children": [], "role": []})
    if existence is not None and len(existence):
        rows = len(steps) + np.arange(len(existence))
        types = pd.Index(EVENT_TYPES).get_indexer(existence["type"])
        found.append(_columns(Spans(rows, rows, rows), types, "lineage"))
        family = existence.reindex(columns=family.columns).set_axis(rows)
        parts = [part for part in (intervals, existence[intervals.columns]) if len(part)]
        intervals = pd.concat(parts, ignore_index=True)
    objects = pd.factorize(intervals["object"], sort=True)[0]
    start = units.elapsed(outlines["time"].min(), intervals["t_start"])
    place = np.argsort(np.lexsort((start, objects)))

    columns = {name: np.concatenate([each[name] for each in found]) for name in found[0]}
    order = np.argsort(place[columns["first"]] * len(EVENT_TYPES) + columns["type"], kind="stable")
    columns = {name: values[order] for name, values in columns.items()}
    events = _layer(columns, intervals, family, outlines, units, keep)
    return events, timeline_of(columns, intervals, objects, outlines, units)


def _columns(
    spans: Spans, types: np.ndarray | int, rules: np.ndarray | str, **measures: np.ndarray
) -> Columns:
    """Events as arrays, with types and rules as numbers. What is not measured is null."""
    numbers = _RULES.index(rules) if isinstance(rules, str) else rules
    named = {"type": types, "rule": numbers} | dict.fromkeys(_MEASURES, np.nan) | measures
    return spans._asdict() | {
        name: np.broadcast_to(values, len(spans.first)) for name, values in named.items()
    }


def _measured(channel: Channel, tally: Tally, quantity: Quantity) -> Columns:
    rows, spans, rules = tally.events()
    first = np.searchsorted(rows, spans.first)
    change = channel.own.change[rows]
    net = np.add.reduceat(change, first)
    measures = {"amount": net, "total": np.add.reduceat(channel.own.size(change), first)}
    if quantity.form == "factor":
        measures["amount"] = np.exp(net)
    elif quantity.form == "vector":
        measures |= {
            "amount": np.abs(net),
            "dx": net.real,
            "dy": net.imag,
            "bearing": bearing_of(net),
        }
    elif channel.bearing is not None:
        moves = np.nan_to_num(change * np.exp(1j * np.radians(90 - channel.bearing[rows])))
        measures["bearing"] = bearing_of(np.add.reduceat(moves, first))
    rise, fall = (EVENT_TYPES.index(channel.types[end]) for end in (0, -1))
    return _columns(spans, np.where(net.real < 0, fall, rise), rules, **measures)


def _layer(
    found: Columns,
    intervals: pd.DataFrame,
    family: pd.DataFrame,
    outlines: gpd.GeoDataFrame,
    units: Units,
    keep: Sequence[str],
) -> gpd.GeoDataFrame:
    first, last = found["first"], found["last"]
    t_start, t_end = intervals["t_start"].array[first], intervals["t_end"].array[last]
    duration = units.elapsed(t_start, t_end)
    outline = intervals["outline"].to_numpy(dtype=int)[last]
    unit_of = {name: units.symbol(each.kind) for each in QUANTITIES.values() for name in each.types}
    relatives = family.index.get_indexer(first)
    fields = {
        "object": intervals["object"].array[first],
        "type": _texts(EVENT_TYPES, found["type"]),
        "t_start": t_start,
        "t_end": t_end,
        "duration": duration,
        "rule": _texts(_RULES, found["rule"]),
        "t_trigger": intervals["t_end"].array[found["trigger"]],
        "amount": found["amount"],
        "total": found["total"],
        "unit": _texts([unit_of.get(name) for name in EVENT_TYPES], found["type"]),
        "rate": found["total"] / duration,
        **{name: found[name] for name in ("dx", "dy", "bearing")},
        **{name: _texts(family[name], relatives) for name in family},
        **{name: outlines[name].array[outline] for name in keep},
    }
    return gpd.GeoDataFrame(fields, geometry=outlines.geometry.array[outline], copy=False)


def _texts(names: Iterable[str | None], numbers: np.ndarray) -> ExtensionArray:
    """The names at these positions, as text; null at -1."""
    series = pd.Series(names, dtype=object)
    return series.astype(str).where(series.notna()).array.take(numbers, allow_fill=True)

"""From steps and thresholds to the `events` and `timeline` layers."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from ..config.kinds import KINDS, Kind
from ..config.units import Units
from ..core.arrays import rows_from
from ..core.chunks import TEXT_ROWS, chunks
from ..core.groups import EventRows, changes, running_sums
from ..core.timestamps import span_of, ticks_of
from .amounts import amounts_of
from .channels import REACHED_SHARE
from .defaults import looked_for, shortest_rests
from .ongoing import is_recent, may_resume
from .quantities import EVENT_TYPES, FIRING_RULES, KIND_OF
from .rules import Rulebook
from .thresholds import Thresholds
from .timeline import timeline_of

if TYPE_CHECKING:
    from ..measure.ends import Ends

_RULES = (*FIRING_RULES, "duration", "lineage")
_MEASURES = (
    "amount",
    "total",
    "se",
    "share",
    "dx",
    "dy",
    "bearing",
    "peak_rate",
    "peak",
    "peak_bear",
)

EventColumns = dict[str, np.ndarray]


def find_events(
    steps: pd.DataFrame,
    outlines: gpd.GeoDataFrame,
    thresholds: Thresholds | None,
    units: Units,
    existence: pd.DataFrame | None = None,
    keep: Sequence[str] = (),
    ends: "Ends | None" = None,
    kind: Kind = KINDS["auto"],
    period: pd.Series | None = None,
) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
    """The events, sorted by object and time, and the timeline.

    `existence` holds the appearances, disappearances, splits and merges that tracking found:
    object, type, t_start, t_end, outline, parents, children, role. `keep` names columns of
    `outlines` to carry into the events, from the outline at each one's end. `period` has the first
    and last date of all the data, where these are only some of its objects.
    """
    book = Rulebook(steps, thresholds, units, ends)
    period = span_of(outlines["time"]) if period is None else period
    record = units.elapsed(period.array[:1], period.array[1:])[0]
    found = _runs_of_steps(book, kind, record)

    # A step and an event of lineage are both an interval with an outline at its end. They are put
    # in one table, so that every event is a run of its rows.
    intervals = pd.DataFrame(
        {name: steps[name] for name in ("object", "t_start", "t_end", "outline")}
    )
    family = pd.DataFrame({"parents": [], "children": [], "role": []})
    if existence is not None and len(existence):
        rows = len(steps) + np.arange(len(existence))
        types = pd.Index(EVENT_TYPES).get_indexer(existence["type"])
        found.append(_columns(EventRows(rows, rows, rows), types, "lineage"))
        family = existence.reindex(columns=family.columns).set_axis(rows)
        parts = [part for part in (intervals, existence[intervals.columns]) if len(part)]
        intervals = pd.concat(parts, ignore_index=True)
    objects = pd.factorize(intervals["object"], sort=True)[0]
    start = units.elapsed(outlines["time"].min(), intervals["t_start"])
    order = _in_order(found, np.argsort(np.lexsort((start, objects))), kind)

    def joined(names: Iterable[str]) -> EventColumns:
        """One field at a time, so that a million events are never held twice."""
        return {name: np.concatenate([each.pop(name) for each in found])[order] for name in names}

    columns = joined(("first", "last", "type", "rule"))
    columns["ongoing"] = _ongoing(columns, book, intervals, objects, outlines, units, period)
    del book  # It takes as much room as the two layers.
    columns |= joined(list(found[0]))
    timeline = timeline_of(columns, intervals, objects, outlines, units)
    return _layer(columns, intervals, family, outlines, units, keep), timeline


def _in_order(found: list[EventColumns], place: np.ndarray, kind: Kind) -> np.ndarray:
    """The events that this kind can have, by the `place` of their first interval and by type."""
    types, first = (np.concatenate([each[name] for each in found]) for name in ("type", "first"))
    order = np.argsort(place[first] * len(EVENT_TYPES) + types, kind="stable")
    return order[~np.isin(types[order], [EVENT_TYPES.index(name) for name in kind.never])]


def _runs_of_steps(book: Rulebook, kind: Kind, record: float) -> list[EventColumns]:
    """The rests, and the events of each quantity.

    `record` is the time from the first date of all the data to the last.
    """
    found = [
        _columns(
            rests.worth_telling(book.steps, book.shortest[key], record),
            EVENT_TYPES.index(key),
            "duration",
        )
        for key, rests in book.rests.items()
    ]
    keys = filter(book.can_fire, looked_for(book.by_default, kind))
    amounts = {key: amounts_of(book, key) for key in keys if np.any(book.counts[key])}
    if book.by_default and "translation" not in amounts:
        amounts.pop("turn", None)
    for key, channels in amounts.items():
        for spans, types, rules, measures in channels:
            events = _columns(spans, types, rules, **measures)
            if key == "turn" and book.by_default:
                is_told = _between_journeys(book, spans, amounts["translation"][0][0])
                events = {name: values[is_told] for name, values in events.items()}
            found.append(events)
    return found


def _between_journeys(book: Rulebook, turns: EventRows, journeys: EventRows) -> np.ndarray:
    """Which turns have enough travel for an event on each side, in the `journeys` that are told."""
    gauge = book.channels["translation"][0].gauges["directed"]
    counts = journeys.last - journeys.first + 1
    rows, (first, last) = rows_from(journeys.first, counts), np.repeat(journeys[:2], counts, axis=1)
    way = np.append(0, np.cumsum(np.nan_to_num(np.abs(gauge.change) / gauge.limit)))
    behind, ahead = np.zeros((2, len(book.steps)))
    behind[rows], ahead[rows] = way[rows + 1] - way[first], way[last + 1] - way[rows]
    return np.minimum(behind[turns.first - 1], ahead[turns.last]) >= REACHED_SHARE


def _columns(
    spans: EventRows, types: np.ndarray | int, rules: np.ndarray | str, **measures: np.ndarray
) -> EventColumns:
    """Events as arrays, with types and rules as numbers. What is not measured is null."""
    numbers = _RULES.index(rules) if isinstance(rules, str) else rules
    named = {"type": types, "rule": numbers} | dict.fromkeys(_MEASURES, np.nan) | measures
    return spans._asdict() | {
        name: np.broadcast_to(values, len(spans.first)) for name, values in named.items()
    }


def _layer(
    found: EventColumns,
    intervals: pd.DataFrame,
    family: pd.DataFrame,
    outlines: gpd.GeoDataFrame,
    units: Units,
    keep: Sequence[str],
) -> gpd.GeoDataFrame:
    """The `events` layer. `family` has the parents, children and role of the rows of lineage."""
    first, last = found["first"], found["last"]
    t_start, t_end = intervals["t_start"].array[first], intervals["t_end"].array[last]
    objects, types = intervals["object"].array[first], _texts(EVENT_TYPES, found["type"])
    ids, duration = event_ids(objects, types, t_start), units.elapsed(t_start, t_end)
    outline = intervals["outline"].to_numpy(dtype=int)[last]
    unit_of = {name: units.symbol(kind) for name, kind in KIND_OF.items()}
    relatives = family.index.get_indexer(first)
    times = intervals["t_start"] if units.dated else intervals["t_start"].astype(float)
    fields = {
        "object": objects,
        "type": types,
        "t_start": t_start,
        "t_end": t_end,
        "duration": duration,
        "ongoing": found["ongoing"],
        "rule": _texts(_RULES, found["rule"]),
        "t_trigger": intervals["t_end"].array[found["trigger"]],
        "amount": found["amount"],
        "se": found["se"],
        "share": found["share"],
        "total": found["total"],
        "unit": _texts([unit_of.get(name) for name in EVENT_TYPES], found["type"]),
        "rate": found["total"] / duration,
        **{name: found[name] for name in ("dx", "dy", "bearing")},
        "peak_rate": found["peak_rate"],
        "t_peak": times.array.take(
            np.nan_to_num(found["peak"], nan=-1).astype(int), allow_fill=True
        ),
        "peak_bear": found["peak_bear"],
        **{name: _texts(family[name], relatives) for name in family},
        "event_id": ids,
        **{name: outlines[name].array[outline] for name in keep},
    }
    return gpd.GeoDataFrame(fields, geometry=outlines.geometry.array[outline], copy=False)


def event_ids(
    objects: ExtensionArray, types: ExtensionArray, t_start: ExtensionArray
) -> ExtensionArray:
    """Such as "A68/stop/2024-03-01T00:00:00". A second event of the same three ends in "/2"."""
    keys = [pd.factorize(objects)[0], pd.factorize(types)[0], ticks_of(t_start)]
    order, number = np.lexsort(keys), np.empty(len(objects), int)
    opens = np.any([changes(key[order]) for key in keys], axis=0)
    number[order] = running_sums(np.ones(len(opens), int), opens)
    fields = pd.DataFrame({"object": objects, "type": types, "time": t_start, "number": number})
    return pd.concat([_ids(fields[rows]) for rows in chunks(len(fields), TEXT_ROWS)]).array


def _ids(fields: pd.DataFrame) -> pd.Series:
    if fields["time"].dtype.kind == "M":
        stamps = np.datetime_as_string(fields["time"].to_numpy("datetime64[ms]")).tolist()
        times = [stamp.removesuffix(".000") for stamp in stamps]
    else:
        times = [f"{time:.15g}" for time in fields["time"]]
    parts = zip(
        *(fields[name].tolist() for name in ("object", "type", "number")), times, strict=True
    )
    ids = [f"{name}/{type_}/{time}" + f"/{n}" * (n > 1) for name, type_, n, time in parts]
    return pd.Series(ids, dtype=object).astype(str)


def _ongoing(
    found: EventColumns,
    book: Rulebook,
    intervals: pd.DataFrame,
    objects: np.ndarray,
    outlines: pd.DataFrame,
    units: Units,
    period: pd.Series,
) -> np.ndarray:
    """Which events nothing has ended yet, of objects that were seen at or near the last date."""
    ongoing, is_lineage = (
        np.zeros(len(found["last"]), bool),
        found["rule"] == _RULES.index("lineage"),
    )
    if is_lineage.all():
        return ongoing
    ends = np.flatnonzero(np.roll(changes(outlines["object"].array), -1))
    last_seen = outlines["time"].array[ends[np.searchsorted(ends, intervals["outline"])]]
    pause = np.sign(units.elapsed(intervals["t_end"], last_seen)).astype(np.int8)[found["last"]]
    gone = objects[found["last"][is_lineage & (pause < 0)]]
    unseen = -units.elapsed(period.iloc[1], last_seen[: len(book.steps)])
    record = units.elapsed(period.array[:1], period.array[1:])[0]
    is_there = is_recent(unseen, shortest_rests(book.steps), record)
    is_there &= ~np.isin(objects[: len(book.steps)], gone)
    del last_seen, unseen

    is_open = ~is_lineage
    is_open[is_open] = is_there[found["last"][is_open]]
    ongoing[is_open] = pause[is_open] == 0
    if book.by_default:
        first, last, types = (found[name][is_open] for name in ("first", "last", "type"))
        ongoing[is_open] |= may_resume(book, first, last, types)
    return ongoing


def _texts(names: Iterable[str | None], numbers: np.ndarray) -> ExtensionArray:
    """The names at these positions, as text; null at -1."""
    # From a list, since pandas 2.0 would turn an unpickled array into text in its own place.
    listed = np.array([*names, None], object)
    texts = pd.Series(listed.tolist(), dtype=object).astype(str).array
    return texts.take(np.where(pd.isna(listed)[numbers], -1, numbers), allow_fill=True)

"""From steps and thresholds to the `events` and `timeline` layers."""

from collections.abc import Iterable, Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from ..kinds import KINDS, Kind
from ..measure.ends import Ends
from ..units import Units
from .amounts import amounts_of, compare_ends
from .defaults import looked_for
from .groups import Spans, changes
from .quantities import EVENT_TYPES, FIRING_RULES, KIND_OF, QUANTITIES
from .rules import Rulebook
from .thresholds import Thresholds
from .timeline import timeline_of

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

Columns = dict[str, np.ndarray]


def find_events(
    steps: pd.DataFrame,
    outlines: gpd.GeoDataFrame,
    thresholds: Thresholds | None,
    units: Units,
    existence: pd.DataFrame | None = None,
    keep: Sequence[str] = (),
    ends: Ends | None = None,
    kind: Kind = KINDS["auto"],
) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
    """The events, sorted by object and time, and the timeline.

    `existence` holds the appearances, disappearances, splits and merges that tracking found:
    object, type, t_start, t_end, outline, parents, children, role. `keep` names columns of
    `outlines` to carry into the events, from the outline at each one's end.
    """
    book = Rulebook(steps, thresholds, units, ends)
    found = [
        _columns(rests.spans(), EVENT_TYPES.index(key), "duration")
        for key, rests in book.rests.items()
    ]
    keys = filter(book.can_fire, looked_for(book.by_default, kind))
    tallies = [(*each, QUANTITIES[key]) for key in keys for each in book.tallies(key)]
    compare_ends(book, tallies)
    for each in tallies:
        spans, types, rules, measures = amounts_of(book, *each)
        found.append(_columns(spans, types, rules, **measures))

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
    order = order[
        ~np.isin(columns["type"][order], [EVENT_TYPES.index(name) for name in kind.never])
    ]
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
    unit_of = {name: units.symbol(kind) for name, kind in KIND_OF.items()}
    relatives = family.index.get_indexer(first)
    objects, types = intervals["object"].array[first], _texts(EVENT_TYPES, found["type"])
    times = intervals["t_start"] if units.dated else intervals["t_start"].astype(float)
    fields = {
        "object": objects,
        "type": types,
        "t_start": t_start,
        "t_end": t_end,
        "duration": duration,
        "ongoing": _ongoing(found, intervals.iloc[last], outlines),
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
        "event_id": event_ids(objects, types, t_start),
        **{name: outlines[name].array[outline] for name in keep},
    }
    return gpd.GeoDataFrame(fields, geometry=outlines.geometry.array[outline], copy=False)


def event_ids(
    objects: ExtensionArray, types: ExtensionArray, t_start: ExtensionArray
) -> ExtensionArray:
    """Such as "A68/stop/2024-03-01T00:00:00". A second event of the same three ends in "/2"."""
    codes, times = t_start.factorize()
    if times.dtype.kind == "M":
        stamps = np.datetime_as_string(pd.Series(times).to_numpy("datetime64[ms]"))
        names = [stamp.removesuffix(".000") for stamp in stamps]
    else:
        names = [f"{time:.15g}" for time in times]
    parts = zip(objects.to_numpy(), types.to_numpy(), codes, strict=True)
    ids = pd.Series(
        [f"{object}/{type_}/{names[code]}" for object, type_, code in parts], dtype=object
    )
    if (again := ids.duplicated()).any():
        ids[again] += "/" + (ids.groupby(ids).cumcount()[again] + 1).astype(str).astype(object)
    return _texts(ids, np.arange(len(ids)))


def _ongoing(found: Columns, final: pd.DataFrame, outlines: pd.DataFrame) -> np.ndarray:
    """Events whose `final` step reaches the last outline of an object that is still there."""
    lasts = outlines[["object", "time"]][np.roll(changes(outlines["object"].array), -1)]
    last_seen = lasts["time"].array.take(pd.Index(lasts["object"]).get_indexer(final["object"]))
    is_lineage = found["rule"] == _RULES.index("lineage")
    gone = final["object"][is_lineage & np.asarray(final["t_end"].array > last_seen)]
    is_open = final["outline"].isin(lasts.index) & ~final["object"].isin(gone)
    return is_open.to_numpy() & ~is_lineage


def _texts(names: Iterable[str | None], numbers: np.ndarray) -> ExtensionArray:
    """The names at these positions, as text; null at -1."""
    series = pd.Series(names, dtype=object)
    return series.astype(str).where(series.notna()).array.take(numbers, allow_fill=True)

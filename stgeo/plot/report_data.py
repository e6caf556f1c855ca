"""What the report's script draws, as JSON's types and within a size that can be sent by mail."""

from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..colours import EVENT_COLOURS, TIME_RAMP
from ..events.defaults import default_kind, default_thresholds
from ..events.explaining import describe_thresholds
from ..events.quantities import QUANTITIES
from .canvas import Canvas, detail_of, rings_of, simplified
from .measures import TITLES, curves_of, telling_quantities
from .selection import Selection, by_interest, frame_times, thinned, travels
from .story import Teller
from .wording import Calendar, on_axis, scale_for, typeset

if TYPE_CHECKING:
    from ..result import Result

# Together these keep a page under about 5 MB.
MOST_OBJECTS, MOST_OUTLINES, MOST_VERTICES = 1500, 6000, 250_000
MOST_EVENTS, MOST_FRAMES = 5000, 1000
# Outlines are drawn finer than for print, since the map can be zoomed.
FINER = 4
# They are halved in detail to fit, but no more often than leaves their shapes recognisable.
COARSENINGS = 6


def page_data(result: "Result") -> dict[str, Any]:
    """Objects are numbered by their place in `objects`, the most interesting first."""
    ranked = by_interest(result.outlines, result.events)
    shown = Selection(result, objects := ranked[:MOST_OBJECTS])
    every, events = shown.outlines, shown.events
    outlines = thinned(every, MOST_FRAMES, MOST_OUTLINES)
    listed = events.loc[events["duration"].nlargest(MOST_EVENTS).index.sort_values()]
    teller = Teller(shown.units, Calendar.of(result.outlines["time"]), set(map(str, ranked)))
    times = frame_times(outlines, MOST_FRAMES)
    shares = {
        "objects, the largest of those with events first": (len(objects), len(ranked)),
        "outlines, evenly spread": (len(outlines), len(result.outlines)),
        "events, the longest": (len(listed), len(result.events)),
    }
    return {
        "dated": shown.units.dated,
        "grain": teller.calendar.grain,
        "colours": EVENT_COLOURS,
        "ramp": TIME_RAMP,
        "counts": result.events["type"].value_counts().to_dict(),
        "frames": [*zip(on_axis(times).tolist(), map(teller.calendar.say, times), strict=True)],
        "objects": _objects(shown, teller),
        "map": _map(shown, outlines),
        "charts": _charts(shown, outlines, teller),
        "events": _events(listed, objects, teller),
        "census": teller.census(result.events, len(ranked)),
        "omissions": [
            f"This page holds {kept:,} of the {whole:,} {what}."
            for what, (kept, whole) in shares.items()
            if kept < whole
        ],
    }


def _objects(shown: Selection, teller: Teller) -> list[dict[str, Any]]:
    ends = _by_object(thinned(shown.outlines, 2, len(shown.outlines)))
    happenings = _by_object(shown.events)
    moving = set(travels(shown.steps)["object"])
    return [
        {
            "name": str(name),
            "story": teller.story(name, ends[name], happenings.get(name, [])),
            "moves": name in moving,
        }
        for name in shown.objects
    ]


def _by_object(table: pd.DataFrame) -> dict[Any, list[Any]]:
    rows: dict[Any, list[Any]] = {}
    for row in table.itertuples():
        rows.setdefault(row.object, []).append(row)
    return rows


def _map(shown: Selection, outlines: gpd.GeoDataFrame) -> dict[str, Any]:
    """Coordinates have one unit across and up, and count from the south-west corner."""
    canvas = Canvas.of(outlines.geometry)
    shapes = canvas.place(outlines.geometry)
    bounds = shapely.total_bounds(shapes)
    stretch = np.array([1, canvas.aspect(bounds)]) * np.nan_to_num(
        canvas.ground_per_unit(bounds), nan=1
    )
    shapes = shapely.transform(shapes, lambda xy: (xy - bounds[:2]) * stretch)
    detail = detail_of(shapes) / FINER
    simple = simplified(shapes, detail)
    for _ in range(COARSENINGS):
        if shapely.get_num_coordinates(simple).sum() > MOST_VERTICES:
            detail *= 2
            simple = simplified(simple, detail)
    grid = _rounded(detail / 2, 1)
    columns = {
        "object": shown.objects.get_indexer(outlines["object"]).tolist(),
        "start": on_axis(outlines["t_start"]).tolist(),
        "end": on_axis(_held_until(shown.outlines, outlines)).tolist(),
        "area": _rounded(outlines["area"], 5),
        "centre": _rounded(shapely.get_coordinates(shapely.centroid(shapes)), 8),
        "grid": grid,
        "rings": [
            [_steps_of(ring, size) for ring in rings]
            for rings, size in zip(rings_of(simple), grid, strict=True)
        ],
    }
    return {"metric": shown.units.metric, "outlines": columns}


def _held_until(every: pd.DataFrame, kept: pd.DataFrame) -> pd.Series:
    """An outline that is left out hands its time to the one before."""
    return every["t_end"].groupby(every.index.isin(kept.index).cumsum()).last()


def _steps_of(ring: np.ndarray, grid: float) -> list[int]:
    """The first vertex and then each step to the next, in whole grid cells: x, y, x, y, ..."""
    cells = np.round(ring[:-1] / grid).astype(np.int64)
    return np.diff(cells, axis=0, prepend=0).ravel().tolist()


def _charts(shown: Selection, outlines: pd.DataFrame, teller: Teller) -> list[dict[str, Any]]:
    """For each quantity and object, the measure and its error at each of `outlines`."""
    result, steps, charts = shown.result, shown.steps, []
    ends = steps["outline"].to_numpy()
    always = ["area", *result.thresholds.to_mapping()]
    for key in telling_quantities(result.events, always):
        curves = list(curves_of(steps, key)) if len(steps) else []
        largest = np.nanmax(np.abs([curve.values for curve in curves]), initial=0)
        scale = scale_for(largest, QUANTITIES[key].kind, shown.units)
        lines = []
        for curve in curves:
            value, error = np.full(len(result.outlines), np.nan), np.zeros(len(result.outlines))
            value[ends - 1], value[ends], error[ends] = *curve.values.T, curve.error
            if key == "area":
                value = result.outlines["area"].to_numpy()
            value, error = (
                _rounded(each[outlines.index] / scale.size, 5) for each in (value, error)
            )
            lines.append({"types": curve.types, "value": value, "error": error})
        charts.append(
            {
                "title": f"{TITLES[key]} ({scale.symbol})",
                "types": QUANTITIES[key].types,
                "lines": lines,
                "limits": _thresholds(shown, key, teller),
                "always": key in always,
            }
        )
    return charts


def _thresholds(shown: Selection, key: str, teller: Teller) -> list[str]:
    """In words: one for all objects, or else each one's own."""
    result = shown.result
    if not result.thresholds.uses_defaults or result.steps.empty:
        words = describe_thresholds(result.steps, result.thresholds, shown.units)
        return [typeset(words.get(key, ""))]
    own = default_thresholds(shown.steps)[key].reindex(shown.objects)
    return [f"directed {teller.show(value, default_kind(QUANTITIES[key]))}" for value in own]


def _events(events: pd.DataFrame, objects: pd.Index, teller: Teller) -> list[dict[str, Any]]:
    """Each number comes with its text: [number to sort by, text to show]."""
    kinds = {name: each.kind for each in QUANTITIES.values() for name in each.types}
    per = f"/{teller.units.symbol('duration')}"

    def cell(value: float, kind: str | None, suffix: str = "") -> list[Any] | None:
        known = kind and np.isfinite(value)
        return [_rounded(value, 6), teller.show(value, str(kind)) + suffix] if known else None

    times = zip(
        *(on_axis(events[name]).tolist() for name in ("t_start", "t_end", "t_trigger")), strict=True
    )
    rows = []
    for event, (start, end, trigger) in zip(events.itertuples(), times, strict=True):
        kind = kinds.get(event.type)
        kin = f"{event.parents} → {event.children}" if pd.notna(event.parents) else None
        rows.append(
            {
                "object": objects.get_loc(event.object),
                "type": event.type,
                "start": start,
                "end": end,
                "trigger": trigger,
                "duration": cell(event.duration, "duration"),
                "amount": [None, kin] if kin else cell(event.amount, kind),
                "rate": cell(event.rate, "share" if kind == "factor" else kind, per),
                "bearing": cell(np.round(event.bearing) % 360, "angle"),
                "rule": event.rule,
            }
        )
    return rows


def _rounded(values: Any, figures: int) -> Any:
    """Numbers to so many figures, in lists as deep as the array; None for what is not finite."""
    values = np.asarray(values, float)
    short = [float(f"{each:.{figures}g}") if np.isfinite(each) else None for each in values.flat]
    return np.array(short, object).reshape(values.shape).tolist()

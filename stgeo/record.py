"""An analysis as a result file holds it, beside the layers: a record in JSON, and the fits."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import shapely

from .analysis import Analysis
from .errors import StgeoError
from .io.read.stfx import default_anchor
from .layers import DRAWN_LAYERS
from .lineage.finding import Lineage
from .measure.fits import Fits
from .notices import Notice
from .options import Groups, Options
from .units import Units

FITS_TABLE = "stgeo_fits"
_TIMES = ("t_start", "t_end")


def record_of(analysis: Analysis) -> dict[str, Any]:
    events, starts = analysis.lineage
    if analysis.units.dated:
        events = events.assign(**{name: events[name].astype("int64") for name in _TIMES})
    return {
        "options": plain_options(analysis.options),
        "notices": [asdict(notice) for notice in analysis.notices],
        "choices": analysis.choices,
        "paths": analysis.paths,
        "anchor": analysis.anchor,
        "lineage": events.astype(object).where(events.notna(), None).to_dict("list"),
        "starts": {str(row): shape.wkb_hex for row, shape in starts.items()},
    }


def restore(tables: Mapping[str, Any], record: Mapping[str, Any]) -> Analysis:
    if missing := {"outlines", "steps"} - tables.keys():
        raise StgeoError(f"It lacks the layer {' and '.join(sorted(missing))}")
    outlines, steps = tables["outlines"], tables["steps"]
    ends = outlines.reindex(steps["outline"])[["object", "time"]].to_numpy()
    if not np.array_equal(ends, steps[["object", "t_end"]].to_numpy()):
        raise StgeoError("Its outlines or steps have been edited, and no longer match")

    events = pd.DataFrame(record["lineage"])
    for name in _TIMES:
        is_dated = Units.of(outlines).dated
        times = events[name].to_numpy("datetime64[ms]" if is_dated else outlines["time"].dtype)
        events[name] = pd.Series(times).dt.tz_localize("UTC") if is_dated else times
    starts = record["starts"]
    shapes = shapely.from_wkb(np.array(list(starts.values()), object))
    return Analysis(
        outlines=outlines,
        steps=steps,
        fits=Fits.from_frame(tables[FITS_TABLE]) if FITS_TABLE in tables else None,
        lineage=Lineage(events, pd.Series(shapes, index=list(map(int, starts)))),
        options=Options.from_keywords(record["options"]),
        notices=[Notice(n["kind"], n["message"], tuple(n["features"])) for n in record["notices"]],
        choices=record["choices"],
        paths=tuple(record["paths"]),
        anchor=record["anchor"] if "anchor" in record else _anchor_of_format_1(outlines, record),
        drawn={name: tables[name] for name in DRAWN_LAYERS if name in tables},
    )


def _anchor_of_format_1(outlines: Any, record: Mapping[str, Any]) -> tuple[float, float] | None:
    """Only stfX's JSON brings an anchor of its own, and that format did not record it."""
    is_stfx = outlines.crs is None and any(path.endswith(".json") for path in record["paths"])
    return default_anchor(outlines.geometry.iloc[0]) if is_stfx else None


def plain_options(options: Groups) -> dict[str, Any]:
    """The options that are set, in a form that JSON holds and that they read back."""
    return {name: _plain(value) for name, value in options.keywords().items()}


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return _plain(value.item())
    if isinstance(value, shapely.Point):
        return [value.x, value.y]
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(each) for each in value]
    if hasattr(value, "total_seconds"):
        return f"{value.total_seconds()} s"
    return value if isinstance(value, str | int | float) else str(value)

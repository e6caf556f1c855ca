"""From each transect's positions to its rates: all that no threshold changes."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from ..core.notices import Notice, counting, listed
from ..core.timestamps import format_time
from ..geometry.plane import bearing_of
from ..io.log import ReadLog
from ..io.read.attributes import output_names
from ..io.read.guides import Guide
from ..io.rows import folded, split_names
from ..options import RateOptions, TransectOptions
from ..series.model import SURE
from .crossed import Crossed
from .cycles import Cycles
from .doubts import Doubt, slanting, unknown_accuracy
from .lasting import IN_DOUBT
from .noise import Scatter
from .pooled import Pooled
from .positions import Positions
from .probes import LONGEST_LEAP
from .statistics import SIGNED, rates_of
from .suspects import find_suspects, is_sparse

# No coast beyond this latitude moves faster than this on the whole, and far: such lines are of ice.
POLAR_LATITUDE, FASTEST_COAST = 55.0, "100 m/year"
# In metres. An edge of ice that is longer is that of the sea ice, or of a shelf.
WIDEST_GLACIER = 150_000.0

_CONTRADICTED = "Left out positions of {count} that the dates around contradict, on {dates}"
_UNCONFIRMED = (
    "Left out positions of {count} that lie far off at an end of the record, on {dates}. The image "
    "may be bad, or the shore may have leapt: only a date beyond it can tell"
)
_SIDE_UNKNOWN = (
    "No signed figure for {count}, whose outward side is in doubt. "
    "Give outward as points in the water beside them"
)


@dataclass(frozen=True)
class Measures(Crossed):
    """The crossed transects with their rates, and with what the model makes of their positions."""

    transects: gpd.GeoDataFrame
    is_suspect: np.ndarray  # for each observed position, whether it comes from a bad image
    positions: Positions  # the observed ones that have a sign and are not suspect
    scatter: Scatter
    cycles: Cycles
    swings: np.ndarray  # which transects have a cycle that is taken off before events are sought
    pooled: Pooled
    is_withheld: np.ndarray  # which transects are in such doubt that they have no default event
    rate_notices: list[Notice]

    @property
    def is_signed(self) -> np.ndarray:
        """For each observed position, whether the outward side of its transect is sure."""
        return np.repeat(self.layout.is_sure, self.observed.counts)


def measure(crossed: Crossed, guide: Guide | None, options: RateOptions) -> Measures:
    """Each transect's rates from its positions, with the fields of the `guide` that are kept."""
    surveys, layout, coast = crossed.surveys, crossed.layout, crossed.coast
    observed, confidence = crossed.observed, options.transects.confidence
    scatter = Scatter.of(observed, surveys, coast, crossed.units.metric)
    is_suspect = find_suspects(observed, surveys, coast, scatter, crossed.units)
    trusted = observed.where(~is_suspect)
    cycles = Cycles.of(trusted, crossed)
    rates = rates_of(trusted, cycles.taken_off(trusted), surveys, coast, scatter, confidence)
    signed = trusted.where(np.repeat(layout.is_sure, trusted.counts))
    swings = cycles.stand_out(signed, scatter.by_transect(coast, len(signed.counts)))
    pooled = Pooled.of(cycles.only(swings).taken_off(signed), crossed, scatter)
    unstated = _unstated(signed, crossed, scatter)
    doubts = [slanting(signed, crossed.slanted), *pooled.doubts, unstated]
    reasons, is_withheld = np.full(len(layout.ids), None), np.zeros(len(layout.ids), bool)
    for doubt in reversed(doubts):
        reasons[doubt.transects] = doubt.reason
        is_withheld[doubt.transects] |= doubt.withholds

    table = pd.DataFrame({"transect": layout.ids, "object": crossed.objects.take(layout.coast)})
    table = table.join(rates).assign(doubt=reasons, **cycles.fields())
    table.loc[~layout.is_sure, list(SIGNED)] = None
    table.loc[~layout.is_sure, "why"] = IN_DOUBT
    table, log = table.assign(**_whereabouts(crossed)), ReadLog()
    table = table.join(_kept_fields(guide, options.read.keep, table.columns, log))
    notices = [
        *log.notices,
        *counting("side_unknown", _SIDE_UNKNOWN, "transect", map(str, layout.ids[~layout.is_sure])),
        *_lines_left_out(crossed, options.transects),
        *_bad_images(crossed.lines, observed, is_suspect),
        *(notice for doubt in doubts for notice in doubt.notices(layout.ids)),
    ]
    if options.transects.kind == "auto" and "kind" not in crossed.choices:
        crossed = replace(crossed, choices=crossed.choices | _icy_kind(table, crossed))
    return Measures(
        **{each.name: getattr(crossed, each.name) for each in fields(Crossed)},
        positions=signed,
        transects=gpd.GeoDataFrame(table, geometry=layout.shapes, crs=crossed.lines.crs),
        is_suspect=is_suspect,
        scatter=scatter,
        cycles=cycles,
        swings=swings,
        pooled=pooled,
        is_withheld=is_withheld,
        rate_notices=notices,
    )


def _icy_kind(transects: pd.DataFrame, crossed: Crossed) -> dict[str, str]:
    """The choice of `kind`, if the lines lie in high latitudes and move as only ice does."""
    units, crs = crossed.units, crossed.lines.crs
    if not (units.dated and crs and crs.geodetic_crs):
        return {}
    is_fast = transects["epr"].abs() > units.speed(FASTEST_COAST, "kind")
    if (is_fast & (transects["sce"] > LONGEST_LEAP)).mean() <= 0.5:
        return {}
    first = gpd.GeoSeries(crossed.layout.shapes[:1], crs=crs).to_crs(crs.geodetic_crs)
    if abs(first.total_bounds[1]) < POLAR_LATITUDE:
        return {}
    return {"kind": "glacier" if crossed.coast.width.sum() < WIDEST_GLACIER else "ice"}


def _kept_fields(
    guide: Guide | None, keep: Any, taken: Iterable[str], log: ReadLog
) -> pd.DataFrame:
    """The fields of given transects that `keep` names, under names that are not `taken`."""
    if guide is None or guide.kind == "baseline":
        return pd.DataFrame()
    wanted = set(map(folded, split_names(keep)))
    names = output_names([name for name in guide.fields if folded(name) in wanted], log, taken)
    return guide.fields[list(names)].rename(columns=names)


def _whereabouts(crossed: Crossed) -> dict[str, Any]:
    """The fields that say where along the coast each transect lies, and when it was surveyed."""
    coast, positions, scale = crossed.coast, crossed.observed, crossed.scale
    along, bearing = np.full((2, len(scale)), np.nan)
    along[coast.transect] = np.cumsum(coast.steps() * scale[coast.transect])
    stations = coast.stretches
    bearing[coast.transect] = bearing_of(
        stations.normal * crossed.plane.to_true_north(stations.place)
    )
    first, last = np.full((2, len(scale)), -1)
    first[positions.counts > 0], last[positions.counts > 0] = positions.line[positions.ends]
    times, period = crossed.lines["time"], {"t_first": first, "t_last": last}
    dates = {name: times.array.take(rows, allow_fill=True) for name, rows in period.items()}
    return dates | {"along": along, "bearing": bearing}


def _bad_images(
    lines: gpd.GeoDataFrame, observed: Positions, is_suspect: np.ndarray
) -> list[Notice]:
    """Notices of the lines with suspect positions, the worst first."""
    is_end, notices = np.zeros(len(is_suspect), bool), []
    is_end[observed.ends] = True
    for wording, chosen in ((_CONTRADICTED, ~is_end), (_UNCONFIRMED, is_end)):
        counts = np.bincount(observed.line[is_suspect & chosen])
        worst = lines.iloc[np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]]
        dates = listed([format_time(time) for time in worst["time"].drop_duplicates()], most=3)
        notices += counting("suspect", wording.replace("{dates}", dates), "line", worst["source"])
    return notices


def _unstated(positions: Positions, crossed: Crossed, scatter: Scatter) -> Doubt:
    """The transects that would have moved for sure, if their lines were known to be accurate.

    Few dates cannot show the lines' error, and sparse ones cannot tell it from real swings.
    """
    surveys, transects = crossed.surveys, crossed.coast.transect
    lacks = positions.any(np.isnan(surveys.accuracy)[positions.line])[transects]
    sure, error = SURE * 2**0.5, scatter.errors(scatter.local, np.array(np.nan))
    least = np.where(is_sparse(positions, surveys, crossed.units)[transects], scatter.guess, np.inf)
    low = sure * np.minimum(error, least)
    high = np.maximum(sure * error, scatter.unseen(positions, surveys)[transects])
    ranges = positions.ranges()[transects]
    return unknown_accuracy(transects[lacks & (low < ranges) & (ranges < high)])


def _lines_left_out(crossed: Crossed, options: TransectOptions) -> list[Notice]:
    surveys, boxes, source = crossed.surveys, crossed.boxes, crossed.lines["source"].to_numpy()
    is_used = np.zeros(len(source), bool)
    is_used[crossed.observed.line] = True
    notices = []
    if options.accuracy is not None:
        wording = "The accuracy of {count} is 0 or blank, so unknown: no wlr where they are crossed"
        notices += counting("no_accuracy", wording, "line", source[np.isnan(surveys.accuracy)])
    if boxes is not None:
        wording = "No position for {count}, for not spanning the box"
        return notices + counting("short", wording, "front", source[boxes.missed["line"].unique()])
    is_unused = (
        ~pd.Series(is_used).groupby([surveys.coast, surveys.date]).transform("any").to_numpy()
    )
    wording = "No transect crosses the survey of {count}"
    return notices + counting("uncrossed", wording, "line", source[is_unused])

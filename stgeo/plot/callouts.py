"""The few words on a result's map that say what happened, where, when and by how much."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..events.quantities import QUANTITIES, QUANTITY_OF
from ..highlights import VERBS
from ..kinds import map_of
from ..layers import ids_in
from ..measure.tracks import track_lines
from ..transects.statistics import best_rates
from ..units import Units
from .wording import Calendar, called, compass, typeset

if TYPE_CHECKING:
    from ..rates_result import Rates
    from ..result import Result

# So many objects and events are labelled at any scale. Other objects are once they are this many
# metres wide on the screen or the paper, up to a number that keeps the map quick.
OBJECTS, EVENTS, LEGIBLE, MOST_OBJECTS = 6, 4, 0.015, 500
# Of the map's width: about two pixels.
SPECK = 0.004
# A path this many times the net way is told as well.
WINDING = 1.25
# A record of this many days is told by the day.
DAYS = 4
# What has a place of its own on each map.
PLACED = {
    "drift": ("stop", "split", "merge", "shrinkage", "growth"),
    "progression": (),
    "retreat": ("split", "disappearance"),
}


class Callout(NamedTuple):
    mark: str  # object, event or run
    label: str
    t_start: Any  # from when it is known
    geometry: Any  # a line, at whose end the label stands
    max_scale: float = np.nan


def most_changed(result: "Result") -> tuple[Any, str] | None:
    """The object and the quantity whose events swept the most ground.

    Fronts, turns and deformation restate the rest, so they count only where nothing else does.
    """
    events = result.events[result.events["type"].isin(QUANTITY_OF)]
    if events.empty:
        return None
    radius = events["object"].map(result.steps.groupby("object")["radius"].median())
    key, size = events["type"].map(QUANTITY_OF), events["total"].abs()
    ground = {
        "area": size,
        "translation": 2 * radius * size,
        "rotation": radius**2 * np.radians(size),
        "scale": np.pi * radius**2 * (events["amount"] ** 2 - 1).abs(),
    }
    swept = pd.Series(np.select([key == each for each in ground], [*ground.values()]), key.index)
    sizes = pd.DataFrame({"swept": swept, "duration": events["duration"]})
    totals = sizes.groupby([events["object"], key]).sum()
    return totals.sort_values(["swept", "duration"], kind="stable").index[-1]


def callouts(result: "Result") -> gpd.GeoDataFrame:
    """Each object's outcome, and the largest runs, stops, calvings and mergers."""
    words = _ObjectWords(result)
    return _layer([*words.runs(), *words.events(), *words.objects()], result.outlines)


def opening_bounds(result: "Result") -> np.ndarray:
    """Round all objects, or where they would be specks, round those that are always labelled."""
    outlines = result.outlines
    whole, each = outlines.total_bounds, shapely.bounds(outlines.geometry.to_numpy())
    if np.median(each[:, 2:] - each[:, :2]) >= SPECK * np.max(whole[2:] - whole[:2]):
        return whole
    return outlines[
        outlines["object"].isin(_ObjectWords(result).ranked.index[:OBJECTS])
    ].total_bounds


def coast_callouts(rates: "Rates") -> gpd.GeoDataFrame:
    """The fastest retreat and advance, and the events that moved the most ground."""
    words, transects, events = (
        _Words(rates.units, rates.lines["time"]),
        rates.transects,
        rates.events,
    )
    speeds, found = pd.Series(best_rates(transects), transects.index), []
    noun = "Transect" if rates.boxes is None else "Box"
    # Two dates alone, at an inlet, can give any rate at all.
    is_sure = transects["trend"].isin(["advance", "retreat"])
    counted = speeds[is_sure if transects["trend"].notna().any() else speeds.notna()]
    for trend, own in (("retreat", counted[counted < 0]), ("advance", counted[counted > 0])):
        if len(own):
            row = transects.loc[own.abs().idxmax()]
            title = f"Fastest {trend}, {noun.lower()}" if len(own) > 1 else noun
            rate = words.signed(speeds[row.name], "speed")
            label = (
                f"{title} {row['transect']}: {rate}\n{words.span(row['t_first'], row['t_last'])}"
            )
            found.append(Callout("object", label, row["t_last"], _middle(row["geometry"])))
    ground = (events["amount"] * events["length"]).dropna()
    for event in events.loc[ground.nlargest(EVENTS - 1).index].itertuples():
        stretch = f" along {words.show(event.length, 'length')}" * (rates.boxes is None)
        label = f"{VERBS[event.type]} {words.show(event.amount, 'length')}{stretch}"
        label += f"\n{words.span(event.t_start, event.t_end)}"
        found.append(Callout("event", label, event.t_end, _middle(event.geometry)))
    return _layer(found, rates.lines)


class _Words:
    def __init__(self, units: Units, times: pd.Series) -> None:
        self.units, self.calendar = units, Calendar.of(times)
        if units.dated and (days := (times.max() - times.min()).days) >= DAYS:
            # Decades need no days.
            is_yearly = self.calendar.grain == "year" or days > 3650
            self.calendar = Calendar("year" if is_yearly else "day")

    def span(self, start: Any, end: Any) -> str:
        if self.calendar.say(start) == self.calendar.say(end):
            return self.calendar.say(end)
        return " to ".join(self.calendar.span(start, end))

    def show(self, value: float, kind: str) -> str:
        return typeset(self.units.show(abs(value), kind))

    def signed(self, value: float, kind: str) -> str:
        return ("\N{MINUS SIGN}" if value < 0 else "+") + self.show(value, kind)


class _ObjectWords(_Words):
    def __init__(self, result: "Result") -> None:
        super().__init__(result.units, result.outlines["time"])
        self.result, self.kind = result, result.analysis.kind
        self.map, self.verbs = map_of(self.kind, result.steps), VERBS | dict(self.kind.verbs)

    @cached_property
    def ranked(self) -> pd.DataFrame:
        """The tracks, with their last sound outline. The one to look at first is the first."""
        result, current = self.result, self.result.analysis.current
        tracks = track_lines(
            current.outlines, current.steps, result.events, result.ground, self.units
        ).set_index("object")
        sound = current.outlines[~current.outlines["suspect"]]
        first, last = (
            sound.drop_duplicates("object", keep=end).set_index("object")
            for end in ("first", "last")
        )
        table = tracks.loc[last.index].assign(
            start=first["time"], end=last["time"], origin=first.geometry, outline=last.geometry
        )
        spun = result.events["object"][result.events["type"] == "rotation"]
        table["spun"] = table.index.isin(spun)
        interest = {
            "drift": table["path"] * np.sqrt(table["area_last"]),
            "progression": table["area_last"],
            "retreat": -table["area_share"],
        }[self.map]
        return table.loc[interest.sort_values(ascending=False, kind="stable").index]

    def objects(self) -> Iterator[Callout]:
        events = self.result.events
        mergers = {event.object: event for event in events[events["type"] == "merge"].itertuples()}
        for rank, row in enumerate(self.ranked[:MOST_OBJECTS].itertuples()):
            label = self._name(row.Index) + self._outcome(row)
            scale = np.nan if rank < OBJECTS else np.sqrt(row.area_last) / LEGIBLE
            place = _inside(row.outline) if self.map == "drift" else _top(row.outline)
            if self.map == "progression" and (merger := mergers.get(row.Index)):
                place = _inside(row.origin)  # they end as one, but began apart
                if getattr(merger, "role", None) != "piece":
                    label += f"\n{self._deed(merger)}\n{self.span(merger.t_start, merger.t_end)}"
            yield Callout("object", label, row.end, place, scale)

    def events(self) -> Iterator[Callout]:
        """The largest of each type in turn, of the labelled objects first. One place, one label."""
        events = self.result.events
        events = events[events["type"].isin(PLACED[self.map])]
        events = events[events["role"] != "piece"] if "role" in events else events
        size = events["amount"].abs().mask(events["type"] == "stop", events["duration"])
        size = size.fillna(pd.Series(shapely.area(events.geometry.to_numpy()), events.index))
        is_minor = ~events["object"].isin(self.ranked.index[:OBJECTS])
        turns = size.groupby([is_minor, events["type"]]).rank(method="first", ascending=False)
        chosen = events.loc[(turns + is_minor * len(events)).nsmallest(EVENTS).index]
        places: list[list[Any]] = []
        for event in chosen.sort_values("t_start").itertuples():
            own = (each for each in places if each[0].object == event.object)
            place = next((each for each in own if each[0].geometry.intersects(event.geometry)), [])
            places += [] if place else [place]
            place.append(event)
        for place in places:
            deeds = (f"{self._deed(each)}\n{self.span(each.t_start, each.t_end)}" for each in place)
            label = f"{self._name(place[0].object)} " + "\nand ".join(deeds)
            known = max(each.t_end for each in place)
            yield Callout("event", label, known, _inside(place[0].geometry))

    def runs(self) -> Iterator[Callout]:
        """On a progression, the longest arrow in the fastest step of each advance."""
        events = self.result.events
        advances = events[events["type"] == "advance"]
        if self.map != "progression" or advances.empty or "t_peak" not in events:
            return
        peaks = pd.DataFrame({"object": advances["object"], "t_start": advances["t_peak"]})
        fronts = self.result.fronts
        arrows = fronts[(fronts["change"] == "advance") & ~fronts["spot"]].merge(peaks)
        longest = arrows.sort_values("distance", ascending=False).drop_duplicates([*peaks])
        for run in longest[: EVENTS - 1].itertuples():
            label = f"{self.verbs['advance']} {self.show(run.distance, 'length')}"
            label += f" at {self.show(run.rate, 'speed')}\n{self.span(run.t_start, run.t_end)}"
            yield Callout("run", label, run.t_end, run.geometry)

    def _outcome(self, row: Any) -> str:
        """What follows its name."""
        if self.map == "progression" or row.start == row.end:
            return f"\n{self.show(row.area_last, 'area')}, {self.span(row.end, row.end)}"
        if self.map == "retreat":
            per, longer = self.units.rate_unit
            rate = f"{self.signed(row.area_trend * longer, 'area')}/{per}"
            return (
                f": {self.signed(row.area_share, 'share')}\n{rate}, {self.span(row.start, row.end)}"
            )
        if not row.path:
            return "\nkept its place"
        text = f"\n{self.show(row.net_dist, 'length')}"
        if self.units.metric and np.isfinite(row.net_bear):
            text += f" {compass(row.net_bear)}"
        if row.path > WINDING * row.net_dist:
            text += f" ({self.show(row.path, 'length')} in all)"
        if not (row.spun and abs(row.net_turn) >= QUANTITIES["rotation"].default):
            return f"{text}, {self.show(row.mean_speed, 'speed')}"
        sense = "\N{ANTICLOCKWISE OPEN CIRCLE ARROW}\N{CLOCKWISE OPEN CIRCLE ARROW}"
        return f"{text}, {sense[int(row.net_turn < 0)]} {self.show(row.net_turn, 'angle')}"

    def _deed(self, event: Any) -> str:
        if event.type == "stop":
            return f"{self.verbs['stop']} {self.show(event.duration, 'duration')}"
        if event.type in QUANTITY_OF:
            return f"{self.verbs[event.type]} {self.show(event.amount, 'area')}"
        if event.type == "disappearance":
            return "disappeared"
        ids = set(self.result.outlines["object"].astype(str))
        kin = ids_in(event.children if event.type == "split" else event.parents, ids)
        others = [name for name in kin if name != str(event.object)]
        named = " and ".join(others) if len(others) < 3 else f"{len(others)} others"
        return f"split: {named}" if event.type == "split" else f"merged with {named}"

    def _name(self, name: Any) -> str:
        return called(name, self.kind.noun.capitalize())


def _layer(found: list[Callout], dated: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Where labels crowd, the earlier rows win. QGIS's highest priority is 10."""
    table = pd.DataFrame(found, columns=Callout._fields)
    table = table.astype({"t_start": dated["time"].dtype, "max_scale": float})
    table["priority"] = np.linspace(10, 3, len(table))
    return gpd.GeoDataFrame(table, geometry="geometry", crs=dated.crs)


def _at(xy: np.ndarray) -> Any:
    return shapely.LineString([xy, xy])


def _inside(shape: Any) -> Any:
    return _at(shapely.get_coordinates(shapely.point_on_surface(shape))[0])


def _top(shape: Any) -> Any:
    corners = shapely.get_coordinates(shape)
    return _at(corners[corners[:, 1].argmax()])


def _middle(line: Any) -> Any:
    return _at(shapely.get_coordinates(line.interpolate(0.5, normalized=True))[0])

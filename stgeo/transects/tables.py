"""The tables that users read, beside the transects."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..config.units import Units
from ..core.groups import bounds, changes
from ..core.runner import Runner
from ..events.finding import event_ids
from ..events.thresholds import Thresholds
from ..geometry.plane import as_xy
from ..geometry.polylines import Polylines
from ..presence.showing import held_until
from ..series.regression import regress
from .crossed import elapsed
from .events import SHORE_RULES, find_events
from .joining import REST_TYPE, SHORE_TYPES
from .measures import Measures


def position_table(measures: Measures) -> pd.DataFrame:
    """A row for each transect and date. A box also has one for each front that fell short."""
    boxes, is_signed = measures.boxes, measures.is_signed
    positions, suspect = measures.observed.where(is_signed), measures.is_suspect[is_signed]
    ids, times = measures.transects["transect"].values, measures.lines["time"].array
    tide = measures.tide
    raw = (
        {} if tide is None else {"raw": positions.position - tide.shifts(positions, measures.lines)}
    )
    if boxes is None:
        when = times[positions.line]  # First, since pandas takes as much room again to find them.
        columns = {"transect": ids.repeat(positions.counts), "time": when}
        columns |= {"position": positions.position, **raw, "suspect": suspect}
        return pd.DataFrame(columns, copy=False)
    found = {"box": positions.transect, "line": positions.line, "position": positions.position}
    table = pd.DataFrame(found | raw).assign(suspect=suspect).merge(boxes.missed, "outer")
    table = table.sort_values(["box", "line"])
    box, line, position, why = (table[name].to_numpy() for name in boxes.missed)
    columns = {"transect": ids[box], "time": times[line], "position": position}
    columns |= {name: table[name].to_numpy() for name in raw}
    columns |= {"suspect": table["suspect"].eq(True).to_numpy()}
    return pd.DataFrame(columns | {"area": position * boxes.width[box], "why": why})


def position_points(measures: Measures) -> gpd.GeoDataFrame:
    """The positions with their place on the map."""
    table = position_table(measures)
    known = table["position"].notna().to_numpy()
    transect = pd.Index(measures.transects["transect"]).get_indexer(table["transect"][known])
    distance = table["position"].to_numpy()[known] / measures.scale[transect]
    place, _ = measures.flat.at(transect, distance)
    points = shapely.empty(len(table))
    points[known] = measures.plane.lift(shapely.points(as_xy(place)))
    return gpd.GeoDataFrame(table, geometry=points, crs=measures.lines.crs)


def line_layer(lines: gpd.GeoDataFrame, units: Units) -> gpd.GeoDataFrame:
    """The lines, each of which holds until its object's next date."""
    keys = ["object", "time"]
    dates = lines[keys].drop_duplicates().sort_values(keys, ignore_index=True)
    ends = np.flatnonzero(~changes(dates["object"].to_numpy()))
    dates = dates.assign(t_start=dates["time"], t_end=held_until(dates, ends, units))
    layer = lines.merge(dates, "left", keys)
    return layer[[*dates, *lines.columns.drop(keys)]]


def box_layer(measures: Measures) -> gpd.GeoDataFrame:
    boxes: Any = measures.boxes
    fields = measures.transects[["transect", "object"]].assign(width=boxes.width)
    return gpd.GeoDataFrame(fields, geometry=boxes.shapes, crs=measures.lines.crs)


def fitted(positions: pd.DataFrame, units: Units, confidence: float, margin: float) -> pd.DataFrame:
    """One transect's positions with the regression line, and the band that holds the true line.

    Suspect positions are listed, but have no part in the line. `margin` is that of its rate.
    """
    time, is_used = elapsed(positions["time"], units), ~is_suspect(positions)
    used, count = positions["position"].to_numpy()[is_used], np.array([is_used.sum()])
    fit = regress(time[is_used], used, np.ones(len(used)), count, confidence)
    line, half = fit._replace(interval=np.array([margin])).band(time, count)
    series = positions[["time", "position"]].reset_index(drop=True)
    return series.assign(suspect=~is_used, fit=line, low=line - half, high=line + half)


def is_suspect(positions: pd.DataFrame) -> np.ndarray:
    """Which rows of the table are suspect. A file from before that field has none."""
    return np.asarray(positions.get("suspect", np.zeros(len(positions))), bool)


def covering(events: pd.DataFrame, transect: pd.Series, transects: pd.DataFrame) -> np.ndarray:
    """Which events have a transect in their stretch."""
    in_order = transects.sort_values("along", kind="stable")
    row = pd.Index(in_order["transect"]).get_loc(transect["transect"])
    spans = covered_rows(events, in_order)
    return np.array([any(first <= row <= last for first, last in own) for own in spans], bool)


def covered_rows(events: pd.DataFrame, transects: pd.DataFrame) -> list[list[tuple[int, int]]]:
    """Each event's first and last row among the transects, which are in order along the coast.

    An event that runs past the end of a ring and on from its start has two such spans. Other
    coasts may lie before and after that ring, so its ends are read from the event's line, which has
    a vertex on each of its transects.
    """
    ids, across = pd.Index(transects["transect"]), transects["geometry"].to_numpy()
    firsts, lasts = (ids.get_indexer(events[name]).tolist() for name in ("from_tr", "to_tr"))
    spans = [[span] for span in zip(firsts, lasts, strict=True)]
    for event in np.flatnonzero(np.greater(firsts, lasts)):
        first, last = firsts[event], lasts[event]
        shore = shapely.points(shapely.get_coordinates(events["geometry"].iloc[event])[1:-1])
        places, count = np.arange(len(shore)), len(shore)
        # A vertex lies on the transect that it would have before the ring's end, or after it.
        before, after = (
            shapely.distance(shore, across[rows.clip(0, len(across) - 1)])
            for rows in (first + places, last + 1 - count + places)
        )
        tail = int((before < after).sum())
        spans[event] = [(first, first + tail - 1), (last + 1 - count + tail, last)]
    return spans


def event_layer(measures: Measures, thresholds: Thresholds, runner: Runner) -> gpd.GeoDataFrame:
    """A row for each stretch of coast and period, drawn where the shore lay at its end."""
    positions, surveys, coast = measures.positions, measures.surveys, measures.coast
    units, transects, times = measures.units, measures.transects, measures.lines["time"].array
    events, stations = find_events(measures, thresholds, runner)
    events = events.assign(station=stations.groupby("event")["station"].first())
    events = events.sort_values(["station", "start", "type"])
    start, end, kind = (events[name].to_numpy(int) for name in ("start", "end", "type"))

    stations = stations.assign(event=events.index.get_indexer(stations["event"]))
    stations = stations.sort_values("event", kind="stable")
    event, station, moved = (stations[name].to_numpy() for name in ("event", "station", "moved"))
    transect, (first, last) = coast.transect[station], bounds(changes(event))
    count, duration = last - first + 1, surveys.time[end] - surveys.time[start]
    amount = np.add.reduceat(moved, first) / count
    fields = {
        "object": transects["object"].array[transect[first]],
        "type": np.array(SHORE_TYPES, object)[kind],
        "t_start": times[start],
        "t_end": times[end],
        "duration": duration,
        "ongoing": events["ongoing"].to_numpy(bool),
        "rule": np.array(SHORE_RULES, object)[events["rule"].to_numpy(int)],
        "t_trigger": times[events["trigger"].to_numpy(int).clip(start, end)],
        "amount": amount,
        "se": np.where(kind == REST_TYPE, np.nan, events["se"].to_numpy(float)),
        "largest": np.maximum.reduceat(moved, first),
        "unit": np.where(kind == REST_TYPE, np.array(None), units.symbol("length")),
        "rate": amount / duration,
        "from_tr": transects["transect"].array[transect[first]],
        "to_tr": transects["transect"].array[transect[last]],
        "n_transect": count,
        "length": np.add.reduceat(coast.width[station] * measures.scale[transect], first),
    }
    fields["event_id"] = event_ids(fields["object"], pd.array(fields["type"]), fields["t_start"])

    after = positions.at(transect, surveys.time[end][event], surveys.time)
    place, outward = measures.flat.at(transect, after / measures.scale[transect])
    # The line runs on for half a transect's width at each end, so one transect makes a line too.
    half = 1j * outward * coast.width[station] / 2
    at = np.column_stack([first, last + 1]).ravel()
    ends = np.column_stack([(place - half)[first], (place + half)[last]]).ravel()
    shore = Polylines(np.insert(place, at, ends), count + 2, np.arange(len(count)))
    shapes = measures.plane.lift(shore.shapes()) if len(count) else shapely.empty(0)
    return gpd.GeoDataFrame(fields, geometry=shapes, crs=transects.crs)

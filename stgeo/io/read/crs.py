"""Brings all the input into one CRS: its own, the one that the user gave, or none."""

from collections import Counter
from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS
from pyproj.exceptions import CRSError, ProjError

from ...core.notices import listed
from ...errors import StgeoError
from ...geometry.projection import unprojected
from ..log import ReadLog, Undecided
from .limits import MAX_COORDINATE
from .table import Table

PLANAR = "planar"
_NAMELESS = ("unknown", "undefined", "unnamed")
# Longitudes are counted from -180 or from 0, so larger numbers with no CRS are taken to be planar.
_USUAL_LONGITUDE = 360
# A track that crosses the edge of its map often keeps counting. PROJ gives up at about 570.
_FARTHEST_LONGITUDE = 540
# No projection reaches this many metres from its origin. Web Mercator puts the poles at 2.4e8.
_EDGE_OF_MAPS = 3e8


def in_one_crs(tables: list[Table], given: Any, log: ReadLog) -> list[Table]:
    """Reproject the tables to the commonest of their CRSs.

    `given` is the option `crs`, which applies to the tables that have none.
    """
    planar = isinstance(given, str) and given.strip().lower() == PLANAR
    if planar or (given is None and all(table.is_stfx for table in tables)):
        log.choices["crs"] = PLANAR
        return [replace(table, crs=None) for table in tables]
    assumed = None if given is None else _parse(given)
    own = [_own_crs(table, assumed) for table in tables]
    lacking = [table for table, crs in zip(tables, own, strict=True) if crs is None]
    if lacking and assumed is None:
        _allow_planar(lacking, len(lacking) < len(own), log)
        return tables
    tables = [replace(table, crs=crs or assumed) for table, crs in zip(tables, own, strict=True)]
    common = CRS(Counter(table.crs.srs for table in tables if table.crs).most_common(1)[0][0])
    if assumed and not lacking and assumed != common:
        log.note("crs", f"The input has its own CRS, so {_named(assumed)} was not applied")
    for table in lacking:
        _check_degrees(table, assumed)
    if moved := [table.origin.name for table in tables if table.crs != common]:
        log.note("reprojected", f"Reprojected to {_named(common)}: {listed(moved)}")
    log.choices["crs"] = _named(common)
    return [reprojected(table, common) for table in tables]


def within_the_map(shapes: np.ndarray, ids: pd.Index, crs: CRS | None, log: ReadLog) -> np.ndarray:
    """Refuse the shapes that lie off the map of a projected CRS, or if allowed, make them None."""
    if crs is None or not crs.is_projected:
        return shapes
    bounds = shapely.bounds(shapes)
    try:
        _, latitudes = unprojected(crs.srs, (bounds[:, :2] + bounds[:, 2:]) / 2).T
    except ProjError as error:
        fault = f"{_named(crs)} has no way back to the ground"
        raise StgeoError(f"{fault}. Use --crs planar.") from error
    reach = np.abs(bounds).max(axis=1) * crs.axis_info[0].unit_conversion_factor
    lost = shapely.is_geometry(shapes) & ((reach > _EDGE_OF_MAPS) | ~np.isfinite(latitudes))
    log.unreadable("coordinates lie off the map of the CRS", ids[lost], "Correct the CRS")
    return np.where(lost, np.array(None), shapes)


def _parse(given: Any) -> CRS:
    try:
        return CRS.from_user_input(given)
    except CRSError as error:
        remedy = f"Give one such as EPSG:3413, or {PLANAR}."
        raise StgeoError(f"Unknown crs {given!r}. {remedy}") from error


def _named(crs: CRS) -> str:
    # Searching for an EPSG code is slow, and never finds one for a CRS with no name.
    if crs.name != "undefined" and (code := crs.to_authority(min_confidence=100)):
        return f"{':'.join(code)} ({crs.name})"
    if crs.name not in _NAMELESS:
        return crs.name
    if projection := crs.coordinate_operation:
        return f"a custom {projection.method_name}"
    return "longitude and latitude" if crs.is_geographic else crs.name


def _own_crs(table: Table, assumed: CRS | None) -> CRS | None:
    """The table's CRS, or None if the user's should be taken instead.

    GeoJSON that names no CRS claims to be in degrees, whatever it holds. That claim is dropped if
    the coordinates contradict it and the user gave a CRS.
    """
    crs = table.crs
    if assumed and crs and crs.is_geographic and beyond_degrees(table.geometry, crs).any():
        return None
    _check_degrees(table, crs)
    return crs


def _check_degrees(table: Table, crs: CRS | None) -> None:
    if crs and crs.is_geographic and (beyond := beyond_degrees(table.geometry, crs)).any():
        raise ReadLog(table.origin.name).refusal(
            f"{crs.name} is in degrees, and the coordinates are no longitude and latitude",
            map(str, table.ids[beyond]),
            "Give the true CRS with --crs, or swap x and y.",
        )


def beyond_degrees(geometry: np.ndarray, crs: CRS | None = None) -> np.ndarray:
    """Which shapes cannot be in longitude and latitude. A geographic `crs` claims that they are."""
    # Rounding can leave a pole a hair beyond 90 degrees.
    limits = np.tile([_FARTHEST_LONGITUDE if crs else _USUAL_LONGITUDE, 90], 2) + 1e-6
    unit = np.degrees(crs.axis_info[0].unit_conversion_factor) if crs else 1
    bounds = np.abs(shapely.bounds(geometry)) * unit
    # Absurd coordinates are refused later, by row.
    return ((bounds > limits) & (bounds <= MAX_COORDINATE)).any(axis=1)


def _allow_planar(lacking: list[Table], others_have: bool, log: ReadLog) -> None:
    """Accept tables with no CRS as planar, with a notice, or ask if that may well be wrong."""
    by_cause: dict[str, list[str]] = {}
    for table in lacking:
        by_cause.setdefault(table.why_no_crs, []).append(table.origin.name)
    why = "; ".join(f"{cause} for {listed(names, most=3)}" for cause, names in by_cause.items())
    why = why[0].upper() + why[1:]
    if others_have:
        raise Undecided(f"{why}, while the other input has a CRS. Give it with --crs.")
    if not any(beyond_degrees(table.geometry).any() for table in lacking):
        raise Undecided(
            f"{why}, and the coordinates could be degrees. "
            f"Say which with --crs EPSG:4326 or --crs {PLANAR}."
        )
    log.note("no_crs", f"{why}. Lengths are in the input's own units; --crs gives metres")
    log.choices["crs"] = "none (planar units)"


def reprojected(table: Table, crs: CRS) -> Table:
    if table.crs == crs:
        return replace(table, crs=crs)
    try:
        moved = gpd.GeoSeries(table.geometry, crs=table.crs).to_crs(crs)
    except ProjError as error:
        fault = f"{table.origin.name} cannot be reprojected to {crs.name}"
        raise StgeoError(f"{fault}. Run it apart.") from error
    return replace(table, geometry=np.array(moved.array), crs=crs)

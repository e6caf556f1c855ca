"""One CRS for all the input: its own, the user's, or none."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS
from pyproj.exceptions import CRSError, ProjError

from ..errors import StgeoError
from .ledger import Ledger, listed
from .limits import MAX_COORDINATE
from .tables import Table

PLANAR = "planar"
# West, south, east, north. Longitudes may run to 360, or on past the antimeridian.
_DEGREES = (-360, -90, 360, 90)
# Rounding can leave a pole a hair beyond 90 degrees.
_SLACK = 1e-6


@dataclass(frozen=True)
class Placed:
    """Each table's geometry in the one CRS, and that CRS in words."""

    geometries: list[np.ndarray]
    crs: CRS | None
    words: str


def place(tables: dict[str, Table], causes: dict[str, str], given: Any, ledger: Ledger) -> Placed:
    """`causes` says, for each table that has no CRS, why."""
    geometries = [table.geometry for table in tables.values()]
    assumed = None if given is None or _is_planar(given) else _parse(given)
    if _is_planar(given) or (assumed is None and all(table.planar for table in tables.values())):
        return Placed(geometries, None, PLANAR)
    own = {name: _believable(name, table, assumed) for name, table in tables.items()}
    lacking = [name for name, crs in own.items() if crs is None]
    if lacking and assumed is None:
        _allow_planar(lacking, causes, len(lacking) < len(own), geometries, ledger)
        return Placed(geometries, None, "none (planar units)")
    each = [crs or assumed for crs in own.values()]
    common = CRS(Counter(crs.srs for crs in each if crs).most_common(1)[0][0])
    if assumed and not lacking and assumed != common:
        ledger.note("crs", f"The input has its own CRS, so {_named(assumed)} was not applied")
    if assumed and assumed.is_geographic:
        for name in lacking:
            _check_degrees(name, tables[name].geometry, assumed)
    moved = {name: crs for name, crs in zip(own, each, strict=True) if crs != common}
    if moved:
        ledger.note("reprojected", f"Reprojected to {_named(common)}: {listed(list(moved))}")
    geometries = [
        _reprojected(name, table.geometry, moved[name], common) if name in moved else table.geometry
        for name, table in tables.items()
    ]
    return Placed(geometries, common, _named(common))


def _is_planar(given: Any) -> bool:
    return isinstance(given, str) and given.strip().lower() == PLANAR


def _parse(given: Any) -> CRS:
    try:
        return CRS.from_user_input(given)
    except CRSError as error:
        raise StgeoError(
            f"Unknown crs {given!r}. Give one such as EPSG:3413, or {PLANAR}."
        ) from error


def _named(crs: CRS) -> str:
    code = crs.to_authority(min_confidence=100)
    return f"{':'.join(code)} ({crs.name})" if code else crs.name


def _believable(name: str, table: Table, assumed: CRS | None) -> CRS | None:
    """GeoJSON that names no CRS claims degrees, whatever it holds; then the user's CRS counts."""
    crs = table.crs
    if crs is None or not crs.is_geographic:
        return crs
    if assumed is not None and not _within_degrees(table.geometry, crs):
        return None
    _check_degrees(name, table.geometry, crs)
    return crs


def _check_degrees(name: str, geometry: np.ndarray, crs: CRS) -> None:
    if not _within_degrees(geometry, crs):
        raise StgeoError(
            f"{name} is said to be in degrees ({crs.name}), but has coordinates that are no "
            "longitude and latitude. Give its true CRS with --crs, or swap x and y."
        )


def _within_degrees(geometry: np.ndarray, crs: CRS | None = None) -> bool:
    unit = np.degrees(crs.axis_info[0].unit_conversion_factor) if crs else 1
    bounds = np.abs(shapely.bounds(geometry)) * unit
    # Absurd coordinates are refused later, by row.
    return not ((bounds > np.abs(_DEGREES) + _SLACK) & (bounds < MAX_COORDINATE)).any()


def _allow_planar(
    lacking: list[str],
    causes: dict[str, str],
    others_have: bool,
    geometries: list[np.ndarray],
    ledger: Ledger,
) -> None:
    by_cause: dict[str, list[str]] = {}
    for name in lacking:
        by_cause.setdefault(causes.get(name, "no CRS is recorded"), []).append(name)
    why = "; ".join(f"{cause} for {listed(names, most=3)}" for cause, names in by_cause.items())
    why = why[0].upper() + why[1:]
    if others_have:
        raise StgeoError(f"{why}, while the other input has a CRS. Give it with --crs.")
    if all(map(_within_degrees, geometries)):
        raise StgeoError(
            f"{why}, and the coordinates could be degrees. "
            f"Say which with --crs EPSG:4326 or --crs {PLANAR}."
        )
    ledger.note("no_crs", f"{why}. Lengths are in the input's own units; --crs gives metres")


def _reprojected(name: str, geometry: np.ndarray, source: CRS | None, target: CRS) -> np.ndarray:
    try:
        moved = np.array(gpd.GeoSeries(geometry, crs=source).to_crs(target).array)
    except ProjError as error:
        raise StgeoError(f"{name} cannot be reprojected to {target.name}. Run it apart.") from error
    return moved

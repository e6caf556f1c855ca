"""One CRS for all the input: its own, the user's, or none."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError, ProjError

from ...errors import StgeoError
from ..ledger import Ledger, Undecided, listed
from .limits import MAX_COORDINATE
from .readers import Table

PLANAR = "planar"
# West, south, east, north. Longitudes may run to 360, or on past the antimeridian.
_DEGREES = (-360, -90, 360, 90)
# Rounding can leave a pole a hair beyond 90 degrees.
_SLACK = 1e-6
# Metres. No projection reaches farther: Web Mercator puts the poles at 2.4e8.
_EDGE_OF_MAPS = 3e8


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
            _check_degrees(name, tables[name], assumed)
    moved = {name: crs for name, crs in zip(own, each, strict=True) if crs != common}
    if moved:
        ledger.note("reprojected", f"Reprojected to {_named(common)}: {listed(list(moved))}")
    geometries = [
        _reprojected(name, table.geometry, moved[name], common) if name in moved else table.geometry
        for name, table in tables.items()
    ]
    return Placed(geometries, common, _named(common))


def off_the_map(geometry: np.ndarray, crs: CRS | None) -> np.ndarray:
    """Which geometries lie where a projected CRS has no ground."""
    if crs is None or not crs.is_projected:
        return np.zeros(len(geometry), dtype=bool)
    bounds = shapely.bounds(geometry)
    middles = (bounds[:, :2] + bounds[:, 2:]) / 2
    try:
        unproject = Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)
    except ProjError as error:
        raise StgeoError(
            f"{_named(crs)} has no way back to the ground. Use --crs planar."
        ) from error
    _, latitudes = unproject.transform(*middles.T.tolist())
    reach = np.abs(bounds).max(axis=1) * crs.axis_info[0].unit_conversion_factor
    return shapely.is_geometry(geometry) & ((reach > _EDGE_OF_MAPS) | ~np.isfinite(latitudes))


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
    if code:
        return f"{':'.join(code)} ({crs.name})"
    projection = crs.coordinate_operation
    return (
        f"a custom {projection.method_name}" if projection and crs.name == "unknown" else crs.name
    )


def _believable(name: str, table: Table, assumed: CRS | None) -> CRS | None:
    """GeoJSON that names no CRS claims degrees, whatever it holds; then the user's CRS counts."""
    crs = table.crs
    if crs is None or not crs.is_geographic:
        return crs
    if assumed is not None and _beyond_degrees(table.geometry, crs).any():
        return None
    _check_degrees(name, table, crs)
    return crs


def _check_degrees(name: str, table: Table, crs: CRS) -> None:
    if (beyond := _beyond_degrees(table.geometry, crs)).any():
        raise Ledger(name).refusal(
            f"{crs.name} is in degrees, and the coordinates are no longitude and latitude",
            map(str, table.fields.index[beyond]),
            "Give the true CRS with --crs, or swap x and y.",
        )


def _beyond_degrees(geometry: np.ndarray, crs: CRS | None = None) -> np.ndarray:
    unit = np.degrees(crs.axis_info[0].unit_conversion_factor) if crs else 1
    bounds = np.abs(shapely.bounds(geometry)) * unit
    # Absurd coordinates are refused later, by row.
    return ((bounds > np.abs(_DEGREES) + _SLACK) & (bounds <= MAX_COORDINATE)).any(axis=1)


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
        raise Undecided(f"{why}, while the other input has a CRS. Give it with --crs.")
    if not any(_beyond_degrees(each).any() for each in geometries):
        raise Undecided(
            f"{why}, and the coordinates could be degrees. "
            f"Say which with --crs EPSG:4326 or --crs {PLANAR}."
        )
    ledger.note("no_crs", f"{why}. Lengths are in the input's own units; --crs gives metres")


def _reprojected(name: str, geometry: np.ndarray, source: CRS | None, target: CRS) -> np.ndarray:
    try:
        return np.array(gpd.GeoSeries(geometry, crs=source).to_crs(target).array)
    except ProjError as error:
        raise StgeoError(f"{name} cannot be reprojected to {target.name}. Run it apart.") from error

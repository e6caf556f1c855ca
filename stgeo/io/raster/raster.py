"""A raster as every reader returns it: its description, and a function that reads each scene."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ...core.notices import listed
from ...errors import StgeoError, unknown
from ..log import Undecided
from ..rows import folded

# A scene of doubles takes about 15 bytes a cell. A Sentinel-2 tile has 120 million.
MAX_CELLS = 250_000_000

# As `time`, this says that each cell holds the time at which it was reached.
VALUE = "value"
# The field that holds each outline's level, where several were traced.
LEVEL = "level"
# The name under which a model's calendar gives its times as plain numbers of days.
MODEL_DAY = "model_day"

# From (column, row), with cells' centres at whole numbers, to (x, y).
Grid = Callable[[np.ndarray], np.ndarray]


class Cells(NamedTuple):
    """The values of one scene, by row and column."""

    values: np.ndarray
    hidden: np.ndarray  # where there is no data

    @classmethod
    def unpacked(
        cls, raw: np.ndarray, hidden: np.ndarray, scale: float = 1, offset: float = 0
    ) -> Self:
        """From the values as stored. Those that are not finite are hidden too."""
        if raw.dtype.kind not in "buif":
            raise StgeoError(f"its values are {raw.dtype}, and no real numbers")
        if raw.dtype.kind == "f":
            hidden = hidden | ~np.isfinite(raw)
        raw = raw.view(np.uint8) if raw.dtype.kind == "b" else raw
        return cls(raw if (scale, offset) == (1, 0) else raw * float(scale) + offset, hidden)

    @property
    def seen(self) -> np.ndarray:
        """The values of the cells that are not hidden."""
        return self.values[~self.hidden] if self.hidden.any() else self.values


@dataclass(frozen=True)
class Raster:
    """One band or variable of a file or an array. It has a scene for each of its times.

    Attributes
    ----------
    band
        The name of the band or variable, for the summary.
    shape
        The number of rows and of columns.
    read
        Gives the cells of a scene, by its number from 0.
    times
        Gives whatever could date the scenes, by name and with the likeliest first. Each has a value
        for every scene.
    metres
        The length of one unit of the grid's x and y, where the axes state their own unit.
    units
        The unit of the values, where the file states one.
    """

    band: str
    shape: tuple[int, ...]
    grid: Grid
    crs: str | None
    read: Callable[[int], Cells]
    scenes: int = 1
    times: Callable[[], dict[str, Any]] = dict
    metres: float | None = None
    why_no_crs: str = "no CRS is recorded"
    units: str = ""


def chosen_band(bands: list[str], band: int | str | None) -> int:
    """The index of the band that the user named or numbered from 1, or else of the only one.

    >>> chosen_band(["rain", "hail"], "HAIL"), chosen_band(["rain", "hail"], "1")
    (1, 0)
    """
    if band is None:
        if len(bands) > 1:
            raise Undecided(f"it has several bands: {listed(bands, 30)}. Choose one with --band")
        return 0
    for names in ([*map(folded, bands)], [str(number + 1) for number in range(len(bands))]):
        if folded(band) in names:
            return names.index(folded(band))
    raise unknown("band", band, bands)


def check_size(shape: Sequence[int]) -> None:
    if (cells := int(shape[0]) * int(shape[1])) > MAX_CELLS:
        raise StgeoError(
            f"a scene has {cells:,} cells, over the limit of {MAX_CELLS:,}. "
            "Crop it, cut it into tiles, or resample it to larger cells"
        )


def lattice(shape: Sequence[int], count: int) -> np.ndarray:
    """Even (column, row) positions from the first cell to the last, as (count, count, 2)."""
    return np.stack(
        np.meshgrid(*(np.linspace(0, size - 1, count) for size in shape[::-1])), axis=-1
    )


def affine_grid(transform: Sequence[float] | None) -> Grid:
    """The grid of GDAL's geotransform. An image with none lies as QGIS shows it, with y = -row.

    >>> affine_grid([100, 30, 0, 900, 0, -30])(np.array([[0, 1]]))
    array([[115., 855.]])
    """
    terms = np.reshape(transform or (0, 1, 0, 0, 0, -1), (2, 3))
    if not (np.isfinite(terms).all() and np.linalg.det(terms[:, 1:])):
        raise StgeoError("its georeferencing gives its cells no size")
    return lambda cells: (cells + 0.5) @ terms[:, 1:].T + terms[:, 0]

"""GeoTIFF and other images: bands on one grid, which may be dates."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...errors import StgeoError
from ...options import ReadOptions
from ..rows import folded
from ..time.filenames import holds_time, times_in_names
from .raster import Cells, Raster, affine_grid, check_size, chosen_band

# As `time`, this says that the bands are the dates.
BAND = "band"
_NOT_GEOREFERENCED = (0, 1, 0, 0, 0, 1)


class Image(NamedTuple):
    """What GDAL knows of a file. An alpha band is no band here, but hides cells."""

    descriptions: list[str | None]
    shape: tuple[int, int]
    transform: Sequence[float]
    crs: str | None
    has_control_points: bool
    read: Callable[[int], Cells]

    @property
    def bands(self) -> list[str]:
        return [name or str(number) for number, name in enumerate(self.descriptions, 1)]


def image_raster(image: Image, options: ReadOptions) -> Raster:
    check_size(image.shape)
    is_placed = tuple(image.transform) != _NOT_GEOREFERENCED
    if image.has_control_points and not is_placed and folded(options.crs) != "planar":
        raise StgeoError("it is placed only by control points. Warp it to a CRS, with gdalwarp")
    grid = affine_grid(image.transform if is_placed else None)
    placed = image.shape, grid, image.crs if is_placed else None

    bands = image.bands
    dates = times_in_names(bands, options.time_format)
    are_dated = all(map(holds_time, bands)) and all(dates) and len(set(dates)) == len(bands) > 1
    if options.band is None and (are_dated or folded(options.time) == BAND):
        times = dates if all(dates) else range(1, len(bands) + 1)
        return Raster("one for each time", *placed, image.read, len(bands), {BAND: times})
    place = chosen_band(bands, options.band)
    return Raster(bands[place], *placed, lambda _: image.read(place))

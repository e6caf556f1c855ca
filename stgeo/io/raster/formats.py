"""The raster formats, and what opens them. The plugin puts QGIS's own GDAL in its place."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import require
from .cf import Variable
from .images import Image
from .raster import Cells

NETCDF = "netCDF"
# By suffix, GDAL's name. No other driver may open a file: some follow links elsewhere.
DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".png": "PNG", ".nc": NETCDF, ".nc4": NETCDF}


def is_raster(path: Path) -> bool:
    return path.suffix.lower() in DRIVERS


@contextmanager
def _by_rasterio(path: Path) -> Iterator[Image]:
    require("rasterio", "Reading images")
    import rasterio
    from rasterio.enums import ColorInterp, MaskFlags

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        file = rasterio.open(path, driver=DRIVERS[path.suffix.lower()])
    with file:
        bands = [band for band, use in enumerate(file.colorinterp) if use != ColorInterp.alpha]

        def read(place: int) -> Cells:
            band = bands[place]
            is_whole = MaskFlags.all_valid in file.mask_flag_enums[band]
            hidden = np.zeros(file.shape, bool) if is_whole else file.read_masks(band + 1) == 0
            raw = file.read(band + 1)
            return Cells.unpacked(raw, hidden, file.scales[band], file.offsets[band])

        names, crs = [file.descriptions[band] for band in bands], file.crs and file.crs.to_wkt()
        transform = file.transform.to_gdal()
        yield Image(names, file.shape, transform, crs or None, bool(file.gcps[0]), read)


@contextmanager
def _by_netcdf4(path: Path) -> Iterator[dict[str, Variable]]:
    """Not by rasterio, which cannot see a time that is a scalar."""
    require("netCDF4", "Reading NetCDF")
    import netCDF4

    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        yield {
            name: Variable(each.dimensions, each.shape, each.__dict__, each.__getitem__)
            for name, each in file.variables.items()
        }


# Each opens a file as an `Image`, or as `Variable`s by name.
OPENERS: dict[str, Callable[[Path], AbstractContextManager[Any]]] = {
    "GTiff": _by_rasterio,
    "PNG": _by_rasterio,
    NETCDF: _by_netcdf4,
}

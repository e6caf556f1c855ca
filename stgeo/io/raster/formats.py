"""The raster formats, and the libraries that open them. In QGIS, the plugin swaps in its GDAL."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import require
from .images import Band, Image
from .raster import Cells
from .variables import Dataset, Variable

NETCDF = "netCDF"
# GDAL's name for each suffix. No other driver may open a file, since some follow links elsewhere.
DRIVERS = {
    **dict.fromkeys((".tif", ".tiff"), "GTiff"),
    **dict.fromkeys((".nc", ".nc4", ".cdf"), NETCDF),
    ".png": "PNG",
}
# Rasters that are not read, and are refused as what they are.
OTHER_FORMATS = {
    **dict.fromkeys((".h5", ".hdf5", ".he5", ".hdf"), "HDF"),
    **dict.fromkeys((".grib", ".grib2", ".grb", ".grb2"), "GRIB"),
    **dict.fromkeys((".jpg", ".jpeg", ".jp2"), "JPEG"),
    ".asc": "ASCII grid",
    ".img": "Erdas Imagine",
}


def is_raster(path: Path) -> bool:
    return path.suffix.lower() in DRIVERS


@contextmanager
def _by_rasterio(driver: str, name: Path | str) -> Iterator[Image]:
    require("rasterio", "Reading images")
    import rasterio
    from rasterio.enums import ColorInterp, MaskFlags

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        file = rasterio.open(name, driver=driver)

    def read(band: int) -> Cells:
        has_mask = not {MaskFlags.all_valid, MaskFlags.alpha} & {*file.mask_flag_enums[band]}
        hidden = file.read_masks(band + 1) == 0 if has_mask else np.zeros(file.shape, bool)
        return Cells.unpacked(file.read(band + 1), hidden, file.scales[band], file.offsets[band])

    with file:
        stated = zip(file.descriptions, file.units, file.colorinterp, strict=True)
        bands = [
            Band(description, units, use == ColorInterp.alpha, partial(read, band))
            for band, (description, units, use) in enumerate(stated)
        ]
        placed = file.transform.to_gdal(), file.crs.to_wkt() if file.crs else None
        pages = file.tags(ns="SUBDATASETS"), partial(_by_rasterio, driver)
        yield Image(bands, file.shape, *placed, bool(file.gcps[0]), *pages)


@contextmanager
def _by_netcdf4(path: Path) -> Iterator[Dataset]:
    """NetCDF is not left to rasterio, which cannot see a time that is a scalar."""
    require("netCDF4", "Reading NetCDF")
    import netCDF4

    with netCDF4.Dataset(path) as file:
        variables = {name: _netcdf4_variable(each) for name, each in file.variables.items()}
        yield Dataset(variables, file.__dict__)


def _netcdf4_variable(source: Any) -> Variable:
    stated = source.dimensions, source.shape, source.__dict__, np.dtype(source.dtype)
    variable = Variable(*stated, source.__getitem__)
    # netCDF4 would hide the 255 of a mask of bytes, and apply limits to packed values though they
    # are in unpacked units. It warns of attributes of another type, and then passes them over.
    limits = [value for key, value in source.__dict__.items() if key.startswith(("valid_", "miss"))]
    is_as_expected = all(np.asarray(value).dtype == variable.stored for value in limits)
    source.set_auto_mask(is_as_expected and variable.stored.itemsize > 1)
    return variable


# Each opens a file as an `Image` or a `Dataset`.
OPENERS: dict[str, Callable[[Path], AbstractContextManager[Image | Dataset]]] = {
    "GTiff": partial(_by_rasterio, "GTiff"),
    "PNG": partial(_by_rasterio, "PNG"),
    NETCDF: _by_netcdf4,
}

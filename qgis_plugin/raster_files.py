"""Opening rasters with QGIS's own GDAL, so that the library needs nothing more."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal

from .stgeo import frontend
from .stgeo.frontend import Cells, Image, Variable


@contextmanager
def _opened(path: Path, flags: int) -> Iterator[Any]:
    """GDAL raises meanwhile, and in this thread alone."""
    with gdal.ExceptionMgr(useExceptions=True):
        yield gdal.OpenEx(str(path), flags, [frontend.DRIVERS[path.suffix.lower()]])


@contextmanager
def _image(path: Path) -> Iterator[Image]:
    with _opened(path, gdal.OF_RASTER) as file:
        every = (file.GetRasterBand(number + 1) for number in range(file.RasterCount))
        bands = [band for band in every if band.GetColorInterpretation() != gdal.GCI_AlphaBand]

        def read(place: int) -> Cells:
            band = bands[place]
            hidden = band.GetMaskBand().ReadAsArray() == 0
            packing = band.GetScale() or 1, band.GetOffset() or 0
            return Cells.unpacked(band.ReadAsArray(), hidden, *packing)

        names = [band.GetDescription() for band in bands]
        placed = file.GetGeoTransform(), file.GetProjection() or None, file.GetGCPCount() > 0
        yield Image(names, (file.RasterYSize, file.RasterXSize), *placed, read)


@contextmanager
def _netcdf(path: Path) -> Iterator[dict[str, Variable]]:
    with _opened(path, gdal.OF_MULTIDIM_RASTER) as file:
        group = file.GetRootGroup()
        names = group.GetMDArrayNames(["SHOW_ALL=YES"])
        yield {name: _variable(group.OpenMDArray(name)) for name in names}


def _variable(array: Any) -> Variable:
    dimensions = array.GetDimensions()
    attributes = {each.GetName(): each.Read() for each in array.GetAttributes(["SHOW_ALL=YES"])}
    shape = tuple(each.GetSize() for each in dimensions)
    names = tuple(each.GetName() for each in dimensions)
    return Variable(names, shape, attributes, partial(_read, array, shape))


def _read(array: Any, shape: tuple[int, ...], place: tuple[int | slice, ...]) -> np.ndarray:
    if array.GetDataType().GetClass() == gdal.GEDTC_STRING:
        return np.array(array.Read(), str)
    start = [0 if isinstance(each, slice) else each for each in place]
    count = [n if isinstance(each, slice) else 1 for each, n in zip(place, shape, strict=True)]
    values = array.ReadAsArray(array_start_idx=start, count=count)
    return values[tuple(each if isinstance(each, slice) else 0 for each in place)]


def use_qgis_gdal() -> None:
    """The plugin's copy of the library is its own, so no other program is affected."""
    frontend.OPENERS.update(GTiff=_image, PNG=_image, netCDF=_netcdf)

"""GDAL's configuration, which belongs to the whole process, changed for one call."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyogrio


@contextmanager
def gdal_option(name: str, value: str) -> Iterator[None]:
    before = pyogrio.get_gdal_config_option(name)
    pyogrio.set_gdal_config_options({name: value})
    try:
        yield
    finally:
        pyogrio.set_gdal_config_options({name: before})

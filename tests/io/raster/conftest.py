import numpy as np
import pytest

rasterio = pytest.importorskip("rasterio")
pytest.importorskip("netCDF4")
pytest.importorskip("xarray")

UTM = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 500_000, 0, -30, 5_000_000)}


@pytest.fixture
def block():
    """4 rows by 6 columns of 1, whose middle is at (500240, 4999850) on the usual grid."""
    mask = np.zeros((12, 20), np.uint8)
    mask[3:7, 5:11] = 1
    return mask


@pytest.fixture
def tiff(tmp_path):
    def write(name, values, names=(), scale=None, **profile):
        bands = values.reshape(-1, *values.shape[-2:])
        profile = {"driver": "GTiff", **UTM, **profile}
        size = dict(zip(("count", "height", "width"), bands.shape, strict=True))
        with rasterio.open(tmp_path / name, "w", dtype=bands.dtype, **size, **profile) as file:
            file.write(bands)
            file.descriptions = names or file.descriptions
            if scale:
                file.scales, file.offsets = zip(scale, strict=True)
        return tmp_path / name

    return write

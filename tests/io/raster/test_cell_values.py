import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
import shapely
import xarray as xr

import stgeo
from stgeo.io.raster import cell_values
from stgeo.io.raster.placing import cell_areas
from stgeo.io.raster.raster import Cells, affine_grid
from stgeo.io.raster.scenes import Scene

FIELDS = ["val_min", "val_max", "val_mean", "val_total"]
CELL_AREA = 900 / 0.9996**2


def storm(peak, column=20):
    row_of, column_of = np.indices((30, 50))
    return peak * np.exp(-((row_of - 15) ** 2 + (column_of - column) ** 2) / 40)


def expected(rain, level=2):
    inside = rain[rain > level]
    return [inside.min(), inside.max(), inside.mean(), inside.sum() * CELL_AREA]


@pytest.fixture
def storms(tiff):
    peaks = enumerate([8, 12, 10], 1)
    return [tiff(f"2024-03-0{day}.tif", storm(peak, 19 + day)) for day, peak in peaks]


def test_each_outline_has_the_values_of_its_own_visible_cells(tiff):
    west, east = storm(8, 10), storm(20, 38)
    east[15, 38] = np.nan
    outlines = stgeo.read(tiff("2024-03-01.tif", np.maximum(west, east)), inside=">2")
    found = outlines.sort_values("val_max")[FIELDS].to_numpy()
    assert found == pytest.approx(np.array([expected(west), expected(east)]))


def test_the_mean_is_weighted_by_ground_area():
    lat, field = np.arange(-0.5, 62), np.zeros((1, 63, 5))
    field[0, 1:61, 2] = lat[1:61]
    array = xr.DataArray(field, {"time": [2001], "lat": lat, "lon": np.arange(5.0)})
    mean = np.average(lat[1:61], weights=np.cos(np.radians(lat[1:61])))
    assert stgeo.read(array, inside=">0")["val_mean"][0] == pytest.approx(mean, rel=3e-3)


def test_masks_and_classes_have_no_values(tiff, block):
    assert "val_max" not in stgeo.read(tiff("2024-03-01.tif", block), inside=">0")
    assert "val_max" not in stgeo.read(tiff("2024-03-02.tif", block * np.arange(20)), inside="6,7")


def test_a_track_has_its_peak_which_under_a_level_is_its_lowest(storms, tiff):
    tracks = stgeo.detect(storms, inside=">2").tracks
    assert (tracks["val_peak"][0], tracks["t_val_peak"][0].day) == (12, 2)
    cold = [tiff(f"cold_200{day}.tif", 280 - storm(depth)) for day, depth in [(1, 70), (2, 60)]]
    tracks = stgeo.detect(cold, inside="<235").tracks
    assert (tracks["val_peak"][0], tracks["t_val_peak"][0].year) == (210, 2001)


def test_values_survive_saving_updates_and_reading_again(storms, tmp_path):
    whole = stgeo.detect(storms, inside=">2")
    stgeo.detect(storms[:2], inside=">2").write(path := tmp_path / "storm.gpkg")
    stgeo.load(path).update(storms[1:]).write(path, overwrite=True)
    for result in (stgeo.load(path), stgeo.detect(stgeo.track(storms, inside=">2"))):
        pd.testing.assert_frame_equal(result.outlines[FIELDS], whole.outlines[FIELDS])
        peaks = ["val_peak", "t_val_peak"]
        pd.testing.assert_frame_equal(result.tracks[peaks], whole.tracks[peaks])
        assert "val_max" not in result.events


def test_tiles_give_the_values_of_the_whole_even_if_one_comes_late(tiff):
    rain, east = storm(8), rasterio.Affine(30, 0, 500_000 + 23 * 30, 0, -30, 5_000_000)
    before, west = tiff("2024-02-29.tif", rain), tiff("west_2024-03-01.tif", rain[:, :23])
    late = tiff("east_2024-03-01.tif", rain[:, 23:], transform=east)
    at_once = stgeo.detect([before, west, late], inside=">2")
    updated = stgeo.detect([before, west], inside=">2").update(late)
    for result in (at_once, updated, at_once.update(late)):
        assert result.outlines[FIELDS].to_numpy()[1] == pytest.approx(expected(rain), rel=1e-4)


def test_figures_and_the_report_show_the_values_in_the_rasters_unit(storms, tmp_path):
    for path in storms:
        with rasterio.open(path, "r+") as file:
            file.units = ["mm/h"]
    result = stgeo.detect(storms, inside=">2")
    axes = result.plot.series(quantity="val_max", panel="measure")
    assert axes.get_ylabel() == "Highest value\n(mm/h)"
    assert np.unique(np.array(axes.collections[0].get_segments())[..., 1]).tolist() == [8, 10, 12]
    result.report(path := tmp_path / "storm.html")
    assert all(title in path.read_text("utf-8") for title in ("Peak value", "Total of values"))


def test_a_value_that_means_cloud_is_no_peak(tiff):
    rain = storm(8)
    rain[15, 22] = 255
    outlines = stgeo.read(tiff("2024-03-01.tif", rain), inside=">2", unseen=255)
    assert outlines[FIELDS].to_numpy()[0] == pytest.approx(expected(rain[rain < 255]))


def test_a_large_scene_gives_the_values_of_all_its_blocks_of_rows(monkeypatch):
    monkeypatch.setattr(cell_values, "_BLOCK_CELLS", 100)
    values = np.pad(np.arange(1.0, 401).reshape(10, 40), 5)
    outline = np.array([shapely.box(4.5, 4.5, 44.5, 14.5)])
    found = cell_values.values_within(outline, values, values > 0, lambda xy: np.ones(len(xy)))
    assert np.ravel([*found.values()]).tolist() == [1, 400, 200.5, 80_200]


@pytest.mark.parametrize(("step", "is_fitted"), [(0.001, True), (0.3, False)])
def test_many_cells_get_their_areas_from_a_few_only_where_that_is_as_true(step, is_fitted):
    nothing, grid = np.zeros((200, 200), bool), affine_grid([10, step, 0, 70, 0, -step])
    scene = Scene("", 0, Cells(nothing, nothing), grid, pyproj.CRS(4326))
    cells = np.random.default_rng(0).uniform(0, 199, (2000, 2))
    one_by_one = np.concatenate([cell_areas(scene, some) for some in np.split(cells, 20)])
    assert cell_areas(scene, cells) == pytest.approx(one_by_one, rel=1e-5)
    assert (cell_areas(scene, cells) != one_by_one).any() == is_fitted

import json
import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from click.testing import CliRunner

import stgeo
from stgeo.cli.main import main


def days(outlines):
    return outlines["time"].dt.strftime("%m-%d").tolist()


def test_masks_dated_by_name_need_no_options(tiff, block, tmp_path):
    tiff("ice_2024-03-02.tif", block * 255)
    tiff("ice_2024-03-01.tif", block)
    outlines = stgeo.read(tmp_path)
    assert days(outlines) == ["03-01", "03-02"] and outlines.crs.to_epsg() == 32633
    assert outlines.geometry[0].bounds == (500_150, 4_999_790, 500_330, 4_999_910)
    assert outlines["cell"].to_numpy() == pytest.approx(30 / 0.9996)
    assert outlines["object"].tolist() == [1, 1] and not outlines["clipped"].any()


def test_the_lower_of_two_values_is_outside_even_in_a_scene_that_has_no_other(
    tiff, block, tmp_path
):
    tiff("2024-03-01.tif", block * 0 + 1)
    tiff("2024-03-02.tif", block + 1)
    assert stgeo.read(tmp_path).area.tolist() == [24 * 900]


@pytest.mark.parametrize(
    ("inside", "cells"), [("3,4", 12), (3, 6), ([3, 5], 12), ("!=0", 24), ("=4", 6)]
)
def test_classes_are_traced_along_their_cells(tiff, block, inside, cells):
    path = tiff("2024-03-01.tif", block * (np.arange(12, dtype=np.uint8)[:, None]))
    assert stgeo.read(path, inside=inside).area.sum() == cells * 900


@pytest.mark.parametrize(
    ("inside", "west", "east"),
    [(">102.25", 4.5, 19.5), ("<102,25", -0.5, 4.5), (">=101, <103.1", 2, 6.2)],
)
def test_levels_apply_after_scale_and_offset(tiff, inside, west, east):
    ramp = np.tile(np.arange(20, dtype=np.int16), (12, 1))
    found = stgeo.read(tiff("2024-03-01.tif", ramp, scale=(0.5, 100)), inside=inside)
    columns = (found.total_bounds[::2] - 500_015) / 30
    assert columns == pytest.approx([west, east], abs=1e-3)
    assert found["subcell"].all() and found["clipped"].all()


def test_a_level_among_whole_numbers_lies_midway_between_them(tiff):
    ramp = np.tile(np.arange(20, dtype=np.uint8), (12, 1))
    path = tiff("2024-03-01.tif", ramp)
    assert [stgeo.read(path, inside=i).total_bounds[0] for i in (">4", ">=5")] == [500_150] * 2


def test_a_field_is_asked_about_with_its_range(tiff, block, tmp_path):
    tiff("2024-03-01.tif", block)
    tiff("2024-03-02.tif", np.linspace(-2, 41.5, 240).reshape(12, 20))
    with pytest.raises(stgeo.StgeoError, match=r"from -2 to 41\.5.*--inside.*--labels"):
        stgeo.read(tmp_path)
    found = json.loads(CliRunner().invoke(main, ["info", str(tmp_path), "--json"]).output)
    assert (found["bands"], found["values"]) == (["1"], "from -2 to 41.5")
    assert len(found["times"]) == 2 and "--inside" in found["undecided"]


def test_labels_are_tracked_unless_they_are_the_ids(tiff, block, tmp_path):
    for day, (first, second) in enumerate([(7, 3_000_000), (3_000_000, 7)], 1):
        labels = block.astype(np.int32) * first
        labels[3:5, 11:14] = labels[9, 12] = second
        tiff(f"2024-03-0{day}.tif", labels)
    tracked = stgeo.track(tmp_path, labels=True)
    assert tracked.groupby("object")["label"].agg(list).tolist() == [[7, 3e6], [3e6, 7]]
    named = stgeo.read(tmp_path, labels=True, id="label")
    assert named["object"].tolist() == [7, 7, 3e6, 3e6]
    assert (named.area / 900).tolist() == [24, 7, 7, 24]


def test_no_data_as_the_only_background_hides_nothing(tiff, block):
    outlines = stgeo.read(tiff("2024-03-01.tif", block, nodata=0))
    assert not outlines["clipped"].any()


def test_a_level_with_one_value_on_a_side_gives_the_cells_themselves(tiff, block):
    found = stgeo.read(tiff("2024-03-01.tif", block * np.arange(20.0)), inside=">0")
    assert found.area.tolist() == [24 * 900] and not found["subcell"].any()


def test_a_thin_gap_parts_nothing_but_neighbours_at_a_cloud_stay_two(tiff, block):
    block[:, 7] = 9
    assert stgeo.read(tiff("2024-03-01.tif", block, nodata=9)).area.tolist() == [20 * 900]
    block[:, 7], block[:3] = 0, 9
    assert stgeo.read(tiff("2024-03-02.tif", block, nodata=9))["clipped"].tolist() == [True] * 2


@pytest.mark.parametrize("overlap", [0, 3])
def test_tiles_of_one_date_are_joined(tiff, block, tmp_path, overlap):
    tiff("west_2024-03-01.tif", block[:, : 8 + overlap])
    east = rasterio.Affine(30, 0, 500_240, 0, -30, 5_000_000)
    tiff("east_2024-03-01.tif", block[:, 8:], transform=east)
    outlines = stgeo.read(tmp_path)
    assert outlines.area.tolist() == pytest.approx([24 * 900]) and not outlines["clipped"].any()


def test_grids_may_differ_by_date(tiff, block, tmp_path):
    tiff("2024-03-01.tif", block)
    upward = rasterio.Affine(15, 0, 500_000, 0, 15, 5_000_000 - 360)
    tiff("2024-03-02.tif", block.repeat(2, 0).repeat(2, 1)[::-1], transform=upward)
    shifted = "+proj=tmerc +lon_0=15 +k=0.9996 +x_0=0 +datum=WGS84"
    tiff("2024-03-03.tif", block, crs=shifted, transform=rasterio.Affine(30, 0, 0, 0, -30, 5e6))
    outlines = stgeo.read(tmp_path)
    assert shapely.hausdorff_distance(outlines.geometry, outlines.geometry[0]).max() < 1e-3
    assert outlines["cell"].round().tolist() == [30, 15, 30]


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_a_plain_picture_is_in_pixels_once_it_is_said_to_be_planar(tiff, block):
    path = tiff("frame_4.png", block, driver="PNG", crs=None, transform=None)
    with pytest.raises(stgeo.StgeoError, match="--crs planar"):
        stgeo.read(path)
    outlines = stgeo.read(path, crs="planar", min_area=24)
    assert outlines.total_bounds.tolist() == [5, -7, 11, -3]
    assert (outlines["time"][0], outlines["cell"][0]) == (4, 1)


def test_bands_are_chosen_or_are_the_dates(tiff, block):
    stack = np.array([block, np.roll(block, 1, axis=1)])
    path = tiff("2024-03-01.tif", stack, names=("snow", "ice"))
    with pytest.raises(stgeo.StgeoError, match=r"snow, ice\. Choose one with --band"):
        stgeo.read(path)
    assert [stgeo.read(path, band=b).total_bounds[0] for b in (1, "ICE")] == [500_150, 500_180]
    assert stgeo.read(path, time="band")["time"].tolist() == [1, 2]
    dated = tiff("stack.tif", stack, names=("water_20240305", "water_20240309"))
    assert days(stgeo.read(dated)) == ["03-05", "03-09"]
    assert days(stgeo.read(dated, since="2024-03-06")) == ["03-09"]


def test_a_fourth_band_with_a_date_is_no_alpha(tiff, block):
    stack, alpha = np.array([block, block, block, np.roll(block, 9)]), {"photometric": "RGB"}
    names = [f"water_2024030{day}" for day in range(1, 5)]
    for described, time in ((names, None), ((), "band")):
        path = tiff("stack.tif", stack, described, **alpha, alpha="yes")
        assert stgeo.read(path, time=time).area.tolist() == [24 * 900] * 4


@pytest.mark.parametrize("kind", ["uint8", "float32"])
def test_an_alpha_band_of_any_type_hides_cells(tiff, block, kind):
    shown = np.tile(255 * (np.arange(20) < 8), (12, 1))
    outlines = stgeo.read(tiff("2024-03-01.tif", np.array([block, shown], kind), alpha="yes"))
    assert outlines.area.tolist() == [12 * 900] and outlines["clipped"].all()


def test_the_pages_of_a_tiff_are_dates_once_that_is_said(tiff, block):
    path = tiff("pages.tif", block)
    for page in (np.roll(block, 1), block[:5, :5]):
        tiff("pages.tif", page, append_subdataset="yes")
    with pytest.raises(stgeo.StgeoError, match=r"2 pages.*--time band"):
        stgeo.read(path)
    assert stgeo.read(path, time="band").bounds["minx"].tolist() == [500_150, 500_180]


def test_rasters_of_another_format_are_refused_as_such(tmp_path):
    (tmp_path / "radar_202403011200.h5").write_bytes(b"\x89HDF")
    for options in ({}, {"inside": ">20"}):
        with pytest.raises(stgeo.StgeoError, match=r"1200\.h5 is a raster in the HDF format"):
            stgeo.read(tmp_path, **options)


@pytest.mark.parametrize("axis", [0, 1])
def test_stripes_are_refused_whichever_way_they_run(tiff, monkeypatch, axis):
    monkeypatch.setattr("stgeo.io.raster.meaning.MAX_CROSSINGS", 100)
    with pytest.raises(stgeo.StgeoError, match="mostly speckle"):
        stgeo.read(tiff("2024-03-01.tif", np.indices((12, 20), np.uint8)[axis] % 2))


def test_the_smallest_area_is_on_the_ground(tiff, block):
    at_60_north = rasterio.Affine(0.001, 0, 10, 0, -0.001, 60.005)
    path = tiff("2024-03-01.tif", block, crs="EPSG:4326", transform=at_60_north)
    assert len(stgeo.read(path, min_area="14.8 ha")) == 1  # 24 cells of 55.8 m by 111.4 m
    with pytest.raises(stgeo.StgeoError, match="no outline was found"):
        stgeo.read(path, min_area="15 ha")


def test_a_folder_of_both_gives_its_outlines_unless_rasters_are_asked_for(tiff, block, tmp_path):
    tiff("2024-03-01.tif", block)
    tiff("2024-03-02.tif", block)
    stgeo.detect(tmp_path).write(tmp_path / "result.gpkg")
    assert "cell" in stgeo.read(tmp_path)
    drawn = {"date": [pd.Timestamp("2020-01-01")], "geometry": [shapely.box(0, 0, 1, 1)]}
    gpd.GeoDataFrame(drawn, crs=4326).to_file(tmp_path / "drawn.gpkg")
    assert [len(stgeo.read(tmp_path, inside=inside)) for inside in (None, 1)] == [1, 2]
    zipped = shutil.make_archive(str(tmp_path.with_name("zipped")), "zip", tmp_path)
    assert len(stgeo.read(zipped, inside=1)) == 2
    with pytest.raises(stgeo.StgeoError, match="rasters or outlines, not both"):
        stgeo.read([tmp_path / "drawn.gpkg", tmp_path / "2024-03-01.tif"])
    with pytest.raises(stgeo.StgeoError, match="min_area is for rasters"):
        stgeo.read(tmp_path / "drawn.gpkg", min_area=5)


def test_a_broken_file_is_named_or_passed_over(tiff, block, tmp_path):
    tiff("2024-03-01.tif", block)
    (tmp_path / "2024-03-02.tif").write_text('<VRTDataset rasterXSize="2" rasterYSize="2"/>')
    cut = tiff("2024-03-03.tif", block.repeat(20, 0))
    cut.write_bytes(cut.read_bytes()[:2000])
    with pytest.raises(stgeo.StgeoError, match=r"Cannot read 2024-03-02\.tif"):
        stgeo.read(tmp_path)
    outlines = stgeo.read(tmp_path, skip_unreadable=True)
    assert days(outlines) == ["03-01"] and len(outlines.attrs["notices"]) == 2


def test_a_raster_past_the_limit_is_refused_before_it_is_read(tmp_path):
    size = {"width": 200_000, "height": 200_000, "count": 1, "dtype": "uint8"}
    grid = {"crs": "EPSG:32633", "transform": rasterio.Affine.scale(2, -2)}
    sparse = {"tiled": True, "blockxsize": 4096, "blockysize": 4096, "sparse_ok": True}
    rasterio.open(tmp_path / "2024-03-01.tif", "w", "GTiff", **size, **grid, **sparse).close()
    with pytest.raises(stgeo.StgeoError, match="40,000,000,000 cells, over the limit of 250,"):
        stgeo.detect(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inside": "wet"}, "inside is a level such as"),
        ({"inside": ">1,000"}, "inside is a level such as"),
        ({"inside": ">0", "labels": True}, "Leave out inside or labels"),
        ({"band": "red"}, "Unknown band 'red'"),
        ({"id": "name"}, "field of rasters, for id"),
        ({"where": "a = 1"}, "where is for outlines"),
        ({"min_area": "3 km"}, "unit of min_area"),
    ],
)
def test_wrong_options_are_refused(tiff, block, options, message):
    with pytest.raises(stgeo.StgeoError, match=message):
        stgeo.read(tiff("2024-03-01.tif", block), **options)


@pytest.mark.parametrize(
    ("limit", "value", "twice"), [("MOST_OPEN", 2, 1), ("MOST_OPEN_CELLS", 12 * 20, 2)]
)
def test_the_first_small_files_are_opened_once_and_all_are_closed(
    tiff, block, tmp_path, monkeypatch, limit, value, twice
):
    for day in (1, 2, 3):
        tiff(f"2024-03-0{day}.tif", block)
    files, really_open = [], rasterio.open

    def noted_open(*arguments, **options):
        files.append(really_open(*arguments, **options))
        return files[-1]

    monkeypatch.setattr(rasterio, "open", noted_open)
    monkeypatch.setattr(f"stgeo.io.raster.sources.{limit}", value)
    assert len(stgeo.read(tmp_path)) == 3
    assert len(files) == 3 + twice and all(file.closed for file in files)

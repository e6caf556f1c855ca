import numpy as np
import pandas as pd
import pyproj
import pytest
import xarray as xr

import stgeo

BOUNDS = [500_150, 4_999_790, 500_330, 4_999_910]


@pytest.fixture
def cube(block):
    """Two dates of the block, with axes in km and a grid mapping that has no WKT."""
    mapping = pyproj.CRS(32633).to_cf()
    del mapping["crs_wkt"]
    axes = {
        "time": pd.to_datetime(["2024-03-01 06:00", "2024-03-02 06:00"]),
        "y": ("y", 4999.985 - 0.03 * np.arange(12), {"units": "km"}),
        "x": ("x", 500.015 + 0.03 * np.arange(20), {"units": "km"}),
    }
    rain = (("time", "y", "x"), np.array([block, block]) * 8.0, {"grid_mapping": "proj"})
    return xr.Dataset({"rain": rain, "proj": ((), 0, mapping)}, axes)


@pytest.fixture(params=["file", "array"])
def given(request, tmp_path):
    def source(data, **encoding):
        data.to_netcdf(path := tmp_path / "cube.nc", encoding=encoding)
        return path if request.param == "file" else xr.load_dataset(path, decode_coords="all")

    return source


@pytest.mark.parametrize(
    "change",
    [
        lambda cube: cube,
        lambda cube: cube.isel(y=slice(None, None, -1), time=[1, 0]),
        lambda cube: cube.transpose("x", "time", "y"),
        lambda cube: cube.assign(rain=cube["rain"].expand_dims("height", 1)),
    ],
    ids=["plain", "reversed", "transposed", "one level"],
)
def test_a_cube_lies_in_one_place_however_it_is_stored(cube, given, change):
    outlines = stgeo.read(given(change(cube)))
    assert outlines.to_crs(32633).bounds.to_numpy() == pytest.approx(np.array([BOUNDS] * 2))
    assert outlines["time"].tolist() == cube.indexes["time"].tz_localize("UTC").tolist()


def test_packed_values_are_unpacked_and_fill_is_hidden(cube, given):
    cube["rain"][1, 3:7, 11], cube["rain"][:, 0, :2] = np.nan, [1, 9]
    packing = {"dtype": "int16", "scale_factor": 0.5, "add_offset": 3.0, "_FillValue": -99}
    outlines = stgeo.read(given(cube, rain=packing), inside=">6", min_area=2000)
    assert outlines["clipped"].tolist() == [False, True]
    assert outlines.bounds["maxx"].tolist() == pytest.approx([500_322.5, 500_330], abs=0.01)


def test_a_scalar_time_dates_each_file_and_another_can_be_named(cube, tmp_path):
    for name, hour in (("b", 1), ("a", 2)):
        since = {"units": "hours since 2024-03-01 00:00:00 UTC"}
        times = {
            "start": ((), hour - 1, since),
            "end": ((), hour, since | {"standard_name": "time"}),
        }
        cube.isel(time=0, drop=True).assign(times).to_netcdf(tmp_path / f"{name}.nc")
    assert stgeo.read(tmp_path)["time"].dt.hour.tolist() == [1, 2]
    assert stgeo.read(tmp_path, time="start")["time"].dt.hour.tolist() == [0, 1]


def test_times_count_from_a_julian_date_and_a_models_calendar_gives_numbers(cube, tmp_path):
    def read(attributes):
        cube.assign_coords(time=("time", [17067072, 17067096], attributes)).to_netcdf(path)
        return stgeo.read(path)["time"][0]

    path = tmp_path / "reanalysis.nc"
    assert read({"units": "hours since 1-1-1 00:00:0.0"}) == pd.Timestamp("1948-01-01", tz="UTC")
    assert read({"units": "hours since 1-1-1", "calendar": "360_day"}) == 17067072


def test_degrees_need_no_grid_mapping_and_may_pass_the_antimeridian(block, given):
    axes = {"time": [2001, 2002], "lat": -np.arange(12) / 100, "lon": 179.93 + np.arange(20) / 100}
    result = stgeo.detect(given(xr.DataArray([block, block], axes, name="ice")))
    assert result.outlines["area"].tolist() == pytest.approx([24 * 1113.2 * 1105.7] * 2, rel=1e-3)


@pytest.mark.parametrize("west", [0, -180])
def test_a_global_grid_has_no_edge_at_its_seam_or_at_a_pole(west):
    lon, lat = np.meshgrid(np.arange(west, west + 360, 2.0), np.arange(-90, 91, 2.0))
    across = 9 - np.hypot((lon - west + 180) % 360 - 180, lat)
    axes = {"time": [2001], "lat": lat[:, 0], "lon": lon[0]}
    outlines = stgeo.detect(
        xr.DataArray([np.maximum(-61 - lat, across)], axes), inside=">0"
    ).outlines
    caps = 2 * np.pi * 6371e3**2 * (1 - np.cos(np.radians([9, 29])))
    assert sorted(outlines["area"]) == pytest.approx(caps, rel=0.03)
    assert not outlines["clipped"].any()
    with pytest.raises(stgeo.StgeoError, match="right round the globe"):
        stgeo.read(xr.DataArray([np.abs(lat)], axes), inside="<10")


def test_a_curved_grid_is_placed_by_its_longitudes_and_latitudes(cube, given):
    to_degrees = pyproj.Transformer.from_crs(32633, 4326, always_xy=True)
    lon, lat = to_degrees.transform(*np.meshgrid(cube["x"] * 1e3, cube["y"] * 1e3))
    axes = {"time": cube["time"], "XLONG": (("j", "i"), lon), "XLAT": (("j", "i"), lat)}
    model = xr.DataArray(cube["rain"].to_numpy(), axes, ("time", "j", "i"), "rain")
    assert stgeo.read(given(model)).to_crs(32633).total_bounds == pytest.approx(BOUNDS, abs=0.01)


def test_what_cannot_be_known_is_asked(cube, given):
    with pytest.raises(stgeo.StgeoError, match=r"rain, hail\. Choose one with --band"):
        stgeo.read(given(cube.assign(hail=cube["rain"])))
    with pytest.raises(stgeo.StgeoError, match="rain also varies along height"):
        stgeo.read(given(cube.assign(rain=cube["rain"].expand_dims({"height": 2}))))


def test_an_array_without_its_grid_mapping_says_so_and_takes_a_crs(cube):
    assert "decode_coords" in stgeo.read(cube["rain"]).attrs["notices"][0]
    scenes = [cube["rain"][0], cube["rain"][1]]
    assert stgeo.read(scenes, crs=32633).total_bounds == pytest.approx(BOUNDS)

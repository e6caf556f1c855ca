import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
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


@pytest.mark.parametrize(
    ("units", "number", "time"),
    [
        ("hours since 1-1-1 00:00:0.0", 17067072, "1948-01-01"),
        ("days since 0000-01-01", 737_792, "2020-01-01"),
        ("ms since 2020-01-01", 1500, "2020-01-01 00:00:01.5"),
        ("months since 1850", 1993, "2016-02-01"),
        ("years since 1850-07-01", 150, "2000-07-01"),
        ("hours since 2020-01-01 06:00:00 0:00", 1, "2020-01-01 07:00"),
        ("hours since 2020-01-01 06:00:00 UTC+0", 1, "2020-01-01 07:00"),
        ("hours since 2020-01-01 06:00:00 UTC+2", 1, "2020-01-01 05:00"),
        ("Hours since 2020-01-01T06Z", 1, "2020-01-01 07:00"),
        ("seconds since 1992-10-8 15:15:42.5 -6:00", 0, "1992-10-08 21:15:42.5"),
    ],
)
def test_times_are_counted_as_their_units_say(cube, tmp_path, units, number, time):
    counted = cube.assign_coords(time=("time", [number, number + 1], {"units": units}))
    counted.to_netcdf(path := tmp_path / "cube.nc")
    assert stgeo.read(path)["time"][0] == pd.Timestamp(time, tz="UTC")


def test_a_models_calendar_gives_dates_unless_a_scene_has_none(cube, given):
    def times(days):
        stated = {"units": "days since 2001-01-01", "calendar": "360_day"}
        return stgeo.read(given(cube.assign_coords(time=("time", days, stated))))["time"]

    assert times([57, 60]).dt.strftime("%m-%d").tolist() == ["02-28", "03-01"]
    assert times([59, 60]).tolist() == [720_059, 720_060]


def test_a_control_run_and_a_climatology_have_plain_numbers(cube, tmp_path):
    years_0 = ("months since 0000-01-01", ""), ("hour since 0000-01-01 00:00:00", "")
    for units, calendar in (("days since 0001-01-01", "noleap"), *years_0):
        stated = {"units": units, "calendar": calendar}
        cube.assign_coords(time=("time", [0, 1], stated)).to_netcdf(path := tmp_path / "run.nc")
        assert stgeo.read(path)["time"].tolist() == [0, 1]


def test_axes_need_not_bear_the_names_of_their_dimensions(cube, tmp_path):
    cube.rename_dims(x="column", y="row").to_netcdf(path := tmp_path / "cube.cdf")
    assert stgeo.read(path).to_crs(32633).total_bounds == pytest.approx(np.array(BOUNDS))


def test_a_dimension_of_any_name_can_be_the_time(cube, given):
    monthly = given(cube.assign_coords(time=[3, 4]).rename(time="phase"))
    with pytest.raises(stgeo.StgeoError, match="give --time phase"):
        stgeo.read(monthly)
    assert stgeo.read(monthly, time="phase")["time"].tolist() == [3, 4]


def test_units_that_are_no_time_are_refused_or_read_as_numbers(cube, tmp_path):
    odd = cube.assign_coords(time=("time", [1990, 1991], {"units": "orbits since launch"}))
    odd.to_netcdf(path := tmp_path / "cube.nc")
    with pytest.raises(stgeo.StgeoError, match=r"orbits since launch.*--time-format number"):
        stgeo.read(path)
    assert stgeo.read(path, time_format="number")["time"].tolist() == [1990, 1991]


def test_any_variable_along_the_time_axis_can_be_the_time(cube, given):
    later = ("time", cube.indexes["time"] + pd.Timedelta("3h"))
    source = given(cube.assign(valid=later, lead=("time", [3, 6])))
    assert stgeo.read(source, time="valid")["time"].dt.hour.tolist() == [9, 9]
    assert stgeo.read(source, time="lead")["time"].tolist() == [3, 6]


def test_a_forecast_is_dated_by_its_steps_and_not_by_its_start(cube, given):
    forecast = cube.rename(time="step").assign_coords(valid_time=("step", cube.indexes["time"]))
    forecast = forecast.assign_coords(step=[0, 24])
    forecast["rain"] = forecast["rain"].expand_dims(time=pd.to_datetime(["2024-02-29"]))
    assert stgeo.read(given(forecast))["time"].dt.day.tolist() == [1, 2]


def test_arithmetic_leaves_no_stale_attribute_in_force(cube, tmp_path):
    cube["rain"] = (cube["rain"] + 270).assign_attrs(valid_range=[150.0, 400.0], _FillValue=-9.0)
    cube.to_netcdf(path := tmp_path / "cube.nc")
    kelvin = xr.load_dataset(path, decode_coords="all", mask_and_scale=False)["rain"]
    with xr.set_options(keep_attrs=True):
        for derived in (kelvin > 273.15, kelvin - 273.15):
            derived.attrs = kelvin.attrs
            assert stgeo.read(derived, crs=32633).area.tolist() == pytest.approx([24 * 900] * 2)


def test_the_attribute_nodata_hides_cells(cube):
    classes = cube["rain"].astype("uint8").assign_attrs(nodata=255)
    classes[1, 3:7, 11] = 255
    assert stgeo.read(classes, crs=32633)["clipped"].tolist() == [False, True]


def test_255_is_data_in_a_mask_of_bytes(cube, given):
    cube["rain"] = cube["rain"].copy(data=np.where(cube["rain"], 255, 0).astype("uint8"))
    assert stgeo.read(given(cube)).area.tolist() == pytest.approx([24 * 900] * 2)


@pytest.mark.parametrize("scale", [0.1, np.float32(0.1)])
def test_a_class_is_found_among_scaled_integers(cube, given, scale):
    cube["rain"] = cube["rain"].copy(data=cube["rain"] / 8 * 0.3)
    source = given(cube, rain={"dtype": "int16", "scale_factor": scale, "_FillValue": -1})
    assert stgeo.read(source, inside=0.3).area.tolist() == pytest.approx([24 * 900] * 2)


@pytest.mark.parametrize("half", [0, 15], ids=["corners", "centres"])
def test_a_stated_transform_tells_whether_cells_are_labelled_by_their_corner(block, half):
    axes = {"y": 5e6 - half - 30 * np.arange(12), "x": 5e5 + half + 30 * np.arange(20)}
    stated = {"crs": "epsg:32633", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 5e6)}
    stack = xr.DataArray([block], {"time": [2020], **axes}, attrs=stated)
    stack = stack.assign_coords({"proj:shape": np.array({12, 20}), "id": ("time", ["S2A"])})
    assert stgeo.read(stack[:, 1:, 2:]).total_bounds == pytest.approx(BOUNDS)


def test_a_projection_may_be_an_attribute_of_the_file(cube, given):
    bare = cube.drop_vars("proj").assign_attrs(gdal_projection="+proj=utm +zone=33 +datum=WGS84")
    bare["rain"].attrs = {}
    assert stgeo.read(given(bare)).to_crs(32633).total_bounds == pytest.approx(BOUNDS)


@pytest.mark.parametrize("form", ["rounded", "repeated", "EPSG:6933", "EPSG:3857"])
def test_every_kind_of_global_grid_is_joined_at_its_edges(form):
    lon, lat = (np.arange(2880) + 0.5) / 8 - 180, (np.arange(40) + 0.5) / 8
    lon = {"rounded": lon.round(2), "repeated": np.append(lon, lon[0] + 360)}.get(form, lon)
    mask = np.zeros((1, len(lat), len(lon)), bool)
    mask[:, 10:20, :8] = mask[:, 10:20, 2872:] = True
    axes, crs = {"lat": lat, "lon": lon}, form if "EPSG" in form else None
    if crs:
        to_map = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform
        axes = {"y": to_map(0 * lat, lat)[1], "x": to_map(lon, 0 * lon)[0]}
    outlines = stgeo.detect(xr.DataArray(mask, {"time": [2001], **axes}), crs=crs).outlines
    assert outlines["area"].tolist() == pytest.approx([160 * 13_910 * 13_820], rel=2e-3)
    assert outlines["perimeter"][0] == pytest.approx(52 * 13_880, rel=5e-3)
    assert not outlines["clipped"].any()


@pytest.mark.parametrize("pole", ["EPSG:3413", "EPSG:3976"])
def test_a_floe_that_crosses_a_pole_on_a_curved_grid_keeps_its_area(pole):
    x, y = np.meshgrid(*[25e3 * np.arange(-40, 40)] * 2)
    lon, lat = pyproj.Transformer.from_crs(pole, 4326, always_xy=True).transform(x, y)
    floes = [(abs(x - middle) < 6e5 / 2) & (abs(y) < 2e5) for middle in (-4e5, -2e5, 0)]
    axes = {"time": [2001, 2002, 2003], "lon": (("j", "i"), lon), "lat": (("j", "i"), lat)}
    result = stgeo.detect(xr.DataArray(floes, axes, ("time", "j", "i")))
    on_ground = floes[0].sum() * 625e6 / 0.97**2  # by the map's scale at the pole
    assert result.outlines["area"].tolist() == pytest.approx([on_ground] * 3, rel=5e-3)
    assert "growth" not in set(result.events["type"])


def test_an_outline_at_the_limb_of_the_earth_is_clipped():
    angles = {"units": "microradian"}
    axes = {"time": [2001], "y": ("y", 100.0 * np.arange(40), angles)}
    axes |= {"x": ("x", 148e3 + 100 * np.arange(60), angles)}
    view = pyproj.CRS("+proj=geos +h=35786023 +ellps=GRS80").to_cf()
    cloud = np.zeros((1, 40, 60), bool)
    cloud[:, 10:30, 20:] = True
    disc = xr.DataArray(cloud, axes, attrs={"grid_mapping": "view"})
    outlines = stgeo.detect(disc.assign_coords(view=((), 0, view))).outlines
    assert outlines["clipped"].all() and 70 < outlines.to_crs(4326).total_bounds[2] < 81.3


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

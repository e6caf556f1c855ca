import numpy as np
import pyproj
import pytest
import shapely

from stgeo.geometry.projection import ground_of

ANGLES = np.linspace(0, 2 * np.pi, 90, endpoint=False)
BLOB = 2e4 * (1 + 0.35 * np.sin(3 * ANGLES) + 0.3 * np.cos(7 * ANGLES)) * np.exp(1j * ANGLES)
SHAPE = shapely.Polygon(np.column_stack([BLOB.real, BLOB.imag]))
HOLED = SHAPE - shapely.Point(1000, 500).buffer(3000)
PLACES = {
    "antimeridian": (179.99, -40),
    "polar antimeridian": (-179.9, 75),
    "around the north pole": (30, 89.95),
    "around the south pole": (180, -89.99),
    "beside the pole": (170, -89.72),
}


def placed(shape, place, crs):
    """Vertex by vertex, as to_crs does it."""
    local = pyproj.CRS(proj="laea", lon_0=place[0], lat_0=place[1], ellps="WGS84")
    onto = pyproj.Transformer.from_crs(local, crs, always_xy=True)
    return shapely.transform(shape, lambda xy: np.column_stack(onto.transform(*xy.T)))


def on_the_ground(reading):
    geometry = reading.outlines.geometry
    ground, shapes = ground_of(geometry), geometry.to_numpy()
    return ground.flatten(shapes, ground.centres(shapes))[0]


@pytest.mark.parametrize("shape", [SHAPE, HOLED], ids=["solid", "holed"])
@pytest.mark.parametrize("crs", [4326, 3857, 6933])
@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_a_jump_in_x_is_no_fault(read, layer, place, crs, shape):
    reading = read(layer([placed(shape, place, crs)], crs, frame=[0]))
    flat = on_the_ground(reading)
    assert flat.area == pytest.approx(shape.area, rel=1e-4)
    assert flat.length == pytest.approx(shape.length, rel=1e-4)
    assert not reading.notices


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_a_real_fault_at_a_seam_is_repaired_on_the_ground(read, layer, noted, place):
    swapped = shapely.Polygon(HOLED.interiors[0], [HOLED.exterior])
    reading = read(layer([placed(swapped, place, 4326)], 4326, frame=[0]))
    assert on_the_ground(reading).area == pytest.approx(HOLED.area, rel=1e-4)
    assert noted(reading, "repaired") == ["0"]


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_parts_at_a_seam_are_united_on_the_ground(read, layer, place):
    parts = [placed(part, place, 4326) for part in (HOLED, shapely.box(5e3, -1e3, 9e3, 1e3))]
    reading = read(layer(parts, 4326, frame=[0, 0]), id=False)
    assert on_the_ground(reading).area == pytest.approx(HOLED.area, rel=1e-4)


@pytest.mark.parametrize(
    "shape",
    [
        shapely.MultiPolygon([shapely.box(179, 0, 180, 1), shapely.box(-180, 0, -179, 1)]),
        shapely.box(179, 0, 181, 1),
        shapely.Polygon([*((x, -89) for x in range(-180, 181, 10)), (180, -90), (-180, -90)]),
    ],
    ids=["cut", "continuous", "closed through the pole"],
)
def test_shapes_that_already_respect_the_seam_are_untouched(read, layer, shape):
    assert read(layer([shape], 4326, frame=[0])).outlines.geometry[0].equals_exact(shape, 0)

import numpy as np
import pytest
import shapely
from shapely import LineString, MultiLineString, MultiPolygon, Point, Polygon, box

from stgeo.errors import StgeoError
from stgeo.io.read import limits

OUTER, INNER, APART = box(0, 0, 10, 10), box(2, 2, 4, 4), box(20, 0, 21, 1)
RING = list(OUTER.exterior.coords)


@pytest.fixture
def reading_of(read, layer):
    """Reads a shape after a sound one."""
    return lambda shape, **options: read(layer([OUTER, shape], frame=[0, 1]), **options)


@pytest.mark.parametrize(
    ("shape", "area", "kind"),
    [
        (Polygon([(0, 0), (10, 10), (10, 0), (0, 10)]), 50, "repaired"),
        (Polygon(RING + RING[1:]), 100, "repaired"),
        (Polygon([(0, 0), (6, 0), (6, 4), (2, 4), (2, 2), (4, 2), (4, 6), (0, 6)]), 32, "repaired"),
        (Polygon([(0, 0), (10, 0), (15, 0), (10, 0), (10, 10), (0, 10)]), 100, "repaired"),
        (Polygon(INNER.exterior, [OUTER.exterior]), 96, "repaired"),
        (Polygon(APART.exterior, [OUTER.exterior, INNER.exterior]), 97, "repaired"),
        (Polygon(RING, [INNER.exterior, INNER.exterior]), 96, "repaired"),
        (Polygon(RING, [box(7, 2, 11, 4).exterior]), 94, "repaired"),
        (MultiPolygon([OUTER, OUTER]), 100, "repaired"),
        (MultiPolygon([OUTER, box(5, 0, 15, 10)]), 150, "repaired"),
        (MultiPolygon([OUTER, INNER]), 100, "repaired"),
        (MultiPolygon([OUTER, INNER.reverse(), box(2.5, 2.5, 3.5, 3.5)]), 97, "repaired"),
        (shapely.force_3d(OUTER, 7), 100, "flattened"),
        (LineString(RING), 100, "contour"),
        (MultiLineString([RING[:3], RING[2:], INNER.exterior.coords]), 96, "contour"),
        (
            shapely.GeometryCollection(
                [Point(0, 0), shapely.GeometryCollection([OUTER, LineString(RING[:2])])]
            ),
            100,
            "collection",
        ),
    ],
)
def test_repair_keeps_the_area_and_says_so(reading_of, noted, shape, area, kind):
    reading = reading_of(shape)
    outline = reading.outlines.geometry[1]
    assert outline.is_valid and not outline.has_z
    assert outline.area == pytest.approx(area)
    assert noted(reading, kind) == ["1"]


@pytest.mark.parametrize(
    ("shape", "kind"),
    [
        (None, "empty"),
        (Polygon(), "empty"),
        (Point(1, 1), "points"),
        (Polygon([(0, 0), (1, 1), (2, 2)]), "no_area"),
        (Polygon([(0.1, 0.3), (0.2, 0.6), (0.7, 2.1)]), "no_area"),
    ],
)
def test_rows_that_outline_nothing_are_skipped(reading_of, noted, shape, kind):
    reading = reading_of(shape)
    assert len(reading.outlines) == 1
    assert noted(reading, kind) == ["1"]


def with_x(x):
    with np.errstate(invalid="ignore"):
        return Polygon([(0, 0), (x, 0), (1, 1), (0, 1)])


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        (LineString(RING[:3]), "open line"),
        (with_x(np.nan), "NaN, infinite"),
        (with_x(np.inf), "NaN, infinite"),
        (with_x(3e38), "beyond"),
        (with_x(1e10), "off the map"),
    ],
)
def test_what_cannot_be_mended_is_refused_by_row(reading_of, noted, shape, message):
    with pytest.raises(StgeoError, match=rf"{message}.*feature 1\)"):
        reading_of(shape)
    assert noted(reading_of(shape, skip_unreadable=True), "unreadable") == ["1"]


def test_a_layer_of_points_is_refused(read, layer):
    with pytest.raises(StgeoError, match=r"no outline is left.*only points"):
        read(layer([Point(1, 1)], frame=[0]))


@pytest.mark.parametrize("limit", ["MAX_VERTICES", "MAX_TOTAL_VERTICES", "MAX_ROWS", "MAX_BYTES"])
def test_input_past_a_limit_is_refused(read, layer, monkeypatch, tmp_path, limit):
    layer(frame=[0, 1, 2]).to_file(tmp_path / "a.gpkg")
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(StgeoError, match=r"a\.gpkg.*limit"):
        read(tmp_path / "a.gpkg")


def test_small_parts_far_apart_are_an_outline(read, layer):
    cut = MultiPolygon([box(179.9999, 0, 180, 1e-4), box(-180, 0, -179.9999, 1e-4)])
    assert read(layer([cut], 4326, frame=[0])).outlines.geometry[0].equals(cut)

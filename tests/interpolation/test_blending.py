import numpy as np
import pytest
import shapely

from stgeo.interpolation.blending import Blend

SHARES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
CORE = shapely.box(0, 0, 20, 20)


def test_a_front_follows_a_tongue_around_its_bend():
    # Its tip comes back to within a step of where it began.
    tongue = shapely.LineString([(20, 16), (70, 16), (70, 4), (24, 4)]).buffer(2.5)
    frames = [*map(Blend(CORE, CORE | tongue), SHARES)]
    places = shapely.points([(30, 16), (65, 16), (65, 4), (28, 4)])
    reached = np.array([shapely.contains(frame, places) for frame in frames]).sum(axis=0)
    assert (np.diff(reached) <= 0).all()
    assert reached[0] > reached[-1]
    assert shapely.area(frames) - CORE.area == pytest.approx(SHARES * (tongue - CORE).area, abs=15)


def test_a_basin_beyond_a_neck_is_not_reached_before_the_neck():
    after = CORE | shapely.box(20, 8, 40, 12) | shapely.Point(55, 10).buffer(16)
    assert {frame.geom_type for frame in map(Blend(CORE, after), SHARES)} == {"Polygon"}


@pytest.mark.parametrize(
    "other",
    [
        CORE - shapely.Point(10, 10).buffer(6),
        CORE - shapely.box(8, -1, 12, 21),
        CORE | shapely.Point(40, 10).buffer(5),
        shapely.box(10, 0, 30, 20),
        shapely.box(50, 0, 70, 20),
    ],
    ids=["hole", "cut", "spot", "shifted", "apart"],
)
def test_frames_are_valid_and_go_evenly_from_the_one_to_the_other(other):
    for before, after in ((CORE, other), (other, CORE)):
        frames = np.array([*map(Blend(before, after), SHARES)])
        assert shapely.is_valid(frames).all()
        assert shapely.area(shapely.difference(before & after, frames)).max() < 1e-9
        assert shapely.area(shapely.difference(frames, before | after)).max() < 1e-9
        done = shapely.area(shapely.symmetric_difference(frames, before)) / (before ^ after).area
        assert done == pytest.approx(SHARES, abs=0.04)

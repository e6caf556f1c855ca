import pandas as pd
import pytest
import shapely

from stgeo import StgeoError, m1, m2
from stgeo.evaluation.metrics import replay

SQUARE = shapely.box(0, 0, 2, 2)


@pytest.mark.parametrize(
    ("other", "score"),
    [
        (SQUARE, 1),
        (SQUARE - shapely.box(0.5, 0.5, 1.5, 2), 1),  # only hulls count
        (shapely.box(0, 0, 4, 4), 1 / 4),
        (shapely.box(4, 0, 6, 2), 1 / 3),
        (shapely.box(8, 0, 10, 2), 1 / 5),
        (shapely.Polygon(), 0),
    ],
)
def test_m1_is_the_smaller_hull_over_the_joint_one(other, score):
    assert m1(SQUARE, other) == m1(other, SQUARE) == pytest.approx(score)


def test_m2_gives_the_thesis_example_from_stretches_or_from_overlapping_events():
    expected = [({"T", "R"}, 0, 120), (["R", "U"], 120, 150)]
    stretches = [("T, R, U", 0, 100), ("T", 100, 120), ("R,U", 120, 150)]
    events = pd.DataFrame(
        [("T", 0, 120), ("R", 0, 100), ("U", 0, 100), ("R", 120, 150), ("U", 120, 150)],
        columns=["type", "t_start", "t_end"],
    )
    assert m2(stretches, expected) == m2(expected, events) == pytest.approx(37 / 45)


def test_m2_counts_silence_on_both_sides_as_agreement():
    assert m2([("", 0, 10)], [("T", 0, 2)]) == pytest.approx(0.8)
    assert m2([], [("T", 0, 2)]) == m2([("R", 0, 2)], [("T", 0, 2)]) == 0
    assert m2([], []) == 1


def test_m2_takes_dates():
    days = pd.date_range("2020-01-01", periods=5, tz="UTC")
    assert m2([("T", days[0], days[4])], [("T", days[1], days[4])]) == pytest.approx(0.75)


def test_what_cannot_be_scored_is_refused():
    two = pd.DataFrame({"object": [1, 2], "type": "T", "t_start": 0, "t_end": 1})
    with pytest.raises(StgeoError, match="one object"):
        m2(two, [])
    with pytest.raises(StgeoError, match="columns"):
        m2(two[["type"]], [])
    with pytest.raises(StgeoError, match="end after"):
        m2([("T", 2, 2)], [])
    with pytest.raises(StgeoError, match="geometries"):
        m1(SQUARE, two)


@pytest.mark.parametrize(("anchor", "bounds"), [((0, 0), (4, 1, 10, 7)), (None, (8, -1, 14, 5))])
def test_replay_turns_and_scales_about_the_anchor(anchor, bounds):
    events = pd.DataFrame(
        [
            ("rotation", 120, None, None),
            ("translation", 10.05, 10, 1),
            ("scale", 2, None, None),
            ("rotation", -30, None, None),
            ("scale", 1.5, None, None),
            ("growth", 32, None, None),
        ],
        columns=["type", "amount", "dx", "dy"],
    )
    assert replay(SQUARE, events, anchor).bounds == pytest.approx(bounds)
    assert replay(SQUARE, events[:0], anchor).equals(SQUARE)

import pandas as pd
import pytest
from shapely import MultiPolygon, box

SQUARE, HOLE = box(0, 0, 10, 10), box(2, 2, 4, 4)


def after(*seconds):
    return pd.Timestamp("2024-03-05") + pd.to_timedelta(seconds, "s")


def test_rows_of_one_id_and_time_are_parts_of_one_outline(read, layer, noted):
    frame = layer(frame=[2, 1, 1], id=list("aaa"), note=["late", None, "b"], error=[1, 5, 3])
    reading = read(frame, keep=["note"], accuracy_field="error")
    outlines = reading.outlines
    assert outlines.area.tolist() == [2e4, 1e4]
    assert outlines[["source", "accuracy", "note"]].values.tolist() == [
        ["1,2", 5, "b"],
        ["0", 1, "late"],
    ]
    assert noted(reading, "merged") == ["1", "2"]


def test_valid_and_invalid_copies_keep_the_area(read, layer):
    copies = [SQUARE - HOLE, MultiPolygon([SQUARE, HOLE.reverse()]), SQUARE - HOLE]
    assert read(layer(copies, frame=[1] * 3), id=False).outlines.area.tolist() == [96]


def test_a_repeat_a_moment_later_replaces_the_outline(read, layer, noted):
    shapes = [SQUARE, SQUARE, box(1, 0, 11, 10), box(20, 0, 21, 1), SQUARE]
    reading = read(layer(shapes, date=after(0, 86400, 86400.068, 86401, 172800)))
    assert reading.outlines["time"].diff().dropna().tolist() == [pd.Timedelta("1D")] * 2
    assert reading.outlines.area.tolist() == [100, 101, 100]
    assert noted(reading, "repeats") == ["2", "3"]


@pytest.mark.parametrize(
    "seconds",
    [(0, 0.04, 0.08), (*(i / 25 for i in range(8)), 86400), (0, 3600, 1e9)],
    ids=["video", "a burst", "an hour in a series of decades"],
)
def test_quick_real_frames_are_not_repeats(read, layer, seconds):
    assert len(read(layer(date=after(*seconds))).outlines) == len(seconds)


def test_rows_to_be_tracked_are_not_merged_unless_identical(read, layer):
    outlines = read(layer([SQUARE, HOLE, SQUARE], frame=[1] * 3)).outlines
    assert outlines["source"].tolist() == ["0,2", "1"]

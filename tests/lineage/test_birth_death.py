import numpy as np
import pytest
import shapely

from stgeo.evaluation.shapes import moved

SQUARE = shapely.box(0, 0, 100, 100)


def still(name, place, times):
    return [(name, time, moved(SQUARE, place)) for time in times]


def block(times_of):
    """Six by six still objects, named by column and row."""
    return [
        row
        for x, y in np.ndindex(6, 6)
        for row in still(f"{x}{y}", 500 * x + 500j * y, times_of(x, y))
    ]


@pytest.fixture
def events(lineage):
    return lambda rows: lineage(rows).events[["object", "type", "t_start", "t_end"]].values.tolist()


def test_the_events_span_the_steps_from_and_to_the_nearest_looks(events):
    rows = still("A", 0, [0, 2, 3, 7, 9]) + still("B", 900, [3])
    assert events(rows) == [["B", "appearance", 2, 3], ["B", "disappearance", 3, 7]]


def test_the_first_and_last_dates_and_a_miss_are_no_events(events):
    assert events(still("A", 0, range(5)) + still("B", 900, [0, 1, 3, 4])) == []


def test_a_date_at_which_only_another_site_was_imaged_is_no_look(events):
    here = still("A", 0, [0, 1, 3]) + still("B", 900, [0, 1])
    assert events(here + still("far", 1e6, range(5))) == [["B", "disappearance", 1, 3]]


def test_half_a_scene_that_was_not_imaged_again_is_not_gone(events):
    assert events(block(lambda x, _: range(3 if x < 3 else 2))) == []


def test_neighbours_that_vanish_together_amid_others_are_gone(events):
    patch = {(1, 1), (1, 3), (2, 2), (3, 1), (3, 3)}
    found = events(block(lambda *place: range(2 if place in patch else 3)))
    assert found == [[f"{x}{y}", "disappearance", 1, 2] for x, y in sorted(patch)]


def test_a_fire_whose_mapping_stops_is_not_gone(events):
    fire = [("fire", time, moved(SQUARE, 900, scale=1 + time)) for time in range(3)]
    assert events(still("A", 0, range(6)) + fire) == []


def test_a_lake_that_dwindles_is_gone(events):
    lake = [("lake", time, moved(SQUARE, 900, scale=3 - time)) for time in range(3)]
    assert events(still("A", 0, range(6)) + lake) == [["lake", "disappearance", 2, 3]]


def test_a_thing_that_goes_on_under_another_id_is_not_gone(events):
    assert events(still("A", 0, range(4)) + still("B", 900, [0, 1]) + still("C", 900, [2, 3])) == []


@pytest.mark.parametrize(("last", "count"), [(6, 0), (4, 1)])
def test_where_objects_are_often_missed_one_absence_is_not_enough(events, last, count):
    def times_of(x, y):
        missed = (x + 3 * y) % 4 + 1
        return range(last + 1) if (x, y) == (2, 2) else [t for t in range(8) if t != missed]

    assert len(events(block(times_of))) == count

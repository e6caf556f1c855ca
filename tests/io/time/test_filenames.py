import pytest

from stgeo.io.time.filenames import times_in_names


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("Ep61g_20160524_flow", "2016-05-24"),
        ("KOG_20170515_iceberg01", "2017-05-15"),
        ("KOG_20170515_01", "2017-05-15"),
        ("fire_2022_04_11", "2022-04-11"),
        ("S1A_20200101T053010_7", "2020-01-01 05:30:10"),
        ("fire_20220411_2347", "2022-04-11 23:47"),
        ("MOD.A2016145", "2016-05-24"),
        ("2016/05/24/flow", "2016/05/24"),
        ("flow 24May2016", "24may2016"),
        ("extent_201609", "2016-09"),
        ("glaciers1850", "1850"),
        ("polys66", None),
        ("pair_20130304-20130313", None),
    ],
)
def test_the_date_in_a_name(name, time):
    assert times_in_names([name]) == [time]


def test_a_pattern_picks_among_several_dates():
    assert times_in_names(["a_20130304-20130313"], "-%Y%m%d") == ["-20130313"]


def test_any_number_serves_when_times_are_said_to_be_numbers():
    assert times_in_names(["cam2_009", "cam2_010"], "number") == ["009", "010"]

"""What the steps around a step add to it."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from stgeo.evaluation.shapes import bulged, moved, redrawn
from stgeo.motion.flow import Flows
from stgeo.motion.history import believe, deforming_steps
from stgeo.motion.registered import Registered
from stgeo.motion.spans import Spans

# A step of a storm cell, which no pose explains; and a fire's run.
CELL = {"body_odds": 0, "stay_odds": 0, "rmse": 100}
RUN = {"body_odds": 50, "stay_odds": 50, "grown": 1.2, "turnover": 0.0}


class Steps(SimpleNamespace):
    def __len__(self):
        return len(self.series)

    def spanning(self, first, last):
        return first


def registered(found, series=0, dates=None):
    """Steps of a day each, which by default are those of one object."""
    ones = np.ones(len(found))
    dates = pd.array(np.arange(len(found)) if dates is None else dates, "int64")
    return Registered(Steps(series=series * ones, t_end=dates), found, ones, 0 * ones, ones < 0)


@pytest.fixture
def believed(fits):
    """The chance that each step was free. By default no longer span says anything."""

    def of(steps, roams=False, others=True, **span):
        span = span or {"body_odds": 0, "stay_odds": 0, "grown": 9, "turnover": 0.0}
        slip = np.zeros(len(steps.fits))
        deforming = deforming_steps(steps, slip, roams)
        flows = Flows.of(deforming if others else deforming[:0])
        return believe(steps, slip, flows, roams, lambda rows, _: fits(**span)[0 * rows]).free

    return of


@pytest.fixture
def free(fits, believed):
    """The chance that each step's object was free, by its own history."""

    def of(*steps, roams=False):
        found = type(fits()).concat([fits(**step) for step in steps])
        return believed(registered(found), roams, others=False)

    return of


def copy(travel):
    return {"travel": complex(travel), "stay_odds": 0, "sigma": 0.01, "se_dx": 0.01, "se_dy": 0.01}


def cell(travel):
    return CELL | {"travel": complex(travel)}


def test_one_unexplained_step_is_no_travel_unless_its_kind_travels(free):
    assert free(cell(500)) == pytest.approx(0.40, abs=0.02)
    assert free(cell(500), roams=True) == pytest.approx(0.96, abs=0.01)


def test_a_course_that_is_kept_is_travel(free):
    kept, veered, lost = (free(cell(5000), cell(5000 * turn))[0] for turn in (1, 1.4, -1j))
    assert (kept, veered, lost) == pytest.approx((0.998, 0.982, 0.61), abs=0.02)
    assert 1 - kept == pytest.approx(0.0017, rel=0.3)


def test_a_course_is_remembered_over_two_steps_without_news_but_not_for_ever(free):
    def after(pause):
        return free(cell(5000), *[{}] * pause, cell(5000))[-1]

    assert after(2) > 0.9 > 0.6 > after(5)


def test_a_shift_that_is_taken_back_was_a_slip(free):
    there_and_back = free(RUN, copy(75), copy(-75), RUN)[1]
    nearly_back, elsewhere = (free(RUN, copy(75), copy(to), RUN)[1] for to in (-70, 75j))
    assert there_and_back < 0.002 < 0.05 < nearly_back < 0.25 < elsewhere


def test_a_fire_that_was_once_shifted_did_not_run_as_a_body_before(free):
    small, large = (free(RUN, RUN, RUN, copy(shift), RUN) for shift in (60, 300))
    assert small.max() < 0.5
    assert (large > 0.5).tolist() == [False, False, False, True, False]


def test_history_counts_most_for_near_neighbours(free):
    chances = free(copy(3000), *[{}] * 12)[1:]
    assert (np.diff(chances[:8]) < 0).all()
    assert chances[[0, 5]] == pytest.approx([0.70, 0.12], abs=0.03)
    assert chances[-1] == pytest.approx(free(*[{}] * 13)[-1])


def test_spans_are_tried_only_where_the_steps_add_up(fits):
    def spans(pace):
        found, zeros = fits(travel=np.full(70, pace + 0j)), np.zeros(70)
        first, last = Spans.worth_trying(zeros, zeros, found, registered(found).centroid, zeros)
        return sorted(set(last - first + 1))

    assert (spans(0.1), spans(1), spans(5)) == ([], [64, 70], [8, 64, 70])


def test_slow_retreat_at_one_end_is_no_drift(berg, detect, rng):
    from shapely import box

    east = berg.bounds[2]
    shapes = [berg - box(east - 6 * day, -9e3, 9e3, 9e3) for day in range(60)]
    events = detect([redrawn(shape, rng, 0.008) for shape in shapes]).events
    assert "shrinkage" in set(events["type"])
    assert not set(events["type"]) & {"translation", "rotation", "scale"}


def test_a_fire_published_again_a_little_misplaced_has_only_grown(berg, detect, rng):
    shapes = [berg]
    for _ in range(3):
        shapes.append(bulged(shapes[-1], rng, 0.3))
    result = detect([*shapes, moved(shapes[-1], 6)])
    assert set(result.events["type"]) == {"growth", "advance"}
    assert result.steps["p_moved"].max() < 0.1
    assert result.steps["gained"].iloc[-1] < 1


def test_a_leap_out_and_back_is_a_suspect_row_whatever_its_shape(berg, detect):
    result = detect([berg, berg, moved(berg, 9000), berg, berg])
    assert result.outlines["suspect"].tolist() == [False, False, True, False, False]
    assert "translation" not in set(result.events["type"])
    assert result.summary().left_out == ["object 1 on 2020-01-03"]


def test_turnover_over_many_steps_is_travel_and_in_one_step_is_not(fits, believed):
    def is_free(steps, turnover):
        found = registered(fits(travel=np.array(steps, complex), sigma=50))
        whole = {"body_odds": 0, "stay_odds": 0, "travel": complex(sum(steps)), "grown": 0.6}
        return believed(found, **whole, turnover=turnover, rmse=100).max() > 0.5

    assert is_free([20] * 8, turnover=0.3)
    assert not is_free([20] * 8, turnover=0.2)
    assert not is_free([0] * 7 + [160], turnover=0.3)


def test_a_lone_step_that_goes_with_the_flow_of_its_scene_is_travel(fits, believed):
    def free(lone, witnesses):
        found = fits(**CELL, travel=np.array([5000] * 2 * witnesses + [lone], complex))
        rows = np.arange(len(found))
        return believed(registered(found, series=rows // 2, dates=rows % 2))[-1]

    assert [free(5000, 3), free(4000 + 3000j, 3)] == pytest.approx([0.99, 0.93], abs=0.02)
    # Against the flow, or with too few to show one, all that counts is how many others travel.
    assert [free(-5000, 3), free(5000, 2)] == pytest.approx([0.66, 0.6], abs=0.02)
    assert free(5000, 0) == pytest.approx(0.40, abs=0.02)

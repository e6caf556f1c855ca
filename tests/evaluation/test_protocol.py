import json
from dataclasses import replace

import numpy as np
import pytest
import shapely

from stgeo import StgeoError, Thresholds
from stgeo.evaluation.experiments import read_experiments
from stgeo.evaluation.immutability import immutability_study
from stgeo.evaluation.protocol import evaluate, without_vertices
from stgeo.evaluation.scenarios import scenarios
from stgeo.io.read.stfx import default_anchor


@pytest.fixture(scope="module")
def thesis(reference_data):
    return read_experiments(reference_data / "thesis")


def test_contour_is_perfect_on_the_thesis_experiments_about_the_origin(thesis):
    assert [default_anchor(each.outlines.geometry[0]) for each in thesis] == [(0, 0)] * 11
    assert evaluate(thesis)[["m1", "m2"]].min().min() >= 0.999


def test_contour_bears_the_loss_of_up_to_three_vertices(thesis):
    means = evaluate(thesis, ["removal"]).groupby("study")[["m1", "m2"]].mean()
    assert len(means) == 3
    assert means.min().min() >= 0.95


def test_contour_is_perfect_on_the_simulated_scenarios():
    scores = evaluate()
    assert len(scores) == 11
    assert scores[["m1", "m2"]].min().min() >= 0.999


def test_the_scenarios_end_where_their_motions_lead():
    ends = [each.outlines.geometry.iloc[[0, -1]].tolist() for each in scenarios()]
    factors = [np.sqrt(last.area / first.area) for first, last in ends]
    in_turn = 1.3 * 0.377
    assert factors == pytest.approx([1, 1, 2.52, 1, in_turn, in_turn, 2, 2, 2, in_turn, 1.14])
    first, last = ends[6]
    turned = shapely.affinity.rotate(shapely.affinity.scale(first, 2, 2, origin=(0, 0)), 45, (0, 0))
    assert shapely.affinity.translate(turned, -200, 40).equals_exact(last, 1e-9)


def scores_of(experiment, thresholds, *studies):
    changed = replace(experiment, thresholds=Thresholds.of(thresholds))
    return evaluate([changed], studies).set_index("study")


def test_a_threshold_just_out_of_reach_is_met_once_adjusted():
    scores = scores_of(scenarios()[1], {"rotation": "absolute=50.3"}, "protocol", "adjusted")
    assert scores.m2.tolist() == [0, 1]
    assert scores.m1["protocol"] < 0.95 < scores.m1["adjusted"]


def test_the_crossing_extent_loses_the_rest_of_a_movement():
    scores = scores_of(scenarios()[0], {"translation": 400}, "protocol", "crossing")
    assert scores.m2.tolist() == pytest.approx([1, 45 / 60])  # 8.98 a step


def test_about_the_centroid_a_turn_about_the_origin_is_also_a_shift():
    scores = scores_of(scenarios()[1], {"translation": 1, "rotation": 1}, "protocol", "centroid")
    assert scores.m2.tolist() == pytest.approx([1, 2 / 3])
    assert scores.m1.tolist() == pytest.approx([1, 1])


def test_the_vertices_that_matter_least_go_first():
    house = shapely.Polygon([(0, 0), (2, -0.1), (4, 0), (4, 3), (2, 3.5), (0, 3)])
    assert [without_vertices(house, count).area for count in (1, 2)] == [13, 12]
    with pytest.raises(StgeoError, match="6 vertices cannot lose 4"):
        without_vertices(house, 4)


def test_contour_leaves_an_unchanged_shape_alone():
    table = immutability_study()
    assert len(table) == 10
    assert (table["identical"] < 1e-9).all()
    assert table["redrawn"].between(1e-9, 0.01).all()


def test_a_misspelt_study_is_refused():
    with pytest.raises(StgeoError, match="Did you mean 'removal'"):
        evaluate(studies=["removed"])


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("dataset.json", None, "holds no stfX experiment"),
        ("dataset.json", {"dataset": []}, "two snapshots"),
        ("dataset.json", [1], "dataset.json.*no sound stfX"),
        ("thresholds.json", None, "thresholds.json"),
        ("expected_result.json", None, "expected_result.json"),
        (
            "expected_result.json",
            [{"temporalRange": [0, 1], "events": [{"type": "X"}]}],
            "ROTATION",
        ),
    ],
)
def test_a_broken_experiment_is_refused_by_its_file(stfx_experiment, name, content, reason):
    (stfx_experiment / name).unlink()
    if content is not None:
        (stfx_experiment / name).write_text(json.dumps(content))
    with pytest.raises(StgeoError, match=reason):
        read_experiments(stfx_experiment)

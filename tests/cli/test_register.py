import json

import numpy as np
import pytest
from click.testing import CliRunner

from stgeo.cli.main import main

WEDGE = np.array([(100, 50), (109, 50), (104, 52), (100, 53)], float)


def register(pairs, *arguments):
    text = pairs if isinstance(pairs, str) else json.dumps(pairs)
    return CliRunner().invoke(main, ["register", *map(str, arguments)], input=text)


def test_it_answers_the_thesis_example():
    run = register([{"x": [[0, 1], [1, 0], [0, 0]], "y": [[4, 5], [5, 4], [4, 4]]}])
    assert json.loads(run.output) == [{"translation": [4, 4], "rotation": 0, "scale": 1}]


def test_translation_is_the_offset_of_the_matrix(tmp_path):
    turned = 1.5 * WEDGE[:, ::-1] * (-1, 1) + (7, -3)
    (tmp_path / "in.json").write_text(json.dumps([{"x": WEDGE.tolist(), "y": turned.tolist()}]))
    assert register("", tmp_path / "in.json", "-o", tmp_path / "out.json").exit_code == 0
    (answer,) = json.loads((tmp_path / "out.json").read_text())
    assert answer["translation"] == pytest.approx([7, -3], abs=1e-4)
    assert (answer["rotation"], answer["scale"]) == pytest.approx((90, 1.5))


def test_the_model_is_the_users_choice():
    run = register([{"x": WEDGE.tolist(), "y": (WEDGE * 1.1).tolist()}], "--model", "rigid")
    assert json.loads(run.output)[0]["scale"] == pytest.approx(1)


def test_what_is_unknown_is_null():
    angles = np.linspace(0, 2 * np.pi, 720, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    line = [[0, 0], [1, 1], [2, 2]]
    run = register([{"x": circle.tolist(), "y": (circle + 5).tolist()}, {"x": line, "y": line}])
    round_one, flat_one = json.loads(run.output)
    assert (round_one["rotation"], round_one["translation"]) == (None, pytest.approx([5, 5]))
    assert flat_one == {"translation": None, "rotation": None, "scale": None}


def test_no_pairs_give_no_answers():
    assert json.loads(register([]).output) == []


@pytest.mark.parametrize(
    ("pairs", "reason"),
    [
        ("x,y", "not JSON"),
        ({"x": []}, "must be a list"),
        ([{"x": WEDGE.tolist()}], "Pair 1 needs 'y'"),
        ([{"x": WEDGE.tolist(), "y": WEDGE.tolist()}, 7], "Pair 2 needs 'x'"),
        ([{"x": [[0, 0], [1, 1]], "y": []}], "three or more"),
        ([{"x": [[0, 0], [1, 0], [0, None]], "y": []}], "finite"),
    ],
)
def test_bad_input_is_refused_by_its_pair(pairs, reason):
    run = register(pairs)
    assert (run.exit_code, reason in run.output) == (2, True)

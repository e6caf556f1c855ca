import json

import pandas as pd
import pytest
from click.testing import CliRunner

from stgeo.cli.main import main


def evaluate(*arguments):
    return CliRunner().invoke(main, ["evaluate", *map(str, arguments)])


def test_it_prints_a_table_and_writes_csv_and_pictures(stfx_experiment, tmp_path):
    out = tmp_path / "out"
    arguments = stfx_experiment.parent, "--study", "protocol,immutability", "-o", out
    run = evaluate(*arguments)
    assert run.exit_code == 0, run.output
    assert ["mean", "1.000", "0.750"] in [line.split() for line in run.output.splitlines()]
    (row,) = pd.read_csv(out / "scores.csv").itertuples(index=False)
    assert row == ("contour", "protocol", "'=slide", pytest.approx(1), 0.75)
    assert len(pd.read_csv(out / "immutability.csv")) == 10
    assert (out / "m1_contour_protocol.png").read_bytes().startswith(b"\x89PNG")

    again = evaluate(*arguments)
    assert (again.exit_code, "--overwrite" in again.output) == (2, True)


def test_methods_stand_side_by_side_in_json(stfx_experiment):
    run = evaluate(stfx_experiment, "--method", "contour,cpd", "--json")
    scores = json.loads(run.output)["scores"]
    assert [(each["method"], each["m2"]) for each in scores] == [("contour", 0.75), ("cpd", 0.75)]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--method", "contour,cdp"], "Unknown method 'cdp'"),
        (["--study", "centriod"], "Did you mean 'centroid'"),
        (["--method", "cpd,contour", "--model", "deformable"], "contour has no deformable"),
        (["no-such-folder"], "holds no stfX experiment"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(arguments, reason):
    run = evaluate(*arguments)
    assert (run.exit_code, reason in run.output) == (2, True)

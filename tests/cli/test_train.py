import json

import geopandas as gpd
import numpy as np
import pytest
from click.testing import CliRunner

from stgeo.cli.main import main
from stgeo.evaluation.shapes import random_shape, redrawn
from stgeo.registration.pairwise import register


def test_weights_trained_on_a_layer_are_the_ones_that_register(tmp_path):
    pytest.importorskip("torch")
    rng, layer, weights = np.random.default_rng(0), tmp_path / "own.gpkg", tmp_path / "own.npz"
    shapes = [random_shape(rng, 500) for _ in range(3)]
    gpd.GeoDataFrame(geometry=shapes, crs=3413).to_file(layer)
    command = ["train", "dcp", str(layer), "-o", str(weights), "--steps", "3", "--json"]
    summary = json.loads(CliRunner().invoke(main, command).stdout)
    assert (summary["outlines"], summary["steps"], summary["files"]) == (3, 3, [str(weights)])

    pair = shapes[0], redrawn(shapes[0], rng)
    own, shipped = (register(*pair, method="dcp", weights=each) for each in (str(weights), None))
    assert own.rotation[0] == pytest.approx(0, abs=2)
    assert own.rotation[0] != shipped.rotation[0]


def test_without_torch_the_command_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr("stgeo.errors.find_spec", lambda _: None)
    run = CliRunner().invoke(main, ["train", "dcp", "-o", str(tmp_path / "new.npz")])
    assert run.exit_code == 2
    assert "pip install torch" in run.stderr

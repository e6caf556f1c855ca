import json

import numpy as np
import pytest
import shapely

from stgeo.evaluation.shapes import random_shape
from stgeo.geometry.plane import as_complex, as_xy
from stgeo.registration.pairwise import register
from stgeo.registration.transforms import Transforms

pytest.importorskip("torch")

from stgeo.registration.prnet import PRNet, normalised


def test_a_description_ignores_the_order_of_points_and_padding():
    points = as_complex(np.random.default_rng(0).normal(size=(1, 9, 2)))
    weights, network = np.full((1, 9), 1 / 9), PRNet.load()
    padded = network.describe(np.append(points[:, ::-1], [[1j]], 1), np.append(weights, [[0]], 1))
    np.testing.assert_allclose(padded, network.describe(points, weights), atol=1e-12)


def test_one_application_of_the_network_alone_reads_a_shift():
    ring = as_complex(shapely.get_coordinates(random_shape(np.random.default_rng(1))))[None, :-1:4]
    weights, network = np.full(ring.shape, 1 / ring.size), PRNet.load()
    points = normalised(ring, weights)[0]
    controls = network(network.describe(points + 0.1, weights), network.describe(points, weights))
    assert controls.shape == (1, 9, 2)
    np.testing.assert_allclose(controls[0].mean(dim=0), [-0.1, 0], atol=0.03)


def test_the_spline_follows_a_bend_that_no_affine_map_can():
    rng = np.random.default_rng(2)
    shapes = np.array([random_shape(rng) for _ in range(6)])
    bent = shapely.transform(shapes, lambda xy: as_xy(as_complex(xy) + 0.08j * xy[:, 0] ** 2))
    affine, deformable = (
        register(shapes, bent, method="prnet", model=model).rmse.mean()
        for model in ("affine", "deformable")
    )
    assert deformable < affine / 2


def test_the_steps_of_a_thesis_experiment_are_the_least_squares_ones(reference_data):
    rings = np.array(json.loads((reference_data / "thesis/07/dataset.json").read_text())["dataset"])
    vertices = as_complex(rings[:, :-1])
    exact = Transforms.between(vertices[:-1], vertices[1:], "similarity")
    found = register(rings[:-1], rings[1:], method="prnet")
    np.testing.assert_allclose(found.rotation, exact.rotation, atol=1e-5)
    np.testing.assert_allclose(found.scale, exact.scale, atol=2e-7)

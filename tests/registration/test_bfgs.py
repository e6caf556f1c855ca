import numpy as np
import pytest

from stgeo.registration.bfgs import minimise


def test_each_row_finds_the_floor_of_its_own_tilted_valley():
    rng = np.random.default_rng(0)
    floors, axes = 3 * rng.normal(size=(20, 4)), np.linalg.qr(rng.normal(size=(20, 4, 4)))[0]
    curvature = axes * [0.1, 0.5, 1, 8] @ axes.swapaxes(1, 2)

    def valleys(x, rows):
        gradient = np.einsum("nij,nj->ni", curvature[rows], x - floors[rows])
        return ((x - floors[rows]) * gradient).sum(axis=1) / 2, gradient

    found, cost = minimise(valleys, floors.shape, steps=30)
    assert found == pytest.approx(floors, abs=0.03)
    assert cost.max() < 1e-4


def test_the_rim_of_a_well_leads_into_it():
    def well(x, _):
        depth = np.exp(-((x - 3) ** 2) / 2)
        return -depth[:, 0], (x - 3) * depth

    assert minimise(well, (1, 1), steps=15)[0] == pytest.approx(3, abs=1e-3)

"""The costs of gmmreg and kcreg."""

import numpy as np
import pytest

from stgeo.geometry.plane import as_complex
from stgeo.registration.annealing import Stage
from stgeo.registration.gaussians import DOUBLE
from stgeo.registration.gmmreg import SPLINE, SplineProblem, l2_distance
from stgeo.registration.kcreg import decorrelation
from stgeo.registration.overlap import FREEDOM, AffineProblem, Mismatch
from stgeo.registration.point_sets import PointSets
from stgeo.registration.transforms import Transforms

ROWS = np.arange(2)
WIDTH = np.array([0.4, 0.7])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def sets(rng):
    def side(count):
        return as_complex(rng.uniform(-1, 1, (2, count, 2))), rng.dirichlet(np.ones(count), 2)

    return PointSets(ROWS, *side(9), *side(12))


def numerical_gradient(problem, at, step=1e-5):
    nudges = step * np.eye(at.shape[1])
    rises = [problem(at + nudge, ROWS)[0] - problem(at - nudge, ROWS)[0] for nudge in nudges]
    return np.column_stack(rises) / (2 * step)


def test_the_closed_forms_equal_the_integrals_over_the_plane(sets):
    ticks = np.linspace(-5, 5, 101)
    plane = (ticks + 1j * ticks[:, None]).ravel()

    def density(points, weights):
        # Each mixture has half of the variance of their overlap.
        exponent = -((np.abs(plane[:, None, None] - points) / WIDTH[:, None]) ** 2)
        return (weights * np.exp(exponent)).sum(axis=2)

    def closed_form(cost):
        return Mismatch(cost, sets, WIDTH, DOUBLE)(sets.sources, ROWS)[0]

    f, g = density(sets.sources, sets.source_weights), density(sets.targets, sets.target_weights)
    assert closed_form(l2_distance) == pytest.approx(((f - g) ** 2).sum(0) / (g**2).sum(0) / 2)
    cosine = (f * g).sum(0) / np.sqrt((f**2).sum(0) * (g**2).sum(0))
    assert closed_form(decorrelation) == pytest.approx(1 - cosine)


@pytest.mark.parametrize("cost", [l2_distance, decorrelation])
@pytest.mark.parametrize("model", FREEDOM)
def test_the_gradient_is_the_numerical_one(cost, model, sets, rng):
    start = Transforms(np.array([1.2j, 0.9]), np.array([0.1, -0.2j]), np.array([0.1j, 0.2]))
    problem = AffineProblem(cost, sets, start, Stage(model, WIDTH, steps=0))
    at = rng.normal(scale=0.3, size=(2, FREEDOM[model]))
    assert problem(at, ROWS)[1] == pytest.approx(numerical_gradient(problem, at), abs=1e-8)


def test_the_gradient_of_the_spline_is_the_numerical_one(sets, rng):
    offsets = rng.normal(scale=0.1, size=(2, len(SPLINE.controls), 2))
    problem = SplineProblem(sets, offsets, WIDTH, DOUBLE)
    at = rng.normal(scale=0.05, size=(2, offsets[0].size))
    assert problem(at, ROWS)[1] == pytest.approx(numerical_gradient(problem, at), abs=1e-8)


@pytest.mark.parametrize("cost", [l2_distance, decorrelation])
def test_shrinking_onto_the_target_does_not_pay(cost, sets):
    itself = sets._replace(targets=sets.sources, target_weights=sets.source_weights)
    mismatch = Mismatch(cost, itself, WIDTH, DOUBLE)
    costs = [mismatch(scale * sets.sources, ROWS)[0] for scale in (1, 0.9, 0.5, 0.01)]
    assert costs[0] == pytest.approx(0, abs=1e-12)
    assert (np.diff(costs, axis=0) > 0).all()

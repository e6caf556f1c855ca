import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import affinity

import stgeo
from simulators.pairs import KINDS, known_pairs
from stgeo.evaluation.shapes import calved, moved, random_shape, redrawn
from stgeo.options import FitOptions
from stgeo.registration import contour
from stgeo.registration.boundaries import Pairs

ANSWER = ["dx", "dy", "rotation", "scale"]
seeds = st.integers(0, 10_000)


def answer(source, target, **options):
    return stgeo.register(source, target, **options).iloc[0]


@pytest.fixture(scope="module")
def benchmark():
    rng = np.random.default_rng(2027)
    shapes = [random_shape(rng) for _ in range(200)]
    pairs = {kind: known_pairs(shapes, kind, rng) for kind in KINDS}
    return {
        kind: (each, stgeo.register(each.sources, each.targets)) for kind, each in pairs.items()
    }


def test_right_on_97_percent_of_each_kind_and_99_of_all(benchmark):
    shares = {kind: pairs.right(found).mean() for kind, (pairs, found) in benchmark.items()}
    assert min(shares.values()) >= 0.97, shares
    assert np.mean(list(shares.values())) >= 0.99, shares


@pytest.mark.parametrize("kind", ["nudged", "spun"])
def test_95_percent_intervals_cover_the_truth(benchmark, kind):
    pairs, found = benchmark[kind]
    errors = pairs.errors(found).abs().to_numpy()
    covered = (errors <= 1.96 * found[["se_dx", "se_dy", "se_rot", "se_scale"]].to_numpy()).mean(0)
    assert ((covered >= 0.9) & (covered <= 0.99)).all(), covered


def test_a_pair_whose_samples_match_needs_no_search(monkeypatch):
    shape = random_shape(np.random.default_rng(3))
    monkeypatch.delattr("stgeo.registration.contour_search.refine")
    found = answer(shape, moved(shape, 4 + 1j, 140, 1.2))
    assert found[ANSWER].tolist() == pytest.approx([4, 1, 140, 1.2], abs=1e-6)


def test_a_fit_of_rasters_ends_once_it_has_settled(monkeypatch):
    rng = np.random.default_rng(3)
    shape, steps, step = random_shape(rng), [], contour._gauss_newton
    pairs = Pairs.of(np.array([shape]), np.array([calved(shape, rng, 0.1)]), 0.05)
    monkeypatch.setattr(contour, "_gauss_newton", lambda *given: steps.append(1) or step(*given))
    contour.fit(pairs, FitOptions())
    assert len(steps) < contour.MOST_FIT_STEPS / 2


@given(seeds, st.floats(-179, 179), st.floats(0.3, 3), st.complex_numbers(max_magnitude=50))
def test_noise_free_input_is_exact(seed, rotation, scale, shift):
    shape = random_shape(np.random.default_rng(seed)).simplify(0.03)
    found = answer(shape, moved(shape, shift, rotation, scale))
    assert found[ANSWER].tolist() == pytest.approx(
        [shift.real, shift.imag, rotation, scale], abs=1e-6
    )
    assert found["rmse"] < 1e-6
    assert found["fit"] == 1


@given(seeds)
def test_a_noise_free_calved_body_is_exact(seed):
    rng = np.random.default_rng(seed)
    shape = random_shape(rng)
    rest = affinity.rotate(calved(shape, rng, 0.1), 77, origin=shape.centroid)
    found = answer(shape, affinity.translate(rest, 3, -4))
    assert found[ANSWER].tolist() == pytest.approx([3, -4, 77, 1], abs=1e-5)
    assert 0.55 < found["fit"] < 0.97


def restarted(polygon, start):
    return shapely.Polygon(np.roll(shapely.get_coordinates(polygon)[:-1], start, axis=0))


REDRAWINGS = {
    "start vertex": lambda polygon: restarted(polygon, 17),
    "direction": shapely.reverse,
    "density": lambda polygon: polygon.segmentize(0.004),
}


@pytest.mark.parametrize("change", REDRAWINGS)
@given(seed=seeds)
def test_the_answer_ignores_how_a_ring_is_stored(change, seed):
    rng = np.random.default_rng(seed)
    (source,), (target,), _ = known_pairs([random_shape(rng)], "spun", rng)
    expected = answer(source, target).tolist()
    assert answer(REDRAWINGS[change](source), target).tolist() == pytest.approx(expected, abs=1e-6)
    assert answer(source, REDRAWINGS[change](target)).tolist() == pytest.approx(expected, abs=1e-6)


@given(seeds, st.sampled_from([1e-3, 1, 1e4]), st.floats(-1e3, 1e3))
def test_the_answer_ignores_origin_and_units(seed, unit, origin):
    rng = np.random.default_rng(seed)
    (source,), (target,), _ = known_pairs([random_shape(rng)], "spun", rng)
    found = answer(*shapely.transform([source, target], lambda xy: (xy + origin) * unit))
    found[["dx", "dy"]] /= unit
    assert found[ANSWER].tolist() == pytest.approx(
        answer(source, target)[ANSWER].tolist(), abs=1e-5
    )


@pytest.mark.parametrize(
    ("shape", "turn", "least"),
    [
        (shapely.box(0, 0, 3, 1), 170, -10),
        (shapely.box(0, 0, 3, 1), 80, 80),
        (shapely.box(0, 0, 1, 1), 80, -10),
        (shapely.box(0, 0, 1, 1), -140, 40),
        (shapely.Polygon([(0, 0), (2, 0), (1, 3**0.5)]), 130, 10),
        (shapely.Point(0, 0).buffer(1, quad_segs=2), 100, 10),
    ],
)
def test_of_equal_fits_the_least_turn_wins(shape, turn, least):
    assert answer(shape, moved(shape, 9, turn))["rotation"] == pytest.approx(least, abs=1e-6)


@pytest.mark.parametrize("noise", [0, 0.005])
@pytest.mark.parametrize("width", [1, 2.5, 5])
def test_a_redrawn_rectangle_never_flips(width, noise):
    rng = np.random.default_rng(5)
    drawings = [redrawn(shapely.box(0, 0, width, 1), rng, noise) for _ in range(400)]
    assert stgeo.register(drawings[:-1], drawings[1:])["rotation"].abs().max() < 2


@pytest.mark.parametrize("noise", [0, 0.005])
def test_a_circle_moves_and_has_no_rotation(noise):
    rng, circle = np.random.default_rng(1), shapely.Point(0, 0).buffer(10)
    found = answer(redrawn(circle, rng, noise), redrawn(moved(circle, 30j, 50, 1.2), rng, noise))
    assert found[["rotation", "se_rot"]].isna().all()
    assert found[["dx", "dy", "scale"]].tolist() == pytest.approx([0, 30, 1.2], abs=0.03)


def test_a_hole_shows_the_turn_of_a_round_shape():
    washer = shapely.Point(0, 0).buffer(10, 64) - shapely.box(2, -2, 7, 2)
    assert answer(washer, moved(washer, 40, 130))["rotation"] == pytest.approx(130, abs=1e-4)


def test_parts_are_fitted_together_in_any_order():
    rng = np.random.default_rng(3)
    parts = [moved(random_shape(rng, size), 5 * place) for place, size in enumerate([1, 1.02, 0.5])]
    later = moved(shapely.MultiPolygon(parts), 20 - 7j, -115)
    later = shapely.MultiPolygon([redrawn(part, rng) for part in later.geoms][::-1])
    found = answer(shapely.MultiPolygon([redrawn(part, rng) for part in parts]), later)
    assert found[ANSWER].tolist() == pytest.approx([20, -7, -115, 1], abs=0.05)


@pytest.mark.parametrize(
    ("model", "rotation", "scale"),
    [("translation", 0, 1), ("rigid", 140, 1), ("similarity", 140, 1.3), ("affine", 140, 1.3)],
)
def test_each_model_finds_its_own_motion_and_no_other(model, rotation, scale):
    shape = random_shape(np.random.default_rng(8))
    found = answer(shape, moved(shape, 4 + 2j, rotation, scale), model=model)
    assert found[ANSWER].tolist() == pytest.approx([4, 2, rotation, scale], abs=1e-6)
    held = answer(shape, moved(shape, 4 + 2j, 5, 1.05), model=model)
    assert (held["rotation"] == 0) == (rotation == 0)
    assert (held["scale"] == pytest.approx(1, abs=1e-12)) == (scale == 1)


def test_the_affine_model_explains_a_stretch():
    shape = random_shape(np.random.default_rng(9))
    stretched = moved(affinity.scale(shape, 1.2, 0.9, origin="centroid"), 3, 25)
    found = answer(shape, stretched, model="affine")
    assert found[ANSWER].tolist() == pytest.approx([3, 0, 25, 1.08**0.5], abs=1e-4)
    assert found["rmse"] < 1e-4 < 0.02 < answer(shape, stretched)["rmse"]

import numpy as np
import shapely

from stgeo.registration.point_sets import has_few_vertices
from stgeo.training.examples import Stock


def test_samples_land_on_the_target_except_where_a_piece_changed():
    pairs, landings = Stock(20, np.random.default_rng(0)).draw(100)
    apart = np.abs(landings[..., None] - pairs.targets.sample(256).points[:, None]).min(axis=2)
    on_target = np.mean(apart < 0.06, axis=1)
    assert np.median(on_target) > 0.99
    assert 0.05 < np.mean(on_target < 0.9) < 0.4


def test_there_are_sketches_and_tracings():
    pairs, _ = Stock(5, np.random.default_rng(1)).draw(100)
    assert 0.05 < has_few_vertices(pairs).mean() < 0.3


def test_half_of_the_stock_is_the_users_own_at_any_size_and_validity():
    needle = shapely.box(5e5, 4e6, 5e5 + 4000, 4e6 + 10)
    crossed = shapely.Polygon([(0, 0), (900, 0), (900, 2), (0, 2), (-1, -1), (-1, 3)])
    stock = Stock(10, np.random.default_rng(2), [needle, crossed])
    assert np.sum(np.abs(stock.whole).max(axis=1) > 10) == 5
    assert np.isfinite(stock.draw(20).landings).all()

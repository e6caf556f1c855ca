import numpy as np
import shapely

from stgeo.registration.boundaries import SAMPLES, Pairs
from stgeo.registration.point_sets import FEW_VERTICES, fit_point_sets, vertex_sets
from stgeo.registration.transforms import Transforms

WEDGE = shapely.Polygon([(0, 0), (9, 0), (0, 3)])
BOX = shapely.box(0, 0, 4, 2)
DISC = shapely.Point(0, 0).buffer(1)


def pairs_of(sources, targets):
    return Pairs.of(np.array(sources), np.array(targets))


def test_vertices_are_the_corners_and_padding_has_no_weight():
    pairs = pairs_of([WEDGE], [shapely.segmentize(BOX, 0.1)])
    sets = vertex_sets(pairs, np.array([0]))
    corners = sets.sources[sets.source_weights > 0] * pairs.sources.unit + pairs.sources.centroid
    assert set(corners.round(9)) == {0, 9, 3j}
    assert sets.target_weights.tolist() == [[0.25] * 4 + [0] * (FEW_VERTICES - 4)]


def test_only_a_pair_with_few_vertices_on_both_sides_is_fitted_by_them():
    def count_points(sets):
        counts = np.count_nonzero(sets.source_weights, axis=1)
        return Transforms.similarity(counts, sets.rows)

    pairs = pairs_of([DISC, WEDGE, WEDGE, BOX], [BOX, BOX, DISC, WEDGE])
    found = fit_point_sets(pairs, count_points)
    assert found.linear.tolist() == [SAMPLES, 3, SAMPLES, 4]
    assert found.shift.tolist() == [0, 1, 2, 3]

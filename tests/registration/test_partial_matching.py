import numpy as np
import pytest
import shapely

from simulators.histories import cracked
from stgeo.evaluation.shapes import moved, redrawn
from stgeo.registration.partial_matching import Pose, place


def test_redrawn_pieces_find_their_place_after_any_turn(floes):
    rng, misses = np.random.default_rng(0), []
    for floe in floes:
        piece = cracked(floe, rng, rng.uniform(0.15, 0.45))[0]
        adrift = redrawn(moved(piece, 900, rng.uniform(0, 360)), rng)
        [(pose, _)] = place(np.array([adrift]), redrawn(floe, rng))
        misses.append(pose.apply(adrift).centroid.distance(piece.centroid))
    assert np.quantile(misses, 0.95) < 1  # a hundredth of the radius


@pytest.mark.parametrize(("drift", "west"), [(0, 0), (400, 400)])
def test_in_a_rectangle_the_least_motion_wins(drift, west):
    piece = shapely.box(-30, 0, 570, 400)
    [(pose, _)] = place(np.array([piece]), shapely.box(0, 0, 1000, 400), drift)
    assert pose == pytest.approx(Pose(1, west + 30), abs=0.01)


def test_pieces_of_many_containers_are_placed_as_each_is_alone(floes):
    rng, containers = np.random.default_rng(1), np.array(floes[:15])
    pieces = np.array([moved(cracked(floe, rng, 0.3)[0], 900, 50) for floe in containers])
    together = [pose for pose, _ in place(pieces, containers)]
    alone = [place(pieces[[row]], floe)[0][0] for row, floe in enumerate(containers)]
    assert np.array(together) == pytest.approx(np.array(alone))

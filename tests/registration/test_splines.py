import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator

from stgeo.geometry.plane import as_complex, as_xy
from stgeo.registration.splines import ThinPlate

SPLINE = ThinPlate(side=4, reach=1.5)


def test_the_spline_agrees_with_scipys():
    rng = np.random.default_rng(0)
    places, points = as_complex(rng.normal(size=(16, 2))), as_complex(rng.normal(size=(50, 2)))
    theirs = RBFInterpolator(as_xy(SPLINE.controls), places, kernel="thin_plate_spline")
    assert SPLINE.basis(points) @ places == pytest.approx(theirs(as_xy(points)))


def test_all_but_the_affine_maps_cost_bending():
    z = SPLINE.controls
    assert SPLINE.bending @ (2j * z + 0.3 * z.conj() + 5) == pytest.approx(0, abs=1e-12)
    assert np.count_nonzero(np.linalg.eigvalsh(SPLINE.bending) > 1e-9) == len(z) - 3

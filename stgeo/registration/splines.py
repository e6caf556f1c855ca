"""Thin-plate splines (Bookstein 1989), with points as complex numbers."""

import numpy as np


class ThinPlate:
    """The smoothest maps of the plane that carry a square grid of `controls` to chosen places.

    `basis(points) @ places` is where the points go, and `places.conj() @ bending @ places` is
    the bending energy, which is zero for an affine map.

    >>> spline = ThinPlate(side=3, reach=1.0)
    >>> (spline.basis(np.array([0.5 + 0.25j])) @ (2 * spline.controls + 1)).round(9)
    array([2.+0.5j])
    """

    def __init__(self, side: int, reach: float) -> None:
        """`side` by `side` controls from -`reach` to `reach`, with x running fastest."""
        ticks = np.linspace(-reach, reach, side)
        self.controls = (ticks + 1j * ticks[:, None]).ravel()
        count = len(self.controls)
        system = np.zeros((count + 3, count + 3))
        system[:count] = self._terms(self.controls)
        system[count:, :count] = system[:count, count:].T
        self._coefficients = np.linalg.inv(system)[:, :count]
        self.bending = self._coefficients[:count]

    def basis(self, points: np.ndarray) -> np.ndarray:
        """The real weight of each control's place at each point: (*points.shape, controls)."""
        return self._terms(points) @ self._coefficients

    def _terms(self, points: np.ndarray) -> np.ndarray:
        square = np.abs(points[..., None] - self.controls) ** 2
        radial = square * np.log(np.where(square > 0, square, 1)) / 2
        affine = np.stack([np.ones(points.shape), points.real, points.imag], axis=-1)
        return np.concatenate([radial, affine], axis=-1)

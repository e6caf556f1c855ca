"""Sums of Gaussians between batches of point sets: where cpd, gmmreg and kcreg spend their time."""

from collections.abc import Iterator

import numpy as np

from .boundaries import CACHED_DISTANCES

# Smaller Gaussians count for nothing, and their products would be slow subnormal numbers.
LEAST_EXPONENT = -50.0


def kernels(
    points: np.ndarray, others: np.ndarray, variance: np.ndarray, precision: type
) -> Iterator[tuple[slice, np.ndarray]]:
    """exp(-|point - other|^2 / 2 variance) as (rows, points, others), a few rows at a time.

    Each block is overwritten by the next, so that all of them stay in the processor's cache.
    """
    left = np.ones((len(points), 4, points.shape[1]), precision)
    left[:, 0], left[:, 1], left[:, 2] = points.real, points.imag, squared(points) / -2
    right = np.ones((len(others), 4, others.shape[1]), precision)
    right[:, 0], right[:, 1], right[:, 3] = others.real, others.imag, squared(others) / -2
    right /= variance.astype(precision)[:, None, None]

    batch = max(1, CACHED_DISTANCES // (points.shape[1] * others.shape[1]))
    block = np.empty((batch, points.shape[1], others.shape[1]), precision)
    for start in range(0, len(points), batch):
        rows = slice(start, start + batch)
        exponent = np.matmul(left[rows].swapaxes(1, 2), right[rows], out=block[: len(left[rows])])
        yield rows, np.exp(exponent.clip(LEAST_EXPONENT, 1, out=exponent), out=exponent)


def moments(points: np.ndarray, weights: np.ndarray, precision: type) -> np.ndarray:
    """Weight times x, y and 1, as (rows, 3, points), for a kernel to sum."""
    terms = np.empty((len(points), 3, points.shape[1]), precision)
    terms[:, 0], terms[:, 1], terms[:, 2] = weights * points.real, weights * points.imag, weights
    return terms


def squared(points: np.ndarray) -> np.ndarray:
    return points.real**2 + points.imag**2

"""Differences and interpolation on a regular grid."""

from collections.abc import Sequence

import numpy as np


def laplacian(values: np.ndarray, weights: Sequence[float] = (1, 1)) -> np.ndarray:
    """The sum of each value's differences from the neighbours that it has, with a weight for each leading axis."""
    result = np.zeros_like(values)
    for axis, weight in enumerate(weights):
        steps, sums = np.diff(values, axis=axis).swapaxes(0, axis), result.swapaxes(0, axis)
        if weight != 1:
            steps *= weight
        sums[:-1] -= steps
        sums[1:] += steps
    return result


def interpolated(values: np.ndarray, positions: np.ndarray, axis: int) -> np.ndarray:
    """Floats at fractional indices along an axis, linearly. Beyond the ends they stay level."""
    below = np.floor(positions).astype(np.intp)
    before, after = (values.take(below + step, axis, mode="clip") for step in (0, 1))
    after -= before
    after *= (positions - below).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1 - axis))
    return np.add(before, after, out=before)

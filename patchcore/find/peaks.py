"""The extremes of a map, to a fraction of a pixel."""

import numpy as np


def local_minima(values: np.ndarray, below: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the values that are below a bound and no higher than their eight neighbours."""
    across = np.minimum(np.minimum(values[:, :-2], values[:, 2:]), values[:, 1:-1])
    inner = values[1:-1, 1:-1]
    lowest = (inner <= np.minimum(np.minimum(across[:-2], across[2:]), across[1:-1])) & (inner < below)
    rows, columns = np.divmod(np.flatnonzero(lowest), inner.shape[1])
    return rows + 1, columns + 1


def vertex(before: np.ndarray, middle: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the parabola through three values is lowest, within half a step of the middle, and how much lower."""
    slope, curvature = (after - before) / 2, np.maximum(before + after - 2 * middle, 1e-9)
    offset = (-slope / curvature).clip(-0.5, 0.5)
    return offset, -offset * (slope + curvature * offset / 2)

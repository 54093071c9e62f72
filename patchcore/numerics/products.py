"""Large matrix products that round the same way on any number of threads.

BLAS rounds differently when it shares a product among threads, and a pursuit or a sampler turns one changed
bit into another code. Small products stay on the calling thread, which also leaves the cores to our tiles.
"""

from math import isqrt

import numpy as np

# OpenBLAS starts a second thread at 2¹⁹ multiplications.
SERIAL_PRODUCT = 400_000
# Its kernels are fastest on multiples of this many columns.
LANES = 16


def product(left: np.ndarray, right: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """`left @ right` for (..., m, k) and (k, n) or (..., k, n), as a batch of small products and its ragged edges."""
    (*batch, rows, inner), columns = left.shape, right.shape[-1]
    if rows * inner * columns <= SERIAL_PRODUCT:
        return np.matmul(left, right, out=out)
    side = max(1, isqrt(SERIAL_PRODUCT // inner) // LANES * LANES)
    width = columns if columns < 2 * side else side
    height = max(1, SERIAL_PRODUCT // (inner * width))
    result = np.empty((*batch, rows, columns), np.result_type(left, right)) if out is None else out
    for down, high in _cuts(rows, height // LANES * LANES or height):
        first = left[..., down, :].reshape(*batch, -1, 1, high, inner)
        for across, wide in _cuts(columns, width):
            second = right[..., across].reshape(*right.shape[:-2], 1, inner, -1, wide).swapaxes(-2, -3)
            blocks = result[..., down, across].reshape(*batch, -1, high, second.shape[-3], wide)
            np.matmul(first, second, out=blocks.swapaxes(-2, -3))
    return result


def covariance(rows: np.ndarray) -> np.ndarray:
    """Of (n, d) rows, in float64. A few rows at a time, which also spares memory."""
    count, dimension = rows.shape
    mean = rows.mean(axis=0, dtype=np.float64)
    step = max(SERIAL_PRODUCT // dimension**2, dimension // 16, 1)  # pieces of very long rows are left to BLAS
    pieces = (rows[first : first + step] - mean for first in range(0, count, step))
    return sum((piece.T @ piece for piece in pieces), np.zeros((dimension, dimension))) / count


def _cuts(count: int, side: int) -> list[tuple[slice, int]]:
    """The whole blocks and the remainder, each with its blocks' size."""
    whole = count - count % side
    cuts = [(slice(0, whole), side), (slice(whole, count), count - whole)]
    return [(span, size) for span, size in cuts if span.stop > span.start]

"""Large matrix products that round the same way on any number of threads.

BLAS rounds differently when it shares a product among threads, and a pursuit or a sampler turns one changed
bit into another code. Small products stay on the calling thread, which also leaves the cores to our tiles.
"""

from itertools import product
from math import isqrt

import numpy as np

# OpenBLAS keeps a product of up to this many multiplications on one thread.
UNSHARED = 2**18
# Its kernels are fastest on multiples of this many rows.
LANES = 8


def inner_products(left: np.ndarray, right: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """left @ right.T for (m, d) and (n, d), as one batch of small square products and its ragged edges."""
    length = left.shape[1]
    side = max(1, isqrt(UNSHARED // length) // LANES * LANES)
    result = np.empty((len(left), len(right)), np.result_type(left, right)) if out is None else out
    for (rows, height), (columns, width) in product(_cuts(len(left), side), _cuts(len(right), side)):
        first, second = left[rows].reshape(-1, 1, height, length), right[columns].reshape(-1, width, length)
        blocks = result[rows, columns].reshape(len(first), height, len(second), width)
        np.matmul(first, second.mT, out=blocks.swapaxes(1, 2))
    return result


def _cuts(count: int, side: int) -> list[tuple[slice, int]]:
    """The whole blocks and the remainder, each with its blocks' size."""
    whole = count - count % side
    cuts = [(slice(0, whole), side), (slice(whole, count), count - whole)]
    return [(span, size) for span, size in cuts if span.stop > span.start]

"""Upright patches on the pixel grid: cutting them out and folding them back."""

from math import isqrt

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csc_array


def patch_view(image: np.ndarray, size: int) -> np.ndarray:
    """(H, W, C) -> (H − size + 1, W − size + 1, size, size, C): every patch by its top left corner, uncopied."""
    return np.moveaxis(sliding_window_view(image, (size, size), axis=(0, 1)), 2, -1)


def extract(image: np.ndarray, size: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The patches whose corners are at `rows`, `columns` (broadcast together), as (n, size·size·C)."""
    return patch_view(image, size)[rows, columns].reshape(-1, size * size * image.shape[2])


def patch_table(image: np.ndarray, size: int) -> np.ndarray:
    """Like `patch_view`, with each patch flat and contiguous, which makes picking many of them fast.

    It copies the image `size` times, as one strip for each column, in which patches overlap: use it on tiles.
    """
    height, width, bands = image.shape
    lines = sliding_window_view(image.reshape(height, -1), size * bands, axis=1)[:, ::bands]
    strips = np.ascontiguousarray(lines.swapaxes(0, 1)).reshape(width - size + 1, -1)
    return sliding_window_view(strips, size * size * bands, axis=1)[:, :: size * bands].swapaxes(0, 1)


def fold_at(shape: tuple[int, ...], patches: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Sum flat patches, (..., size·size·C), into a new image. `corners`, (...), are row · width + column."""
    height, width, bands = shape
    size = isqrt(patches.shape[-1] // bands)
    # A sparse product adds whole lines of patches: twice as fast as `np.add.at`, and free of the interpreter's lock.
    starts = np.add.outer(corners.astype(np.int32), width * np.arange(size, dtype=np.int32)).ravel()
    ones, steps = np.ones(len(starts), patches.dtype), np.arange(len(starts) + 1, dtype=np.int32)
    lines = csc_array((ones, starts, steps), (height * width, len(starts))) @ patches.reshape(-1, size * bands)
    total = lines[:, :bands].copy()
    for column in range(1, size):
        total[column:] += lines[:-column, column * bands : (column + 1) * bands]
    return total.reshape(shape)

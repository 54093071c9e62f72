"""Upright patches on the pixel grid: cutting them out and folding them back."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def grid_starts(length: int, size: int, stride: int) -> np.ndarray:
    """Where patches start along one axis: every `stride`, and flush with the end so that all is covered."""
    return np.unique(np.append(np.arange(0, length - size, stride), length - size))


def patch_view(image: np.ndarray, size: int) -> np.ndarray:
    """(H, W, C) -> (H − size + 1, W − size + 1, size, size, C): every patch by its top left corner, uncopied."""
    return np.moveaxis(sliding_window_view(image, (size, size), axis=(0, 1)), 2, -1)


def extract(image: np.ndarray, size: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The patches whose corners are at `rows`, `columns` (broadcast together), as (n, size·size·C)."""
    return patch_view(image, size)[rows, columns].reshape(-1, size * size * image.shape[2])


def fold(total: np.ndarray, patches: np.ndarray, rows: slice, columns: slice) -> None:
    """Add a regular grid of patches, (rows, columns, size, size, C), onto the image `total`, in place.

    The slices give the patches' corners and have explicit starts and stops.
    """
    size = patches.shape[2]
    for down in range(size):
        for across in range(size):
            total[down:, across:][rows, columns] += patches[:, :, down, across]

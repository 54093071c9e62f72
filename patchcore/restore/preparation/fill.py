"""The smoothest image through the observed values: where every inpainting starts."""

import numpy as np

from patchcore.numerics.grids import laplacian
from patchcore.numerics.linalg import conjugate_gradients
from patchcore.progress import Callback, Progress, portion, silent

# Each level starts from the coarser one's answer, so a few steps settle it.
STEPS = 16
# Pure bending overshoots in large holes; some tension holds it back.
TENSION = 0.5
# Colour differences are this much smoother than brightness, so one band's values inform the others.
CHROMA_STIFFNESS = 16.0


def smooth_fill(values: np.ndarray, observed: np.ndarray, progress: Callback = silent) -> np.ndarray:
    """Fill (H, W, C) values with a thin plate under tension, coarse to fine, so that holes of any size close.

    Values must be 0 where missing. Returns a new float32 array.
    """
    if observed.all() or max(values.shape[:2]) == 1:
        return values.astype(np.float32)
    counts = _block_sums(observed)
    coarse = smooth_fill(_block_sums(values) / np.maximum(counts, 1), counts > 0, portion(progress, 0, 0.25))
    filled = coarse.repeat(2, axis=0).repeat(2, axis=1)[: values.shape[0], : values.shape[1]].copy()
    np.copyto(filled, values, where=observed)
    missing = ~observed
    bands = values.shape[2]
    coupling = (CHROMA_STIFFNESS * np.eye(bands) - (CHROMA_STIFFNESS - 1) / bands).astype(np.float32)

    def force(image: np.ndarray) -> np.ndarray:
        curvature = laplacian(image if bands == 1 else image @ coupling)
        bending = laplacian(curvature)
        curvature *= TENSION
        bending += curvature
        bending *= missing
        return bending

    steps = STEPS if bands == 1 else 2 * STEPS
    for done in conjugate_gradients(force, filled, -force(filled), steps):
        progress(Progress(0.25 + 0.75 * done, "Smooth fill"))
    return filled


def _block_sums(values: np.ndarray) -> np.ndarray:
    sums = values[::2, ::2].astype(np.float32)
    for part in (values[1::2, ::2], values[::2, 1::2], values[1::2, 1::2]):
        sums[: part.shape[0], : part.shape[1]] += part
    return sums

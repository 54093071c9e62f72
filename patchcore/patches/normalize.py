"""Mean and variance normalisation, by intensity with the colour ratios kept, and how such patches are shown."""

from functools import reduce

import numpy as np

from patchcore.options import Extraction

# Below one 8-bit level the ratios of a pixel's channels are noise.
NEAR_BLACK = 1 / 255
# A patch whose intensity varies less than this is flat: what is left is float32 rounding.
FLAT = 2e-6
SHOWN_MEAN = 128 / 255
SHOWN_DEVIATION = 40 / 255


def normalize(patches: np.ndarray, options: Extraction) -> np.ndarray:
    """(n, size, size, C) on the working range. Normalising the variance removes the mean too (Algorithm 6)."""
    if not (options.normalize_mean or options.normalize_variance):
        return patches
    intensity = _intensity(patches)
    # One pixel goes first, so that a flat patch comes out as exactly zero.
    centered = intensity - intensity[:, :1, :1]
    centered -= centered.mean(axis=(1, 2), keepdims=True)
    if options.normalize_variance:
        deviation = centered.std(axis=(1, 2), keepdims=True)
        centered *= (deviation > FLAT) / np.maximum(deviation, FLAT)
    return centered * _ratios(patches.clip(min=0))


def displayed(patches: np.ndarray, options: Extraction) -> np.ndarray:
    """(..., size, size, C) on 0..1. Normalised ones get mean intensity 128 in 255 and deviation 40, or their own."""
    if not (options.normalize_mean or options.normalize_variance):
        return patches
    intensity = _intensity(patches)
    # The colour ratios come back by division. Where the intensity crosses zero, the whole patch's ratios are used.
    products, squares = patches * intensity, intensity**2
    products, squares = (part + part.mean(axis=(-3, -2), keepdims=True) / 100 + FLAT**2 for part in (products, squares))
    gain = SHOWN_DEVIATION if options.normalize_variance else 1
    return (SHOWN_MEAN + gain * intensity) * products / squares


def _ratios(patches: np.ndarray) -> np.ndarray:
    intensity = _intensity(patches)
    return np.divide(patches, intensity, out=np.ones_like(patches), where=intensity > 1.01 * NEAR_BLACK)


def _intensity(patches: np.ndarray) -> np.ndarray:
    """The mean of the channels. Adding planes is several times faster than reducing a short last axis."""
    return reduce(np.add, np.split(patches, patches.shape[-1], axis=-1)) / patches.shape[-1]

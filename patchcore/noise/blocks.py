"""The parts of an image on which its noise is measured."""

from functools import cache

import numpy as np
from scipy.fft import dct
from scipy.ndimage import maximum_filter

from patchcore.image import PATCH
from patchcore.numerics.tiles import sample_tiles
from patchcore.patches.grid import patch_view

# Enough for σ to within 1%. Larger images are sampled, so the cost does not grow.
SAMPLE_VALUES = 2**20
SAMPLE_SIDE = 64
# The side of the blocks in whose cosine basis a spectrum is held.
SPECTRUM_BLOCK = 16

Sample = list[tuple[np.ndarray, np.ndarray]]
"""Tiles of an image, each with its mask."""


def sample_of(values: np.ndarray, observed: np.ndarray | None) -> Sample:
    known = np.broadcast_to(True, values.shape) if observed is None else observed
    pixels = max(SAMPLE_VALUES // values.shape[2], 4 * SAMPLE_SIDE**2)
    return [(values[part], known[part]) for part in sample_tiles(known, SAMPLE_SIDE, pixels)]


def whole_blocks(sample: Sample, size: int, count: int) -> np.ndarray:
    """About `count` blocks, (n, C, size, size), that lack nothing and have no constant part.

    Constant parts are borders, data bars or saturation. Blocks overlap where the image is small.
    """
    pixels = sum(part[..., 0].size for part, _ in sample)
    step = int(np.clip(np.sqrt(pixels / count), size // 4, size)) // 2 * 2
    found = [np.empty((0, size, size, sample[0][0].shape[2]), np.float32)]
    for values, known in sample:
        if min(values.shape[:2]) >= size:
            blocks = patch_view(values, size)[::step, ::step]
            if known.all():
                found.append(blocks.reshape(-1, *blocks.shape[2:]))
            else:
                spoiled = maximum_filter(~known.all(axis=2), size, origin=-(size // 2))[::step, ::step]
                found.append(blocks[~spoiled[: len(blocks), : blocks.shape[1]]])
    blocks = np.ascontiguousarray(np.moveaxis(np.concatenate(found), 3, 1))
    cells = blocks.reshape(*blocks.shape[:2], size // PATCH, PATCH, size // PATCH, PATCH)
    constant = (cells == cells[:, :, :, :1, :, :1]).all(axis=(1, 3, 5))
    return blocks[~constant.any(axis=(1, 2))]


def cosine_powers(blocks: np.ndarray) -> np.ndarray:
    """The squares of (..., size, size) blocks' cosine coefficients, with 0 for their means."""
    basis = dct(np.eye(blocks.shape[-1], dtype=np.float32), axis=0, norm="ortho")
    powers = np.square(basis @ (blocks - blocks[..., :1, :1]) @ basis.T)
    powers[..., 0, 0] = 0
    return powers


@cache
def radii(size: int) -> np.ndarray:
    """The distance of each cosine frequency from 0."""
    return np.hypot(*np.indices((size, size)))


def halves(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Two sets of frequencies with independent noise. Blocks chosen on one can be measured on the other, unbiased."""
    even = np.indices((size, size)).sum(axis=0) % 2 == 0
    return even, ~even


def resampled(spectra: np.ndarray, height: int, width: int) -> np.ndarray:
    """(C, 16, 16) spectra at the cosine frequencies of a larger or smaller area, as (height, width, C)."""
    indices = np.arange(SPECTRUM_BLOCK)
    down, across = (
        np.array([np.interp(np.arange(n) * SPECTRUM_BLOCK / n, indices, unit) for unit in np.eye(len(indices))])
        for n in (height, width)
    )
    return np.moveaxis(down.T.astype(np.float32) @ (spectra @ across).astype(np.float32), 0, 2)

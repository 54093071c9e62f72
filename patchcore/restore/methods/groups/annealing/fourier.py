"""Shrinkage of local Fourier spectra: a denoiser that costs a tenth of the groups', and makes other errors.

It needs no similar patches, so it finds stripes and lattices while most of an image is still unknown, and it
continues them across a hole half as wide as its window. Guleryuz (2006), Nonlinear Approximation Based Image
Recovery Using Adaptive Sparse Reconstructions and Iterated Denoising.
"""

from functools import cache
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import fftfreq, irfft2, rfft2, rfftfreq

from patchcore.numerics.tiles import Tile, map_tiles, tiles
from patchcore.progress import Callback, Progress
from patchcore.restore.methods.groups.settings import TURN_SHIFTS

# Pixels along a tile, whose windows then stay near the cache.
TILE = 256
# A tilt leaves the threshold of this frequency as it is, in cycles per pixel.
PIVOT = 0.25
STAGE = Progress(0, "Filtering spectra")


def removed_by_shrinkage(
    noisy: np.ndarray,
    threshold: float,
    side: int,
    tilt: float,
    turn: int,
    wanted: np.ndarray | None,
    progress: Callback,
) -> np.ndarray:
    """What shrinkage takes from (H, W, C) values, in half-overlapping windows of an even `side`.

    The threshold grows with frequency to the power `tilt`. Each `turn` shifts the windows. Those without a
    `wanted` pixel take nothing.
    """
    hop = side // 2
    taper, precision = _window(side, tilt)
    shifts = [int(turn * step % 1 * hop) for step in TURN_SHIFTS]

    def work(tile: Tile) -> np.ndarray | None:
        if wanted is not None and not wanted[tile.core].any():
            return None
        starts = [span.start - (span.start + shift) % hop for span, shift in zip(tile.core, shifts, strict=True)]
        rows, columns = map(_mirrored, starts, tile.core, noisy.shape, (hop, hop))
        part = np.moveaxis(noisy.take(rows, axis=0).take(columns, axis=1), 2, 0)
        windows = sliding_window_view(part, (side, side), axis=(1, 2))[:, ::hop, ::hop]
        used = np.ones(windows.shape[1:3], bool) if wanted is None else _touched(wanted[rows][:, columns], hop)
        removed = np.zeros(windows.shape, np.float32)
        removed[:, used] = _removed(windows[:, used], taper, precision / np.float32(threshold**2))
        inside = (slice(span.start - start, span.stop - start) for span, start in zip(tile.core, starts, strict=True))
        return _folded(removed, hop)[*inside]

    total = np.zeros_like(noisy)
    for tile, part in map_tiles(work, tiles(noisy.shape, TILE), progress, STAGE):
        if part is not None:
            total[tile.core] = part
    return total


def _removed(windows: np.ndarray, taper: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """(C, n, side, side) -> the same. A coefficient keeps e² / (1 + e²) of itself, where e is its relative energy."""
    windows -= np.einsum("cnij,ij->cn", windows, taper**2 / np.sum(taper**2))[..., None, None]
    windows *= taper
    spectra = rfft2(windows)
    energy = np.square(spectra.real) + np.square(spectra.imag)
    energy *= precision
    spectra *= 1 / (1 + np.square(energy, out=energy))
    return irfft2(spectra, overwrite_x=True) * taper


@cache
def _window(side: int, tilt: float) -> tuple[np.ndarray, np.ndarray]:
    """A taper whose squares sum to 1 over the windows, and each coefficient's inverse energy under unit noise."""
    arch = np.sin(np.pi * (np.arange(side) + 0.5) / side)
    frequency = np.hypot.outer(fftfreq(side), rfftfreq(side)) + 0.02
    precision = (frequency / PIVOT) ** (-2 * tilt) / np.sum(arch**2) ** 2
    return np.outer(arch, arch).astype(np.float32), precision.astype(np.float32)


def _mirrored(start: int, span: slice, length: int, hop: int) -> np.ndarray:
    """The indices of whole cells from `start` past the span, and one more on each side, mirrored at the borders."""
    indices = np.arange(start - hop, span.stop + (start - span.stop) % hop + hop) % (2 * length - 2)
    return np.minimum(indices, 2 * length - 2 - indices)


def _touched(wanted: np.ndarray, hop: int) -> np.ndarray:
    """Which windows hold a wanted pixel. Each covers 2×2 cells."""
    lines = wanted.reshape(-1, hop, wanted.shape[1]).max(axis=1)
    cells = lines.reshape(len(lines), -1, hop).max(axis=2)
    return cells[1:, 1:] | cells[1:, :-1] | cells[:-1, 1:] | cells[:-1, :-1]


def _folded(windows: np.ndarray, hop: int) -> np.ndarray:
    """(C, rows, columns, side, side) -> the (H, W, C) sum in the cells that four windows cover."""
    bands, rows, columns = windows.shape[:3]
    halves = ((np.s_[1:], np.s_[:hop]), (np.s_[:-1], np.s_[hop:]))
    total = sum(windows[:, down, across, high, wide] for (down, high), (across, wide) in product(halves, halves))
    return np.transpose(total, (1, 3, 2, 4, 0)).reshape((rows - 1) * hop, (columns - 1) * hop, bands)

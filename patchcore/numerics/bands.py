"""Bases and extremes along an image's bands."""

import numpy as np
from scipy.fft import dct

from patchcore.numerics.products import covariance


def opponent_basis(bands: int) -> np.ndarray:
    """Orthonormal rows: brightness, then differences between the bands. For RGB, the opponent colours."""
    return dct(np.eye(bands), axis=0, norm="ortho")


def principal_spectra(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variances of (n, bands) spectra along their principal directions, and those as rows, the strongest first."""
    # eigh would wake BLAS's threads for every column, which takes seconds on a busy machine.
    _, variances, directions = np.linalg.svd(covariance(spectra))
    return variances, directions


def extremes(pixels: np.ndarray, observed: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each band's least and greatest observed value; +∞ and −∞ if it has none."""
    where = True if observed is None else observed
    # Down the rows first: NumPy reduces long contiguous lines much faster than a few bands at a time.
    lowest = np.minimum.reduce(pixels, axis=0, dtype=np.float64, where=where, initial=np.inf)
    highest = np.maximum.reduce(pixels, axis=0, dtype=np.float64, where=where, initial=-np.inf)
    return lowest.min(axis=0), highest.max(axis=0)

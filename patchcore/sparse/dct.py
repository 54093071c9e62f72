"""The overcomplete discrete cosine dictionary."""

import numpy as np

from patchcore.numerics.bands import opponent_basis

N_ATOMS = 256


def overcomplete_dct(size: int, n_atoms: int, bands: int = 1) -> np.ndarray:
    """(n_atoms, size·size·bands) unit cosines in float32. The first is constant.

    With several bands an atom is a pattern times a cosine along the bands: for colour, brightness or one of
    two opponent differences. The differences hold less detail, and get at most half of the atoms.
    """
    differences = min(size * size * (bands - 1), n_atoms // 2)
    return in_colour(_patterns(size, n_atoms - differences), size, opponent_basis(bands))[:n_atoms]


def in_colour(atoms: np.ndarray, size: int, basis: np.ndarray) -> np.ndarray:
    """Gray atoms in the first spectrum of a basis, followed by cosines in the others, coarsest first."""
    differences = np.kron(_patterns(size, size * size), basis[1:])
    return np.concatenate([np.kron(atoms, basis[0]), differences], dtype=np.float32)


def _patterns(size: int, count: int) -> np.ndarray:
    """Separable patterns on the smallest square grid of frequencies that has so many, the coarsest first."""
    side = int(np.ceil(np.sqrt(count)))
    cosines, frequencies = _cosines(size, side), np.arange(side)
    order = np.argsort(np.hypot.outer(frequencies, frequencies).ravel(), kind="stable")
    return np.kron(cosines, cosines)[order[:count]]


def _cosines(length: int, count: int) -> np.ndarray:
    waves = np.cos(np.pi / count * np.outer(np.arange(count), np.arange(length) + 0.5))
    waves[1:] -= waves[1:].mean(axis=1, keepdims=True)
    return waves / np.linalg.norm(waves, axis=1, keepdims=True)

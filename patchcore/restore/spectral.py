"""A cube as a few spectra, mixed by one smooth map each."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.sparse import csr_array

from patchcore.progress import Callback, Progress, silent
from patchcore.restore.fill import laplacian, smooth_fill
from patchcore.restore.linalg import conjugate_gradients
from patchcore.restore.problem import Problem

RANK = 8
ROUNDS = 20


@dataclass(frozen=True, eq=False)
class SpectralModel:
    """cube ≈ mean + maps @ spectra, in float32."""

    mean: np.ndarray
    """(C,)"""
    spectra: np.ndarray
    """(rank, C), orthonormal, the strongest first. White noise in the cube is the same noise in the maps."""
    maps: np.ndarray
    """(H, W, rank)"""
    sigma: float
    """The standard deviation of what the model leaves unexplained in a value."""

    def cube(self, maps: np.ndarray) -> np.ndarray:
        cube = maps @ self.spectra
        cube += self.mean
        return cube


def spectral_model(problem: Problem, progress: Callback = silent) -> SpectralModel:
    """Of a complete cube, the principal components above the noise, with maps as noisy as the cube.

    Of an incomplete one, a fit to the observed values alone, with smooth and complete maps.
    """
    if problem.observed is None:
        return _principal_components(problem.values, problem.sigma)
    return _fit(problem.values, problem.observed, problem.sigma, progress)


def pixel_grams(observed: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """(H, W, rank, rank): the spectra's inner products over the bands that each pixel has."""
    products = (spectra.T[:, :, None] * spectra.T[:, None]).reshape(observed.shape[2], -1)
    return (observed.astype(np.float32) @ products).reshape(*observed.shape[:2], len(spectra), len(spectra))


def tile_side(rank: int) -> int:
    """The side of a tile whose Gram matrices take a few megabytes."""
    return max(32, 768 // rank)


def _principal_components(values: np.ndarray, sigma: float) -> SpectralModel:
    height, width, bands = values.shape
    mean = values.mean(axis=(0, 1), dtype=np.float64)
    scatter = sum((rows := part.reshape(-1, bands) - mean).T @ rows for part in np.array_split(values, 16))
    variances, directions = np.linalg.eigh(scatter / (height * width))
    # Noise alone reaches the edge of the Marchenko-Pastur law.
    rank = max(RANK, int(np.sum(variances > (sigma * (1 + np.sqrt(bands / (height * width)))) ** 2)))
    spectra, mean = directions.T[::-1][:rank].astype(np.float32), mean.astype(np.float32)
    return SpectralModel(mean, spectra, values @ spectra.T - spectra @ mean, sigma)


def _fit(values: np.ndarray, observed: np.ndarray, sigma: float, progress: Callback) -> SpectralModel:
    height, width, bands = values.shape
    rank = min(RANK, bands)
    where = csr_array(observed.reshape(-1, bands)).astype(np.float32)
    mean = (values.sum(axis=(0, 1), dtype=np.float64) / where.sum(axis=0)).astype(np.float32)
    data = csr_array((values[observed] - mean[where.indices], where.indices, where.indptr), where.shape)
    spectra = np.cos(np.outer(np.arange(rank), np.arange(bands) + 0.5) * np.pi / bands).astype(np.float32)
    spectra *= (0.2 / (1 + np.arange(rank, dtype=np.float32)))[:, None]
    counts = where.sum(axis=1).reshape(height, width, 1)
    maps = np.zeros((height, width, rank), np.float32)
    maps[..., :1] = smooth_fill(data.sum(axis=1).reshape(counts.shape) / np.maximum(counts, 1) / 0.2, counts > 0)
    for round_ in range(ROUNDS):
        noise = max(sigma, 0.1 * 0.15 ** (round_ / (ROUNDS - 1))) ** 2
        outer = (spectra.T[:, :, None] * spectra.T[:, None]).reshape(bands, -1)
        gram = (where @ outer).reshape(height, width, rank, rank) / noise
        covariance = np.linalg.inv(gram + 4 * np.eye(rank, dtype=np.float32))

        def apply(maps: np.ndarray, gram: np.ndarray = gram) -> np.ndarray:
            return np.matvec(gram, maps) + laplacian(maps)

        residual = (data @ spectra.T).reshape(maps.shape) / noise - apply(maps)
        list(conjugate_gradients(apply, maps, residual, 6, lambda r, c=covariance: np.matvec(c, r)))  # type: ignore[misc]
        flat = maps.reshape(-1, rank)
        second = (maps[..., None] * maps[..., None, :] + covariance).reshape(len(flat), -1)
        blur = 2 * 0.1 ** (round_ / (ROUNDS - 1))
        left = gaussian_filter1d(where.T @ second, blur, axis=0).reshape(bands, rank, rank)
        right = gaussian_filter1d(data.T @ flat, blur, axis=0)
        spectra = np.linalg.solve(left, right[..., None])[..., 0].T
        roughness = flat.T @ laplacian(maps).reshape(-1, rank) / len(flat) + 4 * covariance.mean(axis=(0, 1))
        root = np.linalg.cholesky(roughness)
        maps, spectra = maps @ np.linalg.inv(root).T, root.T @ spectra
        progress(Progress((round_ + 1) / ROUNDS, "Spectral model"))
    left, strengths, spectra = np.linalg.svd(spectra, full_matrices=False)
    return SpectralModel(mean, spectra, maps @ (left * strengths), float(np.sqrt(noise)))

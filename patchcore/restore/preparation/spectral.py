"""A cube as a few spectra, mixed by one map each."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag
from scipy.ndimage import gaussian_filter1d
from scipy.sparse import csr_array

from patchcore.image import COLOUR_BANDS
from patchcore.numerics.bands import opponent_basis, principal_spectra
from patchcore.numerics.grids import laplacian
from patchcore.numerics.linalg import conjugate_gradients, ridge_inverse
from patchcore.numerics.products import product
from patchcore.numerics.tiles import Tile, map_tiles, sample_tiles, tiles
from patchcore.progress import Callback, Progress, portion
from patchcore.restore.preparation.fill import smooth_fill

# A component weaker than the noise in each pixel can still be found from many pixels, so some always stay.
LEAST_RANK = 8
# The fit's cost grows with the square of the rank, and real cubes leave only noise beyond this.
MOST_RANK = 24
ROUNDS = 20
# Early rounds assume much noise and very smooth spectra, which keeps them out of poor local optima.
NOISE_FLOORS = np.geomspace(0.1, 0.003, ROUNDS)
BLURS = np.geomspace(1.5, 0.1, ROUNDS)
# EM ignores the uncertainty of neighbouring pixels, so it fits a little too well and finds too little noise.
NOISE_CORRECTION = 1.1
# The share of a band's noise variance that is taken from all bands, since its own values may be few.
POOLED = 0.1
# The spectra are fitted on a sample of the pixels, whose Gram matrices have at most this many entries.
SAMPLE_ENTRIES = 2**23
# A map's value hardly depends on observations further away than this.
MARGIN = 8
NEIGHBOURS = 4
# An estimate's colour differences have this many times less error than its brightness.
CHROMA_WEIGHT = 2.0
STAGE = "Fitting spectra"


@dataclass(frozen=True, eq=False)
class SpectralModel:
    """cube ≈ mean + maps @ spectra, in float32."""

    mean: np.ndarray
    """(C,)"""
    spectra: np.ndarray
    """(rank, C)"""
    maps: np.ndarray
    """(H, W, rank)"""
    noise: np.ndarray
    """(C,): the standard deviation of what the model leaves unexplained in each band."""

    @property
    def sigma(self) -> float:
        return float(np.sqrt(np.mean(self.noise**2)))

    def cube(self, maps: np.ndarray) -> np.ndarray:
        cube = product(maps, self.spectra)
        cube += self.mean
        return cube

    @property
    def contrasts(self) -> np.ndarray:
        return self.maps.std(axis=(0, 1)) + np.finfo(np.float32).eps

    def levelled(self, unit_contrast: float) -> "SpectralModel":
        """The same cube in maps whose errors are about equal: an error grows as the root of its map's contrast."""
        scales = np.sqrt(self.contrasts / unit_contrast)
        return replace(self, spectra=self.spectra * scales[:, None], maps=self.maps / scales)

    @classmethod
    def in_basis(cls, image: np.ndarray, spectra: np.ndarray, sigma: float) -> "SpectralModel":
        mean, spectra = np.zeros(len(spectra), np.float32), spectra.astype(np.float32)
        return cls(mean, spectra, image @ np.linalg.inv(spectra), mean + sigma)

    @classmethod
    def in_opponent_colours(cls, image: np.ndarray, sigma: float) -> "SpectralModel":
        return cls.in_basis(image, opponent_spectra(image.shape[2]), sigma)


def opponent_spectra(bands: int) -> np.ndarray:
    """Each three bands as their brightness and two colour differences, scaled so that their errors are equal."""
    sizes = [min(COLOUR_BANDS, bands - first) for first in range(0, bands, COLOUR_BANDS)]
    weights = np.where(np.arange(bands) % COLOUR_BANDS, CHROMA_WEIGHT, 1)
    return block_diag(*map(opponent_basis, sizes)) / weights[:, None]


def principal_components(values: np.ndarray, sigma: float) -> SpectralModel:
    """A complete cube in orthonormal spectra, the strongest first, so that its white noise is the same in the maps."""
    height, width, bands = values.shape
    variances, directions = principal_spectra(values.reshape(-1, bands))
    # Noise alone reaches the edge of the Marchenko-Pastur law.
    rank = max(LEAST_RANK, int(np.sum(variances > (sigma * (1 + np.sqrt(bands / (height * width)))) ** 2)))
    spectra = directions[:rank].astype(np.float32)
    mean = values.mean(axis=(0, 1), dtype=np.float64).astype(np.float32)
    return SpectralModel(mean, spectra, product(values, spectra.T) - spectra @ mean, np.full(bands, sigma, np.float32))


def fit_masked_cube(values: np.ndarray, observed: np.ndarray, sigma: float, progress: Callback) -> SpectralModel:
    """Orthonormal spectra, the strongest first, fitted to the observed values alone, with smooth and complete maps."""
    seen = np.asarray(observed.any(axis=2))
    # The more values a pixel has, the more spectra they can tell apart.
    rank = min(LEAST_RANK + int(observed.sum() / seen.sum()) // 2, MOST_RANK, values.shape[2])
    mean = (values.sum(axis=(0, 1), dtype=np.float64) / observed.sum(axis=(0, 1))).astype(np.float32)
    sample = _Data.of(*_mosaic(values, observed, SAMPLE_ENTRIES // rank**2), mean)
    spectra, noise = _fit_spectra(sample, rank, sigma, portion(progress, 0, 0.6))

    def work(tile: Tile) -> np.ndarray:
        data = _Data.of(values[tile.padded], observed[tile.padded], mean)
        maps = np.zeros((*data.shape, rank), np.float32)
        _improve_maps(data, spectra, noise, maps, steps=30)
        return maps[tile.inner]

    turn, strengths, basis = np.linalg.svd(spectra, full_matrices=False)
    maps = np.empty((*seen.shape, rank), np.float32)
    parts = tiles(seen.shape, 2 * tile_side(rank), MARGIN)
    for tile, part in map_tiles(work, parts, portion(progress, 0.6, 0.9), Progress(0, STAGE)):
        maps[tile.core] = part @ (turn * strengths) * seen[tile.core][..., None]
    for index in range(rank):
        one = np.s_[..., index : index + 1]
        maps[one] = smooth_fill(maps[one], seen[..., None], portion(progress, 1, 1))
    return SpectralModel(mean, basis, maps, noise)


def pixel_grams(observed: np.ndarray | csr_array, spectra: np.ndarray) -> np.ndarray:
    """(pixels, C) -> (pixels, rank, rank): the spectra's inner products over the bands that each pixel has."""
    products = (spectra.T[:, :, None] * spectra.T[:, None]).reshape(spectra.shape[1], -1)
    return (csr_array(observed) @ products).reshape(-1, len(spectra), len(spectra))


def tile_side(rank: int) -> int:
    """The side of a tile whose Gram matrices take a few megabytes."""
    return 768 // rank


@dataclass(frozen=True, eq=False)
class _Data:
    """Only the observed values, less their bands' means, as (pixels, C)."""

    values: csr_array
    observed: csr_array
    shape: tuple[int, ...]

    @classmethod
    def of(cls, values: np.ndarray, observed: np.ndarray, mean: np.ndarray) -> "_Data":
        where = csr_array(observed.reshape(-1, len(mean))).astype(np.float32)
        centred = csr_array((values[observed] - mean[where.indices], where.indices, where.indptr), where.shape)
        return cls(centred, where, values.shape[:2])


def _mosaic(values: np.ndarray, observed: np.ndarray, most_pixels: int) -> tuple[np.ndarray, np.ndarray]:
    """The cube and its mask or, if they are larger than that, a stack of tiles from all over them."""
    if observed[..., 0].size <= most_pixels:
        return values, observed
    parts = sample_tiles(observed, 32, most_pixels)
    width = min(values[part].shape[1] for part in parts)
    return np.vstack([values[p][:, :width] for p in parts]), np.vstack([observed[p][:, :width] for p in parts])


def _fit_spectra(data: _Data, rank: int, least_sigma: float, progress: Callback) -> tuple[np.ndarray, np.ndarray]:
    """Probabilistic PCA by EM, where each map is a Markov field of unit roughness rather than white noise."""
    bands = data.values.shape[1]
    order = np.arange(rank)[:, None]
    spectra = (0.2 / (1 + order) * np.cos(order * (np.arange(bands) + 0.5) * np.pi / bands)).astype(np.float32)
    maps = np.zeros((*data.shape, rank), np.float32)
    noise = np.full(bands, max(least_sigma, NOISE_FLOORS[0]), np.float32)
    energies, counts = (data.values**2).sum(axis=0), data.observed.sum(axis=0).clip(1)
    for done, (floor, blur) in enumerate(zip(NOISE_FLOORS, BLURS, strict=True), 1):
        covariances = _improve_maps(data, spectra, noise, maps, steps=6)
        flat = maps.reshape(-1, rank)
        moments = data.observed.T @ (flat[:, :, None] * flat[:, None] + covariances).reshape(len(flat), -1)
        moments, cross_moments = moments.reshape(bands, rank, rank).astype(np.float64), data.values.T @ flat
        # The ridge settles a band of which the sample has too few values.
        blurred = gaussian_filter1d(moments, blur, axis=0) + floor**2 * np.eye(rank)
        fitted = np.matvec(np.linalg.inv(blurred), gaussian_filter1d(cross_moments, blur, axis=0))
        variances = (energies + np.vecdot(fitted, np.matvec(moments, fitted) - 2 * cross_moments)).clip(0) / counts
        variances += POOLED * (variances.mean() - variances)
        noise = (NOISE_CORRECTION * np.sqrt(variances)).clip(max(least_sigma, floor)).astype(np.float32)
        roughness = np.einsum("ijk,ijl->kl", maps, laplacian(maps), dtype=np.float64) / len(flat)
        root = np.linalg.cholesky(roughness + NEIGHBOURS * covariances.mean(axis=0, dtype=np.float64))
        maps, spectra = maps @ np.linalg.inv(root).T.astype(np.float32), (fitted @ root).T.astype(np.float32)
        progress(Progress(done / ROUNDS, STAGE))
    return spectra, noise


def _improve_maps(data: _Data, spectra: np.ndarray, noise: np.ndarray, maps: np.ndarray, steps: int) -> np.ndarray:
    """Move the maps towards their posterior mean. Returns each pixel's covariance given its neighbours."""
    grams = pixel_grams(data.observed, spectra / noise)
    covariances = ridge_inverse(grams.copy(), NEIGHBOURS)

    def times(matrices: np.ndarray, maps: np.ndarray) -> np.ndarray:
        return np.einsum("pij,pj->pi", matrices, maps.reshape(len(matrices), -1)).reshape(maps.shape)

    def apply(maps: np.ndarray) -> np.ndarray:
        return times(grams, maps) + laplacian(maps)

    residual = (data.values @ (spectra / noise**2).T).reshape(maps.shape) - apply(maps)
    deque(conjugate_gradients(apply, maps, residual, steps, lambda part: times(covariances, part)), 0)
    return covariances

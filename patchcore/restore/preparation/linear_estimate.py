"""The linear estimate of an image from its measurements, which every method starts from."""

import numpy as np
from scipy.spatial.distance import cdist

from patchcore.image import COINCIDENT, COLOUR_BANDS, PATCH
from patchcore.numerics.tiles import Tile, Window, map_tiles
from patchcore.progress import Callback, Progress
from patchcore.restore.sensing import BLOCK_VALUES, Measurements, from_blocks, pixels_of

# Correlation in photographs falls about exponentially with distance, over several blocks' width.
CORRELATION_LENGTH = 20.0
# Neighbouring bands share most of their detail.
BAND_CORRELATION = 0.95
STAGE = "Linear estimate"


def linear_estimate(measurements: Measurements, progress: Callback) -> np.ndarray:
    """(8·rows, 8·columns, C): the posterior mean under one smooth Gaussian prior for all blocks."""
    rows, columns = measurements.values.shape[:2]
    levels = _mean_levels(measurements, progress)
    varying = _varying_bands(measurements, levels)

    places = np.indices((PATCH, PATCH)).reshape(2, -1).T
    in_space = np.exp(-cdist(places, places) / CORRELATION_LENGTH)
    in_bands = BAND_CORRELATION + (1 - BAND_CORRELATION) * np.eye(len(varying))

    def estimate(chunk: Tile) -> np.ndarray:
        return posterior_mean(
            *centred_equations(measurements, chunk.core, varying, levels[varying]), in_space, in_bands
        )

    start = np.tile(levels, (rows * PATCH, columns * PATCH, 1))
    if len(varying):
        for chunk, part in map_tiles(estimate, measurements.chunks(), progress, Progress(0, STAGE)):
            start[*pixels_of(chunk.core), varying] += part
    return start


def _mean_levels(measurements: Measurements, progress: Callback) -> np.ndarray:
    """The constant that fits each band best. It moves with the image's offset, so what is left does not."""
    fit, energy = np.zeros((2, measurements.values.shape[2]))
    for chunk in measurements.chunks():
        response = measurements.projections(chunk.core).sum(axis=-1, dtype=np.float64)
        fit += np.sum(response * measurements.values[chunk.core], axis=(0, 1, 3))
        energy += np.sum(response**2, axis=(0, 1, 3))
        progress(Progress(0, STAGE))
    return fit / energy


def _varying_bands(measurements: Measurements, levels: np.ndarray) -> np.ndarray:
    """The bands whose level does not explain their measurements. The first chunk mostly settles it."""
    constant = np.arange(len(levels))
    for chunk in measurements.chunks():
        left = centred_equations(measurements, chunk.core, constant, levels[constant])[1]
        constant = constant[np.abs(left).max(axis=(0, 1, 3)) <= COINCIDENT * np.abs(levels[constant])]
        if not len(constant):
            break
    return np.setdiff1d(np.arange(len(levels)), constant)


def centred_equations(
    measurements: Measurements, blocks: Window, bands: np.ndarray, levels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Φ of some bands, and their measurements less those of their `levels`, in float64."""
    chosen = slice(None) if len(bands) == measurements.values.shape[2] else bands
    projections = measurements.projections(blocks)[:, :, chosen].astype(np.float64)
    return projections, measurements.values[blocks][:, :, chosen] - levels[:, None] * projections.sum(axis=-1)


def posterior_mean(
    projections: np.ndarray, values: np.ndarray, in_space: np.ndarray, in_bands: np.ndarray
) -> np.ndarray:
    """Σ Φᵀ (Φ Σ Φᵀ)⁻¹ y as an image, where Σ is a covariance between places times one between bands.

    Bands are coupled three at a time, so that the cost of a cube is linear in its bands.
    """
    *grid, bands, count, _ = projections.shape
    cross_covariance = projections @ in_space
    means = []
    for first in range(0, bands, COLOUR_BANDS):
        triple = slice(first, first + COLOUR_BANDS)
        coupling = in_bands[triple, triple]
        left, right = (part[:, :, triple].reshape(*grid, -1, BLOCK_VALUES) for part in (cross_covariance, projections))
        gram = left @ right.mT * np.kron(coupling, np.ones((count, count)))
        weights = np.linalg.solve(gram, values[:, :, triple].reshape(*grid, -1, 1))
        means.append(coupling @ np.vecmat(weights.reshape(*grid, -1, count), cross_covariance[:, :, triple]))
    return from_blocks(np.concatenate(means, axis=2))

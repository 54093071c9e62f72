"""Measurements as a problem on the working range, with the linear estimate that every method starts from."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from patchcore.image import COINCIDENT, Scale
from patchcore.progress import Callback, Progress
from patchcore.restore.problem import COLOUR_BANDS, PATCH
from patchcore.restore.result import Effort
from patchcore.restore.sensing import BLOCK_VALUES, Measurements, as_blocks, from_blocks, pixels_of
from patchcore.restore.tiles import Tile, Window, map_tiles

# Correlation in photographs falls about exponentially with distance, over several blocks' width.
CORRELATION_LENGTH = 20.0
# Neighbouring bands share most of their detail.
BAND_CORRELATION = 0.95


@dataclass(frozen=True, eq=False)
class SensingProblem:
    measurements: Measurements
    scale: Scale
    start: np.ndarray
    """(8·rows, 8·columns, C) float32: the posterior mean under one smooth Gaussian prior for all blocks."""
    is_constant: bool
    """Whether every band is constant, so that `start` is the answer."""
    effort: Effort
    seed: int

    def equations(self, blocks: Window) -> tuple[np.ndarray, np.ndarray]:
        """Q and y with Q x = y for each band x of each block in a window, on the working range, in float32.

        They say what the measurements say, but the rows of each Q are orthonormal.
        Q is (rows, columns, C, per_block, 64) and y is (rows, columns, C, per_block).
        """
        projections, values = _centred(self.measurements, blocks, self.scale.low)
        whiten = np.linalg.inv(np.linalg.cholesky(projections @ projections.mT))
        values = np.matvec(whiten, values / self.scale.span)
        return (whiten @ projections).astype(np.float32), values.astype(np.float32)

    def least_change(self, blocks: Window, image: np.ndarray, in_bands: np.ndarray) -> np.ndarray:
        """What to add to the `image` of some blocks to give their measurements, at the least cost.

        The change is taken to be white in space, with the (C, C) covariance `in_bands`.
        """
        projections, values = _centred(self.measurements, blocks, self.scale.low)
        misfit = values / self.scale.span - np.matvec(projections, as_blocks(image).astype(np.float64))
        return _posterior_mean(projections, misfit, np.eye(BLOCK_VALUES), in_bands)


def pose(measurements: Measurements, effort: Effort, seed: int, progress: Callback) -> SensingProblem:
    """Find the image's range from its linear estimate."""
    rows, columns, bands, _ = measurements.values.shape
    levels = _mean_levels(measurements, progress)

    places = np.indices((PATCH, PATCH)).reshape(2, -1).T
    in_space = np.exp(-cdist(places, places) / CORRELATION_LENGTH)
    in_bands = BAND_CORRELATION + (1 - BAND_CORRELATION) * np.eye(bands)

    def estimate(chunk: Tile) -> np.ndarray:
        return _posterior_mean(*_centred(measurements, chunk.core, levels), in_space, in_bands)

    start = np.empty((rows * PATCH, columns * PATCH, bands))
    for chunk, part in map_tiles(estimate, measurements.chunks(), progress, Progress(0, "Linear estimate")):
        start[pixels_of(chunk.core)] = part
    if is_constant := bool(np.ptp(start) <= COINCIDENT * np.abs(levels).max()):
        start[:] = 0
    start += levels
    scale = Scale.of(start)
    return SensingProblem(measurements, scale, scale.to_unit(start), is_constant, effort, seed)


def _mean_levels(measurements: Measurements, progress: Callback) -> np.ndarray:
    """The constant that fits each band best. It moves with the image's offset, so what is left does not."""
    fit, energy = np.zeros((2, measurements.values.shape[2]))
    for chunk in measurements.chunks():
        response = measurements.projections(chunk.core).sum(axis=-1, dtype=np.float64)
        fit += np.sum(response * measurements.values[chunk.core], axis=(0, 1, 3))
        energy += np.sum(response**2, axis=(0, 1, 3))
        progress(Progress(0, "Linear estimate"))
    return fit / energy


def _centred(measurements: Measurements, blocks: Window, level: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Φ, and the measurements of the image less `level`, which may differ by band, in float64."""
    projections = measurements.projections(blocks).astype(np.float64)
    return projections, measurements.values[blocks] - np.reshape(level, (-1, 1)) * projections.sum(axis=-1)


def _posterior_mean(
    projections: np.ndarray, values: np.ndarray, in_space: np.ndarray, in_bands: np.ndarray
) -> np.ndarray:
    """Σ Φᵀ (Φ Σ Φᵀ)⁻¹ y as an image, where Σ is a covariance between places times one between bands.

    Bands are coupled three at a time, so that the cost of a cube is linear in its bands.
    """
    *grid, bands, count, _ = projections.shape
    spread = projections @ in_space
    means = []
    for first in range(0, bands, COLOUR_BANDS):
        triple = slice(first, first + COLOUR_BANDS)
        coupling = in_bands[triple, triple]
        left, right = (part[:, :, triple].reshape(*grid, -1, BLOCK_VALUES) for part in (spread, projections))
        gram = left @ right.mT * np.kron(coupling, np.ones((count, count)))
        weights = np.linalg.solve(gram, values[:, :, triple].reshape(*grid, -1, 1))
        means.append(coupling @ np.vecmat(weights.reshape(*grid, -1, count), spread[:, :, triple]))
    return from_blocks(np.concatenate(means, axis=2))

"""Measurements as a problem on the working range, with the linear estimate that every method starts from."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from patchcore.image import COINCIDENT, COLOUR_BANDS, PATCH
from patchcore.numerics.tiles import Tile, Window, map_tiles
from patchcore.progress import Callback, Progress
from patchcore.restore.preparation.units import Units
from patchcore.restore.result import Effort
from patchcore.restore.sensing import BLOCK_VALUES, Measurements, as_blocks, from_blocks, pixels_of

# Correlation in photographs falls about exponentially with distance, over several blocks' width.
CORRELATION_LENGTH = 20.0
# Neighbouring bands share most of their detail.
BAND_CORRELATION = 0.95
STAGE = "Linear estimate"


@dataclass(frozen=True, eq=False)
class SensingProblem(Units):
    """The measurements of the bands that vary."""

    measurements: Measurements
    start: np.ndarray
    """(8·rows, 8·columns, C) float32: the posterior mean under one smooth Gaussian prior for all blocks."""
    effort: Effort
    seed: int

    def equations(self, blocks: Window) -> np.ndarray:
        """The projections of a window of blocks with their rows made orthonormal, in float32."""
        projections = self._on_range(blocks)[0]
        return np.linalg.solve(np.linalg.cholesky(projections @ projections.mT), projections).astype(np.float32)

    def least_change(self, blocks: Window, image: np.ndarray, in_bands: np.ndarray) -> np.ndarray:
        """What to add to the `image` of some blocks to give their measurements, at the least cost.

        The change is taken to be white in space, with the (C, C) covariance `in_bands`.
        """
        projections, values = self._on_range(blocks)
        misfit = values - np.matvec(projections, as_blocks(image).astype(np.float64))
        return _posterior_mean(projections, misfit, np.eye(BLOCK_VALUES), in_bands)

    def _on_range(self, blocks: Window) -> tuple[np.ndarray, np.ndarray]:
        projections, values = _centred(self.measurements, blocks, self.bands.kept, self.scale.low + self.shifts)
        return projections, values / self.scale.span


def pose(measurements: Measurements, effort: Effort, seed: int, progress: Callback) -> SensingProblem:
    """Find the image's units from its linear estimate."""
    rows, columns = measurements.values.shape[:2]
    levels = _mean_levels(measurements, progress)
    varying = _varying_bands(measurements, levels)

    places = np.indices((PATCH, PATCH)).reshape(2, -1).T
    in_space = np.exp(-cdist(places, places) / CORRELATION_LENGTH)
    in_bands = BAND_CORRELATION + (1 - BAND_CORRELATION) * np.eye(len(varying))

    def estimate(chunk: Tile) -> np.ndarray:
        return _posterior_mean(*_centred(measurements, chunk.core, varying, levels[varying]), in_space, in_bands)

    start = np.tile(levels, (rows * PATCH, columns * PATCH, 1))
    if len(varying):
        for chunk, part in map_tiles(estimate, measurements.chunks(), progress, Progress(0, STAGE)):
            start[*pixels_of(chunk.core), varying] += part
    fields = Units.fitting(start, None)
    unit = Units(*fields).to_unit(start) if len(varying) else start[..., :0]
    return SensingProblem(*fields, measurements, unit, effort, seed)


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
        left = _centred(measurements, chunk.core, constant, levels[constant])[1]
        constant = constant[np.abs(left).max(axis=(0, 1, 3)) <= COINCIDENT * np.abs(levels[constant])]
        if not len(constant):
            break
    return np.setdiff1d(np.arange(len(levels)), constant)


def _centred(
    measurements: Measurements, blocks: Window, bands: np.ndarray, levels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Φ of some bands, and their measurements less those of their `levels`, in float64."""
    chosen = slice(None) if len(bands) == measurements.values.shape[2] else bands
    projections = measurements.projections(blocks)[:, :, chosen].astype(np.float64)
    return projections, measurements.values[blocks][:, :, chosen] - levels[:, None] * projections.sum(axis=-1)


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

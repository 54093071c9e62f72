"""What was recorded of an image, as the smallest change that makes an estimate agree with it."""

from collections.abc import Callable

import numpy as np

from patchcore.numerics.linalg import ridge_inverse
from patchcore.numerics.products import product
from patchcore.numerics.tiles import Tile, map_tiles, tiles
from patchcore.progress import Callback, Progress
from patchcore.restore.preparation.linear_estimate import SensingProblem
from patchcore.restore.preparation.spectral import SpectralModel, pixel_grams, tile_side
from patchcore.restore.sensing import pixels_of

Correction = Callable[[np.ndarray, float, Callback], None]
"""Moves (H, W, rank) maps towards the evidence, in place, given the standard deviation of their errors."""

# Exact values are given this much noise, as a share of the maps' error, to keep the systems regular.
LEAST_NOISE = 0.01
STAGE = Progress(0, "Fitting the evidence")


def observed_values(values: np.ndarray, observed: np.ndarray, model: SpectralModel) -> Correction:
    """Each pixel's posterior mean: c + (S N Sᵀ + I / error²)⁻¹ S N (y − Sᵀ c).

    S holds the spectra, and N the noise's precision in the bands that the pixel has.
    """
    rank, bands = model.spectra.shape

    def correct(maps: np.ndarray, error: float, progress: Callback) -> None:
        noise = np.maximum(model.noise / error, LEAST_NOISE)

        def work(tile: Tile) -> np.ndarray:
            misfit = (values[tile.core] - model.cube(maps[tile.core])) * observed[tile.core]
            pulls = product(misfit, (model.spectra / noise**2).T)
            if bands == 1:  # the same, without a matrix for each pixel
                return pulls / (1 + noise**-2)
            grams = pixel_grams(observed[tile.core].reshape(-1, bands), model.spectra / noise)
            return np.einsum("pij,pj->pi", ridge_inverse(grams, 1), pulls.reshape(-1, rank)).reshape(pulls.shape)

        for tile, change in map_tiles(work, tiles(maps.shape, tile_side(rank)), progress, STAGE):
            maps[tile.core] += change

    return correct


def measured_blocks(problem: SensingProblem, model: SpectralModel) -> Correction:
    """For each block, the nearest maps that give the measurements exactly."""
    to_maps = np.linalg.inv(model.spectra)

    def correct(maps: np.ndarray, error: float, progress: Callback) -> None:
        def work(chunk: Tile) -> np.ndarray:
            image = model.cube(maps[pixels_of(chunk.core)])
            return problem.least_change(chunk.core, image, model.spectra.T @ model.spectra) @ to_maps

        for chunk, change in map_tiles(work, problem.measurements.chunks(), progress, STAGE):
            maps[pixels_of(chunk.core)] += change

    return correct

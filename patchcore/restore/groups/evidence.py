"""What was recorded of an image, as the smallest change that makes an estimate agree with it."""

from collections.abc import Callable

import numpy as np

from patchcore.progress import Callback, Progress
from patchcore.restore.linalg import diagonals, inverse
from patchcore.restore.problem import Problem
from patchcore.restore.sensed import SensingProblem
from patchcore.restore.sensing import pixels_of
from patchcore.restore.spectral import SpectralModel, pixel_grams, tile_side
from patchcore.restore.tiles import Tile, map_tiles, tiles

Correction = Callable[[np.ndarray, float, Callback], None]
"""Moves (H, W, rank) maps towards the evidence, in place, given the ratio of its variance to theirs."""

# Exact values still get this ratio, since a pixel with a missing band has a singular Gram matrix.
LEAST_RATIO = 1e-4
STAGE = Progress(0, "Fitting the evidence")


def observed_values(problem: Problem, observed: np.ndarray, model: SpectralModel) -> Correction:
    """For each pixel, c += (S M Sᵀ + ratio·I)⁻¹ S M (y − Sᵀ c), with spectra S and mask M."""

    def correct(maps: np.ndarray, ratio: float, progress: Callback) -> None:
        def work(tile: Tile) -> np.ndarray:
            misfit = (problem.values[tile.core] - model.cube(maps[tile.core])) * observed[tile.core]
            if misfit.shape[2] == 1:  # the same, without a matrix for each pixel
                return misfit / (1 + ratio)
            grams = pixel_grams(observed[tile.core], model.spectra)
            diagonals(grams)[:] += max(ratio, LEAST_RATIO)
            return np.matvec(inverse(grams), misfit @ model.spectra.T)

        for tile, change in map_tiles(work, tiles(maps.shape, tile_side(maps.shape[2])), progress, STAGE):
            maps[tile.core] += change

    return correct


def measured_blocks(problem: SensingProblem, model: SpectralModel) -> Correction:
    """For each block, the nearest maps that give the measurements exactly."""
    to_maps = np.linalg.inv(model.spectra)

    def correct(maps: np.ndarray, ratio: float, progress: Callback) -> None:
        def work(chunk: Tile) -> np.ndarray:
            image = model.cube(maps[pixels_of(chunk.core)])
            return problem.least_change(chunk.core, image, model.spectra.T @ model.spectra) @ to_maps

        for chunk, change in map_tiles(work, problem.measurements.chunks(), progress, STAGE):
            maps[pixels_of(chunk.core)] += change

    return correct

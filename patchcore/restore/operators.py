"""How an image became the data: through a mask, or through the projections of `sensing`.

An operator gives the solver a first estimate, as maps whose errors are about equal, and the proximal step that
moves those maps towards the data.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from patchcore.image import COLOUR_BANDS
from patchcore.numerics.linalg import ridge_inverse
from patchcore.numerics.products import product
from patchcore.numerics.tiles import Tile, map_tiles, tiles
from patchcore.progress import Callback, Progress, portion
from patchcore.restore.preparation.spectral import SpectralModel, fit_masked_cube, pixel_grams, tile_side
from patchcore.restore.preparation.stack_fill import fill_stack

Correction = Callable[[np.ndarray, float, Callback], None]
"""Moves (H, W, rank) maps towards the data, in place, given the standard deviation of their errors."""

# Exact values are given this much noise, as a share of the maps' error, to keep the systems regular.
LEAST_NOISE = 0.01
STAGE = Progress(0, "Fitting the data")


class Operator(Protocol):
    def prepare(self, values: np.ndarray, sigma: float, progress: Callback) -> tuple[SpectralModel, Correction]:
        """The first estimate, and the proximal step for its maps."""

    def impose(self, image: np.ndarray, values: np.ndarray, progress: Callback) -> None:
        """Make an image agree with exact data, in place."""


@dataclass(frozen=True, eq=False)
class Mask:
    observed: np.ndarray
    """(H, W, C) bool."""
    planes: tuple[int, int] = (1, 1)
    """As in a `Problem`."""

    def prepare(self, values: np.ndarray, sigma: float, progress: Callback) -> tuple[SpectralModel, Correction]:
        model = self._first_estimate(values, sigma, progress)
        return model, self.correction(values, model)

    def _first_estimate(self, values: np.ndarray, sigma: float, progress: Callback) -> SpectralModel:
        if values.shape[2] <= COLOUR_BANDS:
            return SpectralModel.in_opponent_colours(fill_stack(values, self.observed, self.planes, progress), sigma)
        model = fit_masked_cube(values, self.observed, sigma, progress)
        if self.planes != (1, 1):
            seen = np.broadcast_to(self.observed.any(axis=2, keepdims=True), model.maps.shape)
            model.maps[:] = fill_stack(model.maps * seen, seen, self.planes, portion(progress, 1, 1))
        return model.levelled(model.contrasts.max() / values.shape[2])

    def correction(self, values: np.ndarray, model: SpectralModel) -> Correction:
        """Each pixel's posterior mean: c + (S N Sᵀ + I / error²)⁻¹ S N (y − Sᵀ c).

        S holds the spectra, and N the noise's precision in the bands that the pixel has.
        """
        rank, bands = model.spectra.shape

        def correct(maps: np.ndarray, error: float, progress: Callback) -> None:
            noise = np.maximum(model.noise / error, LEAST_NOISE)

            def work(tile: Tile) -> np.ndarray:
                misfit = (values[tile.core] - model.cube(maps[tile.core])) * self.observed[tile.core]
                gradient = product(misfit, (model.spectra / noise**2).T)
                if bands == 1:  # the same, without a matrix for each pixel
                    return gradient / (1 + noise**-2)
                grams = pixel_grams(self.observed[tile.core].reshape(-1, bands), model.spectra / noise)
                change = np.einsum("pij,pj->pi", ridge_inverse(grams, 1), gradient.reshape(-1, rank))
                return change.reshape(gradient.shape)

            for tile, change in map_tiles(work, tiles(maps.shape, tile_side(rank)), progress, STAGE):
                maps[tile.core] += change

        return correct

    def impose(self, image: np.ndarray, values: np.ndarray, progress: Callback) -> None:
        np.copyto(image, values, where=self.observed)

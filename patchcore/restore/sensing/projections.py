"""Projections as the solver's operator."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from patchcore.image import COLOUR_BANDS
from patchcore.numerics.tiles import Tile, Window, map_tiles
from patchcore.progress import Callback, portion
from patchcore.restore.operators import STAGE, Correction
from patchcore.restore.preparation.spectral import SpectralModel
from patchcore.restore.sensing.equations import Equations
from patchcore.restore.sensing.measurements import pixels_of
from patchcore.restore.sensing.subspace import fit_measured_cube, map_change

# A cube's measurements are weighted as if its few spectra left this share of the range unexplained.
UNEXPLAINED = 0.01
# A denoiser removes somewhat more than the noise that it assumes, so the measurements count as this much cleaner.
NOISE_WEIGHT = 0.7


@dataclass(frozen=True, eq=False)
class Projections:
    equations: Equations
    """Those of the bands that vary, on the working range."""

    def prepare(self, values: np.ndarray, sigma: float, progress: Callback) -> tuple[SpectralModel, Correction]:
        if values.shape[2] <= COLOUR_BANDS:
            model = SpectralModel.in_opponent_colours(values, sigma)
            return model, self.correction(model)
        whitened = self.equations.whitened(sigma / UNEXPLAINED, portion(progress, 0, 0.3))
        model = fit_measured_cube(whitened, values, sigma, portion(progress, 0.3, 1))
        model = model.levelled(model.contrasts.max() / values.shape[2])

        def correct(maps: np.ndarray, error: float, progress: Callback) -> None:
            self._add(maps, lambda window, part: map_change(whitened, window, model, part, error**2), progress)

        return model, correct

    def correction(self, model: SpectralModel) -> Correction:
        """Each block's posterior mean, for a model with as many maps as bands."""
        to_maps, in_bands = np.linalg.inv(model.spectra), model.spectra.T @ model.spectra

        def correct(maps: np.ndarray, error: float, progress: Callback) -> None:
            def change(window: Window, part: np.ndarray) -> np.ndarray:
                noise = NOISE_WEIGHT * model.sigma / error
                return self.equations.update(window, model.cube(part), None, in_bands, noise) @ to_maps

            self._add(maps, change, progress)

        return correct

    def impose(self, image: np.ndarray, values: np.ndarray, progress: Callback) -> None:
        """Change the image as little as it takes to give the measurements."""
        white = np.eye(image.shape[2])
        self._add(image, lambda window, part: self.equations.update(window, part, None, white, 0), progress)

    def _add(self, image: np.ndarray, change: Callable[[Window, np.ndarray], np.ndarray], progress: Callback) -> None:
        def work(chunk: Tile) -> np.ndarray:
            return change(chunk.core, image[pixels_of(chunk.core)])

        for chunk, part in map_tiles(work, self.equations.chunks, progress, STAGE):
            image[pixels_of(chunk.core)] += part

"""Correlated noise, by a method that knows only white noise."""

from dataclasses import replace

import numpy as np
from scipy.fft import dctn, idctn

from patchcore.noise.blocks import resampled
from patchcore.progress import Callback, portion
from patchcore.restore.problem import Estimate, Problem, Solve

# Frequencies with less than this share of the noise's level are not raised to it: rounding errors would be.
FLOOR = 0.3


def whitened(solve: Solve, problem: Problem, progress: Callback) -> Estimate:
    """Filter the image until its noise is white, denoise that, and filter it back."""
    assert problem.spectra is not None
    floored = np.maximum(problem.spectra, FLOOR)
    # A pursuit stops at the noise's whole energy, so that must be right: the floor may not lower it.
    floored *= np.sqrt(np.mean((problem.spectra / floored) ** 2, axis=(1, 2), keepdims=True))
    amplitudes = resampled(floored, *problem.values.shape[:2])

    def filtered(image: np.ndarray, gains: np.ndarray) -> np.ndarray:
        return idctn(dctn(image, axes=(0, 1)) * gains, axes=(0, 1))

    white = replace(problem, values=filtered(problem.values, 1 / amplitudes), spectra=None)
    estimate = solve(white, portion(progress, 0, 1, previews=False))
    return replace(estimate, image=filtered(estimate.image, amplitudes))

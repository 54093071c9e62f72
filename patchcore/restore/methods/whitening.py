"""Correlated noise, by a method that knows only white noise."""

from dataclasses import replace

import numpy as np
from scipy.fft import dctn, idctn

from patchcore.noise.blocks import resampled
from patchcore.progress import Callback
from patchcore.restore.problem import Estimate, Problem, Solve


def whitened(solve: Solve, problem: Problem, progress: Callback) -> Estimate:
    """Filter the image until its noise is white, denoise that, and filter it back."""
    assert problem.spectra is not None
    amplitudes = resampled(problem.spectra, *problem.values.shape[:2])

    def filtered(image: np.ndarray, gains: np.ndarray) -> np.ndarray:
        return idctn(dctn(image, axes=(0, 1)) * gains, axes=(0, 1))

    white = replace(problem, values=filtered(problem.values, 1 / amplitudes), spectra=None)
    estimate = solve(white, lambda report: progress(replace(report, preview=None)))
    return replace(estimate, image=filtered(estimate.image, amplitudes))

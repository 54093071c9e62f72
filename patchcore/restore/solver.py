"""Plug-and-play ADMM: a denoiser and the data take turns, while the assumed noise falls.

From a high noise level the estimate takes in coarse structure first. From a low one it would stay near its start.
Venkatakrishnan, Bouman and Wohlberg (2013), Plug-and-Play Priors for Model Based Reconstruction.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from patchcore.progress import Callback, Progress, nth_portion, portion
from patchcore.restore.operators import Correction
from patchcore.restore.preparation.spectral import SpectralModel
from patchcore.restore.problem import Estimate, Problem


class Denoiser(Protocol):
    """Removes white Gaussian noise. The solver calls it once for each step, so it may keep what it has learned."""

    def __call__(self, noisy: np.ndarray, sigma: float, progress: Callback, /) -> np.ndarray:
        """(H, W, C) float32 values of about 0..1 -> a new array like them."""


@dataclass(frozen=True)
class Schedule:
    sigmas: Sequence[float]
    """The noise that the denoiser assumes at each step."""
    relaxation: float = 1.75
    """Over-relaxation about halves the steps that ADMM needs. At 2 it no longer converges."""
    dual_decay: float = 1.0
    """The share of the dual variable that a step keeps. At 0 the steps are alternating projections."""
    averaged: int = 3
    """The last steps make different errors, so the answer is the mean of so many."""


def reconstruct(problem: Problem, denoiser: Denoiser, schedule: Schedule, progress: Callback) -> Estimate:
    """Solve a problem with a mask or projections, from the operator's first estimate."""
    assert problem.operator is not None
    model, correct = problem.operator.prepare(problem.values, problem.sigma, portion(progress, 0, 0.1))
    maps = plug_and_play(model, correct, denoiser, schedule, portion(progress, 0.1, 1))
    if problem.sigma:
        return Estimate(model.cube(maps), problem.sigma)
    correct(maps, schedule.sigmas[-1], portion(progress, 1, 1))
    image = model.cube(maps)
    problem.operator.impose(image, problem.values, portion(progress, 1, 1))
    return Estimate(image, 0.0)


def plug_and_play(
    model: SpectralModel, correct: Correction, denoiser: Denoiser, schedule: Schedule, progress: Callback
) -> np.ndarray:
    """The denoised maps. It starts from the model's maps, and overwrites them."""
    noisy, dual, answer = model.maps, np.zeros_like(model.maps), np.zeros_like(model.maps)
    steps = len(schedule.sigmas)
    for step, sigma in enumerate(schedule.sigmas):
        part = nth_portion(progress, step, steps)
        estimate = denoiser(noisy, sigma, portion(part, 0, 0.9))
        part(Progress(0.9, "Estimating patches", model.cube(estimate)))
        if step >= steps - schedule.averaged:
            answer += estimate / min(schedule.averaged, steps)
        if step == steps - 1:
            break
        # With x = noisy − dual, and r = x + relaxation · (estimate − x):
        noisy -= dual
        dual -= noisy + schedule.relaxation * (estimate - noisy)
        del estimate  # or the next step would hold two
        np.negative(dual, out=noisy)
        correct(noisy, sigma, portion(part, 0.9, 1))  # x ← prox(r − dual)
        dual += noisy  # dual ← dual + x − r
        dual *= schedule.dual_decay
        noisy += dual
    return answer

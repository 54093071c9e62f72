"""Denoising, inpainting and sensing with the one estimator."""

from dataclasses import replace

import numpy as np
from scipy.fft import dct
from scipy.linalg import block_diag

from patchcore.progress import Callback, Progress, portion
from patchcore.restore.evidence import Correction, measured_blocks, observed_values
from patchcore.restore.fill import smooth_fill
from patchcore.restore.groups import schedules
from patchcore.restore.groups.estimator import estimate_image
from patchcore.restore.groups.matching import find_groups
from patchcore.restore.problem import COLOUR_BANDS, Estimate, Problem
from patchcore.restore.sensed import SensingProblem
from patchcore.restore.spectral import SpectralModel, spectral_model

# Colour differences are this much less likely to be wrong than brightness is.
CHROMA_WEIGHT = 2.0
GUIDE_FEEDBACK = 0.2
STEPS_PER_GROUPING = 2
AVERAGED_STEPS = 3
RELAXATION = 1.75


def denoise(problem: Problem, progress: Callback) -> Estimate:
    """Each pass denoises the last estimate with a part of the noise fed back."""
    model = spectral_model(problem)
    noisy = estimate = model.maps
    passes = schedules.denoising(problem.sigma, noisy.shape[2], problem.effort)
    for turn, step in enumerate(passes):
        part = portion(progress, turn / len(passes), (turn + 1) / len(passes))
        grouping, sigma = step.grouping.within(noisy.shape), problem.sigma
        guide = _blend(estimate[..., 0], noisy[..., 0], GUIDE_FEEDBACK)
        found = find_groups(guide, grouping, sigma, turn, None, portion(part, 0, 0.3))
        estimate = estimate_image(
            _blend(estimate, noisy, step.feedback),
            estimate if step.piloted else None,
            found,
            grouping.size,
            step.feedback * sigma,
            step.shrinkage,
            portion(part, 0.3, 1),
        )
        part(Progress(1, "Estimating patches", model.cube(estimate)))
    return Estimate(model.cube(estimate), problem.sigma)


def inpaint(problem: Problem, progress: Callback) -> Estimate:
    observed, start = problem.observed, portion(progress, 0, 0.1)
    assert observed is not None
    if problem.is_cube:
        model = _levelled(spectral_model(problem, start))
    else:
        model = _in_opponent_colours(smooth_fill(problem.values, observed, start), problem.sigma)
    wanted = None if problem.sigma else ~observed.all(axis=2)
    plan = schedules.annealing(observed.shape[2], problem.effort)
    image = _anneal(
        model,
        observed_values(problem.values, observed, model),
        plan,
        wanted,
        not problem.sigma,
        portion(progress, 0.1, 1),
    )
    return Estimate(image, problem.sigma)


def recover(problem: SensingProblem, progress: Callback) -> Estimate:
    model = _in_opponent_colours(problem.start, 0.0)
    plan = schedules.annealing(problem.start.shape[2], problem.effort)
    return Estimate(_anneal(model, measured_blocks(problem, model), plan, None, True, progress), 0.0)


def _anneal(
    model: SpectralModel,
    correct: Correction,
    plan: schedules.Annealing,
    wanted: np.ndarray | None,
    exact: bool,
    progress: Callback,
) -> np.ndarray:
    """Plug-and-play ADMM: the estimator and the evidence take turns, while the assumed noise falls.

    It is written in Douglas and Rachford's form, which holds the fewest images. Overwrites the model's maps.
    """
    target, noisy, answer = model.maps, model.maps.copy(), np.zeros_like(model.maps)
    guide = target[..., 0].copy()
    for step, sigma in enumerate(plan.sigmas(model.sigma)):
        part = portion(progress, step / plan.steps, (step + 1) / plan.steps)
        if step % STEPS_PER_GROUPING == 0:
            grouping, turn = plan.grouping(step).within(target.shape), step // STEPS_PER_GROUPING
            found = find_groups(guide, grouping, sigma, turn, wanted, portion(part, 0, 0.3))
        smooth = estimate_image(noisy, None, found, grouping.size, sigma, plan.shrinkage, portion(part, 0.3, 0.9))
        part(Progress(0.9, "Estimating patches", model.cube(smooth)))
        guide[:] = smooth[..., 0]
        if step >= plan.steps - AVERAGED_STEPS:
            answer += smooth / AVERAGED_STEPS
        smooth -= (target + noisy) / 2
        target += RELAXATION * smooth
        del smooth
        noisy[:] = target
        correct(noisy, plan.trust * sigma, portion(part, 0.9, 1))
        noisy += noisy - target
    if exact:
        correct(answer, plan.trust * sigma, portion(progress, 1, 1))
    return model.cube(answer)


def _in_opponent_colours(image: np.ndarray, sigma: float) -> SpectralModel:
    """Each three bands as their brightness and two colour differences."""
    bands = image.shape[2]
    sizes = [min(COLOUR_BANDS, bands - first) for first in range(0, bands, COLOUR_BANDS)]
    spectra = block_diag(*(dct(np.eye(size), axis=0, norm="ortho") for size in sizes)).astype(np.float32)
    spectra[np.arange(bands) % COLOUR_BANDS > 0] /= CHROMA_WEIGHT
    return SpectralModel(
        np.zeros(bands, np.float32), spectra, image @ np.linalg.inv(spectra), np.full(bands, sigma, np.float32)
    )


LEVELLING = 0.5


def _levelled(model: SpectralModel) -> SpectralModel:
    """The same model, with weak maps scaled up towards the strongest: their errors are smaller too."""
    strengths = model.maps.std(axis=(0, 1)) + 1e-6
    scales = (strengths / strengths.max()) ** LEVELLING * len(model.mean) ** 0.5
    return replace(model, spectra=model.spectra * scales[:, None], maps=model.maps / scales)


def _blend(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    blend = end - start
    blend *= share
    blend += start
    return blend

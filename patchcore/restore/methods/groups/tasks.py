"""Denoising, inpainting and sensing with the one estimator."""

from dataclasses import replace

import numpy as np
from scipy.fft import dct
from scipy.linalg import block_diag

from patchcore.image import COLOUR_BANDS
from patchcore.progress import Callback, Progress, portion
from patchcore.restore.methods.groups import schedules
from patchcore.restore.methods.groups.estimator import STAGE, estimate_image
from patchcore.restore.methods.groups.matching import find_groups
from patchcore.restore.operators import Correction, measured_blocks, observed_values
from patchcore.restore.preparation.fill import smooth_fill
from patchcore.restore.preparation.linear_estimate import SensingProblem
from patchcore.restore.preparation.spectral import SpectralModel, spectral_model
from patchcore.restore.problem import Estimate, Problem

# Patches are matched with a little noise put back, which keeps faint detail in the comparison.
GUIDE_FEEDBACK = 0.2
# An estimate's colour differences err this many times less than its brightness.
CHROMA_WEIGHT = 2.0
# Over-relaxation about halves the steps that ADMM needs. At 2 it no longer settles.
RELAXATION = 1.75
# The last steps use different groups, so their mean is better than any of them.
AVERAGED_STEPS = 3
# With this share observed, noise is the main fault, and the passes of denoising remove it better than ADMM.
NEARLY_COMPLETE = 0.9


def denoise(problem: Problem, progress: Callback) -> Estimate:
    """Denoise the principal components of the bands, with groups found in the first."""
    model = spectral_model(problem)
    chains = schedules.denoising(problem)
    total = sum(
        _run_passes(model, passes, portion(progress, index / len(chains), (index + 1) / len(chains)))
        for index, passes in enumerate(chains)
    )
    return Estimate(model.cube(np.divide(total, len(chains))), problem.sigma)


def inpaint(problem: Problem, progress: Callback) -> Estimate:
    observed = problem.observed
    assert observed is not None
    if not problem.sigma or observed.mean() < NEARLY_COMPLETE:
        return Estimate(_fill(problem, observed, progress), problem.sigma)
    filled = _fill(replace(problem, effort="fast"), observed, portion(progress, 0, 0.6))
    np.copyto(filled, problem.values, where=observed)
    return denoise(replace(problem, values=filled, observed=None), portion(progress, 0.6, 1))


def recover(problem: SensingProblem, progress: Callback) -> Estimate:
    model = _in_opponent_colours(problem.start, 0.0)
    correct, plan = measured_blocks(problem, model), schedules.sensing(problem.start.shape[2], problem.effort)
    maps = _anneal(model, correct, plan, None, progress)
    correct(maps, plan.levels[1], portion(progress, 1, 1))
    return Estimate(model.cube(maps), 0.0)


def _fill(problem: Problem, observed: np.ndarray, progress: Callback) -> np.ndarray:
    start = portion(progress, 0, 0.1)
    if problem.is_cube:
        model = _levelled(spectral_model(problem, start))
    else:
        model = _in_opponent_colours(smooth_fill(problem.values, observed, start), problem.sigma)
    correct, plan = observed_values(problem.values, observed, model), schedules.inpainting(problem, observed)
    wanted = None if problem.sigma else np.logical_not(observed.all(axis=2))
    maps = _anneal(model, correct, plan, wanted, portion(progress, 0.1, 1))
    if not problem.sigma:
        correct(maps, plan.levels[1], portion(progress, 1, 1))
    return model.cube(maps)


def _run_passes(model: SpectralModel, passes: list[schedules.Pass], progress: Callback) -> np.ndarray:
    noisy = estimate = model.maps
    for turn, step in enumerate(passes):
        part = portion(progress, turn / len(passes), (turn + 1) / len(passes))
        grouping = step.grouping.within(noisy.shape)
        guide = _blend(estimate[..., 0], noisy[..., 0], GUIDE_FEEDBACK)
        found = find_groups(guide, grouping, model.sigma, turn, None, portion(part, 0, 0.3))
        estimate = estimate_image(
            _blend(estimate, noisy, step.feedback),
            estimate if step.piloted else None,
            found,
            grouping.size,
            step.feedback * model.sigma,
            step.shrinkage,
            portion(part, 0.3, 1),
        )
        part(Progress(1, STAGE, model.cube(estimate)))
    return estimate


def _anneal(
    model: SpectralModel,
    correct: Correction,
    plan: schedules.Annealing,
    wanted: np.ndarray | None,
    progress: Callback,
) -> np.ndarray:
    """Plug-and-play ADMM: the estimator and the evidence take turns, while the assumed noise falls.

    It is written in Douglas and Rachford's form, which holds the fewest images. Overwrites the model's maps.
    """
    target, noisy, answer = model.maps, model.maps.copy(), np.zeros_like(model.maps)
    guide = target[..., 0].copy()
    for step, sigma in enumerate(plan.sigmas()):
        part = portion(progress, step / plan.steps, (step + 1) / plan.steps)
        turn, age = divmod(step, plan.steps_per_grouping)
        if age == 0:
            grouping = plan.grouping(step).within(target.shape)
            found = find_groups(guide, grouping, sigma, turn, wanted, portion(part, 0, 0.3))
        estimate = estimate_image(noisy, None, found, grouping.size, sigma, plan.shrinkage, portion(part, 0.3, 0.9))
        part(Progress(0.9, STAGE, model.cube(estimate)))
        guide[:] = estimate[..., 0]
        if step >= plan.steps - AVERAGED_STEPS:
            answer += estimate / AVERAGED_STEPS
        target += RELAXATION * (estimate - (target + noisy) / 2)
        del estimate  # or the next step would hold two
        noisy[:] = target
        correct(noisy, sigma, portion(part, 0.9, 1))
        noisy += noisy - target
    return answer


def _in_opponent_colours(image: np.ndarray, sigma: float) -> SpectralModel:
    """Each three bands as their brightness and two colour differences, scaled so that all err alike."""
    bands = image.shape[2]
    sizes = [min(COLOUR_BANDS, bands - first) for first in range(0, bands, COLOUR_BANDS)]
    spectra = block_diag(*(dct(np.eye(size), axis=0, norm="ortho") for size in sizes)).astype(np.float32)
    spectra[np.arange(bands) % COLOUR_BANDS > 0] /= CHROMA_WEIGHT
    maps = image @ np.linalg.inv(spectra)
    return SpectralModel(np.zeros(bands, np.float32), spectra, maps, np.full(bands, sigma, np.float32))


def _levelled(model: SpectralModel) -> SpectralModel:
    """The same model with maps that all err alike: an error grows about as the root of its map's contrast."""
    contrasts = model.maps.std(axis=(0, 1)) + np.finfo(np.float32).eps
    scales = np.sqrt(len(model.mean) * contrasts / contrasts.max())
    return replace(model, spectra=model.spectra * scales[:, None], maps=model.maps / scales)


def _blend(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    return start + share * (end - start)

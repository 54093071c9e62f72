"""Denoising: a few passes of the estimator."""

from functools import partial

import numpy as np

from patchcore.progress import Callback, Progress, portion
from patchcore.restore.methods.groups import schedules, stack_schedules
from patchcore.restore.methods.groups.estimator import STAGE, estimate_image
from patchcore.restore.methods.groups.matching import find_groups
from patchcore.restore.preparation.spectral import SpectralModel, principal_components
from patchcore.restore.problem import Estimate, Problem

# Patches are matched with a little noise put back, which keeps faint detail in the comparison.
GUIDE_FEEDBACK = 0.2


def denoise(problem: Problem, progress: Callback) -> Estimate:
    """Denoise the principal components of the bands, with groups found in the first."""
    if problem.spectra is None:
        model = principal_components(problem.values, problem.sigma)
    else:
        model = SpectralModel.in_basis(problem.values, np.eye(len(problem.spectra)), problem.sigma)
    chains = (stack_schedules if problem.is_stack else schedules).denoising(problem)
    shares = (portion(progress, index / len(chains), (index + 1) / len(chains)) for index in range(len(chains)))
    total = sum(map(partial(run_passes, model, problem.spectra), chains, shares))
    return Estimate(model.cube(np.divide(total, len(chains))), problem.sigma)


def run_passes(
    model: SpectralModel, spectra: np.ndarray | None, passes: list[schedules.Pass], progress: Callback
) -> np.ndarray:
    noisy = estimate = model.maps
    for turn, step in enumerate(passes):
        part = portion(progress, turn / len(passes), (turn + 1) / len(passes))
        grouping = step.grouping.within(noisy.shape)
        guide = _blend(estimate[..., 0], noisy[..., 0], GUIDE_FEEDBACK)
        found = find_groups(guide, grouping, model.sigma, turn, None, portion(part, 0, 0.3))
        values, pilot = _blend(estimate, noisy, step.feedback), estimate if step.piloted else None
        sigma, estimating = step.feedback * model.sigma, portion(part, 0.3, 1)
        estimate = estimate_image(values, pilot, found, grouping.size, sigma, step.shrinkage, estimating, spectra)
        part(Progress(1, STAGE, model.cube(estimate)))
    return estimate


def _blend(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    return start + share * (end - start)

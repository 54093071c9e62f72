"""Denoising, inpainting and sensing with the one estimator."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from patchcore.progress import Callback, Progress, portion
from patchcore.restore import solver
from patchcore.restore.methods.groups import schedules
from patchcore.restore.methods.groups.estimator import STAGE, estimate_image
from patchcore.restore.methods.groups.matching import find_groups
from patchcore.restore.preparation.spectral import SpectralModel, principal_components
from patchcore.restore.problem import Estimate, Problem

# Patches are matched with a little noise put back, which keeps faint detail in the comparison.
GUIDE_FEEDBACK = 0.2
# With this share observed, noise is the main fault, and the passes of denoising remove it better than ADMM.
NEARLY_COMPLETE = 0.9


def denoise(problem: Problem, progress: Callback) -> Estimate:
    """Denoise the principal components of the bands, with groups found in the first."""
    model = principal_components(problem.values, problem.sigma)
    chains = schedules.denoising(problem)
    shares = (portion(progress, index / len(chains), (index + 1) / len(chains)) for index in range(len(chains)))
    total = sum(map(partial(run_passes, model), chains, shares))
    return Estimate(model.cube(np.divide(total, len(chains))), problem.sigma)


def reconstruct(problem: Problem, progress: Callback) -> Estimate:
    observed = problem.observed
    if not problem.sigma or observed is None or observed.mean() < NEARLY_COMPLETE:
        return anneal(problem, schedules.annealing(problem), progress)
    quick = replace(problem, effort="fast")
    filled = anneal(quick, schedules.annealing(quick), portion(progress, 0, 0.6)).image
    np.copyto(filled, problem.values, where=observed)
    return denoise(replace(problem, values=filled, operator=None), portion(progress, 0.6, 1))


def anneal(problem: Problem, plan: schedules.Annealing, progress: Callback) -> Estimate:
    wanted = None if problem.sigma or problem.observed is None else np.logical_not(problem.observed.all(axis=2))
    return solver.reconstruct(problem, _AnnealedDenoiser(plan, wanted), solver.Schedule(plan.sigmas()), progress)


@dataclass(eq=False)
class _AnnealedDenoiser:
    """One pass of the estimator, with groups found in its previous estimate."""

    plan: schedules.Annealing
    wanted: np.ndarray | None
    step: int = 0
    guide: np.ndarray | None = None

    def __call__(self, noisy: np.ndarray, sigma: float, progress: Callback) -> np.ndarray:
        turn, age = divmod(self.step, self.plan.steps_per_grouping)
        grouping = self.plan.grouping(self.step - age).within(noisy.shape)
        if age == 0:
            guide = noisy[..., 0] if self.guide is None else self.guide
            self.found = find_groups(guide, grouping, sigma, turn, self.wanted, portion(progress, 0, 0.3))
        shrinkage, estimating = self.plan.shrinkage, portion(progress, 0.3, 1)
        estimate = estimate_image(noisy, None, self.found, grouping.size, sigma, shrinkage, estimating)
        self.step, self.guide = self.step + 1, estimate[..., 0].copy()
        return estimate


def run_passes(model: SpectralModel, passes: list[schedules.Pass], progress: Callback) -> np.ndarray:
    noisy = estimate = model.maps
    for turn, step in enumerate(passes):
        part = portion(progress, turn / len(passes), (turn + 1) / len(passes))
        grouping = step.grouping.within(noisy.shape)
        guide = _blend(estimate[..., 0], noisy[..., 0], GUIDE_FEEDBACK)
        found = find_groups(guide, grouping, model.sigma, turn, None, portion(part, 0, 0.3))
        values, pilot = _blend(estimate, noisy, step.feedback), estimate if step.piloted else None
        sigma, estimating = step.feedback * model.sigma, portion(part, 0.3, 1)
        estimate = estimate_image(values, pilot, found, grouping.size, sigma, step.shrinkage, estimating)
        part(Progress(1, STAGE, model.cube(estimate)))
    return estimate


def _blend(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    return start + share * (end - start)

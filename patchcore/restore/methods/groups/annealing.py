"""Inpainting and sensing: the estimator as the solver's denoiser."""

from dataclasses import dataclass, replace

import numpy as np

from patchcore.progress import Callback, portion
from patchcore.restore import solver
from patchcore.restore.methods.groups import schedules
from patchcore.restore.methods.groups.denoising import denoise
from patchcore.restore.methods.groups.estimator import estimate_image
from patchcore.restore.methods.groups.matching import find_groups
from patchcore.restore.methods.groups.stack_schedules import across_planes
from patchcore.restore.problem import Estimate, Problem

# With this share observed, noise is the main fault, and the passes of denoising remove it better than ADMM.
NEARLY_COMPLETE = 0.9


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
    return solver.reconstruct(
        problem, _AnnealedDenoiser(plan, wanted, problem.planes), solver.Schedule(plan.sigmas()), progress
    )


@dataclass(eq=False)
class _AnnealedDenoiser:
    """One pass of the estimator, with groups found in its previous estimate."""

    plan: schedules.Annealing
    wanted: np.ndarray | None
    planes: tuple[int, int]
    step: int = 0
    guide: np.ndarray | None = None

    def __call__(self, noisy: np.ndarray, sigma: float, progress: Callback) -> np.ndarray:
        turn, age = divmod(self.step, self.plan.steps_per_grouping)
        grouping = across_planes(self.plan.grouping(self.step - age), self.planes).within(noisy.shape)
        if age == 0:
            guide = noisy[..., 0] if self.guide is None else self.guide
            self.found = find_groups(guide, grouping, sigma, turn, self.wanted, portion(progress, 0, 0.3))
        shrinkage, estimating = self.plan.shrinkage, portion(progress, 0.3, 1)
        estimate = estimate_image(noisy, None, self.found, grouping.size, sigma, shrinkage, estimating)
        self.step, self.guide = self.step + 1, estimate[..., 0].copy()
        return estimate

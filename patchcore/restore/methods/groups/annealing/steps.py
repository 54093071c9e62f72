"""The groups' estimator, with Fourier shrinkage beside it, as the solver's denoiser."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import uniform_filter

from patchcore.progress import Callback, portion
from patchcore.restore import solver
from patchcore.restore.methods.groups.annealing.fourier import removed_by_shrinkage
from patchcore.restore.methods.groups.annealing.plans import Annealing, annealing
from patchcore.restore.methods.groups.annealing.repairs import hole_by_hole
from patchcore.restore.methods.groups.denoising import denoise
from patchcore.restore.methods.groups.estimator import estimate_image
from patchcore.restore.methods.groups.matching import find_groups
from patchcore.restore.methods.groups.stack_schedules import across_planes
from patchcore.restore.problem import Estimate, Problem

# With this share observed, noise is the main fault, and the passes of denoising remove it better than ADMM.
NEARLY_COMPLETE = 0.9
# Beside the groups, shrinkage prefers coarse waves, as photographs do. Alone, it must find fine stripes too.
TILT = 0.5


def reconstruct(problem: Problem, progress: Callback) -> Estimate:
    observed = problem.observed
    if observed is not None and not problem.sigma and not problem.is_stack:
        return hole_by_hole(anneal, problem, progress)
    if not problem.sigma or observed is None or observed.mean() < NEARLY_COMPLETE:
        return anneal(problem, progress)
    filled = anneal(replace(problem, effort="fast"), portion(progress, 0, 0.6)).image
    np.copyto(filled, problem.values, where=observed)
    return denoise(replace(problem, values=filled, operator=None), portion(progress, 0.6, 1))


def anneal(problem: Problem, progress: Callback) -> Estimate:
    wanted = None if problem.sigma or problem.observed is None else np.logical_not(problem.observed.all(axis=2))
    plan = annealing(problem)
    denoiser = _AnnealedDenoiser(plan, wanted, problem.planes)
    return solver.reconstruct(problem, denoiser, solver.Schedule(plan.sigmas()), progress)


@dataclass(eq=False)
class _AnnealedDenoiser:
    """One step of a plan. Groups are found in the previous step's estimate."""

    plan: Annealing
    wanted: np.ndarray | None
    planes: tuple[int, int]
    step: int = 0
    guide: np.ndarray | None = None

    def __call__(self, noisy: np.ndarray, sigma: float, progress: Callback) -> np.ndarray:
        opening = self.plan.opening
        if self.step < opening.steps:
            side = opening.side(self.step)
            estimate = noisy - removed_by_shrinkage(noisy, sigma, side, 0, self.step, self.wanted, progress)
        else:
            estimate = self._by_groups(noisy, sigma, self.step - opening.steps, portion(progress, 0, 0.9))
            if self.plan.fourier_share:
                self._blend_in_fourier(estimate, noisy, sigma, portion(progress, 0.9, 1))
        self.step, self.guide = self.step + 1, estimate[..., 0].copy()
        return estimate

    def _by_groups(self, noisy: np.ndarray, sigma: float, step: int, progress: Callback) -> np.ndarray:
        turn, age = divmod(step, self.plan.steps_per_grouping)
        grouping = across_planes(self.plan.grouping(step - age), self.planes).within(noisy.shape)
        if age == 0:
            guide, wanted = noisy[..., 0] if self.guide is None else self.guide, self.wanted
            if self.plan.least_contrast:
                variance = uniform_filter(np.square(guide - uniform_filter(guide, grouping.size)), grouping.size)
                wanted = (variance > (self.plan.least_contrast * sigma) ** 2) & (True if wanted is None else wanted)
            self.found = find_groups(guide, grouping, sigma, turn, wanted, portion(progress, 0, 0.3))
        shrinkage, estimating = self.plan.shrinkage, portion(progress, 0.3, 1)
        return estimate_image(noisy, None, self.found, grouping.size, sigma, shrinkage, estimating)

    def _blend_in_fourier(self, estimate: np.ndarray, noisy: np.ndarray, sigma: float, progress: Callback) -> None:
        removed = removed_by_shrinkage(noisy, sigma, self.plan.fourier_side, TILT, self.step, self.wanted, progress)
        # What no group covers comes back as it was, and is left to shrinkage alone.
        share = np.where(estimate == noisy, np.float32(1), np.float32(self.plan.fourier_share))
        removed += estimate
        removed -= noisy
        removed *= share
        estimate -= removed

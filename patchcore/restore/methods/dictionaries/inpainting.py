"""Inpainting of gray and colour images.

A patch is coded from its observed values, and weakly from the last estimate of its missing ones. That anchor
is how overlapping patches hear of each other, and how a hole larger than a patch closes from its rim.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import minimum_filter

from patchcore.image import PATCH
from patchcore.progress import Callback, portion
from patchcore.restore.methods.dictionaries.cubes import inpaint_cube
from patchcore.restore.methods.dictionaries.rounds import Plan, run_rounds
from patchcore.restore.methods.dictionaries.scene import ANCHOR, Scene
from patchcore.restore.methods.dictionaries.training import N_ATOMS, Display, new_learner
from patchcore.restore.preparation.fill import smooth_fill
from patchcore.restore.problem import Estimate, Problem
from patchcore.restore.result import Effort, Method
from patchcore.sparse.dct import overcomplete_dct
from patchcore.sparse.learners import Noise

# Many thin rounds do more than a few thorough ones.
PLANS: dict[Effort, Plan] = {
    "fast": Plan(8, 3000, (4, 1), (3, 2)),
    "normal": Plan(24, 4000, (4, 1), (2, 3)),
    "best": Plan(48, 16_000, (2, 1), (1, 4)),
}
# Noise makes codes short, and calls for more patches to average over.
NOISY_PLANS: dict[Effort, Plan] = {
    "fast": Plan(8, 6000, (3, 1), (2, 2)),
    "normal": Plan(20, 12_000, (2, 1), (1, 3)),
    "best": Plan(40, 24_000, (1, 1), (1, 8)),
}
# From the contrast of strong edges down to a photograph's own grain.
FIRST, LAST = Noise(0.09, 2.0), Noise(0.015, 2.0)
# Real noise is sampled nearly at its own level, as in denoising.
NOISY_TEMPERING = 1.2
# Larger colour patches are no better, and cost more.
COLOUR_PATCH = 6


@dataclass(frozen=True, eq=False)
class MaskedImage:
    """Gray or colour values, some of them missing, and their smooth fill."""

    observed: np.ndarray
    filled: Scene

    @classmethod
    def of(cls, problem: Problem, size: int, progress: Callback) -> "MaskedImage":
        observed = problem.observed
        assert observed is not None
        precision = np.where(observed, np.float32(1), np.float32(ANCHOR))
        # Without noise, a patch that lacks nothing has nothing to give.
        wanted = None if problem.sigma else ~minimum_filter(observed.all(axis=2), size, origin=-(size // 2))
        filled, count = smooth_fill(problem.values, observed, progress), precision.sum(axis=2, keepdims=True)
        return cls(observed, Scene(filled, size, precision[..., None, None], count, wanted))

    @property
    def start(self) -> np.ndarray:
        return self.filled.image

    @property
    def display(self) -> Display:
        return Display(self.filled.patch_shape)

    def scene(self, estimate: np.ndarray, progress: Callback) -> Scene:
        return replace(self.filled, image=np.where(self.observed, self.start, estimate))


def inpaint(problem: Problem, method: Method, progress: Callback) -> Estimate:
    """Restore an incomplete image. If it is free of noise, the caller puts the observed values back."""
    if problem.is_cube:
        return inpaint_cube(problem, method, progress)
    rng, bands = np.random.default_rng(problem.seed), problem.values.shape[2]
    # In a strip, patches must be able to shift across it, or their errors do not average out.
    size = min(PATCH if bands == 1 else COLOUR_PATCH, min(problem.values.shape[:2]) - 2)
    source = MaskedImage.of(problem, size, portion(progress, 0, 0.05))
    learner, display = new_learner(method, overcomplete_dct(size, N_ATOMS, bands), sweeps=1), source.display
    plan, noises = _schedule(problem)
    rounds = portion(progress, 0.05, 0.95)
    image, variance = run_rounds(source.start, source.scene, learner, plan, noises, display, rng, rounds)
    if problem.sigma <= LAST.sigma:
        # What the atoms miss at the observed values, beyond the noise, they miss beside them too.
        misfit = (problem.values - image) * source.observed
        energy = np.square(misfit).sum(dtype=np.float64) / np.count_nonzero(source.observed)
        misfit *= 1 - problem.sigma**2 / max(energy, problem.sigma**2, np.finfo(float).tiny)
        image += smooth_fill(misfit, source.observed, portion(progress, 0.95, 1))
    return Estimate(image, problem.sigma, display.spread(variance), display.dictionary(learner))


def _schedule(problem: Problem) -> tuple[Plan, tuple[Noise, Noise]]:
    if problem.sigma <= LAST.sigma:
        return PLANS[problem.effort], (FIRST, LAST)
    first = replace(FIRST, sigma=max(FIRST.sigma, 1.5 * problem.sigma))
    return NOISY_PLANS[problem.effort], (first, Noise(problem.sigma, NOISY_TEMPERING))

"""Inpainting of gray and colour images.

Missing pixels take the previous estimate, at a low weight. That couples overlapping patches, and closes a hole
larger than a patch from its rim.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import minimum_filter

from patchcore.image import PATCH
from patchcore.progress import Callback, portion
from patchcore.restore.methods.dictionaries.rounds import LearningDenoiser, Plan
from patchcore.restore.methods.dictionaries.scene import ANCHOR, Scene
from patchcore.restore.methods.dictionaries.training import Display, new_learner
from patchcore.restore.preparation.fill import smooth_fill
from patchcore.restore.preparation.spectral import SpectralModel
from patchcore.restore.problem import Estimate, Problem
from patchcore.restore.result import Effort
from patchcore.restore.solver import plug_and_play
from patchcore.sparse.dct import N_ATOMS, overcomplete_dct
from patchcore.sparse.learners import Noise

# Many thin rounds do more than a few thorough ones.
PLANS: dict[Effort, Plan] = {
    "fast": Plan(rounds=8, partition=3000, grid=(4, 1), last_grid=(3, 2)),
    "normal": Plan(rounds=24, partition=4000, grid=(4, 1), last_grid=(2, 3)),
    "best": Plan(rounds=48, partition=16_000, grid=(2, 1), last_grid=(1, 4)),
}
# Noise makes codes short, and calls for more patches to average over.
NOISY_PLANS: dict[Effort, Plan] = {
    "fast": Plan(rounds=8, partition=6000, grid=(3, 1), last_grid=(2, 2)),
    "normal": Plan(rounds=20, partition=12_000, grid=(2, 1), last_grid=(1, 3)),
    "best": Plan(rounds=40, partition=24_000, grid=(1, 1), last_grid=(1, 8)),
}
# From the contrast of strong edges down to a photograph's own grain.
FIRST, LAST = Noise(0.09, 2.0), Noise(0.015, 2.0)
# Real noise is sampled nearly at its own level, as in denoising.
NOISY_TEMPERING = 1.2
# Larger colour patches are no better, and cost more.
COLOUR_PATCH = 6


def masked_scene(problem: Problem, size: int, progress: Callback) -> Scene:
    """The smooth fill, in which the observed values count most."""
    observed = problem.observed
    assert observed is not None
    precision = np.where(observed, np.float32(1), np.float32(ANCHOR))
    # Without noise, a complete patch cannot change the result.
    wanted = None if problem.sigma else ~minimum_filter(observed.all(axis=2), size, origin=-(size // 2))
    filled, count = smooth_fill(problem.values, observed, progress), precision.sum(axis=2, keepdims=True)
    return Scene(filled, size, precision[..., None, None], count, wanted)


def inpaint(method: str, problem: Problem, progress: Callback) -> Estimate:
    """Restore an incomplete image. If it is free of noise, the caller puts the observed values back."""
    observed = problem.observed
    assert observed is not None

    def correct(image: np.ndarray, sigma: float, progress: Callback) -> None:
        np.copyto(image, problem.values, where=observed)

    rng, bands = np.random.default_rng(problem.seed), problem.values.shape[2]
    # In a strip, patches must be able to shift across it, or their errors do not average out.
    size = problem.atom_size or min(PATCH if bands == 1 else COLOUR_PATCH, min(problem.values.shape[:2]) - 2)
    scene = masked_scene(problem, size, portion(progress, 0, 0.05))
    display, given = Display(scene.patch_shape), problem.atoms
    atoms = overcomplete_dct(size, N_ATOMS, bands) if given is None else display.in_scene(given)
    learner = new_learner(method, atoms, sweeps=1, fixed_atoms=given is not None)
    denoiser = LearningDenoiser(scene, learner, *_schedule(problem), display, rng)
    model = SpectralModel.in_basis(scene.image, np.eye(bands), problem.sigma)
    image = plug_and_play(model, correct, denoiser, denoiser.schedule(), portion(progress, 0.05, 0.95))
    if problem.sigma <= LAST.sigma:
        # What the atoms miss at the observed values, beyond the noise, they miss beside them too.
        misfit = (problem.values - image) * observed
        energy = np.square(misfit).sum(dtype=np.float64) / np.count_nonzero(observed)
        misfit *= 1 - problem.sigma**2 / max(energy, problem.sigma**2, np.finfo(float).tiny)
        image += smooth_fill(misfit, observed, portion(progress, 0.95, 1))
    return denoiser.estimate(image, problem.sigma)


def _schedule(problem: Problem) -> tuple[Plan, tuple[Noise, Noise]]:
    if problem.sigma <= LAST.sigma:
        return PLANS[problem.effort], (FIRST, LAST)
    first = replace(FIRST, sigma=max(FIRST.sigma, 1.5 * problem.sigma))
    return NOISY_PLANS[problem.effort], (first, Noise(problem.sigma, NOISY_TEMPERING))

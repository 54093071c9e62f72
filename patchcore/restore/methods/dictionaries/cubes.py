"""Inpainting of cubes, in the maps of a few spectra.

A pixel's observed bands are projections of its spectral components, so a patch of the maps is a projected
signal, with a small block of ΦᵀΦ for each pixel. Only the observed values ever enter.
"""

from dataclasses import dataclass, replace

import numpy as np

from patchcore.progress import Callback, portion
from patchcore.restore.methods.dictionaries.rounds import LearningDenoiser, Plan
from patchcore.restore.methods.dictionaries.scene import ANCHOR, Scene
from patchcore.restore.methods.dictionaries.training import JOINT_COMPONENTS, Display, new_learner, train
from patchcore.restore.operators import Correction, Mask
from patchcore.restore.preparation.spectral import SpectralModel, fit_masked_cube, pixel_grams
from patchcore.restore.problem import Estimate, Problem
from patchcore.restore.result import Effort
from patchcore.restore.solver import plug_and_play
from patchcore.sparse.learners import Noise

PLANS: dict[Effort, Plan] = {
    "fast": Plan(rounds=2, partition=3000, grid=(2, 1), last_grid=(2, 2)),
    "normal": Plan(rounds=3, partition=6000, grid=(1, 1), last_grid=(1, 3)),
    "best": Plan(rounds=10, partition=8000, grid=(1, 2), last_grid=(1, 4)),
}
# Patches of 4×4 are no better, and cost twice as much.
SIZE = 3
N_ATOMS = 128
# How wrong an estimate of the levelled maps is taken to be, in units of the noise. It sets the anchor.
ERROR = 10.0
# The warm start learns from the maps down to this multiple of the noise.
WARM_NOISE = 4.0


@dataclass(frozen=True, eq=False)
class MaskedCube:
    """A cube's observed values and its spectral model. Only the strongest maps are coded."""

    model: SpectralModel
    correction: Correction
    smooth: Scene
    """The model's own maps."""

    @classmethod
    def of(cls, problem: Problem, size: int, progress: Callback) -> "MaskedCube":
        observed = problem.observed
        assert observed is not None
        model = fit_masked_cube(problem.values, observed, problem.sigma, progress)
        model = model.levelled(model.contrasts[:3].mean())
        height, width, bands = observed.shape
        joint = model.spectra[:JOINT_COMPONENTS] * (model.sigma / model.noise)
        grams = pixel_grams(observed.reshape(-1, bands), joint).reshape(height, width, 1, len(joint), -1)
        grams += np.eye(len(joint), dtype=np.float32) / ERROR**2
        count = np.minimum(observed.sum(axis=2, keepdims=True, dtype=np.float32), len(joint)) + ANCHOR
        smooth = Scene(model.maps[..., :JOINT_COMPONENTS].copy(), size, grams, count)
        return cls(model, Mask(observed).correction(problem.values, model), smooth)

    def correct(self, maps: np.ndarray, sigma: float, progress: Callback) -> None:
        self.correction(maps, ERROR * self.model.sigma, progress)

    def first_scene(self, progress: Callback) -> Scene:
        """Moves the model's maps towards the observed values, and returns the strongest."""
        self.correct(self.model.maps, 0, progress)
        return replace(self.smooth, image=self.model.maps[..., :JOINT_COMPONENTS].copy())


def inpaint_cube(method: str, problem: Problem, progress: Callback) -> Estimate:
    rng = np.random.default_rng(problem.seed)
    cube = MaskedCube.of(problem, problem.atom_size or SIZE, portion(progress, 0, 0.2))
    start, display, sigma = cube.smooth.image, Display(cube.smooth.patch_shape, cube.model), cube.model.sigma
    if problem.atoms is None:
        warm, warming = "dct" if method == "dct" else "mod", portion(progress, 0.2, 0.25)
        atoms = train(Scene(start, SIZE), warm, Noise(WARM_NOISE * sigma), N_ATOMS, "fast", display, rng, warming).atoms
    else:
        atoms = display.in_scene(problem.atoms)
    learner, noise = new_learner(method, atoms, sweeps=1, fixed_atoms=problem.atoms is not None), Noise(sigma)
    faint = (cube.model.maps[..., JOINT_COMPONENTS:].copy(),)
    scene = cube.first_scene(portion(progress, 0.25, 0.25))
    denoiser = LearningDenoiser(scene, learner, PLANS[problem.effort], (noise, noise), display, rng, faint)
    maps = plug_and_play(cube.model, cube.correct, denoiser, denoiser.schedule(), portion(progress, 0.25, 0.95))
    cube.correct(maps, 0, portion(progress, 0.95, 1))
    return denoiser.estimate(cube.model.cube(maps), problem.sigma)

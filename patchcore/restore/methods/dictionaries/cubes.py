"""Inpainting of cubes, in the maps of a few spectra.

A pixel's observed bands are projections of its spectral components, so a patch of the maps is a projected
signal, with a small block of ΦᵀΦ for each pixel. Only the observed values ever enter.
"""

from dataclasses import dataclass, replace

import numpy as np

from patchcore.progress import Callback, portion
from patchcore.restore.methods.dictionaries.rounds import Plan, run_rounds
from patchcore.restore.methods.dictionaries.scene import ANCHOR, Scene
from patchcore.restore.methods.dictionaries.training import JOINT_COMPONENTS, Display, new_learner, train
from patchcore.restore.operators import Correction, observed_values
from patchcore.restore.preparation.spectral import SpectralModel, pixel_grams, spectral_model
from patchcore.restore.problem import Estimate, Problem
from patchcore.restore.result import Effort, Method
from patchcore.sparse.learners import Noise

PLANS: dict[Effort, Plan] = {
    "fast": Plan(2, 3000, (2, 1), (2, 2)),
    "normal": Plan(3, 6000, (1, 1), (1, 3)),
    "best": Plan(10, 8000, (1, 2), (1, 4)),
}
# Patches of 4×4 are no better, and cost twice as much.
SIZE = 3
N_ATOMS = 128
# A weak map's errors are smaller too, by about this power of its strength.
LEVELLING = 0.5
# How wrong an estimate of the levelled maps is taken to be, in units of the noise. It sets the anchor.
ERROR = 10.0
# The warm start learns from the maps down to this multiple of the noise.
WARM_NOISE = 4.0


@dataclass(frozen=True, eq=False)
class MaskedCube:
    """A cube's observed values and its spectral model. Only the strongest maps are coded."""

    model: SpectralModel
    correct: Correction
    smooth: Scene
    """The model's own maps."""

    @classmethod
    def of(cls, problem: Problem, size: int, progress: Callback) -> "MaskedCube":
        observed = problem.observed
        assert observed is not None
        model = _levelled(spectral_model(problem, progress))
        height, width, bands = observed.shape
        joint = model.spectra[:JOINT_COMPONENTS] * (model.sigma / model.noise)
        grams = pixel_grams(observed.reshape(-1, bands), joint).reshape(height, width, 1, len(joint), -1)
        grams += np.eye(len(joint), dtype=np.float32) / ERROR**2
        count = np.minimum(observed.sum(axis=2, keepdims=True, dtype=np.float32), len(joint)) + ANCHOR
        smooth = Scene(model.maps[..., :JOINT_COMPONENTS].copy(), size, grams, count)
        return cls(model, observed_values(problem.values, observed, model), smooth)

    @property
    def start(self) -> np.ndarray:
        return self.smooth.image

    @property
    def display(self) -> Display:
        return Display(self.smooth.patch_shape, self.model)

    def maps(self, estimate: np.ndarray, progress: Callback) -> np.ndarray:
        """All maps, from an estimate of the strongest, moved towards the observed values."""
        maps = np.dstack([estimate, self.model.maps[..., JOINT_COMPONENTS:]])
        self.correct(maps, ERROR * self.model.sigma, progress)
        return maps

    def scene(self, estimate: np.ndarray, progress: Callback) -> Scene:
        image = np.ascontiguousarray(self.maps(estimate, progress)[..., :JOINT_COMPONENTS])
        return replace(self.smooth, image=image)


def inpaint_cube(problem: Problem, method: Method, progress: Callback) -> Estimate:
    rng = np.random.default_rng(problem.seed)
    cube = MaskedCube.of(problem, SIZE, portion(progress, 0, 0.2))
    start, display, sigma = cube.start, cube.display, cube.model.sigma
    warm: Method = "dct" if method == "dct" else "mod"
    warming = portion(progress, 0.2, 0.25)
    atoms = train(Scene(start, SIZE), warm, Noise(WARM_NOISE * sigma), N_ATOMS, "fast", display, rng, warming).atoms
    learner, noise = new_learner(method, atoms, sweeps=1), Noise(sigma)
    plan, rounds = PLANS[problem.effort], portion(progress, 0.25, 0.95)
    estimate, variance = run_rounds(start, cube.scene, learner, plan, (noise, noise), display, rng, rounds)
    image = cube.model.cube(cube.maps(estimate, portion(progress, 0.95, 1)))
    return Estimate(image, problem.sigma, display.spread(variance), display.dictionary(learner))


def _levelled(model: SpectralModel) -> SpectralModel:
    """The same model in maps whose errors are about equal. The three strongest keep their mean size."""
    strengths = model.maps.std(axis=(0, 1)) + np.finfo(np.float32).eps
    scales = (strengths / strengths[:3].mean()) ** LEVELLING
    return replace(model, spectra=model.spectra * scales[:, None], maps=model.maps / scales)

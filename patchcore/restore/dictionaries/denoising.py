"""Denoising: learn a dictionary on the noisy image, code every patch, and average."""

import numpy as np

from patchcore.progress import Callback, portion
from patchcore.restore.dictionaries.overlap import average_patches
from patchcore.restore.dictionaries.scene import Scene
from patchcore.restore.dictionaries.training import JOINT_COMPONENTS, N_ATOMS, Display, train
from patchcore.restore.problem import COLOUR_BANDS, PATCH, Estimate, Problem
from patchcore.restore.result import Effort, Method
from patchcore.restore.spectral import spectral_model
from patchcore.sparse.dct import overcomplete_dct
from patchcore.sparse.learners import Noise, Pursuit

# The stride between patches, and BPFA's samples of each.
GRIDS: dict[Effort, tuple[int, int]] = {"fast": (2, 2), "normal": (1, 4), "best": (1, 12)}
# Averaging overlapping patches removes some of the noise that each lets through, so the sampler can let
# through a little more than it would for one patch alone.
TEMPERING = 1.1
COLOUR_PATCH = 7
CUBE_PATCH = 4


def denoise(problem: Problem, method: Method, progress: Callback) -> Estimate:
    """Restore a complete image, whose noise level is above 0."""
    rng = np.random.default_rng(problem.seed)
    scene, display = noisy_scene(problem, None, portion(progress, 0, 0.02))
    noise = Noise(problem.sigma, inferred=problem.blind)
    learned = _learning_share(scene)
    learner = train(scene, method, noise, N_ATOMS, problem.effort, display, rng, portion(progress, 0.02, learned))
    # What few atoms cannot code counts as noise to the sampler. A cube's own estimate rests on all its bands.
    sigma = learner.sigma_trace[-1] if method == "bpfa" and problem.blind and not problem.is_cube else noise.sigma
    noise = Noise(min(sigma, problem.sigma), TEMPERING)
    coding = portion(progress, learned, 1)
    image, variance = average_patches(scene, learner, noise, GRIDS[problem.effort], rng, coding)
    if variance is not None:
        variance += (noise.sigma / scene.size) ** 2  # of a patch's mean, which is not sampled
    if display.spectral is not None:
        faint = np.moveaxis(display.spectral.maps[..., JOINT_COMPONENTS:, None], 2, 0)
        image = np.dstack([image, *(_denoise_map(map_, noise, rng, portion(progress, 1, 1)) for map_ in faint)])
    return Estimate(display.image(image), sigma, display.spread(variance), display.dictionary(learner))


def noisy_scene(problem: Problem, size: int | None, progress: Callback) -> tuple[Scene, Display]:
    """The image itself, or a cube's strongest principal components. No size means the one that suits it."""
    spectral = spectral_model(problem, progress) if problem.is_cube else None
    image = problem.values if spectral is None else np.ascontiguousarray(spectral.maps[..., :JOINT_COMPONENTS])
    bands = image.shape[2]
    scene = Scene(image, size or (PATCH if bands == 1 else COLOUR_PATCH if bands <= COLOUR_BANDS else CUBE_PATCH))
    return scene, Display(scene.patch_shape, spectral)


def _learning_share(scene: Scene) -> float:
    """Learning costs about as much as coding 400² pixels, whatever the image's size."""
    return max(0.03, 1 / (1 + scene.image[..., 0].size / 400**2))


def _denoise_map(noisy: np.ndarray, noise: Noise, rng: np.random.Generator, progress: Callback) -> np.ndarray:
    cosines = Pursuit(overcomplete_dct(PATCH, PATCH**2), None)
    return average_patches(Scene(noisy, PATCH), cosines, noise, GRIDS["fast"], rng, progress)[0]

"""Denoising: learn a dictionary on the noisy image, code every patch, and average."""

import numpy as np

from patchcore.image import COLOUR_BANDS, PATCH
from patchcore.progress import Callback, portion
from patchcore.restore.methods.dictionaries.overlap import average_patches
from patchcore.restore.methods.dictionaries.scene import Scene
from patchcore.restore.methods.dictionaries.training import JOINT_COMPONENTS, Display, train
from patchcore.restore.preparation.spectral import principal_components
from patchcore.restore.problem import Estimate, Problem
from patchcore.restore.result import Effort
from patchcore.sparse.dct import N_ATOMS, overcomplete_dct
from patchcore.sparse.learners import Noise, Pursuit

# The stride between patches, and BPFA's samples of each.
GRIDS: dict[Effort, tuple[int, int]] = {"fast": (2, 2), "normal": (1, 4), "best": (1, 12)}
# Averaging overlapping patches removes some of the noise that each lets through, so the sampler can let
# through a little more than it would for one patch alone.
TEMPERING = 1.1
# With more bands, patches are smaller, so that an atom keeps to about 150 values.
COLOUR_PATCH = 7
CUBE_PATCH = 4
# For progress: learning costs as much as coding this many pixels, whatever the image's size.
LEARNING_PIXELS = 400**2


def denoise(method: str, problem: Problem, progress: Callback) -> Estimate:
    """Restore a complete image, whose noise level is above 0."""
    rng, effort = np.random.default_rng(problem.seed), problem.effort
    scene, display = noisy_scene(problem, problem.atom_size)
    learned = 0.02 + 0.9 * LEARNING_PIXELS / (LEARNING_PIXELS + np.prod(scene.corners))
    start = Noise(problem.sigma, inferred=problem.blind and problem.atoms is None)
    learner = train(
        scene, method, start, N_ATOMS, effort, display, rng, portion(progress, 0.02, learned), problem.atoms
    )
    # A cube's own estimate rests on all its bands, and the sampler's on the few strongest maps.
    inferred = method == "bpfa" and start.inferred and not problem.is_cube
    sigma = learner.sigma_trace[-1] if inferred else problem.sigma
    # The sampler counts as noise the texture that few atoms cannot code, which is better kept.
    noise = Noise(min(sigma, problem.sigma), TEMPERING)
    coding = portion(progress, learned, 1, previews=not problem.is_cube)
    image, variance = average_patches(scene, learner, noise, GRIDS[effort], rng, coding)
    if variance is not None:
        variance += (noise.sigma / scene.size) ** 2  # of a patch's mean, which is not sampled
    if display.spectral is not None:
        image = np.dstack([image, *_faint_maps(display.spectral.maps, noise, rng, portion(coding, 1, 1))])
    return Estimate(display.image(image), sigma, display.spread(variance), display.dictionary(learner))


def noisy_scene(problem: Problem, size: int | None) -> tuple[Scene, Display]:
    """The image itself, or a cube's strongest principal components. No size means the one that suits it."""
    spectral = principal_components(problem.values, problem.sigma) if problem.is_cube else None
    image = problem.values if spectral is None else np.ascontiguousarray(spectral.maps[..., :JOINT_COMPONENTS])
    bands = image.shape[2]
    scene = Scene(image, size or (PATCH if bands == 1 else COLOUR_PATCH if bands <= COLOUR_BANDS else CUBE_PATCH))
    return scene, Display(scene.patch_shape, spectral)


def _faint_maps(maps: np.ndarray, noise: Noise, rng: np.random.Generator, progress: Callback) -> list[np.ndarray]:
    """A cube's components beyond the strongest, each denoised alone on the DCT."""
    cosines = Pursuit(overcomplete_dct(PATCH, PATCH**2), None)
    scenes = (Scene(maps[..., [index]], PATCH) for index in range(JOINT_COMPONENTS, maps.shape[2]))
    return [average_patches(scene, cosines, noise, GRIDS["fast"], rng, progress)[0] for scene in scenes]

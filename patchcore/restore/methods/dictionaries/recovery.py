"""Recovery from compressive measurements.

The atoms are first learned on the blocks, through their projections. Blocks alone leave seams and know nothing
of their neighbours, so the rounds then code overlapping patches, and put the measurements back in between.
"""

from typing import Literal

import numpy as np

from patchcore.errors import InputError
from patchcore.image import COLOUR_BANDS, PATCH
from patchcore.progress import Callback, Progress, portion
from patchcore.restore.methods.dictionaries.rounds import MEMORY, Plan, run_rounds
from patchcore.restore.methods.dictionaries.scene import ANCHOR, Scene, band_means
from patchcore.restore.methods.dictionaries.training import N_ATOMS, Display, new_learner
from patchcore.restore.operators import measured_blocks
from patchcore.restore.preparation.linear_estimate import SensingProblem
from patchcore.restore.preparation.spectral import SpectralModel
from patchcore.restore.problem import Estimate
from patchcore.restore.result import Effort, Method
from patchcore.restore.sensing import BLOCK_VALUES, as_blocks, pixels_of
from patchcore.sparse.dct import in_colour, overcomplete_dct
from patchcore.sparse.learners import Noise
from patchcore.sparse.pursuit import unit_atoms
from patchcore.sparse.signals import Signals

PLANS: dict[Effort, Plan] = {
    "fast": Plan(6, 6000, (4, 1), (3, 2)),
    "normal": Plan(16, 12_000, (3, 1), (2, 3)),
    "best": Plan(40, 24_000, (2, 2), (1, 4)),
}
# σ ends well above a photograph's grain, since the feedback amplifies the detail that is coded.
FIRST, LAST = Noise(0.16, 3.0), Noise(0.075, 3.0)
# The share of past corrections that is fed back, as in ADMM: detail that the coding keeps removing builds up.
FEEDBACK = 0.92
# Colour differences are smoother than brightness, so errors in them cost this many times as much.
COLOUR_STRETCH = 2.0
# A block's ΦᵀΦ takes 16 kB.
MOST_BLOCKS = 2400
# The blocks are few beside the overlapping patches, and soon have taught what they can.
BLOCK_STEPS = 2


def recover(
    problem: SensingProblem,
    method: Method,
    dictionary: np.ndarray | Literal["dct"] | None,
    progress: Callback,
) -> Estimate:
    """Recover an image of the shape of `problem.start`. Given atoms are (K, 64) or (K, 64·C), of length 1."""
    bands, rng = problem.start.shape[2], np.random.default_rng(problem.seed)
    if bands > COLOUR_BANDS:
        raise InputError(
            f'The method "{method}" recovers gray and colour images, and this one has {bands} bands. '
            'Measure up to three of them, or use the method "groups".'
        )
    model, fixed = _with_stretched_colours(problem.start), dictionary is not None or method == "dct"
    atoms = dictionary if isinstance(dictionary, np.ndarray) else overcomplete_dct(PATCH, N_ATOMS)
    if not fixed:
        atoms = _learn_on_blocks(problem, method, atoms, rng, portion(progress, 0, 0.1))
    learner = new_learner(method, _in_maps(atoms, model), sweeps=1, fixed_atoms=fixed)
    correct, feedback = measured_blocks(problem, model), np.zeros_like(model.maps)

    def scene_of(estimate: np.ndarray, progress: Callback) -> Scene:
        agreeing = estimate.copy()
        correct(agreeing, 0, progress)
        feedback[:] = FEEDBACK * (feedback + agreeing - estimate)
        return Scene(agreeing + feedback, PATCH)

    plan, display = PLANS[problem.effort], Display((PATCH, PATCH, bands), model)
    rounds = portion(progress, 0.1, 0.98)
    maps, variance = run_rounds(model.maps, scene_of, learner, plan, (FIRST, LAST), display, rng, rounds)
    correct(maps, 0, portion(progress, 0.98, 1))
    return Estimate(model.cube(maps), 0.0, display.spread(variance), display.dictionary(learner))


def _with_stretched_colours(image: np.ndarray) -> SpectralModel:
    """The image as maps of the same brightness and larger colour differences."""
    bands = image.shape[2]
    brightness, zeros = np.full((bands, bands), 1 / bands), np.zeros(bands, np.float32)
    spectra = (brightness + (np.eye(bands) - brightness) / COLOUR_STRETCH).astype(np.float32)
    return SpectralModel(zeros, spectra, image @ np.linalg.inv(spectra), zeros)


def _in_maps(atoms: np.ndarray, model: SpectralModel) -> np.ndarray:
    """Gray or colour atoms as unit atoms of the model's maps."""
    bands = len(model.spectra)
    if atoms.shape[1] == BLOCK_VALUES:
        return in_colour(atoms, PATCH, bands)
    return unit_atoms((atoms.reshape(-1, bands) @ np.linalg.inv(model.spectra)).reshape(atoms.shape))


def _learn_on_blocks(
    problem: SensingProblem, method: Method, atoms: np.ndarray, rng: np.random.Generator, progress: Callback
) -> np.ndarray:
    """Gray atoms from the measured blocks of every band."""
    blocks, learner = _anchored_blocks(problem, rng), new_learner(method, atoms, sweeps=1)
    for step in range(BLOCK_STEPS):
        learner.learn(blocks, LAST, MEMORY, rng)
        progress(Progress((step + 1) / BLOCK_STEPS, "Learning atoms"))
    return learner.atoms


def _anchored_blocks(problem: SensingProblem, rng: np.random.Generator) -> Signals:
    """Blocks from all over the image, less their means, anchored on the start where nothing was measured."""
    chunks = problem.measurements.chunks()
    projections: list[np.ndarray] = []
    starts: list[np.ndarray] = []
    for index in rng.permutation(len(chunks)):
        window = chunks[index].core
        projections.extend(problem.equations(window).reshape(-1, problem.measurements.per_block, BLOCK_VALUES))
        starts.extend(as_blocks(problem.start[pixels_of(window)]).reshape(-1, BLOCK_VALUES))
        if len(starts) >= MOST_BLOCKS:
            break
    values, rows = np.array(starts), np.array(projections)
    values -= band_means(values, 1)  # the start agrees with the measurements, so it stands for them
    gram = (1 - ANCHOR) * rows.mT @ rows + ANCHOR * np.eye(BLOCK_VALUES, dtype=np.float32)
    return Signals.weighted(values, gram[:, None], np.einsum("nii->n", gram))

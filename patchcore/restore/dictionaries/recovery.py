"""Recovery from compressive measurements.

The atoms are first learned on the blocks, through their projections. Blocks alone leave seams and know nothing
of their neighbours, so the rounds then code overlapping patches, and put the measurements back in between.
"""

from typing import Literal

import numpy as np

from patchcore.errors import InputError
from patchcore.progress import Callback, Progress, portion
from patchcore.restore.dictionaries.inpainting import ANCHOR
from patchcore.restore.dictionaries.rounds import MEMORY, Plan, run_rounds
from patchcore.restore.dictionaries.scene import Scene, band_means
from patchcore.restore.dictionaries.training import N_ATOMS, Display, new_learner
from patchcore.restore.problem import COLOUR_BANDS, PATCH, Estimate
from patchcore.restore.result import Effort, Method
from patchcore.restore.sensed import SensingProblem
from patchcore.restore.sensing import BLOCK_VALUES, as_blocks, from_blocks, pixels_of
from patchcore.restore.tiles import Tile, map_tiles
from patchcore.sparse.dct import in_colour, overcomplete_dct
from patchcore.sparse.learners import Noise
from patchcore.sparse.signals import Signals

PLANS: dict[Effort, Plan] = {
    "fast": Plan(6, 6000, (4, 1), (3, 2)),
    "normal": Plan(20, 12_000, (3, 1), (2, 3)),
    "best": Plan(40, 24_000, (2, 2), (1, 4)),
}
FIRST, LAST = Noise(0.14, 2.0), Noise(0.05, 2.0)
# The share of past corrections that is fed back, as in ADMM: detail that the coding keeps removing builds up.
FEEDBACK = 0.85
# A block's ΦᵀΦ takes 16 kB.
MOST_BLOCKS = 2400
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
    fixed = dictionary is not None or method == "dct"
    atoms = dictionary if isinstance(dictionary, np.ndarray) else overcomplete_dct(PATCH, N_ATOMS)
    if not fixed:
        atoms = _learn_on_blocks(problem, method, atoms, rng, portion(progress, 0, 0.1))
    if atoms.shape[1] == BLOCK_VALUES:
        atoms = in_colour(atoms, PATCH, bands)
    learner, display = new_learner(method, atoms, sweeps=1, fixed_atoms=fixed), Display((PATCH, PATCH, bands))
    feedback = np.zeros_like(problem.start)

    def scene_of(estimate: np.ndarray, progress: Callback) -> Scene:
        correction = _correction(problem, estimate, progress)
        feedback[:] = FEEDBACK * (feedback + correction)
        return Scene(estimate + correction + feedback, PATCH)

    plan, rounds = PLANS[problem.effort], portion(progress, 0.1, 0.98)
    image, variance = run_rounds(problem.start, scene_of, learner, plan, (FIRST, LAST), display, rng, rounds)
    image += _correction(problem, image, portion(progress, 0.98, 1))
    return Estimate(image, 0.0, display.spread(variance), display.dictionary(learner))


def _correction(problem: SensingProblem, estimate: np.ndarray, progress: Callback) -> np.ndarray:
    """The least change that makes an estimate agree with the measurements."""

    def work(chunk: Tile) -> np.ndarray:
        projections, measured = problem.equations(chunk.core)
        misfit = measured - np.matvec(projections, as_blocks(estimate[pixels_of(chunk.core)]))
        return from_blocks(np.vecmat(misfit, projections))

    correction = np.empty_like(estimate)
    for chunk, part in map_tiles(work, problem.measurements.chunks(), progress, Progress(0, "Coding patches")):
        correction[pixels_of(chunk.core)] = part
    return correction


def _learn_on_blocks(
    problem: SensingProblem, method: Method, atoms: np.ndarray, rng: np.random.Generator, progress: Callback
) -> np.ndarray:
    """Gray atoms from the measured blocks of every band."""
    blocks, learner = _measured_blocks(problem, rng), new_learner(method, atoms, sweeps=1)
    for step in range(BLOCK_STEPS):
        learner.learn(blocks, LAST, MEMORY, rng)
        progress(Progress((step + 1) / BLOCK_STEPS, "Learning atoms"))
    return learner.atoms


def _measured_blocks(problem: SensingProblem, rng: np.random.Generator) -> Signals:
    """Blocks from all over the image, less their means, anchored on the start where nothing was measured."""
    chunks = problem.measurements.chunks()
    projections: list[np.ndarray] = []
    starts: list[np.ndarray] = []
    for index in rng.permutation(len(chunks)):
        window = chunks[index].core
        projections.extend(problem.equations(window)[0].reshape(-1, problem.measurements.per_block, BLOCK_VALUES))
        starts.extend(as_blocks(problem.start[pixels_of(window)]).reshape(-1, BLOCK_VALUES))
        if len(starts) >= MOST_BLOCKS:
            break
    values, rows = np.array(starts), np.array(projections)
    values -= band_means(values, 1)  # the start agrees with the measurements, so it stands for them
    gram = (1 - ANCHOR) * rows.mT @ rows + ANCHOR * np.eye(BLOCK_VALUES, dtype=np.float32)
    back = np.matvec(gram, values)
    return Signals(back, np.vecdot(back, values), np.einsum("nii->n", gram), gram[:, None])

"""Recovery from compressive measurements.

The atoms are first learned on the blocks, through their projections. Blocks alone leave seams,
so the rounds then code overlapping patches, and put the measurements back in between.
"""

import numpy as np

from patchcore.errors import InputError
from patchcore.image import COLOUR_BANDS, PATCH
from patchcore.numerics.bands import opponent_basis
from patchcore.progress import Callback, Progress, portion
from patchcore.restore.methods.dictionaries.rounds import MEMORY, LearningDenoiser, Plan
from patchcore.restore.methods.dictionaries.scene import ANCHOR, Scene, band_means
from patchcore.restore.methods.dictionaries.training import Display, new_learner
from patchcore.restore.preparation.spectral import SpectralModel, opponent_spectra
from patchcore.restore.problem import Estimate, Problem
from patchcore.restore.result import Effort
from patchcore.restore.sensing.equations import RIDGE_32
from patchcore.restore.sensing.measurements import BLOCK_VALUES, as_blocks, pixels_of
from patchcore.restore.sensing.projections import Projections
from patchcore.restore.solver import plug_and_play
from patchcore.sparse.dct import N_ATOMS, overcomplete_dct
from patchcore.sparse.learners import Noise
from patchcore.sparse.signals import Signals

PLANS: dict[Effort, Plan] = {
    "fast": Plan(rounds=6, partition=6000, grid=(4, 1), last_grid=(3, 2)),
    "normal": Plan(rounds=16, partition=12_000, grid=(3, 1), last_grid=(2, 3)),
    "best": Plan(rounds=40, partition=24_000, grid=(2, 2), last_grid=(1, 4)),
}
# σ ends well above a photograph's grain, since the dual variable amplifies the detail that is coded.
FIRST, LAST = Noise(0.16, 3.0), Noise(0.075, 3.0)
# About what is wrong with the last estimate. The measurements correct it as far as their noise is smaller.
LAST_ERROR = 0.02
# With a full dual variable, detail that the coding keeps removing would build up without bound.
DUAL_DECAY = 0.92
# A block's ΦᵀΦ takes 16 kB.
MOST_BLOCKS = 2400
# The blocks are few beside the overlapping patches, so more steps on them gain nothing.
BLOCK_STEPS = 2


def recover(method: str, problem: Problem, progress: Callback) -> Estimate:
    operator, bands, rng = problem.operator, problem.values.shape[2], np.random.default_rng(problem.seed)
    assert isinstance(operator, Projections)
    if bands > COLOUR_BANDS:
        raise InputError(
            f'The method "{method}" recovers gray and colour images, and this one has {bands} bands. '
            'Measure up to three of them, or use the method "groups".'
        )
    # The maps are still red, green and blue, as the atoms are, but with larger colour differences.
    model = SpectralModel.in_basis(problem.values, opponent_basis(bands).T @ opponent_spectra(bands), problem.sigma)
    fixed = problem.atoms is not None or method == "dct"
    cosines = new_learner(method, overcomplete_dct(PATCH, N_ATOMS), sweeps=1)
    if not fixed:
        blocks = _anchored_blocks(operator, problem.values, rng)
        for step in range(BLOCK_STEPS):
            cosines.learn(blocks, LAST, MEMORY, rng)
            progress(Progress(0.1 * (step + 1) / BLOCK_STEPS, "Learning atoms"))
    atoms = cosines.atoms.reshape(-1, PATCH, PATCH, 1) if problem.atoms is None else problem.atoms
    scene, correct = Scene(model.maps, atoms.shape[1]), operator.correction(model)
    display = Display(scene.patch_shape, model)
    learner = new_learner(method, display.in_scene(atoms), sweeps=1, fixed_atoms=fixed)
    denoiser = LearningDenoiser(scene, learner, PLANS[problem.effort], (FIRST, LAST), display, rng)
    maps = plug_and_play(model, correct, denoiser, denoiser.schedule(DUAL_DECAY), portion(progress, 0.1, 0.98))
    correct(maps, LAST_ERROR, portion(progress, 0.98, 1))
    return denoiser.estimate(model.cube(maps), problem.sigma)


def _anchored_blocks(operator: Projections, start: np.ndarray, rng: np.random.Generator) -> Signals:
    """Blocks from all over the image, less their means, anchored on the start where nothing was measured."""
    equations, chunks = operator.equations, operator.equations.chunks
    projections: list[np.ndarray] = []
    starts: list[np.ndarray] = []
    for index in rng.permutation(len(chunks)):
        window = chunks[index].core
        projections.extend(equations.rows(window).reshape(-1, equations.values.shape[3], BLOCK_VALUES))
        starts.extend(as_blocks(start[pixels_of(window)]).reshape(-1, BLOCK_VALUES))
        if len(starts) >= MOST_BLOCKS:
            break
    values, rows = np.array(starts), np.array(projections, np.float64) / equations.gain
    root = np.linalg.cholesky(rows @ rows.mT + RIDGE_32 * np.eye(rows.shape[1]))
    rows = np.linalg.solve(root, rows).astype(np.float32)  # orthonormal
    values -= band_means(values, 1)  # the start agrees with the measurements, so it stands for them
    gram = (1 - ANCHOR) * rows.mT @ rows + ANCHOR * np.eye(BLOCK_VALUES, dtype=np.float32)
    return Signals.weighted(values, gram[:, None], np.einsum("nii->n", gram))

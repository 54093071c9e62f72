"""Inpainting of gray images, colour and cubes.

A patch is coded from its observed values, and weakly from the last estimate of its missing ones. That anchor
is how overlapping patches hear of each other, and how a hole larger than a patch closes from its rim.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import minimum_filter
from scipy.sparse import csr_array

from patchcore.progress import Callback, portion, silent
from patchcore.restore.dictionaries.rounds import Plan, run_rounds
from patchcore.restore.dictionaries.scene import Scene
from patchcore.restore.dictionaries.training import N_ATOMS, Display, new_learner, train
from patchcore.restore.fill import smooth_fill
from patchcore.restore.problem import PATCH, Estimate, Problem
from patchcore.restore.result import Effort, Method
from patchcore.restore.spectral import SpectralModel, spectral_model
from patchcore.sparse.dct import overcomplete_dct
from patchcore.sparse.learners import Noise

PLANS: dict[Effort, Plan] = {
    "fast": Plan(6, 4000, (4, 1), (3, 2)),
    "normal": Plan(16, 6000, (3, 1), (2, 3)),
    "best": Plan(32, 16_000, (2, 2), (1, 4)),
}
CUBE_PLANS: dict[Effort, Plan] = {
    "fast": Plan(2, 3000, (2, 1), (2, 2)),
    "normal": Plan(4, 5000, (1, 1), (1, 2)),
    "best": Plan(10, 8000, (1, 2), (1, 4)),
}
# An estimated value counts as this share of an observed one.
ANCHOR = 0.1
# From the contrast of strong edges down to a photograph's own grain.
FIRST, LAST = Noise(0.09, 2.0), Noise(0.015, 2.0)
COLOUR_PATCH = 6
CUBE_PATCH = 3
CUBE_ATOMS = 128
CUBE_ANCHOR = 2.5
CUBE_SIGMA = 0.7


@dataclass(frozen=True, eq=False)
class MaskedImage:
    """Gray or colour values, some of them missing."""

    values: np.ndarray
    observed: np.ndarray
    size: int
    precision: np.ndarray
    wanted: np.ndarray | None

    @classmethod
    def of(cls, values: np.ndarray, observed: np.ndarray, size: int, exact: bool) -> "MaskedImage":
        precision = np.where(observed, np.float32(1), np.float32(ANCHOR))
        whole = minimum_filter(observed.all(axis=2), size, origin=-(size // 2))
        return cls(values, observed, size, precision, ~whole if exact else None)

    def scene(self, estimate: np.ndarray, progress: Callback = silent) -> Scene:
        image, count = np.where(self.observed, self.values, estimate), self.precision.sum(axis=2, keepdims=True)
        return Scene(image, self.size, self.precision[..., None, None], count, self.wanted)


@dataclass(frozen=True, eq=False)
class MaskedCube:
    """A cube in a spectral basis U. A pixel's observed bands project its few components: Φ = U[bands]ᵀ."""

    back: np.ndarray
    """(H, W, rank): Φᵀy."""
    precision: np.ndarray
    """(H, W, rank, rank): ΦᵀΦ and the anchor."""
    covariance: np.ndarray
    anchor: float
    size: int

    @classmethod
    def of(cls, values: np.ndarray, observed: np.ndarray, model: SpectralModel, size: int) -> "MaskedCube":
        """Sparse products, so that the cost follows the number of observed values."""
        (height, width, bands), rank = values.shape, len(model.spectra)
        where = csr_array(observed.reshape(-1, bands)).astype(np.float32)
        known = csr_array((values[observed] - model.mean[where.indices], where.indices, where.indptr), where.shape)
        outer = (model.spectra.T[:, :, None] * model.spectra.T[:, None]).reshape(bands, -1)
        anchor = min(ANCHOR, CUBE_ANCHOR / bands)
        precision = (where @ outer).reshape(height, width, rank, rank) + anchor * np.eye(rank, dtype=np.float32)
        back = (known @ model.spectra.T).reshape(height, width, rank)
        return cls(back, precision, np.linalg.inv(precision), anchor, size)

    def scene(self, estimate: np.ndarray, progress: Callback = silent) -> Scene:
        image = np.matvec(self.covariance, self.back + self.anchor * estimate)
        count = image.shape[2] - self.anchor * np.einsum("hwii->hw", self.covariance) * (1 - ANCHOR)
        return Scene(image, self.size, self.precision[:, :, None], count[..., None])


def inpaint(problem: Problem, method: Method, progress: Callback) -> Estimate:
    """Restore an incomplete image. If it is free of noise, the caller puts the observed values back."""
    rng = np.random.default_rng(problem.seed)
    source, start, display = masked_source(problem, None, portion(progress, 0, 0.1))
    if display.spectral is None:
        last = Noise(problem.sigma, 1.1) if problem.sigma > LAST.sigma else LAST
        noises = Noise(max(FIRST.sigma, 1.5 * last.sigma), FIRST.tempering), last
        plan, atoms = PLANS[problem.effort], overcomplete_dct(source.size, N_ATOMS, start.shape[2])
    else:
        last = Noise(max(problem.sigma, CUBE_SIGMA * display.spectral.sigma))
        noises, plan = (Noise(1.2 * last.sigma), last), CUBE_PLANS[problem.effort]
        warm: Method = "dct" if method == "dct" else "mod"
        atoms = train(
            Scene(start, source.size), warm, Noise(0.02), CUBE_ATOMS, "fast", display, rng, portion(progress, 0.1, 0.1)
        ).atoms
    learner = new_learner(method, atoms, sweeps=1)
    rounds = portion(progress, 0.1, 0.95)
    image, variance = run_rounds(start, source.scene, learner, plan, noises, display, rng, rounds)
    if isinstance(source, MaskedCube):
        image = source.scene(image).image
    elif problem.sigma == 0:
        # What the atoms miss at the observed values, they miss beside them too.
        misfit = (source.values - image) * source.observed
        image += smooth_fill(misfit, source.observed, portion(progress, 0.95, 1))
    return Estimate(display.image(image), problem.sigma, display.spread(variance), display.dictionary(learner))


def masked_source(
    problem: Problem, size: int | None, progress: Callback
) -> tuple[MaskedImage | MaskedCube, np.ndarray, Display]:
    """The observations, their warm start and its display. No size means the one that suits the image."""
    values, observed = problem.values, problem.observed
    assert observed is not None
    if problem.is_cube:
        model, size = spectral_model(problem, progress), size or CUBE_PATCH
        cube = MaskedCube.of(values, observed, model, size)
        return cube, model.maps, Display((size, size, len(model.spectra)), model)
    size = size or (PATCH if values.shape[2] == 1 else COLOUR_PATCH)
    image = MaskedImage.of(values, observed, size, exact=problem.sigma == 0)
    return image, smooth_fill(values, observed, progress), Display((size, size, values.shape[2]))

"""What all tasks share: a method's warm start, its learning on a scene, and how both are shown."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from patchcore.image import COLOUR_BANDS
from patchcore.numerics.bands import opponent_basis
from patchcore.numerics.products import product
from patchcore.progress import Callback, Progress, portion
from patchcore.restore.methods.dictionaries.scene import Scene
from patchcore.restore.preparation.spectral import SpectralModel
from patchcore.restore.result import Dictionary, Effort
from patchcore.sparse.dct import in_colour, overcomplete_dct
from patchcore.sparse.learners import MOST_ATOMS, BetaProcess, Noise, Pursuit
from patchcore.sparse.pursuit import unit_atoms
from patchcore.sparse.updates import ksvd, mod

# A cube's strongest spectral components share a dictionary. The faint rest needs no learned one.
JOINT_COMPONENTS = 8
# Patches in one partition: dozens for each atom, whatever the size of the image.
PARTITION = 16_000
# The share of the sufficient statistics that a partition hands on. Codes drawn under earlier, worse atoms fade out.
MEMORY = 0.8
SWEEPS_PER_PARTITION = 2
# Steps of MOD or K-SVD, and partitions for BPFA.
STEPS: dict[Effort, int] = {"fast": 6, "normal": 16, "best": 40}
PARTITIONS: dict[Effort, int] = {"fast": 3, "normal": 12, "best": 40}
# A cube's long patches reach no noise level with few atoms. They learn better from short codes, and gain little
# from more than this share of the patches and of BPFA's partitions.
CUBE_ATOMS, CUBE_SHARE = 8, 0.28


@dataclass(frozen=True, eq=False)
class Display:
    """Turns work on a scene into what the caller sees. A cube's scene holds the maps of a few spectra."""

    patch_shape: tuple[int, int, int]
    spectral: SpectralModel | None = None
    basis: np.ndarray | None = None
    """As in a `Scene`."""

    def image(self, maps: np.ndarray) -> np.ndarray:
        return maps if self.spectral is None else self.spectral.cube(maps)

    def spread(self, variance: np.ndarray | None) -> np.ndarray | None:
        if variance is None:
            return None
        if self.spectral is not None:
            variance = variance @ self.spectral.spectra[: variance.shape[2]] ** 2
        return np.sqrt(variance, out=variance)

    def atoms(self, learner: Pursuit) -> np.ndarray:
        """(K, size, size, C) unit atoms in the image's own bands."""
        rows = learner.atoms if self.basis is None else product(learner.atoms, self.basis)
        atoms = rows.reshape(-1, *self.patch_shape)
        if self.spectral is not None:
            atoms = atoms @ self.spectral.spectra[: self.patch_shape[2]]
        return atoms / np.sqrt(np.sum(atoms**2, axis=(1, 2, 3), keepdims=True))

    def in_scene(self, atoms: np.ndarray) -> np.ndarray:
        """(K, size, size, 1 or C) atoms as unit rows of the scene's bands. Gray ones code its strongest spectrum."""
        size, _, bands = self.patch_shape
        if atoms.shape[3] == 1:
            is_cube = self.spectral is not None and len(self.spectral.mean) > COLOUR_BANDS
            return in_colour(atoms.reshape(len(atoms), -1), size, np.eye(bands) if is_cube else opponent_basis(bands))
        if self.spectral is not None:
            atoms = atoms @ np.linalg.pinv(self.spectral.spectra)[:, :bands]
        rows = atoms.reshape(len(atoms), -1)
        return unit_atoms(rows[rows.any(axis=1)])

    def dictionary(self, learner: Pursuit) -> Dictionary:
        order = np.argsort(-learner.usage, kind="stable")
        atoms = self.atoms(learner)[order]
        return Dictionary(
            atoms.reshape(len(atoms), -1),
            (atoms.shape[1], atoms.shape[2], atoms.shape[3]),
            learner.usage[order],
            np.bincount(learner.lengths) / len(learner.lengths),
            np.array(learner.sigma_trace),
            np.array(learner.in_use_trace),
        )


def new_learner(
    method: str, atoms: np.ndarray, sweeps: int, *, fixed_atoms: bool = False, most: int = MOST_ATOMS
) -> Pursuit:
    if method == "bpfa":
        return BetaProcess(atoms, sweeps, fixed_atoms=fixed_atoms)
    return Pursuit(atoms, None if fixed_atoms else {"ksvd": ksvd, "mod": mod}.get(method), most)


def train(
    scene: Scene,
    method: str,
    noise: Noise,
    n_atoms: int,
    effort: Effort,
    display: Display,
    rng: np.random.Generator,
    progress: Callback,
    given: np.ndarray | None = None,
) -> Pursuit:
    """Learn a dictionary at one noise level, from the DCT, or only the use of `given` atoms. BPFA starts from MOD."""
    fixed = given is not None
    atoms = overcomplete_dct(scene.size, n_atoms, scene.patch_shape[2]) if given is None else display.in_scene(given)
    if scene.basis is not None:
        atoms = unit_atoms(product(atoms, scene.basis.T))
    if method == "bpfa" and not fixed:
        atoms = train(scene, "mod", noise, n_atoms, effort, display, rng, portion(progress, 0, 0.25)).atoms
        progress = portion(progress, 0.25, 1)
    most, share = (MOST_ATOMS, 1.0) if scene.basis is None else (CUBE_ATOMS, CUBE_SHARE)
    learner = new_learner(method, atoms, SWEEPS_PER_PARTITION, fixed_atoms=fixed, most=most)
    partition, partitions = round(share * PARTITION), ceil(share * PARTITIONS[effort])
    steps = partitions if method == "bpfa" else 1 if fixed or method == "dct" else STEPS[effort]
    # A patch that is seen again must not count twice.
    memory = min(MEMORY, max(0.0, 1 - partition / scene.n_samples))
    stage = "Sampling" if method == "bpfa" else "Learning atoms"
    for step in range(steps):
        learner.learn(scene.sample(partition, rng), noise, memory, rng)
        progress(Progress((step + 1) / steps, stage, atoms=display.atoms(learner)))
    return learner

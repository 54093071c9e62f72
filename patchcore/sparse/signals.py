"""Signals for the pursuit and the sampler: complete, masked or projected, in one form."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from patchcore.numerics.products import product


@dataclass(frozen=True, eq=False)
class Signals:
    """n signals xᵢ of d values, each known through yᵢ = Φᵢxᵢ + noise.

    A Gaussian likelihood needs only Φᵀy, ‖y‖² and ΦᵀΦ. The last is block diagonal: d blocks of one value for
    a mask, one block for a projection, and a block per pixel for a cube in a spectral basis.
    """

    backprojection: np.ndarray
    """(n, d): the back-projections Φᵀy."""
    energy: np.ndarray
    """(n,): ‖y‖²."""
    count: np.ndarray
    """(n,): how many independent values each y holds, so that noise alone has the energy count·σ²."""
    gram: np.ndarray | None = None
    """(n, blocks, b, b) with blocks·b = d: the diagonal blocks of ΦᵀΦ. None stands for the identity."""

    @classmethod
    def weighted(cls, values: np.ndarray, gram: np.ndarray | None, count: np.ndarray) -> "Signals":
        """From any (n, d) values that give the measurements: Φ·values = y."""
        backprojection = apply_gram(gram, values)
        return cls(backprojection, np.vecdot(backprojection, values), count, gram)

    @classmethod
    def complete(cls, values: np.ndarray) -> "Signals":
        return cls.weighted(values, None, np.full(len(values), values.shape[1]))

    @classmethod
    def masked(cls, values: np.ndarray, observed: np.ndarray) -> "Signals":
        """Values that are not observed are never read."""
        gram = observed.astype(values.dtype)[:, :, None, None]
        return cls.weighted(np.where(observed, values, 0), gram, observed.sum(axis=1))

    def __len__(self) -> int:
        return len(self.backprojection)

    def __getitem__(self, rows: slice | np.ndarray) -> "Signals":
        gram = None if self.gram is None else self.gram[rows]
        return Signals(self.backprojection[rows], self.energy[rows], self.count[rows], gram)

    def backprojected_residual(self, estimates: np.ndarray) -> np.ndarray:
        """Φᵀ(y − Φx) for (n, d) estimates x."""
        return self.backprojection - apply_gram(self.gram, estimates)

    def minus(self, estimates: np.ndarray) -> "Signals":
        """The residuals of (n, d) estimates, as signals with the same Φ."""
        backprojection = self.backprojected_residual(estimates)
        energy = np.maximum(self.energy - np.vecdot(estimates, self.backprojection + backprojection), 0)
        return Signals(backprojection, energy, self.count, self.gram)

    def rms(self) -> float:
        """The root mean square of the measured values: for residuals, the noise level."""
        return float(np.sqrt(self.energy.sum(dtype=np.float64) / max(self.count.sum(), 1)))


def apply_gram(gram: np.ndarray | None, vectors: np.ndarray) -> np.ndarray:
    """ΦᵢᵀΦᵢvᵢ as (n, d), for (n, d) vectors or for one vector (1, d) that all signals share."""
    if gram is None:
        return vectors
    n, blocks, side, _ = gram.shape
    if side == 1:
        return gram.reshape(n, blocks) * vectors
    return np.matvec(gram, vectors.reshape(-1, blocks, side)).reshape(n, blocks * side)


def measured_energies(gram: np.ndarray | None, atoms: np.ndarray) -> np.ndarray:
    """‖Φᵢdₖ‖² as (K, n), or as (K, 1) where it is the same for all signals."""
    if gram is None:
        return np.vecdot(atoms, atoms)[:, None]
    pieces = atoms.reshape(len(atoms), gram.shape[1], -1)
    outer = pieces[:, :, :, None] * pieces[:, :, None, :]
    energies = product(outer.reshape(len(atoms), -1), gram.reshape(len(gram), -1).T)
    return np.abs(energies, out=energies)  # rounding may leave one just below 0


def weighted_grams(gram: np.ndarray | None, codes: csr_array) -> np.ndarray:
    """Σᵢ wᵢₖ² ΦᵢᵀΦᵢ for each atom, as (K, blocks, b, b): the Hessian of the squared error in that atom.

    For complete signals it is one number an atom, (K, 1, 1, 1).
    """
    squares = csr_array((codes.data**2, codes.indices, codes.indptr), codes.shape)
    if gram is None:
        return squares.sum(axis=0).reshape(-1, 1, 1, 1)
    return (squares.T @ gram.reshape(len(gram), -1)).reshape(-1, *gram.shape[1:])

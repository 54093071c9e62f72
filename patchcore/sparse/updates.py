"""Better atoms for given codes: MOD and K-SVD, for complete, masked and projected signals."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg.lapack import dpptrf, dpptrs
from scipy.sparse import csr_array

from patchcore.numerics.linalg import inverse_cholesky
from patchcore.sparse.pursuit import unit_atoms
from patchcore.sparse.signals import Signals, apply_gram, weighted_grams

Update = Callable[[Signals, csr_array, np.ndarray], np.ndarray]
"""Signals, their codes and the atoms -> better atoms."""

# What the signals do not determine, such as an unused atom, stays as it is: a share of the mean curvature.
DAMPING = 1e-4
# With masks or projections the least-squares problem has no shared normal equations, and is iterated.
MOD_STEPS = 3


def mod(signals: Signals, codes: csr_array, atoms: np.ndarray) -> np.ndarray:
    """The method of optimal directions (Engan, Aase and Husøy, 1999): all atoms by least squares.

    A step of descent, preconditioned by WᵀW, is exactly D = (WᵀW)⁻¹WᵀX for complete signals.
    """
    if not codes.nnz:
        return atoms
    normal = (codes.T @ codes).toarray().astype(np.float64)
    normal += DAMPING * normal.diagonal().mean() * np.eye(len(atoms))
    # The packed Cholesky factor, since the usual one rounds differently on several threads.
    factor, _ = dpptrf(len(atoms), normal[np.tril_indices(len(atoms))])
    residual = signals.backprojected_residual(codes @ atoms)
    for _ in range(1 if signals.gram is None else MOD_STEPS):
        step = dpptrs(len(atoms), factor, codes.T @ residual)[0].astype(atoms.dtype, order="C")
        change = codes @ step
        response = apply_gram(signals.gram, change)
        if (curvature := np.vecdot(change, response).sum()) > 0:
            length = np.vecdot(change, residual).sum() / curvature
            atoms, residual = atoms + length * step, residual - length * response
    return unit_atoms(atoms)


def ksvd(signals: Signals, codes: csr_array, atoms: np.ndarray) -> np.ndarray:
    """K-SVD (Aharon, Elad and Bruckstein, 2006): each atom with its weights, as a rank-one fit.

    One alternation stands for the SVD, as in Rubinstein, Zibulevsky and Elad (2008), and it allows masks.
    """
    atoms = atoms.copy()
    residual = signals.backprojected_residual(codes @ atoms)
    curvatures = weighted_grams(signals.gram, codes).astype(np.float64)
    damping = DAMPING * curvatures.max(axis=(1, 2, 3), keepdims=True) + np.finfo(np.float32).eps
    roots = inverse_cholesky(curvatures + damping * np.eye(curvatures.shape[-1]))
    inverses = (roots.mT @ roots).astype(atoms.dtype)
    for atom, rows, weights in atom_supports(codes):
        gram, error, old = None if signals.gram is None else signals.gram[rows], residual[rows], atoms[atom]
        new = old + apply_gram(inverses[atom, None], np.einsum("n,nd->d", weights, error)[None])[0]
        new /= np.linalg.norm(new)
        error += weights[:, None] * apply_gram(gram, old[None])
        direction = apply_gram(gram, new[None])
        refitted = np.vecdot(error, new) / (np.vecdot(direction, new) + DAMPING)
        residual[rows], atoms[atom] = error - refitted[:, None] * direction, new
    return atoms


def atom_supports(codes: csr_array) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each atom that is used, with the signals that use it and their weights."""
    columns = codes.tocsc()
    rows, starts = columns.indices.astype(np.intp), columns.indptr.tolist()
    for atom in np.flatnonzero(np.diff(starts)).tolist():
        span = slice(starts[atom], starts[atom + 1])
        yield atom, rows[span], columns.data[span]

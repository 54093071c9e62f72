"""Linear algebra on many small systems at once, and on systems as large as an image."""

from collections.abc import Callable, Iterator

import numpy as np

from patchcore.numerics.products import product

# Up to this size a row operation on the whole batch beats a matrix product for each member.
ELIMINATED = 12
# Up to this many such matrices, LAPACK takes less time than the calls for those row operations.
FEW = 24
# Up to this size a sum of products beats a matrix product, and needs none of the locks that calls of BLAS take.
MULTIPLIED = 8
# A ridge of this share of its trace keeps a float32 Gram matrix positive definite.
ROUNDING = 3e-6


def ridge_inverse(grams: np.ndarray, ridge: float) -> np.ndarray:
    """(G + ridge·I)⁻¹ for (batch, n, n) positive semidefinite matrices G, which it overwrites.

    Up to three times as fast as `np.linalg.inv`, which works in float64 and ignores symmetry: this halves
    the matrices recursively, so that nearly all the work is in batched products.
    """
    diagonals(grams)[:] += np.maximum(ridge, ROUNDING * diagonals(grams).sum(axis=1, keepdims=True))
    if grams.shape[-1] <= MULTIPLIED:
        root = _eliminate(grams)
        return np.einsum("kin,kjn->ijn", root, root).transpose(2, 0, 1)
    root = inverse_cholesky(grams)
    return product(root.mT, root)


def diagonals(matrices: np.ndarray) -> np.ndarray:
    """A writable view of the diagonals of (..., n, n) matrices."""
    return np.einsum("...ii->...i", matrices)


def inverse_cholesky(matrices: np.ndarray) -> np.ndarray:
    """L⁻¹ for (..., n, n) positive definite matrices L Lᵀ."""
    size = matrices.shape[-1]
    if size <= ELIMINATED and matrices.size <= FEW * size**2:
        return np.linalg.inv(np.linalg.cholesky(matrices))
    if size <= ELIMINATED:
        return _eliminate(matrices.reshape(-1, size, size)).transpose(2, 0, 1).copy().reshape(matrices.shape)
    top, bottom = slice(size // 2), slice(size // 2, size)
    root = np.zeros_like(matrices)
    first = root[..., top, top] = inverse_cholesky(matrices[..., top, top])
    below = matrices[..., bottom, top] @ first.mT
    second = root[..., bottom, bottom] = inverse_cholesky(matrices[..., bottom, bottom] - below @ below.mT)
    root[..., bottom, top] = second @ (below @ -first)
    return root


def _eliminate(matrices: np.ndarray) -> np.ndarray:
    """The same as (n, n, batch), by row operations on [A | I] along the batch."""
    size = matrices.shape[-1]
    work = np.empty((size, 2 * size, len(matrices)), matrices.dtype)
    work[:, :size] = matrices.transpose(1, 2, 0)
    work[:, size:] = np.eye(size)[..., None]
    for pivot in range(size):
        live = slice(pivot + 1, pivot + 1 + size)
        row = work[pivot, live]
        row /= np.sqrt(work[pivot, pivot])
        work[pivot + 1 :, live] -= row[: size - pivot - 1, None] * row
    return work[:, size:]


def conjugate_gradients(
    apply: Callable[[np.ndarray], np.ndarray],
    solution: np.ndarray,
    residual: np.ndarray,
    steps: int,
    precondition: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> Iterator[float]:
    """Improve the (H, W, C) solution of a positive definite system in place. Yields the fraction done."""
    direction, previous = np.zeros_like(solution), np.inf
    for step in range(steps):
        descent = precondition(residual)
        energy = _inner(residual, descent)
        direction *= energy / previous
        direction += descent
        response = apply(direction)
        curvature = _inner(direction, response)
        if min(energy, curvature) <= np.finfo(np.float32).tiny:
            return
        residual -= energy / curvature * response
        solution += energy / curvature * direction
        previous = energy
        yield (step + 1) / steps


def _inner(first: np.ndarray, second: np.ndarray) -> float:
    # Not BLAS, whose sums depend on the number of threads.
    return float(np.einsum("ijk,ijk->i", first, second).sum(dtype=np.float64))

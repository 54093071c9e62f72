"""Orthogonal matching pursuit on many signals at once.

Each step finds every signal's next atom and updates its least-squares weights through an inverse Cholesky
factor. The inner product is that of the measurements, uᵀΦᵀΦv, so one loop serves masks and projections too.
Tables are (slots, signals), so that every operation runs along the long axis.
"""

import numpy as np
from scipy.sparse import csr_array

from patchcore.numerics.products import product
from patchcore.sparse.signals import Signals, apply_gram, measured_energies

# A chunk has this many correlations: enough to hide the interpreter's overhead, few enough to stay in the cache.
CORRELATIONS = 2**20
# It is smaller where each signal has a Gram matrix, or where long codes need large factors.
MEASURED_CHUNK, FACTOR_ENTRIES = 1024, 2**22
# Below this many roundings, a new direction or the gain from it is rounding error.
ROUNDINGS = 100
# Dropping finished signals copies their state, so it waits until only this share is still active.
COMPACT_BELOW = 0.85
# The factor grows by this many rows at a time. Most codes end long before the limit.
FACTOR_GROWTH = 5


def pursue(signals: Signals, atoms: np.ndarray, most: int, tolerance: np.ndarray | float = 0.0) -> csr_array:
    """Codes (n, K) of at most `most` atoms, each stopped once ‖y − ΦDᵀw‖² ≤ tolerance.

    Each row of the result lists its atoms in the order in which they were chosen.
    """
    most = min(most, *atoms.shape)
    chosen = np.zeros((len(signals), most), np.int32)
    weights = np.zeros((len(signals), most), signals.backprojection.dtype)
    excess = signals.energy - tolerance
    unfinished = np.flatnonzero(excess > 0)
    fitting = min(CORRELATIONS // len(atoms), FACTOR_ENTRIES // most**2, len(unfinished))
    chunk = max(1, fitting if signals.gram is None else min(fitting, MEASURED_CHUNK))
    search = _CompleteSearch(atoms, chunk) if signals.gram is None else _MeasuredSearch(atoms)
    for start in range(0, len(unfinished), chunk):
        rows = unfinished[start : start + chunk]
        chosen[rows], weights[rows] = _pursue_chunk(signals[rows], search, most, excess[rows])
    return as_codes(chosen, weights, weights != 0, len(atoms))


def as_codes(chosen: np.ndarray, weights: np.ndarray, filled: np.ndarray, n_atoms: int) -> csr_array:
    """Sparse (n, K) codes from (n, slots) tables of atoms and weights."""
    places = np.flatnonzero(filled)
    starts = np.searchsorted(places, np.arange(len(filled) + 1) * filled.shape[1]).astype(np.int32)
    return csr_array((weights.take(places), chosen.take(places), starts), shape=(len(filled), n_atoms))


class _CompleteSearch:
    """Finds next atoms without forming residuals (Rubinstein, Zibulevsky and Elad's Batch-OMP).

    A residual's correlations are the signal's less a few rows of the atoms' Gram matrix: one sparse product
    with a table that holds both. Single precision is enough to choose.
    """

    def __init__(self, atoms: np.ndarray, chunk: int) -> None:
        self.atoms, self.unit = atoms, unit_atoms(atoms).astype(np.float32)
        self.products = product(atoms, atoms.T)
        self.table = np.empty((len(atoms) + chunk, len(atoms)), np.float32)
        product(-atoms.astype(np.float32), self.unit.T, out=self.table[: len(atoms)])

    def start(self, signals: Signals) -> None:
        own = self.table[len(self.atoms) :][: len(signals)]
        product(signals.backprojection.astype(np.float32, copy=False), self.unit.T, out=own)

    def next(self, rows: np.ndarray, chosen: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
        """The best atoms, their inner products with the chosen ones, and their energies."""
        n, slots = len(rows), len(chosen) + 1
        terms, factors = np.empty((n, slots), np.int32), np.ones((n, slots), np.float32)
        terms.T[:-1], terms.T[-1], factors.T[:-1] = chosen, len(self.atoms) + rows, weights
        starts = np.arange(0, slots * n + 1, slots, dtype=np.int32)
        scores = csr_array((factors.ravel(), terms.ravel(), starts), (n, len(self.table))) @ self.table
        best = np.abs(scores, out=scores).view(np.int32).argmax(axis=1)  # the same order, with no test for NaN
        return best, self.products.take(chosen + best * len(self.atoms)), self.products.diagonal()[best]


class _MeasuredSearch:
    """Finds next atoms where each signal has its own Φ, and so its own Gram matrix."""

    def __init__(self, atoms: np.ndarray) -> None:
        self.atoms, self.unit = atoms, unit_atoms(atoms)

    def start(self, signals: Signals) -> None:
        energies = measured_energies(signals.gram, self.unit).T.copy()
        energies[energies < np.finfo(np.float32).eps] = np.inf  # an atom in the null space of Φ is not chosen
        self.signals, self.rows = signals, np.arange(len(signals))
        self.inverse_norms = 1 / np.sqrt(energies)

    def next(self, rows: np.ndarray, chosen: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
        if len(rows) < len(self.rows):
            keep = np.searchsorted(self.rows, rows)
            self.signals, self.rows, self.inverse_norms = self.signals[keep], rows, self.inverse_norms[keep]
        earlier = self.atoms.take(chosen.T, axis=0)
        residual = self.signals.backprojected_residual(np.vecmat(weights.T.copy(), earlier))
        scores = product(residual, self.unit.T)
        scores *= self.inverse_norms
        best = np.abs(scores, out=scores).argmax(axis=1)
        atom = self.atoms.take(best, axis=0)
        direction = apply_gram(self.signals.gram, atom)
        return best, np.matvec(earlier, direction).T.copy(), np.vecdot(direction, atom)


def _pursue_chunk(
    signals: Signals, search: _CompleteSearch | _MeasuredSearch, most: int, excess: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    search.start(signals)
    n, backprojection = len(signals), signals.backprojection
    tiny = ROUNDINGS * np.finfo(backprojection.dtype).eps
    all_chosen, all_weights = np.zeros((most, n), np.int32), np.zeros((most, n), backprojection.dtype)
    chosen, weights, factor = all_chosen.copy(), all_weights.copy(), np.zeros((0, 0, n), backprojection.dtype)
    rows, active, least_gain = np.arange(n), np.ones(n, bool), tiny**2 * signals.energy
    for step in range(most):
        chosen[step], overlaps, energy = search.next(rows, chosen[:step], weights[:step])
        correlation = np.vecdot(backprojection, search.atoms.take(chosen[step], axis=0))
        correlation -= np.einsum("jn,jn->n", overlaps, weights[:step])
        projection = np.einsum("ijn,jn->in", factor[:step, :step], overlaps)
        orthogonal_energy = energy - np.einsum("jn,jn->n", projection, projection)
        active &= (orthogonal_energy > tiny * energy) & (correlation**2 > least_gain * energy)
        inverse = active / np.sqrt(np.where(active, orthogonal_energy, 1))
        factor = _extended(factor, projection, inverse)
        gain = correlation * inverse
        weights[: step + 1] += gain * factor[step, : step + 1]
        excess = excess - gain**2
        active &= (excess > 0) & (step + 1 < most)
        if np.count_nonzero(active) < COMPACT_BELOW * len(rows):
            filled, keep = slice(step + 1), np.flatnonzero(active)
            all_chosen[filled, rows], all_weights[filled, rows] = chosen[filled], weights[filled]
            if not len(keep):
                break
            backprojection, factor = backprojection[keep], factor[filled, filled].take(keep, -1)
            rows, active, excess, least_gain = rows[keep], active[keep], excess[keep], least_gain[keep]
            chosen, weights = chosen.take(keep, -1), weights.take(keep, -1)
    return all_chosen.T, all_weights.T


def _extended(factor: np.ndarray, projection: np.ndarray, inverse: np.ndarray) -> np.ndarray:
    """The inverse Cholesky factor with one more row: the new orthonormal direction in terms of the atoms."""
    step = len(projection)
    if step == len(factor):
        full, factor = factor, np.zeros((step + FACTOR_GROWTH, step + FACTOR_GROWTH, len(inverse)), factor.dtype)
        factor[:step, :step] = full
    np.einsum("ijn,in->jn", factor[:step, :step], projection * -inverse, out=factor[step, :step])
    factor[step, step] = inverse
    return factor


def unit_atoms(atoms: np.ndarray) -> np.ndarray:
    """(K, d) atoms at length 1. One that is zero stays so."""
    lengths = np.linalg.norm(atoms, axis=1, keepdims=True)
    return atoms / np.where(lengths > 0, lengths, 1)
